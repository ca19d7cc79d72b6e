//! What both ends of Puppet's file serving share. It knows nothing of HTTP or of resources.
//!
//! A [`FileServer`] answers for `puppet:` addresses: [`ModuleFiles`] from the modules at hand, and
//! the agent's from its server. [`local`] describes the files of this machine, for a `source` that
//! is a path and for the server's own routes. A [`LocalBucket`] keeps replaced content by digest.

mod bucket;
mod diff;
pub mod local;
mod modules;
mod mounts;

use std::io::Write;

use bunraku_base::{Result, Str};
use bunraku_catalog::FileMetadata;

pub use bucket::{BucketAddress, BucketEntry, LocalBucket, RemoteBuckets};
pub use diff::unified_diff;
pub use modules::ModuleFiles;
pub use mounts::{Mount, read_mounts};

/// The parameters of a request for metadata.
#[derive(Clone, Debug)]
pub struct FileQuery {
    pub follows_links: bool,
    pub checksum_type: Str,
    /// `ignore`, `use` or `use_when_creating`.
    pub source_permissions: Str,
    /// The rest count for trees only.
    pub recurse_limit: Option<usize>,
    pub max_files: i64,
    pub ignore: Vec<Str>,
}

impl Default for FileQuery {
    fn default() -> Self {
        Self {
            follows_links: false,
            checksum_type: "sha256".into(),
            source_permissions: "ignore".into(),
            recurse_limit: None,
            max_files: 0,
            ignore: Vec::new(),
        }
    }
}

/// Each `url` is `puppet://[host[:port]]/mount/path` as the manifest has it: nothing in it is
/// percent-encoded.
pub trait FileServer: Sync {
    /// `None` if there is no such file.
    fn metadata(&self, url: &str, query: &FileQuery) -> Result<Option<FileMetadata>>;

    /// The root, as `.`, and all that is below it.
    fn tree(&self, url: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>>;

    /// `content_uri` comes from a static catalog, and asks for the content as it was at that
    /// catalog's `code_id`.
    fn content(&self, url: &str, content_uri: Option<&str>, sink: &mut dyn Write) -> Result<()>;
}
