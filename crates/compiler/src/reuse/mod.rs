//! Gives a call the result of an identical earlier one, perhaps from another node's compile.
//!
//! A call is identical if its arguments are, and so is the answer to each question that it put to
//! the compile, such as the value of a variable. A call that changes the compile, logs, or calls a
//! function through it is never kept.
//!
//! `trace` notes the questions while a call runs, and `fingerprint` makes digests of arguments and
//! answers. `results` keeps each call as a chain of steps, whose keys follow from those digests.
//! `copies` says when a result from one version of a site holds for another.

mod copies;
mod fingerprint;
mod purity;
mod results;
mod trace;

use std::sync::Arc;

use bunraku_base::{Result, Str};
use bunraku_ruby::protocol::Reach;
use bunraku_value::Value;

pub(crate) use copies::Copies;
use fingerprint::{Fingerprint, fingerprint, fresh_copy, joined};
pub use purity::Purity;
pub(crate) use purity::may_have_state;
pub use results::CallResults;
use results::Step;
pub(crate) use trace::Trace;
use trace::{Reading, answer_print};

use crate::scope::ScopeId;
use crate::{Compiler, Environment, Flow};

/// Parsing a shorter text again costs too little to be worth the memory.
const SHORTEST_KEPT_TEXT: usize = 8 << 10;

/// A Ruby function or Hiera backend, for [`Compiler::reusing_ruby`].
pub(crate) struct Plugin<'a> {
    pub name: &'a Str,
    pub may_have_state: &'a dyn Fn() -> bool,
}

/// Where the result of one call is kept.
#[derive(Clone, Copy)]
pub(crate) struct Keys {
    /// For both copies of the code, if there are two.
    of_copies: Option<Fingerprint>,
    /// For this environment alone.
    own: Fingerprint,
}

impl Keys {
    fn each(self) -> impl Iterator<Item = Fingerprint> {
        self.of_copies.into_iter().chain([self.own])
    }
}

/// How one plugin's results are shared.
pub(crate) struct Sharing<'a> {
    function: &'a Str,
    environment: Arc<Environment>,
    results: Arc<CallResults>,
    /// The user has named it as pure.
    is_vouched: bool,
    /// One run is enough for a result to count.
    is_trusted: bool,
}

impl Sharing<'_> {
    /// That of this environment, if it is one of two copies.
    fn folder(&self) -> Option<&str> {
        self.environment.copies()?.folder_of(&self.environment)
    }

    /// Nothing unless `input` is plain data.
    fn keys_of(&self, caller: ScopeId, input: Value) -> Option<Keys> {
        let folder = self.folder();
        // From the top scope, a question about the caller can't be told from one about the top
        // scope.
        let is_top = caller == ScopeId::TOP;
        let (common, _) = fingerprint(&[self.function.into(), is_top.into(), input], folder)?;
        Some(Keys {
            of_copies: folder.is_some().then_some(common),
            own: joined(&common, &self.environment.serial.to_le_bytes()),
        })
    }

    /// Whether the other copy would give the same: the plugin has reached no file that differs, and
    /// neither its questions nor its result name this copy's folder.
    fn holds_for_both_copies(&self, steps: &[(Reading, Fingerprint)], result: &Value) -> bool {
        let (Some(copies), Some(folder)) = (self.environment.copies(), self.folder()) else {
            return false;
        };
        let folder = folder.trim_end_matches('/');
        let names_folder = |part: &Value| part.as_str().is_some_and(|text| text.contains(folder));
        let mut values = steps
            .iter()
            .flat_map(|(reading, _)| &reading.contents)
            .chain([result]);
        !copies.is_bound(self.function) && !values.any(|value| value.any_part(&names_folder))
    }

    fn keep(&self, keys: Keys, steps: Vec<(Reading, Fingerprint)>, result: &Value) {
        let key = match keys.of_copies {
            Some(common) if self.holds_for_both_copies(&steps, result) => common,
            _ => keys.own,
        };
        self.results.record(self.function, key, steps, result);
    }

    /// Those of the calls that may come next which are worth making now, because no result of
    /// theirs is kept. There are none unless the plugin has been seen to be pure.
    pub fn calls_to_make_ahead<T>(
        &self,
        caller: ScopeId,
        inputs: impl Iterator<Item = (T, Value)>,
    ) -> Vec<(T, Keys)> {
        if !self.is_trusted || self.is_vouched {
            return Vec::new();
        }
        inputs
            .filter_map(|(call, input)| Some((call, self.keys_of(caller, input)?)))
            .filter(|(_, keys)| keys.each().all(|key| self.results.step(&key).is_none()))
            .collect()
    }

    /// For the result of such a call, which asked the compile nothing.
    pub fn keep_for_later(&self, keys: Keys, result: &Value) {
        self.keep(keys, Vec::new(), result);
    }
}

/// One compile's part in it.
pub(crate) struct ReuseState {
    environment: Arc<Environment>,
    pub is_forgone: bool,
    pub has_reused: bool,
}

impl ReuseState {
    pub fn new(environment: Arc<Environment>) -> Self {
        Self {
            environment,
            is_forgone: false,
            has_reused: false,
        }
    }

    fn results_for(&self, function: &str) -> Option<Arc<CallResults>> {
        let results = self.environment.options.call_results.as_ref()?;
        (!self.is_forgone && results.purity.allows(function)).then(|| results.clone())
    }

    /// Nothing if the plugin's results are not shared.
    pub fn sharing<'p>(&self, plugin: &Plugin<'p>) -> Option<Sharing<'p>> {
        let results = self.results_for(plugin.name)?;
        let is_vouched = matches!(results.purity, Purity::Named(_));
        let is_trusted = results.trust_in(plugin.name)?;
        if !is_vouched && (plugin.may_have_state)() {
            return None;
        }
        Some(Sharing {
            function: plugin.name,
            environment: self.environment.clone(),
            results,
            is_vouched,
            is_trusted,
        })
    }

    /// For a native function that depends on its arguments and on the machine, but not on the
    /// environment.
    pub fn of_native(
        &mut self,
        function: &str,
        arguments: &[Value],
        run: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let Some(results) = self.results_for(function) else {
            return run();
        };
        let call = [function.into(), arguments.to_vec().into()];
        let Some((key, _)) = fingerprint(&call, None) else {
            return run();
        };
        let step = if let Some(step) = results.step(&key) {
            self.has_reused = true;
            step
        } else {
            let result = run()?;
            let Some((print, size)) = fingerprint(std::slice::from_ref(&result), None) else {
                return Ok(result);
            };
            // If another compile was quicker, its result counts for this one too.
            results.keep_first(
                key,
                Step::Give {
                    result,
                    print,
                    is_confirmed: true,
                },
                size,
            )
        };
        let Step::Give { result, .. } = step else {
            return Ok(Value::Undef);
        };
        Ok(fresh_copy(&result))
    }
}

impl Environment {
    pub(crate) fn copies(&self) -> Option<&Copies> {
        self.options.call_results.as_ref()?.copies.get()
    }

    /// A plugin has looked at something outside Ruby. Without `plugin`, it may have been for any.
    pub(crate) fn note_reached(&self, plugin: Option<&Str>, reach: &Reach) {
        if let Some(copies) = self.copies() {
            copies.note_reached(self, plugin, reach);
        }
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
        let value = match self.data_files.get(name) {
            Some((known, value)) if known == text => value,
            Some(_) => return parse(text),
            None => {
                let value = parse(text)?;
                self.data_files
                    .keep(name.into(), (text.into(), value.clone()));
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
        plugin: &Plugin<'_>,
        input: impl FnOnce() -> Value,
        run: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let caller = self.scopes.current_id();
        let Some(sharing) = self.reuse.sharing(plugin) else {
            return run(self);
        };
        let Some(keys) = sharing.keys_of(caller, input()) else {
            return run(self);
        };
        // What a plugin does to its process, such as patching a class, must happen in each process.
        if (sharing.is_vouched || self.ruby.lease.has_run(plugin.name))
            && let Some(result) = keys.each().find_map(|key| self.replay(&sharing, key))
        {
            self.reuse.has_reused = true;
            return Ok(result);
        }
        self.ruby.trace = Some(Trace::new(caller));
        let result = run(self);
        let steps = self.ruby.trace.take().and_then(|trace| trace.steps);
        let result = result?;
        self.ruby.lease.note_run(plugin.name);
        // A function that gives nothing is called for its effect.
        if let Some(steps) = steps
            && (sharing.is_vouched || !result.is_undef())
        {
            sharing.keep(keys, steps, &result);
        }
        Ok(result)
    }

    /// Follows a kept chain from `key`, with this compile's answers. Nothing if they lead off it.
    fn replay(&mut self, sharing: &Sharing<'_>, mut key: Fingerprint) -> Option<Value> {
        loop {
            let question = match sharing.results.step(&key)? {
                Step::Give {
                    result,
                    is_confirmed,
                    ..
                } => {
                    return (is_confirmed || sharing.is_trusted).then(|| fresh_copy(&result));
                }
                Step::Ask(reading) => reading.into_question(self.scopes.current_id()),
            };
            let answer = self.answer_without_ruby(&question)?;
            key = joined(&key, &answer_print(&question, &answer)?);
        }
    }
}
