//! Reads Rust types out of the values that Ruby sends.

use bunraku_base::{Regex, Str};
use bunraku_value::{Hash, Value};

/// A type that a value from Ruby may stand for.
pub trait FromRuby: Sized {
    /// Nothing if the value has another shape.
    fn from_ruby(value: &Value) -> Option<Self>;
}

/// The entry `key` of a hash. It must be there, even where it may be `nil`.
pub(super) fn field<T: FromRuby>(hash: &Value, key: &str) -> Option<T> {
    T::from_ruby(hash.get(key)?)
}

/// As [`field`], for the result of a method that a plugin may define: any value is true or false.
pub(super) fn truth(hash: &Value, key: &str) -> Option<bool> {
    hash.get(key).map(Value::is_truthy)
}

/// The elements of an array. `Value::as_slice` would take any other value for an array of one.
pub(super) fn elements(value: &Value) -> Option<&[Value]> {
    value.as_array().map(|array| &array[..])
}

impl FromRuby for Value {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(value.clone())
    }
}

impl FromRuby for () {
    fn from_ruby(value: &Value) -> Option<Self> {
        value.is_undef().then_some(())
    }
}

impl FromRuby for bool {
    fn from_ruby(value: &Value) -> Option<Self> {
        value.as_bool()
    }
}

impl FromRuby for i64 {
    fn from_ruby(value: &Value) -> Option<Self> {
        value.as_int()
    }
}

impl FromRuby for u32 {
    fn from_ruby(value: &Value) -> Option<Self> {
        value.as_int()?.try_into().ok()
    }
}

impl FromRuby for usize {
    fn from_ruby(value: &Value) -> Option<Self> {
        value.as_int()?.try_into().ok()
    }
}

/// A Ruby string need not be UTF-8. Other bytes become the replacement character.
impl FromRuby for Str {
    fn from_ruby(value: &Value) -> Option<Self> {
        match value {
            Value::Str(text) => Some(text.clone()),
            Value::RawStr(bytes) => Some(String::from_utf8_lossy(bytes).as_ref().into()),
            _ => None,
        }
    }
}

impl FromRuby for Regex {
    fn from_ruby(value: &Value) -> Option<Self> {
        match value {
            Value::Regexp(regex) => Some(regex.clone()),
            _ => None,
        }
    }
}

impl FromRuby for Hash {
    fn from_ruby(value: &Value) -> Option<Self> {
        value.as_hash().cloned()
    }
}

impl<T: FromRuby> FromRuby for Option<T> {
    fn from_ruby(value: &Value) -> Option<Self> {
        match value {
            Value::Undef => Some(None),
            given => T::from_ruby(given).map(Some),
        }
    }
}

impl<T: FromRuby> FromRuby for Vec<T> {
    fn from_ruby(value: &Value) -> Option<Self> {
        elements(value)?.iter().map(T::from_ruby).collect()
    }
}

impl<A: FromRuby, B: FromRuby> FromRuby for (A, B) {
    fn from_ruby(value: &Value) -> Option<Self> {
        let [first, second] = elements(value)? else {
            return None;
        };
        Some((A::from_ruby(first)?, B::from_ruby(second)?))
    }
}

impl<A: FromRuby, B: FromRuby, C: FromRuby> FromRuby for (A, B, C) {
    fn from_ruby(value: &Value) -> Option<Self> {
        let [first, second, third] = elements(value)? else {
            return None;
        };
        Some((
            A::from_ruby(first)?,
            B::from_ruby(second)?,
            C::from_ruby(third)?,
        ))
    }
}
