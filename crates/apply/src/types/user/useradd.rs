//! The provider `useradd`: the tools of the shadow suite, or with `forcelocal` those of libuser.

use std::path::Path;

use bunraku_base::{Result, Str, bail};
use bunraku_system::{Command, accounts, is_executable};
use bunraku_value::Value;
use jiff::civil::date;

use crate::execute::Execute;
use crate::types::{libuser, wanted};
use crate::{Context, Declaration, Property};

/// Those of the type's features that an attribute needs.
pub const FEATURES: [&str; 4] = [
    "manages_expiry",
    "manages_password_age",
    "manages_passwords",
    "manages_shell",
];

/// Each property, the program that changes it, and its option there.
const PROPERTIES: [(&str, &str, &str); 11] = [
    ("home", "usermod", "-d"),
    ("uid", "usermod", "-u"),
    ("gid", "usermod", "-g"),
    ("comment", "usermod", "-c"),
    ("shell", "usermod", "-s"),
    ("password_min_age", "chage", "-m"),
    ("password_max_age", "chage", "-M"),
    ("password_warn_days", "chage", "-W"),
    ("groups", "usermod", "-G"),
    ("expiry", "usermod", "-e"),
    ("password", "chpasswd", "-e"),
];

/// The properties that libuser has a tool for, which is named with an `l` in front.
fn is_for_libuser(property: &str) -> bool {
    !matches!(property, "groups" | "expiry" | "password")
}

/// The place of a property among the fields of a line of `/etc/shadow`.
fn shadow_field(property: &str) -> Option<usize> {
    match property {
        "password" => Some(1),
        "password_min_age" => Some(3),
        "password_max_age" => Some(4),
        "password_warn_days" => Some(5),
        "expiry" => Some(7),
        _ => None,
    }
}

/// The shadow file counts days since 1970.
fn day(days: &str) -> Option<String> {
    let span = jiff::Span::new().try_days(days.parse::<u32>().ok()?).ok()?;
    Some(date(1970, 1, 1).checked_add(span).ok()?.to_string())
}

/// A property's value as the programs take it.
fn argument(property: &str, value: &Value) -> Result<String> {
    let text = value.to_string();
    match property {
        "shell" if !is_executable(Path::new(&text)) => {
            bail!("the shell {text} does not exist, or is not executable")
        }
        "password" if text.contains('\n') => bail!("a password's hash can't hold a line break"),
        "expiry" if text == "absent" => Ok(String::new()),
        _ => Ok(text),
    }
}

/// One user's account.
pub struct Useradd {
    pub name: Str,
    is_system: bool,
    allows_duplicate: bool,
    manages_home: bool,
    /// `forcelocal`: only `/etc/passwd` counts, not a directory such as LDAP.
    pub is_local: bool,
    found: Option<accounts::User>,
    /// Its line of the shadow database, once that has been read.
    shadow: Option<String>,
}

impl Useradd {
    pub fn new(declared: &Declaration) -> Result<Self> {
        Ok(Self {
            name: declared.name("name")?,
            is_system: declared.is_set("system")?,
            allows_duplicate: declared.is_set("allowdupe")?,
            manages_home: declared.is_set("managehome")?,
            is_local: declared.is_set("forcelocal")?,
            found: None,
            shadow: None,
        })
    }

    /// Reads the account as it is now.
    pub fn look_up(&mut self, cx: &Context) -> Result<()> {
        self.shadow = None;
        if !self.is_local {
            self.found = accounts::user_named(&self.name)?;
            return Ok(());
        }
        let mut users = accounts::local_users()?.into_iter();
        self.found = users.find(|user| user.name == self.name.as_str());
        self.is_local = libuser::is_installed(cx);
        if !self.is_local && self.found.is_none() {
            self.found = accounts::user_named(&self.name)?;
            if self.found.is_some() {
                libuser::warn_that_it_is_missing(cx);
            }
        }
        Ok(())
    }

    /// The names of the further groups that the user is in.
    pub fn groups(&self) -> Result<Vec<String>> {
        let groups = match &self.found {
            Some(user) if !self.is_local => accounts::memberships(user)?,
            _ => accounts::local_memberships(&self.name)?,
        };
        Ok(groups.into_iter().map(|group| group.name).collect())
    }

    /// A field of the shadow database, which only root can read.
    fn shadow(&mut self, field: usize, cx: &Context) -> Result<Option<&str>> {
        if self.shadow.is_none() && accounts::is_root() {
            self.shadow = accounts::local_shadow(&self.name)?;
            if self.shadow.is_none() && cx.which("getent").is_some() {
                let command = Command::of(["getent", "shadow", &self.name]);
                let line = command.query(cx)?.stdout;
                self.shadow = Some(String::from_utf8_lossy(&line).trim_end().into());
            }
        }
        let line = self.shadow.as_deref().unwrap_or_default();
        Ok(line.split(':').nth(field))
    }

    pub fn get(&mut self, property: &str, cx: &Context) -> Result<Value> {
        let Some(user) = &self.found else {
            return Ok("absent".into());
        };
        if let Some(field) = shadow_field(property) {
            return Ok(match (property, self.shadow(field, cx)?) {
                (_, None) => "absent".into(),
                ("password", Some(hash)) => hash.into(),
                ("expiry", Some(days)) => day(days).as_deref().unwrap_or("absent").into(),
                // -1 is also how `chage` is told to empty a field.
                (_, Some(days)) => days.parse().unwrap_or(-1_i64).into(),
            });
        }
        Ok(match property {
            "ensure" => "present".into(),
            "home" => user.home.to_string_lossy().as_ref().into(),
            "uid" => user.uid.into(),
            "gid" => user.gid.into(),
            "comment" => user.comment.as_str().into(),
            "shell" => user.shell.to_string_lossy().as_ref().into(),
            "groups" => self.groups()?.into_iter().collect(),
            _ => Value::Undef,
        })
    }

    fn run(&self, program: &str, options: &[String], is_local: bool, cx: &Context) -> Result<()> {
        libuser::run_on_account(program, options, &self.name, is_local, cx)
    }

    /// What `allowdupe` adds to a command. libuser has no such option.
    fn duplicate_option(&self, uid: Option<&Value>) -> Result<Option<String>> {
        let has_uid = |user: &accounts::User| uid == Some(&user.uid.into());
        if self.is_local && !self.allows_duplicate && accounts::local_users()?.iter().any(has_uid) {
            bail!("another user has that number; allowdupe would allow it");
        }
        Ok((self.allows_duplicate && !self.is_local).then(|| "-o".into()))
    }

    pub fn create(&self, wanted: &[Property], cx: &Context) -> Result<()> {
        let mut options: Vec<String> = Vec::new();
        // `useradd` would fail in making the user's own group, if one of that name exists.
        if wanted::desired(wanted, "gid").is_none() && accounts::group(&self.name)?.is_some() {
            options.extend(["-g".into(), self.name.to_string()]);
        }
        // `useradd` has the options of `usermod`. The other programs run once the user exists.
        let mut later = Vec::new();
        for (property, program, option) in PROPERTIES {
            let Some(value) = wanted::desired(wanted, property) else {
                continue;
            };
            if program != "usermod" || self.is_local && !is_for_libuser(property) {
                later.push((property, value));
                continue;
            }
            let argument = argument(property, value)?;
            if !argument.is_empty() || property == "expiry" {
                options.extend([option.into(), argument]);
            }
        }
        options.extend(self.duplicate_option(wanted::desired(wanted, "uid"))?);
        // Without either, the machine's settings would decide. libuser has no -m, and needs none.
        if !self.manages_home {
            options.push("-M".into());
        } else if !self.is_local {
            options.push("-m".into());
        }
        if self.is_system {
            options.push("-r".into());
        }
        self.run("useradd", &options, self.is_local, cx)?;
        for (property, value) in later {
            self.set(property, value, cx)?;
        }
        Ok(())
    }

    pub fn delete(&self, cx: &Context) -> Result<()> {
        let options = Vec::from_iter(self.manages_home.then(|| "-r".into()));
        self.run("userdel", &options, self.is_local, cx)
    }

    /// A new `home` is only recorded: the old folder stays where it is.
    pub fn set(&self, property: &str, value: &Value, cx: &Context) -> Result<()> {
        let known = PROPERTIES.into_iter().find(|(name, ..)| *name == property);
        let Some((_, program, option)) = known else {
            bail!("{property} can't be changed on Linux");
        };
        let argument = argument(property, value)?;
        if property == "password" {
            // On its input, the hash shows in no process list.
            let line = format!("{}:{argument}\n", self.name);
            Command::of([program, option]).input(line).succeed(cx)?;
            return Ok(());
        }
        let mut options = vec![option.into(), argument];
        if property == "uid" {
            options.extend(self.duplicate_option(Some(value))?);
        }
        let is_local = self.is_local && is_for_libuser(property);
        self.run(program, &options, is_local, cx)
    }
}
