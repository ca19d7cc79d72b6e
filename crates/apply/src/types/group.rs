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
    has_whole_list: bool,
    allows_duplicate: bool,
    is_system: bool,
    is_local: bool,
    /// Its number and members.
    found: Option<(u32, Vec<String>)>,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let members = declared
        .has("members")
        .then(|| declared.texts("members"))
        .transpose()?;
    let group = Group {
        name: declared.operand("name")?,
        ensure: declared.presence(&[])?.or(Some("present")),
        gid: if declared.text("gid")?.as_deref() == Some("absent") {
            None
        } else {
            declared.integer("gid")?
        },
        members: members.map(|members| {
            members
                .iter()
                .flat_map(|list| list.split(','))
                .map(Str::from)
                .collect()
        }),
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
    fn current_members(&self) -> impl Iterator<Item = &str> {
        self.found
            .iter()
            .flat_map(|(_, members)| members)
            .map(String::as_str)
    }

    fn wanted_members(&self) -> Vec<&str> {
        let kept = self.current_members().filter(|_| !self.has_whole_list);
        let mut members: Vec<&str> = self
            .members
            .iter()
            .flatten()
            .map(Str::as_str)
            .chain(kept)
            .collect();
        members.sort_unstable();
        members.dedup();
        members
    }

    fn with_gid(&self, program: &str) -> Command {
        let command = Command::new(program).args(
            self.gid
                .iter()
                .flat_map(|gid| ["-g".into(), gid.to_string()]),
        );
        command.args((self.allows_duplicate && self.gid.is_some()).then_some("-o"))
    }

    fn set_members(&self, cx: &Context) -> Result<()> {
        let Some(_) = self.members else { return Ok(()) };
        cx.run(&[
            "gpasswd",
            "-M",
            &self.wanted_members().join(","),
            &self.name,
        ])
        .map(drop)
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
        // Puppet manages members only where libuser is installed, and a catalog must have the same effect here.
        if self.members.is_some()
            && cx.which("lgroupmod").is_none()
            && !cx
                .declaration()
                .is_some_and(|declared| declared.has("provider"))
        {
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
        self.found = match self.is_local {
            true => accounts::local_entry("/etc/group", &self.name)?.and_then(|fields| {
                let members = fields
                    .get(3)?
                    .split(',')
                    .filter(|name| !name.is_empty())
                    .map(Into::into);
                Some((fields.get(2)?.parse().ok()?, members.collect()))
            }),
            false => accounts::group(&self.name)?.map(|group| (group.gid, group.members)),
        };
        let mut properties = vec![
            Property::new("ensure", self.ensure),
            Property::new("gid", self.gid),
        ];
        if self.members.is_some()
            && (cx.which("lgroupmod").is_some()
                || cx
                    .declaration()
                    .is_some_and(|declared| declared.has("provider")))
        {
            properties.push(Property::new(
                "members",
                self.wanted_members().into_iter().collect::<Value>(),
            ));
        }
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        let Some((gid, members)) = &mut self.found else {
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
            ("ensure", "absent") => cx.run(&["groupdel", &self.name]).map(drop),
            ("ensure", _) => {
                self.with_gid("groupadd")
                    .args(self.is_system.then_some("-r"))
                    .args([&self.name])
                    .succeed(cx)?;
                self.set_members(cx)
            }
            ("gid", _) => self
                .with_gid("groupmod")
                .args([&self.name])
                .succeed(cx)
                .map(drop),
            ("members", _) => self.set_members(cx),
            (property, _) => bail!("{property} can't be changed on Linux"),
        }
    }
}
