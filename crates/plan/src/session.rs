//! One run: its project, inventory and connections.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, Log, Map, OrderedSet, Result, Str, error};
use bunraku_compiler::{Compiler, Environment, EnvironmentOptions, Manifest, Node, Strictness};
use bunraku_value::{Hash, Value, hash};
use parking_lot::{Mutex, MutexGuard};

use crate::actions::{Binary, Glibc};
use crate::bundled::Bundled;
use crate::failure::INTERRUPTED;
use crate::functions::{self, Context};
use crate::inventory::{AGENT_RUBY, Agent, Inventory, read_inventory};
use crate::transport::{self, Connection};
use crate::{Failure, Fallible, Operator, Project, Target};

const DEFAULT_CONCURRENCY: usize = 100;

const INVALID_INVENTORY: &str = "bolt.inventory/validation-error";
/// How soon a wait notices that the run is stopped.
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// Gives `$trusted['external']` for the name of a target.
pub type TrustedData = Box<dyn Fn(&str) -> Result<Value> + Send + Sync>;

pub struct SessionOptions {
    pub project: Project,
    /// Its settings, Ruby and native switch are used; its folders are replaced by the project's.
    pub environment: EnvironmentOptions,
    pub modulepath: Option<Vec<PathBuf>>,
    pub inventory: Option<PathBuf>,
    /// False for a command that needs no targets, so that no plugin runs for them.
    pub reads_inventory: bool,
    pub hiera_config: Option<PathBuf>,
    /// `transport`, and the options for each transport, from flags.
    pub config: Hash,
    pub concurrency: Option<usize>,
    /// Whether a target may get more than one command, so that its connection is worth keeping.
    pub keeps_connections: bool,
    /// Only what supports noop runs, and is told to change nothing.
    pub noop: bool,
    /// The operator is told each line that a program prints.
    pub streams: bool,
    pub trusted_data: Option<TrustedData>,
    /// Set from outside to stop the run.
    pub stop: Arc<AtomicBool>,
    pub operator: Arc<dyn Operator>,
    pub log: Arc<dyn Log>,
}

/// What all threads of one run share.
pub struct Session {
    pub project: Project,
    pub(crate) operator: Arc<dyn Operator>,
    pub(crate) log: Arc<dyn Log>,
    pub(crate) stop: Arc<AtomicBool>,
    pub(crate) for_plans: Arc<Environment>,
    /// The same code, for `apply` blocks.
    pub(crate) for_catalogs: Arc<Environment>,
    /// Each binary that has been sent to a target.
    pub(crate) binaries: Mutex<Map<PathBuf, Arc<Binary>>>,
    /// Read when the first target needs it.
    pub(crate) glibc: OnceLock<Result<Glibc>>,
    /// The threads of `background`, which must end before the run does.
    pub(crate) futures: Mutex<Vec<Arc<functions::Future>>>,
    pub(crate) bundled: Bundled,
    /// Each plugin's, with their references resolved.
    pub(crate) plugin_settings: Mutex<Map<Str, Hash>>,
    pub(crate) noop: bool,
    /// For [`Session::left_out_steps`].
    pub(crate) left_out: Mutex<Vec<String>>,
    pub(crate) streams: bool,
    trusted_data: Option<TrustedData>,
    /// The Ruby of this machine.
    ruby: OnceLock<Option<PathBuf>>,
    warned: Mutex<OrderedSet<String>>,
    inventory: Mutex<Inventory>,
    connections: Mutex<Map<Str, Arc<Connection>>>,
    pub(crate) concurrency: usize,
    keeps_connections: bool,
    /// For sockets and keys.
    private_folder: OnceLock<std::io::Result<tempfile::TempDir>>,
    /// How many connections there have been. Each names its files by its number.
    opened: AtomicUsize,
    /// For [`Session::finished_steps`].
    pub(crate) finished: Mutex<Vec<String>>,
}

impl Session {
    pub fn new(options: SessionOptions) -> Fallible<Arc<Self>> {
        let project = options.project;
        let (inventory, origin) = read_inventory(options.inventory.as_deref(), &project)?;
        let bundled = Bundled::unpack()?;
        let mut modulepath = project.modulepath(options.modulepath);
        modulepath.push(bundled.modules());
        let shared = EnvironmentOptions {
            name: "bolt".into(),
            folder: project.folder.join(".no-environment"),
            project: project.name().map(|name| (name, project.folder.clone())),
            modulepath: Some(modulepath),
            libraries: vec![bundled.ruby_interface()],
            manifest: Some(Manifest::None),
            hiera_config: Some(
                options
                    .hiera_config
                    .unwrap_or_else(|| project.path("hiera-config", "hiera.yaml")),
            ),
            library: functions::LIBRARY,
            ..options.environment
        };
        let for_catalogs = EnvironmentOptions {
            name: "bolt_catalog".into(),
            strict: Strictness::Warning,
            strict_variables: false,
            ..shared.clone()
        };
        let configured = project
            .settings
            .get_str("concurrency")
            .and_then(Value::as_int)
            .and_then(|count| usize::try_from(count).ok());
        let for_plans = Environment::new(EnvironmentOptions {
            tasks: true,
            ..shared
        })?;
        let for_catalogs = Environment::new(for_catalogs)?;
        let setting = |name| project.settings.get_str(name).cloned();
        let defaults = [
            hash! { "config" => options.config },
            hash! {
                "config" => setting("inventory-config"),
                "plugin_hooks" => setting("plugin-hooks"),
            },
        ];
        let session = Arc::new_cyclic(|session| Self {
            inventory: Mutex::new(Inventory::new(defaults, session.clone())),
            for_plans,
            for_catalogs,
            bundled,
            noop: options.noop,
            streams: options.streams,
            trusted_data: options.trusted_data,
            plugin_settings: Mutex::default(),
            left_out: Mutex::default(),
            ruby: OnceLock::new(),
            warned: Mutex::default(),
            concurrency: options
                .concurrency
                .or(configured)
                .unwrap_or(DEFAULT_CONCURRENCY)
                .max(1),
            keeps_connections: options.keeps_connections,
            project,
            operator: options.operator,
            log: options.log,
            stop: options.stop,
            binaries: Mutex::default(),
            glibc: OnceLock::new(),
            futures: Mutex::default(),
            connections: Mutex::default(),
            private_folder: OnceLock::new(),
            opened: AtomicUsize::new(0),
            finished: Mutex::default(),
        });
        if options.reads_inventory {
            let loaded = session.inventory().load(inventory);
            loaded.map_err(|error| Failure::of(INVALID_INVENTORY, error.context(origin)))?;
        }
        Ok(session)
    }

    pub(crate) fn warn_once(&self, warning: Diagnostic) {
        if self.warned.lock().insert(warning.message().into()) {
            self.log.warn(warning);
        }
    }

    /// The Ruby that runs the tasks of a target with these options, if that is this machine.
    pub(crate) fn ruby_for(&self, options: &Hash) -> Option<&Path> {
        let is_local = options.get_str("transport").and_then(Value::as_str) == Some("local");
        if !is_local || transport::options::is_off(options, "bundled-ruby") {
            return None;
        }
        let find = || bunraku_ruby::find_ruby(self.for_plans.options.ruby.as_deref());
        self.ruby.get_or_init(find).as_deref()
    }

    /// Bolt lends this machine its own Ruby, and so the feature `puppet-agent`.
    pub(crate) fn note_local_agent(&self, target: &Target) {
        let agent = match self.ruby_for(&target.options()) {
            Some(ruby) if ruby == Path::new(AGENT_RUBY) => Agent::Installed,
            Some(_) => Agent::Pretended,
            None => Agent::Unknown,
        };
        target.state().agent = agent;
    }

    pub(crate) fn inventory(&self) -> MutexGuard<'_, Inventory> {
        self.inventory.lock()
    }

    pub fn targets(&self, spec: &Value) -> Fallible<Vec<Arc<Target>>> {
        self.inventory()
            .targets(spec)
            .map_err(|error| Failure::of(INVALID_INVENTORY, error))
    }

    /// A target as `inventory show --detail` prints it.
    pub fn describe(&self, target: &Target) -> Hash {
        let inventory = self.inventory();
        let mut description = target.describe();
        description.insert(
            "alias",
            Value::from_iter(inventory.aliases_of(&target.name)),
        );
        description.insert(
            "groups",
            Value::from_iter(inventory.groups_of(&target.name)),
        );
        description
    }

    /// Without the folder of the bundled modules.
    pub fn modulepath(&self) -> &[PathBuf] {
        let folders = self.for_plans.modulepath.split_last();
        folders.map_or(&[], |(_bundled, own)| own)
    }

    pub fn bundled_modules(&self) -> PathBuf {
        self.bundled.modules()
    }

    pub fn is_in_inventory(&self, target: &Target) -> bool {
        self.inventory().lists(&target.name)
    }

    pub fn group_names(&self) -> Vec<Str> {
        self.inventory().group_names()
    }

    /// Evaluates plan code.
    pub fn compiler(self: &Arc<Self>) -> Result<Compiler> {
        let mut compiler =
            Compiler::new(self.for_plans.clone(), Node::default(), self.log.clone())?;
        Context::for_plan(self).install(&mut compiler);
        Ok(compiler)
    }

    /// Evaluates catalog code for a target. Its facts come before `variables`, and those before its
    /// own.
    pub fn compiler_for(self: &Arc<Self>, target: &Target, variables: &Hash) -> Result<Compiler> {
        let data = target.data();
        let mut node = Node::local(&target.name, data.facts);
        if let Some(trusted_data) = &self.trusted_data {
            node.trusted.insert("external", trusted_data(&target.name)?);
        }
        let all = data
            .vars
            .iter()
            .chain(variables.iter())
            .filter(|(name, _)| !node.facts.contains_key(*name));
        node.classification.parameters = all
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        let mut compiler = Compiler::new(self.for_catalogs.clone(), node, self.log.clone())?;
        Context::for_catalog(self).install(&mut compiler);
        Ok(compiler)
    }

    /// The same one for as long as the target's options stay the same.
    pub(crate) fn connection(&self, target: &Target) -> Fallible<Arc<Connection>> {
        let options = target.options();
        let mut connections = self.connections.lock();
        if let Some(known) = connections
            .get(&target.name)
            .filter(|known| known.options == options)
        {
            return Ok(known.clone());
        }
        let warnings = transport::options::check(&options);
        for warning in warnings.map_err(|error| Failure::of("bolt/validation-error", error))? {
            self.warn_once(warning);
        }
        let stem = self.next_file_stem()?;
        let connection = Arc::new(Connection::new(
            options,
            &stem,
            &self.project,
            self.keeps_connections,
        )?);
        let former = connections.insert(target.name.clone(), connection.clone());
        close_all(former);
        Ok(connection)
    }

    /// What the paths of a new connection's files start with.
    fn next_file_stem(&self) -> Result<PathBuf> {
        let folder = self
            .private_folder
            .get_or_init(|| bunraku_system::private_temporary_folder("bunraku."));
        let folder = folder
            .as_ref()
            .map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
        let number = self.opened.fetch_add(1, Ordering::Relaxed);
        Ok(folder.path().join(number.to_string()))
    }

    pub(crate) fn check_not_stopped(&self) -> Fallible<()> {
        if self.is_stopped() {
            Err(Failure::new(INTERRUPTED, "interrupted"))
        } else {
            Ok(())
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub(crate) fn sleep(&self, time: Duration) -> Fallible<()> {
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed())
            && !self.is_stopped()
        {
            std::thread::sleep(left.min(STOP_CHECK_INTERVAL));
        }
        self.check_not_stopped()
    }

    pub fn wait_for_background(&self) {
        // Each stays listed until all have ended, since one that runs may still call `wait` for
        // those that it has started. The lock is not held meanwhile, so that it can.
        for index in 0.. {
            let Some(future) = self.futures.lock().get(index).cloned() else {
                break;
            };
            future.join();
        }
        for future in self.futures.lock().drain(..) {
            future.warn_of_unheard_failure(&*self.log);
        }
    }

    /// Waits for what still runs in the background, and ends the connections.
    pub fn close(&self) {
        self.wait_for_background();
        let connections = std::mem::take(&mut *self.connections.lock());
        close_all(connections.into_values());
        if let Some(Ok(folder)) = self.private_folder.get() {
            // Now, since a thread may keep the session from being dropped.
            let _ = std::fs::remove_dir_all(folder.path());
        }
    }
}

/// Ends them side by side. A failure does no harm, since ssh ends an idle connection by itself.
fn close_all(connections: impl IntoIterator<Item = Arc<Connection>>) {
    let mut closing = Vec::new();
    for connection in connections {
        closing.extend(connection.close());
    }
    for mut process in closing {
        let _ = process.wait();
    }
}
