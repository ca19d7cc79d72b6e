//! An environment: a snapshot of code and data that any number of compiles share.
//!
//! Each file is read when a compile first needs it, and what is made of it is kept in a [`Memo`]
//! for all later ones. `conf` reads `environment.conf`, `modules` lists the modules, `files` says
//! which file a name belongs in, and `units` parses it. All code is read through one [`Watch`], by
//! which a server knows when it needs the next snapshot: see `succession`.

mod conf;
mod files;
mod memo;
mod modules;
mod succession;
mod swaps;
mod units;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bunraku_base::{Result, Source, Str, bail, error};
use bunraku_catalog::schema::TypeSchema;
use bunraku_settings::Settings;
use bunraku_syntax::Strictness;
use bunraku_system::{Command, Isolation, Release, Streams, Watch};
use bunraku_value::{Type, Value};
use parking_lot::Mutex;

pub(crate) use files::CodeFolder;
pub use files::manifests_under;
pub(crate) use memo::Memo;
pub use modules::{Modules, PluginKind};
use succession::{Heritage, Templates};
pub(crate) use units::Unit;

use crate::Interruption;
use crate::function::{Function, Library};
use crate::ruby::{HostPool, TypeCache};

/// The code that a compile starts from.
#[derive(Clone)]
pub enum Manifest {
    /// A file, or a folder of them.
    Path(PathBuf),
    Text(Arc<Source>),
    None,
}

/// Everything that decides what an environment is.
#[derive(Clone)]
pub struct EnvironmentOptions {
    pub name: Str,
    /// It need not exist.
    pub folder: PathBuf,
    /// The link that leads to `folder`, if a catalog is to name its manifests by that.
    pub reported_folder: Option<PathBuf>,
    /// Replaces the environment's own modulepath.
    pub modulepath: Option<Vec<PathBuf>>,
    pub basemodulepath: Vec<PathBuf>,
    /// Modules that came with Puppet. They stand last on any modulepath.
    pub vendored_modules: Option<PathBuf>,
    /// Replaces the environment's own main manifest.
    pub manifest: Option<Manifest>,
    /// Relative to `folder`, unless it is absolute.
    pub default_manifest: PathBuf,
    pub hiera_config: Option<PathBuf>,
    /// A module outside the modulepath, which hides any other of its name.
    pub project: Option<(Str, PathBuf)>,
    /// The code is that of plans, and makes no catalog.
    pub tasks: bool,
    /// It is a server's. Its files are watched, and each program gets a process group of its own.
    pub is_served: bool,
    /// Data and templates may change between compiles, and Ruby's methods may be stubbed.
    pub runs_specs: bool,
    pub strict: Strictness,
    pub strict_variables: bool,
    /// Whether twins and in-process ERB may stand in for Ruby.
    pub native: bool,
    /// The Ruby that runs plugins, if it is not to be found.
    pub ruby: Option<PathBuf>,
    pub plugin_timeout: Option<Duration>,
    /// Folders of plugins outside the modules, such as those that an agent has synced.
    pub libraries: Vec<PathBuf>,
    /// The folder in which what Ruby says of resource types is kept for later processes.
    pub plugin_cache: Option<PathBuf>,
    /// Results that compiles share, in this environment and in any other that is given the same.
    pub call_results: Option<Arc<crate::CallResults>>,
    pub library: Library,
    /// For `$settings::name`, `environment.conf` and plugins.
    pub settings: Arc<Settings>,
}

pub struct Environment {
    pub options: EnvironmentOptions,
    pub modulepath: Vec<PathBuf>,
    pub manifest: Manifest,
    /// The command that gives catalogs their version.
    pub config_version: Option<String>,
    /// No other environment of this process has the same.
    pub(crate) serial: usize,
    /// All code is read through it.
    pub(crate) files: Arc<Watch>,
    conf: conf::Conf,
    modules: OnceLock<Modules>,
    main: OnceLock<Result<Arc<[Arc<Unit>]>>>,
    /// For each [`CodeFolder`], by the name that they were looked for under.
    units: [Memo<Str, units::FoundUnit>; 3],
    pub(crate) templates: Arc<Templates>,
    pub(crate) heritage: Arc<Heritage>,
    pub(crate) functions: Memo<Str, Function>,
    pub(crate) types: Memo<Str, Type>,
    pub(crate) schemas: Memo<Str, Option<Arc<TypeSchema>>>,
    pub(crate) descriptions: Memo<Str, Option<&'static bunraku_types::Description>>,
    pub(crate) hosts: Arc<HostPool>,
    pub(crate) type_cache: OnceLock<Option<Mutex<TypeCache>>>,
    pub(crate) hiera: Arc<bunraku_hiera::Store>,
    /// How many resources the latest compile declared. The next starts with room for as many.
    pub(crate) last_size: AtomicUsize,
}

impl Environment {
    /// Reads `environment.conf`. Everything else is read when a compile first needs it.
    pub fn new(options: EnvironmentOptions) -> Result<Arc<Self>> {
        Self::unread(options).map(Arc::new)
    }

    fn unread(options: EnvironmentOptions) -> Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let files = Arc::new(if options.is_served {
            Watch::new(Release::of(&options.folder))
        } else {
            Watch::default()
        });
        let data_model = if options.runs_specs {
            Watch::new(Release::default())
        } else {
            files.blank()
        };
        let conf = conf::Conf::read(&options.folder, &options.settings, &files)?;
        let default_modulepath = || {
            let mut folders = vec![options.folder.join("modules")];
            folders.extend_from_slice(&options.basemodulepath);
            folders
        };
        let modulepath = options
            .modulepath
            .clone()
            .or_else(|| conf.paths("modulepath", &files))
            .unwrap_or_else(default_modulepath);
        let manifest = options.manifest.clone().unwrap_or_else(|| {
            let default = || conf.absolute(&options.default_manifest);
            Manifest::Path(conf.path("manifest").unwrap_or_else(default))
        });
        let config_version = conf
            .text("config_version")
            .filter(|command| !command.is_empty())
            .map(|command| conf.command(command));
        Ok(Self {
            hiera: crate::lookup::store(
                &options,
                conf.text("environment_data_provider"),
                &data_model,
            ),
            config_version,
            options,
            modulepath,
            manifest,
            serial: COUNT.fetch_add(1, Ordering::Relaxed),
            conf,
            modules: OnceLock::new(),
            main: OnceLock::new(),
            units: Default::default(),
            templates: Arc::new(Templates::new(&data_model)),
            heritage: Arc::default(),
            functions: Memo::default(),
            types: Memo::default(),
            schemas: Memo::default(),
            descriptions: Memo::default(),
            hosts: Arc::new(HostPool::new(files.blank())),
            type_cache: OnceLock::new(),
            last_size: AtomicUsize::new(0),
            files,
        })
    }

    pub fn name(&self) -> &Str {
        &self.options.name
    }

    /// A setting of `environment.conf`, as written there.
    pub fn own_setting(&self, name: &str) -> Option<&str> {
        self.conf.text(name)
    }

    /// The output of the `config_version` command, or else the time.
    pub(crate) fn catalog_version(&self, interruption: &Interruption) -> Result<Value> {
        let Some(line) = &self.config_version else {
            let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
            return Ok(Value::Int(now.as_secs() as i64));
        };
        let command = Command::shell(line)
            .environment(bunraku_system::Environment::Inherited)
            .streams(Streams::Separate);
        let output = interruption
            .execute(command)
            .map_err(|cause| error!("cannot run config_version '{line}': {cause}"))?;
        if !output.is_success() {
            bail!(
                "config_version '{line}' failed: {}",
                output.error_text().trim()
            );
        }
        Ok(output.text().trim().into())
    }

    pub fn modules(&self) -> &Modules {
        self.modules.get_or_init(|| {
            Modules::find(
                self.options.project.clone(),
                self.modulepath.iter().chain(&self.options.vendored_modules),
                self.files.clone(),
            )
        })
    }

    /// Has a second thread list the modules' plugins, while the first compile starts.
    pub fn list_plugins_ahead(self: &Arc<Self>) {
        if self.modules().has_much_to_list() {
            let environment = self.clone();
            // If it can't start, the compile lists what it needs.
            let _ = std::thread::Builder::new().spawn(move || environment.modules().list_plugins());
        }
    }

    /// On a terminal, Ctrl-C must reach a compile's programs. A server must end them by itself.
    pub(crate) fn isolation(&self) -> Isolation {
        if self.options.is_served {
            Isolation::ProcessGroup
        } else {
            Isolation::None
        }
    }
}
