//! The `owner` and `group` properties, which work alike.

use bunraku_base::{Level, Result, Str};
use bunraku_system::accounts;
use bunraku_value::Value;

use super::wanted::Wanted;
use crate::{Announcement, Change, Context, Property, known_ids};

/// One of the two accounts that a file belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Owner,
    Group,
}

impl Holder {
    pub const BOTH: [Self; 2] = [Self::Owner, Self::Group];

    /// The resource type that manages such an account.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Owner => "User",
            Self::Group => "Group",
        }
    }

    pub fn names(self, wanted: &Wanted) -> &[Str] {
        match self {
            Self::Owner => &wanted.owners,
            Self::Group => &wanted.groups,
        }
    }

    fn id(self, name: &str, cx: &Context) -> Result<u32> {
        match self {
            Self::Owner => known_ids::user_id(name, cx),
            Self::Group => known_ids::group_id(name, cx),
        }
    }

    fn ids(self, wanted: &Wanted, cx: &Context) -> Result<Vec<u32>> {
        self.names(wanted)
            .iter()
            .map(|name| self.id(name, cx))
            .collect()
    }

    /// The account to set in place of `current`. `None` if that one will do, or can't be changed.
    pub fn successor(self, wanted: &Wanted, current: u32, cx: &Context) -> Result<Option<u32>> {
        let ids = self.ids(wanted, cx)?;
        if ids.contains(&current) || (self == Self::Owner && !accounts::is_root()) {
            return Ok(None);
        }
        Ok(ids.first().copied())
    }

    fn name(self, id: u32) -> Option<String> {
        match self {
            Self::Owner => accounts::user_name(id),
            Self::Group => accounts::group_name(id),
        }
    }

    /// Its value is the account's number, or the name of an account that does not exist.
    pub fn property(self, wanted: &Wanted, cx: &Context) -> Option<Property> {
        let first = self.names(wanted).first()?;
        let desired: Value = match self.id(first, cx) {
            Ok(id) => id.into(),
            Err(_) => first.into(),
        };
        let name = match self {
            Self::Owner => "owner",
            Self::Group => "group",
        };
        Some(Property::new(name, desired))
    }

    /// Any of the accounts that the manifest lists will do.
    pub fn is_in_sync(self, wanted: &Wanted, change: Change, cx: &Context) -> Result<bool> {
        let ids = self.ids(wanted, cx);
        if ids.is_err() && cx.is_noop() {
            // In a real run, an earlier resource might have made the account.
            return Ok(false);
        }
        if ids?
            .into_iter()
            .any(|id| Value::from(id) == *change.current)
        {
            return Ok(true);
        }
        if self == Self::Owner && !accounts::is_root() {
            cx.say(
                Level::Warning,
                format_args!("only root can change an owner"),
            );
            return Ok(true);
        }
        Ok(false)
    }

    /// Shows names in place of numbers.
    pub fn announce(self, change: Change) -> Announcement {
        let show = |id: &Value| {
            let name = id.as_int().and_then(|id| self.name(id.try_into().ok()?));
            format!("'{}'", name.unwrap_or_else(|| id.to_string()))
        };
        Announcement {
            shown: Some((show(change.current), show(change.desired))),
            ..Announcement::default()
        }
    }
}
