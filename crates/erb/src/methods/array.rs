//! Methods that only arrays have.

use bunraku_base::OrderedSet;
use bunraku_value::Value::{self, Int};
use bunraku_value::{Array, ValueSet, ops, ruby};

use super::any::equal;
use super::{Answer, Message, limited, span};
use crate::interpreter::Flow;
use crate::objects::{is_ordinary, to_s};

pub(super) const NAMES: &str = "at fetch dig last length size empty? join flatten compact reverse \
                                rotate index find_index values_at transpose product shelljoin";

pub(super) fn method(array: &Array, message: Message<'_>) -> Answer {
    let whole = Value::from(array.clone());
    let at = |index: &Value| ops::access(&whole, std::slice::from_ref(index));
    let has = |index: i64| (-(array.len() as i64)..array.len() as i64).contains(&index);
    let is_comparable = |other| is_ordinary(&whole) && is_ordinary(other);
    Ok(Some(match (message.name, message.arguments) {
        ("[]" | "at" | "slice", [index @ Int(_)]) => at(index)?,
        ("[]" | "slice", _) if let Some(range) = span(message.arguments, array.len()) => {
            range.map(|range| array[range].to_vec()).into()
        }
        ("fetch", [index @ Int(number)] | [index @ Int(number), _]) if has(*number) => at(index)?,
        ("fetch", [Int(_), default]) => default.clone(),
        ("values_at", all) if all.iter().all(|index| index.as_int().is_some()) => {
            all.iter().map(at).collect::<Result<_, _>>()?
        }
        ("dig", [_, ..]) => return Ok(dig(&whole, message.arguments)),
        ("last", []) => array.last().cloned().into(),
        ("last", [Int(count @ 0..)]) => array[array.len().saturating_sub(*count as usize)..]
            .to_vec()
            .into(),
        ("length" | "size", []) => array.len().into(),
        ("empty?", []) => array.is_empty().into(),
        ("to_a", []) => whole,
        ("join", [] | [Value::Undef]) if is_ordinary(&whole) => ruby::join(array, ""),
        ("join" | "*", [Value::Str(separator)]) if is_ordinary(&whole) => {
            ruby::join(array, separator)
        }
        ("*", [Int(times @ 0..)]) => {
            let length = limited(array.len().checked_mul(*times as usize))?;
            array.iter().cycle().take(length).cloned().collect()
        }
        ("+", [Value::Array(more)]) => [&array[..], &more[..]].concat().into(),
        ("-", [other @ Value::Array(unwanted)]) if is_comparable(other) => {
            let unwanted = ValueSet::from_iter(unwanted.iter());
            array
                .iter()
                .filter(|one| !unwanted.contains(one))
                .cloned()
                .collect()
        }
        ("&", [other @ Value::Array(wanted)]) if is_comparable(other) => {
            let wanted = ValueSet::from_iter(wanted.iter());
            distinct(array.iter().filter(|one| wanted.contains(one)))
        }
        ("|", [other @ Value::Array(more)]) if is_comparable(other) => {
            distinct(array.iter().chain(more.iter()))
        }
        ("flatten", []) => whole.flattened().into(),
        ("flatten", [Int(1)]) => array.iter().flat_map(Value::as_slice).cloned().collect(),
        ("compact", []) => array
            .iter()
            .filter(|one| !one.is_undef())
            .cloned()
            .collect(),
        ("reverse", []) => array.iter().rev().cloned().collect(),
        ("rotate", [] | [Int(_)]) => {
            let by = message
                .arguments
                .first()
                .and_then(Value::as_int)
                .unwrap_or(1);
            let by = by.rem_euclid(array.len().max(1) as i64) as usize;
            [&array[by..], &array[..by]].concat().into()
        }
        ("index" | "find_index", [wanted]) => position(array, wanted)?.into(),
        ("product", [Value::Array(others)]) => {
            limited(array.len().checked_mul(others.len()))?;
            let mut pairs = Vec::new();
            for one in array.iter() {
                for other in others.iter() {
                    pairs.push(Value::from(vec![one.clone(), other.clone()]));
                }
            }
            pairs.into()
        }
        ("transpose", []) => return Ok(transpose(array)),
        ("shelljoin", []) => {
            let words: Option<Vec<_>> = array
                .iter()
                .map(|word| Some(ruby::shell_escape(&to_s(word)?)))
                .collect();
            return Ok(words.map(|words| words.join(" ").into()));
        }
        _ => return Ok(None),
    }))
}

pub(super) fn position(all: &[Value], wanted: &Value) -> Flow<Option<usize>> {
    for (index, element) in all.iter().enumerate() {
        if equal(element, wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn distinct<'v>(values: impl Iterator<Item = &'v Value>) -> Value {
    let distinct: OrderedSet<_> = values.cloned().collect();
    distinct.into_iter().collect()
}

pub(super) fn dig(data: &Value, keys: &[Value]) -> Option<Value> {
    let mut inner = data.clone();
    for key in keys {
        inner = match (&inner, key) {
            (Value::Undef, _) => break,
            (Value::Hash(_), _) | (Value::Array(_), Int(_)) => {
                ops::access(&inner, std::slice::from_ref(key)).ok()?
            }
            _ => return None,
        };
    }
    Some(inner)
}

fn transpose(rows: &[Value]) -> Option<Value> {
    let rows: Vec<&Array> = rows.iter().map(Value::as_array).collect::<Option<_>>()?;
    let width = rows.first().map_or(0, |row| row.len());
    let column = |index: usize| Value::from_iter(rows.iter().map(|row| row[index].clone()));
    if rows.iter().any(|row| row.len() != width) {
        return None;
    }
    Some((0..width).map(column).collect())
}
