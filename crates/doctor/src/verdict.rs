//! What the checks have found, and what they have looked at.

use std::fmt::Display;

use bunraku_base::Diagnostic;
use bunraku_value::{Value, hash};
use parking_lot::Mutex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The switch would change something, or that can't be ruled out.
    Unsafe,
    Advice,
    /// A check that has run, with what it has covered.
    Checked,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub severity: Severity,
    pub check: &'static str,
    pub message: String,
    /// Empty for what was only checked.
    pub cure: String,
}

#[derive(Default)]
pub struct Verdict(Mutex<Vec<Finding>>);

/// Notes findings under the name of one check.
#[derive(Clone, Copy)]
pub(crate) struct Check<'v> {
    verdict: &'v Verdict,
    name: &'static str,
}

impl Verdict {
    pub(crate) fn check(&self, name: &'static str) -> Check<'_> {
        Check {
            verdict: self,
            name,
        }
    }

    /// The gravest first, and each once.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.0.lock().clone();
        findings.sort();
        findings.dedup();
        findings
    }

    pub fn is_safe(&self) -> bool {
        self.0
            .lock()
            .iter()
            .all(|finding| finding.severity != Severity::Unsafe)
    }

    pub fn to_value(&self) -> Value {
        let (checked, found): (Vec<_>, Vec<_>) = self
            .findings()
            .into_iter()
            .partition(|finding| finding.severity == Severity::Checked);
        let finding = |one: Finding| {
            hash! {
                "check" => one.check,
                "severity" => if one.severity == Severity::Unsafe { "unsafe" } else { "advice" },
                "message" => one.message,
                "cure" => one.cure,
            }
        };
        let covered = |one: Finding| hash! { "check" => one.check, "message" => one.message };
        Value::Hash(hash! {
            "safe" => self.is_safe(),
            "findings" => found.into_iter().map(finding).collect::<Value>(),
            "checked" => checked.into_iter().map(covered).collect::<Value>(),
        })
    }
}

impl Check<'_> {
    fn note(self, severity: Severity, message: impl Display, cure: impl Display) {
        self.verdict.0.lock().push(Finding {
            severity,
            check: self.name,
            message: message.to_string(),
            cure: cure.to_string(),
        });
    }

    pub fn unsafe_since(self, message: impl Display, cure: impl Display) {
        self.note(Severity::Unsafe, message, cure);
    }

    /// `cure` is for an error that has no hint of its own.
    pub fn failed(self, error: &Diagnostic, cure: &str) {
        let place = error.location().map(|place| format!(" ({place})"));
        let message = format!("{}{}", error.message(), place.unwrap_or_default());
        self.unsafe_since(message, error.hints().last().map_or(cure, String::as_str));
    }

    pub fn advise(self, message: impl Display, cure: impl Display) {
        self.note(Severity::Advice, message, cure);
    }

    pub fn covered(self, message: impl Display) {
        self.note(Severity::Checked, message, "");
    }
}

/// The first few, and how many more there are.
pub(crate) fn some_of(all: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<_> = all.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match all.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
