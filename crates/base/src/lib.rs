//! What every other crate shares. It knows nothing of Puppet's grammar or values.
//!
//! A [`Source`] is the text of a file, and a [`Span`] or [`Location`] is a place in it. Every
//! failure is a [`Diagnostic`] that can point at such a place, and whatever a library has to say
//! goes to a [`Log`]. The rest is small and needed all over: Ruby's regular expressions, the
//! spelling of [`names`], and the string and table types.

mod diagnostic;
mod duration;
pub mod legacy_facts;
mod log;
pub mod names;
mod regex;
mod render;
mod source;
pub mod text;

pub use diagnostic::{Diagnostic, DiagnosticKind, Label, Result};
pub use duration::duration;
pub use log::{CollectedLog, Level, Log, Record};
pub use regex::{Captures, Regex, RegexFlags};
pub use source::{Location, Source, Span, read_bounded};

/// The version of Puppet that Bunraku stands in for.
pub const PUPPET_VERSION: &str = "8.10.0";

/// Immutable text that is cheap to clone.
pub type Str = ecow::EcoString;
pub use ecow::eco_format as str_format;

/// A table whose order must never reach output.
pub type Map<K, V> = foldhash::HashMap<K, V>;
/// A set whose order must never reach output.
pub type Set<T> = foldhash::HashSet<T>;
/// A table that keeps the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
/// A set that keeps the order of insertion.
pub type OrderedSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// Runs one level of a recursion, on a new piece of stack if this one is nearly full.
///
/// Every recursion on input goes through here, so that deep nesting cannot overflow the stack.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 4 * 1024 * 1024, level)
}
