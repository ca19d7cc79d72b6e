//! Files on their way from a target, as tar. Where it has no `tar`, its shell prints them, and the
//! archive is made here.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::archive::{HAS_TAR, file_error, header};
use super::{Script, find, quote};
use crate::Fallible;

/// `w PATH` prints, for all at that path, `$mark`, the mode as `ls` has it, the path, a NUL and the
/// content.
const WALKER: &str = concat!(
    r#"w() { mode=$(ls -ldL "$1") || exit; printf '%s%.10s%s\000' "$mark" "$mode" "$1"; "#,
    r#"if [ -f "$1" ]; then cat "$1" || exit; "#,
    r#"elif [ -d "$1" ]; then ls "$1/." >/dev/null || exit; "#,
    r#"for each in "$1"/* "$1"/.[!.]* "$1"/..?*; do "#,
    r#"if [ -e "$each" ] || [ -L "$each" ]; then w "$each"; fi; done; fi; }"#,
);

/// Fetches one file or folder from a target.
pub(crate) struct Download {
    /// Stands before each file if the target has no `tar`. It is random, so no file holds it.
    mark: String,
}

impl Download {
    pub fn new() -> Self {
        Self {
            mark: format!("@{}@", bunraku_system::random::uuid()),
        }
    }

    /// It prints `name`, which is in the folder `parent`. Links are followed.
    pub fn script(&self, parent: &str, name: &str) -> Script {
        let parent = quote(parent);
        let name = quote(&format!("./{name}"));
        Script::default()
            .followed_by(format!(
                "if {HAS_TAR}; then exec tar -chf - -C {parent} {name}; fi"
            ))
            .followed_by(format!(
                "mark={}; CDPATH=; cd -- {parent} || exit",
                self.mark
            ))
            .followed_by(WALKER)
            .followed_by(format!("w {name}"))
    }

    /// Writes what the script printed into `folder`.
    pub fn save(&self, printed: &[u8], folder: &Path) -> Fallible<()> {
        if !printed.starts_with(self.mark.as_bytes()) {
            return unpack(printed, folder);
        }
        let archive = self
            .as_archive(printed)
            .map_err(|cause| file_error("write to", folder, &cause))?;
        unpack(&archive, folder)
    }

    /// From what [`WALKER`] printed.
    fn as_archive(&self, printed: &[u8]) -> io::Result<Vec<u8>> {
        let garbled = || io::Error::other("the target's answer is garbled");
        let mut builder = tar::Builder::new(Vec::new());
        let mut rest = printed;
        while let Some(next) = rest.strip_prefix(self.mark.as_bytes()) {
            let end = find(next, self.mark.as_bytes()).unwrap_or(next.len());
            let entry = &next[..end];
            rest = &next[end..];
            let ([kind, rights @ ..], entry) =
                entry.split_first_chunk::<10>().ok_or_else(garbled)?;
            let path_end = find(entry, b"\0").ok_or_else(garbled)?;
            let path = OsStr::from_bytes(&entry[..path_end]);
            let content = &entry[path_end + 1..];
            let kind = match kind {
                b'-' => tar::EntryType::Regular,
                b'd' => tar::EntryType::Directory,
                _ => tar::EntryType::Fifo,
            };
            let mode = rights.iter().fold(0, |mode, letter| {
                mode << 1 | u32::from(letter.is_ascii_lowercase())
            });
            builder.append_data(&mut header(kind, mode, content.len()), path, content)?;
        }
        builder.into_inner()
    }
}

/// Only files and folders are made, all inside `folder`, and none with special permissions.
fn unpack(bytes: &[u8], folder: &Path) -> Fallible<()> {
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
