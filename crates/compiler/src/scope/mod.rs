//! Scopes, and which of them the running code is in.
//!
//! A scope belongs to the main manifest, a node, a class or one resource of a defined type, and
//! lasts until the compile ends. Lambdas, functions and templates get none of their own: they put
//! their variables into the [`Ephemeral`] part of the scope that they run in, for as long as they
//! run. `variables` says what a name means in a scope, and `defaults` keeps resource defaults.

mod defaults;
mod stale;
mod variables;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use bunraku_base::{Map, OrderedMap, Source, Str};
use bunraku_settings::Settings;
use bunraku_value::{Array, Value};

pub(crate) use stale::StaleText;
pub(crate) use variables::check_not_reserved;

use crate::load::CodeId;
use crate::resources::{Parameters, ResourceId};
use crate::{Compiler, Environment, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScopeId(pub u32);

impl ScopeId {
    pub const TOP: Self = Self(0);
}

pub(crate) struct Scope {
    pub variables: OrderedMap<Str, Value>,
    pub ephemeral: Ephemeral,
    /// Where resource defaults come from: the declaring scope, or the parent class's.
    pub caller: Option<ScopeId>,
    /// The parent class's scope.
    pub inherited: Option<ScopeId>,
    /// The node's scope if this one came from it, or else the top scope.
    pub global: ScopeId,
    /// The class, node or defined resource that it is the body of.
    pub resource: ResourceId,
    pub code: CodeId,
    /// By the resource type's capitalized name.
    defaults: Vec<(Str, Parameters)>,
}

/// What lambdas, functions, templates and matches add to a scope for a while.
#[derive(Default)]
pub(crate) struct Ephemeral {
    /// A later one hides an earlier one of its name.
    pub locals: Vec<(Str, Value)>,
    /// Where the locals of the innermost lambda start.
    block_start: Option<usize>,
    /// `$0`, `$1` and so on.
    pub matches: Option<Array>,
    /// Parameters whose defaults are still to be evaluated.
    pub unset: Vec<Str>,
}

impl Scope {
    pub fn new(
        caller: Option<ScopeId>,
        global: ScopeId,
        resource: ResourceId,
        code: CodeId,
    ) -> Self {
        Self {
            variables: OrderedMap::default(),
            ephemeral: Ephemeral::default(),
            caller,
            inherited: None,
            global,
            resource,
            code,
            defaults: Vec::new(),
        }
    }

    /// Its variables, then the locals that hide them.
    fn own_variables(&self) -> impl Iterator<Item = (Str, Value)> {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| (name.clone(), value.clone()));
        variables.chain(self.ephemeral.locals.iter().cloned())
    }
}

pub(crate) struct Scopes {
    all: Vec<Scope>,
    current: ScopeId,
    /// That of the node definition, once it is chosen.
    pub node: Option<ScopeId>,
    /// That of each class that is evaluated, or is being so.
    pub of_classes: Map<Str, ScopeId>,
    pub stale: stale::StaleTexts,
    /// For `$settings::name`.
    settings: Arc<Settings>,
}

impl Scopes {
    /// Only the top scope, with the node's facts and parameters.
    pub fn new(environment: &Environment, node: &Node) -> Self {
        let top = Scope {
            variables: variables::of_top_scope(environment.name(), node),
            ..Scope::new(None, ScopeId::TOP, ResourceId::MAIN, CodeId::MAIN)
        };
        Self {
            all: vec![top],
            current: ScopeId::TOP,
            node: None,
            of_classes: Map::default(),
            stale: Default::default(),
            settings: environment.options.settings.clone(),
        }
    }

    pub fn add(&mut self, scope: Scope) -> ScopeId {
        self.all.push(scope);
        ScopeId(self.all.len() as u32 - 1)
    }

    pub fn contains(&self, id: ScopeId) -> bool {
        (id.0 as usize) < self.all.len()
    }

    pub fn current_id(&self) -> ScopeId {
        self.current
    }

    pub fn current(&self) -> &Scope {
        &self[self.current]
    }

    pub fn current_mut(&mut self) -> &mut Scope {
        &mut self.all[self.current.0 as usize]
    }

    /// That of the current scope.
    pub fn ephemeral(&mut self) -> &mut Ephemeral {
        &mut self.current_mut().ephemeral
    }

    /// The value of every variable, local and resource default, in every scope.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.all.iter_mut().flat_map(|scope| {
            let locals = scope.ephemeral.locals.iter_mut().map(|(_, value)| value);
            let defaults = scope.defaults.iter_mut();
            let defaults = defaults.flat_map(|(_, parameters)| parameters.values_mut());
            scope.variables.values_mut().chain(locals).chain(defaults)
        })
    }

    /// The scope and those that declared it, innermost first.
    pub fn callers(&self, from: ScopeId) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self[from]), |scope| scope.caller.map(|id| &self[id]))
    }
}

impl Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.all[id.0 as usize]
    }
}

/// Each of these changes something for the time of `run`, and then puts it back.
impl Compiler {
    /// Runs code of `source` in `scope`.
    pub(crate) fn within<T>(
        &mut self,
        scope: ScopeId,
        source: &Arc<Source>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.cursor.enter(source);
        let result = self.in_scope(scope, run);
        self.cursor.leave(outer);
        result
    }

    pub(crate) fn in_scope<T>(&mut self, scope: ScopeId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scopes.current, scope);
        let result = run(self);
        self.scopes.current = outer;
        result
    }

    /// Matches that `run` makes are forgotten afterwards.
    pub(crate) fn with_own_matches<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.ephemeral().matches.clone();
        let result = run(self);
        self.scopes.ephemeral().matches = outer;
        result
    }

    /// Variables that `run` assigns are local to it.
    pub(crate) fn with_locals<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let ephemeral = self.scopes.ephemeral();
        let start = ephemeral.locals.len();
        let outer = ephemeral.block_start.replace(start);
        let result = self.with_own_matches(run);
        let ephemeral = self.scopes.ephemeral();
        ephemeral.locals.truncate(start);
        ephemeral.block_start = outer;
        result
    }

    /// As `within` and `with_locals`, and the locals and matches that the scope has are hidden.
    /// That is how a function, a plan and a template file run.
    pub(crate) fn apart_within<T>(
        &mut self,
        scope: ScopeId,
        source: &Arc<Source>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.within(scope, source, |this| {
            let hidden = std::mem::take(this.scopes.ephemeral());
            let result = this.with_locals(run);
            *this.scopes.ephemeral() = hidden;
            result
        })
    }
}
