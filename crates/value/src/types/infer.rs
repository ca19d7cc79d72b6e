//! The type of a value, and the common type of two.

use bunraku_base::{OrderedSet, Str, with_stack};

use super::{Bounds, Member, Size, Tuple, Type, TypeKind as Kind};
use crate::{Hash, SemVerRange, Value};

impl Type {
    /// The narrowest type: an array is a `Tuple`, and a hash with string keys a `Struct`.
    pub fn detailed(value: &Value) -> Type {
        with_stack(|| match value {
            Value::Array(array) if !array.is_empty() => {
                let types = array.iter().map(Type::detailed).collect();
                Type::new(Kind::Tuple(Tuple { types, size: None }))
            }
            Value::Hash(hash) if !hash.is_empty() => Type::detailed_hash(hash),
            _ => Type::reduced(value),
        })
    }

    fn detailed_hash(hash: &Hash) -> Type {
        let member = |(key, value): (&Value, &Value)| {
            let name = key.as_str().filter(|name| !name.is_empty())?.into();
            Some(Member {
                name,
                optional: false,
                value: Type::detailed(value),
            })
        };
        Type::new(match hash.iter().map(member).collect() {
            Some(members) => Kind::Struct(members),
            None => Kind::Hash {
                key: Type::variant(hash.keys().map(Type::detailed)),
                value: Type::variant(hash.values().map(Type::detailed)),
                size: Some(Size::exactly(hash.len())),
            },
        })
    }

    /// Like [`Type::detailed`], but all the elements of a collection get one common type.
    pub fn reduced(value: &Value) -> Type {
        Type::new(match value {
            Value::Undef => Kind::Undef,
            Value::Default => Kind::Default,
            Value::Bool(flag) => Kind::Boolean(Some(*flag)),
            Value::Int(number) => Kind::Integer(Bounds::between(*number, *number)),
            Value::BigInt(number) => Kind::Integer(Bounds::of_big_int(number)),
            Value::Float(number) => Kind::Float(Bounds::between(*number, *number)),
            Value::Str(text) => Kind::Literal(text.clone()),
            Value::RawStr(bytes) => Kind::String(Some(Size::exactly(bytes.len()))),
            Value::Array(array) => Kind::Array {
                element: Type::common_of(array.iter()),
                size: Some(Size::exactly(array.len())),
            },
            Value::Hash(hash) => Kind::Hash {
                key: Type::common_of(hash.keys()),
                value: Type::common_of(hash.values()),
                size: Some(Size::exactly(hash.len())),
            },
            Value::Regexp(regex) => Kind::Regexp(Some(regex.clone())),
            Value::Type(data_type) => Kind::Type(Some(data_type.as_matched())),
            Value::Sensitive(hidden) => Kind::Sensitive(Some(Type::reduced(hidden).generalized())),
            Value::Binary(_) => Kind::Binary,
            Value::Timestamp(time) => Kind::Timestamp(Bounds::between(*time, *time)),
            Value::Timespan(span) => Kind::Timespan(Bounds::between(*span, *span)),
            Value::SemVer(version) => Kind::SemVer(vec![SemVerRange::exactly(version)]),
            Value::SemVerRange(_) => Kind::SemVerRange,
            Value::Uri(_) => {
                let all = Type::new(Kind::Uri(Vec::new()));
                return all.parameterize(std::slice::from_ref(value)).unwrap_or(all);
            }
            Value::Object(object) => return object.data_type(),
            Value::Iterator(sequence) => Kind::Iterator(Some(sequence.element_type())),
            Value::Symbol(_) => Kind::Runtime(vec!["ruby".into(), "Symbol".into()]),
            Value::Opaque(opaque) => Kind::Runtime(vec!["ruby".into(), opaque.class_name().into()]),
        })
    }

    pub(crate) fn common_of<'v>(values: impl Iterator<Item = &'v Value>) -> Type {
        let types: Vec<Type> = with_stack(|| values.map(Type::reduced).collect());
        // Strings are joined in one step, since each step sorts all that came before.
        let texts: OrderedSet<&Str> = types
            .iter()
            .map_while(|one| match one.kind() {
                Kind::Literal(text) => Some(text),
                _ => None,
            })
            .collect();
        let mut common = Type::from(Kind::Unit);
        let mut rest = &types[..];
        if texts.len() > 1 {
            common = Type::enumeration(texts.into_iter().cloned().collect(), false);
            let is_text = |one: &&Type| matches!(one.kind(), Kind::Literal(_));
            rest = &types[types.iter().take_while(is_text).count()..];
        } else if let Some((first, others)) = types.split_first() {
            common = first.clone();
            rest = others;
        }
        rest.iter().fold(common, |common, next| common.common(next))
    }

    /// A type that includes both, except that Puppet lets `Undef` count for nothing.
    pub fn common(&self, other: &Type) -> Type {
        if *other.kind() == Kind::Undef || (*self.kind() != Kind::Unit && self.is_assignable(other))
        {
            return self.clone();
        }
        if *self.kind() == Kind::Undef || other.is_assignable(self) {
            return other.clone();
        }
        let strings = |kind: &Kind| match kind {
            Kind::Literal(text) => Some(vec![text.clone()]),
            Kind::Enum { values, .. } => Some(values.clone()),
            _ => None,
        };
        if let Some((a, b)) = strings(self.kind()).zip(strings(other.kind())) {
            return Type::enumeration([a, b].concat(), false);
        }
        let both = |a: &Type, b: &Type| with_stack(|| a.common(b));
        Type::new(match (self.kind(), other.kind()) {
            (Kind::Array { element: a, .. }, Kind::Array { element: b, .. }) => {
                return Type::array_of(both(a, b));
            }
            (
                Kind::Hash { key, value, .. },
                Kind::Hash {
                    key: k, value: v, ..
                },
            ) => {
                return Type::hash_of(both(key, k), both(value, v));
            }
            (Kind::Variant(_), Kind::Variant(_)) => {
                return Type::variant([self.clone(), other.clone()]);
            }
            (Kind::Class(_), Kind::Class(_)) => Kind::Class(None),
            (Kind::Resource { type_name: a, .. }, Kind::Resource { type_name: b, .. }) => {
                Kind::Resource {
                    type_name: if a == b { a.clone() } else { None },
                    title: None,
                }
            }
            (Kind::Integer(a), Kind::Integer(b)) => Kind::Integer(a.merged(b)),
            (Kind::Float(a), Kind::Float(b)) => Kind::Float(a.merged(b)),
            (Kind::String(Some(a)), Kind::String(Some(b))) => Kind::String(Some(Size {
                min: a.min.min(b.min),
                max: a.max.zip(b.max).map(|(a, b)| a.max(b)),
            })),
            (Kind::Pattern(a), Kind::Pattern(b)) => {
                let more = b.iter().filter(|pattern| !a.contains(pattern));
                Kind::Pattern(a.iter().chain(more).cloned().collect())
            }
            (Kind::Regexp(_), Kind::Regexp(_)) => Kind::Regexp(None),
            (Kind::Type(Some(a)), Kind::Type(Some(b))) => Kind::Type(Some(both(a, b))),
            _ => {
                let wider = [
                    Kind::Numeric(Bounds::ALL),
                    Kind::ScalarData,
                    Kind::Scalar,
                    Kind::Data,
                    Kind::RichData,
                ]
                .map(Type::new);
                let fits = |wide: &Type| wide.is_assignable(self) && wide.is_assignable(other);
                return wider
                    .into_iter()
                    .find(fits)
                    .unwrap_or_else(|| Type::any().clone());
            }
        })
    }

    /// Without the limits on values and sizes.
    pub fn generalized(&self) -> Type {
        let wide = |inner: &Type| with_stack(|| inner.generalized());
        let parameter = |inner: &Option<Type>| inner.as_ref().map(wide);
        Type::new(match self.kind() {
            Kind::Boolean(_)
            | Kind::Numeric(_)
            | Kind::Integer(_)
            | Kind::Float(_)
            | Kind::String(_)
            | Kind::Literal(_)
            | Kind::Timestamp(_)
            | Kind::Timespan(_)
            | Kind::SemVer(_)
            | Kind::Uri(_)
            | Kind::Collection(_) => {
                return Type::builtin(self.name()).unwrap_or_else(|| self.clone());
            }
            Kind::Enum { values, .. } => {
                let lengths = || values.iter().map(|value| value.chars().count());
                Kind::String(lengths().min().map(|min| Size {
                    min,
                    max: lengths().max(),
                }))
            }
            Kind::Hash {
                size: Some(size), ..
            } if size.is_zero() => {
                return self.clone();
            }
            Kind::Array { element, .. } => return Type::array_of(wide(element)),
            Kind::Hash { key, value, .. } => return Type::hash_of(wide(key), wide(value)),
            Kind::Variant(members) => return Type::variant(members.iter().map(wide)),
            Kind::Tuple(tuple) => Kind::Tuple(Tuple {
                types: tuple.types.iter().map(wide).collect(),
                size: tuple.size,
            }),
            Kind::Struct(members) => Kind::Struct(
                members
                    .iter()
                    .map(|member| Member {
                        value: wide(&member.value),
                        ..member.clone()
                    })
                    .collect(),
            ),
            Kind::Optional(inner) => Kind::Optional(parameter(inner)),
            Kind::NotUndef(inner) => Kind::NotUndef(parameter(inner)),
            Kind::Type(inner) => Kind::Type(parameter(inner)),
            Kind::Iterable(inner) => Kind::Iterable(parameter(inner)),
            Kind::Iterator(inner) => Kind::Iterator(parameter(inner)),
            _ => return self.clone(),
        })
    }
}
