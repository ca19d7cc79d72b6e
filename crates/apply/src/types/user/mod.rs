//! The `user` type. This file knows what is wanted and when it is in sync, and `useradd` reads and
//! changes the machine.

mod useradd;

use std::collections::BTreeSet;

use bunraku_base::{Result, Str, error};
use bunraku_system::accounts;
use bunraku_types::builtin::user::{below_home, key_files, number};
use bunraku_value::Value;

use self::useradd::Useradd;
use super::{provided, ssh_authorized_key, wanted};
use crate::known_ids;
use crate::resource::autorequire;
use crate::{Autorelation, Change, Claim, Context, Declaration, Generating, Instance, Property};

struct User {
    account: Useradd,
    wanted: Vec<Property>,
    /// `membership => inclusive`: the user is in no other groups.
    has_whole_list: bool,
    /// The files whose unmanaged keys are removed.
    key_files: Vec<Str>,
}

/// Turns the digits of a property that holds a number into that number.
pub(super) fn with_numbers(mut property: Property) -> Property {
    let name = property.name.as_str();
    if matches!(name, "uid" | "gid" | "iterations") || name.starts_with("password_") {
        for value in std::iter::once(&mut property.desired).chain(&mut property.alternatives) {
            if let Some(number) = number(value) {
                *value = number.into();
            }
        }
    }
    property
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let foreign = provided::foreign(declared, cx)?;
    let has_feature = |feature: &str| match &foreign {
        Some(provider) => provider.has_feature(feature),
        None => useradd::FEATURES.contains(&feature),
    };
    let mut wanted = Vec::new();
    for mut property in wanted::supported_properties(declared, has_feature)? {
        property.is_sensitive = property.name == "password";
        if property.name == "comment" {
            property.alternatives.clear();
        }
        wanted.push(with_numbers(property));
    }
    let mut account = Useradd::new(declared)?;
    account.is_local &= foreign.is_none();
    let user = User {
        account,
        wanted,
        has_whole_list: declared.word("membership")? == Some("inclusive"),
        key_files: key_files(declared)?,
    };
    Ok(provided::attach(user, foreign))
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(known_ids::all_names("passwd", cx)?
        .iter()
        .map(|name| Declaration::new("user", name))
        .collect())
}

/// The groups in an array, or in a string with commas.
fn group_names(groups: &Value) -> BTreeSet<&str> {
    let lists = groups.as_slice().iter().filter_map(Value::as_str);
    let names = lists.flat_map(|list| list.split(','));
    names.filter(|name| !name.is_empty()).collect()
}

/// The title of the first `group` resource that has this number.
fn group_with_gid(gid: i64, cx: &Context) -> Option<Str> {
    let has_gid = |group: &Declaration| {
        let first = group.get("gid").and_then(|value| value.as_slice().first());
        first.and_then(number) == Some(gid)
    };
    let mut resources = cx.resources.all().iter();
    let group = resources.find(|other| other.type_name == "group" && has_gid(other))?;
    Some(group.title().clone())
}

/// The number of a group, if there is such a group.
fn existing_gid(group: &Value, cx: &Context) -> Option<u32> {
    match group {
        Value::Int(gid) => Some(accounts::group_by_id(u32::try_from(*gid).ok()?)?.gid),
        name => known_ids::group_id(name.as_str()?, cx).ok(),
    }
}

impl User {
    /// Each group that will do as the primary one.
    fn primary_groups(&self) -> impl Iterator<Item = &Value> {
        let gid = self.wanted.iter().filter(|property| property.name == "gid");
        gid.flat_map(Property::accepted)
    }

    /// The properties, with `groups` as providers take it: all of them, sorted and joined by commas.
    fn completed(&self) -> Result<Vec<Property>> {
        let mut properties = self.wanted.clone();
        if let Some(property) = properties.iter_mut().find(|one| one.name == "groups") {
            let kept = if self.has_whole_list {
                Vec::new()
            } else {
                self.account.groups()?
            };
            let mut names = group_names(&property.desired);
            names.extend(kept.iter().map(String::as_str));
            property.desired = Vec::from_iter(names).join(",").into();
        }
        Ok(properties)
    }

    /// The home that the manifest gives, or else the one that the user has.
    fn home(&self) -> Result<Option<String>> {
        if let Some(home) = wanted::desired(&self.wanted, "home") {
            return Ok(Some(home.to_string()));
        }
        let user = accounts::user_named(&self.account.name)?;
        Ok(user.map(|user| user.home.to_string_lossy().into()))
    }
}

impl Generating for User {
    /// With `purge_ssh_keys`, a resource that removes each unmanaged key.
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let mut keys = Vec::new();
        // The keys would have their turn once the user, as whom they are written, is gone.
        if wanted::desired(&self.wanted, "ensure").and_then(Value::as_str) == Some("absent") {
            return Ok(keys);
        }
        for file in &self.key_files {
            let path = match below_home(file) {
                Some(below) => self.home()?.map(|home| format!("{home}/{below}")),
                None => Some(file.to_string()),
            };
            if let Some(path) = path {
                keys.extend(ssh_authorized_key::unmanaged(
                    &path,
                    &self.account.name,
                    cx,
                )?);
            }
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
        Some(self.account.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("useradd")
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        let primary = self.primary_groups().filter_map(|group| match group {
            Value::Int(gid) => group_with_gid(*gid, cx),
            name => name.as_str().map(Str::from),
        });
        let further = wanted::desired(&self.wanted, "groups").map(group_names);
        let groups = primary.chain(further.into_iter().flatten().map(Str::from));
        Ok(groups.map(|name| autorequire("Group", &name)).collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["useradd"]))
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.account.look_up(cx)?;
        self.completed()
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        self.account.get(property, cx)
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        Ok(match (change.property, change.desired) {
            ("groups", desired) => {
                let current = group_names(change.current);
                let desired = group_names(desired);
                desired == current || !self.has_whole_list && desired.is_subset(&current)
            }
            ("gid", name @ Value::Str(_)) => Value::from(existing_gid(name, cx)) == *change.current,
            // `usermod` drops a slash at the end.
            ("home", Value::Str(home)) if home.strip_suffix('/') == Some(change.is()) => true,
            _ => change.agrees(cx),
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match (change.property, change.should()) {
            ("ensure", "absent") => self.account.delete(cx),
            ("ensure", _) => self.account.create(&self.completed()?, cx),
            ("gid", _) => {
                let gid = self.primary_groups().find_map(|one| existing_gid(one, cx));
                let gid = gid.ok_or_else(|| error!("there is no group '{}'", change.desired))?;
                self.account.set("gid", &gid.into(), cx)
            }
            (property, _) => self.account.set(property, change.desired, cx),
        }
    }
}
