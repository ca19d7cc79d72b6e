//! Data types: what `Optional[Array[String, 1]]` evaluates to.
//!
//! This file has the shape of a [`Type`]. Each other file answers one question for all of them:
//!
//! - `builtin`, `parameterize`, `alias` and `object`: how is a type made?
//! - `instance`: is a value of this type? And `mismatch`: if not, why not?
//! - `phrases`: how does Puppet word that, for the specs that match on it?
//! - `assignable`: does one type include another?
//! - `infer`: what is the type of a value?
//! - `print`: how is a type written?

mod alias;
mod assignable;
mod builtin;
mod infer;
mod instance;
mod mismatch;
mod object;
mod parameterize;
pub mod phrases;
mod print;
#[cfg(test)]
mod properties;

use std::sync::Arc;

use bunraku_base::{OrderedMap, OrderedSet, Regex, Str, names, with_stack};
use num_bigint::BigInt;

pub use alias::Alias;
pub use builtin::BUILTIN_NAMES;
pub use mismatch::Mismatch;
pub use object::{Attribute, AttributeKind, ObjectType};
pub(crate) use object::{deferred_type, error_type};

use crate::{SemVerRange, Timespan, Timestamp, Value};

/// A data type, or a reference to a resource or class. Cheap to clone.
///
/// Rust's `==` compares how types are written. The language's is [`Type::is_equivalent`].
#[derive(Clone)]
pub struct Type(Arc<TypeKind>, Spelling);

/// How a reference to a resource prints.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    /// `File['/x']`.
    Code,
    /// `File[/x]`.
    Catalog,
}

/// The kinds of type, each with its parameters. A parameter that is `None` was not given.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Any,
    /// The element type of an empty collection, which fits every type.
    Unit,
    Undef,
    Default,
    NotUndef(Option<Type>),
    Optional(Option<Type>),
    Variant(Vec<Type>),
    Scalar,
    ScalarData,
    Data,
    RichData,
    Boolean(Option<bool>),
    Numeric(Bounds<f64>),
    Integer(Bounds<i64>),
    Float(Bounds<f64>),
    String(Option<Size>),
    /// The type of one string, which prints as `String`.
    Literal(Str),
    /// Sorted, without repeats.
    Enum {
        values: Vec<Str>,
        ignore_case: bool,
    },
    Pattern(Vec<Regex>),
    Regexp(Option<Regex>),
    Binary,
    Timestamp(Bounds<Timestamp>),
    Timespan(Bounds<Timespan>),
    SemVer(Vec<SemVerRange>),
    SemVerRange,
    /// Each part's name with the type that it must have.
    Uri(Vec<(Str, Type)>),
    Collection(Option<Size>),
    Array {
        element: Type,
        size: Option<Size>,
    },
    Hash {
        key: Type,
        value: Type,
        size: Option<Size>,
    },
    Tuple(Tuple),
    Struct(Vec<Member>),
    Type(Option<Type>),
    Sensitive(Option<Type>),
    Iterable(Option<Type>),
    Iterator(Option<Type>),
    Callable {
        parameters: Option<Tuple>,
        block: Option<Type>,
        returns: Option<Type>,
    },
    /// `Runtime[ruby, 'Symbol']`: the runtime, then a class's name.
    Runtime(Vec<Str>),
    Init {
        target: Option<Type>,
        arguments: Vec<Value>,
    },
    CatalogEntry,
    /// `Resource`, `File` or `File['/x']`. The type's name has capitalized segments.
    Resource {
        type_name: Option<Str>,
        title: Option<Str>,
    },
    /// `Class` or `Class['a::b']`.
    Class(Option<Str>),
    /// `Object`, one object type, or one with parameters such as `Error['kind']`.
    Object {
        definition: Option<Arc<ObjectType>>,
        arguments: Vec<Value>,
    },
    TypeSet(Option<Arc<TypeSet>>),
    Alias(Arc<Alias>),
    /// A name that stands for no known type.
    Reference(Str),
}

/// A range that includes both its ends. `None` is no limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds<T> {
    pub min: Option<T>,
    pub max: Option<T>,
}

impl<T: Copy + PartialOrd> Bounds<T> {
    pub const ALL: Self = Self {
        min: None,
        max: None,
    };

    pub fn between(min: T, max: T) -> Self {
        Self {
            min: Some(min),
            max: Some(max),
        }
    }

    pub fn includes(&self, value: T) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }

    pub fn covers(&self, other: &Self) -> bool {
        let covers_min = self
            .min
            .is_none_or(|min| other.min.is_some_and(|other| min <= other));
        let covers_max = self
            .max
            .is_none_or(|max| other.max.is_some_and(|other| other <= max));
        covers_min && covers_max
    }

    /// The narrowest bounds that cover both.
    fn merged(&self, other: &Self) -> Self {
        let lower = |(a, b)| if a < b { a } else { b };
        let higher = |(a, b)| if a > b { a } else { b };
        Self {
            min: self.min.zip(other.min).map(lower),
            max: self.max.zip(other.max).map(higher),
        }
    }
}

impl Bounds<i64> {
    /// The narrowest that include an integer past 64 bits.
    fn of_big_int(number: &BigInt) -> Self {
        let is_negative = *number < BigInt::ZERO;
        Self {
            min: (!is_negative).then_some(i64::MAX),
            max: is_negative.then_some(i64::MIN),
        }
    }
}

/// How many characters, elements or entries are allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub min: usize,
    pub max: Option<usize>,
}

impl Size {
    pub fn exactly(count: usize) -> Self {
        Self {
            min: count,
            max: Some(count),
        }
    }

    pub fn includes(self, count: usize) -> bool {
        self.min <= count && self.max.is_none_or(|max| count <= max)
    }

    pub fn covers(self, other: Self) -> bool {
        self.min <= other.min
            && self
                .max
                .is_none_or(|max| other.max.is_some_and(|other| other <= max))
    }

    fn is_zero(self) -> bool {
        self.max == Some(0)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuple {
    /// The last one repeats.
    pub types: Vec<Type>,
    pub size: Option<Size>,
}

impl Tuple {
    pub fn allowed_size(&self) -> Size {
        self.size.unwrap_or(if self.types.is_empty() {
            Size::default()
        } else {
            Size::exactly(self.types.len())
        })
    }

    pub fn type_at(&self, index: usize) -> &Type {
        self.types
            .get(index)
            .or(self.types.last())
            .unwrap_or_else(|| Type::any())
    }
}

/// One key of a `Struct`.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: Str,
    /// Whether the key may be left out.
    pub optional: bool,
    pub value: Type,
}

#[derive(Debug, PartialEq)]
pub struct TypeSet {
    pub name: Str,
    pub types: OrderedMap<Str, Type>,
}

impl Type {
    pub fn new(kind: TypeKind) -> Self {
        Self(Arc::new(kind), Spelling::Code)
    }

    /// A reference that has passed through an attribute. As a value it prints as `File[/x]`, not
    /// `File['/x']`.
    pub fn as_attribute(&self) -> Self {
        Self(self.0.clone(), Spelling::Catalog)
    }

    pub fn is_attribute(&self) -> bool {
        self.1 == Spelling::Catalog
    }

    /// What other types take it for. In Puppet, an attribute makes a `Resource` of a `Class`.
    fn as_matched(&self) -> Self {
        let (type_name, title) = match self.kind() {
            _ if !self.is_attribute() => return self.clone(),
            TypeKind::Class(Some(name)) => ("Class".into(), names::capitalize_segments(name)),
            TypeKind::Resource {
                type_name: Some(name),
                title: None,
            } => (name.clone(), Str::new()),
            _ => return self.clone(),
        };
        Self::new(TypeKind::Resource {
            type_name: Some(type_name),
            title: Some(title),
        })
    }

    pub fn kind(&self) -> &TypeKind {
        &self.0
    }

    pub fn array_of(element: Type) -> Self {
        TypeKind::Array {
            element,
            size: None,
        }
        .into()
    }

    pub fn hash_of(key: Type, value: Type) -> Self {
        TypeKind::Hash {
            key,
            value,
            size: None,
        }
        .into()
    }

    pub fn optional(inner: Type) -> Self {
        TypeKind::Optional(Some(inner)).into()
    }

    pub fn enumeration(mut values: Vec<Str>, ignore_case: bool) -> Self {
        values.sort();
        values.dedup();
        TypeKind::Enum {
            values,
            ignore_case,
        }
        .into()
    }

    /// Nested variants are flattened, repeats dropped, and a lone member stands for itself.
    pub fn variant(members: impl IntoIterator<Item = Type>) -> Self {
        let mut distinct = OrderedSet::default();
        for member in members {
            let nested = if let TypeKind::Variant(nested) = member.kind() {
                nested
            } else {
                std::slice::from_ref(&member)
            };
            distinct.extend(nested.iter().cloned());
        }
        match <[Type; 1]>::try_from(Vec::from_iter(distinct)) {
            Ok([only]) => only,
            Err(several) => TypeKind::Variant(several).into(),
        }
    }

    fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        Self::new(kind)
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || with_stack(|| match (self.kind(), other.kind()) {
                (TypeKind::Variant(a), TypeKind::Variant(b)) => {
                    a.len() == b.len() && a.iter().all(|a| b.contains(a))
                }
                (TypeKind::Alias(alias), TypeKind::Object { .. }) => alias.target() == Some(other),
                (TypeKind::Object { .. }, TypeKind::Alias(alias)) => alias.target() == Some(self),
                (a, b) => a == b,
            })
    }
}

impl Eq for Type {}

impl std::hash::Hash for Type {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self.kind() {
            TypeKind::Resource { type_name, title } => (type_name, title).hash(state),
            TypeKind::Class(name) => name.hash(state),
            TypeKind::Literal(text) => text.hash(state),
            TypeKind::Integer(bounds) => (bounds.min, bounds.max).hash(state),
            _ => self.name().hash(state),
        }
    }
}

/// The last owner drops what is inside on a stack that can grow, since types can nest deeply.
impl Drop for Type {
    fn drop(&mut self) {
        if Arc::strong_count(&self.0) == 1
            && let Some(kind) = Arc::get_mut(&mut self.0)
        {
            with_stack(|| *kind = TypeKind::Any);
        }
    }
}
