//! The compile's side of the Ruby host.

mod catalog;
mod functions;
mod mutation;
mod questions;
mod templates;
mod types;

use std::path::Path;
use std::sync::{Arc, PoisonError};

use bunraku_base::{Diagnostic, Result};
use bunraku_ruby::{Host, Setup};
use bunraku_value::Value;

pub(crate) use functions::RubyFunction;

use crate::function::Block;
use crate::{Compiler, Environment};

/// What a compile holds of Ruby.
#[derive(Default)]
pub(crate) struct RubyState {
    host: Option<Arc<Host>>,
    /// The lambdas of the calls that are running in Ruby.
    lambdas: Vec<Block>,
    /// The arrays and hashes that the running calls may change, by their identity.
    lent: bunraku_base::Map<usize, Value>,
    depth: usize,
    /// Calls that a template made in process before it fell back to Ruby, with their results.
    made_calls: std::collections::VecDeque<(bunraku_base::Str, Value)>,
    /// The lookup contexts that Ruby has been told of.
    contexts: bunraku_base::Set<u64>,
}

impl Environment {
    /// How to start a host for this environment's plugins.
    pub fn ruby_setup(&self) -> Setup {
        let settings = self.options.settings.clone();
        let own_library = self.options.folder.join("lib");
        Setup {
            program: self.options.ruby.clone(),
            timeout: self.options.plugin_timeout,
            environment: self.name().clone(),
            modules: self.modules().iter().map(|(name, root)| (name.clone(), root.to_owned())).collect(),
            libraries: self.options.libraries.iter().cloned().chain([own_library]).collect(),
            settings: Arc::new(move |name| settings.get(name)),
        }
    }
}

impl Compiler {
    /// The host of this compile: one that an earlier compile left, or a new one.
    pub fn ruby_host(&mut self, purpose: std::fmt::Arguments<'_>) -> Result<Arc<Host>> {
        if let Some(host) = &self.ruby.host {
            return Ok(host.clone());
        }
        let idle = self.environment.idle_hosts.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let host = idle.map_or_else(
            || Host::start(self.environment.ruby_setup(), &purpose.to_string(), &*self.log).map(Arc::new),
            Ok,
        )?;
        Ok(self.ruby.host.insert(host).clone())
    }

    /// Makes a request on behalf of `subject`, a plugin or template in `file`, and answers what Ruby asks meanwhile.
    fn ask_ruby(
        &mut self,
        subject: std::fmt::Arguments<'_>,
        file: Option<&Path>,
        request: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        let in_file = std::fmt::from_fn(|f| file.map_or(Ok(()), |file| write!(f, " ({})", file.display())));
        let host = self.ruby_host(format_args!("{subject}{in_file}"))?;
        let log = self.log.clone();
        self.ruby.depth += 1;
        let result =
            host.call(request, arguments, &*log, &mut |question, arguments| self.answer_ruby(question, arguments));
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
fn blame(error: Diagnostic, subject: std::fmt::Arguments<'_>, in_file: &dyn std::fmt::Display) -> Diagnostic {
    match error.message() {
        message if message.contains(" needs Ruby") => error,
        _ if error.labels().is_empty() && error.hints().is_empty() => error.context(format_args!("{subject}{in_file}")),
        _ => error.context(subject),
    }
}

/// The host goes back to the environment, for the next compile.
impl Drop for Compiler {
    fn drop(&mut self) {
        let Some(host) = self.ruby.host.take().filter(|host| host.is_fit()) else { return };
        if host.call("process.end_work", &[], &*self.log, &mut |_, _| Ok(Value::Undef)).is_ok() {
            self.environment.idle_hosts.lock().unwrap_or_else(PoisonError::into_inner).push(host);
        }
    }
}

fn path_value(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}
