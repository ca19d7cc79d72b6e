//! How a native function is declared, and what it can do while it runs.

mod block;
mod signature;

use std::sync::Arc;

use bunraku_base::{Result, Str, bail, error};
use bunraku_value::{Array, Hash, Type, Value};

pub use block::Block;
pub(crate) use signature::Signature;

use crate::Compiler;
use crate::load::Code;
use crate::profile::Work;
use crate::ruby::RubyFunction;

/// A function that Puppet ships. This one declaration feeds dispatch, errors and the reference.
pub struct Builtin {
    pub name: &'static str,
    /// Parameter lists in the language's own syntax. The first that fits the arguments is chosen.
    ///
    /// A default only marks a parameter as optional; the body supplies the value. A last parameter named `$block`
    /// is the lambda: `Callable[1, 2] $block` needs one with one or two parameters, `Callable $block` any, and
    /// `Optional[Callable[1, 1]] $block` makes it optional.
    pub signatures: &'static [&'static str],
    pub doc: &'static str,
    pub run: fn(&mut Call<'_>) -> Result<Value>,
}

/// A native stand-in for a module's Ruby function.
pub struct Twin {
    pub name: &'static str,
    /// As in [`Builtin`]. When none fits, the Ruby runs.
    pub signatures: &'static [&'static str],
    /// Gives nothing, before any side effect, to let the Ruby run instead.
    pub run: fn(&mut Call<'_>) -> Result<Option<Value>>,
}

/// The native functions, which a lower crate supplies.
#[derive(Clone, Copy)]
pub struct Library {
    pub builtins: fn() -> Box<dyn Iterator<Item = &'static Builtin>>,
    /// Further type aliases, each with what it stands for.
    pub data_types: &'static [(&'static str, &'static str)],
    /// The twin that is exact for the function of this name whose Ruby file has these bytes.
    pub twin: fn(&str, &[u8]) -> Option<&'static Twin>,
}

pub(crate) struct Native<T: 'static> {
    pub declaration: &'static T,
    pub signatures: Vec<Signature>,
}

#[derive(Clone)]
pub(crate) enum Function {
    Builtin(Arc<Native<Builtin>>),
    Twin(Arc<Native<Twin>>, Arc<RubyFunction>),
    Ruby(Arc<RubyFunction>),
    Language(Arc<Code>),
}

/// A running call of a native function. Its arguments fit the chosen signature.
pub struct Call<'a> {
    pub compiler: &'a mut Compiler,
    pub arguments: &'a [Value],
    /// The place of the chosen signature in the declaration.
    pub signature: usize,
    pub block: Option<&'a Block>,
}

impl<'a> Call<'a> {
    /// The argument at `index`, or `undef` if it was left out.
    pub fn argument(&self, index: usize) -> &'a Value {
        const UNDEF: &Value = &Value::Undef;
        self.arguments.get(index).unwrap_or(UNDEF)
    }

    /// The arguments from `index` on.
    pub fn rest(&self, index: usize) -> &'a [Value] {
        self.arguments.get(index..).unwrap_or_default()
    }

    fn typed<T>(
        &self,
        index: usize,
        noun: &str,
        take: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T> {
        take(self.argument(index)).ok_or_else(|| error!("argument {} must be {noun}", index + 1))
    }

    pub fn str(&self, index: usize) -> Result<&'a str> {
        self.typed(index, "a String of UTF-8 text", Value::as_str)
    }

    pub fn int(&self, index: usize) -> Result<i64> {
        self.typed(index, "an Integer", Value::as_int)
    }

    pub fn array(&self, index: usize) -> Result<&'a Array> {
        self.typed(index, "an Array", Value::as_array)
    }

    pub fn hash(&self, index: usize) -> Result<&'a Hash> {
        self.typed(index, "a Hash", Value::as_hash)
    }

    pub fn data_type(&self, index: usize) -> Result<&'a Type> {
        self.typed(index, "a Type", Value::as_type)
    }

    /// How many parameters the lambda has; 0 without one.
    pub fn block_parameters(&self) -> usize {
        self.block.map_or(0, Block::parameter_count)
    }

    /// Runs the lambda. `next()` gives its value; `break()` goes on as an error, to an outer loop.
    pub fn run_block(&mut self, arguments: &[Value]) -> Result<Value> {
        let Some(block) = self.block else {
            bail!("this function needs a lambda")
        };
        self.compiler.call_block(block, arguments)
    }

    /// Runs the lambda as one step of a loop. Gives nothing if it called `break()`.
    pub fn step(&mut self, arguments: &[Value]) -> Result<Option<Value>> {
        match self.run_block(arguments) {
            Err(_)
                if self
                    .compiler
                    .jump
                    .take_if(|jump| matches!(jump, crate::Jump::Break))
                    .is_some() =>
            {
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl Compiler {
    /// Calls any function by its name, in the current scope.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<Value> {
        let function = self.function(name)?;
        self.timed(Work::Function, name, |this| {
            this.deeper(|this| this.call_found(name, &function, arguments, block))
        })
        .and_then(bunraku_value::size::checked)
    }

    fn call_found(
        &mut self,
        name: &str,
        function: &Function,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<Value> {
        match function {
            Function::Language(_) if block.is_some() => bail!("{name}() takes no lambda"),
            Function::Language(code) => self.call_language_function(code, arguments),
            Function::Builtin(native) => {
                let signature = Signature::choose(name, &native.signatures, arguments, block)?;
                (native.declaration.run)(&mut Call {
                    compiler: self,
                    arguments,
                    signature,
                    block,
                })
            }
            Function::Twin(native, ruby) => {
                let run = |signature| {
                    (native.declaration.run)(&mut Call {
                        compiler: self,
                        arguments,
                        signature,
                        block,
                    })
                };
                match Signature::find(&native.signatures, arguments, block)
                    .map(run)
                    .transpose()?
                    .flatten()
                {
                    Some(result) => Ok(result),
                    None => self.call_ruby_function(
                        ruby,
                        arguments,
                        block,
                        "its native twin does not take these arguments",
                    ),
                }
            }
            Function::Ruby(ruby) => {
                let why = if self.environment.options.native {
                    "its file has no native twin"
                } else {
                    "native twins are off"
                };
                self.call_ruby_function(ruby, arguments, block, why)
            }
        }
    }

    /// Whether a function of this name exists.
    pub fn has_function(&mut self, name: &str) -> Result<bool> {
        Ok(self.find_function(name)?.is_some())
    }

    /// The class, node or defined resource whose code is running.
    pub fn container(&self) -> &bunraku_catalog::Reference {
        &self.resources[self.scopes[self.scope].resource].reference
    }

    /// The module whose code declared the current scope, or nothing in the main manifest.
    pub fn current_module(&self) -> Option<&Str> {
        self.loaded
            .code(self.scopes[self.scope].code)
            .map(|code| &code.module)
            .filter(|module| !module.is_empty())
    }
}
