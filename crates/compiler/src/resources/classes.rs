//! Declares classes, and chooses the node definition.

use bunraku_base::{Location, Result, Str, bail, error, names, str_format};
use bunraku_catalog::{Kind, Reference};
use bunraku_syntax::ast::{DefinitionKind, NodeName};
use bunraku_value::{Array, Value};

use super::{Parameters, Resource, ResourceId, value_of};
use crate::Compiler;
use crate::load::{Behaviour, CodeId, ResourceType};
use crate::scope::ScopeId;

/// The title of a node's resource. A pattern is made into something that can be a tag.
pub(crate) fn node_title(name: &NodeName) -> Str {
    match name {
        NodeName::Exact(name) => name.clone(),
        NodeName::Pattern(pattern) => {
            let kept: String = pattern
                .source()
                .chars()
                .filter(|&letter| letter.is_ascii_alphanumeric() || "-_:.".contains(letter))
                .collect();
            str_format!(
                "__node_regexp__{}",
                kept.to_lowercase().trim_start_matches('.')
            )
        }
    }
}

impl Compiler {
    /// Declares all these classes, then evaluates those that are new. Gives their references.
    pub fn include(&mut self, names: &[Str]) -> Result<Vec<Value>> {
        Ok(self
            .include_all(names)?
            .into_iter()
            .map(|id| value_of(&self.resources[id].reference))
            .collect())
    }

    /// As `include`, and the container whose code is running contains them.
    pub fn contain(&mut self, names: &[Str]) -> Result<Vec<Value>> {
        let classes = self.include_all(names)?;
        let contents = &mut self.resources[self.scopes[self.scope].resource].contents;
        for class in classes {
            if !contents.contains(&class) {
                contents.push(class);
            }
        }
        self.include(names)
    }

    /// As `include`, and the container whose code is running comes after them.
    pub fn require(&mut self, names: &[Str]) -> Result<Vec<Value>> {
        let references = self.include(names)?;
        let container = self.scopes[self.scope].resource;
        let mut required = self.resources[container]
            .value("require")
            .map(Value::flattened)
            .unwrap_or_default();
        required.retain(|earlier| !earlier.is_undef());
        required.extend(references.iter().cloned());
        let parameter = self.parameter(
            "require".into(),
            &required.into(),
            self.call_location(),
            false,
        )?;
        self.resources[container].set(parameter)?;
        Ok(references)
    }

    pub fn is_class(&mut self, name: &str) -> Result<bool> {
        Ok(self.find_class(&names::canonical(name))?.is_some())
    }

    fn include_all(&mut self, names: &[Str]) -> Result<Vec<ResourceId>> {
        let ids = self.ensure_classes(names)?;
        ids.iter()
            .try_for_each(|&id| self.evaluate_instance(id, None))?;
        Ok(ids)
    }

    fn ensure_classes(&mut self, names: &[Str]) -> Result<Vec<ResourceId>> {
        let names: Vec<_> = names.iter().map(|name| names::canonical(name)).collect();
        let codes = names
            .iter()
            .map(|name| (name != "settings").then(|| self.class(name)).transpose())
            .collect::<Result<Vec<_>>>()?;
        let ensure = |(name, code): (&Str, Option<CodeId>)| {
            code.map_or(Ok(ResourceId::SETTINGS), |code| {
                self.ensure_class(name, code)
            })
        };
        names.iter().zip(codes).map(ensure).collect()
    }

    pub(super) fn ensure_class(&mut self, name: &str, code: CodeId) -> Result<ResourceId> {
        match self.resources.named(&Reference::new("Class", name)) {
            Some(known) => Ok(known),
            None => self.add_class(self.new_class(name, code, None)),
        }
    }

    fn new_class(&self, name: &str, code: CodeId, location: Option<Location>) -> Resource {
        let title = Reference::new("Class", name).title;
        let mut class = self.new_resource(
            ResourceType::new("class", Behaviour::Container(code)),
            title,
            location,
        );
        class.declarer = code;
        class
    }

    /// The parent class goes into the catalog first.
    fn add_class(&mut self, class: Resource) -> Result<ResourceId> {
        if let Some((name, parent)) = class
            .resource_type
            .code()
            .map(|code| self.parent_class(code))
            .transpose()?
            .flatten()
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
    ) -> Result<Value> {
        let name = names::canonical(name);
        let code = self.class(&name)?;
        let declarer = self.scopes[self.scope].code;
        let id = self.add_class(Resource {
            kind: Kind::Class,
            parameters,
            declarer,
            ..self.new_class(&name, code, location)
        })?;
        self.evaluate_instance(id, None)?;
        Ok(value_of(&self.resources[id].reference))
    }

    /// Declares the classes that the node's classifier names. They are evaluated with the defined types.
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
                let parameters = this.parameters_from(&parameters, &None)?;
                this.add_class(Resource {
                    parameters,
                    ..this.new_class(&name, code, None)
                })?;
            }
            this.ensure_classes(&plain.into_iter().map(|(name, _)| name).collect::<Vec<_>>())
        });
        result
            .map(drop)
            .map_err(|error| error.context("the node's classification"))
    }

    pub(crate) fn evaluate_node(&mut self) -> Result<()> {
        if self.loaded.nodes.is_empty() {
            return Ok(());
        }
        let name = self.node.name.to_lowercase();
        let Some((code, title, captures)) = self
            .matching_node(&name)?
            .map_or_else(|| self.matching_node("default"), |found| Ok(Some(found)))?
        else {
            return Err(error!("no node definition matches '{name}'")
                .hint("add one for it, or a 'node default'"));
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

    /// An exact name wins over any pattern, and an earlier pattern over a later one.
    fn matching_node(&self, wanted: &str) -> Result<Option<(CodeId, Str, Option<Array>)>> {
        let names = || {
            self.loaded.nodes.iter().flat_map(|&id| {
                let names = match self.loaded.code(id).map(|code| &code.definition.kind) {
                    Some(DefinitionKind::Node { names }) => names.as_slice(),
                    _ => &[],
                };
                names.iter().map(move |name| (id, name))
            })
        };
        if let Some((id, name)) =
            names().find(|(_, name)| matches!(name, NodeName::Exact(exact) if exact == wanted))
        {
            return Ok(Some((id, node_title(name), None)));
        }
        for (id, name) in names() {
            if let NodeName::Pattern(pattern) = name
                && let Some(captures) = pattern.captures(wanted)?
            {
                return Ok(Some((
                    id,
                    node_title(name),
                    Some(captures.groups(wanted).collect()),
                )));
            }
        }
        Ok(None)
    }

    /// Puts a class into its stage: its own, or that of the class that declared it.
    pub(super) fn add_to_stage(&mut self, id: ResourceId) -> Result<()> {
        let class = &self.resources[id];
        let container = &self.resources[self.scopes[class.scope].resource];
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
            let parameter = self.parameter("stage".into(), &name.into(), None, false)?;
            self.resources[id].set(parameter)?;
        }
        self.resources[stage].contents.push(id);
        Ok(())
    }
}
