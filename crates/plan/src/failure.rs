//! Errors with a kind, which plans can catch and programs can read.

use bunraku_base::{Diagnostic, Result, Str};
use bunraku_compiler::{Jump, Unwind};
use bunraku_value::{Hash, Object, Value, hash};

pub type Fallible<T> = Result<T, Failure>;

/// The kind of an error in the code itself, which no plan can catch.
const CODE_ERROR: &str = "bolt/pal-error";

/// Bolt's error. Its kind, such as `bolt/run-failure`, is what `catch_errors` selects by.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: Str,
    pub diagnostic: Diagnostic,
    pub details: Hash,
    pub issue_code: Option<Str>,
}

impl Failure {
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self::of(kind, Diagnostic::new(message))
    }

    pub fn of(kind: &str, diagnostic: Diagnostic) -> Self {
        Self {
            kind: kind.into(),
            diagnostic,
            details: Hash::default(),
            issue_code: None,
        }
    }

    pub fn with_details(self, details: Hash) -> Self {
        Self { details, ..self }
    }

    pub fn with_code(self, issue_code: &str) -> Self {
        Self {
            issue_code: Some(issue_code.into()),
            ..self
        }
    }

    /// From the `_error` of a result, or the attributes of an `Error`.
    pub fn from_data(data: &Hash) -> Self {
        let text = |name| {
            data.get_str(name)
                .filter(|value| !value.is_undef())
                .map(|value| Str::from(value.to_string()))
        };
        Self {
            kind: text("kind").unwrap_or_else(|| "bolt/error".into()),
            diagnostic: Diagnostic::new(text("msg").unwrap_or_default()),
            details: data
                .get_str("details")
                .and_then(Value::as_hash)
                .cloned()
                .unwrap_or_default(),
            issue_code: text("issue_code"),
        }
    }

    /// The `_error` in the value of a result, if it has one.
    pub(crate) fn in_result(value: &Hash) -> Option<Self> {
        value.get_str("_error")?.as_hash().map(Self::from_data)
    }

    /// With the place in the code among the details, if it has one.
    pub fn to_data(&self) -> Hash {
        let mut details = self.details.clone();
        if let Some(place) = self.diagnostic.location() {
            details.insert("file", place.file());
            details.insert("line", place.line());
            details.insert("column", place.column());
        }
        let mut message = self.diagnostic.message().to_owned();
        for hint in self.diagnostic.hints() {
            message += "; ";
            message += hint;
        }
        let mut data = hash! { "kind" => &self.kind, "msg" => message, "details" => details };
        if let Some(code) = &self.issue_code {
            data.insert("issue_code", code);
        }
        data
    }

    /// As an `Error` of the language.
    pub fn to_value(&self) -> Result<Value> {
        Ok(Object::error_with_any_details(&self.to_data()).into())
    }

    /// The failure that Puppet code has raised. Anything else that stopped it is given back: an
    /// error in the code itself, or an exit such as `return`.
    pub(crate) fn caught(unwind: Unwind) -> Result<Self, Unwind> {
        let Unwind::Exit(exit) = unwind else {
            return Err(unwind);
        };
        let Jump::Raise(data) = &exit.jump else {
            return Err(Unwind::Exit(exit));
        };
        Ok(Self {
            diagnostic: exit.uncaught,
            ..Self::from_data(data)
        })
    }

    pub(crate) fn is_catchable(&self) -> bool {
        self.kind != CODE_ERROR && self.kind != INTERRUPTED
    }

    /// What a plan gets for it: no place, since that is not part of the error itself.
    pub(crate) fn to_caught_value(&self) -> Result<Value> {
        Self {
            diagnostic: Diagnostic::new(self.diagnostic.message()),
            ..self.clone()
        }
        .to_value()
    }
}

pub(crate) const INTERRUPTED: &str = "bolt/interrupted";

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::of(CODE_ERROR, diagnostic)
    }
}

/// Starts the failure on its way out through the code that is running.
impl From<Failure> for Unwind {
    fn from(failure: Failure) -> Self {
        if failure.is_catchable() {
            Self::exit(Jump::Raise(failure.to_data()), failure.diagnostic)
        } else {
            Self::Error(failure.diagnostic)
        }
    }
}

/// For whatever comes out of the outermost code.
impl From<Unwind> for Failure {
    fn from(unwind: Unwind) -> Self {
        Self::caught(unwind).unwrap_or_else(|other| other.into_diagnostic().into())
    }
}
