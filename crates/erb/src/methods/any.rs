//! Methods of every object, and of `nil`, symbols and `Sensitive`.

use std::cmp::Ordering;

use bunraku_value::ops::{ruby_compare, ruby_equals};
use bunraku_value::{Hash, Value, json, yaml};

use super::{Answer, Message};
use crate::interpreter::{Flow, Interpreter, LastMatch, unsure};
use crate::objects::{Object, as_class, class_of, constant, is_a, is_data, is_ordinary, to_s};

pub(super) const NAMES: &str = "nil? class is_a? kind_of? instance_of? respond_to? eql? equal? \
                                to_s inspect to_json to_yaml dup clone unwrap";

/// Ruby's `==`.
pub(super) fn equal(left: &Value, right: &Value) -> Flow<bool> {
    let is_simple =
        |value: &Value| matches!(value, Value::Undef | Value::Bool(_) | Value::Symbol(_));
    if is_simple(left) || is_simple(right) || (is_ordinary(left) && is_ordinary(right)) {
        return Ok(ruby_equals(left, right));
    }
    unsure(format!(
        "it compares values of the types {} and {}",
        left.type_name(),
        right.type_name()
    ))
}

impl Interpreter<'_> {
    pub(super) fn common_method(&mut self, receiver: &Value, message: Message<'_>) -> Answer {
        if message.block.is_some() {
            return Ok(None);
        }
        Ok(match (message.name, receiver, message.arguments) {
            ("nil?", _, []) => Some(receiver.is_undef().into()),
            ("==", _, [other]) => Some(equal(receiver, other)?.into()),
            ("===", _, [other]) => Some(self.covers(receiver, other)?.into()),
            ("eql?", _, [other]) => Some((equal(receiver, other)? && receiver == other).into()),
            ("equal?", _, [other @ (Value::Undef | Value::Bool(_) | Value::Symbol(_))]) => {
                Some((receiver == other).into())
            }
            ("<=>", _, [other]) if is_ordinary(receiver) => Some(
                ruby_compare(receiver, other)
                    .map(|order| order as i64)
                    .into(),
            ),
            ("<" | "<=" | ">" | ">=", Value::Int(_) | Value::Float(_) | Value::Str(_), [other])
                if is_ordinary(other) =>
            {
                let holds = |order: Ordering| match message.name {
                    "<" => order.is_lt(),
                    "<=" => order.is_le(),
                    ">" => order.is_gt(),
                    _ => order.is_ge(),
                };
                ruby_compare(receiver, other).map(|order| holds(order).into())
            }
            ("class", _, []) => class_of(receiver).and_then(constant),
            ("is_a?" | "kind_of?", _, [class]) => as_class(class)
                .and_then(|class| is_a(receiver, class))
                .map(Value::from),
            ("instance_of?", _, [class]) => as_class(class)
                .zip(class_of(receiver))
                .map(|(class, own)| (class == own).into()),
            ("respond_to?", _, [Value::Str(name) | Value::Symbol(name)]) => {
                responds_to(receiver, name).map(Value::from)
            }
            ("to_s", _, []) => to_s(receiver).map(Value::from),
            ("inspect", _, []) if is_ordinary(receiver) => {
                Some(receiver.inspect().to_string().into())
            }
            ("to_json", _, []) if is_data(receiver) => Some(json::to_string(receiver)?.into()),
            ("to_yaml", _, []) if is_data(receiver) => Some(yaml::to_string(receiver)?.into()),
            ("dup" | "clone", Value::Array(array), []) => Some(array.to_vec().into()),
            ("dup" | "clone", Value::Hash(hash), []) => {
                Some(Hash::from(hash.clone().into_map()).into())
            }
            ("dup" | "clone", _, []) => class_of(receiver).map(|_| receiver.clone()),
            ("unwrap", Value::Sensitive(hidden), []) => Some(Value::clone(hidden)),
            ("to_a", Value::Undef, []) => Some(Vec::new().into()),
            ("to_h", Value::Undef, []) => Some(Hash::default().into()),
            ("to_i", Value::Undef, []) => Some(0.into()),
            ("to_f", Value::Undef, []) => Some(0.0.into()),
            ("=~", Value::Undef, [_]) => Some(Value::Undef),
            ("include?" | "cover?", _, [Value::Int(_) | Value::Float(_)])
                if let Some(Object::Range { .. }) = receiver.as_opaque() =>
            {
                Some(self.covers(receiver, &message.arguments[0])?.into())
            }
            _ => None,
        })
    }

    /// Ruby's `===`, which `case` uses.
    pub fn covers(&mut self, pattern: &Value, subject: &Value) -> Flow<bool> {
        match (pattern, pattern.as_opaque(), subject) {
            (Value::Regexp(regex), _, Value::Str(text) | Value::Symbol(text)) => {
                Ok(self.search(regex, text)?.is_some())
            }
            (_, Some(Object::Class(class)), _) if let Some(verdict) = is_a(subject, class) => {
                Ok(verdict)
            }
            (
                _,
                Some(Object::Range {
                    first,
                    last,
                    exclusive,
                }),
                _,
            ) if is_ordinary(subject) => {
                let order = |limit: i64| ruby_compare(subject, &limit.into());
                let is_below = |last| {
                    order(last).is_some_and(|order| order.is_lt() || (order.is_eq() && !exclusive))
                };
                Ok(order(*first).is_some_and(|order| order.is_ge()) && last.is_none_or(is_below))
            }
            (Value::Regexp(_), ..) if is_data(subject) => {
                self.last_match = LastMatch::None;
                Ok(false)
            }
            (Value::Regexp(_) | Value::Opaque(_), ..) => unsure(format!(
                "it matches a value of the type {}",
                subject.type_name()
            )),
            _ => equal(pattern, subject),
        }
    }
}

/// Ruby's `respond_to?`, for the few methods that templates ask about.
fn responds_to(receiver: &Value, name: &str) -> Option<bool> {
    let class = class_of(receiver)?;
    Some(match name {
        "unwrap" => receiver.is_sensitive(),
        "each" | "map" | "sort" | "flatten" => class == "Array" || class == "Hash",
        "join" => class == "Array",
        "keys" | "each_pair" | "has_key?" | "key?" => class == "Hash",
        _ => return None,
    })
}
