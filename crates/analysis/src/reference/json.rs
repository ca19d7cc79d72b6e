//! The reference as JSON, in the form that puppet-strings writes.
//!
//! That form leaves out each key that has nothing, so most fields here are skipped when empty.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Reference;
use super::model::{Attribute, Item, Kind, Pairs, Role, Signature};
use crate::docstring::{Docstring, Tag};

/// The tags that belong to one signature.
const OF_SIGNATURE: [&str; 5] = ["param", "option", "enum", "return", "example"];

#[derive(Serialize)]
struct Document {
    puppet_classes: Vec<Value>,
    data_types: Vec<Value>,
    data_type_aliases: Vec<Value>,
    defined_types: Vec<Value>,
    resource_types: Vec<Value>,
    providers: Vec<Value>,
    puppet_functions: Vec<Value>,
    puppet_tasks: Vec<Value>,
    puppet_plans: Vec<Value>,
}

impl Reference {
    pub fn to_json(&self) -> String {
        let all = |kind| self.of_kinds(&[kind]).map(|item| self.item(item)).collect();
        let document = Document {
            puppet_classes: all(Kind::Class),
            data_types: all(Kind::DataType),
            data_type_aliases: all(Kind::Alias),
            defined_types: all(Kind::DefinedType),
            resource_types: all(Kind::ResourceType),
            providers: all(Kind::Provider),
            puppet_functions: all(Kind::Function),
            puppet_tasks: all(Kind::Task),
            puppet_plans: all(Kind::Plan),
        };
        format!("{:#}\n", json!(document))
    }

    fn item(&self, item: &Item) -> Value {
        let is_function = item.kind == Kind::Function;
        let attributes = |role| {
            item.attributes_in(&[role])
                .map(attribute)
                .collect::<Value>()
        };
        let signatures: &[Signature] = if is_function { &item.signatures } else { &[] };
        let overloads = if signatures.len() > 1 {
            signatures
        } else {
            &[]
        };
        let signatures: Value = signatures
            .iter()
            .map(|each| signature(None, each))
            .collect();
        let providers: Value = self
            .providers_of(item)
            .map(|each| self.item(each))
            .collect();
        let defaults = match item.kind {
            Kind::Provider => json!(item.default_for),
            _ => object(&item.defaults),
        };
        let source = match item.kind {
            Kind::Alias | Kind::ResourceType | Kind::Provider => None,
            _ => Some(&item.source),
        };
        let mut entry = present(json!({
            "name": item.name,
            "type_name": item.base_of(Kind::Provider),
            "file": item.file,
            "line": item.line,
            "inherits": item.base_of(Kind::Class),
            "type": is_function.then_some(item.language),
            "signatures": signatures,
            "docstring": docstring(&item.doc, is_public, overloads),
            "alias_of": item.base_of(Kind::Alias),
            "properties": attributes(Role::Property),
            "parameters": attributes(Role::Parameter),
            "checks": attributes(Role::Check),
            "confines": object(&item.confines),
            "features": features(item),
            "providers": providers,
            "defaults": defaults,
            "commands": object(&item.commands),
            "source": source,
        }));
        // These keys are there even when they are empty.
        if item.kind == Kind::DataType {
            let function = |each: &Signature| signature(each.name.rsplit('.').next(), each);
            entry["functions"] = item.signatures.iter().map(function).collect();
        } else if item.kind == Kind::Task {
            entry["docstring"]["tags"] = item.doc.tags.iter().map(tag).collect();
            entry["supports_noop"] = item.supports_noop.into();
            entry["input_method"] = json!(item.input_method);
        }
        entry
    }
}

/// An object without the keys that have nothing.
fn present(mut entry: Value) -> Value {
    let is_empty = |value: &Value| {
        value.is_null()
            || value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(Map::is_empty)
    };
    if let Value::Object(entry) = &mut entry {
        entry.retain(|_, value| !is_empty(value));
    }
    entry
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn object(pairs: &Pairs) -> Value {
    pairs.iter().cloned().collect()
}

fn features(item: &Item) -> Value {
    let feature = |(name, text): &(String, String)| match item.kind {
        Kind::Provider => json!(name),
        _ => present(json!({ "name": name, "description": filled(text) })),
    };
    item.features.iter().map(feature).collect()
}

fn signature(name: Option<&str>, signature: &Signature) -> Value {
    let is_its_own = |tag: &Tag| OF_SIGNATURE.contains(&tag.kind.as_str());
    present(json!({
        "name": name,
        "signature": signature.text(),
        "docstring": docstring(&signature.doc, is_its_own, &[]),
    }))
}

/// Whether a tag is shown. A directive is not, and nor is `@api public`, which is the default.
fn is_public(tag: &Tag) -> bool {
    match tag.kind.as_str() {
        "api" => tag.text() != "public",
        kind => !kind.starts_with('!'),
    }
}

fn docstring(doc: &Docstring, is_shown: fn(&Tag) -> bool, overloads: &[Signature]) -> Value {
    let shown = doc.tags.iter().filter(|each| is_shown(each));
    let mut tags: Vec<_> = shown.map(tag).collect();
    tags.extend(overloads.iter().map(overload));
    tags.sort_by(|a, b| a["tag_name"].as_str().cmp(&b["tag_name"].as_str()));
    present(json!({ "text": doc.text, "tags": tags }))
}

fn overload(signature: &Signature) -> Value {
    present(json!({
        "tag_name": "overload",
        "signature": signature.text(),
        "docstring": docstring(&signature.doc, is_public, &[]),
        "defaults": object(&signature.defaults),
        "name": signature.name,
    }))
}

fn tag(tag: &Tag) -> Value {
    let Some(member) = &tag.member else {
        return present(json!({
            "tag_name": tag.kind,
            "text": tag.text,
            "types": tag.types,
            "name": tag.name,
        }));
    };
    present(json!({
        "tag_name": tag.kind,
        "opt_name": member,
        "opt_text": tag.text(),
        "opt_types": tag.types,
        "parent": tag.name,
        "name": tag.name,
    }))
}

fn attribute(attribute: &Attribute) -> Value {
    present(json!({
        "name": attribute.name,
        "description": filled(&attribute.description),
        "values": attribute.values,
        "data_type": attribute.data_type,
        "aliases": object(&attribute.aliases),
        "isnamevar": attribute.is_namevar.then_some(true),
        "required_features": attribute.required_features,
        "default": attribute.default,
    }))
}
