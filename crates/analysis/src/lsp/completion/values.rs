//! The values that an attribute or a parameter takes, where there is a list of them.

use bunraku_base::{Level, OrderedSet, Str};
use bunraku_types::{Accepts, AttributeDescription, providers_in_puppet};
use bunraku_value::{Type, TypeKind, Value};
use gen_lsp_types::{
    CompletionItem, CompletionItemKind as ItemKind, CompletionItemTextEdit, Range, TextEdit,
};

use super::{Cursor, item, symbols};
use crate::project::{Target, alternatives};

#[derive(PartialEq, Eq, Hash)]
enum Choice {
    Text(Str),
    /// `true` or `false`, which must not stand in quotes.
    Flag(&'static str),
}

const FLAGS: [Choice; 2] = [Choice::Flag("true"), Choice::Flag("false")];

impl Choice {
    /// A resource type takes `true` and `'true'` alike.
    fn of_word(word: &str) -> Self {
        match word {
            "true" => Self::Flag("true"),
            "false" => Self::Flag("false"),
            _ => Self::Text(word.into()),
        }
    }

    fn label(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Flag(word) => word,
        }
    }
}

/// Empty unless the cursor is at a value, and what is `typed` there starts one of its choices.
pub(super) fn at(
    cursor: &Cursor<'_>,
    typed: &str,
    is_in_quotes: bool,
    range: Range,
) -> Vec<CompletionItem> {
    let Some((target, name)) = cursor.attribute() else {
        return Vec::new();
    };
    let choices: OrderedSet<_> = choices(cursor, &target, name).into_iter().collect();
    if !choices
        .iter()
        .any(|choice| choice.label().starts_with(typed))
    {
        return Vec::new();
    }
    let mut offered = Vec::new();
    for choice in &choices {
        let new_text = match choice {
            Choice::Flag(_) if is_in_quotes => continue,
            Choice::Text(text) if !is_in_quotes => Value::from(text).code().to_string(),
            _ => choice.label().into(),
        };
        offered.push(CompletionItem {
            text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit {
                range,
                new_text,
            })),
            ..item(choice.label().into(), "", ItemKind::EnumMember, range)
        });
    }
    offered
}

fn choices(cursor: &Cursor<'_>, target: &Target<'_>, name: &str) -> Vec<Choice> {
    let project = cursor.project;
    if let Some(parameter) = target.parameter(name) {
        let data_type = parameter
            .data_type
            .as_ref()
            .and_then(|expr| project.data_type(expr));
        return data_type.as_ref().map(of_type).unwrap_or_default();
    }
    let description = project.description(target);
    match (name, description) {
        ("noop", _) => FLAGS.into(),
        ("loglevel", _) => Level::ALL.map(|level| Choice::of_word(level.name())).into(),
        ("provider", Some(description)) => providers_in_puppet(description.name)
            .map(Choice::of_word)
            .collect(),
        (_, Some(description)) => description
            .attribute(name)
            .map(of_attribute)
            .unwrap_or_default(),
        (_, None) => of_plugin(cursor, target, name),
    }
}

fn of_type(data_type: &Type) -> Vec<Choice> {
    let mut choices = Vec::new();
    for kind in alternatives(data_type) {
        let kinds = match kind {
            TypeKind::Array { element, .. } => alternatives(element),
            _ => vec![kind],
        };
        for kind in kinds {
            match kind {
                TypeKind::Enum { values, .. } => {
                    choices.extend(values.iter().cloned().map(Choice::Text))
                }
                TypeKind::Boolean(_) => choices.extend(FLAGS),
                _ => {}
            }
        }
    }
    choices
}

fn of_attribute(attribute: &AttributeDescription) -> Vec<Choice> {
    if matches!(attribute.accepts, Accepts::Boolean) {
        return FLAGS.into();
    }
    let aliases = attribute.aliases.iter().map(|(alias, _)| *alias);
    let words = attribute.accepts.words().iter().copied().chain(aliases);
    words.map(Choice::of_word).collect()
}

/// Those of a module's Ruby type, as far as its text shows them.
fn of_plugin(cursor: &Cursor<'_>, target: &Target<'_>, name: &str) -> Vec<Choice> {
    let attributes = symbols::Attributes::of(target);
    let Some(attribute) = attributes.of_plugin(name) else {
        return Vec::new();
    };
    if let Some(data_type) = attribute
        .data_type
        .as_deref()
        .and_then(|text| cursor.project.data_type_in(text))
    {
        return of_type(&data_type);
    }
    let is_word = |value: &&String| {
        value
            .chars()
            .all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
    };
    attribute
        .values
        .iter()
        .filter(is_word)
        .map(|word| Choice::of_word(word))
        .collect()
}
