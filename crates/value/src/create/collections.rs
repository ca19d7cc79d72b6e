//! `Array.new` and `Hash.new`.

use bunraku_base::{Result, bail};

use super::unfit;
use crate::ops::hash_from_array;
use crate::{Hash, Sequence, Value};

/// The highest position that a path in a tree may name.
const INDEX_LIMIT: i64 = 1_000_000;

pub(super) fn array(arguments: &[Value]) -> Result<Value> {
    Ok(match arguments {
        [from @ Value::Array(_)] | [from @ Value::Array(_), Value::Bool(_)] => from.clone(),
        [from, Value::Bool(true)] => vec![from.clone()].into(),
        [Value::Binary(bytes)] | [Value::Binary(bytes), Value::Bool(false)] => {
            bytes.iter().map(|byte| i64::from(*byte)).collect()
        }
        [from] | [from, Value::Bool(false)] if let Some(sequence) = Sequence::of(from) => {
            sequence.to_array()?.into()
        }
        _ => {
            return Err(
                unfit("Array", arguments).hint("Array($value, true) wraps what is not an array")
            );
        }
    })
}

pub(super) fn hash(arguments: &[Value]) -> Result<Hash> {
    match arguments {
        [Value::Hash(hash)] => Ok(hash.clone()),
        [from] if let Some(sequence) = Sequence::of(from) => hash_from_array(&sequence.to_array()?),
        [Value::Array(entries), Value::Str(style)] if style == "tree" || style == "hash_tree" => {
            tree(entries, style == "hash_tree")
        }
        _ => Err(unfit("Hash", arguments)),
    }
}

/// An array as a hash from positions to elements. Any other value stays as it is.
fn indexed(value: &Value) -> Value {
    match value {
        Value::Array(array) => Value::Hash(array.iter().cloned().enumerate().collect()),
        other => other.clone(),
    }
}

/// From `[path, value]` pairs, as `tree_each` gives them.
fn tree(entries: &[Value], only_hashes: bool) -> Result<Hash> {
    let mut root = Value::Hash(Hash::default());
    for entry in entries {
        let [Value::Array(path), value] = entry.as_slice() else {
            bail!("each entry of a tree must be [path, value]")
        };
        if path.is_empty() {
            let Value::Hash(top) = indexed(value) else {
                bail!("the root of a tree must be a Hash or an Array")
            };
            for (key, value) in top.iter() {
                *slot(&mut root, key)? = value.clone();
            }
        } else {
            let place = path.iter().try_fold(&mut root, slot)?;
            *place = if only_hashes {
                indexed(value)
            } else {
                value.clone()
            };
        }
    }
    Ok(root.as_hash().cloned().unwrap_or_default())
}

/// The place for `key` in a hash or array. If it is new, it holds an empty hash.
fn slot<'v>(container: &'v mut Value, key: &Value) -> Result<&'v mut Value> {
    match (container, key) {
        (Value::Hash(hash), _) => Ok(hash
            .make_mut()
            .entry(key.clone())
            .or_insert_with(|| Hash::default().into())),
        (Value::Array(array), Value::Int(index @ 0..INDEX_LIMIT)) => {
            let elements = array.make_mut();
            let index = *index as usize;
            if index >= elements.len() {
                elements.resize(index, Value::Undef);
                elements.push(Hash::default().into());
            }
            Ok(&mut elements[index])
        }
        (other, _) => bail!(
            "{} in a tree has no place for the key {}",
            other.described(),
            key.code()
        ),
    }
}
