//! All that a function can ask of the compile that calls it, or do to it.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Diagnostic, Level, Record, Result, Str, bail, names, str_format};
use bunraku_catalog::Reference;
use bunraku_hiera::{Found, Hiera, Host, Request};
use bunraku_syntax::ast::Definition;
use bunraku_value::{Hash, Type, Value};

use super::{Block, Extension};
use crate::resources::{ResourceId, value_of};
use crate::{Compiler, Environment, Flow, Form, Outside, Portable, plans};

/// The compile, as seen from the scope that made a call. The *container* is the class, node or
/// defined resource whose code that is.
pub struct Compile<'a>(pub(super) &'a mut Compiler);

/// For a caller outside any code, which stands in the top scope.
impl<'a> From<&'a mut Compiler> for Compile<'a> {
    fn from(compiler: &'a mut Compiler) -> Self {
        Self(compiler)
    }
}

impl<'a> From<&'a mut Compile<'_>> for Compile<'a> {
    fn from(compile: &'a mut Compile<'_>) -> Self {
        Self(compile.0)
    }
}

/// Names: variables, functions and types.
impl Compile<'_> {
    pub fn environment(&self) -> &Environment {
        &self.0.environment
    }

    /// The variable `name`, written without `$`.
    pub fn variable(&self, name: &str) -> Option<Value> {
        self.0.scopes.variable(name)
    }

    /// As an expression reads it: one that is not set is an error or `undef`, as the settings say.
    pub fn read_variable(&mut self, name: &str) -> Result<Value> {
        match self.variable(name) {
            Some(value) => Ok(value),
            None => self.0.unset_variable(name, None),
        }
    }

    /// Whether a variable, or a match variable such as `1`, has a value.
    pub fn is_set(&self, name: &str) -> bool {
        self.0.scopes.is_set(name)
    }

    pub fn has_function(&mut self, name: &str) -> Result<bool> {
        Ok(self.0.find_function(name)?.is_some())
    }

    /// Calls any function by its name.
    pub fn call(&mut self, name: &str, arguments: &[Value], block: Option<&Block>) -> Flow<Value> {
        self.0.call_function(name, arguments, block)
    }

    pub fn call_block(&mut self, block: &Block, arguments: &[Value]) -> Flow<Value> {
        self.0.call_block(block, arguments)
    }

    /// The data type that `text` spells, with the environment's aliases.
    pub fn parse_type(&mut self, text: &str) -> Result<Type> {
        self.0.parse_type(text)
    }

    /// Whether there is such a class, declared or not.
    pub fn is_class(&mut self, name: &str) -> Result<bool> {
        Ok(self.0.find_class(&names::canonical(name))?.is_some())
    }

    pub fn is_resource_type(&mut self, name: &str) -> Result<bool> {
        Ok(self.0.find_resource_type(name)?.is_some())
    }
}

/// Classes and resources.
impl Compile<'_> {
    fn container_id(&self) -> ResourceId {
        self.0.scopes.current().resource
    }

    pub fn container(&self) -> &Reference {
        &self.0.resources[self.container_id()].reference
    }

    fn references(&self, ids: &[ResourceId]) -> Vec<Value> {
        ids.iter()
            .map(|&id| value_of(&self.0.resources[id].reference))
            .collect()
    }

    /// Declares all these classes, then evaluates those that are new. Gives their references.
    pub fn include(&mut self, names: &[Str]) -> Flow<Vec<Value>> {
        let classes = self.0.include(names)?;
        Ok(self.references(&classes))
    }

    /// As `include`, and the container contains them.
    pub fn contain(&mut self, names: &[Str]) -> Flow<Vec<Value>> {
        let classes = self.0.include(names)?;
        let container = self.container_id();
        let contents = &mut self.0.resources[container].contents;
        for class in &classes {
            if !contents.contains(class) {
                contents.push(*class);
            }
        }
        Ok(self.references(&classes))
    }

    /// As `include`, and the container comes after them.
    pub fn require(&mut self, names: &[Str]) -> Flow<Vec<Value>> {
        let references = self.include(names)?;
        let container = self.container_id();
        let container = &mut self.0.resources[container];
        let mut required = container
            .value("require")
            .map(Value::flattened)
            .unwrap_or_default();
        required.retain(|earlier| !earlier.is_undef());
        required.extend(references.iter().cloned());
        let place = self.0.cursor.call_location();
        container.set(
            self.0
                .scopes
                .parameter("require".into(), &required.into(), place)?,
        )?;
        Ok(references)
    }

    /// Declares resources from a hash of their attributes by their titles. As in Puppet, they share
    /// one copy of the `defaults`.
    pub fn declare(
        &mut self,
        type_name: &str,
        form: Form,
        resources: &Hash,
        defaults: &Hash,
    ) -> Flow<()> {
        if resources.is_empty() {
            return Ok(());
        }
        let place = self.0.cursor.call_location();
        let defaults = self.0.scopes.parameters_from(defaults, &place)?;
        for (titles, attributes) in resources.iter() {
            let Value::Hash(attributes) = attributes else {
                bail!(
                    "the attributes of {type_name} '{titles}' must be a Hash, not {}",
                    attributes.described()
                );
            };
            let own = self.0.scopes.parameters_from(attributes, &place)?;
            let parameters = defaults.clone().overlaid(own);
            let titles = titles.flattened();
            self.0
                .declare_each(type_name, form, &titles, parameters, place.clone())?;
        }
        Ok(())
    }

    /// Makes a virtual resource real, once the code that is running has ended.
    pub fn realize(&mut self, reference: Reference) {
        self.0
            .pending
            .realize(reference, self.0.cursor.call_location());
    }

    /// Whether a resource or class is in the catalog so far. A virtual one counts.
    pub fn is_declared(&self, reference: &Reference) -> Result<bool> {
        Ok(self.0.resources.find(reference)?.is_some())
    }

    /// The attributes that a declared resource has so far, without those that are `undef`.
    pub fn declared_attributes(&self, reference: &Reference) -> Result<Option<Hash>> {
        let found = self.0.resources.find(reference)?;
        Ok(found.map(|id| self.0.resources[id].attributes()))
    }

    /// The title and attributes of each resource of the container's type that comes after it, and
    /// whose body is still to run.
    pub fn waiting_siblings(&self) -> impl Iterator<Item = (&Str, Hash)> {
        let resources = &self.0.resources;
        let all = resources.of_type(&self.container().type_name);
        let later = &all[all.partition_point(|&id| id <= self.container_id())..];
        let later = later.iter().map(|&id| &resources[id]);
        later
            .filter(|sibling| !sibling.evaluated && !sibling.is_virtual)
            .map(|sibling| (&sibling.reference.title, sibling.attributes()))
    }

    /// What functions have begun to work out ahead of their calls, under keys of their choice.
    pub fn foreseen(&mut self) -> &mut Hash {
        &mut self.0.foreseen
    }

    pub fn tag_container(&mut self, tags: &Value) -> Result<()> {
        let container = self.container_id();
        self.0.resources[container].tag(tags)
    }

    /// Whether the catalog, or the container, has this tag.
    pub fn is_tagged(&self, tag: &str) -> bool {
        let tag = names::lowercase(tag);
        let resources = &self.0.resources;
        resources.tags.contains(&tag) || resources.has_tag(self.container_id(), &tag)
    }
}

/// Data and templates.
impl Compile<'_> {
    /// What Hiera has for the first of `keys` that has a value.
    pub fn look_up(&mut self, keys: &[&str], request: &Request) -> Flow<Option<Found>> {
        self.0.look_up_keys(keys, request)
    }

    /// For anything else of Hiera's.
    pub fn with_hiera<T>(
        &mut self,
        ask: impl FnOnce(&Hiera, &mut dyn Host) -> Result<T>,
    ) -> Flow<T> {
        self.0.with_hiera(ask)
    }

    /// The rows that the store has for a query in PuppetDB's language.
    pub fn query_store(&self, query: &Value) -> Result<Value> {
        self.0.store.query(query)
    }

    /// A file sees the variables of the node and the top scope, and its arguments.
    pub fn render_epp_file(&mut self, path: &Path, arguments: &Hash) -> Flow<Value> {
        self.0.epp_file(path, arguments)
    }

    /// Text sees the caller's variables too.
    pub fn render_epp_text(&mut self, text: &str, arguments: &Hash) -> Flow<Value> {
        self.0.epp_text(text, arguments)
    }

    /// The file that `module/path` names under that module's `templates`, or an absolute path.
    pub fn template_path(&mut self, name: &str) -> Result<Arc<Path>> {
        self.0.template_path(name)
    }

    pub fn render_erb_file(&mut self, path: &Path) -> Flow<Value> {
        self.0.erb_file(path)
    }

    pub fn render_erb_text(&mut self, text: &str) -> Flow<Value> {
        self.0.erb_text(text)
    }

    /// Whether `value` holds a stand-in for a secret that may be of the type.
    pub fn may_stand_for(&self, wanted: &Type, value: &Value) -> bool {
        self.0.hiera.may_stand_for(wanted, value)
    }

    /// The way to run a program.
    pub fn interruption(&self) -> std::sync::Arc<crate::Interruption> {
        self.0.interruption()
    }

    /// To be told of each program that ran, with its command line.
    pub fn note_program(&mut self, words: &[Value], printed: &Result<Value>, took: Duration) {
        let program = words.first().map(Value::to_string).unwrap_or_default();
        self.0.costs.add(Outside::Program, program.into(), took);
        self.0.note_program(words, printed);
    }

    /// Gives the result of an earlier call with these arguments, where results are shared. For a
    /// function that depends on its arguments and on the machine, but not on the environment.
    pub fn reusing(
        &mut self,
        function: &str,
        arguments: &[Value],
        run: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        self.0.environment.reusing_native(function, arguments, run)
    }
}

/// Messages.
impl Compile<'_> {
    /// Logs in the name of the scope.
    pub fn say(&self, level: Level, message: String) {
        self.0.messages.log.write(Record {
            source: str_format!("Scope({})", self.container()),
            ..Record::new(level, Diagnostic::new(message))
        });
    }

    /// Warns at the place of the call, unless this compile has already warned under `key`.
    pub fn warn_once(&mut self, key: &str, warning: Diagnostic) {
        self.0
            .messages
            .warn_once(key, warning.at(self.0.cursor.call_location()));
    }

    /// Refuses doubtful code, warns of it or lets it pass, as the `strict` setting says.
    pub fn doubt(&mut self, doubt: Diagnostic) -> Result<()> {
        self.0.messages.doubt(doubt, self.0.cursor.call_location())
    }
}

/// Plans.
impl Compile<'_> {
    /// Only `return` gives a plan a result.
    pub fn run_plan(&mut self, plan: &Definition, arguments: &Hash) -> Flow<Value> {
        plans::run(self.0, plan, arguments)
    }

    /// The lambda, fit for another thread. Nothing for a block that a plugin passed.
    pub fn portable(&self, block: &Block) -> Option<Portable> {
        Portable::of_block(block, &self.0.scopes)
    }

    /// Runs `work` under another extension, and puts the former one back.
    pub fn with_extension<T>(
        &mut self,
        extension: Rc<dyn Extension>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.0.extension.replace(extension);
        let result = work(self);
        self.0.extension = outer;
        result
    }
}
