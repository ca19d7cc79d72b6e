//! The state behind a backend's `Puppet::LookupContext`.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use bunraku_base::{Map, Result, Source, Str};
use bunraku_system::Release;
use bunraku_value::{Hash, Opaque, Value};
use parking_lot::{Mutex, MutexGuard};

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// What a backend function keeps between its calls for one location. It lasts for as long as the
/// hierarchy stays the same.
///
/// The context's `interpolate` and `explain` are methods of [`Hiera`](crate::Hiera).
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
        self.cache.lock()
    }

    /// What `parse` made of the file's text, the first time that it was asked for.
    pub fn cached_file_data(
        &self,
        path: &str,
        release: &Release,
        parse: impl FnOnce(Value) -> Result<Value>,
    ) -> Result<Value> {
        if let Some(known) = self.files.lock().get(path) {
            return Ok(known.clone());
        }
        // The lock is not held here: `parse` is the backend's own code, and may come back for more.
        let data = parse(
            Source::read(&release.locate(Path::new(path)))?
                .text()
                .into(),
        )?;
        self.files.lock().insert(path.into(), data.clone());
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
