//! Ruby's methods, with a file for each kind of receiver.
//!
//! Each file gives `None` for a call that it does not know exactly. The call then goes to the
//! methods that all objects have, then to the enumerable ones, and at last to Ruby itself.
//!
//! Each file also lists its `NAMES`, so that the parser can refuse a template with an unknown
//! method before any of it has run.

mod any;
mod array;
mod enumerable;
mod global;
mod hash;
mod number;
mod pattern;
mod string;

use std::ops::Range;

use bunraku_value::{Array, Sequence, Value, size};

use crate::ast::{Block, Jump};
use crate::interpreter::{Flow, Interpreter, Stop, unsure};
use crate::objects::{self, Object};
pub(crate) use global::LIBRARIES;

/// The longest string or array that a repeat or a range may make.
const LENGTH_LIMIT: usize = 10_000_000;

/// The methods that change their receiver, which the interpreter has.
const MUTATORS: &str = "push unshift concat insert pop shift delete uniq! compact! flatten! \
                        select! reject! sort! sort_by! reverse! map! collect! merge!";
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

/// Whether a lookup context has this method, or `File` has it for a function.
pub(crate) fn is_known_in_functions(name: &str) -> bool {
    const NAMES: &str = "not_found cache cache_has_key cached_value cached_file_data interpolate \
                         explain exists? file? directory?";
    NAMES.split(' ').any(|known| known == name)
}

/// Whether this can be called without a receiver.
pub(crate) fn is_global(name: &str) -> bool {
    global::BARE_NAMES.split(' ').any(|known| known == name)
}

/// A method call without its receiver, and with its arguments evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Message<'s> {
    pub name: &'s str,
    pub arguments: &'s [Value],
    pub block: Option<&'s Block>,
}

impl<'s> Message<'s> {
    /// A call without a block.
    pub fn new(name: &'s str, arguments: &'s [Value]) -> Self {
        Self {
            name,
            arguments,
            block: None,
        }
    }
}

/// The result of a call, or `None` if the method is not known with these arguments.
type Answer = Flow<Option<Value>>;

impl Interpreter<'_> {
    pub fn send(&mut self, receiver: &Value, message: Message<'_>) -> Flow {
        match self.answer(receiver, message) {
            Ok(Some(value)) => Ok(size::checked(value)?),
            Ok(None) => {
                let operands = describe(receiver, message);
                unsure(format!("it calls '{}' on {operands}", message.name))
            }
            // A `break` in the block ends the method that runs the block.
            Err(Stop::Jump(Jump::Break, value)) => Ok(value),
            Err(stop) => Err(stop),
        }
    }

    fn answer(&mut self, receiver: &Value, message: Message<'_>) -> Answer {
        let own = match (receiver, receiver.as_opaque::<Object>(), message.block) {
            (Value::Str(text), ..) => match self.pattern_method(text, message)? {
                None if message.block.is_none() => string::method(text, message)?,
                answer => answer,
            },
            (Value::Int(_) | Value::Float(_), _, None) => number::method(receiver, message)?,
            (Value::Array(all), _, None) => array::method(all, message)?,
            (Value::Hash(entries), ..) => self.hash_method(entries, message)?,
            (Value::Regexp(regex), _, None) => self.regexp_method(regex, message)?,
            (_, Some(Object::Match(found)), None) => pattern::match_method(found, message),
            (_, Some(Object::Scope), None) => self.scope_method(message)?,
            (_, Some(Object::Class(class)), None) => self.class_method(class, message)?,
            _ => None,
        };
        if own.is_some() {
            return Ok(own);
        }
        if let Some(value) = self.common_method(receiver, message)? {
            return Ok(Some(value));
        }
        self.enumerable_method(receiver, message)
    }
}

/// The types of a call's receiver and arguments, such as "Array with String, nil".
fn describe(receiver: &Value, message: Message<'_>) -> String {
    let class = |value: &Value| match value {
        Value::Undef => "nil".into(),
        Value::Opaque(object) => object.class_name().into(),
        _ => value.type_name().to_string(),
    };
    let arguments: Vec<_> = message.arguments.iter().map(class).collect();
    if arguments.is_empty() {
        return class(receiver);
    }
    format!("{} with {}", class(receiver), arguments.join(", "))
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

/// Checks a length against [`LENGTH_LIMIT`]. `None` stands for one that has overflowed.
fn limited(length: Option<usize>) -> Flow<usize> {
    match length {
        Some(length) if length <= LENGTH_LIMIT => Ok(length),
        _ => unsure(format!("it goes past the limit of {LENGTH_LIMIT} elements")),
    }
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

/// The positions that `[start, count]` or `[range]` names among `len`.
///
/// The outer `None` is for arguments of another form. The inner one is for positions that lie
/// outside, for which Ruby gives `nil`.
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
            let end = last.map_or(len, |last| from_end(last) + i128::from(!exclusive));
            (from_end(*first), end)
        }
        _ => return None,
    };
    if !(0..=len).contains(&start) {
        return Some(None);
    }
    Some(Some(start as usize..end.clamp(start, len) as usize))
}
