//! Types as rich data: each is an object such as `Pcore::IntegerType`, with its parameters as
//! attributes.

use bunraku_base::{Result, Str, error, with_stack};

use super::TYPE_KEY;
use crate::types::{Bounds, Member, Size};
use crate::{Hash, Type, TypeKind as Kind, Value, hash};

/// The names of types, separated by spaces, with the attributes that hold their parameters.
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

/// The attributes `from` and `to`. With only a maximum, `from` is there as `undef`.
fn limits<T: Copy + Into<Value>>(bounds: &Bounds<T>) -> Vec<Option<Value>> {
    if bounds.min.is_none() && bounds.max.is_none() {
        return vec![None, None];
    }
    vec![Some(bounds.min.into()), bounds.max.map(Into::into)]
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

/// `open` holds the aliases that are being written. Inside itself, an alias appears only by name.
pub(super) fn encode(data_type: &Type, open: &mut Vec<Str>) -> Value {
    let is_named = matches!(data_type.kind(), Kind::Alias(_));
    if is_named && open.iter().any(|name| name == data_type.name()) {
        return encode(&Kind::Reference(data_type.name().into()).into(), open);
    }
    if is_named {
        open.push(data_type.name().into());
    }
    let (name, values) = parts(data_type);
    let mut encoded = hash! { TYPE_KEY => format!("Pcore::{name}Type") };
    for (attribute, value) in attribute_names(name).iter().zip(values) {
        if let Some(value) = value {
            encoded.insert(*attribute, with_stack(|| encode_part(&value, open)));
        }
    }
    if is_named {
        open.pop();
    }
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
    let element = hash! {
        TYPE_KEY => "Pcore::StructElement",
        "key_type" => key,
        "value_type" => member.value.clone(),
    };
    element.into()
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
        Kind::Pattern(all) => {
            let patterns = all
                .iter()
                .map(|one| Type::new(Kind::Regexp(Some(one.clone()))));
            vec![Some(patterns.collect())]
        }
        Kind::Regexp(regex) => vec![regex.as_ref().map(|regex| regex.source().into())],
        Kind::SemVer(ranges) if !ranges.is_empty() => vec![list(ranges)],
        Kind::Uri(parts) if !parts.is_empty() => {
            let plain = |part: &Type| match part.kind() {
                Kind::Literal(text) => text.into(),
                _ => Value::from(part.clone()),
            };
            let entries = parts.iter().map(|(name, part)| (name, plain(part)));
            vec![Some(Value::Hash(entries.collect()))]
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
        Kind::Init { target, arguments } if arguments.is_empty() => vec![given(target), None],
        Kind::Init { target, arguments } => vec![given(target), list(arguments)],
        Kind::Resource { type_name, title } => {
            return ("Resource", vec![text(type_name), text(title)]);
        }
        Kind::Class(name) => vec![text(name)],
        Kind::Object { definition, .. } => {
            let mut description = Hash::default();
            if let Some(known) = definition {
                description.insert("name", known.name());
                description
                    .make_mut()
                    .extend(known.description().clone().into_map());
            }
            return ("Object", vec![Some(description.into())]);
        }
        Kind::Alias(alias) => match alias.target() {
            Some(target) if matches!(target.kind(), Kind::Object { .. }) => return parts(target),
            target => {
                let name = Some(alias.name().into());
                let resolved = given(&target.cloned());
                return ("TypeAlias", vec![name, Some(Value::Undef), resolved]);
            }
        },
        _ => Vec::new(),
    };
    (data_type.name(), values)
}

/// The type that `Pcore::<class>` with these attributes stands for.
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
    while values.last().is_some_and(Value::is_undef) {
        values.pop();
    }
    let parameters = match (name, &values[..]) {
        ("String", [Value::Str(text)]) => return Ok(Type::new(Kind::Literal(text.clone())).into()),
        ("TypeAlias", [Value::Str(name), _, Value::Type(target)]) => {
            let alias = Type::alias(name);
            alias.resolve(target.clone())?;
            return Ok(alias.into());
        }
        ("Callable", _) => {
            let part = |index: usize| values.get(index).and_then(Value::as_type).cloned();
            let parameters = match part(0).as_ref().map(Type::kind) {
                Some(Kind::Tuple(tuple)) => Some(tuple.clone()),
                _ => None,
            };
            let callable = Kind::Callable {
                parameters,
                block: part(1),
                returns: part(2),
            };
            return Ok(Type::new(callable).into());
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
        _ => without_gaps(name, &values),
    };
    let base = Type::builtin(name).ok_or_else(unknown)?;
    if parameters.is_empty() {
        return Ok(base.into());
    }
    Ok(base.parameterize(&parameters)?.into())
}

/// A type's parameters, with `Any` or `default` for each attribute that was left out.
fn without_gaps(type_name: &str, values: &[Value]) -> Vec<Value> {
    let open = match type_name {
        "Array" | "Hash" => Type::any().clone().into(),
        _ => Value::Default,
    };
    // `Hash` takes the types of both keys and values, or neither.
    let count = if type_name == "Hash" && values.len() == 1 {
        2
    } else {
        values.len()
    };
    let parameter = |at: usize| match values.get(at) {
        None | Some(Value::Undef) => open.clone(),
        Some(value) => value.clone(),
    };
    (0..count).map(parameter).collect()
}
