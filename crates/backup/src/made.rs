//! The files and folders that a restore makes, so that a failure can take them away again.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bunraku_base::{Diagnostic, Result, Set};
use bunraku_system::{Access, Place, Replacement, Status, sync_folder};

enum Item {
    Folder(PathBuf),
    File(PathBuf),
    Rewritten {
        path: PathBuf,
        old_content: Vec<u8>,
        old_access: Access,
    },
}

#[derive(Default)]
pub(crate) struct Made(Vec<Item>);

impl Made {
    /// One that exists stays as it is. Those above it are open to all.
    pub fn folder(&mut self, path: &Path, access: Access) -> Result<()> {
        if path.is_dir() {
            return Ok(());
        }
        self.parents_of(path)?;
        // A kill must leave no folder with the wrong owner under the right name.
        let place = Place::open(path)?;
        let unfinished = place.sibling(".bunraku-folder")?;
        if unfinished.status()?.is_none() {
            unfinished.make_directory(0o700)?;
        }
        unfinished.set_owner(access.owner, access.group)?;
        unfinished.set_mode(access.mode | 0o700)?;
        unfinished.rename_to(&place)?;
        self.0.push(Item::Folder(path.into()));
        Ok(())
    }

    pub fn parents_of(&mut self, path: &Path) -> Result<()> {
        match path.parent() {
            Some(holder) => self.folder(holder, Access::mode(0o755)),
            None => Ok(()),
        }
    }

    /// It is whole when it gets its name. `modified` is in seconds since 1970.
    pub fn file(
        &mut self,
        path: &Path,
        content: &mut dyn Read,
        access: Access,
        modified: u64,
    ) -> Result<()> {
        let time = UNIX_EPOCH.checked_add(Duration::from_secs(modified));
        install(path, content, access, time.unwrap_or(UNIX_EPOCH))?;
        self.0.push(Item::File(path.into()));
        Ok(())
    }

    /// Replaces the file at the end of `path`'s links, whose content is `old`.
    pub fn rewrite(&mut self, path: &Path, old: Vec<u8>, new: &[u8], access: Access) -> Result<()> {
        let path = path
            .canonicalize()
            .map_err(|cause| Diagnostic::io("read", path, &cause))?;
        let old_access = Status::of(&path)?.as_ref().map_or(access, Access::of);
        install(&path, &mut &new[..], access, SystemTime::now())?;
        self.0.push(Item::Rewritten {
            path,
            old_content: old,
            old_access,
        });
        Ok(())
    }

    /// Waits until all the new names are on the disk.
    pub fn sync(&self) -> Result<()> {
        let holders = self.0.iter().filter_map(|item| {
            let (Item::Folder(path) | Item::File(path) | Item::Rewritten { path, .. }) = item;
            path.parent()
        });
        for holder in holders.collect::<Set<_>>() {
            sync_folder(holder)?;
        }
        Ok(())
    }

    /// Says whether all of it went.
    pub fn undo(&mut self) -> bool {
        let mut is_undone = true;
        for item in self.0.drain(..).rev() {
            is_undone &= match item {
                Item::Folder(path) => std::fs::remove_dir(path).is_ok(),
                Item::File(path) => std::fs::remove_file(path).is_ok(),
                Item::Rewritten {
                    path,
                    old_content,
                    old_access,
                } => install(&path, &mut &old_content[..], old_access, SystemTime::now()).is_ok(),
            };
        }
        is_undone
    }
}

fn install(
    path: &Path,
    content: &mut dyn Read,
    access: Access,
    modified: SystemTime,
) -> Result<()> {
    let place = Place::open(path)?;
    let mut replacement = Replacement::beside(&place)?;
    std::io::copy(content, replacement.file())
        .and_then(|_| replacement.file().set_modified(modified))
        .map_err(|cause| Diagnostic::io("write", path, &cause))?;
    replacement.set_access(&place, access)?;
    replacement.install(&place)
}
