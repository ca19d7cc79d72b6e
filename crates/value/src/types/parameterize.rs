//! `Type[parameters]`: from a bare type and the values in its brackets to a narrower type.

use std::sync::Arc;

use bunraku_base::names::{canonical, capitalize_segments};
use bunraku_base::{Diagnostic, Regex, Result, Str, bail, error};

use super::{Bounds, Member, ObjectType, Size, Tuple, Type, TypeKind as Kind};
use crate::{SemVerRange, Timespan, Timestamp, Uri, Value, create};

/// The types inside one type, with a shared one counted each time.
const PARTS_LIMIT: usize = 1_000_000;

impl Type {
    /// `self[parameters]`. It takes one title at most: the compiler splits `File['a', 'b']` itself.
    pub fn parameterize(&self, parameters: &[Value]) -> Result<Type> {
        // Nested arrays are flattened, except in the types where an array means something.
        let nested_counts = matches!(
            self.kind(),
            Kind::Callable { .. } | Kind::Init { .. } | Kind::Object { .. } | Kind::Struct { .. }
        );
        let has_array = || {
            parameters
                .iter()
                .any(|parameter| parameter.as_array().is_some())
        };
        let result = if !nested_counts && has_array() {
            self.with(&Value::from(parameters.to_vec()).flattened())
        } else {
            self.with(parameters)
        };
        result
            .and_then(Type::within_limit)
            .map_err(|error| error.context(format_args!("{}[…]", self.name())))
    }

    /// A loop can build a type whose parts are shared 2^60 times, and no comparison of it would end.
    fn within_limit(self) -> Result<Type> {
        let mut pending = self.parameter_types();
        // With one parameter, it is hardly larger than that was.
        if pending.len() < 2 {
            return Ok(self);
        }
        for _ in 0..PARTS_LIMIT {
            let Some(part) = pending.pop() else {
                return Ok(self);
            };
            pending.extend(part.parameter_types());
        }
        bail!("this type has more parts than the limit of {PARTS_LIMIT}")
    }

    fn parameter_types(&self) -> Vec<&Type> {
        match self.kind() {
            Kind::NotUndef(inner)
            | Kind::Optional(inner)
            | Kind::Type(inner)
            | Kind::Sensitive(inner)
            | Kind::Iterable(inner)
            | Kind::Iterator(inner)
            | Kind::Init { target: inner, .. } => inner.iter().collect(),
            Kind::Variant(types) | Kind::Tuple(Tuple { types, .. }) => types.iter().collect(),
            Kind::Array { element, .. } => vec![element],
            Kind::Hash { key, value, .. } => vec![key, value],
            Kind::Struct(members) => members.iter().map(|member| &member.value).collect(),
            Kind::Callable {
                parameters,
                block,
                returns,
            } => {
                let parameters = parameters.iter().flat_map(|tuple| &tuple.types);
                parameters.chain(block).chain(returns).collect()
            }
            _ => Vec::new(),
        }
    }

    fn with(&self, parameters: &[Value]) -> Result<Type> {
        let kind = match (self.kind(), parameters) {
            (_, []) | (Kind::Enum { .. }, [Value::Bool(_)]) => bail!("a parameter is missing"),
            (Kind::Variant(_), _) => return Ok(Type::variant(all(parameters, data_type)?)),
            (Kind::Enum { .. }, [values @ .., Value::Bool(flag)]) => {
                return Ok(Type::enumeration(all(values, string)?, *flag));
            }
            (Kind::Enum { .. }, _) => {
                return Ok(Type::enumeration(all(parameters, string)?, false));
            }
            (Kind::Pattern(_), _) => Kind::Pattern(distinct(all(parameters, patterns)?.concat())),
            (Kind::Tuple(_), [Value::Type(_), ..]) => Kind::Tuple(tuple(parameters)?),
            (Kind::Tuple(_), _) => bail!("it takes at least one type"),
            (Kind::Optional(_), [inner]) => Kind::Optional(Some(type_or_literal(inner)?)),
            (Kind::NotUndef(_), [inner]) => Kind::NotUndef(Some(type_or_literal(inner)?)),
            (Kind::Type(_), [inner]) => Kind::Type(Some(data_type(inner)?)),
            (Kind::Sensitive(_), [inner]) => Kind::Sensitive(Some(data_type(inner)?.generalized())),
            (Kind::Iterable(_), [inner]) => Kind::Iterable(Some(data_type(inner)?)),
            (Kind::Iterator(_), [inner]) => Kind::Iterator(Some(data_type(inner)?)),
            (Kind::Boolean(_), [flag]) => Kind::Boolean(Some(
                flag.as_bool().ok_or_else(|| wrong("a Boolean", flag))?,
            )),
            (Kind::Integer(_), _) => Kind::Integer(bounds(parameters, integer)?),
            (Kind::Float(_), _) => Kind::Float(bounds(parameters, float)?),
            (Kind::Timestamp(_), _) => Kind::Timestamp(bounds(parameters, timestamp)?),
            (Kind::Timespan(_), _) => Kind::Timespan(bounds(parameters, timespan)?),
            (Kind::String(_) | Kind::Literal(_), _) => Kind::String(size(parameters)?),
            (Kind::Collection(_), _) => Kind::Collection(size(parameters)?),
            (Kind::Regexp(_), [Value::Str(source)]) => Kind::Regexp(Some(Regex::new(source)?)),
            (Kind::Regexp(_), [Value::Regexp(regex)]) => Kind::Regexp(Some(regex.clone())),
            (Kind::Regexp(_), [other]) => {
                return Err(wrong("a regular expression or a String", other));
            }
            (Kind::SemVer(_), _) => Kind::SemVer(all(parameters, version_range)?),
            (Kind::Uri(_), [parts]) => Kind::Uri(uri_parts(parts)?),
            (Kind::Array { .. }, [Value::Int(_) | Value::Default, _]) => Kind::Array {
                element: open_element(parameters),
                size: size(parameters)?,
            },
            (Kind::Array { .. }, [element, rest @ ..]) => Kind::Array {
                element: data_type(element)?,
                size: size(rest)?,
            },
            (Kind::Hash { .. }, [Value::Int(_) | Value::Default, _]) => Kind::Hash {
                key: open_element(parameters),
                value: open_element(parameters),
                size: size(parameters)?,
            },
            (Kind::Hash { .. }, [key, value, rest @ ..]) => Kind::Hash {
                key: data_type(key)?,
                value: data_type(value)?,
                size: size(rest)?,
            },
            (Kind::Hash { .. }, _) => {
                bail!("it takes the type of the keys and the type of the values")
            }
            (Kind::Struct(_), [Value::Hash(members)]) => {
                Kind::Struct(members.iter().map(member).collect::<Result<_>>()?)
            }
            (Kind::Struct(_), [other]) => return Err(wrong("a Hash", other)),
            (Kind::Callable { .. }, [Value::Array(taken), returns]) => {
                callable(taken, Some(data_type(returns)?))?
            }
            (Kind::Callable { .. }, _) => {
                callable(&Value::from(parameters.to_vec()).flattened(), None)?
            }
            (Kind::Runtime(_), [_, _]) => Kind::Runtime(all(parameters, string)?),
            (Kind::Reference(_), [name]) => Kind::Reference(string(name)?),
            (Kind::Init { .. }, [target, rest @ ..]) => Kind::Init {
                target: Some(data_type(target)?),
                arguments: rest.to_vec(),
            },
            (Kind::Class(None), [name]) => Kind::Class(Some(canonical(&entry_name(name)?))),
            (
                Kind::Resource {
                    type_name: None, ..
                },
                [name, rest @ ..],
            ) => {
                let named = resource_type(name)?;
                return if rest.is_empty() {
                    Ok(named)
                } else {
                    named.with(rest)
                };
            }
            (
                Kind::Resource {
                    type_name,
                    title: None,
                },
                [title],
            ) => Kind::Resource {
                type_name: type_name.clone(),
                title: Some(string(title)?),
            },
            (
                Kind::Object {
                    definition: None, ..
                },
                [Value::Hash(description)],
            ) => Kind::Object {
                definition: Some(Arc::new(ObjectType::new(description)?)),
                arguments: Vec::new(),
            },
            (
                Kind::Object {
                    definition: Some(definition),
                    ..
                },
                _,
            ) => Kind::Object {
                arguments: definition.type_arguments(parameters)?,
                definition: Some(definition.clone()),
            },
            (Kind::Alias(_), _) if matches!(self.resolved().kind(), Kind::Object { .. }) => {
                return self.resolved().with(parameters);
            }
            (_, [_]) => bail!("this type takes no parameters"),
            _ => bail!("this type does not take {} parameters", parameters.len()),
        };
        Ok(kind.into())
    }
}

fn wrong(wanted: &str, given: &Value) -> Diagnostic {
    error!("the parameter must be {wanted}, not {}", given.described())
}

fn all<T>(parameters: &[Value], read: fn(&Value) -> Result<T>) -> Result<Vec<T>> {
    parameters.iter().map(read).collect()
}

fn distinct(patterns: Vec<Regex>) -> Vec<Regex> {
    patterns
        .into_iter()
        .collect::<bunraku_base::OrderedSet<_>>()
        .into_iter()
        .collect()
}

fn data_type(parameter: &Value) -> Result<Type> {
    parameter
        .as_type()
        .cloned()
        .ok_or_else(|| wrong("a type", parameter))
}

fn string(parameter: &Value) -> Result<Str> {
    if let Value::Str(text) = parameter {
        Ok(text.clone())
    } else {
        Err(wrong("a String", parameter))
    }
}

fn integer(parameter: &Value) -> Result<i64> {
    parameter
        .as_int()
        .ok_or_else(|| wrong("an Integer or default", parameter))
}

fn float(parameter: &Value) -> Result<f64> {
    parameter
        .as_f64()
        .ok_or_else(|| wrong("a number", parameter))
}

fn timestamp(parameter: &Value) -> Result<Timestamp> {
    create::timestamp(std::slice::from_ref(parameter))
}

fn timespan(parameter: &Value) -> Result<Timespan> {
    create::timespan(std::slice::from_ref(parameter))
}

fn type_or_literal(parameter: &Value) -> Result<Type> {
    if let Value::Str(text) = parameter {
        Ok(Kind::Literal(text.clone()).into())
    } else {
        data_type(parameter)
    }
}

/// The type that a string, a regular expression or a type stands for where a pattern is wanted.
pub(super) fn pattern_type(parameter: &Value) -> Result<Type> {
    match parameter {
        Value::Regexp(regex) => Ok(Kind::Pattern(vec![regex.clone()]).into()),
        Value::Int(number) => Ok(Kind::Integer(Bounds::between(*number, *number)).into()),
        Value::Default => Ok(Type::any().clone()),
        Value::Undef => Ok(Kind::Undef.into()),
        other => type_or_literal(other),
    }
}

/// The type that `Resource[name]` stands for.
fn resource_type(name: &Value) -> Result<Type> {
    let name = canonical(&entry_name(name)?);
    if name == "class" {
        return Ok(Kind::Class(None).into());
    }
    let type_name = Some(capitalize_segments(&name));
    Ok(Kind::Resource {
        type_name,
        title: None,
    }
    .into())
}

/// The name of a class or resource type, given as a string or as a type.
fn entry_name(parameter: &Value) -> Result<Str> {
    match parameter.as_type().map(Type::kind) {
        Some(
            Kind::Resource {
                type_name: Some(name),
                title: None,
            }
            | Kind::Reference(name),
        ) => Ok(name.clone()),
        Some(Kind::Class(None)) => Ok("class".into()),
        _ => string(parameter),
    }
}

/// The element type of a collection for which only a size is given.
fn open_element(size: &[Value]) -> Type {
    if size.last() == Some(&Value::Int(0)) {
        Kind::Unit.into()
    } else {
        Type::any().clone()
    }
}

fn bounds<T: Copy + PartialOrd>(
    parameters: &[Value],
    read: impl Fn(&Value) -> Result<T>,
) -> Result<Bounds<T>> {
    if parameters.len() > 2 {
        bail!(
            "only a minimum and a maximum can be given, not {} limits",
            parameters.len()
        );
    }
    let limit = |index: usize| {
        parameters
            .get(index)
            .filter(|limit| **limit != Value::Default)
            .map(&read)
            .transpose()
    };
    let min = limit(0)?;
    let max = limit(1)?;
    if min.zip(max).is_some_and(|(min, max)| min > max) {
        bail!(
            "the minimum {} is above the maximum {}",
            parameters[0],
            parameters[1]
        );
    }
    Ok(Bounds { min, max })
}

fn size(parameters: &[Value]) -> Result<Option<Size>> {
    let Bounds { min, max } = match parameters {
        [] => return Ok(None),
        [Value::Type(range)] if let Kind::Integer(range) = range.resolved().kind() => *range,
        _ => bounds(parameters, integer)?,
    };
    let count = |limit: i64| limit.max(0) as usize;
    Ok(Some(Size {
        min: min.map_or(0, count),
        max: max.map(count),
    }))
}

/// Types, followed by up to two limits on the size.
fn tuple(parameters: &[Value]) -> Result<Tuple> {
    let limits = parameters
        .iter()
        .rev()
        .take(2)
        .take_while(|last| matches!(last, Value::Int(_) | Value::Default));
    let (types, limits) = parameters.split_at(parameters.len() - limits.count());
    Ok(Tuple {
        types: all(types, data_type)?,
        size: size(limits)?,
    })
}

fn callable(parameters: &[Value], returns: Option<Type>) -> Result<Kind> {
    fn is_block(data_type: &Type) -> bool {
        match data_type.resolved().kind() {
            Kind::Optional(Some(inner)) => matches!(inner.resolved().kind(), Kind::Callable { .. }),
            kind => matches!(kind, Kind::Callable { .. }),
        }
    }
    let (taken, block) = match parameters {
        [taken @ .., Value::Type(block)] if is_block(block) => (taken, Some(block.clone())),
        _ => (parameters, None),
    };
    let mut taken = tuple(taken)?;
    if taken.types.is_empty() {
        taken.size.get_or_insert(Size::exactly(0));
        taken.types.push(Kind::Unit.into());
    }
    Ok(Kind::Callable {
        parameters: Some(taken),
        block,
        returns,
    })
}

fn patterns(parameter: &Value) -> Result<Vec<Regex>> {
    let kind = parameter
        .as_type()
        .map(|data_type| data_type.resolved().kind());
    match (parameter, kind) {
        (Value::Str(source), _) => Ok(vec![Regex::new(source)?]),
        (Value::Regexp(regex), _) | (_, Some(Kind::Regexp(Some(regex)))) => Ok(vec![regex.clone()]),
        (_, Some(Kind::Pattern(patterns))) => Ok(patterns.clone()),
        _ => Err(wrong(
            "a regular expression, a String or a Pattern",
            parameter,
        )),
    }
}

fn version_range(parameter: &Value) -> Result<SemVerRange> {
    match parameter {
        Value::SemVerRange(range) => Ok(range.clone()),
        Value::Str(text) => SemVerRange::parse(text),
        other => Err(wrong("a range of versions", other)),
    }
}

fn uri_parts(parameter: &Value) -> Result<Vec<(Str, Type)>> {
    let parts = match parameter {
        Value::Hash(parts) => parts.clone(),
        Value::Uri(uri) => uri.to_hash(),
        Value::Str(text) => Uri::parse(text)?.to_hash(),
        other => return Err(wrong("a Hash or a URI", other)),
    };
    let read = |(name, pattern): (&Value, &Value)| match string(name)? {
        name if Uri::PARTS.contains(&name.as_str()) => Ok((name, pattern_type(pattern)?)),
        name => Err(error!("a URI has no part '{name}'").suggest(&name, Uri::PARTS)),
    };
    parts.iter().map(read).collect()
}

/// One entry of the hash in `Struct[{…}]`.
fn member((key, value): (&Value, &Value)) -> Result<Member> {
    fn only_string(data_type: &Type) -> Option<Str> {
        match data_type.resolved().kind() {
            Kind::Literal(name) => Some(name.clone()),
            Kind::Enum { values, .. } if values.len() == 1 => values.first().cloned(),
            _ => None,
        }
    }
    let value = data_type(value)?;
    let (name, optional) = match key {
        Value::Str(name) => (Some(name.clone()), value.allows_undef()),
        Value::Type(key) => match key.kind() {
            Kind::Optional(Some(inner)) => (only_string(inner), true),
            Kind::NotUndef(Some(inner)) => (only_string(inner), false),
            _ => (only_string(key), false),
        },
        _ => (None, false),
    };
    match name {
        Some(name) if !name.is_empty() => Ok(Member {
            name,
            optional,
            value,
        }),
        _ => bail!(
            "a key must be a non-empty String, alone or in Optional or NotUndef, not {}",
            key.code()
        ),
    }
}
