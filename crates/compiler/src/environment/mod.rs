//! An environment: a snapshot of code and data that any number of compiles share.
//!
//! Each file is read when a compile first needs it, and what is made of it is kept in a [`Memo`]
//! for all later ones. `conf` reads `environment.conf`, `modules` lists the modules, and `files`
//! says which file a name belongs in.

mod conf;
mod files;
mod memo;
mod modules;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bunraku_base::{Log, Result, Source, Str, bail, error};
use bunraku_catalog::schema::TypeSchema;
use bunraku_settings::Settings;
use bunraku_syntax::ast::{Expr, Template};
use bunraku_syntax::{Parsed, Strictness};
use bunraku_system::{Command, Isolation, Streams};
use bunraku_value::{Type, Value};
use parking_lot::Mutex;

pub(crate) use files::CodeFolder;
pub use files::manifests_under;
pub(crate) use memo::Memo;
pub use modules::{Modules, PluginKind};

use crate::function::{Function, Library};
use crate::load::Code;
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

/// One parsed manifest.
pub(crate) struct Unit {
    pub source: Arc<Source>,
    pub body: Vec<Expr>,
    pub definitions: Vec<Arc<Code>>,
}

pub struct Environment {
    pub options: EnvironmentOptions,
    pub modulepath: Vec<PathBuf>,
    pub manifest: Manifest,
    /// The command that gives catalogs their version.
    pub config_version: Option<String>,
    /// No other environment of this process has the same.
    pub(crate) serial: usize,
    conf: conf::Conf,
    modules: OnceLock<Modules>,
    main: OnceLock<Result<Vec<Arc<Unit>>>>,
    units: Memo<OsString, Result<Option<Arc<Unit>>>>,
    templates: Memo<OsString, Result<Arc<Template>>>,
    pub(crate) erb_files: Memo<OsString, Result<Arc<crate::erb::ErbFile>>>,
    /// The template files that have been found.
    pub(crate) template_paths: Memo<Str, PathBuf>,
    /// Large files that functions load, each with its text.
    pub(crate) data_files: Memo<Str, (Str, Value)>,
    pub(crate) functions: Memo<Str, Function>,
    pub(crate) types: Memo<Str, Type>,
    pub(crate) schemas: Memo<Str, Option<Arc<TypeSchema>>>,
    pub(crate) descriptions: Memo<Str, Option<&'static bunraku_types::Description>>,
    pub(crate) hosts: HostPool,
    /// What a plugin has first redefined of Ruby's own methods.
    pub(crate) ruby_patch: OnceLock<String>,
    pub(crate) type_cache: OnceLock<Option<Mutex<TypeCache>>>,
    pub(crate) hiera: Arc<bunraku_hiera::Store>,
}

impl Environment {
    /// Reads `environment.conf`. Everything else is read when a compile first needs it.
    pub fn new(options: EnvironmentOptions) -> Result<Arc<Self>> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let conf = conf::Conf::read(&options.folder, &options.settings)?;
        let default_modulepath = || {
            let mut folders = vec![options.folder.join("modules")];
            folders.extend_from_slice(&options.basemodulepath);
            folders
        };
        let modulepath = options
            .modulepath
            .clone()
            .or_else(|| conf.paths("modulepath"))
            .unwrap_or_else(default_modulepath);
        let manifest = options.manifest.clone().unwrap_or_else(|| {
            let default = options.folder.join(&options.default_manifest);
            Manifest::Path(
                conf.path("manifest")
                    .unwrap_or(default.components().collect()),
            )
        });
        // An empty setting gives the folder itself, and means none.
        let config_version = conf
            .path("config_version")
            .filter(|command| *command != options.folder);
        Ok(Arc::new(Self {
            hiera: crate::lookup::store(&options, conf.text("environment_data_provider")),
            config_version: config_version.map(|command| command.to_string_lossy().into_owned()),
            options,
            modulepath,
            manifest,
            serial: COUNT.fetch_add(1, Ordering::Relaxed),
            conf,
            modules: OnceLock::new(),
            main: OnceLock::new(),
            units: Memo::default(),
            templates: Memo::default(),
            erb_files: Memo::default(),
            functions: Memo::default(),
            types: Memo::default(),
            schemas: Memo::default(),
            template_paths: Memo::default(),
            data_files: Memo::default(),
            descriptions: Memo::default(),
            hosts: HostPool::default(),
            ruby_patch: OnceLock::new(),
            type_cache: OnceLock::new(),
        }))
    }

    pub fn name(&self) -> &Str {
        &self.options.name
    }

    /// A setting of `environment.conf`, as written there.
    pub fn own_setting(&self, name: &str) -> Option<&str> {
        self.conf.text(name)
    }

    /// The output of the `config_version` command, or else the time.
    pub(crate) fn catalog_version(&self) -> Result<Value> {
        let Some(line) = &self.config_version else {
            let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
            return Ok(Value::Int(now.as_secs() as i64));
        };
        let output = Command::shell(line)
            .environment(bunraku_system::Environment::Inherited)
            .isolation(Isolation::None)
            .streams(Streams::Separate)
            .try_execute()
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
            )
        })
    }

    pub(crate) fn syntax(&self) -> bunraku_syntax::Options {
        bunraku_syntax::Options {
            strict: self.options.strict,
            tasks: self.options.tasks,
        }
    }

    /// The files of the main manifest, in order.
    pub(crate) fn main_units(&self, log: &dyn Log) -> Result<&[Arc<Unit>]> {
        let units = self.main.get_or_init(|| match &self.manifest {
            Manifest::None => Ok(Vec::new()),
            Manifest::Text(source) => Ok(vec![self.parse(source, None, log)?]),
            Manifest::Path(path) => manifests_under(path)?
                .iter()
                .map(|file| self.parse(&Source::read(file)?, None, log))
                .collect(),
        });
        units.as_deref().map_err(Clone::clone)
    }

    /// The file at `path`, if it exists. By its place in a module, it is for the name `namespace`.
    pub(crate) fn unit(
        &self,
        path: &Path,
        namespace: &str,
        log: &dyn Log,
    ) -> Result<Option<Arc<Unit>>> {
        self.units.get_or(path.as_os_str(), || {
            if !path.is_file() {
                return Ok(None);
            }
            self.parse(&Source::read(path)?, Some(namespace), log)
                .map(Some)
        })
    }

    fn parse(
        &self,
        source: &Arc<Source>,
        namespace: Option<&str>,
        log: &dyn Log,
    ) -> Result<Arc<Unit>> {
        let program = reported(bunraku_syntax::parse_manifest(source, self.syntax())?, log);
        if let Some(namespace) = namespace {
            bunraku_syntax::check_module_file(&program, namespace)?;
        }
        let module = Str::from(
            namespace
                .and_then(|name| name.split("::").next())
                .unwrap_or_default(),
        );
        let definitions = program
            .definitions
            .into_iter()
            .map(|definition| Code::new(definition, module.clone()));
        Ok(Arc::new(Unit {
            source: program.source,
            body: program.body,
            definitions: definitions.collect(),
        }))
    }

    pub(crate) fn template(&self, path: &Path, log: &dyn Log) -> Result<Arc<Template>> {
        self.templates.get_or(path.as_os_str(), || {
            self.parse_template(&Source::read(path)?, log)
        })
    }

    pub(crate) fn parse_template(
        &self,
        source: &Arc<Source>,
        log: &dyn Log,
    ) -> Result<Arc<Template>> {
        let parsed = bunraku_syntax::parse_template(source, self.syntax())?;
        Ok(Arc::new(reported(parsed, log)))
    }
}

/// Logs the parser's warnings, and gives the tree.
fn reported<T>(parsed: Parsed<T>, log: &dyn Log) -> T {
    for warning in parsed.warnings {
        log.warn(warning);
    }
    parsed.tree
}
