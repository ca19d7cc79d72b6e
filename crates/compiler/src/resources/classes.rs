//! Declares classes, and chooses the node definition.

use bunraku_base::{Location, Result, Str, bail, error, names};
use bunraku_catalog::{Kind, Reference};

use bunraku_value::Value;

use super::{Parameters, Resource, ResourceId, value_of};
use crate::load::{Behaviour, CodeId, NodeMatch, ResourceType};
use crate::scope::ScopeId;
use crate::{Compiler, Flow};

impl Compiler {
    /// Declares all these classes, then evaluates those that are new.
    pub(crate) fn include(&mut self, names: &[Str]) -> Flow<Vec<ResourceId>> {
        let ids = self.ensure_classes(names)?;
        for &id in &ids {
            self.evaluate_instance(id, None)?;
        }
        Ok(ids)
    }

    /// All are loaded before the first is declared, as in Puppet.
    fn ensure_classes(&mut self, names: &[Str]) -> Result<Vec<ResourceId>> {
        let mut classes = Vec::with_capacity(names.len());
        for name in names.iter().map(|name| names::canonical(name)) {
            // `settings` has no code, and is always there.
            let code = if name == "settings" {
                None
            } else {
                Some(self.class(&name)?)
            };
            classes.push((name, code));
        }
        let ensure = |(name, code): (Str, Option<CodeId>)| match code {
            Some(code) => self.ensure_class(&name, code),
            None => Ok(ResourceId::SETTINGS),
        };
        classes.into_iter().map(ensure).collect()
    }

    /// Declares a class, unless it is declared, and does not evaluate it.
    pub(super) fn ensure_class(&mut self, name: &str, code: CodeId) -> Result<ResourceId> {
        match self.resources.named(&Reference::of_class(name)) {
            Some(known) => Ok(known),
            None => self.add_class(self.new_class(name, code, None)),
        }
    }

    fn new_class(&self, name: &str, code: CodeId, location: Option<Location>) -> Resource {
        let title = Reference::of_class(name).title;
        let mut class = self.new_resource(
            ResourceType::new("class", Behaviour::Container(code)),
            title,
            location,
        );
        class.declarer = code;
        class
    }

    /// The parent class goes into the catalog first.
    fn add_class(&mut self, mut class: Resource) -> Result<ResourceId> {
        let given = std::mem::take(&mut class.parameters);
        class.parameters = self.scopes.with_defaults_of_every_type(given, class.scope);
        if let Some(code) = class.resource_type.code()
            && let Some((name, parent)) = self.parent_class(code)?
        {
            self.deeper(|this| this.ensure_class(&name, parent))?;
        }
        let id = self.add_resource(class)?;
        let tags = self.resources[id].tags.clone();
        self.resources.tags.extend(tags);
        Ok(id)
    }

    pub(super) fn parent_class(&mut self, code: CodeId) -> Result<Option<(Str, CodeId)>> {
        let Some(name) = self.loaded.parent_name(code) else {
            return Ok(None);
        };
        let place = self
            .loaded
            .code(code)
            .map(|code| code.definition.location());
        let parent = self.class(&name).map_err(|error| error.at(place.clone()))?;
        if self.loaded.inherits(code, code) {
            return Err(error!("the class '{name}' inherits from itself").at(place));
        }
        Ok(Some((name, parent)))
    }

    /// `class { name: … }`.
    pub(super) fn declare_class(
        &mut self,
        name: &str,
        parameters: Parameters,
        location: Option<Location>,
    ) -> Flow<Value> {
        let name = names::canonical(name);
        let code = self.class(&name)?;
        let declarer = self.scopes.current().code;
        let id = self.add_class(Resource {
            kind: Kind::Class,
            parameters,
            declarer,
            ..self.new_class(&name, code, location)
        })?;
        self.evaluate_instance(id, None)?;
        Ok(value_of(&self.resources[id].reference))
    }

    /// Declares the classes that the node's classifier names. They are evaluated with the defined
    /// types.
    pub(crate) fn declare_classified(&mut self) -> Result<()> {
        let (plain, parameterized): (Vec<_>, Vec<_>) = self
            .node
            .classification
            .classes
            .iter()
            .cloned()
            .partition(|(_, parameters)| parameters.is_empty());
        let result = self.in_scope(self.scopes.node.unwrap_or(ScopeId::TOP), |this| {
            for (name, parameters) in parameterized {
                let name = names::canonical(&name);
                let code = this.class(&name)?;
                let parameters = this.scopes.parameters_from(&parameters, &None)?;
                this.add_class(Resource {
                    parameters,
                    ..this.new_class(&name, code, None)
                })?;
            }
            this.ensure_classes(&plain.into_iter().map(|(name, _)| name).collect::<Vec<_>>())
        });
        result.map_err(|error| error.context("the node's classification"))?;
        Ok(())
    }

    pub(crate) fn evaluate_node(&mut self) -> Flow<()> {
        if self.loaded.nodes.is_empty() {
            return Ok(());
        }
        let name = self.node.name.to_lowercase();
        let found = match self.loaded.matching_node(&name)? {
            Some(own) => Some(own),
            None => self.loaded.matching_node("default")?,
        };
        let Some(NodeMatch {
            code,
            title,
            captures,
        }) = found
        else {
            let error = error!("no node definition matches '{name}'").phrased(format_args!(
                "Could not find node statement with name 'default' or '{name}'"
            ));
            return Err(error.hint("add one for it, or a 'node default'").into());
        };
        let mut node = self.new_resource(
            ResourceType::new("node", Behaviour::Container(code)),
            title,
            None,
        );
        node.declarer = code;
        let id = self.add_class(node)?;
        self.evaluate_instance(id, captures)
    }

    /// Puts a class into its stage: its own, or that of the class that declared it.
    pub(super) fn add_to_stage(&mut self, id: ResourceId) -> Result<()> {
        let class = &self.resources[id];
        let container = &self.resources[class.container];
        let name = class
            .value("stage")
            .or(container.value("stage"))
            .map_or("main".into(), |name| Str::from(name.to_string()));
        let Some(stage) = self.resources.named(&Reference {
            type_name: "Stage".into(),
            title: name.clone(),
        }) else {
            bail!(
                "{} is to run in the stage '{name}', which is not declared at this point",
                class.reference
            );
        };
        if stage != ResourceId::MAIN_STAGE && class.value("stage").is_none() {
            let parameter = self.scopes.parameter("stage".into(), &name.into(), None)?;
            self.resources[id].set(parameter)?;
        }
        self.resources[stage].contents.push(id);
        Ok(())
    }
}
