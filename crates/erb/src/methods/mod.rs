//! Ruby's methods, a file for each kind of receiver. Each gives `None` for a call that it does not know exactly.

mod any;
mod array;
mod enumerable;
mod global;
mod hash;
mod number;
mod pattern;
mod string;

use std::ops::Range;

use bunraku_value::{Array, Sequence, Value};

use crate::ast::{Block, Jump};
use crate::objects::{self, Object};
use crate::run::{Flow, Run, Stop, unsure};

/// The longest string or array that a repeat or a range may make.
const LENGTH_LIMIT: usize = 10_000_000;

const MUTATORS: &str = "push unshift concat insert pop shift delete uniq! compact! flatten! select! reject! sort! sort_by! \
    reverse! map! collect! merge!";
const NAMES: &[&str] = &[
    any::NAMES,
    array::NAMES,
    enumerable::NAMES,
    global::NAMES,
    hash::NAMES,
    number::NAMES,
    pattern::NAMES,
    string::NAMES,
    MUTATORS,
];

/// Whether some receiver has this method.
pub(crate) fn is_known(name: &str) -> bool {
    name.starts_with("function_")
        || NAMES
            .iter()
            .flat_map(|names| names.split(' '))
            .any(|known| known == name)
}

/// Whether this can be called without a receiver.
pub(crate) fn is_global(name: &str) -> bool {
    global::BARE_NAMES.split(' ').any(|known| known == name)
}

#[derive(Clone, Copy)]
pub(crate) struct Send<'s> {
    pub name: &'s str,
    pub arguments: &'s [Value],
    pub block: Option<&'s Block>,
}

type Answer = Flow<Option<Value>>;

impl Run<'_> {
    pub fn send(&mut self, receiver: &Value, send: Send<'_>) -> Flow {
        let answer = match self.answer(receiver, send) {
            Err(Stop::Jump(Jump::Break, value)) => return Ok(value),
            other => other?,
        };
        answer.map_or_else(
            || {
                unsure(format!(
                    "it calls '{}' on {}",
                    send.name,
                    describe(receiver, send)
                ))
            },
            Ok,
        )
    }

    fn answer(&mut self, receiver: &Value, send: Send<'_>) -> Answer {
        let own = match (receiver, receiver.as_opaque::<Object>(), send.block) {
            (Value::Str(text), ..) => match self.pattern_method(text, send)? {
                None if send.block.is_none() => string::method(text, send)?,
                answer => answer,
            },
            (Value::Int(_) | Value::Float(_), _, None) => number::method(receiver, send)?,
            (Value::Array(all), _, None) => array::method(all, send)?,
            (Value::Hash(entries), ..) => self.hash_method(entries, send)?,
            (Value::Regexp(regex), _, None) => self.regexp_method(regex, send)?,
            (_, Some(Object::Match(found)), None) => pattern::match_method(found, send),
            (_, Some(Object::Scope), None) => self.scope_method(send)?,
            (_, Some(Object::Class(class)), None) => self.class_method(class, send)?,
            _ => None,
        };
        match own {
            Some(value) => Ok(Some(value)),
            None => self.common_method(receiver, send)?.map_or_else(
                || self.enumerable_method(receiver, send),
                |value| Ok(Some(value)),
            ),
        }
    }
}

fn describe(receiver: &Value, send: Send<'_>) -> String {
    let class = |value: &Value| match value {
        Value::Undef => "nil".into(),
        Value::Opaque(object) => object.class_name().into(),
        _ => value.type_name().to_string(),
    };
    let arguments: Vec<_> = send.arguments.iter().map(class).collect();
    class(receiver) + if arguments.is_empty() { "" } else { " with " } + &arguments.join(", ")
}

/// What `each` would go through.
fn elements(value: &Value) -> Flow<Option<Array>> {
    Ok(match (value, value.as_opaque()) {
        (Value::Array(array), _) => Some(array.clone()),
        (Value::Hash(hash), _) => Some(hash.pairs()),
        (
            _,
            Some(Object::Range {
                first,
                last: Some(last),
                exclusive,
            }),
        ) => Some(integers(*first, last.saturating_sub((*exclusive).into()))?),
        (_, Some(Object::Enumerator { elements, .. })) => Some(elements.clone()),
        _ => None,
    })
}

fn integers(first: i64, last: i64) -> Flow<Array> {
    let all = Sequence::range(first, last);
    limited(all.len().try_into().ok())?;
    Ok(all.to_array()?)
}

fn limited(length: Option<usize>) -> Flow<usize> {
    length.filter(|length| *length <= LENGTH_LIMIT).map_or_else(
        || unsure(format!("it goes past the limit of {LENGTH_LIMIT} elements")),
        Ok,
    )
}

/// Ruby's `Array(value)`.
pub(crate) fn to_array(value: &Value) -> Flow<Array> {
    match elements(value)? {
        Some(all) => Ok(all),
        None if value.is_undef() => Ok(Array::default()),
        None if objects::class_of(value).is_some() => Ok(vec![value.clone()].into()),
        None => unsure(format!(
            "it turns a value of the type {} into an array",
            value.type_name()
        )),
    }
}

/// The positions that `[start, count]` or `[range]` names; inside, `None` if they lie outside.
fn span(arguments: &[Value], len: usize) -> Option<Option<Range<usize>>> {
    let len = len as i128;
    let from_end = |index: i64| i128::from(index) + if index < 0 { len } else { 0 };
    let (start, end) = match arguments {
        [Value::Int(_), Value::Int(..0)] => return Some(None),
        [Value::Int(start), Value::Int(count)] => {
            (from_end(*start), from_end(*start) + i128::from(*count))
        }
        [range]
            if let Some(Object::Range {
                first,
                last,
                exclusive,
            }) = range.as_opaque() =>
        {
            (
                from_end(*first),
                last.map_or(len, |last| from_end(last) + i128::from(!exclusive)),
            )
        }
        _ => return None,
    };
    Some(
        (0..=len)
            .contains(&start)
            .then(|| start as usize..end.clamp(start, len) as usize),
    )
}
