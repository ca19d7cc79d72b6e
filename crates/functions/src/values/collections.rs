//! Questions about arrays, hashes and strings as wholes.

use bunraku_base::{OrderedMap, OrderedSet};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::ops::ruby_equals;
use bunraku_value::{Value, ruby, size};

use super::iteration::{find, sequence};

const MEASURED: &[&str] = &["(Variant[Collection, String, Binary] $value)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "length",
        signatures: MEASURED,
        doc: "The number of elements, entries, characters or bytes.",
        run: Pure(|call| Ok(length(call.argument(0)).into())),
    },
    Builtin {
        name: "size",
        signatures: MEASURED,
        doc: "Another name for `length`.",
        run: Pure(|call| Ok(length(call.argument(0)).into())),
    },
    Builtin {
        name: "empty",
        signatures: &[
            "(Variant[Collection, String, Undef, Sensitive[String], Binary] $value)",
            "(Numeric $number)",
        ],
        doc: "Whether the value has no elements or characters. `undef` is empty; a number is \
              not, with a warning.",
        run: Evaluating(|call| {
            if call.signature == 1 {
                call.warn_once("empty() of a number is deprecated: a number is never empty");
                return Ok(false.into());
            }
            Ok((length(call.argument(0).unwrapped()) == 0).into())
        }),
    },
    Builtin {
        name: "keys",
        signatures: &["(Hash $hash)"],
        doc: "A hash's keys, in order.",
        run: Pure(|call| Ok(call.hash(0)?.keys().cloned().collect())),
    },
    Builtin {
        name: "values",
        signatures: &["(Hash $hash)"],
        doc: "A hash's values, in order.",
        run: Pure(|call| Ok(call.hash(0)?.values().cloned().collect())),
    },
    Builtin {
        name: "flatten",
        signatures: &["(*$values)"],
        doc: "One array of the arguments and of everything in nested arrays.",
        run: Pure(|call| {
            size::check_as_flat(call.arguments)?;
            Ok(call.arguments.iter().flat_map(Value::flattened).collect())
        }),
    },
    Builtin {
        name: "join",
        signatures: &["(Array $array, String $separator = '')"],
        doc: "Joins the elements, also those of nested arrays, into a string.",
        run: Pure(|call| {
            let array = call.array(0)?;
            let separator = if call.arguments.len() > 1 {
                call.str(1)?
            } else {
                ""
            };
            size::check_as_text(array, separator.len())?;
            Ok(ruby::join(array, separator))
        }),
    },
    Builtin {
        name: "unique",
        signatures: &["(Iterable $collection, Optional[Callable[1, 1]] $block)"],
        doc: "Drops repeated elements or characters, judged by the lambda's result if there is \
              one. From a hash, gives a hash from the keys that share a value to that value, \
              both as arrays.",
        run: Evaluating(unique),
    },
    Builtin {
        name: "index",
        signatures: &[
            "(Iterable $collection, Callable[1, 2] $block)",
            "(String $text, Variant[String, Regexp] $wanted)",
            "(Iterable $collection, $wanted)",
        ],
        doc: "The position or key of the first element that equals `wanted`, or for which the \
              lambda is true; otherwise `undef`. Case matters.",
        run: Evaluating(index),
    },
];

fn length(value: &Value) -> usize {
    match value {
        Value::Array(array) => array.len(),
        Value::Hash(hash) => hash.len(),
        Value::Str(text) => text.chars().count(),
        other => other.as_bytes().map_or(0, <[u8]>::len),
    }
}

/// The first of equal elements stays.
fn unique(call: &mut Call<'_>) -> Flow<Value> {
    if let Value::Hash(hash) = call.argument(0) {
        let mut groups = OrderedMap::<Value, (Vec<Value>, OrderedSet<Value>)>::default();
        for (key, value) in hash.iter() {
            let (keys, values) = groups
                .entry(super::through_block(call, value.clone())?)
                .or_default();
            keys.push(key.clone());
            values.insert(value.clone());
        }
        return Ok(Value::Hash(
            groups
                .into_values()
                .map(|(keys, values)| (keys, Value::from_iter(values)))
                .collect(),
        ));
    }
    let mut firsts = OrderedMap::default();
    for element in sequence(call)?.to_array()?.iter() {
        firsts
            .entry(super::through_block(call, element.clone())?)
            .or_insert_with(|| element.clone());
    }
    let firsts: Vec<Value> = firsts.into_values().collect();
    Ok(if call.argument(0).is_string() {
        ruby::join(&firsts, "")
    } else {
        firsts.into()
    })
}

fn index(call: &mut Call<'_>) -> Flow<Value> {
    let wanted = call.argument(1);
    Ok(match (call.signature, call.argument(0)) {
        (0, Value::Hash(hash)) if call.block_parameters() == 1 => {
            // A lambda with one parameter gets the value here, where `each` would give it a pair.
            for (key, value) in hash.iter() {
                if call.run_block(std::slice::from_ref(value))?.is_truthy() {
                    return Ok(key.clone());
                }
            }
            Value::Undef
        }
        (0, _) => find(call, true)?.into(),
        (1, _) => {
            let text = call.str(0)?;
            let start = match wanted {
                Value::Regexp(regex) => regex.captures(text)?.map(|found| found.whole().start),
                _ => text.find(call.str(1)?),
            };
            // Puppet counts characters, not bytes.
            start.map(|start| text[..start].chars().count()).into()
        }
        (_, Value::Hash(hash)) => hash
            .iter()
            .find(|(_, value)| ruby_equals(value, wanted))
            .map(|(key, _)| key.clone())
            .into(),
        _ => sequence(call)?
            .iter()
            .position(|element| ruby_equals(&element, wanted))
            .into(),
    })
}
