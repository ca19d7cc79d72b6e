//! One mistake that a rule has found.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Source, Span};

use super::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

pub struct Finding {
    pub rule: &'static Rule,
    /// Its name is the file's absolute path.
    pub source: Arc<Source>,
    pub span: Span,
    pub message: String,
    /// What to write instead.
    pub suggestion: Option<String>,
    pub hints: Vec<String>,
    /// Data may hold secrets, so its lines are never shown.
    pub is_in_data: bool,
}

impl Finding {
    pub(super) fn new(
        rule: &'static Rule,
        source: &Arc<Source>,
        span: Span,
        message: String,
    ) -> Self {
        Self {
            rule,
            source: source.clone(),
            span,
            message,
            suggestion: None,
            hints: Vec::new(),
            is_in_data: false,
        }
    }

    pub fn line(&self) -> u32 {
        self.source.line(self.span.start)
    }

    pub fn column(&self) -> u32 {
        self.source.column(self.span.start)
    }

    pub(super) fn suggest(&mut self, suggestion: Option<impl AsRef<str>>) -> &mut Self {
        self.suggestion = suggestion.map(|suggestion| suggestion.as_ref().to_owned());
        self
    }

    pub(super) fn hint(&mut self, hint: impl Into<String>) -> &mut Self {
        self.hints.push(hint.into());
        self
    }

    /// Takes over the hints of an error, of which one may be a suggestion.
    pub(super) fn hints_of(&mut self, error: &Diagnostic) {
        for (place, hint) in error.hints().iter().enumerate() {
            match error.suggestion_in(place) {
                Some(name) => self.suggest(Some(name)),
                None => self.hint(hint),
            };
        }
    }

    /// The suggestion and the hints, as sentences.
    pub fn advice(&self) -> impl Iterator<Item = String> {
        let suggested = self.suggestion.iter().map(|name| {
            let quote = if name.contains('\'') { "" } else { "'" };
            format!("did you mean {quote}{name}{quote}?")
        });
        suggested.chain(self.hints.iter().cloned())
    }

    /// The message, and each piece of advice on a line of its own.
    pub fn with_advice(&self) -> String {
        std::iter::once(self.message.clone())
            .chain(self.advice())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// What findings are sorted by, and what makes two the same.
    pub(super) fn order(&self) -> (&str, u32, &str, &str) {
        (
            self.source.name(),
            self.span.start,
            self.rule.code,
            &self.message,
        )
    }

    /// Whether `# bunraku:ignore` covers it, from the end of its line or alone on the line above.
    pub(super) fn is_ignored(&self) -> bool {
        let text = self.source.text();
        let start = text
            .get(..self.span.start as usize)
            .and_then(|before| before.rfind('\n'))
            .map_or(0, |at| at + 1);
        let is_comment = |line: &&str| {
            line.trim_start_matches([' ', '\t', '<', '%', '-'])
                .starts_with('#')
        };
        let names_rule = |line: &str| match line.split_once("bunraku:ignore") {
            Some((_, list)) => list
                .split([' ', ',', '\t'])
                .any(|code| code == self.rule.code),
            None => false,
        };
        let own = text[start..].lines().next();
        let above = text[..start].lines().next_back().filter(is_comment);
        own.is_some_and(names_rule) || above.is_some_and(names_rule)
    }
}

/// The place of `word` in a line, or else the whole line without its margin.
pub(super) fn span_in_line(source: &Source, line: u32, word: &str) -> Span {
    let mut lines = source.text().split_inclusive('\n');
    let start: usize = lines
        .by_ref()
        .take((line as usize).saturating_sub(1))
        .map(str::len)
        .sum();
    let text = lines.next().unwrap_or_default().trim_end();
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone = |at: &usize| {
        !text[..*at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word)
    };
    let mut places = text.match_indices(word).map(|(at, _)| at);
    if !word.is_empty()
        && let Some(at) = places.find(stands_alone)
    {
        return Span::new(start + at, start + at + word.len());
    }
    let margin = text.len() - text.trim_start().len();
    Span::new(start + margin, start + text.len())
}
