//! Answers what Ruby asks about the node, and about the resources that are declared so far.

use bunraku_base::{Result, bail, names};
use bunraku_ruby::protocol::{NodeData, ResourceDetails, ResourceName, ResourceQuestion};
use bunraku_value::Value;

use crate::resources::{Resource, ResourceId, ResourceTable, parse_title};
use crate::{Compiler, Node};

impl Node {
    /// By its name, or by a dotted path into it.
    pub(super) fn fact(&self, name: &str) -> Result<Option<Value>> {
        let path = bunraku_hiera::split_key(name)?;
        if let Some(fact) = self.facts.get_str(name) {
            return Ok(Some(fact.clone()));
        }
        let inner = |value: Value, key: &Value| value.as_hash()?.get(key).cloned();
        Ok(path.iter().try_fold(self.facts.clone().into(), inner))
    }

    pub(super) fn for_ruby(&self) -> NodeData {
        NodeData {
            name: self.name.clone(),
            facts: self.facts.clone(),
            parameters: self.classification.parameters.clone(),
            classes: self.classification.classes.iter().cloned().collect(),
            trusted: self.trusted.clone(),
            server_facts: self.server_facts.clone(),
        }
    }
}

impl ResourceTable {
    pub(super) fn name_for_ruby(&self, id: ResourceId) -> ResourceName<'_> {
        ResourceName {
            id: id.0,
            reference: &self[id].reference,
        }
    }
}

fn details(resource: &Resource) -> Result<ResourceDetails<'_>> {
    let parameters = resource.parameters.iter();
    let from_title = parse_title(&resource.resource_type, &resource.reference.title)?;
    Ok(ResourceDetails {
        parameters: parameters
            .map(|each| (&each.name, each.value.clone()))
            .collect(),
        from_title: from_title.into_iter().collect(),
        tags: &resource.tags,
        location: resource.location.as_ref(),
        scope: resource.scope.0,
        is_virtual: resource.is_virtual,
        exported: resource.exported,
        evaluated: resource.evaluated,
        is_builtin: resource.resource_type.schema().is_some(),
    })
}

impl Compiler {
    pub(super) fn answer_of_resource(
        &mut self,
        id: u32,
        question: &ResourceQuestion,
    ) -> Result<Value> {
        if id as usize >= self.resources.iter().len() {
            bail!("this resource belongs to an earlier compile");
        }
        let id = ResourceId(id);
        Ok(match question {
            ResourceQuestion::Attribute(name) => self.resources[id].value(name).cloned().into(),
            ResourceQuestion::Set { name, value } => {
                let parameter =
                    self.scopes
                        .parameter(name.clone(), value, self.cursor.call_location())?;
                self.resources[id].set(parameter)?;
                value.clone()
            }
            ResourceQuestion::Tagged(tag) => {
                self.resources.has_tag(id, &names::lowercase(tag)).into()
            }
            ResourceQuestion::Tag(tags) => {
                self.resources[id].tag(tags)?;
                Value::Undef
            }
            ResourceQuestion::Details => details(&self.resources[id])?.into(),
        })
    }
}
