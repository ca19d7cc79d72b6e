//! This process, and the little that we need to know of others.

use rustix::param::page_size;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

use crate::signals;

pub fn set_niceness(niceness: i32) -> std::io::Result<()> {
    Ok(rustix::process::setpriority_process(None, niceness)?)
}

/// Leaves the terminal's session, as a daemon does.
pub fn start_session() {
    // It fails only for a process that leads its group already.
    let _ = rustix::process::setsid();
}

/// Raises the limit of open files to `wanted`, or as near to it as is allowed.
pub fn allow_open_files(wanted: u64) {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let current = maximum.map(|maximum| maximum.min(wanted));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

/// With huge pages, each idle thread would hold megabytes. A kernel without them needs no telling.
pub fn avoid_huge_pages() {
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// In bytes.
pub fn resident_memory() -> Option<usize> {
    let sizes = std::fs::read_to_string("/proc/self/statm").ok()?;
    let pages: usize = sizes.split(' ').nth(1)?.parse().ok()?;
    pages.checked_mul(page_size())
}

/// One of this process's threads, for another to watch.
#[derive(Clone, Copy)]
pub struct Thread(i32);

impl Thread {
    pub fn current() -> Self {
        Self(rustix::thread::gettid().as_raw_pid())
    }

    /// The bytes of memory that this thread has been the first to touch, by its page faults.
    pub fn touched_memory(self) -> Option<usize> {
        let status = std::fs::read_to_string(format!("/proc/self/task/{}/stat", self.0)).ok()?;
        let (_name, fields) = status.rsplit_once(") ")?;
        let page_faults: usize = fields.split(' ').nth(7)?.parse().ok()?;
        page_faults.checked_mul(page_size())
    }
}

/// Another process's arguments, each ended by a zero. `None` if it is gone, or `/proc` hides it.
pub fn command_line(process: u32) -> Option<String> {
    let bytes = std::fs::read(format!("/proc/{process}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The processes of a group, and all that descend from one of them.
pub(crate) fn descendants_of_group(leader: Pid) -> Vec<Pid> {
    let kin = |entry: std::fs::DirEntry| {
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let (_name, fields) = status.rsplit_once(") ")?;
        let mut numbers = fields.split(' ').skip(1).map(str::parse::<i32>);
        Some((process, numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<_> = entries.filter_map(kin).collect();
    let members = others.extract_if(.., |(_, _, group)| *group == leader.as_raw_pid());
    let mut found: Vec<_> = members.map(|(process, ..)| process).collect();
    let mut next = 0;
    while let Some(ancestor) = found.get(next).map(|process| process.as_raw_pid()) {
        let children = others.extract_if(.., |(_, parent, _)| *parent == ancestor);
        found.extend(children.map(|(process, ..)| process));
        next += 1;
    }
    found
}

pub fn exists(process: u32) -> bool {
    signals::pid(process)
        .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Whether systemd is process 1.
pub fn runs_systemd() -> bool {
    std::fs::read_to_string("/proc/1/comm").is_ok_and(|name| name.contains("systemd"))
}
