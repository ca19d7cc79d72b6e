//! The compile's side of the Ruby host.
//!
//! `functions`, `backends`, `templates` and `types` each make the requests for one kind of plugin,
//! all through [`Compiler::ask_ruby`]. While a request runs, `questions` and `catalog` answer what
//! Ruby asks, and `loans` follows what it changes in place. `pool` keeps hosts between compiles,
//! and `type_cache` keeps resource types between processes. `in_process` spares the request where
//! all that a function does is understood.

mod backends;
mod catalog;
mod functions;
mod in_process;
mod loans;
mod misses;
mod pool;
mod questions;
mod templates;
mod type_cache;
mod types;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, Level, Log, Record};
use bunraku_ruby::Request;
use bunraku_ruby::protocol::FromRuby;

pub(crate) use functions::RubyFunction;
pub(crate) use in_process::BackendVisit;
pub(crate) use misses::FileQuestion;
pub(crate) use pool::HostPool;
pub(crate) use type_cache::TypeCache;

use crate::function::Block;
use crate::reuse::Trace;
use crate::unwind::Carrier;
use crate::{Compiler, Environment, Flow, Interruption, Outside, Unwind};

/// What a compile holds of Ruby.
pub(crate) struct RubyState {
    pub lease: pool::Lease,
    /// Set before a request whose result may be reused, and given back after it.
    pub trace: Option<Trace>,
    pub changes: loans::Changes,
    /// How many requests are running, one inside the other.
    pub depth: usize,
    /// The lambdas of the calls that are running in Ruby, which knows each by its place.
    lambdas: Vec<Block>,
    made_calls: templates::MadeCalls,
    backends: backends::Backends,
    /// Whether this compile's Ruby is known to have `File.exists?`.
    has_file_exists: bool,
}

impl RubyState {
    pub fn new(
        environment: Arc<Environment>,
        log: Arc<dyn Log>,
        interruption: Arc<Interruption>,
    ) -> Self {
        Self {
            lease: pool::Lease::new(environment, log, interruption),
            trace: None,
            changes: Default::default(),
            depth: 0,
            lambdas: Vec::new(),
            made_calls: Default::default(),
            backends: Default::default(),
            has_file_exists: false,
        }
    }
}

/// Passes records on, and notes whether any was more than a debug message.
struct WatchedLog {
    inner: Arc<dyn Log>,
    was_used: AtomicBool,
}

impl Log for WatchedLog {
    fn write(&self, record: Record) {
        if record.level != Level::Debug {
            self.was_used.store(true, Ordering::Relaxed);
        }
        self.inner.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        self.inner.enabled(level)
    }
}

impl Compiler {
    /// Makes a request on behalf of `subject`, a plugin or template in `file`, and answers what
    /// Ruby asks meanwhile.
    pub(crate) fn ask_ruby<R: FromRuby>(
        &mut self,
        subject: fmt::Arguments<'_>,
        file: Option<&Path>,
        request: Request<'_>,
    ) -> Flow<R> {
        let in_file = fmt::from_fn(|f| match file {
            Some(file) => write!(f, " ({})", file.display()),
            None => Ok(()),
        });
        let mut trace = self.ruby.trace.take();
        let asked = Instant::now();
        let is_starting = !self.ruby.lease.has_host();
        let host = self.ruby.lease.host(format_args!("{subject}{in_file}"))?;
        if is_starting {
            self.costs
                .add(Outside::Loading, "Ruby".into(), asked.elapsed());
        }
        let (kind, name) = Outside::of(&request);
        let sent = Instant::now();
        let mut answering = Duration::ZERO;
        let log = WatchedLog {
            inner: self.messages.log.clone(),
            was_used: AtomicBool::new(false),
        };
        let mut carrier = Carrier::default();
        self.ruby.depth += 1;
        let result = host.call(request, &log, &mut |question| {
            let received = Instant::now();
            let answer = self.answer_ruby(question, &mut carrier);
            answering += received.elapsed();
            if let Some(trace) = &mut trace {
                trace.note(question, answer.as_ref().ok());
            }
            answer
        });
        self.costs
            .add(kind, name, sent.elapsed().saturating_sub(answering));
        self.ruby.depth -= 1;
        self.note_outside_work();
        // A call that logs must run each time, or its message would be lost.
        self.ruby.trace = if log.was_used.into_inner() {
            None
        } else {
            trace
        };
        match carrier.release(result) {
            Err(Unwind::Error(error)) if error.location().is_none() => {
                Err(blame(error, subject, &in_file).into())
            }
            other => other,
        }
    }
}

/// An error without a place in Ruby, such as the end of the process, still names the plugin's file.
fn blame(error: Diagnostic, subject: fmt::Arguments<'_>, in_file: &dyn fmt::Display) -> Diagnostic {
    if error.labels().is_empty() && error.hints().is_empty() {
        error.context(format_args!("{subject}{in_file}"))
    } else {
        error.context(subject)
    }
}
