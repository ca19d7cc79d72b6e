//! Renders EPP templates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Result, Source, error};
use bunraku_syntax::ast::{Expr, Template};
use bunraku_value::{Hash, Value};

use crate::Compiler;
use crate::eval::append_text;
use crate::profile::Work;

/// What the innermost template has written so far.
#[derive(Default)]
pub(crate) struct Output {
    text: Vec<u8>,
    is_sensitive: bool,
}

impl Compiler {
    /// The file that `module/path` or an absolute path names, if it exists. `folder` is `files` or `templates`.
    pub fn find_file(&self, folder: &str, name: &str) -> Result<Option<PathBuf>> {
        // A template is read only once, so it is not looked for again either.
        let found = Some(&self.environment.template_paths).filter(|_| folder == "templates");
        if let Some(path) = found.and_then(|found| found.get(name)) {
            return Ok(Some(path));
        }
        let path = self
            .environment
            .modules()
            .file(folder, name)?
            .filter(|path| path.exists());
        Ok(match (found.filter(|_| !name.starts_with('/')), path) {
            (Some(found), Some(path)) => Some(found.keep(name.into(), path)),
            (_, path) => path,
        })
    }

    /// As `find_file`, with an error that says where the file would be.
    pub fn existing_file(&self, folder: &str, name: &str) -> Result<PathBuf> {
        self.find_file(folder, name)?.ok_or_else(|| {
            let error = error!("cannot find '{name}' among the {folder} of the modules");
            match self.environment.modules().file(folder, name) {
                Ok(Some(path)) => error.hint(format!("there is no {}", path.display())),
                _ => error.hint(format!(
                    "write 'module/path' for a file under that module's '{folder}', or an absolute path"
                )),
            }
        })
    }

    /// Renders a file. It sees the variables of the node and the top scope, and its arguments.
    pub fn render_epp_file(&mut self, path: &Path, arguments: &Hash) -> Result<Value> {
        self.timed(Work::Template, &path.to_string_lossy(), |this| {
            let template = this
                .environment
                .template(path, &*this.log)
                .map_err(|error| this.used_here(error))?;
            let global = this.scopes[this.scope].global;
            this.within(global, &template.source, |this| {
                this.with_only_new_locals(|this| this.run_template(&template, arguments))
            })
        })
    }

    /// Renders text. It sees the caller's variables too.
    pub fn render_epp_text(&mut self, text: &str, arguments: &Hash) -> Result<Value> {
        self.timed(Work::Template, "(inline EPP)", |this| {
            let template = match this.loaded.inline_templates.get(text) {
                Some(known) => Arc::clone(known),
                None => {
                    let parsed = this
                        .environment
                        .parse_template(&Source::file("inlined-epp-text", text), &*this.log);
                    let parsed = parsed.map_err(|error| this.used_here(error))?;
                    this.loaded
                        .inline_templates
                        .entry(text.into())
                        .or_insert(parsed)
                        .clone()
                }
            };
            let result = this.within(this.scope, &template.source, |this| {
                this.with_locals(|this| this.run_template(&template, arguments))
            });
            result.map_err(|error| this.used_here(error))
        })
    }

    /// An error inside a template also names the call.
    fn used_here(&self, error: bunraku_base::Diagnostic) -> bunraku_base::Diagnostic {
        let is_first = error.location().is_some() && error.labels().len() < 3;
        error.related(
            self.call_location().filter(|_| is_first),
            "the template is used here",
        )
    }

    fn run_template(&mut self, template: &Template, arguments: &Hash) -> Result<Value> {
        arguments
            .keys()
            .filter_map(Value::as_str)
            .try_for_each(crate::scope::check_not_reserved)?;
        match &template.parameters {
            Some(parameters) => self.bind_by_name(
                format_args!("the template {}", template.source.name()),
                parameters,
                arguments,
            )?,
            None => self.passing().locals.extend(
                arguments
                    .iter()
                    .map(|(name, value)| (name.to_string().into(), value.clone())),
            ),
        }
        let outer = std::mem::take(&mut self.output);
        let result = self.block(&template.body);
        let Output { text, is_sensitive } = std::mem::replace(&mut self.output, outer);
        result?;
        Ok(if is_sensitive {
            Value::sensitive(Value::from_bytes(text))
        } else {
            Value::from_bytes(text)
        })
    }

    pub(crate) fn render(&mut self, expr: &Expr) -> Result<Value> {
        let value = self.evaluate(expr)?;
        self.output.is_sensitive |= value.is_sensitive();
        append_text(&mut self.output.text, value.unwrapped())?;
        Ok(Value::Undef)
    }
}
