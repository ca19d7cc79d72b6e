//! What a run needs from the layers above it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Log, Result};
use bunraku_catalog::Reference;
use bunraku_fileserving::{FileServer, RemoteBuckets};
use bunraku_http::WebClient;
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
    pub web: Option<&'a WebClient<'a>>,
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

/// The types and providers that modules bring.
pub trait Plugins: Sync {
    /// Tells of the resources of modules' types that are built next, so that it takes one request.
    fn build_ahead(&self, indexes: &[usize], cx: &Context) -> Result<()>;

    /// The content of a file below a module's `lib`, such as `puppet/type/anchor.rb`.
    fn library_file(&self, path: &str) -> Option<Vec<u8>>;

    /// Whether any type or provider has needed Ruby so far.
    fn is_running(&self) -> bool;

    fn resource_type(&self, name: &str, cx: &Context) -> Result<Option<Arc<dyn ResourceType>>>;

    /// The Ruby form of a built-in type, if the resource names a module's provider. Such a
    /// provider may add attributes and values to the type.
    fn extended_type(
        &self,
        declaration: &Declaration,
        cx: &Context,
    ) -> Result<Option<Arc<dyn ResourceType>>>;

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

    /// `None` if it can work on this machine as it is now.
    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>>;

    fn has_feature(&self, feature: &str) -> bool;

    fn has_method(&self, method: &str) -> bool;

    /// Symbols come back as strings.
    fn call(&mut self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value>;
}
