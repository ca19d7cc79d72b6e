//! Answers what Ruby asks about the catalog so far.

use bunraku_base::{Result, bail, names};
use bunraku_catalog::Reference;
use bunraku_value::{Hash, Value, hash};

use super::questions::unknown;
use crate::Compiler;
use crate::resources::{ResourceId, parse_title};

impl Compiler {
    pub(super) fn describe_resource(&self, id: ResourceId) -> Value {
        let Reference { type_name, title } = &self.resources[id].reference;
        vec![id.0.into(), type_name.into(), Value::from(title)].into()
    }

    pub(super) fn answer_of_catalog(
        &mut self,
        question: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        Ok(match (question, arguments) {
            ("resources", []) => self
                .resources
                .ids()
                .map(|id| self.describe_resource(id))
                .collect(),
            ("classes", []) => self.resources.classes.iter().collect(),
            ("tags", []) => self.resources.tags.iter().collect(),
            ("find", [Value::Str(type_name), Value::Str(title)]) => self
                .find_resource(&Reference::new(type_name, title))?
                .map(|id| self.describe_resource(id))
                .into(),
            ("node", []) => {
                let node = &self.node;
                let classes = node
                    .classification
                    .classes
                    .iter()
                    .map(|(name, parameters)| (name, parameters.clone()))
                    .collect();
                let tables = [
                    &node.facts,
                    &node.classification.parameters,
                    &classes,
                    &node.trusted,
                    &node.server_facts,
                ];
                std::iter::once(Value::from(&node.name))
                    .chain(tables.map(|table: &Hash| table.clone().into()))
                    .collect()
            }
            _ => return Err(unknown(question)),
        })
    }

    pub(super) fn answer_of_resource(
        &mut self,
        id: i64,
        question: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        if !(0..self.resources.iter().len() as i64).contains(&id) {
            bail!("this resource belongs to an earlier compile");
        }
        let id = ResourceId(id as u32);
        let resource = &self.resources[id];
        Ok(match (question, arguments) {
            ("attribute", [Value::Str(name)]) => resource.value(name).cloned().into(),
            ("tagged", [Value::Str(tag)]) => self.has_tag(id, &names::lowercase(tag)).into(),
            ("tag", [tags]) => self.resources[id].tag(tags).map(|()| Value::Undef)?,
            ("set", [Value::Str(name), value]) => {
                let parameter = self.parameter(name.clone(), value, self.call_location(), false)?;
                self.resources[id].set(parameter).map(|()| value.clone())?
            }
            ("details", []) => Value::from(hash! {
                "parameters" => resource.parameters.iter().map(|each| (&each.name, each.value.clone())).collect::<Hash>(),
                "from_title" => parse_title(&resource.resource_type, &resource.reference.title)?.into_iter().collect::<Hash>(),
                "tags" => resource.tags.iter().collect::<Value>(),
                "file" => resource.location.as_ref().and_then(|place| place.file()),
                "line" => resource.location.as_ref().map(|place| place.line()),
                "scope" => resource.scope.0,
                "virtual" => resource.is_virtual,
                "exported" => resource.exported,
                "evaluated" => resource.evaluated,
                "builtin" => resource.resource_type.schema().is_some(),
            }),
            _ => return Err(unknown(question)),
        })
    }
}
