//! This machine's glibc, for a target whose own is too old for Bunraku's binary.
//!
//! It lies in a folder beside the binary, with `launcher.sh` as the program to run.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, bail};
use bunraku_system::Command;
use bunraku_system::process::{LAUNCHER, LOADER};
use sha2::{Digest, Sha256};

use super::binary::Binary;
use crate::Fallible;
use crate::transport::archive::Archive;

const LAUNCHER_CODE: &str = include_str!("launcher.sh");

/// The parts that the target's libraries may ask for, or that glibc loads by itself. Each works
/// only with the `libc.so.6` of its own release, so the target's must never be found.
const PARTS: [&str; 13] = [
    "libanl.so.1",
    "libcrypt.so.1",
    "libdl.so.2",
    "libm.so.6",
    "libnsl.so.1",
    "libnss_compat.so.2",
    "libnss_dns.so.2",
    "libnss_files.so.2",
    "libnss_hesiod.so.2",
    "libpthread.so.0",
    "libresolv.so.2",
    "librt.so.1",
    "libutil.so.1",
];

/// The files of that folder, by name.
pub(crate) struct Glibc(Vec<(String, Binary)>);

/// The loader and the libraries in a list such as `ldd` prints, by the names that they are sent as.
fn listed_files(listing: &str) -> Vec<(String, PathBuf)> {
    let mut files = Vec::new();
    for line in listing.lines() {
        let Some((entry, _address)) = line.trim().rsplit_once(" (0x") else {
            continue;
        };
        let (name, path) = entry.split_once(" => ").unwrap_or((entry, entry));
        let last_part = name.rsplit('/').next().unwrap_or(name);
        if last_part.starts_with("ld-linux") || last_part.starts_with("ld64.so") {
            files.push((LOADER.into(), path.into()));
        } else if path.starts_with('/') && !name.contains('/') {
            files.push((name.into(), path.into()));
        }
    }
    files
}

impl Glibc {
    /// What `program` runs with on this machine.
    pub fn of(program: &Path) -> Result<Self> {
        let listing = Command::new(program)
            .env_remove("LD_PRELOAD")
            .env("LD_TRACE_LOADED_OBJECTS", "1")
            .execute()?;
        let mut paths = listed_files(&listing.text());
        let path_of = |wanted| paths.iter().find(|(name, _)| name == wanted).cloned();
        let (Some(_), Some((_, libc))) = (path_of(LOADER), path_of("libc.so.6")) else {
            bail!("cannot tell which glibc {} runs with", program.display());
        };
        for part in PARTS {
            let path = libc.with_file_name(part);
            if path.exists() && paths.iter().all(|(name, _)| name != part) {
                paths.push((part.into(), path));
            }
        }
        let mut files = Vec::new();
        for (name, path) in paths {
            let bytes =
                std::fs::read(&path).map_err(|cause| Diagnostic::io("read", &path, &cause))?;
            files.push((name, Binary::new(bytes)));
        }
        files.push((LAUNCHER.into(), Binary::new(LAUNCHER_CODE.into())));
        Ok(Self(files))
    }

    /// What `sha256sum -c` takes.
    pub fn sums(&self) -> String {
        let line = |(name, file): &(String, Binary)| format!("{}  {name}\n", file.digest);
        self.0.iter().map(line).collect()
    }

    /// Controllers with other libraries may share a target.
    pub fn folder_name(&self) -> String {
        format!("glibc-{}", hex::encode(&Sha256::digest(self.sums())[..8]))
    }

    pub fn archive(&self) -> Fallible<Archive> {
        let mut archive = Archive::new();
        for (name, file) in &self.0 {
            archive.bytes(name, &file.bytes, 0o700)?;
        }
        Ok(archive)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loader_and_the_libraries_are_told_from_what_is_preloaded() {
        let listing = "\tlinux-vdso.so.1 (0x00007ffd)\n\t/usr/lib/snoopy.so (0x00007f01)\n\
            \tlibc.so.6 => /opt/a b/libc.so.6 (0x00007f02)\n\tlibz.so.1 => not found\n\
            \t/lib/ld-linux-aarch64.so.1 => /usr/lib/ld-linux-aarch64.so.1 (0x00007f03)\n";
        let expected = [
            ("libc.so.6".into(), "/opt/a b/libc.so.6".into()),
            (LOADER.into(), "/usr/lib/ld-linux-aarch64.so.1".into()),
        ];
        assert_eq!(listed_files(listing), expected);
    }
}
