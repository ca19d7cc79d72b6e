//! The end of a compile: late checks, what containers pass inward, and the catalog as plain data.

use std::collections::VecDeque;

use bunraku_base::{OrderedMap, Result, Str, with_stack};
use bunraku_catalog::{self as catalog, Catalog};
use bunraku_value::{Hash, Type, TypeKind, Value};

use super::relationships::{Additions, RELATIONSHIP_ATTRIBUTES};
use super::table::parse_title;
use super::{Parameter, Parameters, Resource, ResourceId, inherit};
use crate::{Compiled, Compiler};

/// The metaparameters that a container gives to what it holds.
const INHERITED_ATTRIBUTES: [&str; 7] = [
    "noop", "schedule", "audit", "loglevel", "alias", "tag", "stage",
];

impl Compiler {
    pub(crate) fn finish(&mut self) -> Result<Compiled> {
        let additions = self.evaluate_relationships()?;
        self.apply_waiting_overrides()?;
        for id in self.resources.ids().skip(ResourceId::MAIN.0 as usize + 1) {
            if !self.resources[id].evaluated {
                self.inherit_tags(id);
            }
            let resource = &self.resources[id];
            for parameter in resource.parameters.iter().filter(|_| !resource.evaluated) {
                self.check_attribute_name(resource, &parameter.name)
                    .map_err(|error| {
                        error
                            .at(resource.location.clone())
                            .related(parameter.location.clone(), "it is set here")
                    })?;
            }
        }
        self.pass_inward()?;
        self.check_all_are_realized()?;
        for id in self.resources.ids() {
            if !self.resources[id].is_virtual {
                self.check_relationships(id)?;
            }
        }
        self.take_catalog(&additions)
    }

    /// Gives tags and metaparameters to the contents of the main class, breadth first.
    fn pass_inward(&mut self) -> Result<()> {
        let own = |resource: &Resource| {
            let set = INHERITED_ATTRIBUTES
                .iter()
                .filter_map(|name| resource.parameters.get(name));
            set.filter(|parameter| !parameter.value.is_undef())
                .cloned()
                .collect::<Parameters>()
        };
        let count = self.resources.iter().len();
        let mut passed = vec![Parameters::default(); count];
        let mut visited = vec![false; count];
        let mut queue = VecDeque::from([ResourceId::MAIN]);
        while let Some(container) = queue.pop_front() {
            let resource = &self.resources[container];
            if resource.contents.is_empty()
                || std::mem::replace(&mut visited[container.0 as usize], true)
            {
                continue;
            }
            let inherited = Some(std::mem::take(&mut passed[container.0 as usize]))
                .filter(|passed| !passed.is_empty());
            let inherited = inherited.unwrap_or_else(|| own(resource));
            let tags = resource.tags.clone();
            let contents = resource.contents.clone();
            for &id in &contents {
                let inner = &mut self.resources[id];
                for parameter in inherited.iter() {
                    if inner.value(&parameter.name).is_none() {
                        inner.set(parameter.clone())?;
                    }
                }
                if !inherited.is_empty() {
                    passed[id.0 as usize] = own(inner);
                }
                inherit(&mut inner.tags, &tags);
            }
            queue.extend(contents);
        }
        Ok(())
    }

    fn take_catalog(&mut self, additions: &Additions) -> Result<Compiled> {
        let mut resources = Vec::with_capacity(self.resources.iter().len());
        let mut exported = Vec::new();
        let mut places = Vec::with_capacity(resources.capacity());
        for resource in self.resources.iter_mut() {
            places.push((!resource.is_virtual).then_some(resources.len()));
            let convert = || {
                plain_resource(resource, additions)
                    .map_err(|error| error.at(resource.location.clone()))
            };
            if resource.exported {
                exported.push(with_name_as_alias(convert()?, resource));
            }
            if !resource.is_virtual {
                let plain = convert()?;
                // A deferred call may still ask for the tags of a container.
                let tags = if resource.evaluated {
                    resource.tags.clone()
                } else {
                    std::mem::take(&mut resource.tags)
                };
                resources.push(catalog::Resource { tags, ..plain });
            }
        }
        for root in [ResourceId::MAIN_STAGE, ResourceId::MAIN] {
            resources[root.0 as usize]
                .parameters
                .insert("name".into(), "main".into());
        }
        let containers = self
            .resources
            .iter()
            .zip(&places)
            .filter_map(|(resource, place)| Some((resource, (*place)?)));
        let edges = containers.flat_map(|(resource, from)| {
            resource
                .contents
                .iter()
                .filter_map(|id| places[id.0 as usize])
                .map(move |to| (from, to))
        });
        let catalog = Catalog {
            name: self.node.name.clone(),
            version: self.environment.catalog_version()?,
            environment: self.environment.name().clone(),
            tags: self.resources.tags.iter().cloned().collect(),
            classes: self.resources.classes.clone(),
            edges: edges.collect(),
            resources,
            ..Catalog::default()
        };
        Ok(Compiled { catalog, exported })
    }
}

/// Without its tags, unless it is exported.
fn plain_resource(resource: &Resource, additions: &Additions) -> Result<catalog::Resource> {
    let resource_type = &resource.resource_type;
    let title = &resource.reference.title;
    let namevar = resource_type.namevar();
    let from_title = parse_title(resource_type, title)?
        .into_iter()
        .filter(|(_, value)| !value.is_undef());
    let mut parameters: OrderedMap<Str, Value> = OrderedMap::with_capacity_and_hasher(
        resource
            .parameters
            .iter()
            .filter(|each| !each.value.is_undef())
            .count()
            + 1,
        Default::default(),
    );
    parameters.extend(from_title);
    let mut sensitive_parameters = Vec::new();
    for Parameter { name, value, .. } in resource
        .parameters
        .iter()
        .filter(|parameter| !parameter.value.is_undef())
    {
        let name = if name == "name" {
            namevar.into()
        } else {
            name.clone()
        };
        if value.is_sensitive() {
            sensitive_parameters.push(name.clone());
        }
        let value = match value.unwrapped() {
            whole @ Value::Array(array) if RELATIONSHIP_ATTRIBUTES.contains(&name.as_str()) => {
                let added = additions
                    .get(&array.identity())
                    .into_iter()
                    .flat_map(|(_, added)| added.iter().cloned());
                whole
                    .flattened()
                    .iter()
                    .filter(|value| !value.is_undef())
                    .map(plain_value)
                    .chain(added)
                    .collect()
            }
            whole @ Value::Array(_) if holds_reference(whole) => {
                whole.flattened().iter().map(plain_value).collect()
            }
            other => plain_value(other),
        };
        parameters.insert(name, value);
    }
    let given_title = resource.odd_title.clone().unwrap_or_else(|| title.into());
    parameters
        .retain(|name, value| !value.is_undef() && (name != namevar || *value != given_title));
    Ok(catalog::Resource {
        reference: resource.reference.clone(),
        kind: resource.kind,
        exported: resource.exported,
        location: resource.location.clone(),
        tags: if resource.exported {
            resource.tags.clone()
        } else {
            Vec::new()
        },
        parameters,
        sensitive_parameters,
    })
}

/// PuppetDB lists a name that is not the title among the aliases, and that shows in the catalogs that collect it.
fn with_name_as_alias(mut plain: catalog::Resource, resource: &Resource) -> catalog::Resource {
    let schema = resource.resource_type.schema();
    if schema.is_some_and(|schema| {
        schema
            .attributes
            .iter()
            .filter(|each| each.is_namevar)
            .count()
            > 1
    }) {
        return plain;
    }
    let mut aliases = plain
        .parameters
        .get("alias")
        .map(Value::flattened)
        .unwrap_or_default();
    let name = plain.parameters.get(resource.resource_type.namevar());
    aliases.extend(
        name.filter(|name| {
            schema.is_none_or(|schema| schema.isomorphic) && !aliases.contains(name)
        })
        .cloned(),
    );
    if !aliases.is_empty() {
        plain.parameters.insert("alias".into(), aliases.into());
    }
    plain
}

fn is_reference(value: &Value) -> bool {
    matches!(
        value.as_type().map(Type::kind),
        Some(
            TypeKind::Resource {
                type_name: Some(_),
                ..
            } | TypeKind::Class(Some(_))
        )
    )
}

/// Whether there is a reference among the elements of nested arrays.
fn holds_reference(value: &Value) -> bool {
    value.as_array().map_or_else(
        || is_reference(value),
        |array| with_stack(|| array.iter().any(holds_reference)),
    )
}

/// With each reference as text.
fn plain_value(value: &Value) -> Value {
    match value {
        Value::Type(reference) if is_reference(value) => {
            Value::from(reference.as_attribute()).to_string().into()
        }
        Value::Array(_) | Value::Hash(_) if !value.any_part(&is_reference) => value.clone(),
        Value::Array(array) => with_stack(|| array.iter().map(plain_value).collect()),
        Value::Hash(hash) => with_stack(|| {
            hash.iter()
                .map(|(key, value)| (plain_value(key), plain_value(value)))
                .collect::<Hash>()
        })
        .into(),
        other => other.clone(),
    }
}
