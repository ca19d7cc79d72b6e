//! Files on their way to a target, packed as tar. Where a target has no `tar`, its shell
//! does that work.

use std::io;
use std::path::Path;

use crate::{Failure, Fallible};

const BLOCK: usize = 512;
pub(super) const HAS_TAR: &str = "command -v tar >/dev/null";

/// `f START SIZE MODE PATH` cuts one file out of the archive.
const CUTTER: &str = r#"cd "$work/files" || exit
f() {
  { [ -d "${4%/*}" ] || mkdir -p "${4%/*}"; } && : >"$4" &&
  { [ "$2" = 0 ] || tail -c "+$1" "$work/all" 2>/dev/null | head -c "$2" >"$4"; } && chmod "$3" "$4"
}
"#;

pub(crate) struct Archive(tar::Builder<Vec<u8>>);

/// An archive, and after its end, where `tar` does not look, the shell code that unpacks it.
pub(crate) struct Packed {
    pub bytes: Vec<u8>,
    code_start: usize,
}

impl Packed {
    /// Shell code that reads these bytes from its input. The code among them is run only if all
    /// have arrived.
    pub(super) fn unpack_code(&self) -> String {
        let is_whole = format!(r#"[ $(wc -c <"$work/all") -eq {} ]"#, self.bytes.len());
        let cut = format!(
            r#"(eval "$(tail -c +{} "$work/all")")"#,
            self.code_start + 1
        );
        let by_shell = format!(r#"cat >"$work/all" && {is_whole} && {cut}"#);
        format!(r#"if {HAS_TAR}; then tar -xof - -C "$work/files"; else {by_shell}; fi || exit"#)
    }
}

/// As [`super::quote`], for a name that need not be UTF-8.
fn quote_bytes(prefix: &str, name: &[u8]) -> Vec<u8> {
    let parts: Vec<_> = name.split(|&byte| byte == b'\'').collect();
    [b"'", prefix.as_bytes(), &parts.join(&br"'\''"[..]), b"'"].concat()
}

/// Shell code that makes what `archive` holds.
fn cutting_code(archive: &[u8]) -> io::Result<Vec<u8>> {
    let mut code = CUTTER.as_bytes().to_vec();
    // A folder gets its mode last, since that may forbid writing.
    let mut modes = Vec::new();
    for entry in tar::Archive::new(archive).entries()? {
        let entry = entry?;
        let path = quote_bytes("./", &entry.path_bytes());
        let mode = entry.header().mode()? & 0o777;
        if let Some(target) = entry.link_name_bytes() {
            let folder = entry
                .path()?
                .parent()
                .map(Path::to_owned)
                .unwrap_or_default();
            let folder = quote_bytes("./", folder.as_os_str().as_encoded_bytes());
            let target = quote_bytes("", &target);
            code.extend([b"mkdir -p ", &folder[..], b" && ln -s ", &target, b" "].concat());
        } else if entry.header().entry_type().is_dir() {
            code.extend(b"mkdir -p ");
            modes.push([format!("chmod {mode:o} ").as_bytes(), &path, b" || exit\n"].concat());
        } else {
            let start = entry.raw_file_position() + 1;
            code.extend(format!("f {start} {} {mode:o} ", entry.size()).as_bytes());
        }
        code.extend([&path[..], b" || exit\n"].concat());
    }
    code.extend(modes.into_iter().rev().flatten());
    Ok(code)
}

pub(crate) fn file_error(action: &str, path: &Path, cause: &io::Error) -> Failure {
    Failure::of(
        "bolt/file-error",
        bunraku_base::Diagnostic::io(action, path, cause),
    )
}

/// With a fixed time, so that the same content gives the same archive.
pub(super) fn header(kind: tar::EntryType, mode: u32, size: usize) -> tar::Header {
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

    pub fn finish(self) -> Fallible<Packed> {
        let pack = || {
            let mut bytes = self.0.into_inner()?;
            let code_start = bytes.len();
            bytes.extend(cutting_code(&bytes)?);
            bytes.resize(bytes.len().next_multiple_of(BLOCK), b'\n');
            Ok(Packed { bytes, code_start })
        };
        pack().map_err(|cause: io::Error| file_error("pack", Path::new("the files"), &cause))
    }
}
