//! ERB templates without Ruby, for the part of Ruby that templates really use, and the functions
//! and Hiera backends that need no more. It knows nothing of the compiler, which it reaches through
//! [`Host`].
//!
//! `scan` turns a template into one Ruby script, `parse` makes a tree of that, and the
//! `interpreter` evaluates the tree with the `methods` that it knows.
//!
//! Nothing here guesses. A template with a construct or method that is not known does not compile.
//! A render that meets anything unusual, even an error, stops with a [`Doubt`]. In both cases the
//! real Ruby must take over.

mod ast;
mod function;
mod interpreter;
mod methods;
mod objects;
mod parse;
mod scan;
#[cfg(test)]
mod tests;

use std::fmt;

use bunraku_base::{Result, Str};
use bunraku_value::{Hash, Value};

pub use function::{Answer, Function, LegacyFunction};
pub use interpreter::Grounds;

/// What a template can ask of the compile.
pub trait Host {
    /// What `@name` is when the template starts.
    fn instance_variable(&mut self, name: &str) -> Value;

    fn has_variable(&mut self, name: &str) -> bool;

    /// As `$name` in a manifest, where an unset variable may be an error.
    fn lookup(&mut self, name: &str) -> Result<Value>;

    /// Whether the function runs without Ruby.
    ///
    /// Only then may `scope.function_name` run here. If Ruby took over later, it would call a
    /// function of its own directly, past the record of calls, and so run it a second time.
    fn is_native(&mut self, function: &str) -> bool;

    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value>;

    /// What `scope.to_hash` gives.
    fn visible_variables(&mut self) -> Hash;

    /// Sets a new variable in the calling scope.
    fn assign(&mut self, name: &Str, value: Value) -> Result<()>;

    /// Whether Ruby has called the template, and so may hold objects that [`Host::replace`] misses.
    fn is_within_ruby(&self) -> bool {
        false
    }

    /// Makes whatever holds the array or hash `old` hold `new`, as a change in place does.
    fn replace(&mut self, old: &Value, new: &Value);

    /// Undoes `assign`, and gives what the variable held by then.
    fn take_back(&mut self, name: &str) -> Option<Value>;

    /// Whether the call may redefine a method of Ruby's own. That would hold for the rest of the
    /// template and not for its start, which only Ruby can do.
    fn may_patch_ruby(&mut self, _function: &str) -> bool {
        false
    }

    /// For a function: `File.exist?` or its like, by the method's name. Nothing if Ruby must say.
    fn test_file(&mut self, _method: &str, _path: &str) -> Option<bool> {
        None
    }

    /// For a backend: what its call of `cached_file_data` gives. Nothing if Ruby must say.
    fn file_data(&mut self, _path: &Str) -> Option<Value> {
        None
    }

    /// Asked at each step of a loop. An error ends the template.
    fn may_go_on(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Why Ruby has to run a template or a function.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub line: usize,
    pub reason: String,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.reason)
    }
}

/// How a render ended.
#[derive(Debug)]
pub enum Outcome {
    Text(String),
    /// Ruby must render the template.
    Unsure {
        doubt: Doubt,
        /// The functions that have already run, in order, with their results. When Ruby makes the
        /// same calls, it must be given these results, so that no side effect is repeated.
        calls: Vec<(Str, Value)>,
    },
    /// The template, or something that it asked of the compile, failed at this line.
    Failed {
        line: usize,
        error: bunraku_base::Diagnostic,
    },
}

/// A parsed template, which many threads can render.
#[derive(Debug)]
pub struct Template(ast::Program);

impl Template {
    /// Reads a template as Puppet does, with the trim mode `-`.
    pub fn compile(text: &str) -> Result<Self, Doubt> {
        parse::program(&scan::script(text)?).map(Self)
    }

    /// `file` is the template's path, if it has one.
    pub fn render(&self, file: Option<&str>, host: &mut dyn Host) -> Outcome {
        interpreter::render(&self.0, file, host)
    }
}
