//! Calls to the Ruby host in a resource's name, and the form in which a resource goes there.

use bunraku_base::{Diagnostic, Level, Log, Record, Result, with_stack};
use bunraku_ruby::protocol::{DeclaredResource, FromRuby, RunQuestion, Step, Topic};
use bunraku_ruby::{Host, Request};
use bunraku_value::{Hash, Value};

use super::{ParseType, questions};
use crate::{Context, Declaration, Functions};

/// The host of one run.
pub struct Link {
    pub host: Host,
    pub parse_type: ParseType,
}

/// What a plugin logs passes through the resource's redaction.
struct RedactingLog<'a>(Context<'a>);

impl Log for RedactingLog<'_> {
    fn write(&self, record: Record) {
        match self.0.declaration() {
            Some(declared) if record.source.is_empty() => {
                let text = declared.redact(record.diagnostic.to_string());
                self.0
                    .services
                    .log
                    .write(Record::new(record.level, Diagnostic::new(text)));
            }
            _ => self.0.report(record.level, record.diagnostic),
        }
    }

    fn enabled(&self, level: Level) -> bool {
        self.0.services.log.enabled(level)
    }
}

impl Link {
    pub fn call<R: FromRuby>(&self, request: Request<'_>, cx: &Context) -> Result<R> {
        self.host
            .call(request, &RedactingLog(*cx), &mut |question| {
                Ok(questions::answer(self, question, cx)?)
            })
    }

    /// As [`Self::call`], and the plugin may resolve deferred values.
    pub fn call_resolving<R: FromRuby>(
        &self,
        request: Request<'_>,
        functions: &mut dyn Functions,
        cx: &Context,
    ) -> Result<R> {
        self.host
            .call(request, &RedactingLog(*cx), &mut |question| {
                Ok(match &question.topic {
                    Topic::Run(RunQuestion::Resolve { index, name }) => {
                        questions::resolve(*index, name, functions, cx)?
                    }
                    _ => questions::answer(self, question, cx)?,
                })
            })
    }

    /// One step in applying the resource that Ruby knows by `handle`.
    pub fn step<R: FromRuby>(&self, handle: i64, step: Step<'_>, cx: &Context) -> Result<R> {
        self.call(Request::Step { handle, step }, cx)
    }
}

/// `index` is the resource's place in the run, if it has one.
pub fn description(declared: &Declaration, index: Option<usize>) -> DeclaredResource {
    let parameters = declared
        .parameters
        .iter()
        .filter(|(_, value)| !value.is_undef())
        .map(|(name, value)| (name, value.clone()));
    DeclaredResource {
        reference: declared.reference.clone(),
        parameters: parameters.collect(),
        sensitive_parameters: declared.sensitive.clone(),
        tags: declared.tags.clone(),
        location: declared.location(),
        deferred: declared
            .deferred
            .iter()
            .map(|(name, _)| name.clone())
            .collect(),
        container: None,
        handle: declared.handle,
        index,
    }
}

/// With symbols and references as strings, as in a catalog.
pub fn as_in_catalog(value: &Value) -> Value {
    with_stack(|| match value {
        Value::Symbol(name) => name.into(),
        Value::Type(_) => value.to_s().to_string().into(),
        Value::Array(elements) => elements.iter().map(as_in_catalog).collect(),
        Value::Hash(entries) => entries
            .iter()
            .map(|(key, value)| (as_in_catalog(key), as_in_catalog(value)))
            .collect::<Hash>()
            .into(),
        other => other.clone(),
    })
}
