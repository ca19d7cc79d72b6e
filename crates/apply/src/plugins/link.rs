//! Calls to the Ruby host in a resource's name.

use bunraku_base::{Diagnostic, Level, Log, Record, Result, Str, with_stack};
use bunraku_ruby::Host;
use bunraku_value::{Hash, Value, hash};

use super::{ParseType, questions};
use crate::{Context, Declaration};

pub struct Link {
    pub host: Host,
    pub parse_type: ParseType,
}

/// What a plugin logs passes through the resource's redaction.
struct Voice<'a>(Context<'a>);

impl Log for Voice<'_> {
    fn write(&self, record: Record) {
        match self.0.declaration() {
            Some(declared) if record.source.is_empty() => {
                self.0.services.log.write(Record::new(
                    record.level,
                    Diagnostic::new(declared.redact(record.diagnostic.to_string())),
                ));
            }
            _ => self.0.report(record.level, record.diagnostic),
        }
    }

    fn enabled(&self, level: Level) -> bool {
        self.0.services.log.enabled(level)
    }
}

impl Link {
    pub fn call(&self, request: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
        self.host.call(
            request,
            arguments,
            &Voice(*cx),
            &mut |question, arguments| Ok(questions::answer(self, question, arguments, cx)?),
        )
    }

    /// A method of `Bunraku::Applied`.
    pub fn step(
        &self,
        handle: i64,
        method: &str,
        arguments: &[Value],
        cx: &Context,
    ) -> Result<Value> {
        Ok(from_ruby(&self.call(
            "resources.step",
            &[&[handle.into(), method.into()], arguments].concat(),
            cx,
        )?))
    }
}

/// As `Bunraku::Catalog` reads it.
pub fn description(declared: &Declaration, index: Option<usize>) -> Value {
    let location = declared.location();
    let parameters = declared
        .parameters
        .iter()
        .filter(|(_, value)| !value.is_undef())
        .map(|(name, value)| (name, value.clone()));
    hash! {
        "type" => &declared.reference.type_name,
        "title" => declared.title(),
        "parameters" => parameters.collect::<Hash>(),
        "sensitive_parameters" => declared.sensitive.iter().collect::<Value>(),
        "tags" => declared.tags.iter().collect::<Value>(),
        "file" => location.as_ref().and_then(|location| location.file()),
        "line" => location.as_ref().map(|location| location.line()),
        "incomplete" => !declared.is_complete(),
        "handle" => declared.handle,
        "index" => index,
    }
    .into()
}

/// With symbols and references as strings, as in a catalog.
pub fn from_ruby(value: &Value) -> Value {
    with_stack(|| match value {
        Value::Symbol(name) => name.into(),
        Value::Type(_) => value.to_s().to_string().into(),
        Value::Array(elements) => elements.iter().map(from_ruby).collect(),
        Value::Hash(entries) => entries
            .iter()
            .map(|(key, value)| (from_ruby(key), from_ruby(value)))
            .collect::<Hash>()
            .into(),
        other => other.clone(),
    })
}

pub fn text(data: &Value, key: &str) -> Option<Str> {
    data.get(key).and_then(Value::as_str).map(Str::from)
}

pub fn flag(data: &Value, key: &str) -> bool {
    data.get(key).is_some_and(Value::is_truthy)
}

pub fn texts(list: Option<&Value>) -> Vec<Str> {
    list.into_iter()
        .flat_map(Value::as_slice)
        .filter_map(Value::as_str)
        .map(Str::from)
        .collect()
}
