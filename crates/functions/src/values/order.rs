//! Sorting and comparing.

use std::cmp::Ordering;

use bunraku_base::{Regex, Result, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Value, number, ops, ruby};

use super::iteration::sequence;

const EXTREME: &[&str] = &["($value, *$more, Optional[Callable[2, 2]] $block)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "sort",
        signatures: &["(Variant[Array, String] $values, Optional[Callable[2, 2]] $block)"],
        doc: "Sorts an array, or a string's characters. Capitals come first. The lambda compares \
              two values as `compare` does.",
        run: Evaluating(|call| {
            let sorted = ruby::sort(&sequence(call)?.to_array()?, &mut |a, b| {
                ordered(call, a, b, ruby::order)
            })?;
            Ok(if call.argument(0).is_string() {
                ruby::join(&sorted, "")
            } else {
                sorted.into()
            })
        }),
    },
    Builtin {
        name: "compare",
        signatures: &[
            "(String $a, String $b, Boolean $ignore_case = true)",
            "(Variant[Numeric, Timespan, Timestamp] $a, Variant[Numeric, Timespan, Timestamp] $b)",
            "(SemVer $a, SemVer $b)",
        ],
        doc: "-1, 0 or 1, as `a` is less than, equal to or greater than `b`.",
        run: Pure(|call| {
            let compare = if call.argument(2) == &false.into() {
                ruby::order
            } else {
                ops::compare
            };
            Ok(Value::Int(
                compare(call.argument(0), call.argument(1))? as i64
            ))
        }),
    },
    Builtin {
        name: "max",
        signatures: EXTREME,
        doc: "The greatest of the arguments, or of the elements of one array. The lambda \
              compares two values. Values of mixed types are compared as numbers if they look \
              like numbers, and otherwise as text.",
        run: Evaluating(|call| extreme(call, Ordering::Greater)),
    },
    Builtin {
        name: "min",
        signatures: EXTREME,
        doc: "The least of the arguments, or of the elements of one array; otherwise as `max`.",
        run: Evaluating(|call| extreme(call, Ordering::Less)),
    },
];

type Compare = fn(&Value, &Value) -> Result<Ordering>;

/// By the lambda if there is one, or else as `usual` says.
fn ordered(call: &mut Call<'_>, a: &Value, b: &Value, usual: Compare) -> Flow<Ordering> {
    if call.block.is_none() {
        return Ok(usual(a, b)?);
    }
    let answer = call.run_block(&[a.clone(), b.clone()])?;
    match answer.as_f64().and_then(|number| number.partial_cmp(&0.0)) {
        Some(order) => Ok(order),
        None => bail!(
            "a lambda that compares must give a number, not {}",
            answer.described()
        ),
    }
}

/// How `max` and `min` compare values of mixed types.
fn as_text(a: &Value, b: &Value) -> Result<Ordering> {
    let a = a.to_s().to_string();
    let b = b.to_s().to_string();
    let numeric = Regex::new(r"\A-?\d+([._eE]\d+)?\z")?;
    let are_numbers = numeric.is_match(&a)? && numeric.is_match(&b)?;
    Ok(if are_numbers {
        number::leading_float(&a).total_cmp(&number::leading_float(&b))
    } else {
        a.cmp(&b)
    })
}

/// The first value that no other one is `wanted` against.
fn extreme(call: &mut Call<'_>, wanted: Ordering) -> Flow<Value> {
    let values = if let [Value::Array(array)] = call.arguments {
        array
    } else {
        call.arguments
    };
    let (first, others) = values
        .split_first()
        .ok_or_else(|| error!("an empty array has no greatest or least element"))?;
    let has_order = matches!(
        first,
        Value::SemVer(_) | Value::Timespan(_) | Value::Timestamp(_)
    );
    let alike = values.iter().all(|value| value.as_f64().is_some())
        || (has_order
            && others
                .iter()
                .all(|other| other.type_name() == first.type_name()));
    if !alike && call.block.is_none() && !values.iter().all(Value::is_string) {
        call.warn_once(
            "comparing values of mixed types in max() and min() is deprecated: pass a lambda",
        );
    }
    let usual: Compare = if alike { ruby::order } else { as_text };
    let mut best = first;
    for next in others {
        if ordered(call, next, best, usual)? == wanted {
            best = next;
        }
    }
    Ok(best.clone())
}
