//! The two ways in which evaluation stops before its end: an error, and an early exit.
//!
//! Whatever may run Puppet code gives a [`Flow`], so that both pass outward with `?`. An early exit
//! ends at the code that takes it, such as a loop for `break()`. There is no conversion back to a
//! plain error but [`Unwind::into_diagnostic`], so an exit can't be lost by accident.

use bunraku_base::{Diagnostic, Location, Result};
use bunraku_value::{Hash, Value};

pub type Flow<T> = Result<T, Unwind>;

#[derive(Debug)]
pub enum Unwind {
    Error(Diagnostic),
    Exit(Box<Exit>),
}

// Every expression gives one, so it must cost no more than its value.
const _: () = assert!(size_of::<Flow<Value>>() == size_of::<Value>());

/// An early exit, on its way out to the code that takes it.
#[derive(Debug)]
pub struct Exit {
    pub jump: Jump,
    /// What the user is told if nothing takes it. It gains its place as an error does.
    pub uncaught: Diagnostic,
}

#[derive(Debug)]
pub enum Jump {
    Next(Value),
    Break,
    Return(Value),
    /// A Hiera backend has no value.
    NotFound,
    /// A failure that a plan can catch, with the attributes of its `Error`.
    Raise(Hash),
}

impl From<Diagnostic> for Unwind {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

impl From<Jump> for Unwind {
    fn from(jump: Jump) -> Self {
        let uncaught = Diagnostic::new(match jump {
            Jump::Next(_) => "next() is not inside a lambda, function, class or defined type",
            Jump::Break => "break() is not inside the lambda of a function that iterates",
            Jump::Return(_) => "return() is not inside a function, class or defined type",
            Jump::NotFound => "not_found() is not inside a Hiera backend",
            Jump::Raise(_) => "nothing caught this error",
        });
        Self::exit(jump, uncaught)
    }
}

impl Unwind {
    pub fn exit(jump: Jump, uncaught: Diagnostic) -> Self {
        Self::Exit(Box::new(Exit { jump, uncaught }))
    }

    /// For the outermost caller, beyond which nothing can take an exit.
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            Self::Error(error) => error,
            Self::Exit(exit) => exit.uncaught,
        }
    }

    pub(crate) fn jump(&self) -> Option<&Jump> {
        match self {
            Self::Error(_) => None,
            Self::Exit(exit) => Some(&exit.jump),
        }
    }

    /// Adds to what the user will be told.
    pub(crate) fn annotate(self, add: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        match self {
            Self::Error(error) => Self::Error(add(error)),
            Self::Exit(mut exit) => {
                exit.uncaught = add(exit.uncaught);
                Self::Exit(exit)
            }
        }
    }

    /// As [`Diagnostic::at`].
    pub(crate) fn at(self, location: impl Into<Option<Location>>) -> Self {
        self.annotate(|error| error.at(location))
    }
}

/// The value of a lambda's body, which `next()` ends.
pub(crate) fn catch_next(flow: Flow<Value>) -> Flow<Value> {
    match flow {
        Err(Unwind::Exit(exit)) => match exit.jump {
            Jump::Next(value) => Ok(value),
            _ => Err(Unwind::Exit(exit)),
        },
        other => other,
    }
}

/// The value of the body of a function, class, defined type or plan, which `return()` ends too.
pub(crate) fn catch_return(flow: Flow<Value>) -> Flow<Value> {
    match flow {
        Err(Unwind::Exit(exit)) => match exit.jump {
            Jump::Next(value) | Jump::Return(value) => Ok(value),
            _ => Err(Unwind::Exit(exit)),
        },
        other => other,
    }
}

/// Takes an early exit through one call of code that knows only errors: Hiera, ERB or Ruby.
#[derive(Default)]
pub(crate) struct Carrier(Option<Jump>);

impl Carrier {
    /// For the way into that code. An exit that it has swallowed before is forgotten.
    pub fn hold<T>(&mut self, flow: Flow<T>) -> Result<T> {
        self.0 = None;
        flow.map_err(|unwind| match unwind {
            Unwind::Error(error) => error,
            Unwind::Exit(exit) => {
                self.0 = Some(exit.jump);
                exit.uncaught
            }
        })
    }

    pub fn held(&self) -> Option<&Jump> {
        self.0.as_ref()
    }

    /// For the way out. If that code has failed, the exit goes on.
    pub fn release<T>(self, result: Result<T>) -> Flow<T> {
        result.map_err(|error| match self.0 {
            Some(jump) => Unwind::exit(jump, error),
            None => Unwind::Error(error),
        })
    }
}
