//! One compile: its state, its phases in order, and what a command may ask of it.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bunraku_base::{Log, Result, Source, Str, error};
use bunraku_catalog::{Catalog, Reference, Resource};
use bunraku_hiera::{Found, Hiera, Request};
use bunraku_value::{Hash, Value};

use crate::costs::Costs;
use crate::eval::{Cursor, Guard};
use crate::function::{Block, Extension};
use crate::load::Loaded;
use crate::messages::Messages;
use crate::profile::{Profiler, Work};
use crate::resources::{Afterwards, Pending, ResourceTable, Store};

use crate::ruby::RubyState;
use crate::scope::{ScopeId, Scopes};
use crate::specs::Example;
use crate::template::Output;
use crate::{Environment, Flow, Interruption, Node, Profile, StoreReader, Unwind};

/// How many rounds of defined types may declare further ones.
const ROUND_LIMIT: usize = 1000;

pub struct Compiled {
    pub catalog: Catalog,
    /// What the node exports. They are in the catalog only if the node collects them too.
    pub exported: Vec<Resource>,
    /// What contains each export that is not in the catalog: the container, and then the export.
    pub export_edges: Vec<(Reference, Reference)>,
}

/// Owns all that one compile changes, on one thread. Each part keeps its own rules; the methods
/// here and in the other modules are the evaluation that needs several of them at once.
pub struct Compiler {
    pub(crate) environment: Arc<Environment>,
    pub(crate) node: Node,
    pub(crate) messages: Messages,

    pub(crate) loaded: Loaded,
    pub(crate) scopes: Scopes,
    pub(crate) resources: ResourceTable,
    pub(crate) pending: Pending,

    pub(crate) cursor: Cursor,
    pub(crate) guard: Guard,
    pub(crate) output: Output,
    pub(crate) foreseen: Hash,

    pub(crate) hiera: Rc<Hiera>,
    pub(crate) ruby: RubyState,
    pub(crate) store: Store,
    pub(crate) extension: Option<Rc<dyn Extension>>,

    pub(crate) example: Example,

    pub(crate) profiler: Profiler,
    pub(crate) costs: Costs,
    pub(crate) may_mix_releases: bool,
}

impl Compiler {
    /// Sets up the top scope. Functions, templates and lookups work from here on.
    pub fn new(environment: Arc<Environment>, node: Node, log: Arc<dyn Log>) -> Result<Self> {
        let hiera = if environment.options.tasks {
            Hiera::for_plan(environment.hiera.clone())
        } else {
            Hiera::new(environment.hiera.clone())
        };
        let interruption = Arc::new(Interruption::new(environment.isolation()));
        let mut compiler = Self {
            messages: Messages::new(log.clone(), environment.options.strict),
            loaded: Loaded::default(),
            scopes: Scopes::new(&environment, &node),
            resources: ResourceTable::with_capacity(environment.last_size.load(Ordering::Relaxed)),
            pending: Pending::default(),
            cursor: Cursor::default(),
            guard: Guard::new(interruption.clone()),
            output: Output::default(),
            foreseen: Hash::default(),
            hiera: Rc::new(hiera),
            ruby: RubyState::new(environment.clone(), log, interruption),
            store: Store::default(),
            extension: None,

            example: Example::default(),

            profiler: Profiler::default(),
            costs: Costs::default(),
            may_mix_releases: false,
            environment,
            node,
        };
        compiler.declare_roots()?;
        Ok(compiler)
    }

    /// With `collects`, as the setting storeconfigs has it, resources are exported and collected
    /// too.
    pub fn use_store(&mut self, store: Arc<dyn StoreReader>, collects: bool) {
        self.store = Store::new(store, collects);
    }

    pub fn use_extension(&mut self, extension: Rc<dyn Extension>) {
        self.extension = Some(extension);
    }

    /// For another thread, to end the compile.
    pub fn interruption(&self) -> Arc<Interruption> {
        self.guard.interruption.clone()
    }

    /// Starts to record where the time goes.
    pub fn start_profile(&mut self) {
        self.profiler.0 = Some(Profile::default());
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.profiler.0.as_ref()
    }

    /// What Ruby and programs have taken so far.
    pub fn costs(&self) -> &Costs {
        &self.costs
    }

    pub fn environment(&self) -> &Arc<Environment> {
        &self.environment
    }

    /// For explanations, and for keeping track of secrets.
    pub fn hiera(&self) -> Rc<Hiera> {
        self.hiera.clone()
    }

    /// Functions, templates and lookups still work afterwards.
    pub fn compile(&mut self) -> Result<Compiled> {
        self.compile_before(Afterwards::MoreCode)
    }

    /// The same but quicker, for a caller that runs no code afterwards.
    pub fn compile_only(&mut self) -> Result<Compiled> {
        self.compile_before(Afterwards::Nothing)
    }

    fn compile_before(&mut self, afterwards: Afterwards) -> Result<Compiled> {
        let compiled = self.run_phases(afterwards);
        if self.environment.config_version.is_some() {
            self.note_outside_work();
        }
        self.environment.save_type_cache(&*self.messages.log);
        compiled.map_err(Unwind::into_diagnostic)
    }

    fn run_phases(&mut self, afterwards: Afterwards) -> Flow<Compiled> {
        self.evaluate_main()?;
        self.evaluate_node()?;
        self.declare_classified()?;
        self.evaluate_generators()?;
        self.scopes.stale.check()?;
        Ok(self.finish(afterwards)?)
    }

    fn evaluate_main(&mut self) -> Flow<()> {
        let environment = self.environment.clone();
        let units = self.timed(Work::Loading, "main manifest", |this| {
            let log = &*this.messages.log;
            match &this.example.code {
                Some(source) => Ok([environment.parse(source, None, log)?].into()),
                None => environment.main_units(log),
            }
        })?;
        for unit in units.iter() {
            self.loaded.register(unit)?;
        }
        for unit in units.iter() {
            self.within(ScopeId::TOP, &unit.source, |this| this.block(&unit.body))?;
        }
        Ok(())
    }

    /// Collectors and defined types each give the other work, so they take turns until neither has.
    fn evaluate_generators(&mut self) -> Flow<()> {
        for _ in 0..=ROUND_LIMIT {
            let has_collected = self.evaluate_collectors()?;
            let has_evaluated = self.evaluate_waiting()?;
            if !has_collected && !has_evaluated {
                return Ok(());
            }
        }
        let last = self.resources.iter().last();
        let error =
            error!("defined types declare each other past the limit of {ROUND_LIMIT} levels");
        Err(error.at(last.and_then(|last| last.location.clone())).into())
    }

    /// The value of a piece of code, in the top scope.
    pub fn evaluate_source(&mut self, source: &Arc<Source>) -> Result<Value> {
        let program = bunraku_syntax::parse_manifest(source, self.environment.syntax())?.tree;
        self.within(ScopeId::TOP, source, |this| this.block(&program.body))
            .map_err(Unwind::into_diagnostic)
    }

    /// Sets a variable of the top scope.
    pub fn assign(&mut self, name: &Str, value: Value) -> Result<()> {
        self.scopes.assign(name, value)
    }

    /// Calls a function by its name, in the top scope.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<Value> {
        self.call_function(name, arguments, block)
            .map_err(Unwind::into_diagnostic)
    }

    /// What Hiera has for the first of `keys` that has a value.
    pub fn look_up(&mut self, keys: &[&str], request: &Request) -> Result<Option<Found>> {
        self.look_up_keys(keys, request)
            .map_err(Unwind::into_diagnostic)
    }

    pub fn render_epp_file(&mut self, path: &Path, arguments: &Hash) -> Result<Value> {
        self.epp_file(path, arguments)
            .map_err(Unwind::into_diagnostic)
    }

    pub fn render_epp_text(&mut self, text: &str, arguments: &Hash) -> Result<Value> {
        self.epp_text(text, arguments)
            .map_err(Unwind::into_diagnostic)
    }
}
