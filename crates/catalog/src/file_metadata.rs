//! What a file server says about a file. A static catalog carries it along.

use bunraku_base::{OrderedMap, Result, Str, bail, error};
use bunraku_value::{Hash, Value, hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
    Link,
}

impl FileKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Directory => "directory",
            Self::Link => "link",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileMetadata {
    /// Where the file, or the tree that holds it, is on the server.
    pub path: Str,
    /// The path within a tree, whose root is `.`. `None` for a single file.
    pub relative_path: Option<Str>,
    pub kind: FileKind,
    pub follows_links: bool,
    pub owner: u32,
    pub group: u32,
    pub mode: u32,
    /// Such as `{sha256}…`.
    pub checksum: Str,
    /// Where a link points.
    pub destination: Option<Str>,
    /// In a static catalog, which of the resource's sources was chosen.
    pub source: Option<Str>,
    /// In a static catalog, the address of the content as it was at the catalog's `code_id`.
    pub content_uri: Option<Str>,
}

/// The metadata in a static catalog, by the title of each file resource.
#[derive(Clone, Debug, Default)]
pub struct InlinedFiles {
    pub single: OrderedMap<Str, FileMetadata>,
    /// For each title, the tree of each source.
    pub recursive: OrderedMap<Str, OrderedMap<Str, Vec<FileMetadata>>>,
}

impl FileMetadata {
    /// The `sha256` of `{sha256}…`.
    pub fn checksum_type(&self) -> &str {
        self.checksum
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
            .map_or("none", |(name, _)| name)
    }

    /// Reads the data of a `file_metadata` answer.
    pub fn from_value(data: &Value) -> Result<Self> {
        let text = |key: &str| data.get(key).and_then(Value::as_str).map(Str::from);
        let number = |key: &str| u32::try_from(data.get(key)?.as_int()?).ok();
        let kind = match text("type").as_deref() {
            Some("file") => FileKind::File,
            Some("directory") => FileKind::Directory,
            Some("link") => FileKind::Link,
            other => bail!(
                "a file's metadata has the unknown type '{}'",
                other.unwrap_or_default()
            ),
        };
        let checksum = data
            .get("checksum")
            .and_then(|checksum| checksum.get("value"))
            .and_then(Value::as_str);
        Ok(Self {
            path: text("path").ok_or_else(|| error!("a file's metadata has no path"))?,
            relative_path: text("relative_path"),
            kind,
            follows_links: text("links").as_deref() == Some("follow"),
            owner: number("owner").unwrap_or(0),
            group: number("group").unwrap_or(0),
            mode: number("mode").unwrap_or(0o644),
            checksum: checksum.unwrap_or("{none}").into(),
            destination: text("destination"),
            source: text("source"),
            content_uri: text("content_uri"),
        })
    }

    pub fn to_value(&self) -> Value {
        let mut data: Hash = hash! {
            "path" => &self.path,
            "relative_path" => self.relative_path.as_ref(),
            "links" => if self.follows_links { "follow" } else { "manage" },
            "owner" => self.owner,
            "group" => self.group,
            "mode" => self.mode,
            "checksum" => hash! { "type" => self.checksum_type(), "value" => &self.checksum },
            "type" => self.kind.name(),
            "destination" => self.destination.as_ref(),
        };
        for (key, text) in [("content_uri", &self.content_uri), ("source", &self.source)] {
            if let Some(text) = text {
                data.insert(key, text);
            }
        }
        data.into()
    }
}
