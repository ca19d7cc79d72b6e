//! The compile's side of the Ruby host.

mod backends;
mod catalog;
mod functions;
mod mutation;
mod questions;
mod templates;
mod type_cache;
mod types;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};

use bunraku_base::{Diagnostic, Level, Log, Record, Result, Set, Str};
use bunraku_ruby::{Host, Setup};
use bunraku_value::Value;

pub(crate) use functions::RubyFunction;
pub(crate) use mutation::identity;
pub(crate) use type_cache::TypeCache;

use crate::function::Block;
use crate::reuse::Trace;
use crate::{Compiler, Environment};

/// A host that passes from one compile to the next.
pub(crate) struct PooledHost {
    host: Arc<Host>,
    /// The functions that have run in it, if results are reused.
    has_run: Set<Str>,
}

/// Tells whether anything was logged.
struct WatchedLog<'a>(&'a dyn Log, AtomicBool);

impl Log for WatchedLog<'_> {
    fn write(&self, record: Record) {
        self.1
            .fetch_or(record.level != Level::Debug, Ordering::Relaxed);
        self.0.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        self.0.enabled(level)
    }
}

/// What a compile holds of Ruby.
#[derive(Default)]
pub(crate) struct RubyState {
    host: Option<PooledHost>,
    /// Set before a request whose result may be reused, and given back after it.
    pub trace: Option<Trace>,
    /// The backends that have asked a question, whose answer may be in the cache of a context.
    curious_backends: Set<Str>,
    questions: usize,
    /// The lambdas of the calls that are running in Ruby.
    lambdas: Vec<Block>,
    /// The arrays and hashes that the running calls may change, by their identity.
    lent: bunraku_base::Map<usize, Value>,
    depth: usize,
    /// Calls that a template made in process before it fell back to Ruby, with their results.
    made_calls: std::collections::VecDeque<(Str, Value)>,
    /// The lookup contexts that Ruby has been told of.
    contexts: Set<u64>,
}

impl Environment {
    /// The folders of plugins that come before those of the modules.
    fn own_libraries(&self) -> impl Iterator<Item = PathBuf> {
        self.options
            .libraries
            .iter()
            .cloned()
            .chain([self.options.folder.join("lib")])
    }

    /// How to start a host for this environment's plugins.
    pub fn ruby_setup(&self) -> Setup {
        let settings = self.options.settings.clone();
        Setup {
            program: self.options.ruby.clone(),
            timeout: self.options.plugin_timeout,
            environment: self.name().clone(),
            modules: self
                .modules()
                .iter()
                .map(|(name, root)| (name.clone(), root.to_owned()))
                .collect(),
            libraries: self.own_libraries().collect(),
            settings: Arc::new(move |name| settings.get(name)),
        }
    }
}

impl Compiler {
    /// The host of this compile: one that an earlier compile left, or a new one.
    pub fn ruby_host(&mut self, purpose: std::fmt::Arguments<'_>) -> Result<Arc<Host>> {
        if let Some(pooled) = self.started_host() {
            return Ok(pooled.host.clone());
        }
        let host = Arc::new(Host::start(
            self.environment.ruby_setup(),
            &purpose.to_string(),
            &*self.log,
        )?);
        if self.environment.copies().is_some() {
            host.call("process.watch_paths", &[], &*self.log, &mut |_, _| {
                Ok(Value::Undef)
            })?;
        }
        self.environment.load_spared_types(&host, &*self.log)?;
        Ok(self
            .ruby
            .host
            .insert(PooledHost {
                host,
                has_run: Set::default(),
            })
            .host
            .clone())
    }

    fn started_host(&mut self) -> Option<&mut PooledHost> {
        if self.ruby.host.is_none() {
            let mut idle = self
                .environment
                .idle_hosts
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            self.ruby.host = std::iter::from_fn(|| idle.pop()).find(|pooled| pooled.host.is_fit());
        }
        self.ruby.host.as_mut()
    }

    pub(crate) fn has_run_in_host(&mut self, function: &str) -> bool {
        self.started_host()
            .is_some_and(|pooled| pooled.has_run.contains(function))
    }

    pub(crate) fn note_run_in_host(&mut self, function: &Str) {
        self.ruby
            .host
            .iter_mut()
            .for_each(|pooled| _ = pooled.has_run.insert(function.clone()));
    }

    /// The answer that Ruby would get. Nothing if it would get an error.
    pub(crate) fn answer_without_ruby(
        &mut self,
        question: &str,
        arguments: &[Value],
    ) -> Option<Value> {
        let answer = self.answer_ruby(question, arguments).ok();
        self.jump = None;
        if self.ruby.depth == 0 {
            self.ruby.lent.clear();
        }
        answer
    }

    fn note_reached(&self, arguments: &[Value]) -> Value {
        if let (Some(copies), [function, kind, path]) = (self.environment.copies(), arguments) {
            copies.note_reached(
                &self.environment,
                function.as_str(),
                &kind.to_string(),
                &path.to_string(),
            );
        }
        Value::Undef
    }

    /// Makes a request on behalf of `subject`, a plugin or template in `file`, and answers what Ruby asks meanwhile.
    fn ask_ruby(
        &mut self,
        subject: std::fmt::Arguments<'_>,
        file: Option<&Path>,
        request: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        let in_file =
            std::fmt::from_fn(|f| file.map_or(Ok(()), |file| write!(f, " ({})", file.display())));
        let mut trace = self.ruby.trace.take();
        let host = self.ruby_host(format_args!("{subject}{in_file}"))?;
        let log = self.log.clone();
        let log = WatchedLog(&*log, AtomicBool::new(false));
        self.ruby.depth += 1;
        let result = host.call(request, arguments, &log, &mut |question, arguments| {
            if question == "reached" {
                return Ok(self.note_reached(arguments));
            }
            self.ruby.questions += 1;
            let answer = self.answer_ruby(question, arguments);
            trace
                .iter_mut()
                .for_each(|trace| trace.note(question, arguments, answer.as_ref().ok()));
            answer
        });
        self.ruby.trace = trace.filter(|_| !log.1.load(Ordering::Relaxed));
        self.ruby.depth -= 1;
        if self.ruby.depth == 0 {
            self.ruby.lent.clear();
        }
        match result {
            Ok(value) => {
                // Ruby rescued whatever was on its way out.
                self.jump = None;
                Ok(value)
            }
            Err(error) if error.location().is_some() || self.jump.is_some() => Err(error),
            Err(error) => Err(blame(error, subject, &in_file)),
        }
    }
}

/// An error without a place in Ruby, such as the end of the process, still names the plugin's file.
fn blame(
    error: Diagnostic,
    subject: std::fmt::Arguments<'_>,
    in_file: &dyn std::fmt::Display,
) -> Diagnostic {
    if error.labels().is_empty() && error.hints().is_empty() {
        error.context(format_args!("{subject}{in_file}"))
    } else {
        error.context(subject)
    }
}

/// The host goes back to the environment, for the next compile.
impl Drop for Compiler {
    fn drop(&mut self) {
        let Some(pooled) = self.ruby.host.take().filter(|pooled| pooled.host.is_fit()) else {
            return;
        };
        if pooled
            .host
            .call("process.end_work", &[], &*self.log, &mut |_, _| {
                Ok(Value::Undef)
            })
            .is_ok()
        {
            self.environment
                .idle_hosts
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(pooled);
        }
    }
}

fn path_value(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}
