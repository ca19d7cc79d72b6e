//! Functions that call a lambda for each element.

use std::ops::ControlFlow;

use bunraku_base::{OrderedMap, Result, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::Evaluating;
use bunraku_compiler::function::{Builtin, Call, PureCall};
use bunraku_value::{Hash, Sequence, Value, ops};

const WALK: &[&str] = &["(Iterable $collection, Callable[1, 2] $block)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "each",
        signatures: WALK,
        doc: "Calls the lambda for each element and gives the collection back. A lambda with two \
              parameters gets the index or key first.",
        run: Evaluating(|call| {
            Walk::breakable(call).run(call, |_| ControlFlow::Continue(()))?;
            Ok(call.argument(0).clone())
        }),
    },
    Builtin {
        name: "map",
        signatures: WALK,
        doc: "Gives an array of what the lambda gives for each element.",
        run: Evaluating(|call| {
            let mut results = Vec::new();
            Walk::breakable(call).run(call, |visit| {
                results.push(visit.result);
                // Past the limit, the caller refuses the array.
                if results.len() > bunraku_value::size::LENGTH_LIMIT {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            Ok(results.into())
        }),
    },
    Builtin {
        name: "filter",
        signatures: WALK,
        doc: "Keeps the elements for which the lambda is true: a hash from a hash, and an array \
              from anything else.",
        run: Evaluating(filter),
    },
    Builtin {
        name: "any",
        signatures: WALK,
        doc: "Whether the lambda is true for at least one element. Stops at the first.",
        run: Evaluating(|call| Ok(find(call, true)?.is_some().into())),
    },
    Builtin {
        name: "all",
        signatures: WALK,
        doc: "Whether the lambda is true for every element. Stops at the first for which it is \
              not.",
        run: Evaluating(|call| Ok(find(call, false)?.is_none().into())),
    },
    Builtin {
        name: "partition",
        signatures: &["(Collection $collection, Callable[1, 2] $block)"],
        doc: "Gives two arrays: the elements for which the lambda is true, then the others.",
        run: Evaluating(|call| {
            let mut chosen = Vec::new();
            let mut others = Vec::new();
            Walk::for_sorting(call).run(call, |visit| {
                let part = if visit.result.is_truthy() {
                    &mut chosen
                } else {
                    &mut others
                };
                part.push(element(visit.key, visit.value));
                ControlFlow::Continue(())
            })?;
            Ok(Value::from_iter([chosen, others]))
        }),
    },
    Builtin {
        name: "group_by",
        signatures: &["(Collection $collection, Callable[1, 2] $block)"],
        doc: "Gives a hash from each result of the lambda to the elements that gave it.",
        run: Evaluating(|call| {
            let mut groups = OrderedMap::<Value, Vec<Value>>::default();
            Walk::for_sorting(call).run(call, |visit| {
                let group = groups.entry(visit.result).or_default();
                group.push(element(visit.key, visit.value));
                ControlFlow::Continue(())
            })?;
            Ok(Value::Hash(groups.into_iter().collect()))
        }),
    },
    Builtin {
        name: "reduce",
        signatures: &[
            "(Iterable $collection, Callable[2, 2] $block)",
            "(Iterable $collection, $start, Callable[2, 2] $block)",
        ],
        doc: "Folds the elements into one value. The lambda gets the result so far and the next \
              element. Without `start`, the first element is the start.",
        run: Evaluating(reduce),
    },
    Builtin {
        name: "slice",
        signatures: &["(Iterable $collection, Integer[1] $size, Optional[Callable] $block)"],
        doc: "Cuts the elements into arrays of `size`. A lambda gets each array, or its elements \
              as parameters, and then the collection is given back.",
        run: Evaluating(slice),
    },
    Builtin {
        name: "reverse_each",
        signatures: &["(Iterable $collection, Optional[Callable[1, 1]] $block)"],
        doc: "Calls the lambda for each element from the last to the first. Without one, gives \
              an iterator.",
        run: Evaluating(|call| run_or_give(call, sequence(call)?.reversed())),
    },
    Builtin {
        name: "step",
        signatures: &["(Iterable $collection, Integer[1] $step, Optional[Callable[1, 1]] $block)"],
        doc: "Calls the lambda for the first element and every `step`th after it. Without one, \
              gives an iterator.",
        run: Evaluating(|call| {
            run_or_give(call, sequence(call)?.step_by(call.int(1)?.unsigned_abs()))
        }),
    },
];

pub(super) fn sequence(call: &PureCall<'_>) -> Result<Sequence> {
    Sequence::of(call.argument(0)).ok_or_else(|| {
        error!(
            "{} has no elements to go through",
            call.argument(0).described()
        )
    })
}

/// What is walked over. An iterator that steps through a hash counts as a hash.
fn subject(call: &PureCall<'_>) -> Result<Value> {
    match call.argument(0) {
        Value::Iterator(pairs) if pairs.is_of_hash() => {
            ops::hash_from_array(&pairs.to_array()?).map(Value::from)
        }
        other => Ok(other.clone()),
    }
}

/// An entry of a hash counts as the pair of its key and value.
fn element(key: Option<&Value>, value: &Value) -> Value {
    key.map_or_else(
        || value.clone(),
        |key| vec![key.clone(), value.clone()].into(),
    )
}

/// One element, with what the lambda gave for it.
struct Visit<'v> {
    index: usize,
    /// Only in a hash.
    key: Option<&'v Value>,
    value: &'v Value,
    result: Value,
}

/// How a function goes through its collection. Puppet's functions differ in both.
#[derive(Clone, Copy)]
struct Walk {
    /// Otherwise `break()` goes on to an outer loop.
    takes_break: bool,
    /// The lambda gets the key or index, and then the value.
    passes_key: bool,
}

impl Walk {
    fn breakable(call: &Call<'_>) -> Self {
        Self {
            takes_break: true,
            passes_key: call.block.is_some_and(|block| block.arity().most >= 2),
        }
    }

    /// For `partition` and `group_by`, where a second parameter counts only if it has no default.
    fn for_sorting(call: &Call<'_>) -> Self {
        Self {
            takes_break: false,
            passes_key: call.block.is_some_and(|block| block.arity().fewest >= 2),
        }
    }

    /// Runs the lambda for each element, and hands that to `take`, until either of them breaks.
    fn run(
        self,
        call: &mut Call<'_>,
        mut take: impl FnMut(Visit<'_>) -> ControlFlow<()>,
    ) -> Flow<()> {
        let given = **call;
        let mut goes_on = |index: usize, key: Option<&Value>, value: &Value| -> Flow<bool> {
            let result = if self.passes_key {
                self.step(call, &[key.cloned().unwrap_or(index.into()), value.clone()])?
            } else {
                self.step(call, &[element(key, value)])?
            };
            let Some(result) = result else {
                return Ok(false);
            };
            Ok(take(Visit {
                index,
                key,
                value,
                result,
            })
            .is_continue())
        };
        match subject(&given)? {
            Value::Array(array) => {
                for (index, value) in array.iter().enumerate() {
                    if !goes_on(index, None, value)? {
                        break;
                    }
                }
            }
            Value::Hash(hash) => {
                for (index, (key, value)) in hash.iter().enumerate() {
                    if !goes_on(index, Some(key), value)? {
                        break;
                    }
                }
            }
            _ => {
                for (index, value) in sequence(&given)?.iter().enumerate() {
                    if !goes_on(index, None, &value)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn step(self, call: &mut Call<'_>, arguments: &[Value]) -> Flow<Option<Value>> {
        if self.takes_break {
            call.step(arguments)
        } else {
            call.run_block(arguments).map(Some)
        }
    }
}

/// The key or index of the first element for which the lambda's truth is `wanted`.
pub(super) fn find(call: &mut Call<'_>, wanted: bool) -> Flow<Option<Value>> {
    let mut found = None;
    let walk = Walk {
        takes_break: false,
        ..Walk::breakable(call)
    };
    walk.run(call, |visit| {
        if visit.result.is_truthy() != wanted {
            return ControlFlow::Continue(());
        }
        found = Some(visit.key.cloned().unwrap_or(visit.index.into()));
        ControlFlow::Break(())
    })?;
    Ok(found)
}

fn filter(call: &mut Call<'_>) -> Flow<Value> {
    let mut entries = OrderedMap::default();
    let mut elements = Vec::new();
    let is_hash = subject(call)?.as_hash().is_some();
    let walk = Walk {
        takes_break: !is_hash,
        ..Walk::breakable(call)
    };
    walk.run(call, |visit| {
        if visit.result.is_truthy() {
            match visit.key {
                Some(key) => {
                    entries.insert(key.clone(), visit.value.clone());
                }
                None => elements.push(visit.value.clone()),
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(if is_hash {
        Hash::from(entries).into()
    } else {
        elements.into()
    })
}

fn reduce(call: &mut Call<'_>) -> Flow<Value> {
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

fn slice(call: &mut Call<'_>) -> Flow<Value> {
    let all = sequence(call)?;
    let size = call.int(1)? as usize;
    let elements = all.to_array()?;
    let Some(block) = call.block else {
        return Ok(elements.chunks(size).map(<[Value]>::to_vec).collect());
    };
    // A lambda that takes a varying count gets the elements.
    let arity = block.arity();
    let count = if arity.fewest == arity.most {
        arity.most
    } else {
        size
    };
    let spread = count != 1;
    if spread && count != size {
        bail!(
            "the lambda of slice() must have 1 or {size} parameters, not {}",
            block.parameter_count()
        );
    }
    // What the lambda gets for the elements that the last slice lacks.
    let filler = if all.is_of_hash() {
        Vec::new().into()
    } else {
        Value::Undef
    };
    for chunk in elements.chunks(size) {
        let mut arguments = chunk.to_vec();
        if spread {
            arguments.resize(size, filler.clone());
        } else {
            arguments = vec![arguments.into()];
        }
        if call.step(&arguments)?.is_none() {
            break;
        }
    }
    Ok(call.argument(0).clone())
}

/// Runs the lambda for each element. Without one, gives an iterator.
fn run_or_give(call: &mut Call<'_>, sequence: Sequence) -> Flow<Value> {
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
