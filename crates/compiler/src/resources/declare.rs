//! Puts resources into the catalog, with their defaults.

use std::sync::Arc;

use bunraku_base::{Location, Result, Str, bail, error, names};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_catalog::{Kind, Reference};
use bunraku_value::{Hash, Value};

use super::{Form, Parameters, Resource, ResourceId, add_tags, tags_of, value_of};
use crate::Compiler;
use crate::load::{Behaviour, CodeId, ResourceType};
use crate::scope::ScopeId;

impl Compiler {
    /// The three resources that every catalog starts with.
    pub(crate) fn declare_roots(&mut self) -> Result<()> {
        let class = ResourceType::new("class", Behaviour::Container(CodeId::MAIN));
        for (resource_type, title) in [
            (self.resource_type("stage")?, "main"),
            (class.clone(), "Settings"),
            (class, "main"),
        ] {
            let mut root = self.new_resource(resource_type, title.into(), None);
            root.tags.retain(|tag| tag != "main");
            root.evaluated = true;
            self.resources.add(root)?;
        }
        self.resources[ResourceId::MAIN_STAGE].contents =
            vec![ResourceId::SETTINGS, ResourceId::MAIN];
        self.resources.classes.push("settings".into());
        self.resources.tags.insert("settings".into());
        Ok(())
    }

    pub(super) fn new_resource(
        &self,
        resource_type: Arc<ResourceType>,
        title: Str,
        location: Option<Location>,
    ) -> Resource {
        // With room for those of its container, which it gets later.
        let outer = self
            .resources
            .iter()
            .as_slice()
            .get(self.scopes[self.scope].resource.0 as usize);
        let mut tags = Vec::with_capacity(
            resource_type.tags.len() + 2 + outer.map_or(0, |outer| outer.tags.len()),
        );
        tags.extend_from_slice(&resource_type.tags);
        if names::is_valid_tag(&title) {
            add_tags(&mut tags, tags_of(&title));
        }
        Resource {
            reference: Reference {
                type_name: resource_type.name.clone(),
                title,
            },
            kind: match resource_type.behaviour {
                Behaviour::Primitive(_) => Kind::CompilableType,
                Behaviour::Defined(_) => Kind::DefinedType,
                Behaviour::Container(_) => Kind::Unknown,
            },
            odd_title: None,
            resource_type,
            location,
            parameters: Parameters::default(),
            tags,
            scope: self.scope,
            declarer: self.scopes[self.scope].code,
            is_virtual: false,
            exported: false,
            evaluated: false,
            contents: Vec::new(),
        }
    }

    /// Declares resources as a function does, at the place of its call. Gives their references.
    pub fn declare(
        &mut self,
        type_name: &str,
        form: Form,
        titles: &[Value],
        attributes: &Hash,
    ) -> Result<Vec<Value>> {
        let location = self.call_location();
        let parameters = self.parameters_from(attributes, &location)?;
        self.declare_each(type_name, form, titles, parameters, location)
    }

    pub(super) fn parameters_from(
        &self,
        attributes: &Hash,
        location: &Option<Location>,
    ) -> Result<Parameters> {
        let mut parameters = Parameters::with_capacity(attributes.len());
        for (name, value) in attributes.iter() {
            let (Value::Str(name) | Value::Symbol(name)) = name else {
                bail!(
                    "the name of an attribute must be a String, not {}",
                    name.described()
                );
            };
            parameters.set(self.parameter(name.clone(), value, location.clone(), false)?);
        }
        Ok(parameters)
    }

    pub(crate) fn declare_each(
        &mut self,
        type_name: &str,
        form: Form,
        titles: &[Value],
        parameters: Parameters,
        location: Option<Location>,
    ) -> Result<Vec<Value>> {
        let each = titles
            .iter()
            .zip(std::iter::repeat_n(parameters, titles.len()));
        if type_name.eq_ignore_ascii_case("class") {
            if form != Form::Regular {
                bail!("a class cannot be virtual or exported");
            }
            return each
                .map(|(name, parameters)| {
                    self.declare_class(&name.to_string(), parameters, location.clone())
                })
                .collect();
        }
        let resource_type = self.resource_type(type_name)?;
        if form == Form::Exported {
            self.warn_of_missing_store();
        }
        each.map(|(title, parameters)| {
            let mut resource = match title {
                Value::Str(title) => {
                    self.new_resource(resource_type.clone(), title.clone(), location.clone())
                }
                Value::Undef => bail!("a title cannot be undef"),
                odd => Resource {
                    odd_title: Some(odd.clone()),
                    tags: resource_type.tags.clone(),
                    ..self.new_resource(
                        resource_type.clone(),
                        odd.to_s().to_string().into(),
                        location.clone(),
                    )
                },
            };
            resource.is_virtual = form != Form::Regular;
            resource.exported = form == Form::Exported;
            resource.parameters = self.with_defaults(parameters, &resource_type.name, self.scope);
            let id = self.add_resource(resource)?;
            Ok(value_of(&self.resources[id].reference))
        })
        .collect()
    }

    pub(super) fn add_resource(&mut self, mut resource: Resource) -> Result<ResourceId> {
        if let Some(tags) = resource.value("tag").cloned() {
            resource.tag(&tags)?;
        }
        if !resource.is_class() && resource.value("stage").is_some() {
            bail!(
                "only a class can have a 'stage', and {} is none",
                resource.reference
            );
        }
        if self.environment.options.tasks {
            bail!(
                "a plan can declare {} only inside an 'apply' block",
                resource.reference
            );
        }
        let is_contained = !resource.is_class() && resource.reference.type_name != "Stage";
        let has_body = resource.resource_type.code().is_some();
        let id = self.resources.add(resource)?;
        if is_contained {
            self.resources[self.scopes[self.scope].resource]
                .contents
                .push(id);
        }
        if has_body {
            self.pending.waiting.push(id);
        }
        Ok(id)
    }

    pub(crate) fn set_defaults(&mut self, type_name: &Str, parameters: Parameters) -> Result<()> {
        let all = &mut self.scopes[self.scope].defaults;
        let Some((_, defaults)) = all.iter_mut().find(|(name, _)| name == type_name) else {
            all.push((type_name.clone(), parameters));
            return Ok(());
        };
        for parameter in parameters {
            let error = error!(
                "this scope already has a default for '{}' of {type_name}",
                parameter.name
            )
            .at(parameter.location.clone());
            if let Some(earlier) = defaults.set(parameter) {
                return Err(error.related(earlier.location, "the first default"));
            }
        }
        Ok(())
    }

    /// The defaults that each scope from `scope` outward has for a type.
    pub(super) fn defaults_from<'a>(
        &'a self,
        scope: ScopeId,
        type_name: &'a str,
    ) -> impl Iterator<Item = &'a Parameters> {
        self.scopes
            .callers(scope)
            .flat_map(|scope| &scope.defaults)
            .filter(move |(name, _)| name == type_name)
            .map(|(_, defaults)| defaults)
    }

    pub(crate) fn with_defaults(
        &self,
        mut parameters: Parameters,
        type_name: &str,
        scope: ScopeId,
    ) -> Parameters {
        let merged = self
            .defaults_from(scope, type_name)
            .cloned()
            .reduce(|inner, outer| outer.overlaid(inner));
        for default in merged.into_iter().flatten() {
            if parameters.get(&default.name).is_none() {
                parameters.set(default);
            }
        }
        parameters
    }

    pub(crate) fn check_attribute_name(&self, resource: &Resource, name: &str) -> Result<()> {
        let resource_type = &resource.resource_type;
        let code = resource_type.code().and_then(|code| self.loaded.code(code));
        let declared = code
            .into_iter()
            .flat_map(|code| &code.definition.parameters)
            .map(|parameter| parameter.name.as_str());
        let attributes = resource_type
            .schema()
            .into_iter()
            .flat_map(|schema| &schema.attributes)
            .map(|each| each.name.as_str());
        let known = declared
            .chain(attributes)
            .chain(METAPARAMETERS)
            .chain(["name"]);
        if known.clone().any(|known| known == name) {
            return Ok(());
        }
        Err(error!("{} has no parameter '{name}'", resource.reference).suggest(name, known))
    }

    /// Adds tags to the class, node or defined resource whose code is running.
    pub fn tag_container(&mut self, tags: &Value) -> Result<()> {
        self.resources[self.scopes[self.scope].resource].tag(tags)
    }

    /// Whether the catalog, or the container whose code is running, has this tag.
    pub fn is_tagged(&self, tag: &str) -> bool {
        let tag = names::lowercase(tag);
        self.resources.tags.contains(&tag) || self.has_tag(self.scopes[self.scope].resource, &tag)
    }

    /// Tags pass inward only at the end, so this asks the containers too.
    pub(crate) fn has_tag(&self, id: ResourceId, tag: &Str) -> bool {
        self.with_containers(id)
            .any(|id| self.resources[id].tags.contains(tag))
    }

    pub(super) fn with_containers(&self, id: ResourceId) -> impl Iterator<Item = ResourceId> {
        let container = |&id: &ResourceId| {
            Some(self.scopes[self.resources[id].scope].resource).filter(|&outer| outer != id)
        };
        std::iter::successors(Some(id), container)
    }

    pub fn is_resource_type(&mut self, name: &str) -> Result<bool> {
        Ok(self.find_resource_type(name)?.is_some())
    }
}
