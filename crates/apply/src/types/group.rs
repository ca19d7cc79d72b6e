//! The `group` type, through `groupadd` and its kin, or libuser's.

use std::collections::BTreeSet;

use bunraku_base::{Level, Result, Str, bail};
use bunraku_system::{Command, accounts};
use bunraku_value::Value;

use super::user::with_numbers;
use super::{libuser, provided, wanted};
use crate::known_ids;
use crate::{Change, Claim, Context, Declaration, Instance, Property};

struct Group {
    name: Str,
    wanted: Vec<Property>,
    /// `auth_membership`: the group has no other members.
    has_whole_list: bool,
    allows_duplicate: bool,
    is_system: bool,
    /// `forcelocal`: only `/etc/group` counts, not a directory such as LDAP.
    is_local: bool,
    /// Whether a module's provider does the work.
    is_foreign: bool,
    /// The group as the machine had it when its turn came.
    found: Option<accounts::Group>,
}

/// Each element may be a list with commas.
fn names(members: &Value) -> Vec<&str> {
    let lists = members.as_slice().iter().filter_map(Value::as_str);
    let names = lists.flat_map(|list| list.split(',')).map(str::trim);
    names.filter(|name| !name.is_empty()).collect()
}

/// Puppet manages members only on these machines, and a catalog must have the same effect here.
fn may_manage_members(cx: &Context) -> bool {
    let release = cx.fact("os.release.major").parse().unwrap_or(0);
    libuser::is_installed(cx) || cx.fact("os.name") == "Fedora" && release >= 40
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let foreign = provided::foreign(declared, cx)?;
    let has_feature = |feature: &str| match &foreign {
        Some(provider) => provider.has_feature(feature),
        None => feature == "manages_members",
    };
    let wanted = wanted::supported_properties(declared, has_feature)?;
    let group = Group {
        name: declared.name("name")?,
        wanted: wanted.into_iter().map(with_numbers).collect(),
        has_whole_list: declared.is_set("auth_membership")?,
        allows_duplicate: declared.is_set("allowdupe")?,
        is_system: declared.is_set("system")?,
        is_local: declared.is_set("forcelocal")?,
        is_foreign: foreign.is_some(),
        found: None,
    };
    Ok(provided::attach(group, foreign))
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(known_ids::all_names("group", cx)?
        .iter()
        .map(|name| Declaration::new("group", name))
        .collect())
}

impl Group {
    fn look_up(&mut self, cx: &Context) -> Result<Option<accounts::Group>> {
        if !self.is_local {
            return accounts::group(&self.name);
        }
        let mut groups = accounts::local_groups()?.into_iter();
        let local = groups.find(|group| group.name == self.name.as_str());
        self.is_local = libuser::is_installed(cx);
        if self.is_local || local.is_some() {
            return Ok(local);
        }
        let remote = accounts::group(&self.name)?;
        if remote.is_some() && !self.is_foreign {
            libuser::warn_that_it_is_missing(cx);
        }
        Ok(remote)
    }

    fn run(&self, program: &str, options: Vec<String>, cx: &Context) -> Result<()> {
        libuser::run_on_account(program, &options, &self.name, self.is_local, cx)
    }

    fn gid_options(&self) -> Result<Vec<String>> {
        let mut options = Vec::new();
        if let Some(gid) = wanted::desired(&self.wanted, "gid") {
            let has_gid = |group: &accounts::Group| Value::from(group.gid) == *gid;
            let must_be_free = self.is_local && !self.allows_duplicate;
            if must_be_free && accounts::local_groups()?.iter().any(has_gid) {
                bail!("another group has the number {gid}; allowdupe would allow that");
            }
            options.extend(["-g".into(), gid.to_string()]);
        }
        if self.allows_duplicate && !self.is_local {
            options.push("-o".into());
        }
        Ok(options)
    }

    fn create(&self, cx: &Context) -> Result<()> {
        let mut options = self.gid_options()?;
        if self.is_system {
            options.push("-r".into());
        }
        self.run("groupadd", options, cx)?;
        match wanted::desired(&self.wanted, "members") {
            Some(members) => self.set_members(&names(members), cx),
            None => Ok(()),
        }
    }

    fn set_members(&self, members: &[&str], cx: &Context) -> Result<()> {
        for name in members {
            if accounts::user_named(name)?.is_none() {
                bail!("there is no user '{name}'");
            }
        }
        let present = self.found.iter().flat_map(|group| &group.members);
        let mut present: Vec<&str> = present.map(String::as_str).collect();
        if !libuser::is_installed(cx) {
            present.retain(|name| !self.has_whole_list && !members.contains(name));
            present.extend(members);
            cx.run(&["gpasswd", "-M", &present.join(","), &self.name])?;
            return Ok(());
        }
        let change = |option: &str, names: &[&str]| {
            let command = Command::of(["lgroupmod", option, &names.join(","), &self.name]);
            libuser::run(command, cx)
        };
        if self.has_whole_list && !present.is_empty() {
            change("-m", &present)?;
        }
        change("-M", members)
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

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["groupadd"]))
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.found = self.look_up(cx)?;
        let has_members = wanted::desired(&self.wanted, "members").is_some();
        if has_members && !self.is_foreign && !may_manage_members(cx) {
            cx.say(
                Level::Warning,
                format_args!("members is not managed without libuser; use the groups of each user"),
            );
            self.wanted.retain(|property| property.name != "members");
        }
        Ok(self.wanted.clone())
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        let Some(group) = &self.found else {
            return Ok("absent".into());
        };
        Ok(match property {
            "ensure" => "present".into(),
            "gid" => group.gid.into(),
            "members" if may_manage_members(cx) => {
                group.members.iter().map(String::as_str).collect()
            }
            _ => Value::Undef,
        })
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        if change.property != "members" {
            return Ok(change.agrees(cx));
        }
        let current = BTreeSet::from_iter(names(change.current));
        let desired = BTreeSet::from_iter(names(change.desired));
        Ok(desired == current || !self.has_whole_list && desired.is_subset(&current))
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match (change.property, change.should()) {
            ("ensure", "absent") => self.run("groupdel", Vec::new(), cx),
            ("ensure", _) => self.create(cx),
            ("gid", _) => self.run("groupmod", self.gid_options()?, cx),
            ("members", _) => self.set_members(&names(change.desired), cx),
            (property, _) => bail!("{property} can't be changed on Linux"),
        }
    }
}
