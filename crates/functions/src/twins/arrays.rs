//! stdlib's functions of arrays.

use bunraku_base::{OrderedSet, Regex, Result, error};
use bunraku_compiler::function::{Call, Twin};
use bunraku_value::Value::{self, Array, Hash, Int, Str};
use bunraku_value::ops::ruby_equals;

use super::{ANY, to_s};
use crate::legacy;

/// stdlib cuts a range off here.
const RANGE_LIMIT: usize = 1_000_000;

pub const TWINS: &[Twin] = &[
    Twin {
        name: "pick",
        signatures: ANY,
        run: pick,
    },
    legacy_twin!("pick_default", [choices @ .., default] => choices.iter().find(|one| !is_blank(one)).unwrap_or(default).clone(),),
    Twin {
        name: "any2array",
        signatures: ANY,
        run: |call| Ok(Some(any2array(legacy::arguments(call.arguments)))),
    },
    legacy_twin!("concat", all @ [Array(_), _, ..] => all.iter().flat_map(Value::as_slice).cloned().collect(),),
    legacy_twin!("count",
        [Array(all)] | [Array(all), Value::Bool(false)] => all.iter().filter(|one| !is_blank(one)).count().into(),
        [Array(all), wanted] => all.iter().filter(|one| ruby_equals(one, wanted)).count().into(),
        [Hash(all)] => all.len().into(),
    ),
    legacy_twin!("delete", [collection, unwanted] if unwanted.as_hash().is_none() => delete(collection, unwanted.as_slice())?,),
    legacy_twin!("delete_at",
        [Array(all), index] => {
            let index = position(index, all.len())?;
            [&all[..index], &all[index + 1..]].concat().into()
        },
    ),
    legacy_twin!("difference", [Array(all), Array(unwanted)] => all.iter().filter(|one| !unwanted.contains(one)).cloned().collect(),),
    legacy_twin!("intersection", [Array(all), Array(wanted)] => distinct(all.iter().filter(|one| wanted.contains(one))),),
    legacy_twin!("union",
        all @ [_, _, ..] if all.iter().all(|one| one.as_array().is_some()) => distinct(all.iter().flat_map(Value::as_slice)),
    ),
    legacy_twin!("member",
        [Array(all), wanted @ (Str(_) | Int(_) | Array(_)), ..] if !wanted.as_slice().is_empty() => {
            wanted.as_slice().iter().all(|one| all.contains(one)).into()
        },
    ),
    legacy_twin!("grep", [Array(all), Str(pattern)] => matching(all, pattern, true)?,),
    legacy_twin!("reject", [Array(all), Str(pattern)] => matching(all, pattern, false)?,),
    legacy_twin!("reverse",
        [Array(all), ..] => all.iter().rev().cloned().collect(),
        [Str(text), ..] => text.chars().rev().collect::<String>().into(),
    ),
    legacy_twin!("values_at", [Array(all), places] => values_at(all, &places.flattened())?,),
    Twin {
        name: "zip",
        signatures: &["(Array $left, Array $right, Boolean $flatten = false)"],
        run: zip,
    },
    legacy_twin!("range",
        [first, last] => range(&to_s(first)?, &to_s(last)?, 1)?,
        [first, last, Int(step)] if *step != 0 => range(&to_s(first)?, &to_s(last)?, step.unsigned_abs() as usize)?,
    ),
];

fn is_blank(value: &Value) -> bool {
    value.is_undef() || value.as_str() == Some("")
}

fn pick(call: &mut Call<'_>) -> Result<Option<Value>> {
    let chosen = call
        .arguments
        .iter()
        .map(legacy::argument)
        .find(|choice| !is_blank(choice));
    let chosen = chosen.ok_or_else(|| {
        error!("pick() has nothing to pick: every argument is undef or an empty string")
    })?;
    Ok(Some(chosen).filter(|chosen| !matches!(chosen, Value::Symbol(_))))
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

fn delete(collection: &Value, unwanted: &[Value]) -> Option<Value> {
    Some(match collection {
        Array(all) => all
            .iter()
            .filter(|one| !unwanted.iter().any(|other| ruby_equals(one, other)))
            .cloned()
            .collect(),
        Hash(hash) => Hash(
            hash.iter()
                .filter(|(key, _)| !unwanted.contains(key))
                .map(|(k, v)| (k.clone(), v.clone()))
                .collect(),
        ),
        Str(text) => unwanted
            .iter()
            .try_fold(text.to_string(), |text, part| {
                Some(text.replace(part.as_str()?, ""))
            })?
            .into(),
        _ => return None,
    })
}

fn digits(text: &str) -> Option<usize> {
    text.bytes()
        .all(|byte| byte.is_ascii_digit())
        .then(|| text.parse().ok())?
}

fn position(index: &Value, len: usize) -> Option<usize> {
    digits(&to_s(index)?).filter(|index| *index < len)
}

fn matching(all: &[Value], pattern: &str, wanted: bool) -> Option<Value> {
    let regex = Regex::new(pattern).ok()?;
    let verdicts: Vec<bool> = all
        .iter()
        .map(|one| regex.is_match(one.as_str()?).ok())
        .collect::<Option<_>>()?;
    Some(
        all.iter()
            .zip(verdicts)
            .filter(|(_, matches)| *matches == wanted)
            .map(|(one, _)| one.clone())
            .collect(),
    )
}

fn values_at(all: &[Value], places: &[Value]) -> Option<Value> {
    let mut found = Vec::new();
    for place in places {
        let text = to_s(place)?;
        let (first, last) = text
            .split_once("..")
            .or_else(|| text.split_once('-'))
            .unwrap_or((&text, &text));
        found.extend(
            all.get(digits(first)?..=digits(last)?)
                .filter(|part| !part.is_empty())?,
        );
    }
    (!found.is_empty()).then(|| {
        found
            .into_iter()
            .filter(|one| !one.is_undef())
            .cloned()
            .collect()
    })
}

fn zip(call: &mut Call<'_>) -> Result<Option<Value>> {
    let left = legacy::argument(call.argument(0));
    let right = legacy::argument(call.argument(1));
    let partner = |index: usize| Value::from(right.as_slice().get(index).cloned());
    let pairs: Value = left
        .as_slice()
        .iter()
        .enumerate()
        .map(|(index, one)| vec![one.clone(), partner(index)])
        .collect();
    let flatten = call.argument(2).is_truthy()
        && call
            .compiler
            .call("str2bool", call.rest(2), None)?
            .is_truthy();
    Ok(Some(if flatten {
        pairs.flattened().into()
    } else {
        pairs
    }))
}

/// Numbers, single letters, or names that differ only in a counter of fixed width.
fn range(first: &str, last: &str, step: usize) -> Option<Value> {
    let steps = |from: usize, to: usize| (from..=to).step_by(step).take(RANGE_LIMIT);
    if let Some(from) = digits(first) {
        return Some(steps(from, digits(last).filter(|to| i64::try_from(*to).is_ok())?).collect());
    }
    if let ([from], [to]) = (first.as_bytes(), last.as_bytes()) {
        return Some(
            steps((*from).into(), (*to).into())
                .map(|code| char::from(code as u8).to_string())
                .collect(),
        );
    }
    let stem = first.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let from = &first[stem.len()..];
    let to = last.strip_prefix(stem)?;
    let width = Some(from.len()).filter(|width| *width == to.len() && !stem.contains('\n'))?;
    Some(
        steps(digits(from)?, digits(to)?)
            .map(|number| format!("{stem}{number:0width$}"))
            .collect(),
    )
}
