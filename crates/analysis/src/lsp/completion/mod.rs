//! What could be typed at the cursor.
//!
//! This module decides what kind of thing belongs there. `facts`, `values` and `names` list those.

mod facts;
mod names;
mod values;

use bunraku_base::{OrderedSet, Span};
use gen_lsp_types::{
    CompletionItem, CompletionItemKind as ItemKind, CompletionItemTextEdit, Documentation, Range,
    TextEdit,
};

use super::cursor::{Cursor, Slot};
use super::{protocol, symbols};
use crate::project::{Role, variables_of};
use crate::tokens::Kind;

pub(super) fn at(cursor: &Cursor<'_>) -> Option<Vec<CompletionItem>> {
    if cursor.is_in_comment {
        return None;
    }
    let project = cursor.project;
    let source = &cursor.file.source;
    let typed = cursor.typed();
    let word = source.text().get(typed.clone())?;
    // An item replaces the word, but not the `$` or the quote before it.
    let bare = word.trim_start_matches(['$', '\'', '"']);
    let range = protocol::range(source, Span::new(typed.end - bare.len(), typed.end));
    if let Some(offered) = facts::at(cursor) {
        return Some(offered);
    }
    let named_class = bare
        .rsplit_once("::")
        .and_then(|(class, _)| Some((class, project.class(class)?)));

    if cursor.file.place.role == Role::Data {
        let (name, class) = named_class?;
        let keys = class
            .parameters
            .iter()
            .map(|parameter| format!("{name}::{}", parameter.name));
        return Some(items(keys, ItemKind::Property, range));
    }
    if cursor.is_on_token && cursor.kind(cursor.index) == Some(Kind::Variable) {
        let known: OrderedSet<String> = match named_class {
            Some((name, class)) => {
                let classes = project.lineage(class).classes.into_iter();
                classes
                    .flat_map(variables_of)
                    .map(|(leaf, _)| format!("{name}::{leaf}"))
                    .collect()
            }
            None => {
                let names = cursor.variables().chain(["facts", "trusted", "title"]);
                names
                    .filter(|name| !name.is_empty())
                    .map(String::from)
                    .collect()
            }
        };
        return Some(items(known, ItemKind::Variable, range));
    }
    let is_class_title = cursor.before(1) == "{" && cursor.before(2) == "class";
    if is_class_title
        || matches!(
            cursor.function(),
            "include" | "require" | "contain" | "inherits"
        )
    {
        let mut names: Vec<_> = project
            .classes()
            .map(|class| class.name.to_string())
            .collect();
        names.sort();
        return Some(items(names, ItemKind::Class, range));
    }
    let has_arrow = cursor.is_on_token && cursor.text(cursor.index + 1) == "=>";
    let arrow = if has_arrow || word != bare {
        ""
    } else {
        " => "
    };
    if let Some(slot) = cursor.slot() {
        return Some(attributes(&slot, arrow, range));
    }
    let values = values::at(cursor, bare, word != bare, range);
    if !values.is_empty() {
        return Some(values);
    }
    Some(names::at(cursor, range))
}

/// The attributes that the body does not have yet, the required ones first.
fn attributes(Slot { target, taken }: &Slot<'_>, arrow: &str, range: Range) -> Vec<CompletionItem> {
    let described = symbols::Attributes::of(target);
    let mut offered = Vec::new();
    for (place, name) in target.names().into_iter().enumerate() {
        if taken.contains(&name) {
            continue;
        }
        let is_required = target
            .parameter(name)
            .is_some_and(|parameter| parameter.default.is_none());
        let rank = if is_required { 0 } else { 1 };
        let description = protocol::markdown(described.symbol(name).description);
        offered.push(CompletionItem {
            sort_text: Some(format!("{rank}{place:04}")),
            documentation: Some(Documentation::MarkupContent(description)),
            ..item(name.into(), arrow, ItemKind::Property, range)
        });
    }
    offered
}

fn items(
    labels: impl IntoIterator<Item = String>,
    kind: ItemKind,
    range: Range,
) -> Vec<CompletionItem> {
    labels
        .into_iter()
        .map(|label| item(label, "", kind, range))
        .collect()
}

/// An item that puts its label, and then `suffix`, in the place of `range`.
fn item(label: String, suffix: &str, kind: ItemKind, range: Range) -> CompletionItem {
    let edit = TextEdit {
        range,
        new_text: format!("{label}{suffix}"),
    };
    CompletionItem {
        label,
        kind: Some(kind),
        text_edit: Some(CompletionItemTextEdit::TextEdit(edit)),
        ..Default::default()
    }
}
