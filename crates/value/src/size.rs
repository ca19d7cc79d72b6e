//! How large a value may grow.
//!
//! A loop that keeps doubling a value must end in an error before the machine runs out of memory.

use bunraku_base::{Result, bail};

use crate::Value;

/// The bytes of one string.
pub const TEXT_LIMIT: usize = 256 << 20;
/// The elements of one array or hash.
pub const LENGTH_LIMIT: usize = 10_000_000;

/// The [`parts`] of one value.
///
/// A loop can build a value of 2^60 parts in no time, by sharing them. Comparing it, hashing it or
/// asking for its type would never end, so it may not be made.
const PARTS_LIMIT: usize = 25_000_000;
/// This many bytes of a string count as one part.
const BYTES_PER_PART: usize = 1024;

/// The value and all that it holds, with a shared part counted each time. A collection keeps its
/// count, so this takes no longer than making the value did.
pub(crate) fn parts(value: &Value) -> usize {
    match value {
        Value::Array(array) => array.parts(),
        Value::Hash(hash) => hash.parts(),
        Value::Object(object) => object.parts(),
        Value::Sensitive(hidden) => parts(hidden),
        _ => 1 + value.as_bytes().map_or(0, <[u8]>::len) / BYTES_PER_PART,
    }
}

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

/// Checks a value that was just made.
#[inline]
pub fn checked(value: Value) -> Result<Value> {
    match &value {
        Value::Str(text) => check_text(text.len())?,
        Value::RawStr(bytes) | Value::Binary(bytes) => check_text(bytes.len())?,
        Value::Array(array) => check_length(array.len())?,
        Value::Hash(hash) => check_length(hash.len())?,
        _ => {}
    }
    if parts(&value) > PARTS_LIMIT {
        bail!(
            "this value has more parts than the limit of {PARTS_LIMIT}, with shared ones counted each time"
        );
    }
    Ok(value)
}

/// Checks that values can be written out as text, with `separator` bytes for each element.
///
/// A part that is shared counts each time it appears, since it is written each time.
pub fn check_as_text(values: &[Value], separator: usize) -> Result<()> {
    let mut elements = 0;
    let mut bytes = 0;
    // Collections whose elements are not counted yet.
    let mut pending = Vec::new();
    let mut count = |value, pending: &mut Vec<_>| {
        elements += 1;
        bytes += separator + Value::as_bytes(value).map_or(0, <[u8]>::len);
        if matches!(value, Value::Array(_) | Value::Hash(_)) {
            pending.push(value);
        }
        check_length(elements)?;
        check_text(bytes)
    };
    for value in values {
        count(value, &mut pending)?;
    }
    while let Some(collection) = pending.pop() {
        if let Value::Hash(hash) = collection {
            for (key, value) in hash.iter() {
                count(key, &mut pending)?;
                count(value, &mut pending)?;
            }
        } else {
            for element in collection.as_slice() {
                count(element, &mut pending)?;
            }
        }
    }
    Ok(())
}

/// Checks that nested arrays can be flattened into one.
pub fn check_as_flat(values: &[Value]) -> Result<()> {
    let mut elements = 0;
    let mut pending = Vec::new();
    let mut level = Some(values);
    while let Some(values) = level {
        elements += values.len();
        check_length(elements)?;
        let nested = values.iter().filter_map(Value::as_array);
        pending.extend(nested.map(|array| &array[..]));
        level = pending.pop();
    }
    Ok(())
}
