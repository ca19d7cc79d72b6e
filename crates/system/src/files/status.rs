//! What the kernel says of a file, and of its file system.

use std::fmt;
use std::path::Path;
use std::time::SystemTime;

use bunraku_base::{Diagnostic, Result};
use rustix::fs::{self, FileType};
use rustix::io::Errno;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Link,
    Fifo,
    Socket,
    CharacterDevice,
    BlockDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub kind: Kind,
    /// The permissions alone.
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
    pub size: u64,
    pub device: u64,
    pub inode: u64,
    pub accessed: i64,
    /// Seconds and nanoseconds.
    pub modified: (i64, i64),
    pub changed: (i64, i64),
}

impl Kind {
    /// As Ruby's `File.ftype` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Directory => "directory",
            Self::Link => "link",
            Self::Fifo => "fifo",
            Self::Socket => "socket",
            Self::CharacterDevice => "characterSpecial",
            Self::BlockDevice => "blockSpecial",
        }
    }
}

impl Status {
    /// Describes a link itself, not its target. Links among the folders above are not checked, so
    /// only a [`Place`](crate::Place) may open or change the file.
    pub fn of(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let path = path.as_ref();
        match fs::lstat(path) {
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(None),
            Err(cause) => Err(Diagnostic::io("examine", path, &cause.into())),
            Ok(stat) => Ok(Some(stat.into())),
        }
    }
}

impl From<fs::Stat> for Status {
    // The widths of these fields differ between architectures.
    #[allow(clippy::unnecessary_cast)]
    fn from(stat: fs::Stat) -> Self {
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Directory,
            FileType::Symlink => Kind::Link,
            FileType::Fifo => Kind::Fifo,
            FileType::Socket => Kind::Socket,
            FileType::CharacterDevice => Kind::CharacterDevice,
            FileType::BlockDevice | FileType::Unknown => Kind::BlockDevice,
        };
        Self {
            kind,
            mode: stat.st_mode & 0o7777,
            owner: stat.st_uid,
            group: stat.st_gid,
            size: stat.st_size as u64,
            device: stat.st_dev as u64,
            inode: stat.st_ino as u64,
            accessed: stat.st_atime as i64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: (stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }
}

/// The size of a file system, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiskSpace {
    pub size: u64,
    pub free: u64,
    /// What is free, less what is kept for root.
    pub available: u64,
}

impl DiskSpace {
    pub fn at(path: &Path) -> Option<Self> {
        let blocks = fs::statvfs(path).ok()?;
        let bytes = |count: u64| count.saturating_mul(blocks.f_frsize);
        Some(Self {
            size: bytes(blocks.f_blocks),
            free: bytes(blocks.f_bfree),
            available: bytes(blocks.f_bavail),
        })
    }
}

/// Enough of a file's status to tell that it has changed, without reading it. It holds the ctime,
/// which nobody can set back, and the mtime, for file systems that keep no ctime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    device: u64,
    inode: u64,
    pub(super) size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// A file that changed more lately might change again within one tick of its clock.
    pub(super) const SETTLED_SECONDS: i64 = 2;

    /// Of the file at the end of `path`'s links.
    pub fn of(path: &Path) -> Result<Self> {
        Self::ask(path).map_err(|cause| Diagnostic::io("read", path, &cause.into()))
    }

    /// A network file system must ask its server, as it does when a file is opened.
    pub(super) fn ask(path: &Path) -> rustix::io::Result<Self> {
        let (flags, fields) = (fs::AtFlags::STATX_FORCE_SYNC, fs::StatxFlags::BASIC_STATS);
        let time = |time: fs::StatxTimestamp| (time.tv_sec, time.tv_nsec.into());
        match fs::statx(fs::CWD, path, flags, fields) {
            Ok(file) => Ok(Self {
                device: fs::makedev(file.stx_dev_major, file.stx_dev_minor),
                inode: file.stx_ino,
                size: file.stx_size,
                modified: time(file.stx_mtime),
                changed: time(file.stx_ctime),
            }),
            // Linux has that call since 4.11.
            Err(rustix::io::Errno::NOSYS) => {
                let file = Status::from(fs::stat(path)?);
                Ok(Self {
                    device: file.device,
                    inode: file.inode,
                    size: file.size,
                    modified: file.modified,
                    changed: file.changed,
                })
            }
            Err(cause) => Err(cause),
        }
    }

    /// Whether any later change is sure to give another stamp.
    pub fn is_settled(&self) -> bool {
        self.was_settled_at(SystemTime::now())
    }

    pub fn was_settled_at(&self, time: SystemTime) -> bool {
        let (changed, _) = self.changed;
        let time = jiff::Timestamp::try_from(time).unwrap_or_default();
        time.as_second() - changed > Self::SETTLED_SECONDS
    }
}

/// For those who keep a stamp on the disk. A device's number may change with a boot.
impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            inode,
            size,
            modified,
            changed,
            ..
        } = self;
        write!(f, "{inode} {size} {modified:?} {changed:?}")
    }
}
