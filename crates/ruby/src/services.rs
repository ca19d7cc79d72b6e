//! What every host answers by itself: our Ruby sources, settings, logging and questions about types.

use bunraku_base::{Diagnostic, Level, Log, Record, Result, error};
use bunraku_catalog::schema::{self, Description, Role};
use bunraku_value::{Hash, Type, TypeKind, Value, hash};
use include_dir::{Dir, include_dir};

use crate::Host;

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/ruby");

pub(crate) const BOOT: &str = include_str!("../ruby/boot.rb");

/// What Ruby needs before it can ask for more.
const FIRST_FEATURES: [&str; 4] = [
    "bunraku/wire",
    "bunraku/failure",
    "bunraku/link",
    "bunraku/loader",
];

fn source(feature: &str) -> Value {
    SOURCES
        .get_file(format!("{feature}.rb"))
        .and_then(|file| file.contents_utf8())
        .into()
}

pub(crate) fn first_sources() -> Vec<Value> {
    FIRST_FEATURES
        .iter()
        .map(|&feature| vec![feature.into(), source(feature)].into())
        .collect()
}

/// Nothing if the question is for the caller.
pub(crate) fn answer(host: &Host, question: &str, arguments: &[Value]) -> Option<Result<Value>> {
    Some(Ok(match (question, arguments) {
        ("source", [Value::Str(feature)]) => source(feature),
        ("setting", [Value::Str(name)]) => (host.setup.settings)(name).into(),
        ("version", []) => bunraku_base::PUPPET_VERSION.into(),
        ("type.instance", [Value::Type(wanted), value]) => wanted.is_instance(value).into(),
        ("type.assignable", [Value::Type(wanted), Value::Type(other)]) => {
            wanted.is_assignable(other).into()
        }
        ("type.resolved", [Value::Type(alias)]) => alias.resolved().clone().into(),
        ("type.mismatch", [Value::Type(wanted), value, subject]) => wanted
            .check(value, subject)
            .err()
            .map(|error| error.message().to_owned())
            .into(),
        ("type.parts", [Value::Type(whole)]) => parts(whole).into(),
        ("type.builtin", [Value::Str(name)]) => Type::builtin(name).into(),
        ("type.parameterize", [Value::Type(base), rest @ ..]) => {
            return Some(base.parameterize(rest).map(Value::from));
        }
        ("type.create", [Value::Type(wanted), rest @ ..]) => return Some(create(wanted, rest)),
        ("type.of", [value, Value::Bool(true)]) => Type::detailed(value).into(),
        ("type.of", [value, _]) => Type::reduced(value).into(),
        ("type.generalize", [Value::Type(specific)]) => specific.generalized().into(),
        ("type.native", [Value::Str(name)]) => schema::describe(name).map(native_type).into(),
        ("shown", [Value::Symbol(name)]) => Value::from(name).code().to_string().into(),
        ("shown", [value]) => value.code().to_string().into(),
        ("rich_data", [value]) => bunraku_value::rich::to_rich_data(value),
        _ => return None,
    }))
}

/// A built-in resource type's attributes, each with its role, and its providers.
fn native_type(description: &Description) -> Value {
    let role = |role| match role {
        Role::Namevar => "namevar",
        Role::Property => "property",
        Role::Parameter => "parameter",
    };
    let attributes = description
        .attributes
        .iter()
        .map(|each| Value::from_iter([each.name, role(each.role)]));
    vec![
        attributes.collect(),
        description.providers.iter().copied().collect(),
    ]
    .into()
}

/// A type's parameters, by the names of the methods that give them in Ruby.
fn parts(whole: &Type) -> Hash {
    let types = |types: &[Type]| types.iter().cloned().collect::<Value>();
    match whole.resolved().kind() {
        TypeKind::Enum { values, .. } => hash! { "values" => values.iter().collect::<Value>() },
        TypeKind::Pattern(patterns) => {
            hash! { "patterns" => patterns.iter().map(|each| Type::new(TypeKind::Regexp(Some(each.clone())))).collect::<Value>() }
        }
        TypeKind::Regexp(Some(regex)) => {
            hash! { "regexp" => regex.clone(), "pattern" => regex.source() }
        }
        TypeKind::Integer(bounds) => hash! { "from" => bounds.min, "to" => bounds.max },
        TypeKind::Float(bounds) => hash! { "from" => bounds.min, "to" => bounds.max },
        TypeKind::Variant(members) => hash! { "types" => types(members) },
        TypeKind::Tuple(tuple) => hash! { "types" => types(&tuple.types) },
        TypeKind::Array { element, .. } => hash! { "element_type" => element.clone() },
        TypeKind::Hash { key, value, .. } => {
            hash! { "key_type" => key.clone(), "value_type" => value.clone() }
        }
        TypeKind::Optional(inner) => {
            hash! { "type" => inner.clone(), "optional_type" => inner.clone() }
        }
        TypeKind::NotUndef(inner) | TypeKind::Type(inner) | TypeKind::Sensitive(inner) => {
            hash! { "type" => inner.clone() }
        }
        _ => Hash::default(),
    }
}

pub(crate) fn create(wanted: &Type, arguments: &[Value]) -> Result<Value> {
    wanted.create(arguments, &mut |text| {
        Type::builtin(text).ok_or_else(|| error!("unknown type '{text}'"))
    })
}

/// The level, the message and who speaks.
pub(crate) fn log(fields: &[Value], log: &dyn Log) {
    let text = |index: usize| fields.get(index).map(Value::to_string).unwrap_or_default();
    let level = Level::from_name(&text(0)).unwrap_or(Level::Notice);
    if log.enabled(level) {
        log.write(Record {
            source: text(2).into(),
            ..Record::new(level, Diagnostic::new(text(1)))
        });
    }
}
