//! Files on their way to and from a target, packed as tar. Where a target has no `tar`, its shell
//! does that work.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Script, find, quote};
use crate::{Failure, Fallible};

const BLOCK: usize = 512;
const HAS_TAR: &str = "command -v tar >/dev/null";

/// `f START SIZE MODE PATH` cuts one file out of the archive.
const CUTTER: &str = r#"cd "$work/files" || exit
f() {
  { [ -d "${4%/*}" ] || mkdir -p "${4%/*}"; } && : >"$4" &&
  { [ "$2" = 0 ] || tail -c "+$1" "$work/all" 2>/dev/null | head -c "$2" >"$4"; } && chmod "$3" "$4"
}
"#;

/// `w PATH` prints, for all at that path, `$mark`, the mode as `ls` has it, the path, a NUL and the
/// content.
const WALKER: &str = concat!(
    r#"w() { mode=$(ls -ldL "$1") || exit; printf '%s%.10s%s\000' "$mark" "$mode" "$1"; "#,
    r#"if [ -f "$1" ]; then cat "$1" || exit; "#,
    r#"elif [ -d "$1" ]; then ls "$1/." >/dev/null || exit; "#,
    r#"for each in "$1"/* "$1"/.[!.]* "$1"/..?*; do "#,
    r#"if [ -e "$each" ] || [ -L "$each" ]; then w "$each"; fi; done; fi; }"#,
);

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

/// As [`quote`], for a name that need not be UTF-8.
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
        let archive = self.as_archive(printed);
        unpack(
            &archive.map_err(|cause| file_error("write to", folder, &cause))?,
            folder,
        )
    }

    /// From what [`WALKER`] printed.
    fn as_archive(&self, printed: &[u8]) -> io::Result<Vec<u8>> {
        let garbled = || io::Error::other("the target's answer is garbled");
        let mut builder = tar::Builder::new(Vec::new());
        let mut rest = printed;
        while let Some(next) = rest.strip_prefix(self.mark.as_bytes()) {
            let entry;
            (entry, rest) = next.split_at(find(next, self.mark.as_bytes()).unwrap_or(next.len()));
            let ([kind, rights @ ..], entry) =
                entry.split_first_chunk::<10>().ok_or_else(garbled)?;
            let (path, content) = entry.split_at(find(entry, b"\0").ok_or_else(garbled)?);
            let kind = match kind {
                b'-' => tar::EntryType::Regular,
                b'd' => tar::EntryType::Directory,
                _ => tar::EntryType::Fifo,
            };
            let mode = rights.iter().fold(0, |mode, letter| {
                mode << 1 | u32::from(letter.is_ascii_lowercase())
            });
            let content = &content[1..];
            let path = OsStr::from_bytes(path);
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
