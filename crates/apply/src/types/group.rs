//! The `group` type, through `groupadd` and its kin.

use bunraku_base::{Level, Result, Str, bail};
use bunraku_system::{Command, accounts};
use bunraku_value::Value;

use super::provided;
use crate::execute::Execute;
use crate::known_ids;
use crate::resource::autorequire;
use crate::{Autorelation, Change, Claim, Context, Declaration, Instance, Property};

struct Group {
    name: Str,
    ensure: Option<&'static str>,
    gid: Option<i64>,
    members: Option<Vec<Str>>,
    /// `auth_membership`: the group has no other members.
    has_whole_list: bool,
    allows_duplicate: bool,
    is_system: bool,
    /// `forcelocal`: only `/etc/group` counts, not a directory such as LDAP.
    is_local: bool,
    /// The group as the machine had it when its turn came.
    found: Option<GroupEntry>,
}

struct GroupEntry {
    gid: u32,
    members: Vec<String>,
}

impl GroupEntry {
    fn from_fields(fields: Vec<String>) -> Option<Self> {
        let members = fields.get(3)?.split(',').filter(|name| !name.is_empty());
        Some(Self {
            gid: fields.get(2)?.parse().ok()?,
            members: members.map(Into::into).collect(),
        })
    }
}

/// Each element of `members` may be a list with commas.
fn members(declared: &Declaration) -> Result<Option<Vec<Str>>> {
    if !declared.has("members") {
        return Ok(None);
    }
    let lists = declared.texts("members")?;
    let names = lists.iter().flat_map(|list| list.split(','));
    Ok(Some(names.map(Str::from).collect()))
}

/// Puppet manages members only where libuser is installed, and a catalog must have the same effect
/// here. A resource that names its provider is taken at its word.
fn may_manage_members(cx: &Context) -> bool {
    cx.which("lgroupmod").is_some()
        || cx
            .declaration()
            .is_some_and(|declared| declared.has("provider"))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let members = members(declared)?;
    let group = Group {
        name: declared.operand("name")?,
        ensure: declared.presence(&[])?.or(Some("present")),
        gid: if declared.text("gid")?.as_deref() == Some("absent") {
            None
        } else {
            declared.integer("gid")?
        },
        members,
        has_whole_list: declared.is_set("auth_membership")?,
        allows_duplicate: declared.is_set("allowdupe")?,
        is_system: declared.is_set("system")?,
        is_local: declared.is_set("forcelocal")?,
        found: None,
    };
    provided::either(group, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(known_ids::all_names("group", cx)?
        .iter()
        .map(|name| Declaration::new("group", name))
        .collect())
}

impl Group {
    fn look_up(&self) -> Result<Option<GroupEntry>> {
        if self.is_local {
            let fields = accounts::local_entry("/etc/group", &self.name)?;
            return Ok(fields.and_then(GroupEntry::from_fields));
        }
        let group = accounts::group(&self.name)?;
        Ok(group.map(|group| GroupEntry {
            gid: group.gid,
            members: group.members,
        }))
    }

    fn wanted_members(&self) -> Vec<&str> {
        let mut members: Vec<&str> = self.members.iter().flatten().map(Str::as_str).collect();
        if !self.has_whole_list
            && let Some(entry) = &self.found
        {
            members.extend(entry.members.iter().map(String::as_str));
        }
        members.sort_unstable();
        members.dedup();
        members
    }

    fn with_gid(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        if let Some(gid) = self.gid {
            command = command.arg("-g").arg(gid.to_string());
            if self.allows_duplicate {
                command = command.arg("-o");
            }
        }
        command
    }

    fn create(&self, cx: &Context) -> Result<()> {
        let mut command = self.with_gid("groupadd");
        if self.is_system {
            command = command.arg("-r");
        }
        command.args([&self.name]).succeed(cx)?;
        self.set_members(cx)
    }

    fn set_members(&self, cx: &Context) -> Result<()> {
        if self.members.is_some() {
            let members = self.wanted_members().join(",");
            cx.run(&["gpasswd", "-M", &members, &self.name])?;
        }
        Ok(())
    }
}

impl Instance for Group {
    fn claim(&self) -> Claim {
        Claim::PackagesAndAccounts
    }

    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("groupadd")
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        if self.members.is_some() && !may_manage_members(cx) {
            cx.say(
                Level::Warning,
                format_args!("members is not managed without libuser; use the groups of each user"),
            );
            self.members = None;
        }
        Ok(self
            .members
            .iter()
            .flatten()
            .map(|name| autorequire("User", name))
            .collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["groupadd"]))
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.found = self.look_up()?;
        let mut properties = vec![
            Property::new("ensure", self.ensure),
            Property::new("gid", self.gid),
        ];
        if self.members.is_some() && may_manage_members(cx) {
            let members: Value = self.wanted_members().into_iter().collect();
            properties.push(Property::new("members", members));
        }
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        let Some(GroupEntry { gid, members }) = &mut self.found else {
            return Ok("absent".into());
        };
        members.sort();
        Ok(match property {
            "ensure" => "present".into(),
            "gid" => (*gid).into(),
            "members" if self.members.is_some() => members.iter().map(String::as_str).collect(),
            _ => Value::Undef,
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match (change.property, change.should()) {
            ("ensure", "absent") => {
                cx.run(&["groupdel", &self.name])?;
            }
            ("ensure", _) => self.create(cx)?,
            ("gid", _) => {
                self.with_gid("groupmod").args([&self.name]).succeed(cx)?;
            }
            ("members", _) => self.set_members(cx)?,
            (property, _) => bail!("{property} can't be changed on Linux"),
        }
        Ok(())
    }
}
