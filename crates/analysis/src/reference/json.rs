//! The reference as JSON.

use serde_json::{Map, Value, json};

use super::Reference;
use super::model::{Attribute, Item, Kind, Pairs, Role, Signature};
use crate::docstring::{Docstring, Tag};

/// For each of [`Kind::ALL`].
const KEYS: [&str; 9] = [
    "puppet_classes",
    "data_types",
    "data_type_aliases",
    "defined_types",
    "resource_types",
    "providers",
    "puppet_functions",
    "puppet_tasks",
    "puppet_plans",
];
/// The tags that belong to one signature.
const OF_SIGNATURE: [&str; 5] = ["param", "option", "enum", "return", "example"];

impl Reference {
    pub fn to_json(&self) -> String {
        let lists = KEYS.iter().zip(Kind::ALL).map(|(key, kind)| {
            (
                *key,
                self.of_kinds(&[kind])
                    .map(|item| self.item(item))
                    .collect::<Value>(),
            )
        });
        format!("{:#}\n", lists.collect::<Value>())
    }

    fn item(&self, item: &Item) -> Value {
        let is = |kind| item.kind == kind;
        let base = |kind| item.base.as_ref().filter(|_| is(kind));
        let attributes = |role| {
            item.attributes_in(&[role])
                .map(attribute)
                .collect::<Value>()
        };
        let feature = |(name, text): &(String, String)| match item.kind {
            Kind::Provider => json!(name),
            _ => present(json!({ "name": name, "description": filled(text) })),
        };
        let signature = |signature: &Signature| {
            let name = is(Kind::DataType).then(|| signature.name.rsplit('.').next());
            present(
                json!({ "name": name, "signature": signature.text(), "docstring": docstring(&signature.doc, true, &[]) }),
            )
        };
        let signatures = |kind| {
            item.signatures
                .iter()
                .filter(|_| is(kind))
                .map(signature)
                .collect::<Value>()
        };
        let overloads = if is(Kind::Function) && item.signatures.len() > 1 {
            &item.signatures[..]
        } else {
            &[]
        };
        let providers = self
            .providers_of(item)
            .map(|provider| self.item(provider))
            .collect::<Value>();
        let has_source = !matches!(item.kind, Kind::Alias | Kind::ResourceType | Kind::Provider);
        let mut entry = present(json!({
            "name": item.name,
            "type_name": base(Kind::Provider),
            "file": item.file,
            "line": item.line,
            "inherits": base(Kind::Class),
            "type": is(Kind::Function).then_some(item.language),
            "signatures": signatures(Kind::Function),
            "docstring": docstring(&item.doc, false, overloads),
            "alias_of": base(Kind::Alias),
            "properties": attributes(Role::Property),
            "parameters": attributes(Role::Parameter),
            "checks": attributes(Role::Check),
            "confines": object(&item.confines),
            "features": item.features.iter().map(feature).collect::<Value>(),
            "providers": providers,
            "defaults": if is(Kind::Provider) { json!(item.default_for) } else { object(&item.defaults) },
            "commands": object(&item.commands),
            "source": has_source.then_some(&item.source),
        }));
        if is(Kind::DataType) {
            entry["functions"] = signatures(Kind::DataType);
        } else if is(Kind::Task) {
            entry["docstring"]["tags"] = item.doc.tags.iter().map(tag).collect();
            entry["supports_noop"] = item.supports_noop.into();
            entry["input_method"] = json!(item.input_method);
        }
        entry
    }

    pub(super) fn providers_of<'r>(&'r self, item: &'r Item) -> impl Iterator<Item = &'r Item> {
        self.of_kinds(&[Kind::Provider]).filter(|provider| {
            item.kind == Kind::ResourceType && provider.base.as_ref() == Some(&item.name)
        })
    }
}

/// Without the keys that have nothing.
fn present(mut entry: Value) -> Value {
    let is_empty = |value: &Value| {
        value.is_null()
            || value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(Map::is_empty)
    };
    entry
        .as_object_mut()
        .into_iter()
        .for_each(|entry| entry.retain(|_, value| !is_empty(value)));
    entry
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn object(pairs: &Pairs) -> Value {
    pairs.iter().cloned().collect()
}

fn docstring(doc: &Docstring, is_of_signature: bool, overloads: &[Signature]) -> Value {
    let is_shown = |tag: &&Tag| match tag.kind.as_str() {
        kind if is_of_signature => OF_SIGNATURE.contains(&kind),
        "api" => tag.text() != "public",
        kind => !kind.starts_with('!'),
    };
    let overloads = overloads.iter().map(|each| {
        let doc = docstring(&each.doc, false, &[]);
        present(json!({ "tag_name": "overload", "signature": each.text(), "docstring": doc, "defaults": object(&each.defaults), "name": each.name }))
    });
    let mut tags: Vec<_> = doc
        .tags
        .iter()
        .filter(is_shown)
        .map(tag)
        .chain(overloads)
        .collect();
    tags.sort_by(|a, b| a["tag_name"].as_str().cmp(&b["tag_name"].as_str()));
    present(json!({ "text": doc.text, "tags": tags }))
}

fn tag(tag: &Tag) -> Value {
    present(match &tag.member {
        Some(member) => {
            json!({ "tag_name": tag.kind, "opt_name": member, "opt_text": tag.text(), "opt_types": tag.types, "parent": tag.name, "name": tag.name })
        }
        None => {
            json!({ "tag_name": tag.kind, "text": tag.text, "types": tag.types, "name": tag.name })
        }
    })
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
