//! Source files and places in them.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::{Diagnostic, Result, Str, bail};

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end.max(self.start),
        }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A file's content, if it is within [`Source::SIZE_LIMIT`].
///
/// A pipe or a device has no size to ask for, so the reading itself stops at the limit too.
pub fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    let limit = Source::SIZE_LIMIT as u64;
    let mut bytes = Vec::new();
    let mut read = || {
        let file = std::fs::File::open(path)?;
        let size = file.metadata()?.len();
        if size <= limit {
            bytes.reserve_exact(size as usize + 1);
            file.take(limit + 1).read_to_end(&mut bytes)?;
        }
        Ok(size.max(bytes.len() as u64))
    };
    let size = read().map_err(|cause| Diagnostic::io("read", path, &cause))?;
    if size > limit {
        bail!(
            "{} is larger than the limit of {} MB",
            path.display(),
            limit >> 20
        );
    }
    Ok(bytes)
}

/// The text of a manifest, template or data file.
pub struct Source {
    name: Str,
    is_file: bool,
    text: String,
    /// Worked out at first need, since most sources never have an error or a resource in them.
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// Spans are 32 bits wide, and no real source comes near this.
    pub const SIZE_LIMIT: usize = 256 << 20;

    /// Text that stands for the file `path`.
    pub fn file(path: impl Into<Str>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: path.into(),
            is_file: true,
            text: text.into(),
            line_starts: OnceLock::new(),
        })
    }

    /// Text that is in no file, such as the argument of `-e`. Errors call it `name`.
    pub fn inline(name: impl Into<Str>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            is_file: false,
            text: text.into(),
            line_starts: OnceLock::new(),
        })
    }

    /// Reads a UTF-8 file, without its byte order mark.
    pub fn read(path: &Path) -> Result<Arc<Self>> {
        Self::decode(path, read_bounded(path)?)
    }

    /// As [`Self::read`], for bytes that have been read already.
    pub fn decode(path: &Path, bytes: Vec<u8>) -> Result<Arc<Self>> {
        let name = path.to_string_lossy();
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = memchr::memchr_iter(b'\n', valid).count() as u32 + 1;
            Diagnostic::new("this file is not UTF-8 text")
                .at(Location::Line {
                    file: name.as_ref().into(),
                    line,
                })
                .hint("save it in the UTF-8 encoding")
        })?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Self::file(name.as_ref(), text))
    }

    /// Fails if the lines end in a lone CR, as old Macs saved them: all would be read as one line.
    pub fn check_line_ends(&self) -> Result<()> {
        if self.is_file && !self.text.contains('\n') && self.text.trim().contains('\r') {
            let place = Location::Line {
                file: self.name.clone(),
                line: 1,
            };
            let error =
                Diagnostic::new("the lines of this file end in CR alone, so they count as one")
                    .at(place);
            return Err(error.hint("save it with LF or CRLF"));
        }
        Ok(())
    }

    /// Like [`Self::read`], for a file in which the ends of lines have a meaning.
    pub fn read_lines(path: &Path) -> Result<Arc<Self>> {
        let source = Self::read(path)?;
        source.check_line_ends()?;
        Ok(source)
    }

    /// Reads a file with a parser whose errors have no location, and puts the path before them.
    pub fn read_with<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(Self::read(path)?.text()).map_err(|error| error.context(path.display()))
    }

    pub fn name(&self) -> &Str {
        &self.name
    }

    /// The path, unless the text is inline.
    pub fn path(&self) -> Option<&Str> {
        self.is_file.then_some(&self.name)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn at(self: &Arc<Self>, span: Span) -> Location {
        Location::Span {
            source: self.clone(),
            span,
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks =
                memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    /// The line of a byte offset, counted from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The column of a byte offset, in characters, counted from 1.
    pub fn column(&self, offset: u32) -> u32 {
        let start = self.line_starts()[self.line(offset) as usize - 1];
        let before = self.text.get(start as usize..offset as usize).unwrap_or("");
        before.chars().count() as u32 + 1
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A place that a message can point at.
#[derive(Clone, Debug)]
pub enum Location {
    /// The text is at hand, so a message can show it.
    Span { source: Arc<Source>, span: Span },
    /// Only the file and line are known, as in a catalog from a server, or the text may hold
    /// secrets and must not be shown.
    Line { file: Str, line: u32 },
}

impl Location {
    /// Whether both are the very same span of one parsed source, which is quick to tell.
    pub fn is_same_span(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Span { source, span },
                Self::Span {
                    source: other_source,
                    span: other_span,
                },
            ) => Arc::ptr_eq(source, other_source) && span == other_span,
            _ => false,
        }
    }

    /// The path of the file, unless the text is inline.
    pub fn file(&self) -> Option<&Str> {
        match self {
            Self::Span { source, .. } => source.path(),
            Self::Line { file, .. } => Some(file).filter(|file| !file.is_empty()),
        }
    }

    pub fn line(&self) -> u32 {
        match self {
            Self::Span { source, span } => source.line(span.start),
            Self::Line { line, .. } => *line,
        }
    }

    pub fn column(&self) -> Option<u32> {
        match self {
            Self::Span { source, span } => Some(source.column(span.start)),
            Self::Line { .. } => None,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Span { source, span } => {
                write!(
                    f,
                    "{}:{}:{}",
                    source.name,
                    source.line(span.start),
                    source.column(span.start)
                )
            }
            Self::Line { file, line } if file.is_empty() => write!(f, "line {line}"),
            Self::Line { file, line } => write!(f, "{file}:{line}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let source = Source::file("a.pp", "one\r\nné two\n");
        assert_eq!(source.at(Span::new(9, 12)).to_string(), "a.pp:2:4");
        assert_eq!(source.at(Span::new(0, 1)).to_string(), "a.pp:1:1");
    }
}
