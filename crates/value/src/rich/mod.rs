//! Values as plain data and back, in the form that catalogs and reports use.
//!
//! A value that JSON lacks becomes a hash that names its type, such as
//! `{"__ptype": "Binary", "__pvalue": "AAH/"}`. Data types have a longer form, which is in `types`.

mod types;

use bunraku_base::{Result, bail, error, with_stack};

use crate::{Base64, Hash, Object, ParseType, Type, TypeKind, Value, hash, text};

const TYPE_KEY: &str = "__ptype";
const VALUE_KEY: &str = "__pvalue";

/// Plain data that [`from_rich_data`] turns back into the value. It shows what a `Sensitive` hides.
pub fn to_rich_data(value: &Value) -> Value {
    if is_plain(value) {
        value.clone()
    } else {
        encode(value)
    }
}

fn is_plain_key(key: &Value) -> bool {
    key.as_str().is_some_and(|key| key != TYPE_KEY)
}

fn is_plain(value: &Value) -> bool {
    !value.any_part(&|part| match part {
        Value::Hash(hash) => !hash.keys().all(is_plain_key),
        _ => !matches!(
            part,
            Value::Undef
                | Value::Bool(_)
                | Value::Int(_)
                | Value::BigInt(_)
                | Value::Float(_)
                | Value::Str(_)
                | Value::Array(_)
        ),
    })
}

/// A hash with the type `name`, followed by the encoded attributes.
fn tagged(name: &str, attributes: &Hash) -> Value {
    let attributes = attributes
        .iter()
        .map(|(key, value)| (key.clone(), encode(value)));
    let tag = std::iter::once((TYPE_KEY.into(), name.into()));
    Value::Hash(tag.chain(attributes).collect())
}

fn encode(value: &Value) -> Value {
    let wrapped = |name, inner: Value| tagged(name, &hash! { VALUE_KEY => inner });
    let becomes_text = |key: &Value| is_plain_key(key) || matches!(key, Value::Symbol(_));
    with_stack(|| match value {
        Value::Undef
        | Value::Bool(_)
        | Value::Int(_)
        | Value::BigInt(_)
        | Value::Float(_)
        | Value::Str(_) => value.clone(),
        Value::Array(array) => array.iter().map(encode).collect(),
        Value::Hash(hash) if hash.keys().all(becomes_text) => {
            let entries = hash.iter().map(|(key, value)| (encode(key), encode(value)));
            Value::Hash(entries.collect())
        }
        // JSON's keys are strings, so any other hash is a list of keys and values in turn.
        Value::Hash(hash) => {
            let parts = hash
                .iter()
                .flat_map(|(key, value)| [key.clone(), value.clone()]);
            wrapped("Hash", parts.collect())
        }
        Value::Default => tagged("Default", &Hash::default()),
        Value::RawStr(bytes) | Value::Binary(bytes) => {
            wrapped("Binary", Base64::Strict.encode(bytes).into())
        }
        Value::Regexp(regex) => wrapped("Regexp", text::regexp_source(regex).into()),
        Value::Sensitive(hidden) => wrapped("Sensitive", Value::clone(hidden)),
        Value::Timestamp(_)
        | Value::Timespan(_)
        | Value::SemVer(_)
        | Value::SemVerRange(_)
        | Value::Uri(_) => wrapped(value.type_name(), value.to_string().into()),
        Value::Object(object) => tagged(value.type_name(), &object.init_hash()),
        Value::Type(data_type) => types::encode(data_type, &mut Vec::new()),
        Value::Symbol(_) | Value::Iterator(_) | Value::Opaque(_) => value.to_string().into(),
    })
}

/// Undoes [`to_rich_data`]. `parse_type` is asked only for types that are not built in.
pub fn from_rich_data(data: &Value, parse_type: ParseType<'_>) -> Result<Value> {
    if data.any_part(&|part| part.get(TYPE_KEY).is_some()) {
        decode(data, parse_type)
    } else {
        Ok(data.clone())
    }
}

fn decode(data: &Value, parse_type: ParseType<'_>) -> Result<Value> {
    with_stack(|| match data {
        Value::Array(array) => array
            .iter()
            .map(|element| decode(element, parse_type))
            .collect(),
        Value::Hash(hash) => {
            let entries = hash
                .iter()
                .filter(|(key, _)| key.as_str() != Some(TYPE_KEY));
            let entries = entries.map(|(key, value)| Ok((key.clone(), decode(value, parse_type)?)));
            let entries = entries.collect::<Result<Hash>>()?;
            match hash.get_str(TYPE_KEY) {
                Some(tag) => revive(&decode(tag, parse_type)?, &entries, parse_type),
                None => Ok(entries.into()),
            }
        }
        other => Ok(other.clone()),
    })
}

/// The value that a tagged hash stands for. `attributes` are its other entries, decoded.
fn revive(tag: &Value, attributes: &Hash, parse_type: ParseType<'_>) -> Result<Value> {
    let inner = || {
        attributes
            .get_str(VALUE_KEY)
            .ok_or_else(|| error!("rich data of the type {tag} lacks '{VALUE_KEY}'"))
    };
    let data_type = match (tag.as_type(), tag.as_str()) {
        (Some(data_type), _) => data_type.clone(),
        (_, Some("Default")) => return Ok(Value::Default),
        (_, Some("Symbol")) => return Ok(Value::Symbol(inner()?.to_string().into())),
        (_, Some("Hash")) => {
            let pairs = inner()?.as_slice().chunks_exact(2);
            let entries = pairs.map(|pair| (pair[0].clone(), pair[1].clone()));
            return Ok(Value::Hash(entries.collect()));
        }
        (_, Some(name)) if let Some(name) = name.strip_prefix("Pcore::") => {
            return types::decode(name, attributes);
        }
        (_, Some(name)) if let Some(builtin) = Type::builtin(name) => builtin,
        (_, Some(name)) => parse_type(name)?,
        _ => bail!("'{TYPE_KEY}' must name a type, but is {}", tag.described()),
    };
    match data_type.resolved().kind() {
        TypeKind::Object {
            definition: Some(definition),
            ..
        } => Object::from_hash(definition, attributes).map(Value::from),
        _ => data_type.create(std::slice::from_ref(inner()?), parse_type),
    }
}

/// Plain data for readers that know no rich data: everything else becomes its text, and a
/// `Sensitive` stays hidden.
pub fn to_data(value: &Value) -> Value {
    with_stack(|| match value {
        Value::Undef
        | Value::Bool(_)
        | Value::Int(_)
        | Value::BigInt(_)
        | Value::Float(_)
        | Value::Str(_) => value.clone(),
        Value::Array(array) => array.iter().map(to_data).collect(),
        Value::Hash(hash) => Value::Hash(
            hash.iter()
                .map(|(key, value)| (key.to_s().to_string(), to_data(value)))
                .collect(),
        ),
        other => other.to_string().into(),
    })
}
