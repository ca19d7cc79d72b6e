//! Checksums of served files, kept so that each agent's plugin sync reads no file.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use bunraku_apply::{FileQuery, local};
use bunraku_base::{Diagnostic, Map, Result, Str, error};
use bunraku_catalog::{FileKind, FileMetadata};

const ENTRY_LIMIT: usize = 100_000;
/// A file that changed more lately might change again within one tick of its clock.
const SETTLED_SECONDS: i64 = 2;

/// The kind of checksum; the file's device, inode and size; and its ctime, which nobody can set back.
type Key = (Str, [u64; 3], [i64; 2]);

#[derive(Default)]
pub(crate) struct Digests(Mutex<Map<Key, Str>>);

impl Digests {
    /// Gives a file's metadata the checksum that the query asks for.
    pub fn complete(&self, metadata: FileMetadata, query: &FileQuery) -> Result<FileMetadata> {
        if metadata.kind != FileKind::File {
            return Ok(metadata);
        }
        let root = Path::new(metadata.path.as_str());
        let path = metadata
            .relative_path
            .as_deref()
            .filter(|inner| *inner != ".")
            .map_or(root.into(), |inner| root.join(inner));
        let file = path
            .metadata()
            .map_err(|cause| Diagnostic::io("read", &path, &cause))?;
        let key = (
            query.checksum_type.clone(),
            [file.dev(), file.ino(), file.len()],
            [file.ctime(), file.ctime_nsec()],
        );
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(checksum) = known().get(&key).cloned() {
            return Ok(FileMetadata {
                checksum,
                ..metadata
            });
        }
        let is_settled = jiff::Timestamp::now().as_second() - file.ctime() > SETTLED_SECONDS;
        let checksum = local::metadata(&path, query)?
            .ok_or_else(|| error!("{} has gone", path.display()))?
            .checksum;
        if is_settled {
            let mut known = known();
            if known.len() >= ENTRY_LIMIT {
                known.clear();
            }
            known.insert(key, checksum.clone());
        }
        Ok(FileMetadata {
            checksum,
            ..metadata
        })
    }
}
