//! Renders EPP templates. Their text is parsed into expressions that write to [`Output`].

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Source};
use bunraku_syntax::ast::{Expr, Template};
use bunraku_value::{Hash, Value};

use crate::eval::{Cursor, append_text};
use crate::profile::Work;
use crate::scope::check_not_reserved;
use crate::{Compiler, Flow};

/// An error in templates that use each other names only this many of their places.
pub(crate) const LABEL_LIMIT: usize = 3;

/// What the innermost template has written so far.
#[derive(Default)]
pub(crate) struct Output {
    text: Vec<u8>,
    is_sensitive: bool,
}

impl Output {
    fn write(&mut self, value: &Value) -> Result<()> {
        self.is_sensitive |= value.is_sensitive();
        append_text(&mut self.text, value.unwrapped())
    }

    fn into_value(self) -> Value {
        let text = Value::from_bytes(self.text);
        if self.is_sensitive {
            Value::sensitive(text)
        } else {
            text
        }
    }
}

/// An error inside a template also names the call.
fn used_here(error: Diagnostic, cursor: &Cursor) -> Diagnostic {
    if error.location().is_none() || error.labels().len() >= LABEL_LIMIT {
        return error;
    }
    error.related(cursor.call_location(), "the template is used here")
}

impl Compiler {
    /// Renders a file. It sees the variables of the node and the top scope, and its arguments.
    pub(crate) fn epp_file(&mut self, path: &Path, arguments: &Hash) -> Flow<Value> {
        self.timed(Work::Template, &path.to_string_lossy(), |this| {
            let template = this
                .template_in(path)
                .map_err(|error| used_here(error, &this.cursor))?;
            let global = this.scopes.current().global;
            this.apart_within(global, &template.source, |this| {
                this.run_template(&template, arguments)
            })
        })
    }

    /// Renders text. It sees the caller's variables too.
    pub(crate) fn epp_text(&mut self, text: &str, arguments: &Hash) -> Flow<Value> {
        let result = self.timed(Work::Template, "(inline EPP)", |this| {
            let template = this.inline_template(text)?;
            this.within(this.scopes.current_id(), &template.source, |this| {
                this.with_locals(|this| this.run_template(&template, arguments))
            })
        });
        result.map_err(|unwind| unwind.annotate(|error| used_here(error, &self.cursor)))
    }

    /// The file that `module/path` names under that module's `templates`, or an absolute path.
    pub(crate) fn template_path(&mut self, name: &str) -> Result<Arc<Path>> {
        if let Some(known) = self.loaded.template_paths.get(name) {
            return Ok(known.clone());
        }
        let path = match self.environment.modules().file("templates", name)? {
            Some(path) if self.take_kept_template(&path.to_string_lossy()) => path,
            _ => self.environment.existing_file("templates", name)?,
        };
        let path = Arc::<Path>::from(path);
        self.loaded.template_paths.insert(name.into(), path.clone());
        Ok(path)
    }

    /// Says whether an earlier compile has parsed the file as it is now, which shows that it exists.
    fn take_kept_template(&mut self, path: &str) -> bool {
        let kept = &self.environment.templates;
        if let Some(Ok(template)) = kept.epp.known(path) {
            self.loaded.epp_files.entry(path.into()).or_insert(template);
        } else if let Some(Ok(file)) = kept.erb.known(path) {
            self.loaded.erb_files.entry(path.into()).or_insert(file);
        } else {
            return false;
        }
        true
    }

    fn template_in(&mut self, path: &Path) -> Result<Arc<Template>> {
        let name = path.to_string_lossy();
        if let Some(known) = self.loaded.epp_files.get(&*name) {
            return Ok(known.clone());
        }
        let template = self.environment.template(path, &*self.messages.log)?;
        self.loaded.epp_files.insert(name.into(), template.clone());
        Ok(template)
    }

    fn inline_template(&mut self, text: &str) -> Result<Arc<Template>> {
        if let Some(known) = self.loaded.inline_templates.get(text) {
            return Ok(known.clone());
        }
        let source = Source::file("inlined-epp-text", text);
        let parsed = self
            .environment
            .parse_template(&source, &*self.messages.log)?;
        self.loaded
            .inline_templates
            .insert(text.into(), parsed.clone());
        Ok(parsed)
    }

    fn run_template(&mut self, template: &Template, arguments: &Hash) -> Flow<Value> {
        for name in arguments.keys().filter_map(Value::as_str) {
            check_not_reserved(name)?;
        }
        match &template.parameters {
            Some(parameters) => {
                let subject = format_args!("the template {}", template.source.name());
                self.bind_by_name(subject, parameters, arguments)?;
            }
            None => self.scopes.add_locals(arguments),
        }
        let outer = std::mem::take(&mut self.output);
        let result = self.block(&template.body);
        let output = std::mem::replace(&mut self.output, outer);
        result?;
        Ok(output.into_value())
    }

    /// `<%= … %>`, or the text between tags.
    pub(crate) fn render(&mut self, expr: &Expr) -> Flow<Value> {
        let value = self.evaluate(expr)?;
        self.output.write(&value)?;
        Ok(Value::Undef)
    }
}
