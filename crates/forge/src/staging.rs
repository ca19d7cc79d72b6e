//! New modules are made whole beside their places. Then all of them take their places, or none
//! does.

use std::io;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Str};
use bunraku_system::exchange;
use tempfile::TempDir;

use crate::archive::{self, Layout, Modes};
use crate::installed::{self, Installed};

/// What was done to one module.
#[derive(Clone, Debug)]
pub struct Change {
    /// With its owner, if it has one.
    pub name: String,
    pub path: PathBuf,
    /// The versions before and after. `None` is no module.
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Change {
    pub(crate) fn new(path: &Path, old: Option<&Installed>, new: Option<&Installed>) -> Self {
        let name = new
            .or(old)
            .and_then(|module| module.metadata.as_ref())
            .map(|metadata| metadata.name.to_string());
        let name = name.unwrap_or_else(|| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        Self {
            name,
            path: path.into(),
            from: old.map(Installed::version),
            to: new.map(Installed::version),
        }
    }
}

/// A module that waits in a private folder, which is removed with whatever it holds in the end.
pub(crate) struct Staged {
    scratch: TempDir,
    /// Before the swap the new module, and after it the old one.
    pub root: PathBuf,
    /// The folder of modules that it is for.
    pub folder: PathBuf,
    pub name: Str,
}

/// A private folder on the file system of `folder`. With its dot, nothing takes it for a module.
pub(crate) fn scratch_in(folder: &Path) -> Result<TempDir> {
    std::fs::create_dir_all(folder)
        .and_then(|()| {
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            tempfile::Builder::new()
                .prefix(".bunraku-module-")
                .permissions(private)
                .tempdir_in(folder)
        })
        .map_err(|cause| Diagnostic::io("write in", folder, &cause))
}

impl Staged {
    pub fn new(
        content: &[u8],
        layout: Layout,
        modes: Modes,
        revision: Option<&str>,
        folder: &Path,
        log: &dyn Log,
    ) -> Result<Self> {
        let scratch = scratch_in(folder)?;
        let root = archive::unpack(content, &scratch.path().join("new"), layout, modes, log)?;
        installed::write_record(&root, revision)?;
        Ok(Self {
            scratch,
            root,
            folder: folder.into(),
            name: Str::new(),
        })
    }

    pub fn named(self, name: &Str) -> Self {
        Self {
            name: name.clone(),
            ..self
        }
    }

    /// The commit, or the digest of an archive that did not come from a Forge.
    pub fn revision(&self) -> Option<Str> {
        Installed::at(self.root.clone())?.revision()
    }

    pub fn destination(&self) -> PathBuf {
        self.folder.join(self.name.as_str())
    }

    /// A second call undoes the first.
    fn swap(&self) -> io::Result<()> {
        swap(&self.root, &self.destination(), self.scratch.path())
    }
}

/// Exchanges what is staged and what is in place, either of which may be missing.
pub(crate) fn swap(staged: &Path, place: &Path, scratch: &Path) -> io::Result<()> {
    match (
        staged.symlink_metadata().is_ok(),
        place.symlink_metadata().is_ok(),
    ) {
        (true, false) => std::fs::rename(staged, place),
        (false, _) => std::fs::rename(place, staged),
        (true, true) if exchange(staged, place).is_ok() => Ok(()),
        // Some file systems, such as NFS, can't do that in one step.
        (true, true) => {
            let aside = scratch.join("aside");
            std::fs::rename(place, &aside)?;
            if let Err(cause) = std::fs::rename(staged, place) {
                let _ = std::fs::rename(&aside, place);
                return Err(cause);
            }
            std::fs::rename(aside, staged)
        }
    }
}

/// Fails if replacing or removing `module` could lose someone's work.
pub(crate) fn check_unchanged(module: &Installed) -> Result<()> {
    let Some(reason) = module.local_changes()? else {
        return Ok(());
    };
    Err(
        Diagnostic::new(format!("{} {reason}", module.root.display()))
            .hint("move it away, or give it up with --force"),
    )
}

/// It leaves its place whole, so that a failure leaves no half of a module there.
pub(crate) fn remove(module: &Installed) -> Result<Change> {
    let change = Change::new(&module.root, Some(module), None);
    let bin = scratch_in(module.root.parent().unwrap_or(&module.root))?;
    std::fs::rename(&module.root, bin.path().join("old"))
        .and_then(|()| bin.close())
        .map_err(|cause| Diagnostic::io("remove", &module.root, &cause))?;
    Ok(change)
}

/// Puts all of them in their places, or none.
pub(crate) fn commit(staged: &[Staged], overrides_changes: bool) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for one in staged {
        let old = Installed::at(one.destination());
        let new = Installed::at(one.root.clone());
        if !overrides_changes && let Some(old) = &old {
            check_unchanged(old)?;
        }
        changes.push(Change::new(&one.destination(), old.as_ref(), new.as_ref()));
    }
    for (done, one) in staged.iter().enumerate() {
        if let Err(cause) = one.swap() {
            for earlier in staged[..done].iter().rev() {
                let _ = earlier.swap();
            }
            return Err(Diagnostic::io("replace", &one.destination(), &cause));
        }
    }
    Ok(changes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn if_one_module_cannot_take_its_place_the_others_go_back() {
        let yard = tempfile::tempdir().unwrap();
        let staged = ["old", "new", "missing/folder"].map(|name| {
            let scratch = scratch_in(yard.path()).unwrap();
            let root = scratch.path().join("root");
            std::fs::create_dir(&root).unwrap();
            Staged {
                scratch,
                root,
                folder: yard.path().into(),
                name: name.into(),
            }
        });
        std::fs::create_dir_all(yard.path().join("old/kept")).unwrap();
        assert!(commit(&staged, true).is_err());
        drop(staged);
        assert!(
            yard.path().join("old/kept").exists()
                && std::fs::read_dir(yard.path()).unwrap().count() == 1
        );
    }
}
