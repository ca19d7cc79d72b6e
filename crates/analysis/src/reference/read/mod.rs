//! From files to the items of a reference.

mod manifests;
mod metadata;
mod ruby_data_types;
mod ruby_functions;
mod ruby_types;

use std::sync::Arc;

use bunraku_base::{Result, Source};

pub(crate) use manifests::of_definition;

use super::model::{Attribute, Item, Kind};
use crate::docstring::Docstring;
use crate::ruby::{Call, Outline};

/// The source's name is its path inside the module.
pub(super) fn items(source: &Arc<Source>, extension: &str, module: &str) -> Result<Vec<Item>> {
    match extension {
        "pp" => manifests::items(source),
        "rb" => Ok(of_ruby(source)),
        "json" => metadata::task(source).map(|task| vec![task]),
        "yaml" if source.name().starts_with("plans/") => {
            metadata::plan(source, module).map(|plan| vec![plan])
        }
        _ => Ok(Vec::new()),
    }
}

/// The items that a plugin declares. Its text is read, and never run.
pub(crate) fn of_ruby(source: &Source) -> Vec<Item> {
    let outline = Outline::read(source.text());
    let read = |call: &Call<'_>| {
        // What all kinds of item have in common, which each reader goes on from.
        let start = || Item {
            name: outline.subject(call).unwrap_or_default().into(),
            file: source.name().to_string(),
            line: source.line(call.range.start as u32),
            doc: Docstring::parse(&outline.comment_above(call.range.start)),
            source: without_margin(&outline, call),
            ..Item::default()
        };
        Some(match call.name {
            "create_function" => ruby_functions::modern(&outline, call, start()),
            "newfunction" => ruby_functions::legacy(&outline, call, start()),
            "create_type" => ruby_data_types::data_type(&outline, call, start()),
            "newtype" => ruby_types::classic(&outline, call, start()),
            "register_type" => ruby_types::of_resource_api(&outline, call, start()),
            "provide" => ruby_types::provider(&outline, call, start())?,
            "newparam" | "newproperty" | "ensurable" => {
                ruby_types::extension(&outline, call, start())?
            }
            _ => return None,
        })
    };
    let calls = outline.all_calls(&outline.top);
    calls
        .iter()
        .filter_map(read)
        .filter(|item| !item.name.is_empty())
        .collect()
}

/// A call's text, without the indentation of its first line.
fn without_margin(outline: &Outline<'_>, call: &Call<'_>) -> String {
    let before = outline
        .at(&(0..call.range.start))
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let lines: Vec<_> = outline
        .at(&call.range)
        .lines()
        .map(|line| line.strip_prefix(before).unwrap_or(line))
        .collect();
    lines.join("\n")
}

/// Sorts the items, and gives each resource type what other files add to it.
pub(super) fn joined(mut items: Vec<Item>) -> Vec<Item> {
    // A type's own file comes first: what another file adds has no source.
    fn order(item: &Item) -> impl Ord {
        (item.kind, &item.name, &item.base, item.source.is_empty())
    }
    items.sort_by(|a, b| order(a).cmp(&order(b)));
    items.dedup_by(|later, first| {
        let is_same = first.kind == Kind::ResourceType
            && later.kind == Kind::ResourceType
            && later.name == first.name;
        if is_same {
            first.attributes.append(&mut later.attributes);
        }
        is_same
    });
    let provided: Vec<_> = items
        .iter()
        .filter(|item| item.kind == Kind::Provider)
        .filter_map(|item| item.base.clone())
        .collect();
    for item in items
        .iter_mut()
        .filter(|item| item.kind == Kind::ResourceType)
    {
        let lists_provider = item.attributes.iter().any(|each| each.name == "provider");
        if provided.contains(&item.name) && !lists_provider {
            let description = format!(
                "Which provider manages this `{}` resource. Left out, the one that suits the \
                 machine is chosen.",
                item.name
            );
            item.attributes.push(Attribute {
                name: "provider".into(),
                description,
                ..Attribute::default()
            });
        }
        item.attributes.sort_by(|a, b| a.name.cmp(&b.name));
        item.features.sort();
    }
    items
}
