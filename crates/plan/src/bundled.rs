//! What comes with Bunraku in place of Bolt's own modules and Ruby classes.
//!
//! The files of `bundled/` are in the binary. Ruby and `tar` need them on the disk, so they are
//! written to the user's cache folder, once for each version of them.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, error};
use bunraku_system::{accounts, create_folders, private_temporary_folder};
use include_dir::{Dir, DirEntry, File, include_dir};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::project::in_home;

static CONTENT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/bundled");

pub(crate) enum Bundled {
    Cached(PathBuf),
    /// For a user without a cache folder that is theirs alone.
    Temporary(TempDir),
}

fn files() -> Vec<&'static File<'static>> {
    let mut files = Vec::new();
    let mut entries: Vec<_> = CONTENT.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        match entry {
            DirEntry::Dir(folder) => entries.extend(folder.entries()),
            DirEntry::File(file) => files.push(file),
        }
    }
    files
}

fn write_all(folder: &Path) -> Result<()> {
    for file in files() {
        let path = folder.join(file.path());
        create_folders(path.parent().unwrap_or(folder), 0o755)?;
        let mode = if file.contents().starts_with(b"#!") {
            0o755
        } else {
            0o644
        };
        let write = || -> io::Result<()> {
            std::fs::write(&path, file.contents())?;
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(mode))
        };
        write().map_err(|cause| Diagnostic::io("write", &path, &cause))?;
    }
    Ok(())
}

/// Whether only this user can change what is in the folder. Its files run as root on targets.
fn is_own(folder: &Path) -> bool {
    let is_ours = |status: std::fs::Metadata| {
        status.uid() == accounts::effective_user() && status.mode() & 0o022 == 0
    };
    folder.metadata().is_ok_and(is_ours)
}

fn is_whole(folder: &Path) -> bool {
    let is_there = |file: &&File<'_>| {
        std::fs::read(folder.join(file.path())).is_ok_and(|bytes| bytes == file.contents())
    };
    files().iter().all(is_there)
}

/// Nothing if the cache can't be used.
fn cached() -> Option<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME").map_or_else(|| in_home(".cache"), PathBuf::from);
    // Under `sudo`, the home folder may be another user's.
    let nearest = base.ancestors().find(|folder| folder.exists())?;
    if !base.is_absolute() || !is_own(nearest) {
        return None;
    }
    let cache = base.join("bunraku");
    create_folders(&cache, 0o700).ok()?;
    if !is_own(&cache) {
        return None;
    }
    let mut digest = Sha256::new();
    for file in files() {
        digest.update(file.path().as_os_str().as_encoded_bytes());
        digest.update(file.contents());
    }
    let folder = cache.join(format!("bundled-{}", hex::encode(&digest.finalize()[..8])));
    if !folder.exists() {
        let new = tempfile::tempdir_in(&cache).ok()?;
        write_all(new.path()).ok()?;
        // This fails if another run was quicker, whose files do as well.
        let _ = std::fs::rename(new.path(), &folder);
    }
    Some(folder).filter(|folder| is_whole(folder))
}

impl Bundled {
    pub fn unpack() -> Result<Self> {
        if let Some(folder) = cached() {
            return Ok(Self::Cached(folder));
        }
        let folder = private_temporary_folder("bunraku.")
            .map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
        write_all(folder.path())?;
        Ok(Self::Temporary(folder))
    }

    fn folder(&self) -> &Path {
        match self {
            Self::Cached(folder) => folder,
            Self::Temporary(folder) => folder.path(),
        }
    }

    /// The last folder of every modulepath.
    pub fn modules(&self) -> PathBuf {
        self.folder().join("modules")
    }

    /// Bolt's classes. The Ruby host knows the folder by this name.
    pub fn ruby_interface(&self) -> PathBuf {
        self.folder().join("bolt-interface")
    }
}
