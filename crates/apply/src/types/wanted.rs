//! What a manifest wants of a thing that is present or absent, such as a user or a host.

use bunraku_base::Result;
use bunraku_types::Role;
use bunraku_value::Value;

use crate::{Declaration, Property};

/// `ensure`, and then the other properties that the manifest gives, in the description's order.
/// Giving any of those implies `present`.
pub fn properties(declared: &Declaration) -> Result<Vec<Property>> {
    supported_properties(declared, |_| true)
}

/// Like [`properties`], without those that need a feature that the provider lacks.
pub fn supported_properties(
    declared: &Declaration,
    has_feature: impl Fn(&str) -> bool,
) -> Result<Vec<Property>> {
    let attributes = declared.description.map_or(&[][..], |own| own.attributes);
    let mut properties = Vec::new();
    for attribute in attributes {
        let name = attribute.name;
        let is_wanted = attribute.role == Role::Property && name != "ensure";
        if !is_wanted || !attribute.feature.is_none_or(&has_feature) {
            continue;
        }
        match declared.get(name) {
            // Puppet takes `false` for no value.
            None | Some(Value::Bool(false)) => {}
            Some(hash @ Value::Hash(_)) => properties.push(Property::new(name, hash.clone())),
            Some(_) => properties.extend(Property::declared(declared, name)?),
        }
    }
    let implied = if properties.is_empty() {
        None
    } else {
        Some("present")
    };
    let ensure = Property::declared(declared, "ensure")?;
    properties.insert(0, ensure.unwrap_or(Property::new("ensure", implied)));
    Ok(properties)
}

/// The value that a property is to be given.
pub fn desired<'a>(properties: &'a [Property], name: &str) -> Option<&'a Value> {
    let property = properties.iter().find(|property| property.name == name)?;
    Some(&property.desired)
}
