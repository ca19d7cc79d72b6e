//! Users and groups, as the C library sees them, so that those of a directory service count.

use std::ffi::CString;
use std::path::PathBuf;

use bunraku_base::{Result, error};
use nix::unistd::{self, Gid, Uid};

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub uid: u32,
    /// The primary group.
    pub gid: u32,
    pub comment: String,
    pub home: PathBuf,
    pub shell: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub gid: u32,
    pub members: Vec<String>,
}

impl From<unistd::User> for User {
    fn from(entry: unistd::User) -> Self {
        Self {
            name: entry.name,
            uid: entry.uid.as_raw(),
            gid: entry.gid.as_raw(),
            comment: entry.gecos.to_string_lossy().into_owned(),
            home: entry.dir,
            shell: entry.shell,
        }
    }
}

impl From<unistd::Group> for Group {
    fn from(entry: unistd::Group) -> Self {
        Self {
            name: entry.name,
            gid: entry.gid.as_raw(),
            members: entry.mem,
        }
    }
}

pub fn is_root() -> bool {
    effective_user() == 0
}

pub fn effective_user() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub fn effective_group() -> u32 {
    rustix::process::getegid().as_raw()
}

pub fn real_user() -> u32 {
    rustix::process::getuid().as_raw()
}

pub fn real_group() -> u32 {
    rustix::process::getgid().as_raw()
}

/// By name, or else by number.
pub fn user(name: &str) -> Result<Option<User>> {
    Ok(user_named(name)?.or_else(|| user_by_id(name.parse().ok()?)))
}

/// By name alone, even if that is all digits.
pub fn user_named(name: &str) -> Result<Option<User>> {
    let found = unistd::User::from_name(name)
        .map_err(|cause| error!("cannot look up the user '{name}': {cause}"))?;
    Ok(found.map(User::from))
}

pub fn group(name: &str) -> Result<Option<Group>> {
    let found = unistd::Group::from_name(name)
        .map_err(|cause| error!("cannot look up the group '{name}': {cause}"))?;
    Ok(found.map(Group::from))
}

pub fn user_by_id(uid: u32) -> Option<User> {
    Some(unistd::User::from_uid(Uid::from_raw(uid)).ok()??.into())
}

pub fn group_by_id(gid: u32) -> Option<Group> {
    Some(unistd::Group::from_gid(Gid::from_raw(gid)).ok()??.into())
}

pub fn user_name(uid: u32) -> Option<String> {
    Some(user_by_id(uid)?.name)
}

pub fn group_name(gid: u32) -> Option<String> {
    Some(group_by_id(gid)?.name)
}

/// A number stands for itself, whether or not a user has it.
pub fn user_id(name: &str) -> Result<u32> {
    if let Ok(number) = name.parse() {
        return Ok(number);
    }
    let user = user(name)?.ok_or_else(|| error!("there is no user '{name}'"))?;
    Ok(user.uid)
}

/// A number stands for itself, whether or not a group has it.
pub fn group_id(name: &str) -> Result<u32> {
    if let Ok(number) = name.parse() {
        return Ok(number);
    }
    let group = group(name)?.ok_or_else(|| error!("there is no group '{name}'"))?;
    Ok(group.gid)
}

/// All groups of a user, `primary` among them.
pub(crate) fn group_ids(user: &str, primary: u32) -> Result<Vec<u32>> {
    let name = CString::new(user).unwrap_or_default();
    let ids = unistd::getgrouplist(&name, Gid::from_raw(primary))
        .map_err(|cause| error!("cannot list the groups of '{user}': {cause}"))?;
    Ok(ids.into_iter().map(Gid::as_raw).collect())
}

/// The groups that list the user as a member, in the local file or in a directory.
pub fn memberships(user: &User) -> Result<Vec<Group>> {
    // A number can't tell apart the groups that share it, so the file is read too.
    let mut groups = local_memberships(&user.name)?;
    for gid in group_ids(&user.name, user.gid)? {
        if !groups.iter().any(|group| group.gid == gid)
            && let Some(group) = group_by_id(gid)
            && (gid != user.gid || group.members.contains(&user.name))
        {
            groups.push(group);
        }
    }
    Ok(groups)
}

/// The groups of `/etc/group` that list the user as a member.
pub fn local_memberships(user: &str) -> Result<Vec<Group>> {
    let mut groups = local_groups()?;
    groups.retain(|group| group.members.iter().any(|member| member == user));
    Ok(groups)
}

/// The users of `/etc/passwd`, without those of a directory.
pub fn local_users() -> Result<Vec<User>> {
    local_entries("/etc/passwd", |line| {
        let mut fields = line.split(':');
        Some(User {
            name: fields.next()?.into(),
            uid: fields.nth(1)?.parse().ok()?,
            gid: fields.next()?.parse().ok()?,
            comment: fields.next()?.into(),
            home: fields.next()?.into(),
            shell: fields.next().unwrap_or_default().into(),
        })
    })
}

/// The groups of `/etc/group`, without those of a directory.
pub fn local_groups() -> Result<Vec<Group>> {
    local_entries("/etc/group", |line| {
        let mut fields = line.split(':');
        let name = fields.next()?.into();
        let gid = fields.nth(1)?.parse().ok()?;
        let members = fields.next().unwrap_or_default().split_terminator(',');
        let members = members.map(|member| member.trim().into()).collect();
        Some(Group { name, gid, members })
    })
}

/// A user's line of `/etc/shadow`, which only root can read.
pub fn local_shadow(name: &str) -> Result<Option<String>> {
    let own = |line: &str| (line.split(':').next()? == name).then(|| line.to_owned());
    Ok(local_entries("/etc/shadow", own)?.into_iter().next())
}

fn local_entries<T>(file: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let content = crate::read_file(file)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&content);
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    Ok(lines.filter_map(parse).collect())
}

/// Makes the whole process that user for good, with the user's groups and none of root's.
/// It must come before any thread is started.
#[allow(unsafe_code)]
pub fn become_user(user: &User, primary_group: u32) -> Result<()> {
    let name = CString::new(user.name.as_str()).unwrap_or_default();
    let failed = |cause| error!("cannot become {}: {cause}", user.name);
    let gid = Gid::from_raw(primary_group);
    unistd::initgroups(&name, gid).map_err(failed)?;
    unistd::setgid(gid).map_err(failed)?;
    unistd::setuid(Uid::from_raw(user.uid)).map_err(failed)?;
    let name = user.name.as_ref();
    for (variable, value) in [
        ("HOME", user.home.as_os_str()),
        ("USER", name),
        ("LOGNAME", name),
    ] {
        // SAFETY: the caller has started no thread yet.
        unsafe { std::env::set_var(variable, value) };
    }
    Ok(())
}

/// Does `work` with no more rights than the user has. It runs on a thread of its own, whose
/// credentials end with it.
pub fn as_user<T: Send>(user: &User, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if !is_root() || user.uid == 0 {
        return work();
    }
    let groups = group_ids(&user.name, user.gid)?;
    let work_as_user = || {
        set_thread_credentials(user, &groups)
            .map_err(|cause| error!("cannot become the user '{}': {cause}", user.name))?;
        work()
    };
    std::thread::scope(|scope| scope.spawn(work_as_user).join())
        .unwrap_or_else(|_| Err(error!("the work as '{}' broke off", user.name)))
}

/// The real ids stay root's, so that the user can't signal this process.
fn set_thread_credentials(user: &User, groups: &[u32]) -> rustix::io::Result<()> {
    use rustix::fs::{Gid, Uid};
    let groups: Vec<Gid> = groups.iter().copied().map(Gid::from_raw).collect();
    rustix::thread::set_thread_groups(&groups)?;
    rustix::thread::set_thread_res_gid(None, Gid::from_raw(user.gid), None)?;
    rustix::thread::set_thread_res_uid(None, Uid::from_raw(user.uid), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_as_a_user_has_none_of_roots_groups() {
        let other = User {
            name: "bunraku-nobody".into(),
            uid: 4242,
            gid: 4343,
            ..user("root").unwrap().unwrap()
        };
        let credentials = || (effective_user(), unistd::getgroups().unwrap());
        let before = credentials();
        let during = as_user(&other, || Ok(credentials())).unwrap();
        if is_root() {
            assert_eq!(during, (4242, vec![Gid::from_raw(4343)]));
        } else {
            assert_eq!(during, before);
        }
        assert_eq!(credentials(), before);
    }
}
