//! Users and groups, as the C library sees them, so that those of a directory service count.

use bunraku_base::{Map, Result, Str, error};
use nix::unistd::{Gid, Group, Uid, User};

use crate::Context;

/// Numbers by name. Forgotten whenever the run changes something.
#[derive(Default)]
pub struct KnownIds {
    users: Map<Str, u32>,
    groups: Map<Str, u32>,
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// By name, or else by number.
pub fn user(name: &str) -> Result<Option<User>> {
    let found = match (User::from_name(name), name.parse()) {
        (Ok(None), Ok(number)) => User::from_uid(Uid::from_raw(number)),
        (found, _) => found,
    };
    found.map_err(|cause| error!("cannot look up the user '{name}': {cause}"))
}

pub fn group(name: &str) -> Result<Option<Group>> {
    Group::from_name(name).map_err(|cause| error!("cannot look up the group '{name}': {cause}"))
}

pub fn user_name(id: u32) -> Option<String> {
    Some(User::from_uid(Uid::from_raw(id)).ok()??.name)
}

pub fn group_name(id: u32) -> Option<String> {
    Some(Group::from_gid(Gid::from_raw(id)).ok()??.name)
}

/// A number stands for itself, whether or not a user has it.
pub fn user_id(name: &str, cx: &Context) -> Result<u32> {
    let look_up = || {
        user(name)?
            .map(|user| user.uid.as_raw())
            .ok_or_else(|| error!("there is no user '{name}'"))
    };
    cx.with_cache(|known: &mut KnownIds| remembered(&mut known.users, name, look_up))
}

pub fn group_id(name: &str, cx: &Context) -> Result<u32> {
    let look_up = || {
        group(name)?
            .map(|group| group.gid.as_raw())
            .ok_or_else(|| error!("there is no group '{name}'"))
    };
    cx.with_cache(|known: &mut KnownIds| remembered(&mut known.groups, name, look_up))
}

fn remembered(
    known: &mut Map<Str, u32>,
    name: &str,
    look_up: impl FnOnce() -> Result<u32>,
) -> Result<u32> {
    if let Some(id) = name.parse().ok().or_else(|| known.get(name).copied()) {
        return Ok(id);
    }
    let id = look_up()?;
    known.insert(name.into(), id);
    Ok(id)
}

/// The fields of a name's line in a file such as `/etc/shadow`.
pub fn local_entry(file: &str, name: &str) -> Result<Option<Vec<String>>> {
    let content = super::read_file(file)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&content);
    let line = text
        .lines()
        .find(|line| line.split(':').next() == Some(name));
    Ok(line.map(|line| line.split(':').map(Into::into).collect()))
}

/// Every name in the database `passwd` or `group`.
pub fn all_names(database: &str, cx: &Context) -> Result<Vec<String>> {
    let listing = super::Command::of(["getent", database]).answer(cx)?;
    let names: bunraku_base::OrderedSet<&str> = listing
        .lines()
        .filter_map(|line| line.split(':').next())
        .collect();
    Ok(names
        .into_iter()
        .filter(|name| !name.starts_with(['+', '-']))
        .map(Into::into)
        .collect())
}

/// The groups that list the user as a member, sorted.
pub fn memberships(name: &str, primary: u32) -> Result<Vec<String>> {
    let user = std::ffi::CString::new(name).unwrap_or_default();
    let ids = nix::unistd::getgrouplist(&user, Gid::from_raw(primary));
    let ids = ids.map_err(|cause| error!("cannot list the groups of '{name}': {cause}"))?;
    let groups = ids.into_iter().filter_map(|id| Group::from_gid(id).ok()?);
    let listing = groups.filter(|group| {
        group.gid.as_raw() != primary || group.mem.iter().any(|member| member == name)
    });
    let mut names: Vec<String> = listing.map(|group| group.name).collect();
    names.sort();
    names.dedup();
    Ok(names)
}

/// Does `work` with no more rights than the user has, on a thread of its own, whose credentials end with it.
pub fn as_user<T: Send>(user: &User, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    use rustix::fs::{Gid, Uid};
    use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
    if !is_root() || user.uid.is_root() {
        return work();
    }
    let name = std::ffi::CString::new(user.name.as_str()).unwrap_or_default();
    let groups = nix::unistd::getgrouplist(&name, user.gid)
        .map_err(|cause| error!("cannot list groups: {cause}"))?;
    let groups: Vec<Gid> = groups
        .into_iter()
        .map(|group| Gid::from_raw(group.as_raw()))
        .collect();
    let uid = Uid::from_raw(user.uid.as_raw());
    let gid = Gid::from_raw(user.gid.as_raw());
    let dropped = || {
        // The real ids stay root's, so that the user can't signal this process.
        set_thread_groups(&groups)
            .and_then(|()| set_thread_res_gid(None, gid, None))
            .and_then(|()| set_thread_res_uid(None, uid, None))
            .map_err(|cause| error!("cannot become the user '{}': {cause}", user.name))?;
        work()
    };
    std::thread::scope(|scope| scope.spawn(dropped).join())
        .unwrap_or_else(|_| Err(error!("the work as '{}' broke off", user.name)))
}

#[cfg(test)]
mod tests {
    use nix::unistd::{Gid, Uid};

    use super::*;

    #[test]
    fn work_as_a_user_has_none_of_roots_groups() {
        let root = user("root").unwrap().unwrap();
        let other = User {
            name: "bunraku-nobody".into(),
            uid: Uid::from_raw(4242),
            gid: Gid::from_raw(4343),
            ..root
        };
        let credentials = || (Uid::effective(), nix::unistd::getgroups().unwrap());
        let before = credentials();
        let during = as_user(&other, || Ok(credentials())).unwrap();
        assert_eq!(
            during,
            if is_root() {
                (other.uid, vec![other.gid])
            } else {
                before.clone()
            }
        );
        assert_eq!(credentials(), before);
    }
}
