//! Gives a call the result of an identical earlier one, perhaps from another node's compile.
//!
//! A call is identical if its arguments are, and so is the answer to each question that it put to the compile, such as
//! the value of a variable. A call that changes the compile, logs, or calls a function through it is never kept.

mod fingerprint;
mod results;

use std::cell::Cell;
use std::sync::Arc;

use bunraku_base::{Map, Result, Str};
use bunraku_value::Value;

use fingerprint::{Fingerprint, fingerprint, fresh_copy};
use results::Step;
pub use results::{CallResults, Purity};

use crate::Compiler;
use crate::scope::ScopeId;

/// The questions whose answers change nothing.
const READING_QUESTIONS: [&str; 7] = [
    "scope.variable",
    "scope.exists",
    "scope.source",
    "fact",
    "function.exists",
    "function.choose",
    "lookup.interpolate",
];

#[derive(Clone, PartialEq)]
pub(crate) struct Question {
    name: Str,
    /// For a question about a scope: whether that is the caller's, and not the top scope.
    is_of_caller: Option<bool>,
    arguments: Vec<Value>,
}

/// What a running call has asked so far.
pub(crate) struct Trace {
    caller: ScopeId,
    /// The digest of all its input so far. Nothing once it has done what can't be repeated.
    key: Option<Fingerprint>,
    steps: Vec<(Fingerprint, Question, usize)>,
}

impl Trace {
    pub fn note(&mut self, name: &str, arguments: &[Value], answer: Option<&Value>) {
        // A type's name means the same throughout an environment.
        if name != "type.parse" {
            self.key = self.key.and_then(|key| self.extend(key, name, arguments, answer?));
        }
    }

    fn extend(&mut self, key: Fingerprint, name: &str, arguments: &[Value], answer: &Value) -> Option<Fingerprint> {
        let (is_of_caller, arguments) = match arguments {
            _ if !READING_QUESTIONS.contains(&name) => return None,
            _ if !name.starts_with("scope.") => (None, arguments),
            [Value::Int(id), rest @ ..] if *id == i64::from(self.caller.0) => (Some(true), rest),
            [Value::Int(id), rest @ ..] if *id == i64::from(ScopeId::TOP.0) => (Some(false), rest),
            _ => return None,
        };
        let (_, size) = fingerprint(&key, arguments)?;
        self.steps.push((key, Question { name: name.into(), is_of_caller, arguments: arguments.to_vec() }, size));
        after_answer(&key, name, answer)
    }
}

fn after_answer(key: &Fingerprint, question: &str, answer: &Value) -> Option<Fingerprint> {
    // A variable comes after the number under which it is lent.
    let answer = if question == "scope.variable" { answer.as_slice().get(1..)? } else { std::slice::from_ref(answer) };
    Some(fingerprint(key, answer)?.0)
}

/// A Ruby function or Hiera backend, for [`Compiler::reusing_ruby`].
pub(crate) struct Plugin<'a> {
    pub name: &'a Str,
    pub may_have_state: &'a dyn Fn() -> bool,
}

/// One compile's part in it.
#[derive(Default)]
pub(crate) struct ReuseState {
    is_forgone: bool,
    has_reused: Cell<bool>,
}

impl Compiler {
    /// Makes every call of this compile run.
    pub fn forgo_reuse(&mut self) {
        self.reuse.is_forgone = true;
    }

    pub fn has_reused_results(&self) -> bool {
        self.reuse.has_reused.get()
    }

    fn results_for(&self, function: &str) -> Option<Arc<CallResults>> {
        let results = self.environment.options.call_results.as_ref().filter(|_| !self.reuse.is_forgone)?;
        match &results.purity {
            Purity::Named(names) if !names.contains(function) => None,
            _ => Some(results.clone()),
        }
    }

    /// For a native function that depends on its arguments and on the machine, but not on the environment.
    pub fn reusing(&self, function: &str, arguments: &[Value], run: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let Some(results) = self.results_for(function) else { return run() };
        let Some((key, _)) = fingerprint(&[0; 32], &[function.into(), arguments.to_vec().into()]) else { return run() };
        let step = match results.step(&key) {
            Some(step) => {
                self.reuse.has_reused.set(true);
                step
            }
            None => {
                let result = run()?;
                let Some((print, size)) = fingerprint(&key, std::slice::from_ref(&result)) else { return Ok(result) };
                results.keep(key, Step::Give { result, print, is_confirmed: true }, size, false)
            }
        };
        let Step::Give { result, .. } = step else { return Ok(Value::Undef) };
        Ok(fresh_copy(&result, &mut Map::default()))
    }

    /// `run` makes one request of Ruby, whose whole input is what `input` gives.
    pub(crate) fn reusing_ruby(
        &mut self,
        plugin: &Plugin<'_>,
        input: impl FnOnce() -> Value,
        run: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let Some(results) = self.results_for(plugin.name) else { return run(self) };
        let is_vouched = matches!(results.purity, Purity::Named(_));
        if !is_vouched && ((plugin.may_have_state)() || results.is_unsteady(plugin.name)) {
            return run(self);
        }
        // From the top scope, a question about the caller can't be told from one about the top scope.
        let whole = [self.environment.serial.into(), plugin.name.into(), (self.scope == ScopeId::TOP).into(), input()];
        let Some((key, _)) = fingerprint(&[0; 32], &whole) else { return run(self) };
        // What a plugin does to its process, such as patching a class, must happen in each process.
        if (is_vouched || self.has_run_in_host(plugin.name))
            && let Some(result) = self.replay(&results, key)
        {
            self.reuse.has_reused.set(true);
            return Ok(result);
        }
        self.ruby.trace = Some(Trace { caller: self.scope, key: Some(key), steps: Vec::new() });
        let result = run(self);
        let trace = self.ruby.trace.take();
        let result = result?;
        self.note_run_in_host(plugin.name);
        // A function that gives nothing is called for its effect.
        if let Some(trace) = trace.filter(|_| is_vouched || !result.is_undef()) {
            record(&results, plugin.name, trace, &result, is_vouched);
        }
        Ok(result)
    }

    fn replay(&mut self, results: &CallResults, mut key: Fingerprint) -> Option<Value> {
        loop {
            let question = match results.step(&key)? {
                Step::Give { result, is_confirmed, .. } => {
                    return is_confirmed.then(|| fresh_copy(&result, &mut Map::default()));
                }
                Step::Ask(question) => question,
            };
            let scope = question.is_of_caller.map(|is_of_caller| if is_of_caller { self.scope } else { ScopeId::TOP });
            let arguments: Vec<_> = scope.map(|scope| scope.0.into()).into_iter().chain(question.arguments).collect();
            key = after_answer(&key, &question.name, &self.answer_without_ruby(&question.name, &arguments)?)?;
        }
    }
}

fn record(results: &CallResults, function: &str, trace: Trace, result: &Value, is_vouched: bool) -> Option<()> {
    let end = trace.key?;
    let (print, size) = fingerprint(&end, std::slice::from_ref(result))?;
    let mut agrees = true;
    for (key, question, size) in trace.steps {
        let kept = results.keep(key, Step::Ask(question.clone()), size, false);
        agrees &= matches!(kept, Step::Ask(earlier) if earlier == question);
    }
    let earlier = results.step(&end);
    agrees &= earlier.as_ref().is_none_or(|step| matches!(step, Step::Give { print: same, .. } if *same == print));
    if agrees {
        let is_confirmed = is_vouched || earlier.is_some();
        results.keep(end, Step::Give { result: result.clone(), print, is_confirmed }, size, true);
    } else {
        results.distrust(function);
    }
    Some(())
}

/// Whether Ruby code names an instance, class or global variable, or asks for a cache, outside whole-line comments.
pub(crate) fn may_have_state(code: &str) -> bool {
    let is_variable = |pair: &[u8]| matches!(pair, [b'@' | b'$', b'a'..=b'z' | b'_']);
    let lines = code.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.into_iter().any(|line| line.as_bytes().windows(2).any(is_variable) || line.contains("cache_param"))
}
