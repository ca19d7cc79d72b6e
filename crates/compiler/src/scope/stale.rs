//! The old texts of strings that Ruby has changed in place. An equal string may be the very same
//! one in Puppet, and so have the new text there.

use std::cell::OnceCell;
use std::fmt;

use bunraku_base::{Diagnostic, Location, Result, Str, error};
use bunraku_value::Value;

pub(crate) struct StaleText {
    pub text: Value,
    /// The function during whose call it was changed.
    pub changer: Str,
    pub place: Location,
}

impl StaleText {
    pub fn is_in(&self, value: &Value) -> bool {
        value.any_part(&|part| *part == self.text)
    }

    /// The text is not shown, since it may be a secret.
    pub fn error(&self, holder: fmt::Arguments<'_>) -> Diagnostic {
        error!(
            "{}() changed a string in place, and {holder} has its old text. Bunraku can't tell \
             whether that changes too, as it does in Puppet if it is the same string",
            self.changer
        )
        .at(self.place.clone())
        .hint("have the Ruby work on a copy, as with 'gsub' for 'gsub!', or '+' for '<<'")
    }
}

#[derive(Default)]
pub(crate) struct StaleTexts {
    all: Vec<StaleText>,
    /// Of the first one that was read. Not every reader can fail, so the compile does that later.
    error: OnceCell<Diagnostic>,
}

impl StaleTexts {
    pub fn add(&mut self, stale: StaleText) {
        self.all.push(stale);
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Called with each value that is read from a variable or from Hiera.
    pub fn note(&self, holder: fmt::Arguments<'_>, value: &Value) {
        if let Some(stale) = self.all.iter().find(|stale| stale.is_in(value)) {
            self.error.get_or_init(|| stale.error(holder));
        }
    }

    /// Fails if one has been read.
    pub fn check(&self) -> Result<()> {
        self.error.get().cloned().map_or(Ok(()), Err)
    }
}
