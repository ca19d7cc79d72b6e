//! Renders ERB templates: in process where that is exact, and otherwise in Ruby.
//!
//! A template may turn out to need Ruby halfway. Ruby then starts it again, and is given the
//! results of the functions that it has called so far.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Location, Result, Source, Str, error};
use bunraku_erb::{Doubt, Host, Outcome, Template};
use bunraku_system::Watch;
use bunraku_value::{Hash, Value};

use crate::function::Function;
use crate::profile::Work;
use crate::ruby::{BackendVisit, FileQuestion};
use crate::template::LABEL_LIMIT;
use crate::unwind::Carrier;
use crate::{Compiler, Flow, PluginKind};

/// A template, or why it can't run in process.
pub(crate) struct ErbFile {
    source: Arc<Source>,
    template: Result<Template, Doubt>,
}

impl Compiler {
    pub(crate) fn erb_file(&mut self, path: &Path) -> Flow<Value> {
        let read = |files: &Arc<Watch>| {
            let source = files.source(path)?;
            let template = Template::compile(source.text());
            Ok(Arc::new(ErbFile { source, template }))
        };
        self.timed(Work::Template, &path.to_string_lossy(), |this| {
            let name = path.to_string_lossy();
            let file = match this.loaded.erb_files.get(&*name) {
                Some(known) => known.clone(),
                None => {
                    let file = this.environment.templates.erb.get(&name, read)?;
                    this.loaded.erb_files.insert(name.into(), file.clone());
                    file
                }
            };
            this.render_erb(Some(path), file.source.text(), &file.template)
        })
    }

    pub(crate) fn erb_text(&mut self, text: &str) -> Flow<Value> {
        self.timed(Work::Template, "(inline ERB)", |this| {
            let template = this.loaded.inline_erb(text);
            this.render_erb(None, text, &template)
        })
    }

    fn render_erb(
        &mut self,
        path: Option<&Path>,
        text: &str,
        template: &Result<Template, Doubt>,
    ) -> Flow<Value> {
        if !self.environment.options.native {
            return self.render_in_ruby(path, text, "in-process ERB is switched off", Vec::new());
        }
        if let Some(patch) = self.environment.hosts.patch.get().cloned() {
            return self.render_in_ruby(path, text, &patch, Vec::new());
        }
        let file = path.and_then(Path::to_str);
        let template = match template {
            Ok(template) => template,
            Err(doubt) => return self.render_in_ruby(path, text, &doubt.to_string(), Vec::new()),
        };
        let mut host = ErbHost::new(self, None);
        let outcome = template.render(file, &mut host);
        let carrier = host.carrier;
        match outcome {
            Outcome::Text(text) => Ok(text.into()),
            Outcome::Unsure { doubt, calls } => {
                self.render_in_ruby(path, text, &doubt.to_string(), calls)
            }
            Outcome::Failed { line, mut error } => {
                if let Some(file) = file
                    && error.labels().len() < LABEL_LIMIT
                {
                    let place = Location::Line {
                        file: file.into(),
                        line: line as u32,
                    };
                    error = error.related(place, "in this template");
                }
                carrier.release(Err(error))
            }
        }
    }
}

/// What a template or a function that runs in process asks of the compile.
pub(crate) struct ErbHost<'c> {
    compiler: &'c mut Compiler,
    carrier: Carrier,
    /// Set if it is a Hiera backend.
    visit: Option<&'c BackendVisit<'c>>,
    /// What the code has asked about files, in order.
    pub file_questions: Vec<FileQuestion>,
}

impl<'c> ErbHost<'c> {
    pub fn new(compiler: &'c mut Compiler, visit: Option<&'c BackendVisit<'c>>) -> Self {
        Self {
            compiler,
            carrier: Carrier::default(),
            visit,
            file_questions: Vec::new(),
        }
    }
}

impl Host for ErbHost<'_> {
    fn may_go_on(&mut self) -> Result<()> {
        self.compiler.guard.check_interruption()
    }

    fn test_file(&mut self, method: &str, path: &str) -> Option<bool> {
        let answer = self
            .compiler
            .test_file(self.visit, method, Path::new(path))?;
        self.file_questions.push(FileQuestion::Test {
            method: method.into(),
            path: path.into(),
            answer,
        });
        Some(answer)
    }

    fn file_data(&mut self, path: &Str) -> Option<Value> {
        let data = self.compiler.file_data(self.visit?, path)?;
        self.file_questions.push(FileQuestion::Data {
            path: path.clone(),
            answer: data.clone(),
        });
        Some(data)
    }

    fn instance_variable(&mut self, name: &str) -> Value {
        self.compiler.template_variable(name).unwrap_or_default()
    }

    fn has_variable(&mut self, name: &str) -> bool {
        self.compiler.scopes.is_set(name)
    }

    fn lookup(&mut self, name: &str) -> Result<Value> {
        self.compiler.lookupvar(name)
    }

    /// Whether calling it runs no Ruby.
    fn is_native(&mut self, function: &str) -> bool {
        let modules = self.compiler.environment.modules();
        let has_file = |kind| modules.plugin(&[kind], function).is_some();
        // A module's file of the older kind wins, even where a manifest would get another function.
        let has_old = has_file(PluginKind::LegacyFunction);
        let has_new = has_file(PluginKind::Function);
        match self.compiler.find_function(function) {
            Ok(Some(Function::Builtin(_))) => !has_old,
            Ok(Some(Function::Twin(..))) => !(has_old && has_new),
            _ => false,
        }
    }

    fn visible_variables(&mut self) -> Hash {
        self.compiler.scopes.defined_variables()
    }

    fn assign(&mut self, name: &Str, value: Value) -> Result<()> {
        self.compiler.scopes.assign_to_scope(name, value)
    }

    fn take_back(&mut self, name: &str) -> Option<Value> {
        self.compiler
            .scopes
            .current_mut()
            .variables
            .shift_remove(name)
    }

    fn is_within_ruby(&self) -> bool {
        self.compiler.ruby.depth > 0
    }

    fn replace(&mut self, old: &Value, new: &Value) {
        self.compiler
            .replace_everywhere(&[(old.clone(), new.clone())]);
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value> {
        let name = function.trim_start_matches("::");
        let result = self.compiler.call_function(name, arguments, None);
        let result = self.carrier.hold(result)?;
        match self.compiler.environment.hosts.patch.get() {
            None => Ok(result),
            Some(patch) => Err(error!("{patch} halfway through a template").hint(format!(
                "call {name}() once in the manifest, before the template"
            ))),
        }
    }

    /// Plugins patch when they are loaded, or at their first call. A later patch is an error.
    fn may_patch_ruby(&mut self, function: &str) -> bool {
        let name = function.trim_start_matches("::");
        let is_ruby = matches!(
            self.compiler.find_function(name),
            Ok(Some(Function::Ruby(_)))
        );
        let called = &self.compiler.environment.hosts.called_by_templates;
        is_ruby && called.lock().insert(name.into())
    }
}
