//! Methods that go through the elements of an array, a hash, a range or an enumerator.

use std::cmp::Ordering;

use bunraku_base::OrderedMap;
use bunraku_value::Value::{self, Int};
use bunraku_value::{Array, ruby};

use super::array::position;
use super::{Answer, Message, elements, integers};
use crate::ast::Block;
use crate::interpreter::{Flow, Interpreter, LastMatch, unsure};
use crate::objects::{Object, is_ordinary};

pub(super) const NAMES: &str = "each each_entry reverse_each each_with_index each_index \
                                each_slice with_index times upto each_line map collect flat_map \
                                filter_map select filter find_all reject partition group_by find \
                                detect any? all? none? count sort sort_by min max min_by max_by \
                                uniq sum inject reduce first take drop zip grep include? cover? \
                                to_a to_h";

/// An element, with the key that it is sorted, grouped or chosen by.
#[derive(Clone, Default)]
struct Keyed {
    key: Value,
    element: Value,
}

/// Each element as `[element, index]`.
fn indexed(all: &Array, start: i64) -> Array {
    let pair = |(one, index): (&Value, i64)| vec![one.clone(), Int(index)];
    all.iter().zip(start..).map(pair).collect()
}

/// The elements that a call goes through, and the method that is applied to them.
///
/// Many methods are just `each` or `map` over other elements: `3.times` is `[0, 1, 2].each`.
/// `origin` is the method that made the receiver, if that is an enumerator.
fn traversal<'n>(
    receiver: &Value,
    message: Message<'n>,
    origin: &'n str,
) -> Flow<Option<(Array, &'n str)>> {
    let each = |all: Array| Ok(Some((all, "each")));
    match (
        message.name,
        receiver,
        message.arguments,
        elements(receiver)?,
    ) {
        ("times", Int(count), [], _) => each(integers(0, count.saturating_sub(1))?),
        ("upto", Int(first), [Int(last)], _) => each(integers(*first, *last)?),
        ("each_line", Value::Str(text), [], _) => each(text.split_inclusive('\n').collect()),
        ("each_pair", Value::Hash(_), [], Some(all)) => each(all),
        ("each_entry", Value::Array(_), [], Some(all)) => each(all),
        ("with_index", _, [] | [Int(-1000..=1000)], Some(all))
            if matches!(origin, "each" | "map" | "collect") =>
        {
            let start = message
                .arguments
                .first()
                .and_then(Value::as_int)
                .unwrap_or(0);
            Ok(Some((indexed(&all, start), origin)))
        }
        _ if matches!(origin, "map" | "collect") => Ok(None),
        ("each_with_index", _, [], Some(all)) => each(indexed(&all, 0)),
        ("each_index", Value::Array(all), [], _) => each(integers(0, all.len() as i64 - 1)?),
        ("reverse_each", _, [], Some(all)) => each(all.iter().rev().cloned().collect()),
        ("each_slice", _, [Int(size @ 1..)], Some(all)) => {
            each(all.chunks(*size as usize).map(<[Value]>::to_vec).collect())
        }
        (name, .., Some(all)) => Ok(Some((all, name))),
        _ => Ok(None),
    }
}

impl Interpreter<'_> {
    pub(super) fn enumerable_method(&mut self, receiver: &Value, message: Message<'_>) -> Answer {
        let origin = match receiver.as_opaque() {
            Some(Object::Enumerator { method, .. }) => method.as_str(),
            _ => "",
        };
        let Some((all, name)) = traversal(receiver, message, origin)? else {
            return Ok(None);
        };
        // An element and its index are two values. A block with one parameter would get only the
        // first in Ruby, and both as an array here.
        let has_index = message.name.ends_with("with_index") || origin.ends_with("with_index");
        if has_index
            && message
                .block
                .is_some_and(|block| block.parameters.len() < 2)
        {
            return Ok(None);
        }
        let arguments = if name == message.name {
            message.arguments
        } else {
            &[]
        };
        match (name, arguments, message.block) {
            ("each", [], Some(block)) => {
                for element in all.iter() {
                    self.pass_one(block, element)?;
                }
                Ok(Some(if origin.is_empty() {
                    receiver.clone()
                } else {
                    Object::Output.into()
                }))
            }
            ("each" | "map" | "collect", [], None) => {
                if message.name == "with_index" && name != "each" {
                    return Ok(None);
                }
                let is_indexed = message.name.ends_with("with_index") && name == "each";
                let method = if is_indexed { message.name } else { name }.into();
                Ok(Some(
                    Object::Enumerator {
                        method,
                        elements: all,
                    }
                    .into(),
                ))
            }
            ("inject" | "reduce", ..) => self.reduce(&all, message),
            (_, [], Some(block)) => {
                self.with_block(&all, name, block, receiver.as_hash().is_none())
            }
            (.., None) => self.without_block(&all, message),
            _ => Ok(None),
        }
    }

    /// Each element, with what the block gives for it as its key.
    fn results(&mut self, all: &[Value], block: &Block) -> Flow<Vec<Keyed>> {
        let keyed = |element: &Value| {
            Ok(Keyed {
                key: self.pass_one(block, element)?,
                element: element.clone(),
            })
        };
        all.iter().map(keyed).collect()
    }

    /// The index of the first element for which the block's result has this `truth`.
    fn first_with(&mut self, all: &[Value], block: &Block, truth: bool) -> Flow<Option<usize>> {
        for (index, element) in all.iter().enumerate() {
            if self.pass_one(block, element)?.is_truthy() == truth {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn with_block(&mut self, all: &[Value], name: &str, block: &Block, is_list: bool) -> Answer {
        let chosen = |results: &[Keyed], truth: bool| -> Value {
            results
                .iter()
                .filter(|result| result.key.is_truthy() == truth)
                .map(|result| result.element.clone())
                .collect()
        };
        let mapped = |results: Vec<Keyed>| results.into_iter().map(|result| result.key);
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
            "partition" => {
                let results = self.results(all, block)?;
                vec![chosen(&results, true), chosen(&results, false)].into()
            }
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
            "sort" => {
                let mut compare =
                    |a: &Value, b: &Value| match self.pass(block, &[a.clone(), b.clone()])? {
                        Int(order) => Ok(order.cmp(&0)),
                        _ => unsure(NO_ORDER),
                    };
                ruby::sort(all, &mut compare)?.into()
            }
            "sort_by" => {
                let results = self.results(all, block)?;
                let sorted = ruby::sort(&results, &mut |a, b| order(&a.key, &b.key))?;
                let is_tie = |pair: &[Keyed]| {
                    pair[0].key.as_f64().is_some()
                        && pair[0].key == pair[1].key
                        && pair[0].element != pair[1].element
                };
                if sorted.len() > STABLE_SORT_LIMIT && sorted.windows(2).any(is_tie) {
                    return unsure("it sorts many values by numbers of which some are equal");
                }
                sorted.into_iter().map(|result| result.element).collect()
            }
            "min_by" | "max_by" => extreme(self.results(all, block)?, name)?,
            "group_by" | "uniq" => grouped(self.results(all, block)?, name)?,
            "sum" | "to_h" if is_list || (name == "sum" || block.parameters.len() == 2) => {
                let results: Array = mapped(self.results(all, block)?).collect();
                return self.without_block(&results, Message::new(name, &[]));
            }
            _ => return Ok(None),
        }))
    }

    fn without_block(&mut self, all: &Array, message: Message<'_>) -> Answer {
        let own_key = |one: &Value| Keyed {
            key: one.clone(),
            element: one.clone(),
        };
        let by_themselves = || all.iter().map(own_key).collect();
        Ok(Some(match (message.name, message.arguments) {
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
            ("min" | "max", []) => extreme(by_themselves(), message.name)?,
            ("uniq", []) => grouped(by_themselves(), message.name)?,
            ("sum", []) => {
                return Ok(all
                    .iter()
                    .try_fold(0i64, |sum, next| sum.checked_add(next.as_int()?))
                    .map(Int));
            }
            ("to_h", []) => {
                let pair = |one: &Value| match &one.as_array()?[..] {
                    [key, value] if is_ordinary(key) => Some((key.clone(), value.clone())),
                    _ => None,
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
                let mut found = Vec::new();
                for element in all.iter() {
                    if self.covers(pattern, element)? {
                        found.push(element.clone());
                    }
                }
                self.last_match = LastMatch::Unknown;
                found.into()
            }
            _ => return Ok(None),
        }))
    }

    fn reduce(&mut self, all: &[Value], message: Message<'_>) -> Answer {
        let (start, operator) = match (message.arguments, message.block) {
            (start @ ([] | [_]), Some(_)) => (start, ""),
            ([start @ .., Value::Symbol(operator)], None) if start.len() < 2 => {
                (start, operator.as_str())
            }
            _ => return Ok(None),
        };
        let mut values = start.iter().chain(all).cloned();
        let mut so_far = values.next().unwrap_or_default();
        for next in values {
            so_far = match message.block {
                Some(block) => self.pass(block, &[so_far, next])?,
                None => self.send(&so_far, Message::new(operator, &[next]))?,
            };
        }
        Ok(Some(so_far))
    }
}

/// Ruby 3.3 keeps the order of ties among so many numbers, and not among more.
const STABLE_SORT_LIMIT: usize = 16;
const NO_ORDER: &str = "it sorts values that have no order";

fn order(left: &Value, right: &Value) -> Flow<Ordering> {
    match bunraku_value::ops::ruby_compare(left, right) {
        Some(order) => Ok(order),
        None => unsure(NO_ORDER),
    }
}

/// The element with the least key if `name` is `min` or `min_by`, and else with the greatest.
fn extreme(keyed: Vec<Keyed>, name: &str) -> Flow {
    let wanted = if name.starts_with("min") {
        Ordering::Less
    } else {
        Ordering::Greater
    };
    let mut keyed = keyed.into_iter();
    let mut best = keyed.next().unwrap_or_default();
    for next in keyed {
        if order(&next.key, &best.key)? == wanted {
            best = next;
        }
    }
    Ok(best.element)
}

/// The elements grouped by key, or for `uniq` only the first of each group.
fn grouped(keyed: Vec<Keyed>, name: &str) -> Flow {
    let mut groups = OrderedMap::<Value, Vec<Value>>::default();
    for Keyed { key, element } in keyed {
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
