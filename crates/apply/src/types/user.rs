//! The `user` type, through `useradd` and its kin.

use std::path::Path;

use bunraku_base::{OrderedMap, Result, Str, bail, error};
use bunraku_system::{Command, accounts};
use bunraku_value::Value;
use jiff::civil::{Date, date};

use super::{provided, ssh_authorized_key};
use crate::execute::Execute;
use crate::known_ids;
use crate::resource::autorequire;
use crate::{Autorelation, Change, Claim, Context, Declaration, Instance, Property};
use bunraku_system::is_executable;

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

struct User {
    name: Str,
    ensure: Option<&'static str>,
    /// Without `groups`.
    wanted: OrderedMap<&'static str, Value>,
    groups: Option<Vec<Str>>,
    has_whole_list: bool,
    is_system: bool,
    allows_duplicate: bool,
    manages_home: bool,
    is_local: bool,
    /// The files whose unmanaged keys are removed.
    key_files: Vec<Str>,
    found: Option<Account>,
}

struct Account {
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
    Ok(Some(match (name, text.parse::<i64>()) {
        (
            "uid" | "gid" | "password_min_age" | "password_max_age" | "password_warn_days",
            Ok(number),
        ) => number.into(),
        ("password_min_age" | "password_max_age" | "password_warn_days", _) if text != "absent" => {
            return Err(declared.invalid(name, "a number of days"));
        }
        ("expiry", _)
            if text != "absent" && (text.len() != 10 || text.parse::<Date>().is_err()) =>
        {
            return Err(declared.invalid(name, "a day as YYYY-MM-DD, or absent"));
        }
        ("password", _) if text.contains([':', '\n']) => {
            bail!("a password's hash can't hold a colon or a line break")
        }
        _ => text.into(),
    }))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let mut wanted = OrderedMap::default();
    for (name, ..) in PROPERTIES
        .into_iter()
        .filter(|(name, ..)| *name != "groups")
    {
        wanted.extend(wanted_value(declared, name)?.map(|value| (name, value)));
    }
    let groups = declared
        .has("groups")
        .then(|| declared.texts("groups"))
        .transpose()?;
    if groups
        .iter()
        .flatten()
        .any(|name| name.is_empty() || name.contains(',') || name.parse::<u32>().is_ok())
    {
        return Err(declared.invalid("groups", "an array of names, without numbers or commas"));
    }
    let key_files = match declared.texts("purge_ssh_keys")?.as_slice() {
        [only] if only == "false" => Vec::new(),
        [only] if only == "true" => vec!["~/.ssh/authorized_keys".into()],
        paths
            if paths.iter().all(|path| {
                ["/", "~/", "%h/"]
                    .iter()
                    .any(|start| path.starts_with(start))
            }) =>
        {
            paths.to_vec()
        }
        _ => {
            return Err(declared.invalid(
                "purge_ssh_keys",
                "true, false, or paths that begin with /, ~/ or %h/",
            ));
        }
    };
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

impl User {
    fn look_up(&self) -> Result<Option<Account>> {
        if self.is_local {
            let fields = accounts::local_entry("/etc/passwd", &self.name)?.unwrap_or_default();
            let Ok([_, _, uid, gid, comment, home, shell]) = <[String; 7]>::try_from(fields) else {
                return Ok(None);
            };
            return Ok(uid
                .parse()
                .ok()
                .zip(gid.parse().ok())
                .map(|(uid, gid)| Account {
                    uid,
                    gid,
                    comment,
                    home,
                    shell,
                }));
        }
        Ok(accounts::user(&self.name)?
            .filter(|user| user.name == self.name.as_str())
            .map(|user| Account {
                uid: user.uid,
                gid: user.gid,
                comment: user.comment,
                home: user.home.to_string_lossy().into(),
                shell: user.shell.to_string_lossy().into(),
            }))
    }

    fn current_groups(&self) -> Result<Vec<String>> {
        self.found.as_ref().map_or(Ok(Vec::new()), |account| {
            accounts::memberships(&self.name, account.gid)
        })
    }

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
        let fields = if accounts::is_root() {
            accounts::local_entry("/etc/shadow", &self.name)?
        } else {
            None
        };
        Ok(fields.and_then(|fields| fields.into_iter().nth(field)))
    }

    fn argument(&self, property: &str, value: &Value) -> Result<String> {
        let text = value
            .as_slice()
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(",");
        match property {
            "shell" if !is_executable(Path::new(&text)) => {
                bail!("the shell {text} does not exist, or is not executable")
            }
            "expiry" | "password_min_age" | "password_max_age" | "password_warn_days"
                if text == "absent" =>
            {
                Ok("-1".into())
            }
            _ => Ok(text),
        }
    }

    fn create(&self, cx: &Context) -> Result<()> {
        let mut wanted = self.wanted.clone();
        wanted.extend(
            self.groups
                .as_ref()
                .filter(|groups| !groups.is_empty())
                .map(|groups| ("groups", groups.iter().collect())),
        );
        if !wanted.contains_key("gid") && accounts::group(&self.name)?.is_some() {
            wanted.insert("gid", Value::from(&self.name));
        }
        let mut command = Command::new("useradd");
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
        let home = if self.manages_home {
            Some("-m")
        } else {
            (cx.fact("os.family") == "RedHat").then_some("-M")
        };
        let options = [
            (self.allows_duplicate && wanted.contains_key("uid")).then_some("-o"),
            home,
            self.is_system.then_some("-r"),
        ];
        command
            .args(options.into_iter().flatten())
            .args([&self.name])
            .succeed(cx)?;
        later
            .into_iter()
            .try_for_each(|(property, value)| self.change(property, value, cx))
    }

    fn change(&self, property: &str, value: &Value, cx: &Context) -> Result<()> {
        let known = PROPERTIES.into_iter().find(|(name, ..)| *name == property);
        let (_, program, option) =
            known.ok_or_else(|| error!("{property} can't be changed on Linux"))?;
        let command = Command::of([program, option]);
        let argument = self.argument(property, value)?;
        let extra = match property {
            // On its input, the hash shows in no process list.
            "password" => {
                return command
                    .input(format!("{}:{argument}\n", self.name))
                    .succeed(cx)
                    .map(drop);
            }
            "uid" => self.allows_duplicate.then_some("-o"),
            "home" => (self.manages_home && cx.fact("os.family") == "RedHat").then_some("-m"),
            _ => None,
        };
        command
            .arg(argument)
            .args(extra)
            .args([&self.name])
            .succeed(cx)
            .map(drop)
    }
}

impl Instance for User {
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
        let primary = self.wanted.get("gid").and_then(|gid| match gid {
            Value::Int(number) => {
                let mut groups = cx
                    .resources
                    .all()
                    .iter()
                    .filter(|other| other.type_name == "group");
                groups
                    .find(|group| group.integer("gid").ok().flatten() == Some(*number))
                    .map(|group| group.title().as_str())
            }
            name => name.as_str(),
        });
        Ok(primary
            .into_iter()
            .chain(self.groups.iter().flatten().map(Str::as_str))
            .map(|name| autorequire("Group", name))
            .collect())
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        if self.key_files.is_empty() || self.ensure == Some("absent") {
            return Ok(Vec::new());
        }
        let Some(account) = self.look_up()? else {
            return Ok(Vec::new());
        };
        let home = self
            .wanted
            .get("home")
            .and_then(Value::as_str)
            .unwrap_or(&account.home);
        let mut keys = Vec::new();
        for file in &self.key_files {
            let below = file.strip_prefix("~/").or_else(|| file.strip_prefix("%h/"));
            let path = below.map_or_else(
                || file.to_string(),
                |below| format!("{}/{below}", home.trim_end_matches('/')),
            );
            keys.extend(ssh_authorized_key::unmanaged(&path, &self.name, cx)?);
        }
        Ok(keys)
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
            properties.extend(desired.map(|desired| Property {
                name: name.into(),
                desired,
                is_sensitive: name == "password",
            }));
        }
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        let Some(account) = &self.found else {
            return Ok("absent".into());
        };
        let days = |field: usize| {
            Ok(self.shadow(field)?.map_or("absent".into(), |days| {
                days.parse().unwrap_or(-1_i64).into()
            }))
        };
        Ok(match property {
            "ensure" => "present".into(),
            "home" => account.home.as_str().into(),
            "uid" => account.uid.into(),
            "gid" => account.gid.into(),
            "comment" => account.comment.as_str().into(),
            "shell" => account.shell.as_str().into(),
            "password" => self.shadow(1)?.unwrap_or_else(|| "absent".into()).into(),
            "password_min_age" => return days(3),
            "password_max_age" => return days(4),
            "password_warn_days" => return days(5),
            "groups" => self.current_groups()?.into_iter().collect(),
            "expiry" => {
                let days = self
                    .shadow(7)?
                    .and_then(|days| jiff::Span::new().try_days(days.parse::<u32>().ok()?).ok());
                let day = days.and_then(|days| date(1970, 1, 1).checked_add(days).ok());
                day.map_or_else(|| "absent".into(), |day| day.to_string())
                    .into()
            }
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
            ("ensure", "absent") => Command::new("userdel")
                .args(self.manages_home.then_some("-r"))
                .args([&self.name])
                .succeed(cx)
                .map(drop),
            ("ensure", _) => self.create(cx),
            (property, _) => self.change(property, change.desired, cx),
        }
    }
}
