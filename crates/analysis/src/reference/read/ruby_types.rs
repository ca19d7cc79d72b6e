//! Resource types and their providers.

use bunraku_base::OrderedSet;

use crate::docstring::{Docstring, dedent};
use crate::reference::model::{Attribute, Item, Kind, Pairs, Role};
use crate::ruby::{Call, Node, Outline};

/// What `desc` or `@doc` says in the call's own block.
fn description(outline: &Outline<'_>, call: &Call<'_>) -> Option<String> {
    let said = outline
        .calls(call.block)
        .into_iter()
        .find(|call| matches!(call.name, "desc" | "@doc" | "doc"))?;
    outline
        .prose(said.arguments.first()?)
        .map(|text| dedent(&text))
}

fn documented(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Item {
    Item {
        doc: description(outline, call).map_or(start.doc.clone(), |text| Docstring::parse(&text)),
        ..start
    }
}

/// A type made with `newtype`.
pub(super) fn classic(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Item {
    let comment = start.doc.clone();
    let mut item = Item {
        kind: Kind::ResourceType,
        ..documented(outline, call, start)
    };
    // Attributes that are computed can only be described, by a directive in a comment.
    let calls = outline.all_calls(call.block.unwrap_or(&outline.top));
    let inner = calls
        .iter()
        .map(|call| outline.comment_above(call.range.start))
        .filter(|text| text.contains("@!puppet.type"));
    for tag in inner
        .flat_map(|text| Docstring::parse(&text).tags)
        .chain(comment.tags)
    {
        let role = match tag.kind.as_str() {
            "!puppet.type.param" => Role::Parameter,
            "!puppet.type.property" => Role::Property,
            _ => continue,
        };
        if !item.attributes.iter().any(|known| known.name == tag.name()) {
            item.attributes.push(Attribute {
                role,
                name: tag.name().into(),
                description: tag.text().into(),
                values: tag.types,
                ..Attribute::default()
            });
        }
    }
    for call in outline.calls(call.block) {
        item.attributes.extend(attribute(outline, &call));
        if call.name == "feature"
            && let Some(name) = outline.subject(&call)
            && let Some(text) = call.arguments.get(1)
        {
            let words = outline.prose(text).unwrap_or_default();
            item.features.push((
                name.into(),
                words.split_whitespace().collect::<Vec<_>>().join(" "),
            ));
        }
    }
    if !item.attributes.iter().any(|attribute| attribute.is_namevar) {
        for attribute in &mut item.attributes {
            attribute.is_namevar = attribute.name == "name";
        }
    }
    item
}

/// `Puppet::Type.type(:x).newparam(…)`, in a file of its own.
pub(super) fn extension(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Option<Item> {
    let name = outline.extended_type(call)?.into();
    let attributes = vec![attribute(outline, call)?];
    Some(Item {
        kind: Kind::ResourceType,
        name,
        attributes,
        source: String::new(),
        ..start
    })
}

/// The attribute that a call declares, if it declares one.
fn attribute(outline: &Outline<'_>, call: &Call<'_>) -> Option<Attribute> {
    let (role, name) = match call.name {
        "ensurable" => (Role::Property, "ensure"),
        "newproperty" => (Role::Property, outline.subject(call)?),
        "newparam" => (Role::Parameter, outline.subject(call)?),
        "newcheck" => (Role::Check, outline.subject(call)?),
        _ => return None,
    };
    let option = |key| {
        outline
            .option(&call.arguments, key)
            .map(|value| outline.name_or_source(value))
    };
    let usual = if call.name == "ensurable" {
        "Whether the resource should exist."
    } else {
        ""
    };
    let mut attribute = Attribute {
        role,
        name: name.into(),
        description: description(outline, call).unwrap_or_else(|| usual.into()),
        is_namevar: option("namevar") == Some("true"),
        required_features: option("required_features").map(|names| {
            names
                .trim_start_matches("%i")
                .trim_start_matches("%w")
                .replace(['[', ']', ':', '\'', '"'], "")
        }),
        ..Attribute::default()
    };
    let mut values = OrderedSet::default();
    let mut inner: Vec<(&str, Vec<&str>)> = Vec::new();
    for call in outline.calls(call.block) {
        let arguments = call
            .arguments
            .iter()
            .map(|each| outline.name_or_source(each));
        inner.push((call.name, arguments.collect()));
    }
    // A bare `ensurable` is short for one whose block calls `defaultvalues`.
    if call.name == "ensurable" && call.block.is_none() {
        inner.push(("defaultvalues", Vec::new()));
    }
    for (name, arguments) in inner {
        match (name, &arguments[..]) {
            ("newvalue", [value, ..]) => {
                values.insert(*value);
            }
            ("newvalues", all) => values.extend(all),
            ("aliasvalue", [alias, value]) => {
                values.insert(*alias);
                attribute.aliases.push(((*alias).into(), (*value).into()));
            }
            ("defaultto", [value, ..]) => attribute.default = Some((*value).into()),
            ("isnamevar", _) => attribute.is_namevar = true,
            ("defaultvalues", _) => {
                values.extend(["present", "absent"]);
                attribute.default = Some("present".into());
            }
            _ => {}
        }
    }
    if option("parent") == Some("Puppet::Parameter::Boolean") {
        values.extend(["true", "false", "yes", "no"]);
    }
    attribute.values = values.into_iter().map(Into::into).collect();
    Some(attribute)
}

/// A type made with the Resource API's `register_type`.
pub(super) fn of_resource_api(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Item {
    let text = |items: &[&[Node]], key| {
        outline
            .option(items, key)
            .and_then(|value| outline.prose(value))
    };
    let declared = outline
        .option(&call.arguments, "attributes")
        .map(|hash| outline.pairs(&[hash]))
        .unwrap_or_default();
    let attributes = declared.into_iter().map(|(name, hash)| {
        let behaviour = text(&[hash], "behaviour")
            .or_else(|| text(&[hash], "behavior"))
            .unwrap_or_default();
        Attribute {
            role: if behaviour == "namevar" || behaviour == "parameter" {
                Role::Parameter
            } else {
                Role::Property
            },
            name: name.into(),
            description: dedent(&text(&[hash], "desc").unwrap_or_default()),
            data_type: text(&[hash], "type"),
            is_namevar: behaviour == "namevar",
            default: outline
                .option(&[hash], "default")
                .map(|value| outline.name_or_source(value).into()),
            ..Attribute::default()
        }
    });
    let written = text(&call.arguments, "docs").or_else(|| text(&call.arguments, "desc"));
    Item {
        kind: Kind::ResourceType,
        name: text(&call.arguments, "name").unwrap_or_default(),
        doc: written.map_or(start.doc.clone(), |text| Docstring::parse(&dedent(&text))),
        attributes: attributes.collect(),
        ..start
    }
}

pub(super) fn provider(outline: &Outline<'_>, call: &Call<'_>, start: Item) -> Option<Item> {
    let base = Some(outline.extended_type(call)?.into());
    let mut item = Item {
        kind: Kind::Provider,
        base,
        ..documented(outline, call, start)
    };
    for call in outline.calls(call.block) {
        let pairs = outline.pairs(&call.arguments).into_iter();
        let pairs: Pairs = pairs
            .map(|(key, value)| (key.into(), outline.name_or_source(value).into()))
            .collect();
        match call.name {
            "confine" => item.confines.extend(pairs),
            "commands" => item.commands.extend(pairs),
            "defaultfor" => item.default_for.push(pairs),
            "has_feature" | "has_features" => {
                for name in &call.arguments {
                    item.features
                        .push((outline.name_or_source(name).into(), String::new()));
                }
            }
            _ => {}
        }
    }
    Some(item)
}
