//! ERB templates that Ruby renders.

use std::path::Path;

use bunraku_base::{DiagnosticKind, Result, Str};
use bunraku_value::{Hash, Value};

use super::path_value;
use crate::Compiler;

/// Words by which a template can reach a variable that it does not name.
const INDIRECT_WAYS: [&str; 4] = ["instance_variable", "binding", "eval", "ERB"];

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Compiler {
    /// The result of a call that the template now in Ruby already made in process.
    pub(super) fn made_call(&mut self, function: &str) -> Option<Value> {
        let index = self
            .ruby
            .made_calls
            .iter()
            .position(|(name, _)| name == function)?;
        self.ruby
            .made_calls
            .drain(..=index)
            .next_back()
            .map(|(_, result)| result)
    }

    /// What `@name` is in a template. In the name of a fact, `_` may stand for any other sign.
    pub(crate) fn template_variable(&self, name: &str) -> Option<Value> {
        let respelt = || {
            let is_respelt = |fact: &str| {
                fact.len() == name.len() && fact.replace(|letter| !is_word(letter), "_") == name
            };
            self.node
                .facts
                .iter()
                .find(|(fact, _)| fact.as_str().is_some_and(is_respelt))
                .map(|(_, value)| value.clone())
        };
        self.variable(name)
            .or_else(respelt)
            .filter(|value| !value.is_undef())
    }

    /// `why` says why it does not run in process, for the profile. `made` are the calls of an attempt in process, which
    /// must not take effect twice.
    pub(crate) fn render_in_ruby(
        &mut self,
        path: Option<&Path>,
        text: &str,
        why: &str,
        made: Vec<(Str, Value)>,
    ) -> Result<Value> {
        let name = path.map_or("(inline)".into(), Path::to_string_lossy);
        self.note_ruby(format_args!("template {name}"), why);
        let variables: Hash = if INDIRECT_WAYS.iter().any(|way| text.contains(way)) {
            self.visible_variables()
                .iter()
                .filter(|(_, value)| !value.is_undef())
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect()
        } else {
            let names = text.split('@').skip(1).map(|rest| {
                rest.split(|letter| !is_word(letter))
                    .next()
                    .unwrap_or_default()
            });
            names
                .filter_map(|name| Some((name, self.template_variable(name)?)))
                .collect()
        };
        let loans: Hash = variables
            .iter()
            .map(|(name, value)| (name.clone(), self.lend(value.clone())))
            .collect();
        let request = [
            path.map(path_value).into(),
            text.into(),
            self.scope.0.into(),
            loans.into(),
        ];
        self.ruby.made_calls = made.into();
        let answer = self.ask_ruby(
            format_args!("the template {name}"),
            None,
            "templates.render",
            &request,
        );
        self.ruby.made_calls.clear();

        let answer = answer.map_err(|error| {
            if error.kind() == DiagnosticKind::RubyUnavailable {
                error.hint(format!("it can't run in process: {why}"))
            } else {
                error
            }
        })?;
        let (result, changed) = answer
            .as_slice()
            .split_first()
            .unwrap_or((&Value::Undef, &[]));
        for (name, new) in changed
            .iter()
            .filter_map(Value::as_hash)
            .flat_map(|changed| changed.iter())
        {
            self.replace_variable(&name.to_string(), new.clone());
        }
        Ok(result.clone())
    }
}
