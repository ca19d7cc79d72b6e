//! The value of an expression.

use std::any::Any;
use std::fmt;
use std::hash::{DefaultHasher, Hash as _, Hasher};
use std::sync::Arc;

use bunraku_base::{Regex, Str, with_stack};
use num_bigint::BigInt;

use crate::{Array, Hash, Object, SemVer, SemVerRange, Sequence, Timespan, Timestamp, Type, Uri};

/// Immutable and cheap to clone.
///
/// `==` is Ruby's `eql?`, which hash keys use: case matters, and `1` is not `1.0`.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Undef,
    Default,
    Bool(bool),
    Int(i64),
    /// An `Integer` that does not fit in 64 bits.
    BigInt(Arc<BigInt>),
    Float(f64),
    Str(Str),
    /// A `String` whose bytes are not UTF-8, such as a keytab read by `file()`.
    RawStr(Arc<[u8]>),
    Array(Array),
    Hash(Hash),
    Regexp(Regex),
    /// A data type, or a reference to a resource or class.
    Type(Type),
    Sensitive(Arc<Value>),
    Binary(Arc<[u8]>),
    Timestamp(Timestamp),
    Timespan(Timespan),
    SemVer(SemVer),
    SemVerRange(SemVerRange),
    Uri(Uri),
    /// An instance of an `Object` type, such as `Deferred` or `Error`.
    Object(Object),
    Iterator(Arc<Sequence>),
    /// A Ruby symbol, which only YAML and plugins can make.
    Symbol(Str),
    Opaque(Arc<dyn Opaque>),
}

/// A value that belongs to a higher layer, such as a collector or an object that lives in Ruby.
pub trait Opaque: Any + fmt::Display + Send + Sync {
    /// The name inside `Runtime[ruby, …]`.
    fn class_name(&self) -> &str;

    /// `$value.name(arguments)`, or `$value[arguments]` under the name `[]`. `None` if it has no
    /// such member.
    fn member(&self, _name: &str, _arguments: &[Value]) -> Option<bunraku_base::Result<Value>> {
        None
    }

    /// What iteration goes over, if it is `Iterable`.
    fn elements(&self) -> Option<Array> {
        None
    }
}

impl Value {
    /// A `String` of these bytes, whether or not they are UTF-8.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes)
            .map_or_else(|error| Self::RawStr(error.into_bytes().into()), Self::from)
    }

    pub fn sensitive(value: Value) -> Self {
        if value.is_sensitive() {
            value
        } else {
            Self::Sensitive(Arc::new(value))
        }
    }

    pub fn is_sensitive(&self) -> bool {
        matches!(self, Self::Sensitive(_))
    }

    /// What a `Sensitive` hides; any other value itself.
    pub fn unwrapped(&self) -> &Value {
        if let Self::Sensitive(hidden) = self {
            hidden
        } else {
            self
        }
    }

    /// What tells an array or hash from an equal one. Other values have none.
    pub fn identity(&self) -> Option<usize> {
        match self {
            Self::Array(array) => Some(array.identity()),
            Self::Hash(hash) => Some(hash.identity()),
            _ => None,
        }
    }

    /// Whether it is an array or hash that no other value refers to.
    pub fn is_unshared(&self) -> bool {
        match self {
            Self::Array(array) => array.is_unshared(),
            Self::Hash(hash) => hash.is_unshared(),
            _ => false,
        }
    }

    /// With new arrays and hashes, of which none stands twice, and with `change` applied to all
    /// that they hold, hash keys included.
    pub fn rebuilt(&self, change: &impl Fn(&Value) -> Value) -> Value {
        match self {
            Self::Array(array) => {
                with_stack(|| array.iter().map(|part| part.rebuilt(change)).collect())
            }
            Self::Hash(hash) => with_stack(|| {
                let entry =
                    |(key, part): (&Self, &Self)| (key.rebuilt(change), part.rebuilt(change));
                Self::Hash(hash.iter().map(entry).collect())
            }),
            other => change(other),
        }
    }

    /// Whether `test` holds for this value or for any that is nested in it, hash keys included.
    pub fn any_part(&self, test: &impl Fn(&Value) -> bool) -> bool {
        if test(self) {
            return true;
        }
        match self {
            Self::Array(array) => with_stack(|| array.iter().any(|element| element.any_part(test))),
            Self::Hash(hash) => with_stack(|| {
                hash.iter()
                    .any(|(k, v)| k.any_part(test) || v.any_part(test))
            }),
            Self::Object(object) => {
                with_stack(|| object.values().iter().any(|value| value.any_part(test)))
            }
            Self::Sensitive(hidden) => hidden.any_part(test),
            _ => false,
        }
    }

    /// Whether this is a `String`, UTF-8 or not.
    pub fn is_string(&self) -> bool {
        matches!(self, Self::Str(_) | Self::RawStr(_))
    }

    /// An `Integer` or a `Float`, as a float.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::BigInt(number) => Some(crate::big_int::to_float(number)),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self {
            Some(object)
        } else {
            None
        }
    }

    /// The function's name and its arguments, if this is a `Deferred`.
    pub fn as_deferred(&self) -> Option<(&str, &[Value])> {
        self.as_object()?.as_deferred()
    }

    /// The name of the value's type, without parameters, for messages.
    pub fn type_name(&self) -> &str {
        match self {
            Self::Undef => "Undef",
            Self::Default => "Default",
            Self::Bool(_) => "Boolean",
            Self::Int(_) | Self::BigInt(_) => "Integer",
            Self::Float(_) => "Float",
            Self::Str(_) | Self::RawStr(_) => "String",
            Self::Array(_) => "Array",
            Self::Hash(_) => "Hash",
            Self::Regexp(_) => "Regexp",
            Self::Type(_) => "Type",
            Self::Sensitive(_) => "Sensitive",
            Self::Binary(_) => "Binary",
            Self::Timestamp(_) => "Timestamp",
            Self::Timespan(_) => "Timespan",
            Self::SemVer(_) => "SemVer",
            Self::SemVerRange(_) => "SemVerRange",
            Self::Uri(_) => "URI",
            Self::Object(object) => object.definition().name(),
            Self::Iterator(_) => "Iterator",
            Self::Symbol(_) | Self::Opaque(_) => "Runtime",
        }
    }

    pub fn is_undef(&self) -> bool {
        matches!(self, Self::Undef)
    }

    pub fn is_truthy(&self) -> bool {
        !matches!(self, Self::Undef | Self::Bool(false))
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self {
            Some(*flag)
        } else {
            None
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(number) = self {
            Some(*number)
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The bytes of a `String` or a `Binary`.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Str(text) => Some(text.as_bytes()),
            Self::RawStr(bytes) | Self::Binary(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&Array> {
        if let Self::Array(array) = self {
            Some(array)
        } else {
            None
        }
    }

    pub fn as_hash(&self) -> Option<&Hash> {
        if let Self::Hash(hash) = self {
            Some(hash)
        } else {
            None
        }
    }

    pub fn as_type(&self) -> Option<&Type> {
        if let Self::Type(data_type) = self {
            Some(data_type)
        } else {
            None
        }
    }

    pub fn as_opaque<T: Opaque>(&self) -> Option<&T> {
        if let Self::Opaque(opaque) = self {
            (opaque.as_ref() as &dyn Any).downcast_ref()
        } else {
            None
        }
    }

    /// The entry `key`, if this is a hash that has it.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_hash()?.get_str(key)
    }

    /// An array's elements; any other value is its own only element.
    pub fn as_slice(&self) -> &[Value] {
        if let Self::Array(array) = self {
            array
        } else {
            std::slice::from_ref(self)
        }
    }

    /// The elements of nested arrays, in order; any other value alone.
    pub fn flattened(&self) -> Vec<Value> {
        let is_array = |element: &Value| matches!(element, Self::Array(_));
        if !self.as_slice().iter().any(is_array) {
            return self.as_slice().to_vec();
        }
        let mut flat = Vec::new();
        let mut pending = vec![self.as_slice().iter()];
        while let Some(level) = pending.last_mut() {
            match level.next() {
                Some(Self::Array(inner)) => pending.push(inner.iter()),
                Some(element) => flat.push(element.clone()),
                None => {
                    pending.pop();
                }
            }
        }
        flat
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undef, Self::Undef) | (Self::Default, Self::Default) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::BigInt(a), Self::BigInt(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Str(a), Self::Str(b)) | (Self::Symbol(a), Self::Symbol(b)) => a == b,
            (Self::RawStr(a), Self::RawStr(b)) | (Self::Binary(a), Self::Binary(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => with_stack(|| a == b),
            (Self::Hash(a), Self::Hash(b)) => with_stack(|| a == b),
            (Self::Timestamp(a), Self::Timestamp(b)) => a == b,
            (Self::Timespan(a), Self::Timespan(b)) => a == b,
            (Self::SemVer(a), Self::SemVer(b)) => a == b,
            (Self::SemVerRange(a), Self::SemVerRange(b)) => a == b,
            (Self::Uri(a), Self::Uri(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => with_stack(|| a == b),
            (Self::Iterator(a), Self::Iterator(b)) => Arc::ptr_eq(a, b),
            (Self::Regexp(a), Self::Regexp(b)) => a == b,
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Sensitive(a), Self::Sensitive(b)) => a == b,
            (Self::Opaque(a), Self::Opaque(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Eq for Value {}

impl std::hash::Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash_with(Numbers::ByType, state);
    }
}

/// Which numbers must have the same hash.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    /// `1` is not `1.0`.
    ByType,
    /// `1` is `1.0`, and a span of one second too.
    ByValue,
}

impl Value {
    pub(crate) fn hash_with<H: Hasher>(&self, numbers: Numbers, state: &mut H) {
        // Adding zero makes -0.0 into 0.0.
        let whole = |number: f64| (number.floor() + 0.0).to_bits();
        match self {
            // Exactly as `str` does, so that a hash can be searched by `&str`.
            Self::Str(text) | Self::Symbol(text) => text.as_str().hash(state),
            Self::Bool(flag) => flag.hash(state),
            _ if numbers == Numbers::ByValue
                && let Some(number) = self.as_f64() =>
            {
                whole(number).hash(state);
            }
            Self::Int(number) => number.hash(state),
            Self::BigInt(number) => number.hash(state),
            Self::Float(number) => number.to_bits().hash(state),
            Self::Timestamp(time) => whole(time.whole_seconds() as f64).hash(state),
            Self::Timespan(span) => whole(span.whole_seconds() as f64).hash(state),
            Self::RawStr(bytes) | Self::Binary(bytes) => bytes.hash(state),
            Self::Array(array) => with_stack(|| {
                array.len().hash(state);
                for element in array.iter() {
                    element.hash_with(numbers, state);
                }
            }),
            Self::Hash(hash) => with_stack(|| unordered_hash(hash, numbers)).hash(state),
            Self::Object(object) => with_stack(|| {
                for value in object.compared_values() {
                    value.hash_with(Numbers::ByValue, state);
                }
            }),
            Self::Sensitive(hidden) => hidden.hash(state),
            Self::Regexp(regex) => regex.hash(state),
            Self::Type(data_type) => data_type.hash(state),
            Self::SemVer(version) => version.to_string().hash(state),
            Self::Uri(uri) => uri.hash(state),
            other => std::mem::discriminant(other).hash(state),
        }
    }
}

/// A sum over the entries, since their order does not count for equality.
fn unordered_hash(hash: &Hash, numbers: Numbers) -> u64 {
    let of_entry = |(key, value): (&Value, &Value)| {
        let mut state = DefaultHasher::new();
        key.hash(&mut state);
        value.hash_with(numbers, &mut state);
        state.finish()
    };
    hash.iter().map(of_entry).fold(0, u64::wrapping_add)
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undef => f.write_str("undef"),
            Self::Default => f.write_str("default"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Float(number) => number.fmt(f),
            Self::Str(text) => text.fmt(f),
            Self::RawStr(bytes) | Self::Binary(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::Array(array) => with_stack(|| array[..].fmt(f)),
            Self::Hash(hash) => with_stack(|| f.debug_map().entries(hash.iter()).finish()),
            Self::Regexp(regex) => regex.fmt(f),
            Self::Type(data_type) => data_type.fmt(f),
            Self::Sensitive(_) => f.write_str("Sensitive [value redacted]"),
            Self::Symbol(name) => write!(f, ":{name}"),
            other => write!(f, "{other}"),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident,)*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool,
    i64 => Int,
    i32 => Int,
    u32 => Int,
    f64 => Float,
    Str => Str,
    &str => Str,
    String => Str,
    Array => Array,
    Vec<Value> => Array,
    Hash => Hash,
    Regex => Regexp,
    Type => Type,
    Timestamp => Timestamp,
    Timespan => Timespan,
    SemVer => SemVer,
    SemVerRange => SemVerRange,
    Uri => Uri,
    Object => Object,
    Sequence => Iterator,
}

impl From<&Str> for Value {
    fn from(text: &Str) -> Self {
        Self::Str(text.clone())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Undef, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self::Array(elements.into_iter().collect())
    }
}
