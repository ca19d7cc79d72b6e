//! Whether a value is of a type.

use bunraku_base::with_stack;

use super::{Bounds, Member, Type, TypeKind as Kind};
use crate::{Hash, Sequence, Value};

impl Type {
    pub fn is_instance(&self, value: &Value) -> bool {
        match self.kind() {
            Kind::Any | Kind::Unit => true,
            Kind::Undef => value.is_undef(),
            Kind::Default => matches!(value, Value::Default),
            Kind::NotUndef(inner) => !value.is_undef() && allows(inner, value),
            Kind::Optional(inner) => value.is_undef() || (inner.is_some() && allows(inner, value)),
            Kind::Variant(members) => {
                with_stack(|| members.iter().any(|member| member.is_instance(value)))
            }
            Kind::Alias(_) => self
                .resolved()
                .definition_or_self()
                .is_some_and(|real| real.is_instance(value)),
            Kind::Scalar => is_scalar(value),
            Kind::ScalarData => is_scalar_data(value),
            Kind::Data => is_data(value),
            Kind::RichData => is_rich_data(value),
            Kind::String(size) => match value {
                Value::Str(text) => size.is_none_or(|size| size.includes(text.chars().count())),
                Value::RawStr(bytes) => size.is_none_or(|size| size.includes(bytes.len())),
                _ => false,
            },
            Kind::Numeric(bounds) => value.as_f64().is_some_and(|number| bounds.includes(number)),
            // Puppet goes by what the elements of any string or number would be.
            Kind::Iterable(Some(element))
                if !is_any(element) && matches!(value, Value::Str(_) | Value::Int(_)) =>
            {
                self.is_assignable(&Type::reduced(value))
            }
            Kind::Iterable(element) => is_iterable(value, element.as_ref()),
            Kind::Init { target, arguments } => match target {
                Some(target) => target.is_instance(value) || target.can_create(value, arguments),
                None => is_rich_data(value),
            },
            kind => is_concrete_instance(kind, value),
        }
    }

    /// `None` for an alias that is not resolved yet.
    fn definition_or_self(&self) -> Option<&Type> {
        if let Kind::Alias(alias) = self.kind() {
            alias.target()
        } else {
            Some(self)
        }
    }
}

/// For the types that accept only values of their own kind.
fn is_concrete_instance(kind: &Kind, value: &Value) -> bool {
    match (kind, value) {
        (Kind::Boolean(wanted), Value::Bool(flag)) => wanted.is_none_or(|wanted| wanted == *flag),
        (Kind::Integer(bounds), Value::Int(number)) => bounds.includes(*number),
        (Kind::Integer(bounds), Value::BigInt(number)) => {
            bounds.covers(&Bounds::of_big_int(number))
        }
        (Kind::Float(bounds), Value::Float(number)) => bounds.includes(*number),
        (Kind::Literal(wanted), Value::Str(text)) => wanted == text,
        (
            Kind::Enum {
                values,
                ignore_case: false,
            },
            Value::Str(text),
        ) => values.contains(text),
        (Kind::Enum { values, .. }, Value::Str(text)) => {
            values.iter().any(|known| known.eq_ignore_ascii_case(text))
        }
        (Kind::Pattern(patterns), Value::Str(text)) => {
            patterns.is_empty()
                || patterns
                    .iter()
                    .any(|pattern| pattern.is_match(text).unwrap_or(false))
        }
        (Kind::Regexp(wanted), Value::Regexp(regex)) => {
            wanted.as_ref().is_none_or(|wanted| wanted == regex)
        }
        (Kind::Binary, Value::Binary(_)) | (Kind::SemVerRange, Value::SemVerRange(_)) => true,
        (Kind::Timestamp(bounds), Value::Timestamp(time)) => bounds.includes(*time),
        (Kind::Timespan(bounds), Value::Timespan(span)) => bounds.includes(*span),
        (Kind::SemVer(ranges), Value::SemVer(version)) => {
            ranges.is_empty() || ranges.iter().any(|range| range.includes(version))
        }
        (Kind::Uri(parts), Value::Uri(uri)) => parts
            .iter()
            .all(|(name, wanted)| wanted.is_instance(&uri.part(name).unwrap_or_default())),
        (Kind::Collection(size), Value::Array(array)) => {
            size.is_none_or(|size| size.includes(array.len()))
        }
        (Kind::Collection(size), Value::Hash(hash)) => {
            size.is_none_or(|size| size.includes(hash.len()))
        }
        (Kind::Array { element, size }, Value::Array(array)) => {
            size.is_none_or(|size| size.includes(array.len()))
                && (is_any(element)
                    || with_stack(|| array.iter().all(|item| element.is_instance(item))))
        }
        (Kind::Hash { key, value, size }, Value::Hash(hash)) => {
            size.is_none_or(|size| size.includes(hash.len()))
                && ((is_any(key) && is_any(value))
                    || with_stack(|| {
                        hash.iter()
                            .all(|(k, v)| key.is_instance(k) && value.is_instance(v))
                    }))
        }
        (Kind::Tuple(tuple), Value::Array(array)) => {
            tuple.allowed_size().includes(array.len())
                && with_stack(|| {
                    array
                        .iter()
                        .enumerate()
                        .all(|(index, item)| tuple.type_at(index).is_instance(item))
                })
        }
        (Kind::Struct(members), Value::Hash(hash)) => with_stack(|| is_struct(members, hash)),
        (Kind::Type(wanted), Value::Type(given)) => wanted
            .as_ref()
            .is_none_or(|wanted| wanted.is_assignable(&given.as_matched())),
        (Kind::Sensitive(inner), Value::Sensitive(hidden)) => allows(inner, hidden),
        (Kind::Iterator(element), Value::Iterator(_)) => is_iterable(value, element.as_ref()),
        (Kind::Runtime(names), Value::Symbol(_)) => {
            names.get(1).is_none_or(|name| name == "Symbol")
        }
        (Kind::Runtime(names), Value::Opaque(opaque)) => {
            names.get(1).is_none_or(|name| name == opaque.class_name())
        }
        (
            Kind::Object {
                definition,
                arguments,
            },
            Value::Object(object),
        ) => definition
            .as_ref()
            .is_none_or(|wanted| wanted.has_instance(object, arguments)),
        (
            Kind::Object {
                definition: None, ..
            },
            Value::Type(_),
        ) => true,
        (Kind::TypeSet(None), Value::Type(given)) => {
            matches!(given.resolved().kind(), Kind::TypeSet(Some(_)))
        }
        _ => false,
    }
}

fn is_any(data_type: &Type) -> bool {
    matches!(data_type.kind(), Kind::Any)
}

/// A missing parameter allows any value.
fn allows(inner: &Option<Type>, value: &Value) -> bool {
    inner
        .as_ref()
        .is_none_or(|inner| with_stack(|| inner.is_instance(value)))
}

fn is_struct(members: &[Member], hash: &Hash) -> bool {
    let mut present = 0;
    let fits = |member: &Member| match hash.get_str(&member.name) {
        Some(value) => {
            present += 1;
            member.value.is_instance(value)
        }
        None => member.optional,
    };
    members.iter().all(fits) && present == hash.len()
}

fn is_iterable(value: &Value, element: Option<&Type>) -> bool {
    match element.filter(|element| !is_any(element)) {
        None => {
            matches!(value, Value::Array(_) | Value::Hash(_) | Value::Str(_))
                || Sequence::of(value).is_some()
        }
        Some(element) => {
            Sequence::of(value).is_some_and(|all| element.is_assignable(&all.element_type()))
        }
    }
}

fn is_scalar_data(value: &Value) -> bool {
    matches!(
        value,
        Value::Bool(_)
            | Value::Int(_)
            | Value::BigInt(_)
            | Value::Float(_)
            | Value::Str(_)
            | Value::RawStr(_)
    )
}

fn is_scalar(value: &Value) -> bool {
    is_scalar_data(value)
        || matches!(
            value,
            Value::Regexp(_)
                | Value::Timestamp(_)
                | Value::Timespan(_)
                | Value::SemVer(_)
                | Value::SemVerRange(_)
        )
}

fn is_data(value: &Value) -> bool {
    match value {
        Value::Array(array) => with_stack(|| array.iter().all(is_data)),
        Value::Hash(hash) => with_stack(|| {
            hash.iter()
                .all(|(key, value)| key.is_string() && is_data(value))
        }),
        other => other.is_undef() || is_scalar_data(other),
    }
}

fn is_rich_data(value: &Value) -> bool {
    let is_key = |key: &Value| key.is_string() || key.as_f64().is_some();
    match value {
        Value::Array(array) => with_stack(|| array.iter().all(is_rich_data)),
        Value::Hash(hash) => with_stack(|| {
            hash.iter()
                .all(|(key, value)| is_key(key) && is_rich_data(value))
        }),
        other => !matches!(
            other,
            Value::Iterator(_) | Value::Symbol(_) | Value::Opaque(_)
        ),
    }
}
