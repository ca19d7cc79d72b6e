//! The one error type, for faults in users' code and failures of the machine alike.
//!
//! A [`Diagnostic`] starts as a message, and gains its place, its context and hints on the way out.
//! Code that must tell one failure from another asks for its [`DiagnosticKind`], never for its
//! text.

use std::fmt;
use std::path::Path;

use crate::Location;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Makes a [`Diagnostic`] from a format string.
#[macro_export]
macro_rules! error {
    ($($format:tt)*) => { $crate::Diagnostic::new(::std::format!($($format)*)) };
}

/// Returns a [`Diagnostic`] made from a format string.
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => { return ::std::result::Result::Err($crate::error!($($format)*).into()) };
}

/// What went wrong, where, and how to cure it. One pointer wide, so that results stay small.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: DiagnosticKind,
    message: String,
    location: Option<Location>,
    related: Vec<Label>,
    hints: Vec<String>,
    /// The names that hints suggest, each with its hint's place.
    suggestions: Vec<(usize, String)>,
    unknown_name: Option<String>,
    phrase: Option<Phrase>,
}

/// What Puppet says of the same fault. Modules' specs match on that, and no terminal shows it.
#[derive(Clone)]
struct Phrase {
    text: String,
    /// Whether the evaluator has put its own words in front, which it does once.
    is_framed: bool,
}

/// Without the text, which may quote more of a value than a message does.
impl fmt::Debug for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Phrase")
    }
}

/// The failures that a caller treats differently from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticKind {
    Other,
    /// The work needs Ruby, and there is none that starts.
    RubyUnavailable,
    /// The disk has no room, or the user's quota has none.
    DiskFull,
    /// A service does not take connections now, and may later.
    Unreachable,
    /// The agent does not run now, which is no fault: it is disabled, or busy.
    Skipped,
    /// No signature of a function fits the call.
    WrongArguments,
    /// A resource is declared twice.
    DuplicateResource,
    /// Puppet can do this, and Bunraku cannot.
    Unsupported,
}

/// A second place that belongs to an error, such as the first of two declarations.
#[derive(Clone, Debug)]
pub struct Label {
    pub location: Location,
    pub text: String,
}

impl Diagnostic {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: DiagnosticKind::Other,
            message: message.into(),
            location: None,
            related: Vec::new(),
            hints: Vec::new(),
            suggestions: Vec::new(),
            unknown_name: None,
            phrase: None,
        }))
    }

    /// "cannot `action` `path`: cause".
    pub fn io(action: &str, path: &Path, cause: &std::io::Error) -> Self {
        let problem = error!("cannot {action} {}: {cause}", path.display());
        match cause.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => {
                problem.of_kind(DiagnosticKind::DiskFull)
            }
            _ => problem,
        }
    }

    pub fn of_kind(mut self, kind: DiagnosticKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// It is about a function, class or type that code names, and that is nowhere.
    pub fn of_unknown_name(mut self, name: &str) -> Self {
        self.0.unknown_name = Some(name.into());
        self
    }

    pub fn unknown_name(&self) -> Option<&str> {
        self.0.unknown_name.as_deref()
    }

    /// Sets the place, unless one is set: the innermost caller knows best.
    pub fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        if self.0.location.is_none() {
            self.0.location = location.into();
        }
        self
    }

    /// Adds a second place, if there is one.
    pub fn related(
        mut self,
        location: impl Into<Option<Location>>,
        text: impl Into<String>,
    ) -> Self {
        if let Some(location) = location.into() {
            let text = text.into();
            self.0.related.push(Label { location, text });
        }
        self
    }

    /// Makes `location` the place, and keeps the former place as a second one, labelled `text`.
    pub fn moved_to(mut self, location: Location, text: impl Into<String>) -> Self {
        let former = self.0.location.replace(location);
        self.related(former, text)
    }

    /// Adds a line that says how to cure it.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hints.push(hint.into());
        self
    }

    /// Hints at the candidate that is nearest to a misspelt name, if one is near.
    pub fn suggest<S: AsRef<str>>(
        self,
        misspelt: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        match crate::names::nearest(misspelt, candidates) {
            Some(name) => self.suggesting(name.as_ref()),
            None => self,
        }
    }

    pub fn suggesting(mut self, name: &str) -> Self {
        self.0.suggestions.push((self.0.hints.len(), name.into()));
        self.hint(format!("did you mean '{name}'?"))
    }

    /// The name that the hint at `place` suggests, if it does.
    pub fn suggestion_in(&self, place: usize) -> Option<&str> {
        let found = self.0.suggestions.iter().find(|(own, _)| *own == place);
        found.map(|(_, name)| name.as_str())
    }

    /// Puts "`subject`: " before the message.
    pub fn context(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// Sets Puppet's words, unless they are set: the innermost caller knows best.
    pub fn phrased(mut self, text: impl fmt::Display) -> Self {
        self.0.phrase.get_or_insert_with(|| Phrase {
            text: text.to_string(),
            is_framed: false,
        });
        self
    }

    /// As [`phrased`](Self::phrased), for words that get nothing more in front.
    pub fn phrased_whole(mut self, text: impl fmt::Display) -> Self {
        self.0.phrase.get_or_insert_with(|| Phrase {
            text: text.to_string(),
            is_framed: true,
        });
        self
    }

    /// Puts the evaluator's `words` before Puppet's.
    pub fn framed(mut self, words: impl fmt::Display) -> Self {
        self.0.phrase = Some(Phrase {
            text: format!("{words}{}", self.in_puppets_words()),
            is_framed: true,
        });
        self
    }

    pub fn is_framed(&self) -> bool {
        self.0.phrase.as_ref().is_some_and(|own| own.is_framed)
    }

    /// The message itself, where Puppet's words are not known.
    pub fn in_puppets_words(&self) -> &str {
        self.0
            .phrase
            .as_ref()
            .map_or(self.message(), |own| &own.text)
    }

    pub fn kind(&self) -> DiagnosticKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    pub fn labels(&self) -> &[Label] {
        &self.0.related
    }

    pub fn hints(&self) -> &[String] {
        &self.0.hints
    }
}

/// On one line and without source text, for logs and reports.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(location) = self.location() {
            write!(f, " ({location})")?;
        }
        for label in self.labels() {
            write!(f, "; {} ({})", label.text, label.location)?;
        }
        for hint in self.hints() {
            write!(f, "; {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}
