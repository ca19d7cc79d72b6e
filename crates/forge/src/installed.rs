//! The modules that are already there, and whether someone has changed them.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, OrderedMap, Result, Str, bail, error};
use bunraku_value::{Hash, SemVer, Value, hash, json};
use md5::{Digest, Md5};

use crate::metadata::{Metadata, read_json, short_name, text};

/// What we note in each module that we install.
const RECORD: &str = ".bunraku-module.json";
const RECORD_VERSION: i64 = 1;

#[derive(Clone, Debug)]
pub struct Installed {
    pub(crate) root: PathBuf,
    /// `None` if it has none that can be read.
    pub(crate) metadata: Option<Metadata>,
}

/// By their short names. The first of a name hides the rest.
pub(crate) fn find_all(modulepath: &[PathBuf]) -> OrderedMap<Str, Installed> {
    let mut all = OrderedMap::default();
    for folder in modulepath {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        for name in names
            .iter()
            .filter(|name| short_name(name).is_ok_and(|short| short == **name))
        {
            if let Some(module) = Installed::at(folder.join(name)) {
                all.entry(name.as_str().into()).or_insert(module);
            }
        }
    }
    all
}

/// MD5, as in the `checksums.json` of old releases. It only tells of edits.
fn digests(root: &Path) -> Result<Hash> {
    let mut digests = Hash::default();
    for entry in walkdir::WalkDir::new(root).min_depth(1).sort_by_file_name() {
        let entry = entry.map_err(|cause| error!("cannot list {}: {cause}", root.display()))?;
        let path = entry.path();
        let kind = entry.file_type();
        let name = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
        if kind.is_dir() || name == RECORD {
            continue;
        }
        let content = if kind.is_file() {
            std::fs::read(path)
        } else {
            let target = std::fs::read_link(path).unwrap_or_default();
            Ok(target.into_os_string().into_encoded_bytes())
        };
        let content = content.map_err(|cause| Diagnostic::io("read", path, &cause))?;
        digests.insert(name.as_ref(), hex::encode(Md5::digest(content)));
    }
    Ok(digests)
}

/// `revision` is a commit, or the digest of an archive that did not come from a Forge.
pub(crate) fn write_record(root: &Path, revision: Option<&str>) -> Result<()> {
    write_record_with(root, hash! { "revision" => revision })
}

fn write_record_with(root: &Path, origin: Hash) -> Result<()> {
    let path = root.join(RECORD);
    // The module may have brought something of this name, even a link.
    let _ = std::fs::remove_file(&path);
    let mut record = hash! { "version" => RECORD_VERSION };
    record.make_mut().extend(origin.into_map());
    record.insert("files", digests(root)?);
    std::fs::write(&path, json::to_pretty(&record.into())?)
        .map_err(|cause| Diagnostic::io("write", &path, &cause))
}

impl Installed {
    pub fn at(root: PathBuf) -> Option<Self> {
        root.symlink_metadata().ok()?;
        let metadata = Metadata::read(&root).ok().flatten();
        Some(Self { root, metadata })
    }

    fn record(&self) -> Result<Option<Value>> {
        let record = read_json(&self.root.join(RECORD))?;
        if record
            .as_ref()
            .is_some_and(|record| record.get("version") != Some(&RECORD_VERSION.into()))
        {
            bail!("{} was installed by a newer Bunraku", self.root.display());
        }
        Ok(record)
    }

    pub fn revision(&self) -> Option<Str> {
        text(&self.record().ok()??, "revision").map(Str::from)
    }

    /// Records its files as they are now, and how the caller asked for it.
    pub fn note_declaration(&self, declaration: &str) -> Result<()> {
        let origin = hash! { "revision" => self.revision(), "declaration" => declaration };
        write_record_with(&self.root, origin)
    }

    pub fn declaration(&self) -> Option<Str> {
        text(&self.record().ok()??, "declaration").map(Str::from)
    }

    /// The version in its `metadata.json`.
    pub fn release(&self) -> Option<&SemVer> {
        self.metadata.as_ref().map(|metadata| &metadata.version)
    }

    /// Its version, or else the start of its revision.
    pub fn version(&self) -> String {
        let revision = self
            .revision()
            .map(|revision| revision.chars().take(10).collect::<String>());
        match (&self.metadata, revision) {
            (Some(metadata), Some(revision)) => format!("{} at {revision}", metadata.version),
            (Some(metadata), None) => metadata.version.to_string(),
            (None, revision) => revision.unwrap_or_else(|| "no version".into()),
        }
    }

    pub fn is_as_we_installed_it(&self) -> bool {
        self.root.join(RECORD).exists() && matches!(self.local_changes(), Ok(None))
    }

    /// Why replacing or removing it could lose someone's work.
    pub fn local_changes(&self) -> Result<Option<String>> {
        let record = self.record()?;
        let expected = match record.as_ref().and_then(|record| record.get("files")) {
            _ if self.root.is_symlink() => return Ok(Some("is a link".into())),
            _ if self.root.join(".git").exists() => return Ok(Some("is a git checkout".into())),
            Some(files) => Some(files.clone()),
            None if self.metadata.is_none() => {
                return Ok(Some("has no metadata.json, so it may be your own".into()));
            }
            None => read_json(&self.root.join("checksums.json"))?,
        };
        let Some(expected) = expected.as_ref().and_then(Value::as_hash) else {
            return Ok(None);
        };
        let found = digests(&self.root)?;
        // Only our own record lists every file.
        let added = found
            .keys()
            .filter(|name| record.is_some() && !expected.contains_key(*name));
        let edited = expected
            .iter()
            .filter(|(name, digest)| found.get(*name) != Some(digest))
            .map(|(name, _)| name);
        let names = edited.chain(added).map(Value::to_string);
        let names: Vec<String> = names
            .filter(|name| record.is_some() || name != "metadata.json")
            .take(5)
            .collect();
        if names.is_empty() {
            return Ok(None);
        }
        Ok(Some(format!("has local changes, in {}", names.join(", "))))
    }
}
