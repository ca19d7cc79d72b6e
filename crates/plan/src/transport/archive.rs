//! Files for a target, packed as tar.

use std::io;
use std::path::Path;

use crate::{Failure, Fallible};

pub(crate) struct Archive(tar::Builder<Vec<u8>>);

pub(crate) fn file_error(action: &str, path: &Path, cause: &io::Error) -> Failure {
    Failure::of(
        "bolt/file-error",
        bunraku_base::Diagnostic::io(action, path, cause),
    )
}

/// With a fixed time, so that the same content gives the same archive.
fn header(kind: tar::EntryType, mode: u32, size: usize) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_mtime(1_000_000_000);
    header
}

impl Archive {
    pub fn new() -> Self {
        let mut builder = tar::Builder::new(Vec::new());
        builder.sparse(false);
        Self(builder)
    }

    /// Adds a file with this content.
    pub fn bytes(&mut self, name: &str, bytes: &[u8], mode: u32) -> Fallible<()> {
        let appended = self.0.append_data(
            &mut header(tar::EntryType::Regular, mode, bytes.len()),
            name,
            bytes,
        );
        appended.map_err(|cause| file_error("pack", Path::new(name), &cause))
    }

    /// A file, or a folder with all in it. Links are followed.
    pub fn path(&mut self, name: &str, path: &Path) -> Fallible<()> {
        let appended = if path.is_dir() {
            self.0.append_dir_all(name, path)
        } else {
            self.0.append_path_with_name(path, name)
        };
        appended.map_err(|cause| file_error("read", path, &cause))
    }

    /// Adds a symbolic link.
    pub fn link(&mut self, name: &str, target: &Path) -> Fallible<()> {
        let appended =
            self.0
                .append_link(&mut header(tar::EntryType::Symlink, 0o777, 0), name, target);
        appended.map_err(|cause| file_error("pack", target, &cause))
    }

    pub fn finish(self) -> Fallible<Vec<u8>> {
        self.0
            .into_inner()
            .map_err(|cause| file_error("pack", Path::new("the files"), &cause))
    }
}

/// Only files and folders are made, all inside `folder`, and none with special permissions.
pub(crate) fn unpack(bytes: &[u8], folder: &Path) -> Fallible<()> {
    let unpack_all = || {
        std::fs::create_dir_all(folder)?;
        for entry in tar::Archive::new(bytes).entries()? {
            let mut entry = entry?;
            if !matches!(
                entry.header().entry_type(),
                tar::EntryType::Regular | tar::EntryType::Directory | tar::EntryType::Link
            ) {
                return Err(io::Error::other(format!(
                    "{} is neither a file nor a folder",
                    entry.path()?.display()
                )));
            }
            entry.unpack_in(folder)?;
        }
        Ok(())
    };
    unpack_all().map_err(|cause| file_error("write to", folder, &cause))
}
