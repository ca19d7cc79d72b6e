//! Functions that call a lambda for each element.

use bunraku_base::{OrderedMap, Result, bail, error};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Hash, Sequence, Value, ops};

const WALK: &[&str] = &["(Iterable $collection, Callable[1, 2] $block)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "each",
        signatures: WALK,
        doc: "Calls the lambda for each element and gives the collection back. A lambda with two parameters gets \
              the index or key first.",
        run: |call| {
            walk(call, Call::step, takes_two(call), |_, _, _| true)?;
            Ok(call.argument(0).clone())
        },
    },
    Builtin {
        name: "map",
        signatures: WALK,
        doc: "Gives an array of what the lambda gives for each element.",
        run: |call| {
            let mut results = Vec::new();
            walk(call, Call::step, takes_two(call), |_, _, result| {
                results.push(result);
                results.len() <= bunraku_value::size::LENGTH_LIMIT
            })?;
            Ok(results.into())
        },
    },
    Builtin {
        name: "filter",
        signatures: WALK,
        doc: "Keeps the elements for which the lambda is true: a hash from a hash, and an array from anything else.",
        run: filter,
    },
    Builtin {
        name: "any",
        signatures: WALK,
        doc: "Whether the lambda is true for at least one element. Stops at the first.",
        run: |call| Ok(find(call, true)?.is_some().into()),
    },
    Builtin {
        name: "all",
        signatures: WALK,
        doc: "Whether the lambda is true for every element. Stops at the first for which it is not.",
        run: |call| Ok(find(call, false)?.is_none().into()),
    },
    Builtin {
        name: "partition",
        signatures: &["(Collection $collection, Callable[1, 2] $block)"],
        doc: "Gives two arrays: the elements for which the lambda is true, then the others.",
        run: |call| {
            let mut parts = [Vec::new(), Vec::new()];
            walk(call, unbreakable, needs_two(call), |key, value, result| {
                parts[usize::from(!result.is_truthy())].push(element(key, value));
                true
            })?;
            Ok(parts.into_iter().collect())
        },
    },
    Builtin {
        name: "group_by",
        signatures: &["(Collection $collection, Callable[1, 2] $block)"],
        doc: "Gives a hash from each result of the lambda to the elements that gave it.",
        run: |call| {
            let mut groups = OrderedMap::<Value, Vec<Value>>::default();
            walk(call, unbreakable, needs_two(call), |key, value, result| {
                groups.entry(result).or_default().push(element(key, value));
                true
            })?;
            Ok(Value::Hash(groups.into_iter().collect()))
        },
    },
    Builtin {
        name: "reduce",
        signatures: &[
            "(Iterable $collection, Callable[2, 2] $block)",
            "(Iterable $collection, $start, Callable[2, 2] $block)",
        ],
        doc: "Folds the elements into one value. The lambda gets the result so far and the next element. Without \
              `start`, the first element is the start.",
        run: reduce,
    },
    Builtin {
        name: "slice",
        signatures: &["(Iterable $collection, Integer[1] $size, Optional[Callable] $block)"],
        doc: "Cuts the elements into arrays of `size`. A lambda gets each array, or its elements as parameters, and \
              then the collection is given back.",
        run: slice,
    },
    Builtin {
        name: "reverse_each",
        signatures: &["(Iterable $collection, Optional[Callable[1, 1]] $block)"],
        doc: "Calls the lambda for each element from the last to the first. Without one, gives an iterator.",
        run: |call| run_or_give(call, sequence(call)?.reversed()),
    },
    Builtin {
        name: "step",
        signatures: &["(Iterable $collection, Integer[1] $step, Optional[Callable[1, 1]] $block)"],
        doc: "Calls the lambda for the first element and every `step`th after it. Without one, gives an iterator.",
        run: |call| run_or_give(call, sequence(call)?.step_by(call.int(1)?.unsigned_abs())),
    },
];

pub(super) fn sequence(call: &Call<'_>) -> Result<Sequence> {
    Sequence::of(call.argument(0)).ok_or_else(|| {
        error!(
            "{} has no elements to go through",
            call.argument(0).described()
        )
    })
}

/// What is walked over. An iterator that steps through a hash counts as a hash.
fn subject(call: &Call<'_>) -> Result<Value> {
    match call.argument(0) {
        Value::Iterator(pairs) if pairs.is_of_hash() => {
            ops::hash_from_array(&pairs.to_array()?).map(Value::from)
        }
        other => Ok(other.clone()),
    }
}

fn takes_two(call: &Call<'_>) -> bool {
    call.block.is_some_and(|block| block.arity().1 >= 2)
}

fn needs_two(call: &Call<'_>) -> bool {
    call.block.is_some_and(|block| block.arity().0 >= 2)
}

type Step<'a> = fn(&mut Call<'a>, &[Value]) -> Result<Option<Value>>;

/// A step that leaves `break()` to an outer loop.
fn unbreakable(call: &mut Call<'_>, arguments: &[Value]) -> Result<Option<Value>> {
    call.run_block(arguments).map(Some)
}

fn element(key: Option<&Value>, value: &Value) -> Value {
    key.map_or_else(
        || value.clone(),
        |key| vec![key.clone(), value.clone()].into(),
    )
}

/// Hands `take` each key (of a hash), value and result of the lambda, for as long as it answers true.
fn walk<'a>(
    call: &mut Call<'a>,
    step: Step<'a>,
    takes_two: bool,
    mut take: impl FnMut(Option<&Value>, &Value, Value) -> bool,
) -> Result<()> {
    let collection = &subject(call)?;
    let others = if matches!(collection, Value::Array(_) | Value::Hash(_)) {
        None
    } else {
        Some(sequence(call)?)
    };
    let mut visit = |index: usize, key: Option<&Value>, value: &Value| {
        let result = match takes_two {
            true => step(call, &[key.cloned().unwrap_or(index.into()), value.clone()])?,
            false => step(call, &[element(key, value)])?,
        };
        Ok(result.is_some_and(|result| take(key, value, result)))
    };
    let stops = |outcome: &Result<bool>| !matches!(outcome, Ok(true));
    let end = match (collection, others) {
        (_, Some(all)) => all
            .iter()
            .enumerate()
            .map(|(index, value)| visit(index, None, &value))
            .find(stops),
        (Value::Hash(hash), _) => hash
            .iter()
            .map(|(key, value)| visit(0, Some(key), value))
            .find(stops),
        _ => collection
            .as_slice()
            .iter()
            .enumerate()
            .map(|(index, value)| visit(index, None, value))
            .find(stops),
    };
    end.transpose().map(drop)
}

/// The key or index of the first element for which the lambda's truth is `wanted`.
pub(super) fn find(call: &mut Call<'_>, wanted: bool) -> Result<Option<Value>> {
    let mut found = None;
    let mut index = 0;
    walk(call, unbreakable, takes_two(call), |key, _, result| {
        found = (result.is_truthy() == wanted).then(|| key.cloned().unwrap_or(Value::Int(index)));
        index += 1;
        found.is_none()
    })?;
    Ok(found)
}

fn filter(call: &mut Call<'_>) -> Result<Value> {
    let mut entries = OrderedMap::default();
    let mut elements = Vec::new();
    let is_hash = subject(call)?.as_hash().is_some();
    walk(
        call,
        if is_hash { unbreakable } else { Call::step },
        takes_two(call),
        |key, value, result| {
            match key {
                _ if !result.is_truthy() => {}
                Some(key) => drop(entries.insert(key.clone(), value.clone())),
                None => elements.push(value.clone()),
            }
            true
        },
    )?;
    Ok(if is_hash {
        Hash::from(entries).into()
    } else {
        elements.into()
    })
}

fn reduce(call: &mut Call<'_>) -> Result<Value> {
    let all = sequence(call)?;
    let mut elements = all.iter();
    let mut result = call
        .arguments
        .get(1)
        .cloned()
        .or_else(|| elements.next())
        .unwrap_or_default();
    for element in elements {
        let Some(next) = call.step(&[result.clone(), element])? else {
            break;
        };
        result = next;
    }
    Ok(result)
}

fn slice(call: &mut Call<'_>) -> Result<Value> {
    let all = sequence(call)?;
    let size = call.int(1)? as usize;
    let elements = all.to_array()?;
    let Some(block) = call.block else {
        return Ok(elements.chunks(size).map(<[Value]>::to_vec).collect());
    };
    let spread = block.parameter_count() != 1;
    if spread && block.parameter_count() != size {
        bail!(
            "the lambda of slice() must have 1 or {size} parameters, not {}",
            block.parameter_count()
        );
    }
    for chunk in elements.chunks(size) {
        let mut part = chunk.to_vec();
        if spread {
            part.resize(
                size,
                if all.is_of_hash() {
                    Vec::new().into()
                } else {
                    Value::Undef
                },
            );
        }
        if call
            .step(&if spread { part } else { vec![part.into()] })?
            .is_none()
        {
            break;
        }
    }
    Ok(call.argument(0).clone())
}

fn run_or_give(call: &mut Call<'_>, sequence: Sequence) -> Result<Value> {
    if call.block.is_none() {
        return Ok(sequence.into());
    }
    for element in sequence.iter() {
        if call.step(&[element])?.is_none() {
            break;
        }
    }
    Ok(Value::Undef)
}
