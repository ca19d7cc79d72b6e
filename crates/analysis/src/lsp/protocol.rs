//! Between our terms and the protocol's, in which files are URIs and columns are UTF-16 units.

use std::path::PathBuf;

use bunraku_base::{Source, Span};
use bunraku_system::normalized;
use gen_lsp_types::{
    Code, Diagnostic, DiagnosticSeverity, MarkupContent, MarkupKind, Message, Position, Range, Uri,
};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::check::{Finding, Severity};

/// The parameters of `didOpen`, `didChange` and `didClose`, as far as they are used.
///
/// The protocol's own types would drop a message that lacks `version` or `languageId`, and the
/// document would then go unchecked without a word.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DocumentEvent<'m> {
    #[serde(borrow)]
    text_document: TextDocument<'m>,
    #[serde(default)]
    content_changes: Vec<ContentChange<'m>>,
}

#[derive(Deserialize)]
struct TextDocument<'m> {
    uri: Uri,
    text: Option<&'m str>,
}

#[derive(Deserialize)]
struct ContentChange<'m> {
    text: &'m str,
}

impl<'m> DocumentEvent<'m> {
    pub fn read(params: &'m serde_json::Value) -> Option<Self> {
        Self::deserialize(params).ok()
    }

    pub fn uri(&self) -> &Uri {
        &self.text_document.uri
    }

    pub fn opened_text(&self) -> Option<&'m str> {
        self.text_document.text
    }

    /// The server asks for whole documents, so the last change is the new text.
    pub fn changed_text(&self) -> Option<&'m str> {
        Some(self.content_changes.last()?.text)
    }
}

/// A message for the editor, of the kind `N`.
pub(super) fn notification<N>(params: N::Params) -> lsp_server::Notification
where
    N: gen_lsp_types::Notification<Params: Serialize>,
{
    lsp_server::Notification::new(N::METHOD.to_string(), params)
}

/// `None` for a document that is no local file, such as one that was never saved.
pub(super) fn path(uri: &Uri) -> Option<PathBuf> {
    let url = Url::parse(&uri.0).ok()?;
    if url.scheme() != "file" {
        return None;
    }
    Some(normalized(&url.to_file_path().ok()?))
}

pub(super) fn uri(path: &str) -> Option<Uri> {
    Some(Uri(Url::from_file_path(path).ok()?.into()))
}

/// The byte offset of a position. One past the end of its line is that end.
pub(super) fn offset(text: &str, position: Position) -> usize {
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines
        .by_ref()
        .take(position.line as usize)
        .map(str::len)
        .sum();
    let line = lines
        .next()
        .unwrap_or_default()
        .trim_end_matches(['\r', '\n']);
    let mut units = 0;
    for (at, letter) in line.char_indices() {
        units += letter.len_utf16();
        if units > position.character as usize {
            return start + at;
        }
    }
    start + line.len()
}

fn position(source: &Source, offset: u32) -> Position {
    let before = &source.text()[..source.text().floor_char_boundary(offset as usize)];
    let in_line = before.rsplit('\n').next().unwrap_or_default();
    Position {
        line: source.line(offset) - 1,
        character: in_line.encode_utf16().count() as u32,
    }
}

pub(super) fn range(source: &Source, span: Span) -> Range {
    Range {
        start: position(source, span.start),
        end: position(source, span.end),
    }
}

pub(super) fn markdown(value: String) -> MarkupContent {
    MarkupContent {
        kind: MarkupKind::Markdown,
        value,
    }
}

pub(super) fn diagnostic(finding: &Finding) -> Diagnostic {
    let severity = match finding.rule.severity {
        Severity::Error => DiagnosticSeverity::Error,
        Severity::Warning => DiagnosticSeverity::Warning,
    };
    Diagnostic {
        range: range(&finding.source, finding.span),
        severity: Some(severity),
        code: Some(Code::String(finding.rule.code.into())),
        source: Some("bunraku".into()),
        message: Message::String(finding.with_advice()),
        code_description: None,
        tags: None,
        related_information: None,
        data: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_survives_as_a_uri_and_other_documents_have_none() {
        let name = "/srv/a b/é#?%41[1]\\.pp";
        assert_eq!(path(&uri(name).unwrap()), Some(name.into()));
        for local in ["file:/a.pp", "file:///a.pp", "file://localhost/a.pp"] {
            assert_eq!(path(&Uri(local.into())), Some("/a.pp".into()), "{local}");
        }
        for other in ["untitled:Untitled-1", "git:/a.pp", "a.pp"] {
            assert_eq!(path(&Uri(other.into())), None, "{other}");
        }
    }
}
