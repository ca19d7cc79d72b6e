//! The kernel's notices of changes, which spare a [`Watch`](super::Watch) a look at each file.
//!
//! A path is covered when inotify listens to its end, and to every name and link on the way there.
//! What was found true of a covered path stays true until the [`Lull`] ends. A path that can't be
//! covered, as on a network file system, is looked at each time.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::ErrorKind;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bunraku_base::{Map, Set};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// The kernel does not tell of a write through a mapping while that is open.
const LONGEST_LULL: Duration = Duration::from_secs(10);
/// Facts may go into the names that are looked for.
const PATH_LIMIT: usize = 200_000;
/// As the kernel's.
const LINK_LIMIT: usize = 40;
/// Other programs of the same user need watches too, so only one in this many is taken.
const SHARE_OF_WATCHES: usize = 4;

/// Those that only this kernel writes to: ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlay.
const LOCAL_FILE_SYSTEMS: [u32; 7] = [
    0xef53,
    0x5846_5342,
    0x9123_683e,
    0x2fc1_2fc1,
    0xf2f5_2010,
    0x0102_1994,
    0x794c_7630,
];

const EVERY_CHANGE: WatchFlags = WatchFlags::ALL_EVENTS
    .difference(WatchFlags::ACCESS)
    .difference(WatchFlags::OPEN)
    .difference(WatchFlags::CLOSE_NOWRITE);
/// What happens inside a folder's files is heard at those files.
const CHANGE_OF_FOLDER: WatchFlags = EVERY_CHANGE
    .difference(WatchFlags::MODIFY)
    .difference(WatchFlags::CLOSE_WRITE);

static LISTENER: LazyLock<Option<Mutex<Listener>>> =
    LazyLock::new(|| Listener::start().map(Mutex::new));

/// A time in which no covered path has changed. Each has its own number, and none has 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lull(pub u64);

impl Lull {
    /// Nothing if the kernel gives no notices.
    pub fn current() -> Option<Self> {
        Some(LISTENER.as_ref()?.lock().lull())
    }
}

/// Whether any later change of what `path` leads to ends the lull. With `every_name`, so does any
/// name that comes or goes in that folder.
pub(super) fn cover(path: &Path, every_name: bool) -> bool {
    let listener = LISTENER.as_ref();
    listener.is_some_and(|listener| listener.lock().cover(path, every_name).is_some())
}

struct Listener {
    inotify: OwnedFd,
    /// Tells `poll` of each mount and unmount.
    mounts: File,
    watch_limit: usize,
    lull: Lull,
    lull_start: Instant,
    /// By paths without links.
    entries: Map<PathBuf, Entry>,
    /// By inotify's number for a file or folder.
    interests: Map<i32, Interest>,
}

#[derive(Clone)]
enum Entry {
    Watched(i32),
    Link(PathBuf),
    Missing,
    Unwatchable,
}

/// The names that matter in a folder.
#[derive(Default)]
struct Interest {
    /// In lower case, for file systems that ignore it.
    names: Set<OsString>,
    every_name: bool,
}

impl Listener {
    fn start() -> Option<Self> {
        let most = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        Some(Self {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            mounts: File::open("/proc/self/mountinfo").ok()?,
            watch_limit: most.trim().parse::<usize>().ok()? / SHARE_OF_WATCHES,
            lull: Lull(1),
            lull_start: Instant::now(),
            entries: Map::default(),
            interests: Map::default(),
        })
    }

    fn lull(&mut self) -> Lull {
        // A notice that can't be read may have been of a change.
        let has_changed = self.hears_of_change().unwrap_or(true);
        if has_changed {
            self.uncover_all();
        }
        if has_changed || self.lull_start.elapsed() > LONGEST_LULL {
            self.lull.0 += 1;
            self.lull_start = Instant::now();
        }
        self.lull
    }

    fn hears_of_change(&self) -> Result<bool, Errno> {
        let mut sources = [
            PollFd::new(&self.inotify, PollFlags::IN),
            PollFd::new(&self.mounts, PollFlags::PRI),
        ];
        poll(&mut sources, Some(&Timespec::default()))?;
        let [has_notices, has_other_mounts] = sources.map(|source| !source.revents().is_empty());
        Ok(has_other_mounts || (has_notices && self.any_notice_matters()?))
    }

    fn any_notice_matters(&self) -> Result<bool, Errno> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut notices = inotify::Reader::new(&self.inotify, &mut buffer);
        let mut matters = false;
        loop {
            let notice = match notices.next() {
                Err(Errno::AGAIN) => return Ok(matters),
                other => other?,
            };
            let name = notice.file_name();
            let name = name.map(|name| OsStr::from_bytes(name.to_bytes()).to_ascii_lowercase());
            matters |= match (self.interests.get(&notice.wd()), name) {
                (None, _) => notice.events().contains(ReadFlags::QUEUE_OVERFLOW),
                (Some(interest), Some(name)) => {
                    interest.every_name || interest.names.contains(&name)
                }
                (Some(_), None) => true,
            };
        }
    }

    /// Any path may lead elsewhere now. Those still in use are covered again at their next check.
    fn uncover_all(&mut self) {
        self.entries.clear();
        for (number, _) in self.interests.drain() {
            // It fails if the file is gone, and its watch with it.
            let _ = inotify::remove_watch(&self.inotify, number);
        }
    }

    /// Follows the path as the kernel does. Each name is listened for before it is looked at.
    fn cover(&mut self, path: &Path, every_name: bool) -> Option<()> {
        if !path.is_absolute() || self.entries.len() > PATH_LIMIT {
            return None;
        }
        let mut ahead: Vec<_> = path.iter().rev().map(OsStr::to_owned).collect();
        let mut here = PathBuf::new();
        let mut links = 0;
        let mut reached = None;
        while let Some(step) = ahead.pop() {
            if let Some(folder) = reached {
                let names = &mut self.interests.get_mut(&folder)?.names;
                names.insert(step.to_ascii_lowercase());
            }
            if step == ".." {
                here.pop();
            } else {
                here.push(step);
            }
            match self.entry(&here) {
                Entry::Watched(number) => reached = Some(number),
                Entry::Link(target) if links < LINK_LIMIT => {
                    links += 1;
                    here.pop();
                    ahead.extend(target.iter().rev().map(OsStr::to_owned));
                }
                Entry::Missing => return Some(()),
                Entry::Link(_) | Entry::Unwatchable => return None,
            }
        }
        self.interests.get_mut(&reached?)?.every_name |= every_name;
        Some(())
    }

    fn entry(&mut self, path: &Path) -> Entry {
        if let Some(known) = self.entries.get(path) {
            return known.clone();
        }
        let entry = self.examine(path).unwrap_or(Entry::Unwatchable);
        self.entries.insert(path.to_owned(), entry.clone());
        entry
    }

    fn examine(&mut self, path: &Path) -> Option<Entry> {
        let changes = match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => return path.read_link().ok().map(Entry::Link),
            Ok(found) if found.is_dir() => CHANGE_OF_FOLDER,
            Ok(found) if found.is_file() => EVERY_CHANGE,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Some(Entry::Missing),
            _ => return None,
        };
        let file_system = rustix::fs::statfs(path).ok()?.f_type as u32;
        if !LOCAL_FILE_SYSTEMS.contains(&file_system) || self.interests.len() >= self.watch_limit {
            return None;
        }
        let number = inotify::add_watch(&self.inotify, path, changes).ok()?;
        self.interests.entry(number).or_default();
        Some(Entry::Watched(number))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::{fs, io};

    use super::*;

    /// Whether a listener hears of `change`, after it has covered `path` and `listed`.
    fn hears(path: &str, change: impl FnOnce(&Path) -> io::Result<()>) -> bool {
        let yard = tempfile::tempdir_in("/dev/shm").unwrap();
        let root = yard.path();
        for folder in ["v1/inner", "v2", "listed"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        fs::write(root.join("v1/inner/file"), "one").unwrap();
        fs::hard_link(root.join("v1/inner/file"), root.join("v2/twin")).unwrap();
        symlink("v1", root.join("relative")).unwrap();
        symlink(root.join("v2/../relative"), root.join("absolute")).unwrap();
        let mut listener = Listener::start().unwrap();
        listener.cover(&root.join(path), false).unwrap();
        listener.cover(&root.join("listed"), true).unwrap();
        change(root).unwrap();
        listener.any_notice_matters().unwrap()
    }

    #[test]
    fn a_change_anywhere_on_the_way_is_heard() {
        let path = "absolute/inner/file";
        for name in ["v1/inner/file", "v2/twin", "listed/new"] {
            assert!(hears(path, |root| fs::write(root.join(name), "")), "{name}");
        }
        for name in ["absolute", "v2", "relative", "v1", "v1/inner/file"] {
            let rename = |root: &Path| fs::rename(root.join(name), root.join("aside"));
            assert!(hears(path, rename), "{name}");
        }
        let closed = fs::Permissions::from_mode(0o700);
        let close = |root: &Path| fs::set_permissions(root.join("v1/inner"), closed);
        assert!(hears(path, close));
        let make = |root: &Path| fs::create_dir(root.join("v1/missing"));
        assert!(hears("relative/missing/file", make));
    }

    #[test]
    fn reads_and_other_files_are_not() {
        let path = "absolute/inner/file";
        assert!(!hears(path, |root| fs::read(root.join(path)).map(drop)));
        for name in ["other", "v1/inner/other"] {
            assert!(
                !hears(path, |root| fs::write(root.join(name), "")),
                "{name}"
            );
        }
    }

    #[test]
    fn what_the_kernel_would_not_tell_of_is_not_covered() {
        let yard = tempfile::tempdir_in("/dev/shm").unwrap();
        symlink("loop", yard.path().join("loop")).unwrap();
        let mut listener = Listener::start().unwrap();
        for path in ["/proc/uptime", "/dev/null", "relative"] {
            assert_eq!(listener.cover(path.as_ref(), false), None, "{path}");
        }
        assert_eq!(listener.cover(&yard.path().join("loop"), false), None);
        listener.uncover_all();
        listener.watch_limit = 2;
        assert_eq!(listener.cover(yard.path(), false), None);
    }
}
