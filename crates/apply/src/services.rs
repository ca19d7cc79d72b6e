//! What a run needs from the layers above it.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Log, Result, Str};
use bunraku_catalog::{FileMetadata, Reference};
use bunraku_value::{Hash, Value};

use crate::{Context, Declaration, ResourceType};

#[derive(Clone, Copy)]
pub struct Services<'a> {
    pub log: &'a dyn Log,
    /// They decide the default providers.
    pub facts: &'a Hash,
    /// Serves `puppet:` sources.
    pub files: &'a dyn FileServer,
    /// Serves `http:` and `https:` sources.
    pub web: Option<&'a dyn Web>,
    pub buckets: Option<&'a dyn RemoteBuckets>,
    pub plugins: Option<&'a dyn Plugins>,
    pub progress: Option<&'a dyn Progress>,
    /// Once it is set, the run ends after the current resource.
    pub stop: Option<&'a AtomicBool>,
}

impl<'a> Services<'a> {
    pub fn new(log: &'a dyn Log, facts: &'a Hash, files: &'a dyn FileServer) -> Self {
        Self {
            log,
            facts,
            files,
            web: None,
            buckets: None,
            plugins: None,
            progress: None,
            stop: None,
        }
    }
}

/// Calls the functions of `Deferred` values.
pub trait Functions {
    /// A name that begins with `$` is a variable, and the arguments dig into it.
    fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Value>;
}

pub trait Progress: Sync {
    /// `next` is about to be applied. The total grows as resources generate others.
    fn advance(&self, done: usize, total: usize, next: &Reference);
}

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

/// Each `url` is `puppet://[host[:port]]/mount/path` as the manifest has it: nothing in it is percent-encoded.
pub trait FileServer: Sync {
    /// `None` if there is no such file.
    fn metadata(&self, url: &str, query: &FileQuery) -> Result<Option<FileMetadata>>;

    /// The root, as `.`, and all that is below it.
    fn tree(&self, url: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>>;

    /// `content_uri` comes from a static catalog, and asks for the content at that catalog's `code_id`.
    fn content(&self, url: &str, content_uri: Option<&str>, sink: &mut dyn Write) -> Result<()>;
}

/// An HTTP client that follows redirects.
pub trait Web: Sync {
    /// The headers of `url`, with their names in lower case. `None` if there is no such thing.
    fn headers(&self, url: &str) -> Result<Option<Vec<(String, String)>>>;

    fn download(&self, url: &str, sink: &mut dyn Write) -> Result<()>;
}

/// The server and port of a `filebucket` resource. What is missing is the agent's own.
#[derive(Clone, Debug, Default)]
pub struct BucketAddress {
    pub server: Option<Str>,
    pub port: Option<u16>,
}

pub trait RemoteBuckets: Sync {
    /// Stores the former content of `path`, unless the bucket has it. `checksum` is like `{sha256}…`.
    fn store(
        &self,
        bucket: &BucketAddress,
        path: &str,
        checksum: &str,
        content: &[u8],
    ) -> Result<()>;
}

/// The types and providers that modules bring.
pub trait Plugins: Sync {
    /// The content of a file below a module's `lib`, such as `puppet/type/anchor.rb`.
    fn library_file(&self, path: &str) -> Option<Vec<u8>>;

    fn resource_type(&self, name: &str, cx: &Context) -> Result<Option<Arc<dyn ResourceType>>>;

    /// A module's provider for a resource of a native type, if it names one or one is this machine's default.
    fn provider(
        &self,
        declaration: &Declaration,
        cx: &Context,
    ) -> Result<Option<Box<dyn ForeignProvider>>>;
}

/// A module's provider under a native type, which calls it by the names of Puppet's provider methods.
pub trait ForeignProvider: Send {
    fn name(&self) -> &str;

    /// Why it can't work on this machine, as yet.
    fn obstacle(&mut self, cx: &Context) -> Result<Option<String>>;

    fn has_feature(&self, feature: &str) -> bool;

    fn has_method(&self, method: &str) -> bool;

    /// Symbols come back as strings.
    fn call(&mut self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value>;
}
