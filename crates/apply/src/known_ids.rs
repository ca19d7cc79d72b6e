//! The numbers of users and groups, looked up once, since a directory service may be slow.

use bunraku_base::{Map, OrderedSet, Result, Str};
use bunraku_system::{Command, accounts};

use crate::Context;
use crate::execute::Execute;

/// Forgotten whenever the run changes something, which may have been an account.
#[derive(Default)]
pub(crate) struct KnownIds {
    users: Map<Str, u32>,
    groups: Map<Str, u32>,
}

pub(crate) fn user_id(name: &str, cx: &Context) -> Result<u32> {
    cx.with_cache(|known: &mut KnownIds| remembered(&mut known.users, name, accounts::user_id))
}

pub(crate) fn group_id(name: &str, cx: &Context) -> Result<u32> {
    cx.with_cache(|known: &mut KnownIds| remembered(&mut known.groups, name, accounts::group_id))
}

fn remembered(
    known: &mut Map<Str, u32>,
    name: &str,
    look_up: fn(&str) -> Result<u32>,
) -> Result<u32> {
    if let Some(id) = known.get(name) {
        return Ok(*id);
    }
    let id = look_up(name)?;
    known.insert(name.into(), id);
    Ok(id)
}

/// Every name in the database `passwd` or `group`.
pub(crate) fn all_names(database: &str, cx: &Context) -> Result<Vec<String>> {
    let listing = Command::of(["getent", database]).answer(cx)?;
    let names: OrderedSet<&str> = listing
        .lines()
        .filter_map(|line| line.split(':').next())
        .collect();
    // Lines that start with a sign bring in or leave out the entries of NIS.
    Ok(names
        .into_iter()
        .filter(|name| !name.starts_with(['+', '-']))
        .map(Into::into)
        .collect())
}
