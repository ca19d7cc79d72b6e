//! A change as the lines that people read.

use std::time::Duration;

use bunraku_value::{Value, json};
use similar::{ChangeTag, TextDiff};

use crate::{Change, ChangeKind};

/// How many unchanged lines are shown around a change.
const CONTEXT_LINES: usize = 2;
/// How long to search for the shortest diff. After that, it is still right but may be longer.
const PATIENCE: Duration = Duration::from_secs(2);
/// A longer array or hash gets a line for each element.
const WIDEST_VALUE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    Added,
    Removed,
    Same,
    /// Between parts of a file.
    Gap,
    /// Says something about the change, and is no part of the value.
    Remark,
}

impl Mark {
    pub fn sign(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Same | Self::Gap | Self::Remark => ' ',
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub mark: Mark,
    pub text: String,
}

impl Line {
    pub fn new(mark: Mark, text: impl Into<String>) -> Self {
        Self {
            mark,
            text: text.into(),
        }
    }
}

/// Whether a terminal would act on the character, or it would hide or reorder text.
fn is_hidden(letter: char) -> bool {
    match letter {
        '\t' => false,
        '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => true,
        _ => letter.is_control(),
    }
}

/// The text with each hidden character written out as an escape.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_hidden(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

fn is_long_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains('\n'))
}

/// A value as lines of JSON, so that `"80"` and `80` differ. `undef` has no lines.
fn spelt(value: &Value) -> String {
    if value.is_undef() {
        return String::new();
    }
    let text = match json::to_string(value) {
        Ok(short) if short.len() <= WIDEST_VALUE => short,
        _ => json::to_pretty(value).unwrap_or_else(|_| value.to_string()),
    };
    text + "\n"
}

fn differences(from: &Value, to: &Value, lines: &mut Vec<Line>) {
    let are_texts = [from, to]
        .iter()
        .all(|value| value.is_undef() || value.as_str().is_some());
    let is_content = are_texts && (is_long_text(from) || is_long_text(to));
    let [old, new] = [from, to].map(|value| {
        if is_content {
            value.to_string()
        } else {
            spelt(value)
        }
    });
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(&old, &new);
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        let start = hunk.first().map_or(0, |first| first.new_range().start);
        if start > 0 {
            lines.push(Line::new(Mark::Gap, format!("@@ line {}", start + 1)));
        }
        for line in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
            let mark = match line.tag() {
                ChangeTag::Insert => Mark::Added,
                ChangeTag::Delete => Mark::Removed,
                ChangeTag::Equal => Mark::Same,
            };
            let text = line.value().strip_suffix('\n').unwrap_or(line.value());
            lines.push(Line::new(mark, visible(text)));
            if line.missing_newline() && mark != Mark::Same {
                lines.push(Line::new(Mark::Remark, "(no line break at the end)"));
            }
        }
    }
}

/// The lines to show under a change's heading. A removed resource has none.
pub(crate) fn of(change: &Change) -> Vec<Line> {
    let mut lines = Vec::new();
    match change.kind {
        ChangeKind::Removed => {}
        ChangeKind::Changed if change.is_secret => {
            lines.push(Line::new(Mark::Remark, "(a secret has changed)"));
        }
        ChangeKind::Changed => differences(&change.from, &change.to, &mut lines),
        ChangeKind::Added => {
            let parameters = change.to.as_hash().cloned().unwrap_or_default();
            for (name, value) in parameters.iter() {
                let text = if is_long_text(value) {
                    format!("\n{value}")
                } else {
                    format!(" {}", spelt(value))
                };
                let text = format!(
                    "{name} =>{}",
                    text.trim_end_matches('\n').replace('\n', "\n    ")
                );
                lines.extend(
                    text.split('\n')
                        .map(|line| Line::new(Mark::Added, visible(line))),
                );
            }
        }
    }
    lines
}
