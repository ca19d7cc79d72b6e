//! What could be typed at the cursor.

use bunraku_base::{OrderedSet, Span};
use serde_json::{Value, json};

use super::cursor::{Cursor, Slot};
use super::{protocol, symbols};
use crate::project::{Role, Space, Target, is_class, variables_of};
use crate::tokens::Kind;

/// The protocol's numbers for kinds of items.
const VARIABLE: u8 = 6;
const CLASS: u8 = 7;
const PROPERTY: u8 = 10;

pub(super) fn at(cursor: &Cursor<'_>) -> Option<Value> {
    let project = cursor.project;
    let typed = cursor.typed();
    let word = cursor
        .file
        .source
        .text()
        .get(typed.clone())
        .filter(|_| !cursor.is_in_comment)?;
    let bare = word.trim_start_matches(['$', '\'', '"']);
    let range = protocol::range(
        &cursor.file.source,
        Span::new(typed.end - bare.len(), typed.end),
    );
    let item = |label: &str, kind: u8| json!({ "label": label, "kind": kind, "textEdit": { "range": range, "newText": label } });
    let named_class = bare
        .rsplit_once("::")
        .and_then(|(class, _)| Some((class, project.class(class)?)));
    let is_variable = cursor.is_on_token && cursor.kind(cursor.index) == Some(Kind::Variable);
    let is_class_title = cursor.before(1) == "{" && cursor.before(2) == "class";
    Some(match named_class {
        _ if cursor.file.place.role == Role::Data => {
            let (name, class) = named_class?;
            class
                .parameters
                .iter()
                .map(|parameter| item(&format!("{name}::{}", parameter.name), PROPERTY))
                .collect()
        }
        Some((name, class)) if is_variable => {
            let known: OrderedSet<_> = project
                .lineage(class)
                .0
                .into_iter()
                .flat_map(variables_of)
                .map(|(leaf, _)| leaf)
                .collect();
            known
                .iter()
                .map(|leaf| item(&format!("{name}::{leaf}"), VARIABLE))
                .collect()
        }
        _ if is_variable => {
            let known: OrderedSet<_> = cursor
                .variables()
                .chain(["facts", "trusted", "title"])
                .filter(|name| !name.is_empty())
                .collect();
            known.iter().map(|name| item(name, VARIABLE)).collect()
        }
        _ if is_class_title
            || matches!(
                cursor.function(),
                "include" | "require" | "contain" | "inherits"
            ) =>
        {
            let mut names: Vec<_> = project
                .definitions(Space::Resource)
                .filter(|each| is_class(each))
                .map(|class| &class.name)
                .collect();
            names.sort();
            names.into_iter().map(|name| item(name, CLASS)).collect()
        }
        _ => {
            let Slot { target, taken } = cursor.slot()?;
            let arrow =
                if word != bare || cursor.text(cursor.index + 1) == "=>" && cursor.is_on_token {
                    ""
                } else {
                    " => "
                };
            let described = symbols::Attributes::of(&target);
            let offered = target
                .names()
                .into_iter()
                .enumerate()
                .filter(|(_, name)| !taken.contains(name));
            let each = offered.map(|(place, name)| {
                let mut entry = item(name, PROPERTY);
                entry["textEdit"]["newText"] = format!("{name}{arrow}").into();
                entry["sortText"] =
                    format!("{}{place:04}", u8::from(!is_required(&target, name))).into();
                entry["documentation"] =
                    json!({ "kind": "markdown", "value": described.symbol(name).description });
                entry
            });
            each.collect()
        }
    })
}

fn is_required(target: &Target<'_>, name: &str) -> bool {
    target
        .parameters()
        .iter()
        .any(|parameter| parameter.name == name && parameter.default.is_none())
}
