//! Files and folders.
//!
//! A [`Place`] is a name in an open folder, and all changes go through one. `status` describes what
//! is there, `tree` lists and removes what is below, and `replace` puts new content there in one
//! step. `locks` keeps other processes out. `watch`, `notices`, `kept` and `release` serve those who
//! keep what they have read.

mod glob;
mod kept;
mod locks;
mod notices;
mod patterns;
mod place;
mod release;
mod replace;
mod status;
mod tree;
mod watch;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use bunraku_base::{Diagnostic, Result};
use rustix::fs::{CWD, RenameFlags};
use tempfile::TempDir;

pub use glob::glob;
pub use kept::Kept;
pub use locks::{FolderLock, LockAttempt, PidLock};
pub use patterns::Patterns;
pub use place::Place;
pub use release::{Release, moved};
pub use replace::{Access, Replacement, edit_file, edit_managed_file, read_file, write_private};
pub use status::{DiskSpace, Kind, Stamp, Status};
pub use watch::{Presence, Watch};

/// The path made absolute, and without `.` and `..`. As in Ruby's `expand_path`, links stay as they
/// are, so `..` starts from a link and not from its target.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    let absolute = std::path::absolute(path);
    for part in absolute.as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => {
                result.pop();
            }
            part => result.push(part),
        }
    }
    result
}

/// Makes a folder and those above it that are missing, each with `mode` less the umask.
pub fn create_folders(path: &Path, mode: u32) -> Result<()> {
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(mode)
        .create(path)
        .map_err(|cause| Diagnostic::io("create", path, &cause))
}

/// Makes a temporary folder that only this user may enter. Dropping it removes it.
pub fn private_temporary_folder(prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(PermissionsExt::from_mode(0o700))
        .tempdir()
}

/// Makes a symbolic link to `original`. It fails if something is at `link` already.
pub fn create_link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Waits until the names in a folder are on the disk, as a new or renamed file needs.
pub fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder)
        .and_then(|handle| handle.sync_all())
        .map_err(|cause| Diagnostic::io("write to", folder, &cause))
}

/// Waits until all that was written to the folder's file system is on the disk.
pub fn sync_file_system(folder: &Path) -> Result<()> {
    File::open(folder)
        .and_then(|handle| Ok(rustix::fs::syncfs(handle)?))
        .map_err(|cause| Diagnostic::io("write to", folder, &cause))
}

/// Opens a file to append to. A new one is not readable by all.
pub fn open_log(path: &Path) -> Result<File> {
    File::options()
        .append(true)
        .create(true)
        .mode(0o640)
        .open(path)
        .map_err(|cause| Diagnostic::io("open the log", path, &cause))
}

/// Removes a file, and answers whether there was one.
pub fn remove_if_present(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(Diagnostic::io("remove", path, &cause)),
    }
}

/// Swaps two files or folders in one step. Some file systems, such as NFS, refuse that.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(
        CWD,
        one,
        CWD,
        other,
        RenameFlags::EXCHANGE,
    )?)
}

/// The content of a cache that decides what runs. `None` unless only this user may write to it.
pub fn read_own_file(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let status = file.metadata().ok()?;
    if status.uid() != crate::accounts::effective_user() || status.mode() & 0o022 != 0 {
        return None;
    }
    let mut content = Vec::new();
    file.read_to_end(&mut content).ok()?;
    Some(content)
}

pub fn is_world_writable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.permissions().mode() & 0o002 != 0)
}

/// Whether the effective user of this thread may read `path`.
pub fn may_read(path: &Path) -> bool {
    let read = rustix::fs::Access::READ_OK;
    rustix::fs::accessat(CWD, path, read, rustix::fs::AtFlags::EACCESS).is_ok()
}

/// Whether the effective user of this thread may write to `path`.
pub fn may_write(path: &Path) -> bool {
    let write = rustix::fs::Access::WRITE_OK;
    rustix::fs::accessat(CWD, path, write, rustix::fs::AtFlags::EACCESS).is_ok()
}

/// The names in a folder.
pub fn sorted_names(folder: &Path) -> io::Result<Vec<OsString>> {
    let names = folder.read_dir()?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names)
}
