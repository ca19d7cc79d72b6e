//! What a module's spec may ask of a compile, beyond what a node does.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Map, Result, Source, Str};
use bunraku_catalog::Reference;
use bunraku_catalog::schema::TypeSchema;
use bunraku_ruby::Request;
use bunraku_value::Value;

use crate::function::Function;
use crate::resources::ResourceTable;
use crate::ruby::RubyFunction;
use crate::{Compiled, Compiler, Flow, Unwind};

/// What one example puts in the place of the environment's own.
#[derive(Default)]
pub(crate) struct Example {
    /// The main manifest.
    pub code: Option<Arc<Source>>,
    /// The `hiera.yaml` of some modules, or `None` for one that is to have no data.
    pub module_configs: Map<Str, Option<PathBuf>>,
}

/// Where the code of a function is.
pub enum FunctionOrigin {
    /// In this file, even if it has a twin.
    Ruby {
        file: PathBuf,
        is_legacy: bool,
    },
    Builtin,
    Language,
}

/// Finds the resources of a finished compile by any of their names.
pub struct Directory(ResourceTable);

impl Directory {
    /// The reference with the resource's own title.
    pub fn find(&self, reference: &Reference) -> Option<&Reference> {
        let id = self.0.find(reference).ok()??;
        Some(&self.0[id].reference)
    }

    /// `None` for a class, a node or a defined type.
    pub fn schema(&self, reference: &Reference) -> Option<&TypeSchema> {
        self.0[self.0.named(reference)?].resource_type.schema()
    }
}

impl Compiler {
    /// Compiles with `code` as the main manifest. If that defines a type alias, the environment
    /// keeps it, and so must serve no other code.
    pub fn compile_code(&mut self, code: Arc<Source>) -> Result<Compiled> {
        self.example.code = Some(code);
        self.compile()
    }

    /// Reads this file in place of the module's `hiera.yaml`, or no data of the module at all.
    pub fn use_module_config(&mut self, module: Str, file: Option<PathBuf>) {
        self.example.module_configs.insert(module, file);
    }

    /// `None` if there is no such function.
    pub fn function_origin(&mut self, name: &str) -> Result<Option<FunctionOrigin>> {
        Ok(self.find_function(name)?.map(|function| match function {
            Function::Ruby(ruby) | Function::Twin(_, ruby) => FunctionOrigin::Ruby {
                file: ruby.file().into(),
                is_legacy: ruby.is_legacy(),
            },
            Function::Builtin(_) => FunctionOrigin::Builtin,
            Function::Language(_) => FunctionOrigin::Language,
        }))
    }

    /// Whether the call is `Timestamp()` in an example that has stubs, as on `Time.now`.
    pub(crate) fn asks_spec_for_time(&self, function: &str, arguments: &[Value]) -> bool {
        self.example.code.is_some()
            && !self.environment.options.native
            && function == "new"
            && matches!(arguments, [Value::Type(wanted)] if wanted.name() == "Timestamp")
    }

    pub(crate) fn time_of_spec(&mut self) -> Flow<Value> {
        self.ask_ruby(format_args!("Timestamp()"), None, Request::Now)
    }

    /// A twin has words of its own for an error, and a spec matches on those of the Ruby.
    pub(crate) fn in_words_of_ruby(
        &mut self,
        unwind: Unwind,
        ruby: &RubyFunction,
        arguments: &[Value],
    ) -> Unwind {
        match unwind {
            Unwind::Error(own)
                if self.example.code.is_some() && own.in_puppets_words() == own.message() =>
            {
                match self.call_ruby_function(ruby, arguments, None, Some("a spec needs its words"))
                {
                    Err(Unwind::Error(other)) => own.phrased(other.in_puppets_words()).into(),
                    _ => own.into(),
                }
            }
            other => other,
        }
    }

    pub fn into_directory(self) -> Directory {
        Directory(self.resources)
    }
}
