//! Modes and owners. r10k changes an environment in place, so what it leaves alone keeps its access,
//! and the rest follows the umask. A release is new throughout, and takes the former from the live one.

use std::fs::{DirBuilder, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, lchown};
use std::path::Path;

use bunraku_forge::Guard;
use bunraku_system::{accounts, create_link};
use walkdir::WalkDir;

pub(crate) const SETGID: u32 = 0o2000;

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(mode & 0o7777))
}

/// Gives `path` the owner, the group and the mode in `model`.
fn take_on(model: &Metadata, path: &Path) -> io::Result<()> {
    if accounts::is_root() {
        lchown(path, Some(model.uid()), Some(model.gid()))?;
    } else if let Err(cause) = lchown(path, None, Some(model.gid())) {
        // Another user can only choose among their own groups.
        let group_matters = (model.mode() >> 3) & 0o7 != model.mode() & 0o7;
        if group_matters {
            let group = model.gid();
            let why = format!("{} needs the group {group}: {cause}", path.display());
            return Err(io::Error::other(why));
        }
    }
    if model.is_symlink() {
        return Ok(());
    }
    set_mode(path, model.mode())
}

/// With its owner and its mode. A folder comes without what is in it.
pub(crate) fn copy_one(original: &Path, copy: &Path) -> io::Result<()> {
    let status = original.symlink_metadata()?;
    if status.is_symlink() {
        create_link(&original.read_link()?, copy)?;
    } else if status.is_dir() {
        std::fs::create_dir(copy)?;
    } else {
        std::fs::copy(original, copy)?;
    }
    take_on(&status, copy)
}

/// The nearest folder on the way to `module` that keeps other users out, or hands down its group.
pub(crate) fn guard(live: &Path, module: &Path) -> Option<Guard> {
    let statuses = Vec::from_iter(
        module
            .ancestors()
            .filter_map(|above| live.join(above).metadata().ok()),
    );
    let folders = || statuses.iter().filter(|status| status.is_dir());
    let closed = folders().find(|status| status.mode() & 0o001 == 0);
    let status = closed.or_else(|| folders().find(|status| status.mode() & SETGID != 0))?;
    Some(Guard {
        mode: status.mode() & 0o2777,
        owner: status.uid(),
        group: status.gid(),
    })
}

/// Makes the folder of a release that only its maker may enter, until [`inherit`] opens it.
pub(crate) fn make_closed(release: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(release)
}

/// Gives each folder and each unchanged file of `release` the access that it has in `live`.
pub(crate) fn inherit(live: &Path, release: &Path) -> io::Result<()> {
    let top = live.metadata()?;
    // The folders on the way to an entry.
    let mut above = vec![Folder {
        is_in_live: true,
        group: group_from(&top),
    }];
    for entry in WalkDir::new(release).min_depth(1) {
        let entry = entry?;
        let path = entry.path();
        above.truncate(entry.depth());
        let parent = above.last().copied().unwrap_or_default();
        let new = entry.metadata()?;
        let old_path = live.join(path.strip_prefix(release).unwrap_or(path));
        let old = old_path.symlink_metadata().ok();
        let old = old.filter(|old| parent.is_in_live && old.file_type() == new.file_type());
        let group = match &old {
            Some(old) if new.is_dir() => group_from(old),
            _ => parent.group,
        };
        let old_entry = old.as_ref().map(|old| (old_path.as_path(), old));
        inherit_one(old_entry, path, &new, group)?;
        if new.is_dir() {
            above.push(Folder {
                is_in_live: old.is_some(),
                group,
            });
        }
    }
    take_on(&top, release)
}

/// `old` is the live release's entry of the same name and kind, and `group` is the one that the
/// folder around it hands down.
fn inherit_one(
    old: Option<(&Path, &Metadata)>,
    path: &Path,
    new: &Metadata,
    group: Option<u32>,
) -> io::Result<()> {
    let access = |status: &Metadata| (status.mode(), status.uid(), status.gid());
    match old {
        _ if new.is_symlink() => Ok(()),
        Some((_, old)) if access(old) == access(new) && (new.is_dir() || group.is_none()) => Ok(()),
        Some((old_path, old)) if new.is_dir() || is_unchanged(old_path, old, path, new) => {
            take_on(old, path)
        }
        _ if group.is_none_or(|group| group == new.gid()) => Ok(()),
        _ if new.is_dir() => {
            lchown(path, None, group)?;
            set_mode(path, new.mode() | SETGID)
        }
        _ => lchown(path, None, group),
    }
}

#[derive(Clone, Copy, Default)]
struct Folder {
    is_in_live: bool,
    /// The one that it gives to what is made in it.
    group: Option<u32>,
}

fn group_from(folder: &Metadata) -> Option<u32> {
    (folder.mode() & SETGID != 0).then(|| folder.gid())
}

/// As git sees it.
fn is_unchanged(old_path: &Path, old: &Metadata, new_path: &Path, new: &Metadata) -> bool {
    old.len() == new.len()
        && old.mode() & 0o100 == new.mode() & 0o100
        && std::fs::read(old_path).ok() == std::fs::read(new_path).ok()
}
