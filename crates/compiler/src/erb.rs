//! Renders ERB templates: in process where that is exact, and otherwise in Ruby.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Location, Result, Source, Str};
use bunraku_erb::{Doubt, Host, Outcome, Template};
use bunraku_value::{Hash, Value};

use crate::function::Function;
use crate::profile::Work;
use crate::{Compiler, PluginKind};

pub(crate) struct ErbFile {
    source: Arc<Source>,
    template: Result<Template, Doubt>,
}

impl Compiler {
    pub fn render_erb_file(&mut self, path: &Path) -> Result<Value> {
        self.timed(Work::Template, &path.to_string_lossy(), |this| {
            let read = || {
                Source::read(path).map(|source| {
                    Arc::new(ErbFile {
                        template: Template::compile(source.text()),
                        source,
                    })
                })
            };
            let file = this.environment.erb_files.get_or(path.as_os_str(), read)?;
            this.render_erb(Some(path), file.source.text(), &file.template)
        })
    }

    pub fn render_erb_text(&mut self, text: &str) -> Result<Value> {
        self.timed(Work::Template, "(inline ERB)", |this| {
            let known = this.loaded.inline_erb.get(text).cloned();
            let template = known.unwrap_or_else(|| {
                this.loaded
                    .inline_erb
                    .entry(text.into())
                    .or_insert(Arc::new(Template::compile(text)))
                    .clone()
            });
            this.render_erb(None, text, &template)
        })
    }

    fn render_erb(
        &mut self,
        path: Option<&Path>,
        text: &str,
        template: &Result<Template, Doubt>,
    ) -> Result<Value> {
        if !self.environment.options.native {
            return self.render_in_ruby(path, text, "in-process ERB is switched off", Vec::new());
        }
        let file = path.and_then(Path::to_str);
        let outcome = match template {
            Ok(template) => template.render(file, &mut Caller(self)),
            Err(doubt) => Outcome::Unsure {
                doubt: doubt.clone(),
                calls: Vec::new(),
            },
        };
        match outcome {
            Outcome::Text(text) => Ok(text.into()),
            Outcome::Unsure { doubt, calls } => {
                self.render_in_ruby(path, text, &doubt.to_string(), calls)
            }
            Outcome::Failed { line, error } => {
                let place = file.map(|file| Location::Line {
                    file: file.into(),
                    line: line as u32,
                });
                let is_first = error.labels().len() < 3;
                Err(error.related(place.filter(|_| is_first), "in this template"))
            }
        }
    }
}

struct Caller<'c>(&'c mut Compiler);

impl Host for Caller<'_> {
    fn may_go_on(&mut self) -> Result<()> {
        self.0.check_interruption()
    }

    fn instance_variable(&mut self, name: &str) -> Value {
        self.0.template_variable(name).unwrap_or_default()
    }

    fn has_variable(&mut self, name: &str) -> bool {
        self.0.is_set(name)
    }

    fn lookup(&mut self, name: &str) -> Result<Value> {
        self.0.lookupvar(name)
    }

    fn is_native(&mut self, function: &str) -> bool {
        let has_file = |kind| {
            self.0
                .environment
                .modules()
                .plugin(&[kind], function)
                .is_some()
        };
        // A module's file of the older kind wins, even where a manifest would get another function.
        let has_old = has_file(PluginKind::LegacyFunction);
        let has_new = has_file(PluginKind::Function);
        match self.0.find_function(function) {
            Ok(Some(Function::Builtin(_))) => !has_old,
            Ok(Some(Function::Twin(..))) => !(has_old && has_new),
            _ => false,
        }
    }

    fn visible_variables(&mut self) -> Hash {
        let mut all = self.0.visible_variables();
        all.make_mut().retain(|_, value| !value.is_undef());
        all
    }

    fn assign(&mut self, name: &Str, value: Value) -> Result<()> {
        self.0.assign_to_scope(name, value)
    }

    fn take_back(&mut self, name: &str) -> Option<Value> {
        self.0.scopes[self.0.scope].variables.shift_remove(name)
    }

    fn replace(&mut self, old: &Value, new: &Value) {
        self.0.replace_everywhere(old, new);
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value> {
        self.0
            .call(function.trim_start_matches("::"), arguments, None)
    }
}
