//! Functions of Puppet's older plugin interface get their arguments in a simpler form.

use bunraku_base::with_stack;
use bunraku_value::{TypeKind, Value};

/// `undef` becomes an empty string, but not inside a collection; most rich values become their text.
pub(crate) fn argument(value: &Value) -> Value {
    if value.is_undef() { "".into() } else { simplified(value) }
}

/// Whether such a function gets the value, or one nested in it, in another form than it has.
pub(crate) fn is_changed(value: &Value) -> bool {
    value.any_part(&|part| text_of(part).is_some())
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Regexp(_) => Some(value.inspect().to_string()),
        Value::SemVer(_) | Value::SemVerRange(_) | Value::Timestamp(_) | Value::Timespan(_) | Value::Binary(_) => {
            Some(value.to_string())
        }
        Value::Type(reference) => match reference.kind() {
            TypeKind::Resource { type_name: Some(name), title: Some(title) } => Some(format!("{name}[{title}]")),
            TypeKind::Class(Some(name)) => Some(format!("Class[{}]", bunraku_base::names::capitalize_segments(name))),
            _ => None,
        },
        _ => None,
    }
}

fn simplified(value: &Value) -> Value {
    with_stack(|| match value {
        Value::Array(array) => array.iter().map(simplified).collect(),
        Value::Hash(hash) => {
            Value::Hash(hash.iter().map(|(key, value)| (simplified(key), simplified(value))).collect())
        }
        other => text_of(other).map_or_else(|| other.clone(), Value::from),
    })
}
