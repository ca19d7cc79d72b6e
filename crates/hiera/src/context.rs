//! The state behind a backend's `Puppet::LookupContext`.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bunraku_base::{Map, Result, Source, Str};
use bunraku_value::{Hash, Opaque, Value};

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// One function at one location, for as long as the hierarchy stays the same.
///
/// `interpolate` and `explain` are methods of [`Hiera`](crate::Hiera).
pub struct Context {
    id: u64,
    options: Hash,
    module: Option<Str>,
    cache: Mutex<Hash>,
    files: Mutex<Map<Str, Value>>,
}

impl Context {
    pub(crate) fn new(options: Hash, module: Option<Str>) -> Self {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            options,
            module,
            cache: Mutex::default(),
            files: Mutex::default(),
        }
    }

    /// Unique in this process, for a backend whose cache lives elsewhere.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The level's options, with `path` or `uri`.
    pub fn options(&self) -> &Hash {
        &self.options
    }

    /// The module whose `hiera.yaml` names the backend.
    pub fn module_name(&self) -> Option<&Str> {
        self.module.as_ref()
    }

    /// For `cache`, `cache_all`, `cache_has_key`, `cached_value` and `cached_entries`.
    pub fn cache(&self) -> MutexGuard<'_, Hash> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `parse` made of the file's text, the first time that it was asked for.
    pub fn cached_file_data(
        &self,
        path: &str,
        parse: impl FnOnce(Value) -> Result<Value>,
    ) -> Result<Value> {
        let files = || self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = files().get(path) {
            return Ok(known.clone());
        }
        let data = parse(Source::read(Path::new(path))?.text().into())?;
        files().insert(path.into(), data.clone());
        Ok(data)
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Puppet::LookupContext")
    }
}

impl Opaque for Context {
    fn class_name(&self) -> &str {
        "Puppet::LookupContext"
    }
}
