//! Attribute values: as text, in messages and as report data.

use bunraku_base::{Str, str_format, with_stack};
use bunraku_value::Value;

pub fn holds_secret(value: &Value) -> bool {
    value.any_part(&Value::is_sensitive)
}

pub fn holds_deferred(value: &Value) -> bool {
    value.any_part(&|part| part.as_deferred().is_some())
}

/// `None` for what is not one thing, such as an array.
pub fn text_of(value: &Value) -> Option<Str> {
    match value.unwrapped() {
        Value::Str(text) | Value::Symbol(text) => Some(text.clone()),
        Value::Undef | Value::Array(_) | Value::Hash(_) | Value::RawStr(_) | Value::Binary(_) => {
            None
        }
        other => Some(str_format!("{other}")),
    }
}

/// As a message shows it: strings in single quotes.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Str(text) | Value::Symbol(text) => format!("'{text}'"),
        Value::Array(elements) => with_stack(|| {
            format!(
                "[{}]",
                elements.iter().map(shown).collect::<Vec<_>>().join(", ")
            )
        }),
        other => other.code().to_string(),
    }
}

/// As data that JSON and YAML can hold, without secrets.
pub fn plain(value: &Value) -> Value {
    value.rebuilt(&|part| match part {
        Value::Undef | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_) => {
            part.clone()
        }
        Value::Symbol(name) => name.into(),
        other => other.to_string().into(),
    })
}

/// Adds the text of each secret in `value` to `secrets`. With `is_secret`, all of `value` is secret.
pub fn collect_secrets(value: &Value, is_secret: bool, secrets: &mut Vec<Str>) {
    with_stack(|| match value {
        Value::Sensitive(hidden) => collect_secrets(hidden, true, secrets),
        Value::Array(elements) => {
            for element in elements.iter() {
                collect_secrets(element, is_secret, secrets);
            }
        }
        Value::Hash(entries) => {
            for entry in entries.values() {
                collect_secrets(entry, is_secret, secrets);
            }
        }
        // Hiding "true" and "false" in every message would protect nothing.
        Value::Bool(_) => {}
        other if is_secret => secrets.extend(text_of(other)),
        _ => {}
    });
}
