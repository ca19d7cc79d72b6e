//! Gives a call the result of an identical earlier one, perhaps from another node's compile.
//!
//! A call is identical if its arguments are, and so is the answer to each question that it put to the compile, such as
//! the value of a variable. A call that changes the compile, logs, or calls a function through it is never kept.

mod copies;
mod fingerprint;
mod results;
mod trace;

use std::cell::Cell;
use std::sync::Arc;

use bunraku_base::{Map, Result, Str};
use bunraku_ruby::protocol::Reach;
use bunraku_value::Value;

pub(crate) use copies::Copies;
use fingerprint::{Fingerprint, fingerprint, fresh_copy, joined};
use results::Step;
pub use results::{CallResults, Purity};
pub(crate) use trace::Trace;
use trace::{Reading, answer_print};

use crate::scope::ScopeId;
use crate::{Compiler, Environment};

/// Parsing a shorter text again costs too little to be worth the memory.
const SHORTEST_KEPT_TEXT: usize = 8 << 10;

/// A Ruby function or Hiera backend, for [`Compiler::reusing_ruby`].
pub(crate) struct Plugin<'a> {
    pub name: &'a Str,
    pub may_have_state: &'a dyn Fn() -> bool,
}

/// How one plugin's results are shared.
struct Sharing<'a> {
    function: &'a Str,
    results: Arc<CallResults>,
    is_vouched: bool,
    /// One run is enough for a result to count.
    is_trusted: bool,
}

/// Where the result of one call is kept: for both copies of the code, or for this one alone.
#[derive(Clone, Copy)]
pub(crate) struct Keys {
    of_copies: Option<Fingerprint>,
    own: Fingerprint,
}

impl Keys {
    fn each(self) -> impl Iterator<Item = Fingerprint> {
        self.of_copies.into_iter().chain([self.own])
    }
}

impl Sharing<'_> {
    fn folder_of(&self, environment: &Environment) -> Option<&str> {
        self.results.copies.get()?.folder_of(environment)
    }

    fn keep(
        &self,
        environment: &Environment,
        keys: Keys,
        steps: Vec<(Reading, Fingerprint)>,
        result: &Value,
    ) {
        let is_elsewhere_the_same = |folder: &str| {
            let names_it = |part: &Value| {
                part.as_str()
                    .is_some_and(|text| text.contains(folder.trim_end_matches('/')))
            };
            let mut values = steps
                .iter()
                .flat_map(|(question, _)| &question.contents)
                .chain([result]);
            self.results
                .copies
                .get()
                .is_some_and(|copies| !copies.is_bound(self.function))
                && !values.any(|value| value.any_part(&names_it))
        };
        let common = keys.of_copies.filter(|_| {
            self.folder_of(environment)
                .is_some_and(is_elsewhere_the_same)
        });
        record(
            &self.results,
            self.function,
            common.unwrap_or(keys.own),
            steps,
            result,
        );
    }
}

/// One compile's part in it.
#[derive(Default)]
pub(crate) struct ReuseState {
    is_forgone: bool,
    has_reused: Cell<bool>,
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

    /// What `parse` makes of a file's text. `name` stands for the file and for the way in which it is parsed.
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
        Some(fresh_copy(&value, &mut Map::default()))
    }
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
        let results = self
            .environment
            .options
            .call_results
            .as_ref()
            .filter(|_| !self.reuse.is_forgone)?;
        match &results.purity {
            Purity::Named(names) if !names.contains(function) => None,
            _ => Some(results.clone()),
        }
    }

    /// For a native function that depends on its arguments and on the machine, but not on the environment.
    pub fn reusing(
        &self,
        function: &str,
        arguments: &[Value],
        run: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let Some(results) = self.results_for(function) else {
            return run();
        };
        let Some((key, _)) = fingerprint(&[function.into(), arguments.to_vec().into()], None)
        else {
            return run();
        };
        let step = match results
            .step(&key)
            .inspect(|_| self.reuse.has_reused.set(true))
        {
            Some(step) => step,
            None => {
                let result = run()?;
                let Some((print, size)) = fingerprint(std::slice::from_ref(&result), None) else {
                    return Ok(result);
                };
                results.keep(
                    key,
                    Step::Give {
                        result,
                        print,
                        is_confirmed: true,
                    },
                    size,
                    false,
                )
            }
        };
        let Step::Give { result, .. } = step else {
            return Ok(Value::Undef);
        };
        Ok(fresh_copy(&result, &mut Map::default()))
    }

    /// Nothing if the plugin's results are not shared.
    fn sharing<'p>(&self, plugin: &Plugin<'p>) -> Option<Sharing<'p>> {
        let results = self.results_for(plugin.name)?;
        let is_vouched = matches!(results.purity, Purity::Named(_));
        let is_trusted = results
            .trust_in(plugin.name)
            .filter(|_| is_vouched || !(plugin.may_have_state)())?;
        Some(Sharing {
            function: plugin.name,
            results,
            is_vouched,
            is_trusted,
        })
    }

    fn keys_of(&self, sharing: &Sharing<'_>, input: Value) -> Option<Keys> {
        let folder = sharing.folder_of(&self.environment);
        // From the top scope, a question about the caller can't be told from one about the top scope.
        let (common, _) = fingerprint(
            &[
                sharing.function.into(),
                (self.scope == ScopeId::TOP).into(),
                input,
            ],
            folder,
        )?;
        Some(Keys {
            of_copies: folder.map(|_| common),
            own: joined(&common, &self.environment.serial.to_le_bytes()),
        })
    }

    /// `run` makes one request of Ruby, whose whole input is what `input` gives.
    pub(crate) fn reusing_ruby(
        &mut self,
        plugin: &Plugin<'_>,
        input: impl FnOnce() -> Value,
        run: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let Some(sharing) = self.sharing(plugin) else {
            return run(self);
        };
        let Some(keys) = self.keys_of(&sharing, input()) else {
            return run(self);
        };
        // What a plugin does to its process, such as patching a class, must happen in each process.
        if (sharing.is_vouched || self.ruby.lease.has_run(plugin.name))
            && let Some(result) = keys
                .each()
                .find_map(|key| self.replay(&sharing.results, key, sharing.is_trusted))
        {
            self.reuse.has_reused.set(true);
            return Ok(result);
        }
        self.ruby.trace = Some(Trace::new(self.scope));
        let result = run(self);
        let steps = self.ruby.trace.take().and_then(|trace| trace.steps);
        let result = result?;
        self.ruby.lease.note_run(plugin.name);
        // A function that gives nothing is called for its effect.
        if let Some(steps) = steps.filter(|_| sharing.is_vouched || !result.is_undef()) {
            sharing.keep(&self.environment, keys, steps, &result);
        }
        Ok(result)
    }

    /// Those of the calls that may come next which are worth making now, because no result of theirs is kept.
    /// There are none unless the plugin has been seen to be pure.
    pub(crate) fn calls_to_make_ahead<T>(
        &self,
        plugin: &Plugin<'_>,
        inputs: impl Iterator<Item = (T, Value)>,
    ) -> Vec<(T, Keys)> {
        let Some(sharing) = self
            .sharing(plugin)
            .filter(|sharing| sharing.is_trusted && !sharing.is_vouched)
        else {
            return Vec::new();
        };
        let keyed = inputs.filter_map(|(call, input)| Some((call, self.keys_of(&sharing, input)?)));
        keyed
            .filter(|(_, keys)| keys.each().all(|key| sharing.results.step(&key).is_none()))
            .collect()
    }

    /// For the results of such calls, if they asked the compile nothing.
    pub(crate) fn keep_for_later(
        &self,
        plugin: &Plugin<'_>,
        made: impl Iterator<Item = (Keys, Value)>,
    ) {
        let Some(sharing) = self.sharing(plugin) else {
            return;
        };
        for (keys, result) in made {
            sharing.keep(&self.environment, keys, Vec::new(), &result);
        }
    }

    fn replay(
        &mut self,
        results: &CallResults,
        mut key: Fingerprint,
        is_trusted: bool,
    ) -> Option<Value> {
        loop {
            let question = match results.step(&key)? {
                Step::Give {
                    result,
                    is_confirmed,
                    ..
                } => {
                    return (is_confirmed || is_trusted)
                        .then(|| fresh_copy(&result, &mut Map::default()));
                }
                Step::Ask(reading) => reading.into_question(self.scope),
            };
            let answer = self.answer_without_ruby(&question)?;
            key = joined(&key, &answer_print(&question, &answer)?);
        }
    }
}

fn record(
    results: &CallResults,
    function: &Str,
    mut key: Fingerprint,
    steps: Vec<(Reading, Fingerprint)>,
    result: &Value,
) -> Option<()> {
    let (print, size) = fingerprint(std::slice::from_ref(result), None)?;
    let mut agrees = true;
    for (question, answer) in steps {
        let kept = results.keep(
            key,
            Step::Ask(question.clone()),
            fingerprint(&question.contents, None)?.1,
            false,
        );
        agrees &= matches!(kept, Step::Ask(earlier) if earlier == question);
        key = joined(&key, &answer);
    }
    let earlier = results.step(&key);
    agrees &= earlier
        .as_ref()
        .is_none_or(|step| matches!(step, Step::Give { print: same, .. } if *same == print));
    if agrees {
        let result = fresh_copy(result, &mut Map::default());
        results.keep(
            key,
            Step::Give {
                result,
                print,
                is_confirmed: earlier.is_some(),
            },
            size,
            true,
        );
    }
    if !agrees
        || matches!(
            earlier,
            Some(Step::Give {
                is_confirmed: false,
                ..
            })
        )
    {
        results.note_second_run(function, agrees);
    }
    Some(())
}

/// Whether Ruby code, outside whole-line comments, names a variable that outlives a call, or asks for a cache. The
/// instance variables of plain classes above the function belong to objects that a call makes.
pub(crate) fn may_have_state(code: &str) -> bool {
    let lines: Vec<_> = code
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .collect();
    let is_lasting = |line: &&str| {
        ["create_function", "newfunction", "self", "module"]
            .iter()
            .any(|word| line.contains(word))
    };
    let has = |lines: &[&str], signs: &[u8]| {
        let mut pairs = lines.iter().flat_map(|line| line.as_bytes().windows(2));
        pairs.any(|pair| signs.contains(&pair[0]) && matches!(pair[1], b'a'..=b'z' | b'_'))
    };
    has(&lines, b"$")
        || has(
            &lines[lines.iter().position(is_lasting).unwrap_or(0)..],
            b"@",
        )
        || lines
            .iter()
            .any(|line| line.contains("cache_param") || line.contains("@@"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn state_is_seen_wherever_it_outlives_a_call() {
        for (code, expected) in [
            ("# @param $x\ncreate_function { a =~ /b$/ && $1 }", false),
            (
                "class A\n def initialize = @a = 1\nend\ncreate_function { A.new }",
                false,
            ),
            (
                "class A\n def self.count = @a += 1\nend\ncreate_function { A.count }",
                true,
            ),
            ("class A\n @@a = 1\nend\ncreate_function { }", true),
            ("create_function do\n def f = @seen ||= {}\nend", true),
            ("$count = 0\nnewfunction { }", true),
            ("create_function { dispatch(:f) { cache_param } }", true),
        ] {
            assert_eq!(super::may_have_state(code), expected, "{code}");
        }
    }
}
