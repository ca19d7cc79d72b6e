//! Types as rich data: each is an object such as `Pcore::IntegerType`, with its parameters as attributes.

use bunraku_base::{Result, Str, error, with_stack};

use super::TYPE_KEY;
use crate::types::{Bounds, Member, Size};
use crate::{Hash, Type, TypeKind as Kind, Value, hash};

/// Each type's attributes, in the order of its parameters.
const ATTRIBUTES: &[(&str, &[&str])] = &[
    ("Integer Float Numeric Timestamp Timespan", &["from", "to"]),
    ("Optional NotUndef Type Iterable Iterator", &["type"]),
    ("Variant Tuple", &["types", "size_type"]),
    ("String", &["size_type_or_value"]),
    ("Enum", &["values", "case_insensitive"]),
    ("Pattern", &["patterns"]),
    ("Regexp", &["pattern"]),
    ("SemVer", &["ranges"]),
    ("URI", &["parameters"]),
    ("Collection", &["size_type"]),
    ("Array", &["element_type", "size_type"]),
    ("Hash", &["key_type", "value_type", "size_type"]),
    ("Struct", &["elements"]),
    ("Callable", &["param_types", "block_type", "return_type"]),
    ("Runtime", &["runtime", "name_or_pattern"]),
    ("Init", &["type", "init_args"]),
    ("Resource", &["type_name", "title"]),
    ("Class", &["class_name"]),
    ("Object", &["_pcore_init_hash"]),
    ("TypeReference", &["type_string"]),
    ("TypeAlias", &["name", "type_expr", "resolved_type"]),
];

fn attribute_names(type_name: &str) -> &'static [&'static str] {
    ATTRIBUTES
        .iter()
        .find(|(types, _)| types.split(' ').any(|one| one == type_name))
        .map_or(&[], |(_, names)| names)
}

fn limits<T: Copy + Into<Value>>(bounds: &Bounds<T>) -> Vec<Option<Value>> {
    vec![
        bounds.min.or(bounds.max).map(|_| bounds.min.into()),
        bounds.max.map(Into::into),
    ]
}

fn size_type(size: &Option<Size>) -> Option<Value> {
    size.map(|size| {
        Type::new(Kind::Integer(Bounds {
            min: Some(size.min as i64),
            max: size.max.map(|max| max as i64),
        }))
        .into()
    })
}

/// `open` holds the named types that are being written; inside themselves they appear by name.
pub(super) fn encode(data_type: &Type, open: &mut Vec<Str>) -> Value {
    let is_named = matches!(data_type.kind(), Kind::Alias(_));
    if is_named && open.iter().any(|name| name == data_type.name()) {
        return encode(&Kind::Reference(data_type.name().into()).into(), open);
    }
    open.extend(is_named.then(|| data_type.name().into()));
    let (name, values) = parts(data_type);
    let mut encoded = hash! { TYPE_KEY => format!("Pcore::{name}Type") };
    for (attribute, value) in attribute_names(name).iter().zip(values) {
        if let Some(value) = value {
            encoded.insert(*attribute, with_stack(|| encode_part(&value, open)));
        }
    }
    open.pop_if(|_| is_named);
    encoded.into()
}

fn encode_part(part: &Value, open: &mut Vec<Str>) -> Value {
    match part {
        Value::Type(inner) => encode(inner, open),
        Value::Array(array) => array
            .iter()
            .map(|element| encode_part(element, open))
            .collect(),
        Value::Hash(hash) => Value::Hash(
            hash.iter()
                .map(|(key, value)| (key.clone(), encode_part(value, open)))
                .collect(),
        ),
        other => super::encode(other),
    }
}

fn element(member: &Member) -> Value {
    let key = Type::new(Kind::Literal(member.name.clone()));
    let key = if member.optional {
        Type::optional(key)
    } else {
        key
    };
    hash! { TYPE_KEY => "Pcore::StructElement", "key_type" => key, "value_type" => member.value.clone() }.into()
}

/// The type's name and its attributes, with `None` for those that are left out.
fn parts(data_type: &Type) -> (&str, Vec<Option<Value>>) {
    fn list<T: Clone + Into<Value>>(all: &[T]) -> Option<Value> {
        Some(all.iter().cloned().collect())
    }
    let unless_any = |inner: &Type| (inner != Type::any()).then(|| inner.clone().into());
    let given = |inner: &Option<Type>| inner.clone().map(Value::from);
    let text = |text: &Option<Str>| text.as_ref().map(Value::from);
    let values = match data_type.kind() {
        Kind::Integer(bounds) => limits(bounds),
        Kind::Float(bounds) | Kind::Numeric(bounds) => limits(bounds),
        Kind::Timestamp(bounds) => limits(bounds),
        Kind::Timespan(bounds) => limits(bounds),
        Kind::Optional(inner)
        | Kind::NotUndef(inner)
        | Kind::Type(inner)
        | Kind::Iterable(inner)
        | Kind::Iterator(inner) => {
            vec![given(inner)]
        }
        Kind::Variant(members) => vec![list(members)],
        Kind::Tuple(tuple) => vec![list(&tuple.types), size_type(&tuple.size)],
        Kind::String(size) | Kind::Collection(size) => vec![size_type(size)],
        Kind::Literal(text) | Kind::Reference(text) => vec![Some(text.into())],
        Kind::Enum {
            values,
            ignore_case,
        } => vec![list(values), ignore_case.then_some(true.into())],
        Kind::Pattern(all) => vec![Some(
            all.iter()
                .map(|one| Type::new(Kind::Regexp(Some(one.clone()))))
                .collect(),
        )],
        Kind::Regexp(regex) => vec![regex.as_ref().map(|regex| regex.source().into())],
        Kind::SemVer(ranges) if !ranges.is_empty() => vec![list(ranges)],
        Kind::Uri(parts) if !parts.is_empty() => {
            let plain = |part: &Type| {
                if let Kind::Literal(text) = part.kind() {
                    text.into()
                } else {
                    Value::from(part.clone())
                }
            };
            vec![Some(Value::Hash(
                parts
                    .iter()
                    .map(|(name, part)| (name, plain(part)))
                    .collect(),
            ))]
        }
        Kind::Array { element, size } => vec![unless_any(element), size_type(size)],
        Kind::Hash { key, value, size } => {
            vec![unless_any(key), unless_any(value), size_type(size)]
        }
        Kind::Struct(members) => vec![Some(members.iter().map(element).collect())],
        Kind::Callable {
            parameters,
            block,
            returns,
        } => {
            let taken = parameters
                .clone()
                .map(|tuple| Type::new(Kind::Tuple(tuple)).into());
            vec![
                taken,
                given(block).or(returns.as_ref().map(|_| Value::Undef)),
                given(returns),
            ]
        }
        Kind::Runtime(names) => names.iter().map(|name| Some(name.into())).collect(),
        Kind::Init { target, arguments } => vec![
            given(target),
            list(arguments).filter(|_| !arguments.is_empty()),
        ],
        Kind::Resource { type_name, title } => {
            return ("Resource", vec![text(type_name), text(title)]);
        }
        Kind::Class(name) => vec![text(name)],
        Kind::Object { definition, .. } => {
            let mut description = definition
                .as_ref()
                .map_or_else(Hash::default, |known| hash! { "name" => known.name() });
            definition.iter().for_each(|known| {
                description
                    .make_mut()
                    .extend(known.description().clone().into_map())
            });
            return ("Object", vec![Some(description.into())]);
        }
        Kind::Alias(alias) => match alias.target() {
            Some(target) if matches!(target.kind(), Kind::Object { .. }) => return parts(target),
            target => {
                return (
                    "TypeAlias",
                    vec![
                        Some(alias.name().into()),
                        Some(Value::Undef),
                        given(&target.cloned()),
                    ],
                );
            }
        },
        _ => Vec::new(),
    };
    (data_type.name(), values)
}

pub(super) fn decode(class: &str, attributes: &Hash) -> Result<Value> {
    if class == "StructElement" {
        return Ok(attributes.clone().into());
    }
    let unknown = || error!("the rich data type Pcore::{class} is not supported");
    let name = class.strip_suffix("Type").ok_or_else(unknown)?;
    let mut values: Vec<Value> = attribute_names(name)
        .iter()
        .map(|key| attributes.get_str(key).cloned().into())
        .collect();
    while values.pop_if(|last| last.is_undef()).is_some() {}
    let parameters = match (name, &values[..]) {
        ("String", [Value::Str(text)]) => return Ok(Type::new(Kind::Literal(text.clone())).into()),
        ("TypeAlias", [Value::Str(name), _, Value::Type(target)]) => {
            let alias = Type::alias(name);
            return alias.resolve(target.clone()).map(|()| alias.into());
        }
        ("Callable", _) => {
            let part = |index: usize| values.get(index).and_then(Value::as_type).cloned();
            let parameters = part(0).and_then(|taken| {
                if let Kind::Tuple(tuple) = taken.kind() {
                    Some(tuple.clone())
                } else {
                    None
                }
            });
            return Ok(Type::new(Kind::Callable {
                parameters,
                block: part(1),
                returns: part(2),
            })
            .into());
        }
        ("Struct", [Value::Array(elements)]) => {
            let member = |element: &Value| {
                (
                    Value::from(element.get("key_type").cloned()),
                    element.get("value_type").cloned(),
                )
            };
            vec![Value::Hash(elements.iter().map(member).collect())]
        }
        ("Tuple", [types, Value::Type(size)]) if let Kind::Integer(size) = size.kind() => {
            vec![
                types.clone(),
                size.min.unwrap_or(0).into(),
                size.max.map_or(Value::Default, Value::Int),
            ]
        }
        ("Init", [target, more]) => [std::slice::from_ref(target), more.as_slice()].concat(),
        (_, [Value::Array(none)]) if none.is_empty() => Vec::new(),
        ("Object", [Value::Hash(none)]) if none.is_empty() => Vec::new(),
        _ => {
            let open = if matches!(name, "Array" | "Hash") {
                Type::any().clone().into()
            } else {
                Value::Default
            };
            let count = values.len().max(if name == "Hash" && !values.is_empty() {
                2
            } else {
                0
            });
            (0..count)
                .map(|at| {
                    values
                        .get(at)
                        .filter(|value| !value.is_undef())
                        .unwrap_or(&open)
                        .clone()
                })
                .collect()
        }
    };
    let base = Type::builtin(name).ok_or_else(unknown)?;
    Ok(if parameters.is_empty() {
        base
    } else {
        base.parameterize(&parameters)?
    }
    .into())
}
