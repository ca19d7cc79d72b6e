//! A change as the lines that people read.

use std::time::Duration;

use bunraku_value::{Value, json};
use similar::{ChangeTag, TextDiff};

use crate::{Change, ChangeKind};

const CONTEXT_LINES: usize = 2;
/// After this, the diff is still right but may be longer than it need be.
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
    Remark,
}

impl Mark {
    pub fn sign(self) -> char {
        ['+', '-', ' ', ' ', ' '][self as usize]
    }
}

pub(crate) type Line = (Mark, String);

/// With what a terminal would act on, or what would hide or reorder text, written out.
pub(crate) fn visible(text: &str) -> String {
    let is_hidden = |letter: char| {
        (letter.is_control() && letter != '\t')
            || matches!(letter, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    };
    text.chars()
        .fold(String::with_capacity(text.len()), |mut shown, letter| {
            if is_hidden(letter) {
                shown.extend(letter.escape_default())
            } else {
                shown.push(letter)
            }
            shown
        })
}

fn is_long_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains('\n'))
}

/// As JSON, so that `"80"` and `80` differ.
fn spelt(value: &Value) -> String {
    let short = json::to_string(value)
        .ok()
        .filter(|short| short.len() <= WIDEST_VALUE);
    let text = short
        .or_else(|| json::to_pretty(value).ok())
        .unwrap_or_else(|| value.to_string());
    if value.is_undef() {
        String::new()
    } else {
        text + "\n"
    }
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
        lines.extend((start > 0).then(|| (Mark::Gap, format!("@@ line {}", start + 1))));
        for line in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
            let mark = match line.tag() {
                ChangeTag::Insert => Mark::Added,
                ChangeTag::Delete => Mark::Removed,
                ChangeTag::Equal => Mark::Same,
            };
            lines.push((
                mark,
                visible(line.value().strip_suffix('\n').unwrap_or(line.value())),
            ));
            lines.extend(
                (line.missing_newline() && mark != Mark::Same)
                    .then(|| (Mark::Remark, "(no line break at the end)".into())),
            );
        }
    }
}

pub(crate) fn of(change: &Change) -> Vec<Line> {
    let mut lines = Vec::new();
    match change.kind {
        ChangeKind::Removed => {}
        ChangeKind::Changed if change.is_secret => {
            lines.push((Mark::Remark, "(a secret has changed)".into()))
        }
        ChangeKind::Changed => differences(&change.from, &change.to, &mut lines),
        ChangeKind::Added => {
            for (name, value) in change
                .to
                .as_hash()
                .into_iter()
                .flat_map(|parameters| parameters.iter())
            {
                let text = if is_long_text(value) {
                    format!("\n{value}")
                } else {
                    format!(" {}", spelt(value))
                };
                let text = format!(
                    "{name} =>{}",
                    text.trim_end_matches('\n').replace('\n', "\n    ")
                );
                lines.extend(text.split('\n').map(|line| (Mark::Added, visible(line))));
            }
        }
    }
    lines
}
