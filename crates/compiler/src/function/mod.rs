//! How a native function is declared, and what it can do while it runs.
//!
//! A [`Builtin`] or [`Twin`] has signatures, which are checked before it runs, and a [`Body`]. The
//! kind of body says how much it may reach: its arguments alone, its lambda too, or the compile,
//! through [`Compile`]. None of them sees the `Compiler`.

mod block;
mod call;
mod compile;
mod signature;

use std::sync::Arc;

use bunraku_base::{Result, bail};
use bunraku_value::{Value, size};

pub use crate::eval::Arity;
pub use block::Block;
pub use call::{Call, CompileCall, PureCall};
pub use compile::Compile;
pub use signature::{Argument, Signature};

use crate::load::Code;
use crate::profile::Work;
use crate::ruby::RubyFunction;
use crate::{Compiler, Flow};

/// A function that Puppet ships. This one declaration feeds dispatch, errors and the reference.
pub struct Builtin {
    pub name: &'static str,
    /// Parameter lists in the language's own syntax. The first that fits the arguments is chosen.
    ///
    /// A default only marks a parameter as optional; the body supplies the value. A last parameter
    /// named `$block` is the lambda: `Callable[1, 2] $block` needs one with one or two parameters,
    /// `Callable $block` any, and `Optional[Callable[1, 1]] $block` makes it optional.
    pub signatures: &'static [&'static str],
    pub doc: &'static str,
    pub run: Body<Value>,
}

/// A native stand-in for a module's Ruby function.
pub struct Twin {
    pub name: &'static str,
    /// As in [`Builtin`]. When none fits, the Ruby runs.
    pub signatures: &'static [&'static str],
    /// Gives nothing, before any side effect, to let the Ruby run instead.
    pub run: Body<Option<Value>>,
}

/// The code of a native function. Take the first kind that is enough.
pub enum Body<T> {
    /// Needs only its arguments.
    Pure(fn(&PureCall<'_>) -> Result<T>),
    /// May also run its lambda, read variables and types, and warn.
    Evaluating(fn(&mut Call<'_>) -> Flow<T>),
    /// May also call other functions, and read and change the compile.
    Compiling(fn(&mut CompileCall<'_>) -> Flow<T>),
    /// The compile's [`Extension`] has the code.
    Extension,
}

/// Runs the functions of a library that need state of their own, as those of plans need their
/// targets and connections.
pub trait Extension {
    /// `name` is that of a [`Builtin`] whose body is [`Body::Extension`].
    fn call(&self, name: &str, call: &mut CompileCall<'_>) -> Flow<Value>;
}

impl<T: From<Value>> Body<T> {
    /// The arguments must fit the chosen signature of the function `name`.
    pub fn run(&self, name: &str, call: &mut CompileCall<'_>) -> Flow<T> {
        match self {
            Self::Pure(run) => Ok(run(call)?),
            Self::Evaluating(run) => run(&mut call.narrowed()),
            Self::Compiling(run) => run(call),
            Self::Extension => {
                let Some(extension) = call.compile.0.extension.clone() else {
                    bail!("this function is only for plans");
                };
                extension.call(name, call).map(T::from)
            }
        }
    }
}

/// The native functions, which a higher crate supplies.
#[derive(Clone, Copy)]
pub struct Library {
    /// Of two with one name, the first counts.
    pub builtins: fn() -> Box<dyn Iterator<Item = &'static Builtin>>,
    /// Further type aliases, each with what it stands for.
    pub data_types: &'static [(&'static str, &'static str)],
    /// The twin that is exact for the function of this name whose Ruby file has these bytes.
    pub twin: fn(&str, &[u8], ReadHelper<'_>) -> Option<&'static Twin>,
}

/// Reads a file by its path from the folder of a function's own.
pub type ReadHelper<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// A declaration with its signatures parsed.
pub(crate) struct Native<T: 'static> {
    pub declaration: &'static T,
    pub signatures: Vec<Signature>,
}

/// What a function's name stands for.
#[derive(Clone)]
pub(crate) enum Function {
    Builtin(Arc<Native<Builtin>>),
    /// With the Ruby, which takes the calls that the twin declines.
    Twin(Arc<Native<Twin>>, Arc<RubyFunction>),
    Ruby(Arc<RubyFunction>),
    Language(Arc<Code>),
}

impl Compiler {
    /// Calls any function by its name, in the current scope.
    pub(crate) fn call_function(
        &mut self,
        name: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Flow<Value> {
        // Before the call can act on such a text, as a plan's does.
        self.scopes.stale.check()?;
        let function = self.function(name)?;
        let value = self.timed(Work::Function, name, |this| {
            this.deeper(|this| this.call_found(name, &function, arguments, block))
        })?;
        self.scopes.stale.check()?;
        Ok(size::checked(value)?)
    }

    fn call_found(
        &mut self,
        name: &str,
        function: &Function,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Flow<Value> {
        match function {
            Function::Language(_) if block.is_some() => bail!("{name}() takes no lambda"),
            Function::Language(code) => self.call_language_function(code, arguments),
            Function::Builtin(_) if self.asks_spec_for_time(name, arguments) => self.time_of_spec(),
            Function::Builtin(native) => {
                let signature = Signature::choose(name, &native.signatures, arguments, block)?;
                let mut call = CompileCall::new(self, arguments, signature, block);
                native.declaration.run.run(name, &mut call)
            }
            Function::Twin(_, ruby)
                if let Some(patch) = self.environment.hosts.patch.get().cloned() =>
            {
                self.call_ruby_function(ruby, arguments, block, Some(&patch))
            }
            Function::Twin(native, ruby) => {
                if let Some(signature) = Signature::find(&native.signatures, arguments, block) {
                    let mut call = CompileCall::new(self, arguments, signature, block);
                    match native.declaration.run.run(name, &mut call) {
                        Ok(Some(result)) => return Ok(result),
                        Ok(None) => {}
                        Err(unwind) => return Err(self.in_words_of_ruby(unwind, ruby, arguments)),
                    }
                }
                let why = "its native twin does not take these arguments";
                self.call_ruby_function(ruby, arguments, block, Some(why))
            }
            Function::Ruby(ruby) => self.call_ruby_function(ruby, arguments, block, None),
        }
    }
}
