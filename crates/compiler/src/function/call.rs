//! A running call of a native function, in three widths. The wider ones also have all of
//! [`PureCall`].

use std::ops::Deref;

use bunraku_base::{Result, bail, error};
use bunraku_value::{Array, Hash, Type, Value};

use super::{Block, Compile};
use crate::{Compiler, Flow, Jump};

/// The arguments of a call. They fit the chosen signature.
#[derive(Clone, Copy)]
pub struct PureCall<'a> {
    pub arguments: &'a [Value],
    /// The place of the chosen signature in the declaration.
    pub signature: usize,
}

impl<'a> PureCall<'a> {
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
}

/// A call that may run its lambda and read variables, but can't itself declare or call anything.
pub struct Call<'a> {
    given: PureCall<'a>,
    pub block: Option<&'a Block>,
    compile: Compile<'a>,
}

impl Call<'_> {
    /// How many parameters the lambda has; 0 without one.
    pub fn block_parameters(&self) -> usize {
        self.block.map_or(0, Block::parameter_count)
    }

    /// Runs the lambda. `next()` gives its value; `break()` goes on to an outer loop.
    pub fn run_block(&mut self, arguments: &[Value]) -> Flow<Value> {
        let Some(block) = self.block else {
            bail!("this function needs a lambda")
        };
        self.compile.0.call_block(block, arguments)
    }

    /// Runs the lambda as one step of a loop. Gives nothing if it called `break()`.
    pub fn step(&mut self, arguments: &[Value]) -> Flow<Option<Value>> {
        match self.run_block(arguments) {
            Err(unwind) if matches!(unwind.jump(), Some(Jump::Break)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// The variable `name`, written without `$`, as the caller sees it.
    pub fn variable(&self, name: &str) -> Option<Value> {
        self.compile.variable(name)
    }

    /// The data type that `text` spells, with the environment's aliases.
    pub fn parse_type(&mut self, text: &str) -> Result<Type> {
        self.compile.parse_type(text)
    }

    /// Warns at the place of the call, once in a compile.
    pub fn warn_once(&mut self, message: &str) {
        self.compile.warn_once(message, error!("{message}"));
    }
}

/// A call that may act on the compile.
pub struct CompileCall<'a> {
    given: PureCall<'a>,
    pub block: Option<&'a Block>,
    pub compile: Compile<'a>,
}

impl<'a> CompileCall<'a> {
    pub(super) fn new(
        compiler: &'a mut Compiler,
        arguments: &'a [Value],
        signature: usize,
        block: Option<&'a Block>,
    ) -> Self {
        Self {
            given: PureCall {
                arguments,
                signature,
            },
            block,
            compile: Compile(compiler),
        }
    }

    pub(super) fn narrowed(&mut self) -> Call<'_> {
        Call {
            given: self.given,
            block: self.block,
            compile: Compile(self.compile.0),
        }
    }

    /// As [`Call::run_block`].
    pub fn run_block(&mut self, arguments: &[Value]) -> Flow<Value> {
        self.narrowed().run_block(arguments)
    }
}

impl<'a> Deref for Call<'a> {
    type Target = PureCall<'a>;

    fn deref(&self) -> &PureCall<'a> {
        &self.given
    }
}

impl<'a> Deref for CompileCall<'a> {
    type Target = PureCall<'a>;

    fn deref(&self) -> &PureCall<'a> {
        &self.given
    }
}
