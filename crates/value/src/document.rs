//! A data file that was read, with the lines of its entries.

use std::fmt;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Location, Map, Str, error};

use crate::big_int::DIGIT_LIMIT;
use crate::{Hash, Opaque, Value};

/// How deep arrays and hashes may nest in JSON and YAML.
pub const NESTING_LIMIT: usize = 500;

pub(crate) fn too_deep() -> Diagnostic {
    error!("the data nests deeper than the limit of {NESTING_LIMIT} levels")
}

/// The data of a file, and where its keys stand.
///
/// A value that Puppet cannot hold stays in the document as a [`Refused`]. So only a lookup of that
/// value fails, and the file's other keys still work.
#[derive(Debug, Default)]
pub struct Document {
    pub value: Value,
    /// For each hash, by identity, the lines of its keys in order.
    pub(crate) lines: Map<usize, Vec<u32>>,
}

impl Document {
    /// The lines of the keys of `hash`, which is a part of this document.
    pub fn lines(&self, hash: &Hash) -> &[u32] {
        self.lines.get(&hash.identity()).map_or(&[], Vec::as_slice)
    }

    /// The line of one key of `hash`, which is a part of this document.
    pub fn line(&self, hash: &Hash, key: &Value) -> Option<u32> {
        self.lines(hash).get(hash.get_index_of(key)?).copied()
    }
}

/// Stands for a date, a number past the limit or a Ruby object, and holds the error to give for it.
#[derive(Debug)]
pub struct Refused(pub Diagnostic);

impl Refused {
    pub(crate) fn value(reason: Diagnostic) -> Value {
        Value::Opaque(Arc::new(Self(reason)))
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Opaque for Refused {
    fn class_name(&self) -> &str {
        "Object"
    }
}

/// Data files hold secrets, so their errors never show the text of the line.
pub(crate) fn place(file: &str, line: u32) -> Location {
    Location::Line {
        file: Str::from(file),
        line,
    }
}

pub(crate) fn integer_too_large() -> Diagnostic {
    error!("this integer has more digits than the limit of {DIGIT_LIMIT}")
        .hint("put it in quotes to make it a string")
}
