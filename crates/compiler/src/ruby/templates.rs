//! ERB templates that Ruby renders.

use std::collections::VecDeque;
use std::path::Path;

use bunraku_base::{DiagnosticKind, Str};
use bunraku_ruby::Request;
use bunraku_ruby::protocol::{Loan, Rendered};
use bunraku_value::{Hash, Value};

use crate::{Compiler, Flow, Unwind};

/// Words by which a template can reach a variable that it does not name.
const INDIRECT_WAYS: [&str; 4] = ["instance_variable", "binding", "eval", "ERB"];

/// The calls that a template made in process before it fell back to Ruby, in order, with their
/// results. Ruby starts the template again, and they must not take effect twice.
#[derive(Default)]
pub(super) struct MadeCalls(VecDeque<(Str, Value)>);

impl MadeCalls {
    /// The result of the next call of this function. Any calls before it are passed over.
    pub fn take(&mut self, function: &str) -> Option<Value> {
        let index = self.0.iter().position(|(name, _)| name == function)?;
        self.0.drain(..=index).next_back().map(|(_, result)| result)
    }
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Compiler {
    /// What `@name` is in a template. In the name of a fact, `_` may stand for any other sign.
    pub(crate) fn template_variable(&self, name: &str) -> Option<Value> {
        let is_respelt = |fact: &str| {
            fact.len() == name.len() && fact.replace(|letter| !is_word(letter), "_") == name
        };
        let respelt = || {
            let mut facts = self.node.facts.iter();
            let (_, value) = facts.find(|(fact, _)| fact.as_str().is_some_and(is_respelt))?;
            Some(value.clone())
        };
        self.scopes
            .variable(name)
            .or_else(respelt)
            .filter(|value| !value.is_undef())
    }

    /// The variables that a template may read. Most name a few, and sending all is slow.
    fn variables_for(&self, text: &str) -> Hash {
        if INDIRECT_WAYS.iter().any(|way| text.contains(way)) {
            return self.scopes.defined_variables();
        }
        text.split('@')
            .skip(1)
            .filter_map(|rest| rest.split(|letter| !is_word(letter)).next())
            .filter_map(|name| Some((name, self.template_variable(name)?)))
            .collect()
    }

    /// `why` says why it does not run in process, and `made` are the calls of an attempt there.
    pub(crate) fn render_in_ruby(
        &mut self,
        file: Option<&Path>,
        text: &str,
        why: &str,
        made: Vec<(Str, Value)>,
    ) -> Flow<Value> {
        let name = file.map_or("(inline)".into(), Path::to_string_lossy);
        self.profiler
            .note_ruby(format_args!("template {name}"), why);
        let variables = self.variables_for(text).into_map().into_iter();
        let request = Request::RenderTemplate {
            file,
            text,
            scope: self.scopes.current_id().0,
            variables: variables.map(|(name, value)| (name, Loan(value))).collect(),
        };
        self.ruby.made_calls = MadeCalls(made.into());
        let reply = self.ask_ruby(format_args!("the template {name}"), None, request);
        self.ruby.made_calls = MadeCalls::default();
        let Rendered { result, changed } = match reply {
            Err(Unwind::Error(error)) if error.kind() == DiagnosticKind::RubyUnavailable => {
                return Err(error.hint(format!("it can't run in process: {why}")).into());
            }
            reply => reply?,
        };
        for (variable, new) in changed.iter() {
            self.scopes
                .replace_variable(&variable.to_string(), new.clone(), &mut self.resources);
        }
        Ok(result)
    }
}
