//! One resource as a catalog has it: plain data, with each reference as text.

use bunraku_base::{Result, with_stack};
use bunraku_catalog as catalog;
use bunraku_value::{Hash, Value};

use super::parameters::is_reference;
use super::relationships::{Additions, RELATIONSHIP_ATTRIBUTES};
use super::table::{is_named_by_its_title, parse_title};
use super::{Afterwards, Resource, reference_in};

pub(super) fn plain_resource(
    resource: &mut Resource,
    additions: &Additions,
    afterwards: Afterwards,
) -> Result<catalog::Resource> {
    let has_only_a_title = is_named_by_its_title(resource)
        && resource.odd_title.is_none()
        && resource.value("name").is_none();
    let given = match afterwards {
        Afterwards::Nothing => std::mem::take(&mut resource.parameters),
        Afterwards::MoreCode => resource.parameters.clone(),
    };
    let title = &resource.reference.title;
    let namevar = resource.resource_type.namevar();
    let room = given.defined().count() + usize::from(!has_only_a_title);
    let mut parameters = catalog::Parameters::with_capacity(room);
    if !has_only_a_title {
        let from_title = parse_title(&resource.resource_type, title)
            .map_err(|error| error.at(resource.location.clone()))?;
        for (name, value) in from_title {
            if !value.is_undef() {
                parameters.insert(name, value);
            }
        }
    }
    let mut sensitive_parameters = Vec::new();
    for parameter in given.into_iter().filter(|each| !each.value.is_undef()) {
        let mut name = parameter.name;
        let mut value = parameter.value;
        if name == "name" {
            name = namevar.into();
        }
        if value.is_sensitive() {
            sensitive_parameters.push(name.clone());
            value = value.unwrapped().clone();
        }
        if !parameter.is_from_arrows {
            value = plain_attribute(&name, value, additions);
        }
        if !has_only_a_title {
            parameters.insert(name, value);
        } else if !value.is_undef() {
            parameters.push_new(name, value);
        }
    }
    if !has_only_a_title {
        // A name that only repeats the title is left out.
        let given_title = resource.odd_title.clone().unwrap_or_else(|| title.into());
        parameters
            .retain(|name, value| !value.is_undef() && (name != namevar || *value != given_title));
    }
    // A deferred call may still ask for the tags of a container.
    let tags = match afterwards {
        Afterwards::MoreCode if resource.evaluated || resource.exported => resource.tags.clone(),
        _ => std::mem::take(&mut resource.tags),
    };
    Ok(catalog::Resource {
        reference: resource.reference.clone(),
        kind: resource.kind,
        exported: resource.exported,
        location: resource.location.clone(),
        tags,
        parameters,
        sensitive_parameters,
    })
}

/// An array that holds references is flattened, and one of a relationship gets what arrows add.
fn plain_attribute(name: &str, value: Value, additions: &Additions) -> Value {
    match &value {
        Value::Str(_) | Value::Bool(_) | Value::Int(_) => value,
        Value::Array(array) if RELATIONSHIP_ATTRIBUTES.contains(&name) => {
            let added = additions.to(array);
            let mut targets = value.flattened();
            targets.retain(|target| !target.is_undef());
            targets.reserve_exact(added.len());
            for target in &mut targets {
                *target = plain_value(target);
            }
            targets.extend_from_slice(added);
            targets.into()
        }
        Value::Array(_) if holds_reference(&value) => {
            value.flattened().iter().map(plain_value).collect()
        }
        other => plain_value(other),
    }
}

/// PuppetDB lists a name that is not the title among the aliases, and that shows in the catalogs
/// that collect it.
pub(super) fn with_name_as_alias(
    mut plain: catalog::Resource,
    resource: &Resource,
) -> catalog::Resource {
    let schema = resource.resource_type.schema();
    if resource.resource_type.namevars.len() > 1 {
        return plain;
    }
    let mut aliases = plain
        .parameters
        .get("alias")
        .map(Value::flattened)
        .unwrap_or_default();
    if let Some(name) = plain.parameters.get(resource.resource_type.namevar())
        && schema.is_none_or(|schema| schema.isomorphic)
        && !aliases.contains(name)
    {
        aliases.push(name.clone());
    }
    if !aliases.is_empty() {
        plain.parameters.insert("alias".into(), aliases.into());
    }
    plain
}

/// Whether there is a reference among the elements of nested arrays.
fn holds_reference(value: &Value) -> bool {
    match value {
        Value::Array(array) => with_stack(|| array.iter().any(holds_reference)),
        other => is_reference(other),
    }
}

/// With each reference as text.
fn plain_value(value: &Value) -> Value {
    match value {
        Value::Type(reference) if is_reference(value) => match reference_in(value) {
            Some(resource) if resource.type_name != "Class" => resource.to_text().into(),
            _ => Value::from(reference.as_attribute()).to_string().into(),
        },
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
