//! Whether every instance of one type is an instance of another.

use bunraku_base::{Str, with_stack};

use super::{Bounds, Member, Size, Tuple, Type, TypeKind as Kind};
use crate::Value;

impl Type {
    /// Whether `other` is this type or a narrower one.
    pub fn is_assignable(&self, other: &Type) -> bool {
        Check::default().accepts(self, other)
    }

    pub fn is_equivalent(&self, other: &Type) -> bool {
        self.is_assignable(other) && other.is_assignable(self)
    }

    pub fn allows_undef(&self) -> bool {
        self.is_instance(&Value::Undef)
    }

    /// The type of the elements that iterating over an instance gives.
    fn iterated(&self) -> Option<Type> {
        let pair = |key, value| {
            Kind::Tuple(Tuple {
                types: vec![key, value],
                size: None,
            })
            .into()
        };
        Some(match self.kind() {
            Kind::Array { element, .. } => element.clone(),
            Kind::Tuple(tuple) if !tuple.types.is_empty() => {
                Type::variant(tuple.types.iter().cloned())
            }
            Kind::Hash { key, value, .. } => pair(key.clone(), value.clone()),
            Kind::Struct(members) if members.is_empty() => Kind::Unit.into(),
            Kind::Struct(members) => Type::variant(members.iter().map(|member| {
                pair(
                    Kind::Literal(member.name.clone()).into(),
                    member.value.clone(),
                )
            })),
            Kind::Iterable(Some(element)) | Kind::Iterator(Some(element)) => element.clone(),
            Kind::Collection(_) | Kind::Tuple(_) | Kind::Iterable(None) | Kind::Iterator(None) => {
                Type::any().clone()
            }
            Kind::Integer(_) => Kind::Integer(Bounds::ALL).into(),
            kind if is_string(kind) => Kind::String(Some(Size::exactly(1))).into(),
            _ => return None,
        })
    }
}

#[derive(Default)]
struct Check {
    /// The pairs with an alias in them that fit, or are being compared.
    /// If one comes up again inside its
    /// own comparison, it is assumed to fit, which is what lets recursive types be compared.
    assumed: Vec<(Type, Type)>,
}

impl Check {
    fn accepts(&mut self, wide: &Type, narrow: &Type) -> bool {
        if wide.address() == narrow.address() || matches!(wide.kind(), Kind::Any | Kind::Unit) {
            return true;
        }
        if wide.definition().is_none() && narrow.definition().is_none() {
            return with_stack(|| self.accepts_plain(wide, narrow));
        }
        if wide == narrow || self.assumed.iter().any(|(a, b)| a == wide && b == narrow) {
            return true;
        }
        let earlier = self.assumed.len();
        self.assumed.push((wide.clone(), narrow.clone()));
        let result = with_stack(|| {
            self.accepts(
                wide.definition().unwrap_or(wide),
                narrow.definition().unwrap_or(narrow),
            )
        });
        if !result {
            self.assumed.truncate(earlier);
        }
        result
    }

    /// A missing parameter means `Any`.
    fn accepts_parameter(&mut self, wide: &Option<Type>, narrow: &Option<Type>) -> bool {
        wide.as_ref()
            .is_none_or(|wide| self.accepts(wide, narrow.as_ref().unwrap_or(Type::any())))
    }

    /// Compares two types of which neither is an alias, `Data` or `RichData`.
    fn accepts_plain(&mut self, wide: &Type, narrow: &Type) -> bool {
        match (wide.kind(), narrow.kind()) {
            (_, Kind::Unit) => true,
            (kind, Kind::Variant(members)) if members.is_empty() => kind == narrow.kind(),
            (_, Kind::Variant(members)) => members.iter().all(|member| self.accepts(wide, member)),
            (_, Kind::Optional(inner)) => {
                wide.allows_undef() && inner.iter().all(|inner| self.accepts(wide, inner))
            }
            (_, Kind::NotUndef(Some(inner))) if !inner.allows_undef() => self.accepts(wide, inner),
            (Kind::NotUndef(a), Kind::NotUndef(b)) => self.accepts_parameter(a, b),
            (Kind::NotUndef(inner), _) => {
                !narrow.allows_undef() && inner.iter().all(|inner| self.accepts(inner, narrow))
            }
            (Kind::Optional(_), Kind::Undef) => true,
            (Kind::Optional(inner), _) => inner.iter().all(|inner| self.accepts(inner, narrow)),
            (Kind::Variant(members), _) => {
                members.iter().any(|member| self.accepts(member, narrow))
            }
            (Kind::Iterable(element), _) => narrow
                .iterated()
                .is_some_and(|b| self.accepts_parameter(element, &Some(b))),
            (Kind::Type(Some(_)), Kind::Type(None)) => false,
            (Kind::Type(a), Kind::Type(b))
            | (Kind::Sensitive(a), Kind::Sensitive(b))
            | (Kind::Iterator(a), Kind::Iterator(b)) => self.accepts_parameter(a, b),
            (Kind::Collection(size), kind) => {
                size_of(kind).is_some_and(|given| size.unwrap_or_default().covers(given))
            }
            (Kind::Tuple(wide), Kind::Tuple(narrow)) => self.accepts_listed_types(wide, narrow),
            (Kind::Array { .. }, Kind::Tuple(narrow)) => {
                self.accepts_listed_types(&as_tuple(wide.kind()), narrow)
            }
            (Kind::Array { .. } | Kind::Tuple(_), Kind::Array { .. }) => {
                self.accepts_tuple(&as_tuple(wide.kind()), &as_tuple(narrow.kind()))
            }
            (
                Kind::Hash { key, value, size },
                Kind::Hash {
                    key: k,
                    value: v,
                    size: given,
                },
            ) => {
                let given = given.unwrap_or_default();
                size.unwrap_or_default().covers(given)
                    && (given.is_zero() || (self.accepts(key, k) && self.accepts(value, v)))
            }
            (Kind::Hash { key, value, size }, Kind::Struct(members)) => {
                size.unwrap_or_default().covers(struct_size(members))
                    && members.iter().all(|member| {
                        key.is_instance(&(&member.name).into())
                            && self.accepts(value, &member.value)
                    })
            }
            (Kind::Struct(wanted), Kind::Struct(given)) => self.accepts_struct(wanted, given),
            (Kind::Struct(members), Kind::Hash { key, value, size }) => {
                let strings = Type::from(Kind::String(None));
                let mut required = members.iter().filter(|member| !member.optional);
                struct_size(members).covers(size.unwrap_or_default())
                    && required.all(|member| {
                        self.accepts(&member.value, value) && self.accepts(&strings, key)
                    })
            }
            (
                Kind::Callable {
                    parameters,
                    block,
                    returns,
                },
                Kind::Callable {
                    parameters: p,
                    block: b,
                    returns: r,
                },
            ) => {
                let Some(parameters) = parameters else {
                    return self.accepts_parameter(returns, r);
                };
                // A callable is narrower if it takes more.
                self.accepts_parameter(returns, r)
                    && p.as_ref()
                        .is_some_and(|given| self.accepts_listed_types(given, parameters))
                    && match (block, b) {
                        (Some(block), Some(given)) => self.accepts(given, block),
                        (None, Some(given)) => given.allows_undef(),
                        (block, None) => block
                            .as_ref()
                            .is_none_or(|block| *block.kind() == Kind::Undef),
                    }
            }
            (Kind::Uri(wanted), Kind::Uri(given)) => wanted.iter().all(|(name, a)| {
                given
                    .iter()
                    .any(|(other, b)| name == other && self.accepts(a, b))
            }),
            (Kind::Init { target: None, .. }, _) => {
                matches!(narrow.kind(), Kind::Init { .. })
                    || self.accepts(&Kind::RichData.into(), narrow)
            }
            (
                Kind::Init {
                    target: Some(target),
                    ..
                },
                _,
            ) => wide == narrow || self.accepts(target, narrow),
            (_, kind) => accepts_leaf(wide, kind),
        }
    }

    /// Puppet compares each type that `narrow` lists, whether its size has room for more or fewer.
    fn accepts_listed_types(&mut self, wide: &Tuple, narrow: &Tuple) -> bool {
        if narrow.types.is_empty() {
            return self.accepts_tuple(wide, narrow);
        }
        let mut listed = narrow.types.iter().enumerate();
        wide.allowed_size().covers(narrow.allowed_size())
            && listed.all(|(at, one)| self.accepts(wide.type_at(at), one))
    }

    fn accepts_tuple(&mut self, wide: &Tuple, narrow: &Tuple) -> bool {
        let given = narrow.allowed_size();
        let positions = wide
            .types
            .len()
            .max(narrow.types.len())
            .min(given.max.unwrap_or(usize::MAX));
        wide.allowed_size().covers(given)
            && (0..positions).all(|at| self.accepts(wide.type_at(at), narrow.type_at(at)))
    }

    fn accepts_struct(&mut self, wanted: &[Member], given: &[Member]) -> bool {
        given
            .iter()
            .all(|member| wanted.iter().any(|known| known.name == member.name))
            && wanted.iter().all(|member| {
                match given.iter().find(|other| other.name == member.name) {
                    Some(other) => {
                        (member.optional || !other.optional)
                            && self.accepts(&member.value, &other.value)
                    }
                    None => member.optional,
                }
            })
    }
}

/// Compares two types that hold no other types.
fn accepts_leaf(wide: &Type, narrow: &Kind) -> bool {
    let has = |text: &Str| wide.is_instance(&text.into());
    let same_or_open = |a: &Option<Str>, b: &Option<Str>| a.is_none() || a == b;
    match (wide.kind(), narrow) {
        (
            Kind::Scalar,
            Kind::Regexp(_)
            | Kind::Timestamp(_)
            | Kind::Timespan(_)
            | Kind::SemVer(_)
            | Kind::SemVerRange,
        ) => true,
        (
            Kind::Scalar | Kind::ScalarData,
            Kind::ScalarData
            | Kind::Boolean(_)
            | Kind::Numeric(_)
            | Kind::Integer(_)
            | Kind::Float(_),
        ) => true,
        (Kind::Scalar | Kind::ScalarData | Kind::String(None), kind) if is_string(kind) => true,
        (Kind::Boolean(None), Kind::Boolean(_)) | (Kind::Regexp(None), Kind::Regexp(_)) => true,
        (Kind::Numeric(a), Kind::Numeric(b) | Kind::Float(b))
        | (Kind::Float(a), Kind::Float(b)) => a.covers(b),
        (Kind::Numeric(a), Kind::Integer(b)) => a.covers(&Bounds {
            min: b.min.map(|min| min as f64),
            max: b.max.map(|max| max as f64),
        }),
        (Kind::Integer(a), Kind::Integer(b)) => a.covers(b),
        (Kind::Timestamp(a), Kind::Timestamp(b)) => a.covers(b),
        (Kind::Timespan(a), Kind::Timespan(b)) => a.covers(b),
        (Kind::Pattern(patterns), kind) if patterns.is_empty() => is_string(kind),
        (Kind::Enum { values, .. }, kind) if values.is_empty() => is_string(kind),
        (kind, Kind::Literal(text)) if is_string(kind) => has(text),
        (
            Kind::Enum {
                ignore_case: false, ..
            }
            | Kind::Literal(_),
            Kind::Enum {
                ignore_case: true, ..
            },
        ) => false,
        (kind, Kind::Enum { values, .. }) if is_string(kind) && !values.is_empty() => {
            values.iter().all(has)
        }
        (Kind::String(Some(a)), Kind::String(b)) => a.covers(b.unwrap_or_default()),
        (Kind::String(Some(a)), Kind::Pattern(_) | Kind::Enum { .. }) => a.covers(Size::default()),
        (Kind::Pattern(a), Kind::Pattern(b)) => {
            a.len() == b.len() && b.iter().all(|pattern| a.contains(pattern))
        }
        (Kind::SemVer(a), Kind::SemVer(b)) => {
            a.is_empty() || (!b.is_empty() && b.iter().all(|b| a.iter().any(|a| a.covers(b))))
        }
        (Kind::Runtime(a), Kind::Runtime(b)) => b.starts_with(a),
        (Kind::CatalogEntry, Kind::Resource { .. } | Kind::Class(_))
        | (Kind::TypeSet(None), Kind::TypeSet(_)) => true,
        (Kind::Class(a), Kind::Class(b)) => same_or_open(a, b),
        (
            Kind::Resource { type_name, title },
            Kind::Resource {
                type_name: other_type,
                title: other_title,
            },
        ) => same_or_open(type_name, other_type) && same_or_open(title, other_title),
        (
            Kind::Object {
                definition: None, ..
            },
            Kind::Object { .. },
        ) => true,
        (
            Kind::Object {
                definition: Some(a),
                arguments,
            },
            Kind::Object {
                definition: Some(b),
                arguments: given,
            },
        ) => a.has_subtype(arguments, b, given),
        (a, b) => a == b,
    }
}

fn is_string(kind: &Kind) -> bool {
    matches!(
        kind,
        Kind::String(_) | Kind::Literal(_) | Kind::Enum { .. } | Kind::Pattern(_)
    )
}

fn as_tuple(kind: &Kind) -> Tuple {
    match kind {
        Kind::Array { element, size } => Tuple {
            types: vec![element.clone()],
            size: Some(size.unwrap_or_default()),
        },
        Kind::Tuple(tuple) => tuple.clone(),
        _ => Tuple::default(),
    }
}

fn struct_size(members: &[Member]) -> Size {
    Size {
        min: members.iter().filter(|member| !member.optional).count(),
        max: Some(members.len()),
    }
}

/// The size that a collection type allows. `None` for any other type.
fn size_of(kind: &Kind) -> Option<Size> {
    match kind {
        Kind::Collection(size) | Kind::Array { size, .. } | Kind::Hash { size, .. } => {
            Some(size.unwrap_or_default())
        }
        Kind::Tuple(tuple) => Some(tuple.allowed_size()),
        Kind::Struct(members) => Some(struct_size(members)),
        _ => None,
    }
}
