//! Functions of Puppet's older plugin interface get copies of their arguments, in a simpler form.

use bunraku_value::{TypeKind, Value};

pub(crate) fn arguments(values: &[Value]) -> Vec<Value> {
    values.iter().map(argument).collect()
}

/// `undef` becomes an empty string, but not inside a collection; most rich values become their
/// text.
pub(crate) fn argument(value: &Value) -> Value {
    if value.is_undef() {
        "".into()
    } else {
        simplified(value)
    }
}

/// What becomes of a value inside a collection.
pub(crate) fn simplified(value: &Value) -> Value {
    value.rebuilt(&simplified_part)
}

fn simplified_part(value: &Value) -> Value {
    match value {
        Value::Regexp(_) => value.inspect().to_string().into(),
        Value::SemVer(_)
        | Value::SemVerRange(_)
        | Value::Timestamp(_)
        | Value::Timespan(_)
        | Value::Binary(_) => value.to_string().into(),
        Value::Type(reference)
            if matches!(
                reference.kind(),
                TypeKind::Resource { .. } | TypeKind::Class(_)
            ) =>
        {
            reference.as_attribute().into()
        }
        other => other.clone(),
    }
}
