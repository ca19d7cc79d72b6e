//! One run: its project, inventory and connections, and the fan-out of an action over targets.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bunraku_base::{Log, Map, Result, Str, error};
use bunraku_compiler::{Compiler, Environment, EnvironmentOptions, Manifest, Node, Strictness};
use bunraku_value::{Hash, Value};
use parking_lot::{Mutex, MutexGuard};

use crate::failure::INTERRUPTED;
use crate::functions::{self, Context};
use crate::inventory::{Inventory, References, deep_merge};
use crate::project::read_hash;
use crate::transport::Connection;
use crate::{Event, Failure, Fallible, Operator, Outcome, Project, ResultSet, Target};

const DEFAULT_CONCURRENCY: usize = 100;

const INVALID_INVENTORY: &str = "bolt.inventory/validation-error";
/// How soon a wait notices that the run is stopped.
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(50);

pub struct SessionOptions {
    pub project: Project,
    /// Its settings, Ruby and native switch are used; its folders are replaced by the project's.
    pub environment: EnvironmentOptions,
    pub modulepath: Option<Vec<PathBuf>>,
    pub inventory: Option<PathBuf>,
    pub hiera_config: Option<PathBuf>,
    /// `transport`, and the options for each transport, from flags.
    pub config: Hash,
    pub concurrency: Option<usize>,
    /// Whether a target may get more than one command, so that its connection is worth keeping.
    pub keeps_connections: bool,
    /// Set from outside to stop the run.
    pub stop: Arc<AtomicBool>,
    pub operator: Arc<dyn Operator>,
    pub log: Arc<dyn Log>,
}

/// A program to send to targets.
pub(crate) struct Binary {
    /// SHA-256, in hexadecimal.
    pub digest: String,
    pub bytes: Vec<u8>,
}

fn read_inventory(options: &SessionOptions) -> Fallible<Inventory> {
    let project = &options.project;
    let file = match &options.inventory {
        Some(file) if !file.is_file() => {
            let message = format!("the inventory {} does not exist", file.display());
            return Err(Failure::new("bolt/file-error", message));
        }
        Some(file) => file.clone(),
        None => project.path("inventoryfile", "inventory.yaml"),
    };
    let configured = project
        .settings
        .get_str("inventory-config")
        .and_then(Value::as_hash);
    let defaults = deep_merge(&configured.cloned().unwrap_or_default(), &options.config);
    let references = References::new(options.operator.clone());
    read_hash(&file)
        .and_then(|data| Inventory::new(&data, defaults, references))
        .map_err(|error| Failure::of(INVALID_INVENTORY, error.context(file.display())))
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
    /// The threads of `background`, which must end before the run does.
    pub(crate) futures: Mutex<Vec<Arc<functions::Future>>>,
    inventory: Mutex<Inventory>,
    connections: Mutex<Map<Str, Arc<Connection>>>,
    concurrency: usize,
    keeps_connections: bool,
    /// For sockets and keys.
    private: OnceLock<std::io::Result<tempfile::TempDir>>,
    /// How many connections there have been. Each names its files by its number.
    opened: AtomicUsize,
    /// For [`Session::finished_steps`].
    finished: Mutex<Vec<String>>,
}

impl Session {
    pub fn new(options: SessionOptions) -> Fallible<Arc<Self>> {
        let inventory = read_inventory(&options)?;
        let project = options.project;
        let shared = EnvironmentOptions {
            name: "bolt".into(),
            folder: project.folder.join(".no-environment"),
            project: project.name().map(|name| (name, project.folder.clone())),
            modulepath: Some(project.modulepath(options.modulepath)),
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
        Ok(Arc::new(Self {
            inventory: Mutex::new(inventory),
            for_plans: Environment::new(EnvironmentOptions {
                tasks: true,
                ..shared
            })?,
            for_catalogs: Environment::new(for_catalogs)?,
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
            futures: Mutex::default(),
            connections: Mutex::default(),
            private: OnceLock::new(),
            opened: AtomicUsize::new(0),
            finished: Mutex::default(),
        }))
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

    pub fn modulepath(&self) -> &[PathBuf] {
        &self.for_plans.modulepath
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
        let private = self
            .private
            .get_or_init(|| bunraku_system::private_temporary_folder("bunraku."));
        let folder = private
            .as_ref()
            .map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
        let stem = folder
            .path()
            .join(self.opened.fetch_add(1, Ordering::Relaxed).to_string());
        let connection = Arc::new(Connection::new(options, &stem, self.keeps_connections)?);
        if let Some(mut closing) = connections
            .insert(target.name.clone(), connection.clone())
            .and_then(|old| old.close())
        {
            closing.wait().ok();
        }
        Ok(connection)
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

    /// Each step so far, with the targets on which it came to its end.
    pub fn finished_steps(&self) -> Vec<String> {
        self.finished.lock().clone()
    }

    /// Runs `work` for many targets at once. The results are in the targets' order.
    pub(crate) fn on_each(
        &self,
        description: &str,
        targets: &[Arc<Target>],
        is_quiet: bool,
        work: &(dyn Fn(&Arc<Target>) -> Outcome + Sync),
    ) -> ResultSet {
        let start = Instant::now();
        let next = AtomicUsize::new(0);
        let done = Mutex::new(Vec::with_capacity(targets.len()));
        if !is_quiet {
            self.operator.tell(Event::StepStarted(description, targets));
        }
        let worker = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(target) = targets.get(index) else {
                    return;
                };
                self.operator.tell(Event::TargetStarted(target));
                let outcome = Arc::new(work(target));
                let mut done = done.lock();
                self.operator.tell(Event::TargetFinished(
                    &outcome,
                    done.len() + 1,
                    targets.len(),
                ));
                done.push((index, outcome));
            }
        };
        std::thread::scope(|scope| {
            // A thread that cannot start leaves its share to the others.
            for _ in 1..targets.len().min(self.concurrency) {
                let _ = std::thread::Builder::new().spawn_scoped(scope, worker);
            }
            worker();
        });
        let mut done = done.into_inner();
        done.sort_by_key(|(index, _)| *index);
        let results = ResultSet(done.into_iter().map(|(_, outcome)| outcome).collect());
        self.note_finished(description, &results);
        if !is_quiet {
            self.operator
                .tell(Event::StepFinished(description, &results, start.elapsed()));
        }
        results
    }

    fn note_finished(&self, description: &str, results: &ResultSet) {
        let is_interrupted = |outcome: &Outcome| {
            outcome
                .failure()
                .is_some_and(|failure| failure.kind == INTERRUPTED)
        };
        let ended = results.0.iter().filter(|outcome| !is_interrupted(outcome));
        let names: Vec<_> = ended.map(|outcome| outcome.target.safe_name()).collect();
        if !names.is_empty() {
            let step = format!("{description} on {}", names.join(", "));
            self.finished.lock().push(step);
        }
    }

    /// Waits for what still runs in the background, and ends the connections.
    pub fn close(&self) {
        // The lock is not held while it waits, since a future may start another.
        while let Some(future) = { self.futures.lock().pop() } {
            future.finish_unwatched(&*self.log);
        }
        let closing: Vec<_> = self
            .connections
            .lock()
            .drain()
            .filter_map(|(_, connection)| connection.close())
            .collect();
        for mut process in closing {
            process.wait().ok();
        }
        if let Some(Ok(folder)) = self.private.get() {
            std::fs::remove_dir_all(folder.path()).ok();
        }
    }
}
