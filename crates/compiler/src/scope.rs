//! Scopes, and what a variable's name means in them.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use bunraku_base::{Diagnostic, OrderedMap, Result, Source, Str, bail, error, names};
use bunraku_value::{Array, Hash, Value};

use crate::Compiler;
use crate::load::CodeId;
use crate::resources::{Parameter, Parameters, ResourceId};

pub(crate) fn check_not_reserved(name: &str) -> Result<()> {
    if matches!(name, "facts" | "trusted" | "server_facts") {
        bail!("'${name}' is reserved, and cannot be assigned to");
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScopeId(pub u32);

impl ScopeId {
    pub const TOP: Self = Self(0);
}

/// The scope of the main manifest, a node, a class or one resource of a defined type.
pub(crate) struct Scope {
    pub variables: OrderedMap<Str, Value>,
    pub passing: Passing,
    /// Where resource defaults come from: the declaring scope, or the parent class's.
    pub caller: Option<ScopeId>,
    /// The parent class's scope.
    pub inherited: Option<ScopeId>,
    /// The node's scope if this one came from it, or else the top scope.
    pub global: ScopeId,
    pub resource: ResourceId,
    pub code: CodeId,
    /// By the resource type's capitalized name.
    pub defaults: Vec<(Str, Parameters)>,
}

/// What lambdas, functions, templates and matches add to a scope for a while.
#[derive(Default)]
pub(crate) struct Passing {
    pub locals: Vec<(Str, Value)>,
    /// Where the locals of the innermost lambda start.
    pub block_start: Option<usize>,
    pub matches: Option<Array>,
    /// Parameters whose defaults are still to be evaluated.
    pub unset: Vec<Str>,
}

pub(crate) struct Scopes {
    all: Vec<Scope>,
    /// That of the node definition, once it is chosen.
    pub node: Option<ScopeId>,
}

impl Default for Scopes {
    fn default() -> Self {
        Self {
            all: vec![Scope::new(
                None,
                ScopeId::TOP,
                ResourceId::MAIN,
                CodeId::MAIN,
            )],
            node: None,
        }
    }
}

impl Scope {
    pub fn new(
        caller: Option<ScopeId>,
        global: ScopeId,
        resource: ResourceId,
        code: CodeId,
    ) -> Self {
        let (variables, passing, defaults) = Default::default();
        Self {
            variables,
            passing,
            caller,
            inherited: None,
            global,
            resource,
            code,
            defaults,
        }
    }
}

impl Scope {
    /// Its variables, then the locals that hide them.
    pub fn own_variables(&self) -> impl Iterator<Item = (Str, Value)> {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| (name.clone(), value.clone()));
        variables.chain(self.passing.locals.iter().cloned())
    }
}

impl Scopes {
    pub fn add(&mut self, scope: Scope) -> ScopeId {
        self.all.push(scope);
        ScopeId(self.all.len() as u32 - 1)
    }

    pub fn contains(&self, id: ScopeId) -> bool {
        (id.0 as usize) < self.all.len()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.all.iter_mut().flat_map(|scope| {
            scope
                .variables
                .values_mut()
                .chain(scope.passing.locals.iter_mut().map(|(_, value)| value))
        })
    }

    /// The scopes that a name without `::` is looked up in, innermost first.
    fn visible_ids(&self, from: ScopeId) -> impl Iterator<Item = ScopeId> {
        let outward = |&id: &ScopeId| {
            let scope = &self[id];
            let global = if scope.global == id {
                ScopeId::TOP
            } else {
                scope.global
            };
            (id != ScopeId::TOP).then(|| scope.inherited.unwrap_or(global))
        };
        std::iter::successors(Some(from), outward)
    }

    fn visible(&self, from: ScopeId) -> impl Iterator<Item = &Scope> {
        self.visible_ids(from).map(|id| &self[id])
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

impl Compiler {
    pub(crate) fn set_node_variables(&mut self) {
        let node = &self.node;
        let environment = Value::from(self.environment.name());
        let mut server_facts = node.server_facts.clone();
        server_facts.insert("environment", environment.clone());
        let variables = &mut self.scopes[ScopeId::TOP].variables;
        for (name, value) in [&node.classification.parameters, &node.facts, &server_facts]
            .into_iter()
            .flat_map(|set| set.iter())
        {
            variables
                .entry(name.to_string().into())
                .or_insert_with(|| value.clone());
        }
        let own = [
            ("environment", environment),
            ("trusted", node.trusted.clone().into()),
            ("server_facts", server_facts.into()),
            ("facts", node.facts.clone().into()),
            ("module_name", "".into()),
            ("title", "main".into()),
            ("name", "main".into()),
        ];
        variables.extend(own.map(|(name, value)| (name.into(), value)));
    }

    /// The variable `name`, written without `$`, as the current scope sees it.
    pub fn variable(&self, name: &str) -> Option<Value> {
        let Some((class, leaf)) = names::split_last(name) else {
            for scope in self.scopes.visible(self.scope) {
                let local = scope
                    .passing
                    .locals
                    .iter()
                    .rev()
                    .find(|(local, _)| local == name)
                    .map(|(_, value)| value);
                let found = local.or_else(|| scope.variables.get(name));
                if found.is_some() || scope.passing.unset.iter().any(|unset| unset == name) {
                    return found.cloned();
                }
            }
            return None;
        };
        match class.strip_prefix("::").unwrap_or(class) {
            "" => self.scopes[ScopeId::TOP].variables.get(leaf).cloned(),
            "settings" if leaf == "all_local" => {
                Some(self.environment.options.settings.all().into())
            }
            "settings" => self.environment.options.settings.get(leaf),
            class => std::iter::successors(self.class_scopes.get(class).copied(), |&id| {
                self.scopes[id].inherited
            })
            .find_map(|id| self.scopes[id].variables.get(leaf).cloned()),
        }
    }

    /// Whether a variable, or a match variable such as `1`, has a value here.
    pub fn is_set(&self, name: &str) -> bool {
        match name.parse::<usize>() {
            Ok(_) => self.matches().is_some(),
            Err(_) => self.variable(name).is_some(),
        }
    }

    /// `scope.lookupvar` of a plugin or ERB template, which also takes the number of a match.
    pub(crate) fn lookupvar(&mut self, name: &str) -> Result<Value> {
        if let Ok(group) = name.parse() {
            return Ok(self.match_variable(group));
        }
        match self.variable(name) {
            Some(value) => Ok(value),
            None => self.unset_variable(name, None),
        }
    }

    /// Every variable that needs no `::` here.
    pub fn visible_variables(&self) -> Hash {
        let scopes: Vec<_> = self.scopes.visible(self.scope).collect();
        scopes
            .into_iter()
            .rev()
            .flat_map(Scope::own_variables)
            .collect()
    }

    /// What reading a variable that is not set gives: an error, or `undef`, as the settings say.
    pub fn unset_variable(
        &mut self,
        name: &str,
        place: Option<bunraku_base::Location>,
    ) -> Result<Value> {
        if self.scopes[self.scope]
            .passing
            .unset
            .iter()
            .any(|unset| unset == name)
        {
            let error = error!("a default uses '${name}' before that parameter has a value");
            return Err(error.hint(format!(
                "move '${name}' earlier in the list, or write '$::{name}' for the top scope's"
            )));
        }
        if name == "caller_module_name" || name == "module_name" {
            return Ok(Value::Undef);
        }
        let options = &self.environment.options;
        if options.strict_variables || options.strict == crate::Strictness::Error {
            return Err(self.explain_unset(name).at(place));
        }
        if options.strict == crate::Strictness::Warning {
            self.warn_once(name, error!("unknown variable '${name}'").at(place));
        }
        Ok(Value::Undef)
    }

    fn explain_unset(&self, name: &str) -> Diagnostic {
        let error = error!("unknown variable '${name}'");
        match name.trim_start_matches("::").rsplit_once("::") {
            Some((class, leaf)) => match self.class_scopes.get(class) {
                Some(&scope) => error.suggest(leaf, self.scopes[scope].variables.keys()),
                None => error.hint(format!("the class '{class}' is not evaluated at this point: include it first")),
            },
            None => match bunraku_base::legacy_facts::replacement(name.trim_start_matches("::")) {
                Some(path) => error.hint(format!(
                    "this is a legacy fact: write {path}, or turn on the setting include_legacy_facts on the agent"
                )),
                None => error
                    .suggest(name.trim_start_matches("::"), self.visible_variables().keys().filter_map(Value::as_str)),
            },
        }
    }

    pub(crate) fn match_variable(&self, group: usize) -> Value {
        self.matches()
            .and_then(|groups| groups.get(group))
            .cloned()
            .unwrap_or_default()
    }

    fn matches(&self) -> Option<&Array> {
        self.scopes
            .visible(self.scope)
            .find_map(|scope| scope.passing.matches.as_ref())
    }

    pub fn assign(&mut self, name: &Str, value: Value) -> Result<()> {
        check_not_reserved(name)?;
        let Scope {
            variables, passing, ..
        } = &mut self.scopes[self.scope];
        let is_taken = match passing.block_start {
            Some(start) => passing.locals[start..]
                .iter()
                .any(|(local, _)| local == name),
            None => variables.contains_key(name),
        };
        if is_taken {
            return Err(error!("'${name}' already has a value in this scope")
                .hint("variables never change: use another name"));
        }
        match passing.block_start {
            Some(_) => passing.locals.push((name.clone(), value)),
            None => drop(variables.insert(name.clone(), value)),
        }
        Ok(())
    }

    /// Assigns in the scope itself, even from inside a lambda, as plugins do.
    pub(crate) fn assign_to_scope(&mut self, name: &Str, value: Value) -> Result<()> {
        let block_start = self.passing().block_start.take();
        let result = self.assign(name, value);
        self.passing().block_start = block_start;
        result
    }

    /// Gives a variable the string that Ruby has made of it in place.
    pub(crate) fn replace_variable(&mut self, name: &str, new: Value) {
        for id in self.scopes.visible_ids(self.scope).collect::<Vec<_>>() {
            let Scope {
                variables,
                passing,
                resource,
                ..
            } = &mut self.scopes[id];
            if let Some((_, local)) = passing
                .locals
                .iter_mut()
                .rev()
                .find(|(local, _)| local == name)
            {
                return *local = new;
            }
            if let Some(variable) = variables.get_mut(name) {
                let parameters = &mut self.resources[*resource].parameters;
                parameters.get(name).cloned().and_then(|parameter| {
                    parameters.set(Parameter {
                        value: new.clone(),
                        ..parameter
                    })
                });
                return *variable = new;
            }
        }
    }

    pub(crate) fn passing(&mut self) -> &mut Passing {
        &mut self.scopes[self.scope].passing
    }

    /// Runs code of `source` in `scope`.
    pub(crate) fn within<T>(
        &mut self,
        scope: ScopeId,
        source: &Arc<Source>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer_source = (!Arc::ptr_eq(source, &self.source))
            .then(|| std::mem::replace(&mut self.source, source.clone()));
        let outer_span = std::mem::take(&mut self.call_span);
        let result = self.in_scope(scope, run);
        self.call_span = outer_span;
        if let Some(outer_source) = outer_source {
            self.source = outer_source;
        }
        result
    }

    pub(crate) fn in_scope<T>(&mut self, scope: ScopeId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = run(self);
        self.scope = outer;
        result
    }

    /// Matches that `run` makes are forgotten afterwards.
    pub(crate) fn with_own_matches<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.passing().matches.clone();
        let result = run(self);
        self.passing().matches = outer;
        result
    }

    /// Variables that `run` assigns are local to it.
    pub(crate) fn with_locals<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let passing = self.passing();
        let start = passing.locals.len();
        let outer = passing.block_start.replace(start);
        let result = self.with_own_matches(run);
        let passing = self.passing();
        passing.locals.truncate(start);
        passing.block_start = outer;
        result
    }

    /// As `with_locals`, and the locals and matches around it are hidden.
    pub(crate) fn with_only_new_locals<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let hidden = std::mem::take(self.passing());
        let result = self.with_locals(run);
        *self.passing() = hidden;
        result
    }
}
