//! Puppet's words for a value that does not fit a type, which modules' specs match on.
//!
//! `findings` lists what is wrong and where, `wording` makes a sentence of each, and `calls` does
//! both for the arguments of a function. The messages that people read are in `mismatch`.

mod calls;
mod findings;
mod normal;
mod wording;

pub use calls::{BlockForm, CallForm, of_call};

use super::Type;
use crate::Value;
use findings::{Step, find};

/// A sentence for each fault, such as "`subject` index 0 expects a String value, got Integer".
pub fn of_type(subject: &str, wanted: &Type, actual: &Type) -> Vec<String> {
    let findings = find(wanted, actual, &[Step::Part(subject.into())]);
    let sentences = findings.iter().map(ToString::to_string);
    sentences.map(|text| text.trim().to_owned()).collect()
}

/// As [`of_type`], in one text.
pub fn of_value(subject: &str, wanted: &Type, value: &Value) -> String {
    of_type(subject, wanted, &Type::detailed(value)).join("\n  ")
}
