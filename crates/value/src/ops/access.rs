//! `value[key]` and `value[start, count]`.

use std::ops::Range;

use bunraku_base::{Result, bail};

use crate::Value;

/// `value[keys]`: an element, a slice, the values of several keys, or a type with parameters.
pub fn access(value: &Value, keys: &[Value]) -> Result<Value> {
    Ok(match (value, keys) {
        (_, []) => bail!("the brackets after {} are empty", value.described()),
        (Value::Hash(hash), [key]) => hash.get(key).cloned().unwrap_or_default(),
        (Value::Hash(hash), _) => keys
            .iter()
            .filter_map(|key| hash.get(key))
            .filter(|found| !found.is_undef())
            .cloned()
            .collect(),
        (Value::Array(array), [Value::Int(index)]) => {
            let position = if *index < 0 {
                index + array.len() as i64
            } else {
                *index
            };
            usize::try_from(position)
                .ok()
                .and_then(|at| array.get(at))
                .cloned()
                .unwrap_or_default()
        }
        (Value::Array(array), _) => {
            let part = &array[positions(value, keys, array.len())?];
            if Value::from(keys.to_vec()).flattened().len() == 1 {
                part.first().cloned().into()
            } else {
                part.to_vec().into()
            }
        }
        (Value::Str(text), _) => {
            let range = positions(value, keys, text.chars().count())?;
            Value::Str(text.chars().skip(range.start).take(range.len()).collect())
        }
        (Value::RawStr(bytes), _) => {
            Value::from_bytes(bytes[positions(value, keys, bytes.len())?].to_vec())
        }
        (Value::Binary(bytes), _) => {
            Value::Binary(bytes[positions(value, keys, bytes.len())?].into())
        }
        (Value::Type(data_type), _) => data_type.parameterize(keys)?.into(),
        _ => {
            let error = bunraku_base::error!(
                "{} has no elements to take with [{}]",
                value.described(),
                keys[0].code()
            );
            let name = value.type_name();
            let article = if name.starts_with(['I', 'U']) {
                "an"
            } else {
                "a"
            };
            return Err(error.phrased(format_args!(
                "Operator '[]' is not applicable to {article} {name} Value."
            )));
        }
    })
}

/// The positions that `[start]` or `[start, count]` selects among `len`.
///
/// A negative start counts from the end. A negative count is the last position, from the end.
fn positions(value: &Value, keys: &[Value], len: usize) -> Result<Range<usize>> {
    let integer = |key: &Value| match key {
        Value::Int(number) => Ok(i128::from(*number)),
        Value::Str(text)
            if value.as_array().is_none()
                && let Some(Value::Int(number)) = crate::number::parse(text) =>
        {
            Ok(number.into())
        }
        other => bail!(
            "a position in {} must be an Integer, not {}",
            value.type_name(),
            other.described()
        ),
    };
    let (start, count) = match &Value::from(keys.to_vec()).flattened()[..] {
        [start] => (integer(start)?, 1),
        [start, count] => (integer(start)?, integer(count)?),
        more => bail!(
            "{} takes a position and a count at most, not {} values",
            value.type_name(),
            more.len()
        ),
    };
    let len = len as i128;
    let start = if start < 0 { start + len } else { start };
    let end = if count < 0 {
        len + count + 1
    } else {
        start + count
    };
    let start = start.clamp(0, len);
    Ok(start as usize..end.clamp(start, len) as usize)
}
