//! Functions and Hiera backends that have no state. After a [`Doubt`], a call has changed nothing.

use bunraku_value::{Hash, Value};

use crate::ast::Program;
use crate::interpreter::{Entry, Grounds, run_function};
use crate::objects::{Object, is_data};
use crate::{Doubt, Host, parse};

/// What a call of a Hiera backend comes to.
#[derive(Debug, PartialEq)]
pub enum Answer {
    Found(Value),
    /// With its grounds, if it had a key and used nothing that the cache holds.
    NotFound(Option<Grounds>),
    /// The answer is this value once it is interpolated, and goes into the cache under these keys.
    ToInterpolate {
        value: Value,
        cache_keys: Vec<Value>,
    },
}

/// The parsed file of a function.
#[derive(Debug)]
pub struct Function(Program);

/// The parsed file of a function of the interface `Puppet::Parser::Functions`.
#[derive(Debug)]
pub struct LegacyFunction {
    pub(crate) program: Program,
    pub(crate) gives_value: bool,
    /// -n asks for at least n - 1 arguments.
    pub(crate) arity: i64,
}

fn doubt<T>(reason: &str) -> Result<T, Doubt> {
    let reason = reason.into();
    Err(Doubt { line: 1, reason })
}

fn value_of(
    program: &Program,
    entry: Entry<'_>,
    arguments: Vec<Value>,
    host: &mut dyn Host,
) -> Result<Value, Doubt> {
    match run_function(program, entry, arguments, Hash::default(), host)? {
        (Answer::Found(value), _) => Ok(value),
        _ => doubt("it has a lookup context"),
    }
}

impl Function {
    pub fn compile(text: &str) -> Result<Self, Doubt> {
        parse::function(text).map(Self)
    }

    /// Runs one of its methods.
    pub fn call(
        &self,
        method: &str,
        arguments: &[Value],
        host: &mut dyn Host,
    ) -> Result<Value, Doubt> {
        value_of(&self.0, Entry::Method(method), arguments.to_vec(), host)
    }

    /// Runs a backend's method, with the key if it takes one. Gives the context's new cache too.
    pub fn ask(
        &self,
        method: &str,
        key: Option<Value>,
        options: Hash,
        cache: Hash,
        host: &mut dyn Host,
    ) -> Result<(Answer, Hash), Doubt> {
        let entry = match key {
            Some(_) => Entry::MethodForKey(method),
            None => Entry::Method(method),
        };
        let mut arguments = Vec::from_iter(key);
        arguments.extend([options.into(), Object::LookupContext.into()]);
        run_function(&self.0, entry, arguments, cache, host)
    }
}

impl LegacyFunction {
    pub fn compile(text: &str, name: &str) -> Result<Self, Doubt> {
        parse::legacy_function(text, name)
    }

    /// It gets copies of its arguments, with an empty string in place of one that is `undef`.
    pub fn call(&self, arguments: &[Value], host: &mut dyn Host) -> Result<Value, Doubt> {
        let count = arguments.len() as i64;
        if count != self.arity && !(self.arity < 0 && count >= -(self.arity + 1)) {
            return doubt("it is given the wrong number of arguments");
        }
        if !arguments.iter().all(is_data) {
            return doubt("it is given more than plain data");
        }
        let copy = |argument: &Value| match argument {
            Value::Undef => "".into(),
            other => other.rebuilt(&Value::clone),
        };
        let copies = vec![arguments.iter().map(copy).collect()];
        let value = value_of(&self.program, Entry::LegacyBlock, copies, host)?;
        Ok(if self.gives_value {
            value
        } else {
            Value::Undef
        })
    }
}
