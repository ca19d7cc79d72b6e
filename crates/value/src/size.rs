//! How large a value may grow. A loop that doubles one must end in an error, not in a machine without memory.

use bunraku_base::{Result, bail};

use crate::Value;

/// The bytes of one string.
pub const TEXT_LIMIT: usize = 256 << 20;
/// The elements of one array or hash.
pub const LENGTH_LIMIT: usize = 10_000_000;

#[inline]
pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > TEXT_LIMIT {
        bail!(
            "this text is longer than the limit of {} MB",
            TEXT_LIMIT >> 20
        );
    }
    Ok(())
}

#[inline]
pub fn check_length(elements: usize) -> Result<()> {
    if elements > LENGTH_LIMIT {
        bail!("this collection has more elements than the limit of {LENGTH_LIMIT}");
    }
    Ok(())
}

/// Checks the value itself, and none of its parts.
#[inline]
pub fn checked(value: Value) -> Result<Value> {
    match &value {
        Value::Str(text) => check_text(text.len())?,
        Value::RawStr(bytes) | Value::Binary(bytes) => check_text(bytes.len())?,
        Value::Array(array) => check_length(array.len())?,
        Value::Hash(hash) => check_length(hash.len())?,
        _ => {}
    }
    Ok(value)
}

/// Before values are written out, each after `separator` bytes. A part that they share counts each time.
pub fn check_as_text(values: &[Value], separator: usize) -> Result<()> {
    let mut elements = 0;
    let mut bytes = 0;
    let mut pending = Vec::new();
    let mut count = |value, pending: &mut Vec<_>| {
        elements = elements + 1;
        bytes = bytes + separator + Value::as_bytes(value).map_or(0, <[u8]>::len);
        pending.extend(matches!(value, Value::Array(_) | Value::Hash(_)).then_some(value));
        check_length(elements).and_then(|()| check_text(bytes))
    };
    values
        .iter()
        .try_for_each(|value| count(value, &mut pending))?;
    while let Some(value) = pending.pop() {
        match value {
            Value::Hash(hash) => hash
                .iter()
                .flat_map(<[_; 2]>::from)
                .try_for_each(|part| count(part, &mut pending))?,
            Value::Array(array) => array
                .iter()
                .try_for_each(|element| count(element, &mut pending))?,
            _ => {}
        }
    }
    Ok(())
}

/// Before nested arrays are made one.
pub fn check_as_flat(values: &[Value]) -> Result<()> {
    let mut elements = 0;
    let mut pending = Vec::new();
    let mut level = Some(values);
    while let Some(values) = level {
        elements += values.len();
        check_length(elements)?;
        pending.extend(
            values
                .iter()
                .filter_map(Value::as_array)
                .map(|array| &array[..]),
        );
        level = pending.pop();
    }
    Ok(())
}
