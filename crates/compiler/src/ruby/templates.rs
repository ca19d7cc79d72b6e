//! ERB templates that Ruby renders.

use std::path::Path;

use bunraku_base::{Result, Source};
use bunraku_value::{Hash, Value};

use super::path_value;
use crate::Compiler;
use crate::profile::Work;

/// Words by which a template can reach a variable that it does not name.
const INDIRECT_WAYS: [&str; 4] = ["instance_variable", "binding", "eval", "ERB"];

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Compiler {
    pub fn render_erb_file(&mut self, path: &Path) -> Result<Value> {
        self.timed(Work::Template, &path.to_string_lossy(), |this| {
            this.render_in_ruby(Some(path), Source::read(path)?.text(), "it is ERB")
        })
    }

    pub fn render_erb_text(&mut self, text: &str) -> Result<Value> {
        self.timed(Work::Template, "(inline ERB)", |this| this.render_in_ruby(None, text, "it is ERB"))
    }

    /// What `@name` is in a template. In the name of a fact, `_` may stand for any other sign.
    pub(crate) fn template_variable(&self, name: &str) -> Option<Value> {
        let respelt = || {
            let is_respelt =
                |fact: &str| fact.len() == name.len() && fact.replace(|letter| !is_word(letter), "_") == name;
            self.node
                .facts
                .iter()
                .find(|(fact, _)| fact.as_str().is_some_and(is_respelt))
                .map(|(_, value)| value.clone())
        };
        self.variable(name).or_else(respelt).filter(|value| !value.is_undef())
    }

    /// `why` says why it does not run in process, for the profile.
    pub(crate) fn render_in_ruby(&mut self, path: Option<&Path>, text: &str, why: &str) -> Result<Value> {
        let name = path.map_or("(inline)".into(), Path::to_string_lossy);
        self.note_ruby(format_args!("template {name}"), why);
        let variables: Hash = if INDIRECT_WAYS.iter().any(|way| text.contains(way)) {
            self.visible_variables()
                .iter()
                .filter(|(_, value)| !value.is_undef())
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect()
        } else {
            let names =
                text.split('@').skip(1).map(|rest| rest.split(|letter| !is_word(letter)).next().unwrap_or_default());
            names.filter_map(|name| Some((name, self.template_variable(name)?))).collect()
        };
        let loans: Hash = variables.iter().map(|(name, value)| (name.clone(), self.lend(value.clone()))).collect();
        let request = [path.map(path_value).into(), text.into(), self.scope.0.into(), loans.into()];
        let answer = self.ask_ruby(format_args!("the template {name}"), None, "templates.render", &request)?;
        let (result, changed) = answer.as_slice().split_first().unwrap_or((&Value::Undef, &[]));
        for (name, new) in changed.iter().filter_map(Value::as_hash).flat_map(|changed| changed.iter()) {
            self.replace_variable(&name.to_string(), new.clone());
        }
        Ok(result.clone())
    }
}
