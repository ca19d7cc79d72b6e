//! The `user` type, through `useradd` and its kin.

use std::path::Path;

use bunraku_base::{OrderedMap, Result, Str, bail, error};
use bunraku_system::{Command, accounts, is_executable};
use bunraku_value::Value;
use jiff::civil::{Date, date};

use super::{provided, ssh_authorized_key};
use crate::execute::Execute;
use crate::known_ids;
use crate::resource::autorequire;
use crate::{Autorelation, Change, Claim, Context, Declaration, Generating, Instance, Property};

/// Each property, the program that changes it, and its option there.
const PROPERTIES: [(&str, &str, &str); 11] = [
    ("home", "usermod", "-d"),
    ("uid", "usermod", "-u"),
    ("gid", "usermod", "-g"),
    ("comment", "usermod", "-c"),
    ("shell", "usermod", "-s"),
    ("password", "chpasswd", "-e"),
    ("password_min_age", "chage", "-m"),
    ("password_max_age", "chage", "-M"),
    ("password_warn_days", "chage", "-W"),
    ("groups", "usermod", "-G"),
    ("expiry", "usermod", "-e"),
];

// The fields of a line of `/etc/shadow`.
const PASSWORD: usize = 1;
const MIN_AGE: usize = 3;
const MAX_AGE: usize = 4;
const WARN_DAYS: usize = 5;
const EXPIRY: usize = 7;

struct User {
    name: Str,
    ensure: Option<&'static str>,
    /// The properties that the manifest gives, but for `groups`.
    wanted: OrderedMap<&'static str, Value>,
    groups: Option<Vec<Str>>,
    /// `membership => inclusive`: the user is in no other groups.
    has_whole_list: bool,
    is_system: bool,
    allows_duplicate: bool,
    manages_home: bool,
    /// `forcelocal`: only `/etc/passwd` counts, not a directory such as LDAP.
    is_local: bool,
    /// The files whose unmanaged keys are removed.
    key_files: Vec<Str>,
    /// The user as the machine had it when its turn came.
    found: Option<PasswdEntry>,
}

struct PasswdEntry {
    uid: u32,
    gid: u32,
    comment: String,
    home: String,
    shell: String,
}

fn wanted_value(declared: &Declaration, name: &str) -> Result<Option<Value>> {
    let Some(text) = declared.text(name)? else {
        return Ok(None);
    };
    let is_days = is_in_days(name);
    if (is_days || matches!(name, "uid" | "gid"))
        && let Ok(number) = text.parse::<i64>()
    {
        return Ok(Some(number.into()));
    }
    if is_days && text != "absent" {
        return Err(declared.invalid(name, "a number of days"));
    }
    if name == "expiry" && text != "absent" && (text.len() != 10 || text.parse::<Date>().is_err()) {
        return Err(declared.invalid(name, "a day as YYYY-MM-DD, or absent"));
    }
    if name == "password" && text.contains([':', '\n']) {
        bail!("a password's hash can't hold a colon or a line break");
    }
    Ok(Some(text.into()))
}

fn is_in_days(property: &str) -> bool {
    matches!(
        property,
        "password_min_age" | "password_max_age" | "password_warn_days"
    )
}

fn groups(declared: &Declaration) -> Result<Option<Vec<Str>>> {
    if !declared.has("groups") {
        return Ok(None);
    }
    let groups = declared.texts("groups")?;
    let is_invalid =
        |name: &Str| name.is_empty() || name.contains(',') || name.parse::<u32>().is_ok();
    if groups.iter().any(is_invalid) {
        return Err(declared.invalid("groups", "an array of names, without numbers or commas"));
    }
    Ok(Some(groups))
}

fn key_files(declared: &Declaration) -> Result<Vec<Str>> {
    let is_path = |path: &Str| path.starts_with('/') || below_home(path).is_some();
    match declared.texts("purge_ssh_keys")?.as_slice() {
        [only] if only == "false" => Ok(Vec::new()),
        [only] if only == "true" => Ok(vec!["~/.ssh/authorized_keys".into()]),
        paths if paths.iter().all(is_path) => Ok(paths.to_vec()),
        _ => Err(declared.invalid(
            "purge_ssh_keys",
            "true, false, or paths that begin with /, ~/ or %h/",
        )),
    }
}

/// The rest of a path that starts at the home folder.
fn below_home(path: &str) -> Option<&str> {
    path.strip_prefix("~/").or_else(|| path.strip_prefix("%h/"))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let mut wanted = OrderedMap::default();
    for (name, ..) in PROPERTIES {
        if name != "groups"
            && let Some(value) = wanted_value(declared, name)?
        {
            wanted.insert(name, value);
        }
    }
    let groups = groups(declared)?;
    let key_files = key_files(declared)?;
    let user = User {
        name: declared.operand("name")?,
        ensure: declared.presence(&PROPERTIES.map(|(name, ..)| name))?,
        wanted,
        groups,
        has_whole_list: declared.choice("membership", &["inclusive", "minimum"])?
            == Some("inclusive"),
        is_system: declared.is_set("system")?,
        allows_duplicate: declared.is_set("allowdupe")?,
        manages_home: declared.is_set("managehome")?,
        is_local: declared.is_set("forcelocal")?,
        key_files,
        found: None,
    };
    provided::either(user, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(known_ids::all_names("passwd", cx)?
        .iter()
        .map(|name| Declaration::new("user", name))
        .collect())
}

impl PasswdEntry {
    fn from_fields(fields: Vec<String>) -> Option<Self> {
        let [_, _, uid, gid, comment, home, shell] = <[String; 7]>::try_from(fields).ok()?;
        Some(Self {
            uid: uid.parse().ok()?,
            gid: gid.parse().ok()?,
            comment,
            home,
            shell,
        })
    }
}

impl User {
    fn look_up(&self) -> Result<Option<PasswdEntry>> {
        if self.is_local {
            let fields = accounts::local_entry("/etc/passwd", &self.name)?;
            return Ok(fields.and_then(PasswdEntry::from_fields));
        }
        Ok(accounts::user(&self.name)?
            .filter(|user| user.name == self.name.as_str())
            .map(|user| PasswdEntry {
                uid: user.uid,
                gid: user.gid,
                comment: user.comment,
                home: user.home.to_string_lossy().into(),
                shell: user.shell.to_string_lossy().into(),
            }))
    }

    fn current_groups(&self) -> Result<Vec<String>> {
        match &self.found {
            Some(entry) => accounts::memberships(&self.name, entry.gid),
            None => Ok(Vec::new()),
        }
    }

    /// Sorted and joined by commas, as `usermod -G` takes them.
    fn wanted_groups(&self, named: &[Str]) -> Result<Value> {
        let mut groups = if self.has_whole_list {
            Vec::new()
        } else {
            self.current_groups()?
        };
        groups.extend(named.iter().map(Str::to_string));
        groups.sort();
        groups.dedup();
        Ok(groups.join(",").into())
    }

    /// A field of the shadow file, which only root can read.
    fn shadow(&self, field: usize) -> Result<Option<String>> {
        if !accounts::is_root() {
            return Ok(None);
        }
        let fields = accounts::local_entry("/etc/shadow", &self.name)?;
        Ok(fields.and_then(|fields| fields.into_iter().nth(field)))
    }

    /// An empty field reads as -1, which is also how `chage` is told to empty one.
    fn shadow_days(&self, field: usize) -> Result<Value> {
        Ok(match self.shadow(field)? {
            Some(days) => days.parse().unwrap_or(-1_i64).into(),
            None => "absent".into(),
        })
    }

    /// The shadow file counts it in days since 1970.
    fn expiry(&self) -> Result<Option<Date>> {
        let day = |days: String| {
            let span = jiff::Span::new().try_days(days.parse::<u32>().ok()?).ok()?;
            date(1970, 1, 1).checked_add(span).ok()
        };
        Ok(self.shadow(EXPIRY)?.and_then(day))
    }

    /// A property's value as the programs take it.
    fn argument(&self, property: &str, value: &Value) -> Result<String> {
        let text = value
            .as_slice()
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(",");
        if property == "shell" && !is_executable(Path::new(&text)) {
            bail!("the shell {text} does not exist, or is not executable");
        }
        if text == "absent" && (property == "expiry" || is_in_days(property)) {
            return Ok("-1".into());
        }
        Ok(text)
    }

    fn create(&self, cx: &Context) -> Result<()> {
        let mut wanted = self.wanted.clone();
        if let Some(groups) = &self.groups
            && !groups.is_empty()
        {
            wanted.insert("groups", groups.iter().collect());
        }
        // `useradd` would fail in making the user's own group, if one of that name exists.
        if !wanted.contains_key("gid") && accounts::group(&self.name)?.is_some() {
            wanted.insert("gid", Value::from(&self.name));
        }
        let mut command = Command::new("useradd");
        // `useradd` has the options of `usermod`. The other programs run once the user exists.
        let mut later = Vec::new();
        for (property, program, option) in PROPERTIES {
            match wanted.get(property) {
                Some(value) if program != "usermod" => later.push((property, value)),
                Some(value) if value.as_str() != Some("absent") => {
                    command = command.args([option, &self.argument(property, value)?])
                }
                _ => {}
            }
        }
        if self.allows_duplicate && wanted.contains_key("uid") {
            command = command.arg("-o");
        }
        if self.manages_home {
            command = command.arg("-m");
        } else if cx.fact("os.family") == "RedHat" {
            // There, `useradd` makes a home unless it is told not to.
            command = command.arg("-M");
        }
        if self.is_system {
            command = command.arg("-r");
        }
        command.args([&self.name]).succeed(cx)?;
        for (property, value) in later {
            self.change(property, value, cx)?;
        }
        Ok(())
    }

    fn remove(&self, cx: &Context) -> Result<()> {
        let mut command = Command::new("userdel");
        if self.manages_home {
            command = command.arg("-r");
        }
        command.args([&self.name]).succeed(cx)?;
        Ok(())
    }

    fn change(&self, property: &str, value: &Value, cx: &Context) -> Result<()> {
        let known = PROPERTIES.into_iter().find(|(name, ..)| *name == property);
        let (_, program, option) =
            known.ok_or_else(|| error!("{property} can't be changed on Linux"))?;
        let command = Command::of([program, option]);
        let argument = self.argument(property, value)?;
        if property == "password" {
            // On its input, the hash shows in no process list.
            command
                .input(format!("{}:{argument}\n", self.name))
                .succeed(cx)?;
            return Ok(());
        }
        let mut command = command.arg(argument);
        if property == "uid" && self.allows_duplicate {
            command = command.arg("-o");
        }
        if property == "home" && self.manages_home && cx.fact("os.family") == "RedHat" {
            command = command.arg("-m");
        }
        command.args([&self.name]).succeed(cx)?;
        Ok(())
    }
}

/// The title of the first `group` resource that has this number.
fn group_with_gid(gid: i64, cx: &Context) -> Option<Str> {
    let mut resources = cx.resources.all().iter();
    let group = resources.find(|other| {
        other.type_name == "group" && other.integer("gid").ok().flatten() == Some(gid)
    })?;
    Some(group.title().clone())
}

impl Generating for User {
    /// With `purge_ssh_keys`, a resource that removes each unmanaged key.
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        if self.key_files.is_empty() || self.ensure == Some("absent") {
            return Ok(Vec::new());
        }
        let Some(entry) = self.look_up()? else {
            return Ok(Vec::new());
        };
        let home = self
            .wanted
            .get("home")
            .and_then(Value::as_str)
            .unwrap_or(&entry.home);
        let mut keys = Vec::new();
        for file in &self.key_files {
            let path = match below_home(file) {
                Some(below) => format!("{}/{below}", home.trim_end_matches('/')),
                None => file.to_string(),
            };
            keys.extend(ssh_authorized_key::unmanaged(&path, &self.name, cx)?);
        }
        Ok(keys)
    }
}

impl Instance for User {
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        Some(self)
    }

    fn claim(&self) -> Claim {
        Claim::PackagesAndAccounts
    }

    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("useradd")
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        let primary = match self.wanted.get("gid") {
            Some(Value::Int(gid)) => group_with_gid(*gid, cx),
            Some(name) => name.as_str().map(Str::from),
            None => None,
        };
        let groups = primary.iter().chain(self.groups.iter().flatten());
        Ok(groups.map(|name| autorequire("Group", name)).collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["useradd"]))
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        self.found = self.look_up()?;
        let mut properties = vec![Property::new("ensure", self.ensure)];
        for (name, ..) in PROPERTIES {
            let desired = match &self.groups {
                Some(groups) if name == "groups" => Some(self.wanted_groups(groups)?),
                _ => self.wanted.get(name).cloned(),
            };
            if let Some(desired) = desired {
                properties.push(Property {
                    alternatives: Vec::new(),
                    name: name.into(),
                    desired,
                    is_sensitive: name == "password",
                });
            }
        }
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        let Some(entry) = &self.found else {
            return Ok("absent".into());
        };
        Ok(match property {
            "ensure" => "present".into(),
            "home" => entry.home.as_str().into(),
            "uid" => entry.uid.into(),
            "gid" => entry.gid.into(),
            "comment" => entry.comment.as_str().into(),
            "shell" => entry.shell.as_str().into(),
            "password" => self
                .shadow(PASSWORD)?
                .unwrap_or_else(|| "absent".into())
                .into(),
            "password_min_age" => self.shadow_days(MIN_AGE)?,
            "password_max_age" => self.shadow_days(MAX_AGE)?,
            "password_warn_days" => self.shadow_days(WARN_DAYS)?,
            "groups" => self.current_groups()?.into_iter().collect(),
            "expiry" => match self.expiry()? {
                Some(day) => day.to_string().into(),
                None => "absent".into(),
            },
            _ => Value::Undef,
        })
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        Ok(match (change.property, change.desired) {
            ("groups", Value::Str(joined)) => self.current_groups()?.join(",") == joined.as_str(),
            ("gid", Value::Str(name)) => {
                known_ids::group_id(name, cx).is_ok_and(|id| Value::from(id) == *change.current)
            }
            (_, Value::Str(absent)) if absent == "absent" && *change.current == Value::Int(-1) => {
                true
            }
            _ => change.current == change.desired,
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match (change.property, change.should()) {
            ("ensure", "absent") => self.remove(cx),
            ("ensure", _) => self.create(cx),
            (property, _) => self.change(property, change.desired, cx),
        }
    }
}
