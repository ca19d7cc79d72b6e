//! Gives a call the result of an identical earlier one, perhaps from another node's compile, if the
//! setting `pure_functions` names the function.
//!
//! A call is identical if its arguments are, and so is the answer to each question that it put to
//! the compile, such as the value of a variable. A call that changes the compile, logs, or calls a
//! function through it is never kept.
//!
//! `trace` notes the questions while a call runs, and `fingerprint` makes digests of arguments and
//! answers. `results` keeps each call as a chain of steps, whose keys follow from those digests.
//! `validations` has the one program whose verdict is shared without the setting.

mod fingerprint;
mod results;
mod trace;
mod validations;

use std::sync::Arc;

use bunraku_base::{Result, Str};
use bunraku_value::Value;

use fingerprint::{Fingerprint, fingerprint, joined};
pub(crate) use fingerprint::{fresh_copy, fresh_copy_but};
pub use results::CallResults;
use results::Step;
pub(crate) use trace::Trace;
use trace::{Reading, answer_print};

use crate::scope::ScopeId;
use crate::{Compiler, Environment, Flow};

/// Parsing a shorter text again costs too little to be worth the memory.
const SHORTEST_KEPT_TEXT: usize = 8 << 10;

impl Environment {
    /// Nothing unless the function is named as pure, and the environment may be out of date.
    pub(crate) fn results_of(&self, function: &str) -> Option<&Arc<CallResults>> {
        let results = self.options.call_results.as_ref()?;
        (results.functions.contains(function) && !self.follows_code()).then_some(results)
    }

    /// For a native function that depends on its arguments and on the machine, but not on the
    /// environment.
    pub(crate) fn reusing_native(
        &self,
        function: &str,
        arguments: &[Value],
        run: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let Some(results) = self.results_of(function) else {
            return run();
        };
        let Some((key, _)) = fingerprint(&[function.into(), arguments.to_vec().into()]) else {
            return run();
        };
        if let Some(Step::Give(result)) = results.step(&key) {
            return Ok(fresh_copy(&result));
        }
        let result = run()?;
        results.record(key, Vec::new(), &result);
        Ok(result)
    }

    /// What `parse` makes of a file's text. `name` stands for the file and for the way in which it
    /// is parsed.
    pub fn parse_once(
        &self,
        name: &str,
        text: &str,
        parse: impl FnOnce(&str) -> Option<Value>,
    ) -> Option<Value> {
        if text.len() < SHORTEST_KEPT_TEXT {
            return parse(text);
        }
        let data_files = &self.heritage.data_files;
        let value = match data_files.get(name) {
            Some((known, value)) if known == text => value,
            _ => {
                let value = parse(text)?;
                data_files.replace(name.into(), (text.into(), value.clone()));
                value
            }
        };
        Some(fresh_copy(&value))
    }
}

impl Compiler {
    /// `run` makes one request of Ruby, whose whole input is what `input` gives.
    pub(crate) fn reusing_ruby(
        &mut self,
        function: &Str,
        input: impl FnOnce(&Self) -> Value,
        run: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let Some(results) = self.environment.results_of(function).cloned() else {
            return run(self);
        };
        let caller = self.scopes.current_id();
        let call = [
            self.environment.serial.into(),
            function.into(),
            // From the top scope, a question about the caller looks like one about the top scope.
            (caller == ScopeId::TOP).into(),
            input(self),
        ];
        let Some((key, _)) = fingerprint(&call) else {
            return run(self);
        };
        if let Some(result) = self.replay(&results, key) {
            return Ok(result);
        }
        self.ruby.trace = Some(Trace::new(caller, key));
        let result = run(self);
        let steps = self.ruby.trace.take().and_then(|trace| trace.steps);
        let result = result?;
        if let Some(steps) = steps {
            results.record(key, steps, &result);
        }
        Ok(result)
    }

    /// Follows a kept chain from `key`, with this compile's answers. Nothing if they lead off it.
    fn replay(&mut self, results: &CallResults, mut key: Fingerprint) -> Option<Value> {
        loop {
            let question = match results.step(&key)? {
                Step::Give(result) => return Some(fresh_copy(&result)),
                Step::Ask(reading) => reading.into_question(self.scopes.current_id()),
            };
            let answer = self.answer_without_ruby(&question)?;
            key = joined(&key, &answer_print(&answer)?);
        }
    }
}
