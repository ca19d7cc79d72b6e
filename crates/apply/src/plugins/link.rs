//! Calls to the Ruby host in a resource's name, and the form in which a resource goes there.

use std::collections::BTreeMap;

use bunraku_base::{Diagnostic, Level, Log, Map, Record, Result, Str};
use bunraku_ruby::protocol::{
    DeclaredResource, FromRuby, ResourceSummary, RunQuestion, Step, Topic,
};
use bunraku_ruby::{Host, Request};
use bunraku_value::Value;
use parking_lot::Mutex;

use super::{ParseType, questions};
use crate::{Context, Declaration, Functions};

/// The host of one run.
pub struct Link {
    pub host: Host,
    pub parse_type: ParseType,
    /// How many resources the run had when Ruby listed them, unless it has forgotten that.
    pub listed: Mutex<Option<usize>>,
    ahead: Mutex<Ahead>,
}

type Autorelations = Vec<(Str, Str)>;

/// Before the run, Ruby does each step for all its resources in one go.
#[derive(Default)]
struct Ahead {
    /// By the resource's index in the run.
    built: Map<usize, Result<ResourceSummary>>,
    /// The handle of each resource that is yet to be related, by its index.
    unrelated: BTreeMap<usize, i64>,
    /// By the resource's handle.
    related: Map<i64, Result<Autorelations>>,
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
    pub fn new(host: Host, parse_type: ParseType) -> Self {
        Self {
            host,
            parse_type,
            listed: Mutex::default(),
            ahead: Mutex::default(),
        }
    }

    pub fn call<R: FromRuby>(&self, request: Request<'_>, cx: &Context) -> Result<R> {
        self.outdate_listing(cx)?;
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
        self.outdate_listing(cx)?;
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

    pub fn build_all(&self, indexes: &[usize], cx: &Context) -> Result<()> {
        let request =
            |index| Request::BuildResource(description(&cx.resources.all()[index], Some(index)));
        let built = self.call_each(indexes, request, cx)?;
        self.ahead.lock().built = indexes.iter().copied().zip(built).collect();
        Ok(())
    }

    /// `index` is the resource's place in the run, if it has one.
    pub fn build(
        &self,
        declared: &Declaration,
        index: Option<usize>,
        cx: &Context,
    ) -> Result<ResourceSummary> {
        let built = index.and_then(|index| self.ahead.lock().built.remove(&index));
        let summary = match built {
            Some(built) => built?,
            None => self.call(Request::BuildResource(description(declared, index)), cx)?,
        };
        if let Some(index) = index {
            self.ahead.lock().unrelated.insert(index, summary.handle);
        }
        Ok(summary)
    }

    /// Each metaparameter, with the other's reference.
    pub fn autorelations(&self, handle: i64, cx: &Context) -> Result<Autorelations> {
        let handles = std::mem::take(&mut self.ahead.lock().unrelated);
        let indexes = Vec::from_iter(handles.keys().copied());
        let request = |index| Request::Step {
            handle: handles[&index],
            step: Step::Autorelations,
        };
        let related = self.call_each(&indexes, request, cx)?;
        self.ahead
            .lock()
            .related
            .extend(handles.into_values().zip(related));
        let known = self.ahead.lock().related.remove(&handle);
        known.unwrap_or_else(|| self.step(handle, Step::Autorelations, cx))
    }

    /// One request in the name of each of these resources.
    fn call_each<'r, R: FromRuby>(
        &self,
        indexes: &[usize],
        request: impl Fn(usize) -> Request<'r>,
        cx: &Context,
    ) -> Result<Vec<Result<R>>> {
        let mut results = Vec::new();
        if indexes.is_empty() {
            return Ok(results);
        }
        self.outdate_listing(cx)?;
        let requests = indexes.iter().copied().map(request);
        self.host
            .call_each(requests, cx.services.log, |position, reply| {
                let cx = cx.about(Some(indexes[position]));
                results.push(reply.take(&RedactingLog(cx), &mut |question| {
                    Ok(questions::answer(self, question, &cx)?)
                }));
            })?;
        Ok(results)
    }

    /// Ruby keeps its list of the run's resources until the run has more.
    fn outdate_listing(&self, cx: &Context) -> Result<()> {
        let count = cx.resources.all().len();
        let outdated = self.listed.lock().take_if(|listed| *listed != count);
        if outdated.is_none() {
            return Ok(());
        }
        self.host
            .call_alone(Request::ForgetListing, cx.services.log)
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
    value.rebuilt(&|part| match part {
        Value::Symbol(name) => name.into(),
        Value::Type(_) => part.to_s().to_string().into(),
        other => other.clone(),
    })
}
