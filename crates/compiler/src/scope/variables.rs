//! What a variable's name means in the current scope.

use bunraku_base::{
    Diagnostic, Location, OrderedMap, Result, Str, bail, error, legacy_facts, names,
};
use bunraku_value::{Array, Hash, Value};

use super::{Scope, ScopeId, Scopes};
use crate::resources::{Parameter, ResourceTable};
use crate::{Compiler, Node, Strictness};

fn is_reserved(name: &str) -> bool {
    matches!(name, "facts" | "trusted" | "server_facts")
}

pub(crate) fn check_not_reserved(name: &str) -> Result<()> {
    if is_reserved(name) {
        bail!("'${name}' is reserved, and cannot be assigned to");
    }
    Ok(())
}

/// The classifier's parameters hide facts of their name, and Puppet's own variables hide both.
pub(super) fn of_top_scope(environment: &Str, node: &Node) -> OrderedMap<Str, Value> {
    let mut server_facts = node.server_facts.clone();
    server_facts.insert("environment", environment);
    let mut variables = OrderedMap::default();
    for set in [&node.classification.parameters, &node.facts, &server_facts] {
        for (name, value) in set.iter() {
            variables
                .entry(name.to_string().into())
                .or_insert_with(|| value.clone());
        }
    }
    let own = [
        ("environment", environment.into()),
        ("trusted", node.trusted.clone().into()),
        ("server_facts", server_facts.into()),
        ("facts", node.facts.clone().into()),
        ("module_name", "".into()),
        ("title", "main".into()),
        ("name", "main".into()),
    ];
    variables.extend(own.map(|(name, value)| (name.into(), value)));
    variables
}

impl Scope {
    fn local(&self, name: &str) -> Option<&Value> {
        let mut newest_first = self.ephemeral.locals.iter().rev();
        newest_first
            .find(|(local, _)| local == name)
            .map(|(_, value)| value)
    }

    /// Whether it is a parameter whose default is still to be evaluated.
    fn awaits(&self, name: &str) -> bool {
        // No parameter has this name, and defaults read it most, in lists of hundreds.
        name != "facts" && self.ephemeral.unset.iter().any(|unset| unset == name)
    }
}

impl Scopes {
    /// The scopes that a name without `::` is looked up in, innermost first: the current one, its
    /// parent classes, the node's and the top scope.
    fn visible_ids(&self) -> impl Iterator<Item = ScopeId> {
        let outward = |&id: &ScopeId| {
            let scope = &self[id];
            let global = if scope.global == id {
                ScopeId::TOP
            } else {
                scope.global
            };
            (id != ScopeId::TOP).then(|| scope.inherited.unwrap_or(global))
        };
        std::iter::successors(Some(self.current), outward)
    }

    fn visible(&self) -> impl Iterator<Item = &Scope> {
        self.visible_ids().map(|id| &self[id])
    }

    /// The variable `name`, written without `$`.
    pub fn variable(&self, name: &str) -> Option<Value> {
        let found = self.find_variable(name);
        if !self.stale.is_empty() {
            found.iter().for_each(|value| self.note_read(name, value));
        }
        found
    }

    /// Puppet freezes all that is in a reserved variable, so no Ruby has changed that.
    fn note_read(&self, name: &str, value: &Value) {
        if !is_reserved(name.trim_start_matches("::")) {
            self.stale.note(format_args!("${name}"), value);
        }
    }

    fn find_variable(&self, name: &str) -> Option<Value> {
        if let Some((class, leaf)) = names::split_last(name) {
            return self.qualified_variable(class, leaf);
        }
        for scope in self.visible() {
            let found = scope.local(name).or_else(|| scope.variables.get(name));
            // A parameter without a value so far still hides an outer variable.
            if found.is_some() || scope.awaits(name) {
                return found.cloned();
            }
        }
        None
    }

    fn qualified_variable(&self, class: &str, leaf: &str) -> Option<Value> {
        match class.strip_prefix("::").unwrap_or(class) {
            "" => self[ScopeId::TOP].variables.get(leaf).cloned(),
            "settings" if leaf == "all_local" => Some(self.settings.all_for_code().into()),
            "settings" => self.settings.value_for_code(leaf),
            class => {
                let own = self.of_classes.get(class).copied();
                let mut lineage = std::iter::successors(own, |&id| self[id].inherited);
                lineage.find_map(|id| self[id].variables.get(leaf).cloned())
            }
        }
    }

    /// Whether a variable, or a match variable such as `1`, has a value here.
    pub fn is_set(&self, name: &str) -> bool {
        match name.parse::<usize>() {
            Ok(_) => self.matches().is_some(),
            Err(_) => self.find_variable(name).is_some(),
        }
    }

    /// Every variable that needs no `::` here.
    pub fn visible_variables(&self) -> Hash {
        let scopes: Vec<_> = self.visible().collect();
        self.read_all(scopes.into_iter().rev().flat_map(Scope::own_variables))
    }

    /// Those of the current scope alone.
    pub fn own_variables(&self) -> Hash {
        self.read_all(self.current().own_variables())
    }

    fn read_all(&self, variables: impl Iterator<Item = (Str, Value)>) -> Hash {
        variables
            .inspect(|(name, value)| self.note_read(name, value))
            .collect()
    }

    /// The same without those that are `undef`, which an ERB template does not get.
    pub fn defined_variables(&self) -> Hash {
        let mut all = self.visible_variables();
        all.make_mut().retain(|_, value| !value.is_undef());
        all
    }

    pub fn match_variable(&self, group: usize) -> Value {
        self.matches()
            .and_then(|groups| groups.get(group))
            .cloned()
            .unwrap_or_default()
    }

    fn matches(&self) -> Option<&Array> {
        self.visible()
            .find_map(|scope| scope.ephemeral.matches.as_ref())
    }

    /// Inside a lambda or function, the variable is local to that.
    pub fn assign(&mut self, name: &Str, value: Value) -> Result<()> {
        let ephemeral = self.ephemeral();
        let Some(start) = ephemeral.block_start else {
            return self.assign_to_scope(name, value);
        };
        check_not_reserved(name)?;
        if ephemeral.locals[start..]
            .iter()
            .any(|(local, _)| local == name)
        {
            return Err(already_set(name));
        }
        ephemeral.locals.push((name.clone(), value));
        Ok(())
    }

    /// Makes a local variable of each entry.
    pub fn add_locals(&mut self, entries: &Hash) {
        let locals = entries
            .iter()
            .map(|(name, value)| (name.to_string().into(), value.clone()));
        self.ephemeral().locals.extend(locals);
    }

    /// Assigns in the scope itself, even from inside a lambda, as plugins do.
    pub fn assign_to_scope(&mut self, name: &Str, value: Value) -> Result<()> {
        check_not_reserved(name)?;
        let variables = &mut self.current_mut().variables;
        if variables.contains_key(name) {
            return Err(already_set(name));
        }
        variables.insert(name.clone(), value);
        Ok(())
    }

    /// Gives a variable the string that Ruby has made of it in place. If it is a parameter, the
    /// resource holds the same string in Puppet.
    pub fn replace_variable(&mut self, name: &str, new: Value, resources: &mut ResourceTable) {
        for id in self.visible_ids().collect::<Vec<_>>() {
            let scope = &mut self[id];
            let mut newest_first = scope.ephemeral.locals.iter_mut().rev();
            if let Some((_, local)) = newest_first.find(|(local, _)| local == name) {
                *local = new;
                return;
            }
            if let Some(variable) = scope.variables.get_mut(name) {
                *variable = new.clone();
                let parameters = &mut resources[scope.resource].parameters;
                if let Some(parameter) = parameters.get(name).cloned() {
                    parameters.set(Parameter {
                        value: new,
                        ..parameter
                    });
                }
                return;
            }
        }
    }

    fn explain_unset(&self, name: &str) -> Diagnostic {
        let error = error!("unknown variable '${name}'").phrased_whole(format_args!(
            "Evaluation Error: Unknown variable: '{name}'."
        ));
        let name = name.trim_start_matches("::");
        if let Some((class, leaf)) = name.rsplit_once("::") {
            return match self.of_classes.get(class) {
                Some(&scope) => error.suggest(leaf, self[scope].variables.keys()),
                None => error.hint(format!(
                    "the class '{class}' is not evaluated at this point: include it first"
                )),
            };
        }
        if let Some(path) = legacy_facts::replacement(name) {
            return error.hint(format!(
                "this is a legacy fact: write {path}, or turn on the \
                                       setting include_legacy_facts on the agent"
            ));
        }
        let known = self.visible_variables();
        error.suggest(name, known.keys().filter_map(Value::as_str))
    }
}

fn already_set(name: &str) -> Diagnostic {
    error!("'${name}' already has a value in this scope")
        .phrased(format_args!("Cannot reassign variable '${name}'"))
        .hint("variables never change: use another name")
}

impl Compiler {
    /// What reading a variable that is not set gives: an error, or `undef`, as the settings say.
    pub(crate) fn unset_variable(&mut self, name: &str, place: Option<Location>) -> Result<Value> {
        self.unset_under(self.environment.options.strict_variables, name, place)
    }

    fn unset_under(
        &mut self,
        strict_variables: bool,
        name: &str,
        place: Option<Location>,
    ) -> Result<Value> {
        if self.scopes.current().awaits(name) {
            let error = error!("a default uses '${name}' before that parameter has a value");
            return Err(error.hint(format!(
                "move '${name}' earlier in the list, or write '$::{name}' for the top scope's"
            )));
        }
        if name == "caller_module_name" || name == "module_name" {
            return Ok(Value::Undef);
        }
        let options = &self.environment.options;
        if strict_variables || options.strict == Strictness::Error {
            return Err(self.scopes.explain_unset(name).at(place));
        }
        if options.strict == Strictness::Warning {
            let place = place.or_else(|| self.cursor.call_location());
            self.messages
                .warn_once(name, error!("unknown variable '${name}'").at(place));
        }
        Ok(Value::Undef)
    }

    /// `scope.lookupvar` of a plugin or ERB template, which also takes the number of a match.
    pub(crate) fn lookupvar(&mut self, name: &str) -> Result<Value> {
        if let Ok(group) = name.parse() {
            return Ok(self.scopes.match_variable(group));
        }
        match self.scopes.variable(name) {
            Some(value) => Ok(value),
            // Here Puppet goes by the setting strict alone.
            None => self.unset_under(false, name, None),
        }
    }
}
