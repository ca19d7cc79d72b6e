//! The files of one environment, each read at most once and shared by all compiles.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bunraku_base::{Diagnostic, Map, Result, Str};
use parking_lot::RwLock;

use crate::backend::eyaml::Keys;
use crate::backend::{Data, Format};
use crate::config::{self, Config, Tier};

/// Where the two outer layers are.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The setting `hiera_config`. Without it there is no global layer.
    pub global_config: Option<PathBuf>,
    /// The folder that may hold the environment's `hiera.yaml`.
    pub environment: Option<PathBuf>,
    /// The setting `codedir`, below which version 3 has its default `datadir`.
    pub codedir: PathBuf,
    /// `environment_data_provider`, from `environment.conf` or the settings.
    pub data_provider: Option<Str>,
}

/// The configurations, data files and keys of one environment. Each is read at first need.
#[derive(Default)]
pub struct Store {
    pub(crate) setup: Setup,
    pub(crate) keys: Keys,
    configs: Memo<Result<Option<Arc<Config>>>>,
    files: Memo<Option<Arc<File>>>,
    globs: Memo<Result<Arc<[Str]>>>,
}

/// A file that exists, with its data in each [`Format`] that it has been read as.
#[derive(Default)]
pub(crate) struct File([OnceLock<Result<Arc<Data>>>; 3]);

impl File {
    pub fn data(&self, path: &str, format: Format) -> Result<&Arc<Data>> {
        let read = || {
            format
                .read(path)
                .map(Arc::new)
                .map_err(with_place_in_message)
        };
        let data = self.0[format as usize].get_or_init(read);
        data.as_ref().map_err(Diagnostic::clone)
    }
}

/// Moves an error's location into its text, so that the manifest that asked can be its location.
fn with_place_in_message(error: Diagnostic) -> Diagnostic {
    Diagnostic::new(error.to_string())
}

impl Store {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            ..Self::default()
        }
    }

    pub(crate) fn config(&self, path: &Path, tier: &Tier) -> Result<Option<Arc<Config>>> {
        self.configs.get(&format!("{tier}{}", path.display()), || {
            let config = config::read(path, tier, &self.setup).map_err(with_place_in_message)?;
            Ok(config.map(Arc::new))
        })
    }

    /// `None` if there is no such file.
    pub(crate) fn file(&self, path: &str) -> Option<Arc<File>> {
        self.files.get(path, || {
            let exists = match Path::new(path).try_exists() {
                Ok(exists) => exists,
                // A folder that may not be entered must not pass for one without data. Reading
                // the file then gives the error.
                Err(error) => error.kind() == std::io::ErrorKind::PermissionDenied,
            };
            exists.then(Arc::default)
        })
    }

    /// The files that match.
    pub(crate) fn glob(&self, pattern: &str) -> Result<Arc<[Str]>> {
        self.globs.get(pattern, || {
            let paths = bunraku_system::glob(pattern)?;
            let files = paths.iter().filter(|path| !path.is_dir());
            Ok(files
                .map(|path| path.to_string_lossy().as_ref().into())
                .collect())
        })
    }
}

/// The most entries in a [`Memo`]. Facts go into paths, so without a limit a node could fill a
/// server's memory. What is not kept is read again.
const MEMO_LIMIT: usize = 500_000;
/// The longest key that a [`Memo`] keeps, in bytes.
const MEMO_KEY_LIMIT: usize = 4096;

/// Results by key, shared between threads.
pub(crate) struct Memo<T>(RwLock<Map<Str, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Clone> Memo<T> {
    /// The value for `key`. If two threads make it at once, both get the one that is stored first.
    pub fn get(&self, key: &str, make: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.read().get(key) {
            return known.clone();
        }
        let made = make();
        let mut all = self.0.write();
        if key.len() > MEMO_KEY_LIMIT || all.len() >= MEMO_LIMIT {
            return made;
        }
        all.entry(key.into()).or_insert(made).clone()
    }
}

impl<T: Clone> Memo<Result<T>> {
    /// As [`Self::get`], but a failure is not kept, since it may pass.
    pub fn get_or_try(&self, key: &str, make: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(known) = self.0.read().get(key) {
            return known.clone();
        }
        let made = make()?;
        self.get(key, || Ok(made))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_made_from_a_huge_fact_is_not_kept() {
        let memo = Memo::default();
        assert_eq!(memo.get("a", || 1), 1);
        assert_eq!(memo.get("a", || 2), 1);
        let huge = "x".repeat(MEMO_KEY_LIMIT + 1);
        assert_eq!(memo.get(&huge, || 3), 3);
        assert_eq!(memo.get(&huge, || 4), 4);
    }
}
