//! Moving the CA to another folder, which may be on another disk.

use std::path::Path;

use bunraku_base::{Diagnostic, Level, Result, bail, error};
use bunraku_settings::keys;
use bunraku_system::{
    Access, Kind, PidLock, Place, Status, create_folders, create_link, edit_file, moved,
    sync_folder,
};

use super::Authority;

impl Authority<'_> {
    /// Moves the `cadir` to `target`, and leaves a link. The old files go only when the copy is
    /// whole and on the disk.
    pub fn migrate(&self, target: &Path) -> Result<()> {
        if let Some(server) = PidLock::live_holder(&self.settings.get(keys::PIDFILE)) {
            return Err(error!("the server runs, as process {server}").hint("stop it first"));
        }
        let _writer = self.files.writer()?;
        let source = self.settings.get(keys::CADIR);
        if target.symlink_metadata().is_ok() {
            let error = error!("the CA is not moved, since {} exists", target.display());
            return Err(error.hint("if the CA is there already, nothing is left to do"));
        }
        if source.is_symlink() {
            bail!("{} is a link, so the CA was moved before", source.display());
        }
        Place::open(&source)?.check_removable()?;

        let holder = target.parent().unwrap_or(target);
        create_folders(holder, 0o755)?;
        let copy = target.with_added_extension("partial");
        if copy.exists() {
            Place::open(&copy)?.remove_tree()?;
        }
        copy_tree(&source, &copy)?;
        rename(&copy, target)?;

        let old = source.with_added_extension("moved");
        rename(&source, &old)?;
        create_link(target, &source).map_err(|cause| Diagnostic::io("link", &source, &cause))?;
        Place::open(&old)?.remove_tree()?;
        self.log.say(
            Level::Notice,
            format_args!(
                "Moved the CA to {}, and left a link at {}",
                target.display(),
                source.display()
            ),
        );
        Ok(())
    }
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    std::fs::rename(from, to).map_err(|cause| Diagnostic::io("move", from, &cause))?;
    sync_folder(to.parent().unwrap_or(to))
}

/// With owners and modes.
fn copy_tree(source: &Path, target: &Path) -> Result<()> {
    let mut copy = |place: &Place, status: Status, _depth| {
        let path = moved(place.path(), source, target);
        match status.kind {
            Kind::Directory => {
                create_folders(&path, 0o700)?;
                let folder = Place::open(&path)?;
                folder.set_owner(Some(status.owner), Some(status.group))?;
                folder.set_mode(status.mode)?;
            }
            Kind::Link => create_link(place.link_target()?.as_ref(), &path)
                .map_err(|cause| Diagnostic::io("link", &path, &cause))?,
            _ => {
                edit_file(&path, &place.read()?, Access::of(&status))?;
                // Whether a request waits depends on which file is newer.
                let dated = place.reader()?.metadata().and_then(|file| file.modified());
                dated
                    .and_then(|time| std::fs::File::open(&path)?.set_modified(time))
                    .map_err(|cause| Diagnostic::io("write", &path, &cause))?;
            }
        }
        sync_folder(path.parent().unwrap_or(&path))?;
        Ok(true)
    };
    let root = Place::open(source)?;
    if let Some(status) = root.status()? {
        copy(&root, status, 0)?;
    }
    root.descend(false, &mut copy)
}
