//! A file bucket on this machine, in Puppet's layout: content by its digest, with the paths that had it.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bunraku_base::{Diagnostic, Result, Str, bail};
use bunraku_system::{Access, Place, checksum, read_file};

pub struct LocalBucket(pub PathBuf);

fn lists(paths: &[u8], path: &str) -> bool {
    paths
        .split(|byte| *byte == b'\n')
        .any(|known| known == path.as_bytes())
}

impl LocalBucket {
    fn folder(&self, digest: &str) -> Result<PathBuf> {
        if digest.len() < 8 || !digest.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            bail!("'{digest}' is not a digest");
        }
        Ok(digest
            .chars()
            .take(8)
            .fold(self.0.clone(), |folder, digit| {
                folder.join(digit.to_string())
            })
            .join(digest))
    }

    /// Answers with the content's digest.
    pub fn store(&self, algorithm: &str, path: &str, content: &[u8]) -> Result<Str> {
        let checksum = checksum::of_bytes(algorithm, content);
        let digest = checksum::split(&checksum).1;
        let folder = self.folder(digest)?;
        let made = std::fs::DirBuilder::new()
            .recursive(true)
            .mode(0o770)
            .create(&folder);
        made.map_err(|cause| Diagnostic::io("create", &folder, &cause))?;
        if self.content(digest)?.as_deref() != Some(content) {
            Place::open(folder.join("contents"))?.rewrite(content, Access::mode(0o440))?;
        }
        // Two jobs, or two nodes, may store the same content for different paths.
        static LISTING: Mutex<()> = Mutex::new(());
        let _listing = LISTING.lock();
        let mut paths = read_file(folder.join("paths"))?.unwrap_or_default();
        if !path.is_empty() && !lists(&paths, path) {
            paths.extend(path.bytes().chain([b'\n']));
            Place::open(folder.join("paths"))?.rewrite(&paths, Access::mode(0o640))?;
        }
        Ok(digest.into())
    }

    pub fn content(&self, digest: &str) -> Result<Option<Vec<u8>>> {
        read_file(self.folder(digest)?.join("contents"))
    }

    /// Whether that content was stored from this path.
    pub fn has_path(&self, digest: &str, path: &str) -> Result<bool> {
        Ok(lists(
            &read_file(self.folder(digest)?.join("paths"))?.unwrap_or_default(),
            path,
        ))
    }

    /// When each file was stored, in seconds, with its digest and its path; by path, then by time.
    pub fn list(&self) -> Result<Vec<(i64, String, String)>> {
        let mut found = Vec::new();
        let Some(root) = Place::find(&self.0)?
            .map(Place::follow)
            .transpose()?
            .flatten()
        else {
            return Ok(found);
        };
        if root.status()?.is_none() {
            return Ok(found);
        }
        root.descend(false, &mut |place, status, _| {
            if place.path().ends_with("paths") {
                let digest = place
                    .path()
                    .parent()
                    .and_then(Path::file_name)
                    .unwrap_or_default()
                    .to_string_lossy();
                let paths = String::from_utf8_lossy(&place.read()?).into_owned();
                found.extend(
                    paths
                        .lines()
                        .map(|path| (status.modified.0, digest.to_string(), path.to_owned())),
                );
            }
            Ok(true)
        })?;
        found.sort_by(|a, b| (&a.2, a.0).cmp(&(&b.2, b.0)));
        Ok(found)
    }
}
