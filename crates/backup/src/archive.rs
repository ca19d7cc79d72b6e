//! The file: a tar under gzip, whose checksum tells of damage. It holds only folders and plain
//! files, between an entry that names the format and one that marks the end.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Component, Path, PathBuf};

use bunraku_base::{Diagnostic, Map, Result, bail, error};
use bunraku_system::{Kind, Status, accounts};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

const FORMAT_ENTRY: &str = "bunraku-backup";
const FORMAT: &[u8] = b"1\n";
const END_ENTRY: &str = "end";
/// The folder of the store's chunks.
pub(crate) const STORE: &str = "store";

pub(crate) struct Writer<'a> {
    builder: tar::Builder<GzEncoder<&'a mut File>>,
    /// For errors.
    path: &'a Path,
    /// The names of the owners and groups so far, by their ids. Empty for one without a name.
    users: Map<u32, String>,
    groups: Map<u32, String>,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a mut File, path: &'a Path) -> Result<Self> {
        let builder = tar::Builder::new(GzEncoder::new(file, Compression::fast()));
        let mut writer = Self {
            builder,
            path,
            users: Map::default(),
            groups: Map::default(),
        };
        writer.add_note(FORMAT_ENTRY, FORMAT)?;
        Ok(writer)
    }

    fn add_note(&mut self, name: &str, content: &[u8]) -> Result<()> {
        self.append(blank_header(content.len() as u64), name.as_ref(), content)
    }

    /// A folder, or a file with `status.size` bytes of content.
    pub fn add(&mut self, name: &Path, status: &Status, content: impl Read) -> Result<()> {
        let mut header = blank_header(status.size);
        if status.kind == Kind::Directory {
            header.set_entry_type(EntryType::Directory);
            header.set_size(0);
        }
        header.set_mode(status.mode);
        header.set_mtime(status.modified.0.try_into().unwrap_or(0));
        header.set_uid(status.owner.into());
        header.set_gid(status.group.into());
        let user = self
            .users
            .entry(status.owner)
            .or_insert_with(|| accounts::user_name(status.owner).unwrap_or_default());
        let group = self
            .groups
            .entry(status.group)
            .or_insert_with(|| accounts::group_name(status.group).unwrap_or_default());
        // A name that is too long is left out, and the number counts.
        let _ = header.set_username(user);
        let _ = header.set_groupname(group);
        self.append(header, name, content)
    }

    fn append(&mut self, mut header: Header, name: &Path, content: impl Read) -> Result<()> {
        self.builder
            .append_data(&mut header, name, content)
            .map_err(|cause| Diagnostic::io("write", self.path, &cause))
    }

    pub fn finish(mut self) -> Result<()> {
        self.add_note(END_ENTRY, b"")?;
        self.builder
            .into_inner()
            .and_then(GzEncoder::finish)
            .map_err(|cause| Diagnostic::io("write", self.path, &cause))?;
        Ok(())
    }
}

fn blank_header(size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(EntryType::Regular);
    header.set_size(size);
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header
}

pub(crate) struct Entry<'a> {
    /// The name of its part, or [`STORE`].
    pub part: String,
    /// Its path inside that. Empty for the part itself.
    pub inner: PathBuf,
    pub is_folder: bool,
    pub mode: u32,
    pub modified: u64,
    header: Header,
    pub content: &'a mut dyn Read,
}

impl Entry<'_> {
    /// On this machine: by name, or by number if it had no name. `None` if there is no such user.
    pub fn owner(&self) -> Option<u32> {
        match self.header.username() {
            Ok(Some(name)) if !name.is_empty() => accounts::user_id(name).ok(),
            _ => self.header.uid().ok()?.try_into().ok(),
        }
    }

    /// Like [`Self::owner`].
    pub fn group(&self) -> Option<u32> {
        match self.header.groupname() {
            Ok(Some(name)) if !name.is_empty() => accounts::group_id(name).ok(),
            _ => self.header.gid().ok()?.try_into().ok(),
        }
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.content.read_to_end(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }
}

/// The cause may quote the bytes that were found.
fn damaged(cause: io::Error) -> Diagnostic {
    error!(
        "it is damaged, or no backup: {}",
        cause.to_string().escape_debug()
    )
}

/// Whether the file starts as a backup does.
pub(crate) fn is_backup(file: File) -> bool {
    let mut start = [0; FORMAT_ENTRY.len()];
    GzDecoder::new(file).read_exact(&mut start).is_ok() && start == FORMAT_ENTRY.as_bytes()
}

/// Calls `visit` for each entry, until that answers false. Only if it never does is the whole file
/// known to be sound.
pub(crate) fn read(
    mut file: &File,
    visit: &mut dyn FnMut(Entry<'_>) -> Result<bool>,
) -> Result<()> {
    file.rewind()
        .map_err(|cause| error!("it must be a plain file: {cause}"))?;
    let mut archive = tar::Archive::new(BufReader::new(GzDecoder::new(file)));
    let mut has_ended = false;
    for (index, found) in archive.entries().map_err(damaged)?.enumerate() {
        let mut found = found.map_err(damaged)?;
        let name = found.path().map_err(damaged)?.into_owned();
        let header = found.header().clone();
        let is_folder = header.entry_type().is_dir();
        let is_plain = name
            .components()
            .all(|step| matches!(step, Component::Normal(_)));
        if has_ended || !is_plain || !(is_folder || header.entry_type().is_file()) {
            bail!("it has the entry {name:?}, which no backup has");
        }
        let mut steps = name.iter();
        let mut entry = Entry {
            part: steps.next().unwrap_or_default().to_string_lossy().into(),
            inner: steps.collect(),
            is_folder,
            mode: header.mode().map_err(damaged)? & 0o3777,
            modified: header.mtime().unwrap_or(0),
            header,
            content: &mut found,
        };
        if index == 0 {
            check_format(&mut entry)?;
        } else if entry.part == END_ENTRY {
            has_ended = true;
        } else if !visit(entry)? {
            return Ok(());
        }
    }
    // The checksum follows the last byte.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    if !has_ended {
        bail!("it is cut short");
    }
    Ok(())
}

fn check_format(first: &mut Entry<'_>) -> Result<()> {
    if first.part != FORMAT_ENTRY {
        bail!("it is no backup of Bunraku");
    }
    if first.bytes()? != FORMAT {
        bail!("it is damaged, or a later release has written it");
    }
    Ok(())
}
