//! This process, and the little that we need to know of others.

use std::ffi::CStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::param::page_size;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

use crate::{accounts, signals};

/// Holds the number of a process that root has started, so that its children are not taken for it.
const STARTED_BY_ROOT: &str = "BUNRAKU_STARTED_BY_ROOT";

/// It stands for `PATH`, which a process with threads can't safely change.
pub(crate) static OTHER_SEARCH_PATH: OnceLock<String> = OnceLock::new();

/// The name of the dynamic loader that a plan sends to a target whose glibc is too old.
pub const LOADER: &str = "bunraku-loader";
/// The script beside that loader, which starts this program through it.
pub const LAUNCHER: &str = "bunraku";

/// What to run for a second process of this program. If a loader was asked to start this one, the
/// kernel names only the loader.
pub fn own_program() -> std::io::Result<PathBuf> {
    let program = std::env::current_exe()?;
    if program.ends_with(LOADER) {
        return Ok(program.with_file_name(LAUNCHER));
    }
    Ok(program)
}

/// Where this process and its children look for programs.
pub fn search_path() -> Option<String> {
    OTHER_SEARCH_PATH
        .get()
        .cloned()
        .or_else(|| std::env::var("PATH").ok())
}

/// Only the first change counts.
pub fn set_search_path(path: String) {
    if search_path().as_ref() != Some(&path) {
        let _ = OTHER_SEARCH_PATH.set(path);
    }
}

/// It stays true when the process gives up root, and when it starts again.
pub fn was_started_by_root() -> bool {
    static FIRST_ANSWER: OnceLock<bool> = OnceLock::new();
    *FIRST_ANSWER.get_or_init(|| {
        accounts::is_root() || std::env::var(STARTED_BY_ROOT) == Ok(std::process::id().to_string())
    })
}

pub fn set_niceness(niceness: i32) -> std::io::Result<()> {
    Ok(rustix::process::setpriority_process(None, niceness)?)
}

/// Leaves the terminal's session, as a daemon does.
pub fn start_session() {
    // It fails only for a process that leads its group already.
    let _ = rustix::process::setsid();
}

/// Sets the name that `ps` shows.
pub fn set_name(name: &CStr) {
    let _ = rustix::thread::set_name(name);
}

/// Tells systemd that this service is ready, if systemd has started it.
pub fn tell_ready() {
    let _ = sd_notify::notify(false, &[sd_notify::NotifyState::Ready]);
}

/// Becomes `program` with the same arguments and process number. It returns only if that fails.
pub fn start_again(program: &Path) -> std::io::Error {
    let mut arguments = std::env::args_os();
    std::process::Command::new(program)
        .arg0(arguments.next().unwrap_or_default())
        .args(arguments)
        .envs(was_started_by_root().then(|| (STARTED_BY_ROOT, std::process::id().to_string())))
        .exec()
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

struct Process {
    id: Pid,
    name: String,
    parent: i32,
    group: i32,
}

/// The processes that `is_root` chooses, and all that descend from one of them.
fn family(is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let (start, fields) = status.rsplit_once(") ")?;
        let mut numbers = fields.split(' ').skip(1).map(str::parse::<i32>);
        Some(Process {
            id,
            name: start.split_once('(')?.1.into(),
            parent: numbers.next()?.ok()?,
            group: numbers.next()?.ok()?,
        })
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<_> = entries.filter_map(read).collect();
    let mut found: Vec<_> = others.extract_if(.., |one| is_root(one)).collect();
    let mut next = 0;
    while let Some(ancestor) = found.get(next).map(|one| one.id.as_raw_pid()) {
        found.extend(others.extract_if(.., |one| one.parent == ancestor));
        next += 1;
    }
    found
}

/// The processes of a group, and all that descend from one of them.
pub(crate) fn descendants_of_group(leader: Pid) -> Vec<Pid> {
    let members = family(|one| one.group == leader.as_raw_pid());
    members.into_iter().map(|one| one.id).collect()
}

/// Whether a program of this name runs below the process.
pub fn has_descendant(process: u32, name: &str) -> bool {
    let descendants = family(|one| u32::try_from(one.parent) == Ok(process));
    descendants.iter().any(|one| one.name == name)
}

pub fn exists(process: u32) -> bool {
    signals::pid(process)
        .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Whether systemd is process 1.
pub fn runs_systemd() -> bool {
    std::fs::read_to_string("/proc/1/comm").is_ok_and(|name| name.contains("systemd"))
}
