//! One compile: its state, and its phases in order.

use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use bunraku_base::{
    Diagnostic, Level, Location, Log, Map, Record, Result, Set, Source, Span, Str, str_format,
};
use bunraku_catalog::{Catalog, Resource};
use bunraku_hiera::Hiera;
use bunraku_syntax::Strictness;
use bunraku_value::Value;

use crate::eval::Jump;
use crate::load::Loaded;
use crate::resources::{Pending, ResourceTable};
use crate::scope::{ScopeId, Scopes};
use crate::template::Output;
use crate::{Environment, Node, Profile, StoreReader};

/// How many rounds of defined types may declare further ones.
const ROUND_LIMIT: usize = 1000;

pub struct Compiled {
    pub catalog: Catalog,
    /// What the node exports. They are in the catalog only if the node collects them too.
    pub exported: Vec<Resource>,
}

pub struct Compiler {
    /// For the functions of another library, such as those of plans.
    pub extension: Option<Box<dyn std::any::Any>>,
    pub(crate) environment: Arc<Environment>,
    pub(crate) node: Node,
    pub(crate) log: Arc<dyn Log>,
    pub(crate) loaded: Loaded,
    pub(crate) scopes: Scopes,
    pub(crate) resources: ResourceTable,
    pub(crate) pending: Pending,
    /// The scope of each class that is evaluated, or is being so.
    pub(crate) class_scopes: Map<Str, ScopeId>,
    pub(crate) reuse: crate::reuse::ReuseState,
    pub(crate) hiera: Rc<Hiera>,
    pub(crate) ruby: crate::ruby::RubyState,
    pub(crate) store: Option<Arc<dyn StoreReader>>,
    /// Whether resources are exported and collected.
    pub(crate) collects: bool,
    /// Another thread ends the compile by putting the reason here.
    pub interruption: Arc<OnceLock<Diagnostic>>,

    /// Where evaluation is.
    pub(crate) scope: ScopeId,
    pub(crate) source: Arc<Source>,
    /// The innermost function call in `source`.
    pub(crate) call_span: Span,
    pub(crate) depth: usize,
    /// Set while `next`, `break` or `return` travels as an error to the place that takes it.
    pub(crate) jump: Option<Jump>,
    pub(crate) output: Output,

    pub(crate) profile: Option<Profile>,
    warned: Set<String>,
}

impl Compiler {
    /// Sets up the top scope. Functions, templates and lookups work from here on.
    pub fn new(environment: Arc<Environment>, node: Node, log: Arc<dyn Log>) -> Result<Self> {
        let mut compiler = Self {
            hiera: Rc::new(if environment.options.tasks {
                Hiera::for_plan
            } else {
                Hiera::new
            }(environment.hiera.clone())),
            extension: None,
            reuse: Default::default(),
            ruby: crate::ruby::RubyState::new(environment.clone(), log.clone()),
            environment,
            node,
            log,
            loaded: Loaded::default(),
            scopes: Scopes::default(),
            resources: ResourceTable::default(),
            pending: Pending::default(),
            class_scopes: Map::default(),
            scope: ScopeId::TOP,
            source: Source::inline("", ""),
            call_span: Span::default(),
            depth: 0,
            jump: None,

            store: None,
            collects: false,
            interruption: Arc::default(),
            output: Output::default(),
            profile: None,
            warned: Set::default(),
        };
        compiler.declare_roots()?;
        compiler.set_node_variables();
        Ok(compiler)
    }

    /// Starts to record where the time goes.
    pub fn start_profile(&mut self) {
        self.profile = Some(Profile::default());
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    pub fn compile(&mut self) -> Result<Compiled> {
        let compiled = self.run_phases();
        self.environment.save_type_cache(&*self.log);
        compiled
    }

    fn run_phases(&mut self) -> Result<Compiled> {
        self.evaluate_main()?;
        self.evaluate_node()?;
        self.declare_classified()?;
        let mut rounds = 0;
        while self.evaluate_collectors()? | self.evaluate_waiting()? {
            rounds += 1;
            if rounds > ROUND_LIMIT {
                let error = bunraku_base::error!(
                    "defined types declare each other past the limit of {ROUND_LIMIT} levels"
                );
                return Err(error.at(self
                    .resources
                    .iter()
                    .last()
                    .and_then(|last| last.location.clone())));
            }
        }
        self.finish()
    }

    fn evaluate_main(&mut self) -> Result<()> {
        let environment = self.environment.clone();
        let units = self.timed(crate::profile::Work::Loading, "main manifest", |this| {
            environment.main_units(&*this.log)
        })?;
        units.iter().try_for_each(|unit| self.register(unit))?;
        for unit in units {
            self.within(ScopeId::TOP, &unit.source, |this| this.block(&unit.body))?;
        }
        Ok(())
    }

    /// The value of a piece of code, in the top scope.
    pub fn evaluate_source(&mut self, source: &Arc<Source>) -> Result<Value> {
        let program = bunraku_syntax::parse_manifest(source, self.environment.syntax())?.tree;
        self.within(ScopeId::TOP, source, |this| this.block(&program.body))
    }

    pub fn environment(&self) -> &Arc<Environment> {
        &self.environment
    }

    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Every loop and every call passes here.
    pub(crate) fn check_interruption(&self) -> Result<()> {
        self.interruption
            .get()
            .map_or(Ok(()), |reason| Err(reason.clone()))
    }

    pub(crate) fn at(&self, span: Span) -> Location {
        self.source.at(span)
    }

    /// The place of the function call that is running, if Puppet code made it.
    pub fn call_location(&self) -> Option<Location> {
        (self.call_span != Span::default()).then(|| self.at(self.call_span))
    }

    /// Logs in the name of the current scope.
    pub fn say(&self, level: Level, message: String) {
        let source = str_format!(
            "Scope({})",
            self.resources[self.scopes[self.scope].resource].reference
        );
        self.log.write(Record {
            source,
            ..Record::new(level, Diagnostic::new(message))
        });
    }

    /// Warns, unless this compile has already warned under `key`.
    pub fn warn_once(&mut self, key: &str, warning: Diagnostic) {
        if self.warned.insert(key.to_owned()) {
            self.log.warn(warning.at(self.call_location()));
        }
    }

    /// Refuses doubtful code, warns of it or lets it pass, as the `strict` setting says.
    pub fn doubt(&mut self, doubt: Diagnostic) -> Result<()> {
        match self.environment.options.strict {
            Strictness::Error => {
                return Err(doubt.hint("with the setting strict=warning, this is only a warning"));
            }
            Strictness::Warning => self.warn_once(&doubt.to_string(), doubt),
            Strictness::Off => {}
        }
        Ok(())
    }
}
