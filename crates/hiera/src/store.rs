//! The files of one environment, shared by all compiles. A server reads each again when it changes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bunraku_base::{Diagnostic, Result, Str};
use bunraku_system::{Kept, Presence, Watch};

use crate::backend::eyaml::Keys;
use crate::backend::{Data, Format};
use crate::config::{self, Config, Tier};

/// Where the two outer layers are.
#[derive(Clone, Debug, Default, PartialEq)]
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
pub struct Store {
    pub setup: Setup,
    pub(crate) keys: Keys,
    /// It reads nothing itself, and says how files are read.
    model: Watch,
    configs: Kept<Result<Option<Arc<Config>>>>,
    files: Kept<Option<Arc<File>>>,
    globs: Kept<Result<Arc<[Str]>>>,
}

/// A file that exists, with its data in each [`Format`] that it has been read as.
pub(crate) struct File {
    watch: Arc<Watch>,
    forms: [OnceLock<Result<Arc<Data>>>; 3],
}

impl File {
    pub fn data(&self, path: &str, format: Format) -> Result<&Arc<Data>> {
        let read = || {
            format
                .read(path, &self.watch)
                .map(Arc::new)
                .map_err(with_place_in_message)
        };
        let data = self.forms[format as usize].get_or_init(read);
        data.as_ref().map_err(Diagnostic::clone)
    }
}

/// Moves an error's location into its text, so that the manifest that asked can be its location.
fn with_place_in_message(error: Diagnostic) -> Diagnostic {
    Diagnostic::new(error.to_string())
}

/// A folder that may not be entered must not pass for one without data. Reading the file then gives
/// the error.
fn may_exist(presence: Presence) -> bool {
    presence != Presence::Missing
}

impl Store {
    pub fn new(setup: Setup, model: &Watch) -> Self {
        Self {
            setup,
            keys: Keys::new(model),
            model: model.blank(),
            configs: Kept::new(model),
            files: Kept::new(model),
            globs: Kept::new(model),
        }
    }

    pub(crate) fn config(&self, path: &Path, tier: &Tier) -> Result<Option<Arc<Config>>> {
        let key = format!("{tier}{}", path.display());
        self.configs.get(&key, |watch| {
            let config = config::read(path, tier, &self.setup, watch);
            Ok(config.map_err(with_place_in_message)?.map(Arc::new))
        })
    }

    /// `None` if there is no such file.
    pub(crate) fn file(&self, path: &str) -> Option<Arc<File>> {
        // A server has many nodes that lack a file, and would have to look for each again anyway.
        let located = self.model.release().locate(Path::new(path));
        if self.model.is_on() && !may_exist(Presence::of(&located)) {
            return None;
        }
        self.files.get(path, |watch| {
            may_exist(watch.presence(Path::new(path))).then(|| {
                let (watch, forms) = (watch.clone(), Default::default());
                Arc::new(File { watch, forms })
            })
        })
    }

    /// The files that match.
    pub(crate) fn glob(&self, pattern: &str) -> Result<Arc<[Str]>> {
        let release = self.model.release();
        let search = || {
            let paths = release.glob(pattern)?;
            let files = paths.iter().filter(|path| !release.locate(path).is_dir());
            Ok(files
                .map(|path| path.to_string_lossy().as_ref().into())
                .collect())
        };
        if self.model.is_on() {
            return search();
        }
        self.globs.get(pattern, |_| search())
    }
}
