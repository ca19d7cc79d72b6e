//! stdlib's functions of hashes.

use bunraku_base::with_stack;
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Call, Twin};
use bunraku_value::Value::{self, Array, Str};
use bunraku_value::ops::ruby_equals;
use bunraku_value::{Hash, Sequence};

use super::to_s;
use crate::legacy;

pub const TWINS: &[Twin] = &[
    Twin {
        name: "merge",
        signatures: &[
            "(Variant[Hash[Scalar, Any], Undef, String[0, 0]] *$hashes)",
            "(Variant[Array, Hash, Iterator] $collection, Callable[2, 3] $block)",
        ],
        run: Evaluating(merge),
    },
    legacy_twin!("deep_merge", |arguments| Some(match arguments {
        all @ [_, _, ..] => {
            let mut hashes = all.iter().filter(|one| one.as_str() != Some(""));
            hashes
                .try_fold(Hash::default(), |merged, next| {
                    Some(deep_merge(merged, next.as_hash()?))
                })?
                .into()
        }
        _ => return None,
    })),
    legacy_twin!("delete_undef_values", |arguments| Some(match arguments {
        [Array(all), ..] => all.iter().filter(|one| !one.is_undef()).cloned().collect(),
        [Value::Hash(hash), ..] => without(hash, Value::is_undef),
        _ => return None,
    })),
    legacy_twin!("delete_values", |arguments| Some(match arguments {
        [Value::Hash(hash), unwanted] => without(hash, |value| ruby_equals(unwanted, value)),
        _ => return None,
    })),
    Twin {
        name: "has_key",
        signatures: super::ANY,
        run: Pure(|call| Ok(has_key(call.arguments).map(Value::from))),
    },
    legacy_twin!("join_keys_to_values", |arguments| Some(match arguments {
        [Value::Hash(hash), Str(separator)] => join_keys_to_values(hash, separator)?,
        _ => return None,
    })),
    Twin {
        name: "nested_values",
        signatures: &["(Hash $hash)"],
        run: Pure(|call| Ok(Some(leaves(call.argument(0)).into()))),
    },
];

/// It is often asked of a large hash in a loop, so the values are not copied.
fn has_key(arguments: &[Value]) -> Option<bool> {
    let [Value::Hash(hash), key] = arguments else {
        return None;
    };
    let key = legacy::argument(key);
    let becomes_it = |own: &Value| !matches!(own, Str(_)) && legacy::simplified(own) == key;
    Some(hash.contains_key(&key) || hash.keys().any(becomes_it))
}

/// Ignores what is no hash, such as the `undef` that a lambda gives to skip an element.
fn add(merged: &mut Hash, more: &Value) {
    if let Value::Hash(more) = more {
        merged
            .make_mut()
            .extend(more.iter().map(|(key, value)| (key.clone(), value.clone())));
    }
}

/// Merges the arguments, or with a lambda what that gives for each element.
fn merge(call: &mut Call<'_>) -> Flow<Option<Value>> {
    let mut merged = Hash::default();
    let Some((block, all)) = call.block.zip(Sequence::of(call.argument(0))) else {
        for hash in call.arguments {
            add(&mut merged, hash);
        }
        return Ok(Some(merged.into()));
    };
    let takes_three = block.arity().most >= 3;
    for (index, element) in all.iter().enumerate() {
        let so_far = Value::from(merged.clone());
        // As in the Ruby, only this one form takes `break()`.
        let more = match (takes_three, all.is_of_hash()) {
            (true, true) => Some(call.run_block(&[&[so_far], element.as_slice()].concat())?),
            (true, false) => call.step(&[so_far, index.into(), element])?,
            (false, _) => Some(call.run_block(&[so_far, element])?),
        };
        let Some(more) = more else { break };
        add(&mut merged, &more);
    }
    Ok(Some(merged.into()))
}

fn deep_merge(mut merged: Hash, more: &Hash) -> Hash {
    for (key, new) in more.iter() {
        let value = match (merged.get(key), new) {
            (Some(Value::Hash(old)), Value::Hash(new)) => {
                with_stack(|| deep_merge(old.clone(), new)).into()
            }
            _ => new.clone(),
        };
        merged.insert(key.clone(), value);
    }
    merged
}

pub(super) fn without(hash: &Hash, is_unwanted: impl Fn(&Value) -> bool) -> Value {
    Value::Hash(
        hash.iter()
            .filter(|(_, value)| !is_unwanted(value))
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect(),
    )
}

/// An array gives a line for each of its elements.
fn join_keys_to_values(hash: &Hash, separator: &str) -> Option<Value> {
    let line = |key, whole: &Value, value| match whole.as_str() {
        Some("undef") => to_s(key),
        _ => Some(to_s(key)? + separator + &to_s(value)?),
    };
    hash.iter()
        .flat_map(|(key, whole)| {
            whole
                .as_slice()
                .iter()
                .map(move |value| line(key, whole, value))
        })
        .collect()
}

/// The values of nested hashes that are no hashes themselves.
fn leaves(value: &Value) -> Vec<Value> {
    match value {
        Value::Hash(hash) => with_stack(|| hash.values().flat_map(leaves).collect()),
        leaf => vec![leaf.clone()],
    }
}
