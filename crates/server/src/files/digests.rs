//! Checksums of served files, kept so that each agent's plugin sync reads no file.

use std::path::Path;

use bunraku_base::{Map, Result, Str, error};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_fileserving::{FileQuery, local};
use bunraku_system::Stamp;
use parking_lot::Mutex;

use super::join_relative;

const ENTRY_LIMIT: usize = 100_000;

/// By the kind of checksum and the state of the file.
#[derive(Default)]
pub(crate) struct Digests(Mutex<Map<(Str, Stamp), Str>>);

impl Digests {
    /// Gives a file's metadata the checksum that the query asks for.
    pub fn complete(&self, mut metadata: FileMetadata, query: &FileQuery) -> Result<FileMetadata> {
        if metadata.kind == FileKind::File {
            let path = join_relative(Path::new(metadata.path.as_str()), &metadata);
            metadata.checksum = self.checksum(&path, query)?;
        }
        Ok(metadata)
    }

    pub fn checksum(&self, path: &Path, query: &FileQuery) -> Result<Str> {
        let stamp = Stamp::of(path)?;
        let key = (query.checksum_type.clone(), stamp);
        if let Some(known) = self.0.lock().get(&key) {
            return Ok(known.clone());
        }
        // Judged before the file is read, since it may change meanwhile.
        let may_be_kept = stamp.is_settled();
        let metadata =
            local::metadata(path, query)?.ok_or_else(|| error!("{} has gone", path.display()))?;
        if may_be_kept {
            let mut known = self.0.lock();
            if known.len() >= ENTRY_LIMIT {
                known.clear();
            }
            known.insert(key, metadata.checksum.clone());
        }
        Ok(metadata.checksum)
    }
}
