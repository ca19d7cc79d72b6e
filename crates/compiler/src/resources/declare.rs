//! Puts resources into the catalog, with their defaults.

use std::sync::Arc;

use bunraku_base::{Location, Result, Str, bail, error, names};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_catalog::{Kind, Reference};
use bunraku_value::Value;

use super::{Form, Parameters, Resource, ResourceId, add_tags, tags_of, value_of};
use crate::load::{Behaviour, CodeId, Loaded, ResourceType};
use crate::{Compiler, Flow};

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

    /// One that the current scope declares, without attributes so far.
    pub(super) fn new_resource(
        &self,
        resource_type: Arc<ResourceType>,
        title: Str,
        location: Option<Location>,
    ) -> Resource {
        let scope = self.scopes.current();
        // With room for the tags of its container, which it gets later. The roots have none yet.
        let outer = self
            .resources
            .iter()
            .as_slice()
            .get(scope.resource.0 as usize);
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
            inherited_tag_count: 0,
            scope: self.scopes.current_id(),
            container: scope.resource,
            declarer: scope.code,
            is_virtual: false,
            exported: false,
            evaluated: false,
            contents: Vec::new(),
        }
    }

    /// Declares a resource for each title, all with the same attributes. Gives their references.
    pub(crate) fn declare_each(
        &mut self,
        type_name: &str,
        form: Form,
        titles: &[Value],
        parameters: Parameters,
        location: Option<Location>,
    ) -> Flow<Vec<Value>> {
        // `repeat_n` gives the last one the original, so a lone title costs no copy.
        let each = titles
            .iter()
            .zip(std::iter::repeat_n(parameters, titles.len()));
        let mut references = Vec::with_capacity(titles.len());
        if type_name.eq_ignore_ascii_case("class") {
            if form != Form::Regular {
                bail!("a class cannot be virtual or exported");
            }
            for (name, parameters) in each {
                references.push(self.declare_class(
                    &name.to_string(),
                    parameters,
                    location.clone(),
                )?);
            }
            return Ok(references);
        }
        let resource_type = self.resource_type(type_name)?;
        if form == Form::Exported {
            self.warn_of_missing_store();
        }
        for (title, parameters) in each {
            let text = match title {
                Value::Str(text) => text.clone(),
                Value::Undef => bail!("a title cannot be undef"),
                odd => odd.to_s().to_string().into(),
            };
            let mut resource = self.new_resource(resource_type.clone(), text, location.clone());
            if !matches!(title, Value::Str(_)) {
                // Puppet makes no tag of such a title.
                resource.odd_title = Some(title.clone());
                resource.tags = resource_type.tags.clone();
            }
            resource.is_virtual = form != Form::Regular;
            resource.exported = form == Form::Exported;
            resource.parameters =
                self.scopes
                    .with_defaults(parameters, &resource_type.name, resource.scope);
            let id = self.add_resource(resource)?;
            references.push(value_of(&self.resources[id].reference));
        }
        Ok(references)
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
        let container = resource.container;
        let id = self.resources.add(resource)?;
        if is_contained {
            self.resources[container].contents.push(id);
        }
        if has_body {
            self.pending.waiting.push(id);
        }
        Ok(id)
    }
}

impl Loaded {
    /// Fails unless the resource's type has this attribute.
    pub fn check_attribute_name(&self, resource: &Resource, name: &str) -> Result<()> {
        let resource_type = &resource.resource_type;
        let code = resource_type.code().and_then(|code| self.code(code));
        let parameters = code
            .into_iter()
            .flat_map(|code| &code.definition.parameters);
        let attributes = resource_type
            .schema()
            .into_iter()
            .flat_map(|schema| &schema.attributes);
        let known = parameters
            .map(|parameter| parameter.name.as_str())
            .chain(attributes.map(|attribute| attribute.name.as_str()))
            .chain(METAPARAMETERS)
            .chain(["name"]);
        if known.clone().any(|known| known == name) {
            return Ok(());
        }
        let reference = &resource.reference;
        let error = error!("{reference} has no parameter '{name}'").suggest(name, known);
        Err(match code {
            Some(_) => error.phrased(format_args!("{reference}: has no parameter named '{name}'")),
            None => error.phrased(format_args!("no parameter named '{name}' on {reference}")),
        })
    }
}
