//! Values as PostgreSQL compares and writes them.

use std::cmp::Ordering;

use bunraku_base::{Result, with_stack};
use bunraku_value::{Value, json};

/// Values of different kinds go by their kind.
pub(super) fn compare(left: &Value, right: &Value) -> Ordering {
    let rank = |value: &Value| match value {
        Value::Undef => 0,
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => 2,
        Value::Bool(_) => 3,
        Value::Array(_) => 4,
        Value::Hash(_) => 5,
        _ => 1,
    };
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => left.cmp(right),
        (Value::Str(left), Value::Str(right)) => left.cmp(right),
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        _ => match (left.as_f64(), right.as_f64()) {
            (Some(left), Some(right)) => left.total_cmp(&right),
            _ => rank(left).cmp(&rank(right)),
        },
    }
}

/// A whole number equals its fraction.
pub(super) fn is_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Int(_), Value::Float(_)) | (Value::Float(_), Value::Int(_)) => {
            compare(left, right).is_eq()
        }
        _ => left == right,
    }
}

/// `@>`: an array or a hash may have more than `part` has.
pub(super) fn contains(whole: &Value, part: &Value) -> bool {
    with_stack(|| match (whole, part) {
        (Value::Array(whole), Value::Array(parts)) => parts
            .iter()
            .all(|part| whole.iter().any(|held| contains(held, part))),
        (Value::Hash(whole), Value::Hash(parts)) => parts
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|held| contains(held, part))),
        _ => is_equal(whole, part),
    })
}

/// JSON with a blank after each comma and colon, and with shorter keys first.
pub(super) fn text(value: &Value) -> Result<String> {
    with_stack(|| match value {
        Value::Array(items) => {
            let items = items.iter().map(text).collect::<Result<Vec<_>>>()?;
            Ok(format!("[{}]", items.join(", ")))
        }
        Value::Hash(entries) => {
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(key, _)| key.as_str().map(|key| (key.len(), key)));
            let entry = |(key, value)| Ok(format!("{}: {}", text(key)?, text(value)?));
            let entries = entries.into_iter().map(entry).collect::<Result<Vec<_>>>()?;
            Ok(format!("{{{}}}", entries.join(", ")))
        }
        _ => json::to_string(value),
    })
}
