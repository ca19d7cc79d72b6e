//! Methods that go through the elements of an array, a hash, a range or an enumerator.

use std::cmp::Ordering;

use bunraku_base::OrderedMap;
use bunraku_value::Value::{self, Int};
use bunraku_value::{Array, ruby};

use super::array::position;
use super::{Answer, Send, elements, integers};
use crate::ast::Block;
use crate::objects::{Object, is_ordinary};
use crate::run::{Flow, LastMatch, Run, unsure};

pub(super) const NAMES: &str = "each each_entry reverse_each each_with_index each_index each_slice with_index times upto each_line map \
    collect flat_map filter_map select filter find_all reject partition group_by find detect any? all? none? count sort sort_by \
    min max min_by max_by uniq sum inject reduce first take drop zip grep include? cover? to_a to_h";

impl Run<'_> {
    pub(super) fn enumerable_method(&mut self, receiver: &Value, send: Send<'_>) -> Answer {
        let indexed = |all: &Array, start: i64| {
            all.iter()
                .zip(start..)
                .map(|(one, index)| vec![one.clone(), Int(index)])
                .collect()
        };
        let origin = if let Some(Object::Enumerator { method, .. }) = receiver.as_opaque() {
            method.as_str()
        } else {
            ""
        };
        // Each of these is `each` or `map` over other elements.
        let (all, name): (Array, _) =
            match (send.name, receiver, send.arguments, elements(receiver)?) {
                ("times", Int(count), [], _) => (integers(0, count.saturating_sub(1))?, "each"),
                ("upto", Int(first), [Int(last)], _) => (integers(*first, *last)?, "each"),
                ("each_line", Value::Str(text), [], _) => {
                    (text.split_inclusive('\n').collect(), "each")
                }
                ("each_pair", Value::Hash(_), [], Some(all))
                | ("each_entry", Value::Array(_), [], Some(all)) => (all, "each"),
                ("with_index", _, [] | [Int(-1000..=1000)], Some(all))
                    if matches!(origin, "each" | "map" | "collect") =>
                {
                    (
                        indexed(
                            &all,
                            send.arguments.first().and_then(Value::as_int).unwrap_or(0),
                        ),
                        origin,
                    )
                }
                _ if matches!(origin, "map" | "collect") => return Ok(None),
                ("each_with_index", _, [], Some(all)) => (indexed(&all, 0), "each"),
                ("each_index", Value::Array(all), [], _) => {
                    (integers(0, all.len() as i64 - 1)?, "each")
                }
                ("reverse_each", _, [], Some(all)) => (all.iter().rev().cloned().collect(), "each"),
                ("each_slice", _, [Int(size @ 1..)], Some(all)) => (
                    all.chunks(*size as usize).map(<[Value]>::to_vec).collect(),
                    "each",
                ),
                (name, .., Some(all)) => (all, name),
                _ => return Ok(None),
            };
        // An element and its index are two values, which a block with one parameter does not get as an array.
        if [send.name, origin]
            .iter()
            .any(|name| name.ends_with("with_index"))
            && send.block.is_some_and(|block| block.parameters.len() < 2)
        {
            return Ok(None);
        }
        let arguments = if name == send.name {
            send.arguments
        } else {
            &[]
        };
        match (name, arguments, send.block) {
            ("each", [], Some(block)) => {
                all.iter()
                    .try_for_each(|element| self.pass_one(block, element).map(drop))?;
                Ok(Some(if origin.is_empty() {
                    receiver.clone()
                } else {
                    Object::Output.into()
                }))
            }
            ("each" | "map" | "collect", [], None) => {
                let method = if send.name.ends_with("with_index") && name == "each" {
                    send.name
                } else {
                    name
                };
                Ok((send.name != "with_index" || name == "each").then(|| {
                    Object::Enumerator {
                        method: method.into(),
                        elements: all,
                    }
                    .into()
                }))
            }
            ("inject" | "reduce", ..) => self.reduce(&all, send),
            (_, [], Some(block)) => {
                self.with_block(&all, name, block, receiver.as_hash().is_none())
            }
            (.., None) => self.without_block(&all, send),
            _ => Ok(None),
        }
    }

    fn pass_one(&mut self, block: &Block, element: &Value) -> Flow {
        self.pass(block, std::slice::from_ref(element))
    }

    fn results(&mut self, all: &[Value], block: &Block) -> Flow<Vec<(Value, Value)>> {
        all.iter()
            .map(|element| Ok((self.pass_one(block, element)?, element.clone())))
            .collect()
    }

    fn first_with(&mut self, all: &[Value], block: &Block, truth: bool) -> Flow<Option<usize>> {
        for (index, element) in all.iter().enumerate() {
            if self.pass_one(block, element)?.is_truthy() == truth {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn with_block(&mut self, all: &[Value], name: &str, block: &Block, is_list: bool) -> Answer {
        let chosen = |results: &[(Value, Value)], truth: bool| -> Value {
            results
                .iter()
                .filter(|(result, _)| result.is_truthy() == truth)
                .map(|(_, element)| element.clone())
                .collect()
        };
        let mapped = |results: Vec<(Value, Value)>| results.into_iter().map(|(result, _)| result);
        Ok(Some(match name {
            "map" | "collect" => mapped(self.results(all, block)?).collect(),
            "flat_map" => mapped(self.results(all, block)?)
                .flat_map(|result| result.as_slice().to_vec())
                .collect(),
            "filter_map" => mapped(self.results(all, block)?)
                .filter(Value::is_truthy)
                .collect(),
            "select" | "filter" | "find_all" => chosen(&self.results(all, block)?, true),
            "reject" => chosen(&self.results(all, block)?, false),
            "partition" => self
                .results(all, block)
                .map(|results| vec![chosen(&results, true), chosen(&results, false)])?
                .into(),
            "count" => mapped(self.results(all, block)?)
                .filter(Value::is_truthy)
                .count()
                .into(),
            "find" | "detect" => self
                .first_with(all, block, true)?
                .map(|index| all[index].clone())
                .into(),
            "find_index" | "index" if is_list => self.first_with(all, block, true)?.into(),
            "any?" => self.first_with(all, block, true)?.is_some().into(),
            "none?" => self.first_with(all, block, true)?.is_none().into(),
            "all?" => self.first_with(all, block, false)?.is_none().into(),
            "sort" => ruby::sort(
                all,
                &mut |a, b| match self.pass(block, &[a.clone(), b.clone()])? {
                    Int(order) => Ok(order.cmp(&0)),
                    _ => unsure("it sorts values that have no order"),
                },
            )?
            .into(),
            "sort_by" => ruby::sort(&self.results(all, block)?, &mut |a, b| order(&a.0, &b.0))?
                .into_iter()
                .map(|(_, one)| one)
                .collect(),
            "min_by" | "max_by" => extreme(self.results(all, block)?, name)?,
            "group_by" | "uniq" => grouped(self.results(all, block)?, name)?,
            "sum" | "to_h" if is_list || (name == "sum" || block.parameters.len() == 2) => {
                let results: Array = mapped(self.results(all, block)?).collect();
                return self.without_block(
                    &results,
                    Send {
                        name,
                        arguments: &[],
                        block: None,
                    },
                );
            }
            _ => return Ok(None),
        }))
    }

    fn without_block(&mut self, all: &Array, send: Send<'_>) -> Answer {
        let by_themselves = || all.iter().map(|one| (one.clone(), one.clone())).collect();
        Ok(Some(match (send.name, send.arguments) {
            ("to_a", []) => all.to_vec().into(),
            ("first", []) => all.first().cloned().into(),
            ("first" | "take", [Int(count @ 0..)]) => {
                all.iter().take(*count as usize).cloned().collect()
            }
            ("drop", [Int(count @ 0..)]) => all.iter().skip(*count as usize).cloned().collect(),
            ("count", []) => all.len().into(),
            ("count", [wanted]) if is_ordinary(wanted) => all
                .iter()
                .filter(|one| bunraku_value::ops::ruby_equals(one, wanted))
                .count()
                .into(),
            ("include?" | "member?", [wanted]) => position(all, wanted)?.is_some().into(),
            ("any?", []) => all.iter().any(Value::is_truthy).into(),
            ("none?", []) => (!all.iter().any(Value::is_truthy)).into(),
            ("all?", []) => all.iter().all(Value::is_truthy).into(),
            ("sort", []) => ruby::sort(all, &mut order)?.into(),
            ("min" | "max", []) => extreme(by_themselves(), send.name)?,
            ("uniq", []) => grouped(by_themselves(), send.name)?,
            ("sum", []) => {
                return Ok(all
                    .iter()
                    .try_fold(0i64, |sum, next| sum.checked_add(next.as_int()?))
                    .map(Int));
            }
            ("to_h", []) => {
                let pair = |one: &Value| {
                    if let [key, value] = &one.as_array()?[..] {
                        is_ordinary(key).then(|| (key.clone(), value.clone()))
                    } else {
                        None
                    }
                };
                return Ok(all.iter().map(pair).collect::<Option<_>>().map(Value::Hash));
            }
            ("zip", others) if others.iter().all(|other| other.as_array().is_some()) => {
                let partners = |index: usize| {
                    others
                        .iter()
                        .map(move |other| Value::from(other.as_slice().get(index).cloned()))
                };
                all.iter()
                    .enumerate()
                    .map(|(index, one)| {
                        Value::from_iter(std::iter::once(one.clone()).chain(partners(index)))
                    })
                    .collect()
            }
            ("grep", [pattern]) => {
                let verdicts = all
                    .iter()
                    .map(|one| self.covers(pattern, one))
                    .collect::<Flow<Vec<_>>>()?;
                self.last_match = LastMatch::Unknown;
                all.iter()
                    .zip(verdicts)
                    .filter(|(_, fits)| *fits)
                    .map(|(one, _)| one.clone())
                    .collect()
            }
            _ => return Ok(None),
        }))
    }

    fn reduce(&mut self, all: &[Value], send: Send<'_>) -> Answer {
        let (start, operator) = match (send.arguments, send.block) {
            (start @ ([] | [_]), Some(_)) => (start, ""),
            ([start @ .., Value::Symbol(operator)], None) if start.len() < 2 => {
                (start, operator.as_str())
            }
            _ => return Ok(None),
        };
        let mut values = start.iter().chain(all).cloned();
        let first = values.next().unwrap_or_default();
        let step = |so_far, next| match send.block {
            Some(block) => self.pass(block, &[so_far, next]),
            None => self.send(
                &so_far,
                Send {
                    name: operator,
                    arguments: &[next],
                    block: None,
                },
            ),
        };
        values.try_fold(first, step).map(Some)
    }
}

fn order(left: &Value, right: &Value) -> Flow<Ordering> {
    bunraku_value::ops::ruby_compare(left, right)
        .map_or_else(|| unsure("it sorts values that have no order"), Ok)
}

/// Takes keys with their elements.
fn extreme(keyed: Vec<(Value, Value)>, name: &str) -> Flow {
    let wanted = if name.starts_with("min") {
        Ordering::Less
    } else {
        Ordering::Greater
    };
    let mut keyed = keyed.into_iter();
    let first = keyed.next().unwrap_or_default();
    keyed
        .try_fold(first, |best, next| {
            Ok(if order(&next.0, &best.0)? == wanted {
                next
            } else {
                best
            })
        })
        .map(|(_, element)| element)
}

/// Takes keys with their elements.
fn grouped(keyed: Vec<(Value, Value)>, name: &str) -> Flow {
    let mut groups = OrderedMap::<Value, Vec<Value>>::default();
    for (key, element) in keyed {
        if !is_ordinary(&key) {
            return unsure("it uses an unusual key");
        }
        groups.entry(key).or_default().push(element);
    }
    Ok(if name == "uniq" {
        groups
            .into_values()
            .filter_map(|group| group.into_iter().next())
            .collect()
    } else {
        Value::Hash(groups.into_iter().collect())
    })
}
