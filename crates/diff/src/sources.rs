//! The files behind `source => 'puppet:///modules/…'`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Map, Result, Str, bail};
use bunraku_catalog::Resource;
use bunraku_compiler::Modules;
use bunraku_value::Value;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

/// Larger content is compared by its digest alone.
const TEXT_LIMIT: u64 = 4 << 20;

#[derive(Clone)]
pub(crate) struct File {
    path: PathBuf,
    size: u64,
    pub digest: [u8; 32],
}

/// The files of a source by their path below it, which is empty if the source is itself a file.
pub(crate) type Files = BTreeMap<Str, File>;

/// `None` for a source that does not exist.
type Listing = Option<Arc<Files>>;

/// The sources that were read, by URL and depth. Each is read once, whatever the number of nodes.
#[derive(Default)]
pub(crate) struct Sources(Mutex<Map<(Str, usize), Listing>>);

fn opaque(size: u64, digest: &[u8]) -> Value {
    format!("({size} bytes, SHA-256 {})", hex::encode(digest)).into()
}

/// The text, or else a description that changes when the bytes do.
pub(crate) fn content_of(bytes: &[u8]) -> Value {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') && text.len() as u64 <= TEXT_LIMIT => text.into(),
        _ => opaque(bytes.len() as u64, &Sha256::digest(bytes)),
    }
}

impl File {
    fn open(path: &Path) -> std::io::Result<Self> {
        let mut digest = Sha256::new();
        let size = std::io::copy(&mut std::fs::File::open(path)?, &mut digest)?;
        Ok(Self {
            path: path.to_owned(),
            size,
            digest: digest.finalize().into(),
        })
    }

    pub fn content(&self) -> Result<Value> {
        if self.size > TEXT_LIMIT {
            return Ok(opaque(self.size, &self.digest));
        }
        let bytes = std::fs::read(&self.path)
            .map_err(|cause| Diagnostic::io("read", &self.path, &cause))?;
        Ok(content_of(&bytes))
    }
}

/// Where a module would have the file of this URL.
///
/// The outer `None` is for a URL that is not that of a module's file. The inner one is for a module
/// that does not exist, or a path that leads out of it.
fn locate(url: &str, modules: &Modules) -> Option<Option<PathBuf>> {
    let mut names = url
        .strip_prefix("puppet://")?
        .split('/')
        .skip(1)
        .filter(|name| !name.is_empty());
    let mount = names
        .next()
        .filter(|mount| matches!(*mount, "modules" | "scripts"))?;
    let module = names.next()?;
    let Some(root) = modules.root(module) else {
        return Some(None);
    };
    let mut path = root.join(if mount == "modules" { "files" } else { mount });
    for name in names {
        if name == ".." {
            return Some(None);
        }
        path.push(name);
    }
    Some(Some(path))
}

fn list(root: &Path, depth: usize) -> Result<Files> {
    let mut files = Files::new();
    let walk = walkdir::WalkDir::new(root)
        .follow_links(true)
        .max_depth(depth);
    let is_missing = |cause: &std::io::Error| cause.kind() == std::io::ErrorKind::NotFound;
    for entry in walk {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that leads nowhere, or in a circle, has no content.
            Err(fault) if fault.io_error().is_none_or(is_missing) => continue,
            Err(fault) => bail!("cannot list a source: {fault}"),
        };
        if entry.file_type().is_file() {
            let name = entry
                .path()
                .strip_prefix(root)
                .unwrap_or(entry.path())
                .to_string_lossy();
            let file = File::open(entry.path())
                .map_err(|cause| Diagnostic::io("read", entry.path(), &cause))?;
            files.insert(name.as_ref().into(), file);
        }
    }
    Ok(files)
}

impl Sources {
    fn listing(&self, url: &str, path: Option<PathBuf>, depth: usize) -> Result<Listing> {
        let key = (url.into(), depth);
        if let Some(known) = self.0.lock().get(&key) {
            return Ok(known.clone());
        }
        let files = match path {
            Some(path) if path.exists() => Some(Arc::new(list(&path, depth)?)),
            _ => None,
        };
        self.0.lock().insert(key, files.clone());
        Ok(files)
    }

    /// The files that the resource copies from modules. `None` if all its sources are in modules,
    /// and none of them exists.
    pub fn files(&self, resource: &Resource, modules: &Modules) -> Result<Option<Files>> {
        let text = |name: &str| {
            resource
                .parameters
                .get(name)
                .map(Value::to_string)
                .unwrap_or_default()
        };
        let sources = match resource.parameters.get("source") {
            Some(sources) if text("ensure") != "absent" => sources,
            _ => return Ok(Some(Files::new())),
        };
        let recurses = matches!(text("recurse").as_str(), "true" | "remote");
        let depth = if recurses {
            text("recurselimit").parse().unwrap_or(usize::MAX)
        } else {
            0
        };
        let ignored = resource
            .parameters
            .get("ignore")
            .map(Value::flattened)
            .unwrap_or_default();
        let ignored: Vec<_> = ignored
            .iter()
            .filter_map(|pattern| glob::Pattern::new(pattern.as_str()?).ok())
            .collect();
        let is_ignored = |path: &str| {
            !path.is_empty()
                && path
                    .split('/')
                    .any(|name| ignored.iter().any(|pattern| pattern.matches(name)))
        };
        let mut found: Option<Files> = None;
        for source in sources.as_slice() {
            let url = source.as_str().unwrap_or_default();
            let Some(path) = locate(url, modules) else {
                // A source outside the modules may exist or not, so a later one may count.
                found.get_or_insert_default();
                continue;
            };
            let Some(listing) = self.listing(url, path, depth)? else {
                continue;
            };
            let files = found.get_or_insert_default();
            for (name, file) in listing.iter().filter(|(name, _)| !is_ignored(name)) {
                files.entry(name.clone()).or_insert_with(|| file.clone());
            }
            if !recurses || text("sourceselect") != "all" {
                break;
            }
        }
        Ok(found)
    }
}
