//! stdlib's functions of arrays.

use bunraku_base::{OrderedSet, Regex, Result, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Compiling, Pure};
use bunraku_compiler::function::{CompileCall, PureCall, Twin};
use bunraku_value::Value::{self, Array, Hash, Int, Str};
use bunraku_value::ops::ruby_equals;
use bunraku_value::{LooseSet, ValueSet};

use super::{ANY, to_s};
use crate::legacy;

/// stdlib cuts a range off here.
const RANGE_LIMIT: usize = 1_000_000;

pub const TWINS: &[Twin] = &[
    Twin {
        name: "pick",
        signatures: ANY,
        run: Pure(pick),
    },
    legacy_twin!("pick_default", |arguments| Some(match arguments {
        [choices @ .., default] => {
            let first = choices.iter().find(|one| !is_blank(one));
            first.unwrap_or(default).clone()
        }
        _ => return None,
    })),
    Twin {
        name: "any2array",
        signatures: ANY,
        run: Pure(|call| Ok(Some(any2array(legacy::arguments(call.arguments))))),
    },
    legacy_twin!("concat", |arguments| Some(match arguments {
        all @ [Array(_), _, ..] => all.iter().flat_map(Value::as_slice).cloned().collect(),
        _ => return None,
    })),
    legacy_twin!("count", |arguments| Some(match arguments {
        [Array(all)] | [Array(all), Value::Bool(false)] =>
            all.iter().filter(|one| !is_blank(one)).count().into(),
        [Array(all), wanted] => {
            let equal = all.iter().filter(|one| ruby_equals(one, wanted));
            equal.count().into()
        }
        [Hash(all)] => all.len().into(),
        _ => return None,
    })),
    legacy_twin!("delete", |arguments| Some(match arguments {
        [collection, unwanted] if unwanted.as_hash().is_none() =>
            delete(collection, unwanted.as_slice())?,
        _ => return None,
    })),
    legacy_twin!("delete_at", |arguments| Some(match arguments {
        [Array(all), index] => {
            let index = position(index, all.len())?;
            [&all[..index], &all[index + 1..]].concat().into()
        }
        _ => return None,
    })),
    legacy_twin!("difference", |arguments| Some(match arguments {
        [Array(all), Array(unwanted)] => {
            let unwanted = ValueSet::from_iter(unwanted.iter());
            all.iter()
                .filter(|one| !unwanted.contains(one))
                .cloned()
                .collect()
        }
        _ => return None,
    })),
    legacy_twin!("intersection", |arguments| Some(match arguments {
        [Array(all), Array(wanted)] => {
            let wanted = ValueSet::from_iter(wanted.iter());
            distinct(all.iter().filter(|one| wanted.contains(one)))
        }
        _ => return None,
    })),
    legacy_twin!("union", |arguments| Some(match arguments {
        all @ [_, _, ..] if all.iter().all(|one| one.as_array().is_some()) =>
            distinct(all.iter().flat_map(Value::as_slice)),
        _ => return None,
    })),
    legacy_twin!("member", |arguments| Some(match arguments {
        [Array(all), wanted @ (Str(_) | Int(_) | Array(_)), ..]
            if !wanted.as_slice().is_empty() =>
        {
            let mut missing = ValueSet::from_iter(wanted.as_slice());
            for one in all.iter() {
                missing.remove(one);
            }
            missing.is_empty().into()
        }
        _ => return None,
    })),
    legacy_twin!("grep", |arguments| Some(match arguments {
        [Array(all), Str(pattern)] => matching(all, pattern, true)?,
        _ => return None,
    })),
    legacy_twin!("reject", |arguments| Some(match arguments {
        [Array(all), Str(pattern)] => matching(all, pattern, false)?,
        _ => return None,
    })),
    legacy_twin!("reverse", |arguments| Some(match arguments {
        [Array(all), ..] => all.iter().rev().cloned().collect(),
        [Str(text), ..] => text.chars().rev().collect::<String>().into(),
        _ => return None,
    })),
    legacy_twin!("values_at", |arguments| Some(match arguments {
        [Array(all), places] => values_at(all, &places.flattened())?,
        _ => return None,
    })),
    Twin {
        name: "zip",
        signatures: &["(Array $left, Array $right, Boolean $flatten = false)"],
        run: Compiling(zip),
    },
    legacy_twin!("range", |arguments| Some(match arguments {
        [first, last] => range(&to_s(first)?, &to_s(last)?, 1)?,
        [first, last, Int(step)] if *step != 0 =>
            range(&to_s(first)?, &to_s(last)?, step.unsigned_abs() as usize)?,
        _ => return None,
    })),
];

fn is_blank(value: &Value) -> bool {
    value.is_undef() || value.as_str() == Some("")
}

fn pick(call: &PureCall<'_>) -> Result<Option<Value>> {
    let chosen = call
        .arguments
        .iter()
        .map(legacy::argument)
        .find(|choice| !is_blank(choice));
    let chosen = chosen.ok_or_else(|| {
        error!("pick() has nothing to pick: every argument is undef or an empty string")
    })?;
    // Only Ruby can say what the function makes of a symbol.
    Ok(match chosen {
        Value::Symbol(_) => None,
        chosen => Some(chosen),
    })
}

fn any2array(arguments: Vec<Value>) -> Value {
    match &arguments[..] {
        [only] if is_blank(only) => Vec::new().into(),
        [array @ Array(_)] => array.clone(),
        [Hash(hash)] => hash
            .iter()
            .flat_map(|(key, value)| [key.clone(), value.clone()])
            .collect(),
        _ => arguments.into(),
    }
}

fn distinct<'v>(values: impl Iterator<Item = &'v Value>) -> Value {
    values
        .cloned()
        .collect::<OrderedSet<_>>()
        .into_iter()
        .collect()
}

/// Takes elements out of an array, keys out of a hash, or parts out of a string.
fn delete(collection: &Value, unwanted: &[Value]) -> Option<Value> {
    Some(match collection {
        Array(all) => {
            let unwanted = LooseSet::new(unwanted);
            all.iter()
                .filter(|one| !unwanted.contains(one))
                .cloned()
                .collect()
        }
        Hash(hash) => {
            let mut rest = hash.clone().into_map();
            let unwanted = ValueSet::from_iter(unwanted);
            rest.retain(|key, _| !unwanted.contains(key));
            Hash(rest.into())
        }
        Str(text) => {
            let mut rest = text.to_string();
            for part in unwanted {
                rest = rest.replace(part.as_str()?, "");
            }
            rest.into()
        }
        _ => return None,
    })
}

/// A number without a sign.
fn digits(text: &str) -> Option<usize> {
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    text.parse().ok()
}

/// An index that lies inside an array of `len` elements.
fn position(index: &Value, len: usize) -> Option<usize> {
    digits(&to_s(index)?).filter(|index| *index < len)
}

/// The strings that match, or those that do not.
fn matching(all: &[Value], pattern: &str, wanted: bool) -> Option<Value> {
    let regex = Regex::new(pattern).ok()?;
    let mut kept = Vec::new();
    for one in all {
        if regex.is_match(one.as_str()?).ok()? == wanted {
            kept.push(one.clone());
        }
    }
    Some(kept.into())
}

/// Each place is an index, or a range such as `1-3` or `1..3`.
fn values_at(all: &[Value], places: &[Value]) -> Option<Value> {
    let mut found = Vec::new();
    for place in places {
        let text = to_s(place)?;
        let (first, last) = text
            .split_once("..")
            .or_else(|| text.split_once('-'))
            .unwrap_or((&text, &text));
        let part = all.get(digits(first)?..=digits(last)?)?;
        if part.is_empty() {
            return None;
        }
        found.extend(part);
    }
    if found.is_empty() {
        return None;
    }
    found.retain(|one| !one.is_undef());
    Some(found.into_iter().cloned().collect())
}

fn zip(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let left = legacy::argument(call.argument(0));
    let right = legacy::argument(call.argument(1));
    let partner = |index: usize| Value::from(right.as_slice().get(index).cloned());
    let pairs: Value = left
        .as_slice()
        .iter()
        .enumerate()
        .map(|(index, one)| vec![one.clone(), partner(index)])
        .collect();
    if !call.argument(2).is_truthy() {
        return Ok(Some(pairs));
    }
    let flatten = call.compile.call("str2bool", call.rest(2), None)?;
    if flatten.is_truthy() {
        return Ok(Some(pairs.flattened().into()));
    }
    Ok(Some(pairs))
}

/// Numbers, single letters, or names that differ only in a counter of fixed width.
fn range(first: &str, last: &str, step: usize) -> Option<Value> {
    let steps = |from: usize, to: usize| (from..=to).step_by(step).take(RANGE_LIMIT);
    if let Some(from) = digits(first) {
        let to = digits(last).filter(|to| i64::try_from(*to).is_ok())?;
        return Some(steps(from, to).collect());
    }
    if let ([from], [to]) = (first.as_bytes(), last.as_bytes()) {
        let codes = steps((*from).into(), (*to).into());
        let letters = codes.map(|code| char::from(code as u8).to_string());
        return Some(letters.collect());
    }
    let stem = first.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let from = &first[stem.len()..];
    let to = last.strip_prefix(stem)?;
    let width = from.len();
    if to.len() != width || stem.contains('\n') {
        return None;
    }
    let numbers = steps(digits(from)?, digits(to)?);
    let names = numbers.map(|number| format!("{stem}{number:0width$}"));
    Some(names.collect())
}
