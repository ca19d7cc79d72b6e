//! Places as the protocol spells them: files as URIs, and columns in UTF-16 units.

use std::path::{Path, PathBuf};

use bunraku_base::{Source, Span};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::check::{Finding, Severity};
use crate::project::layout::normalized;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

pub(super) fn path(uri: &str) -> Option<PathBuf> {
    let encoded = uri
        .strip_prefix("file:")?
        .trim_start_matches("//")
        .trim_start_matches("localhost");
    Some(normalized(Path::new(
        &*percent_decode_str(encoded).decode_utf8().ok()?,
    )))
}

pub(super) fn uri(path: &str) -> String {
    format!("file://{}", utf8_percent_encode(path, ENCODED))
}

/// A position past the end of its line is that end.
pub(super) fn offset(text: &str, position: &Value) -> Option<usize> {
    let number = |key: &str| usize::try_from(position[key].as_u64()?).ok();
    let mut lines = text.split_inclusive('\n');
    let character = number("character")?;
    let start: usize = lines.by_ref().take(number("line")?).map(str::len).sum();
    let mut units = 0;
    let before = lines
        .next()
        .unwrap_or_default()
        .trim_end_matches(['\r', '\n'])
        .chars()
        .take_while(|letter| {
            units += letter.len_utf16();
            units <= character
        });
    Some(start + before.map(char::len_utf8).sum::<usize>())
}

pub(super) fn range(source: &Source, span: Span) -> Value {
    let position = |offset: u32| {
        let before = &source.text()[..source.text().floor_char_boundary(offset as usize)];
        let character = before
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .encode_utf16()
            .count();
        json!({ "line": source.line(offset) - 1, "character": character })
    };
    json!({ "start": position(span.start), "end": position(span.end) })
}

pub(super) fn diagnostic(finding: &Finding) -> Value {
    json!({
        "range": range(&finding.source, finding.span),
        "severity": if finding.rule.severity == Severity::Error { 1 } else { 2 },
        "code": finding.rule.code,
        "source": "bunraku",
        "message": finding.with_advice(),
    })
}
