//! Long output keeps its start and its end, so that a log stays readable and a report arrives.
//!
//! Secrets are always taken out before a cut, which could leave half of one unrecognised.

use bunraku_system::Output;

use crate::Context;

/// What is kept of each end, at most.
const BYTES: usize = 512 << 10;
const LINES: usize = 5000;
const OMISSION: &str = "\n[the middle is left out, as the output is past the limit]\n";

/// `text` without the secrets of the resource at hand, and then without its middle if it is long.
pub(crate) fn excerpt(text: String, cx: &Context) -> String {
    shorten(redact(text, cx))
}

/// Marks the place where a part of a command's output was dropped as it came, and removes what
/// may be a piece of a secret from both sides.
pub(crate) fn close_gap(output: &mut Output, cx: &Context) {
    let Some(gap) = output.gap.take() else { return };
    let secrets = cx
        .declaration()
        .map(|own| own.secrets())
        .unwrap_or_default();
    let longest = secrets.iter().map(|secret| secret.len()).max();
    // A piece grows if a short secret within it is replaced by the longer "[redacted]".
    let margin = longest.unwrap_or(0) * 3;
    let (start, end) = output.stdout.split_at(gap);
    let [start, end] = [start, end].map(|half| redact(String::from_utf8_lossy(half).into(), cx));
    let start = &start[..start.floor_char_boundary(start.len().saturating_sub(margin))];
    let end = &end[end.ceil_char_boundary(margin)..];
    output.stdout = [start, OMISSION, end].concat().into();
}

fn redact(text: String, cx: &Context) -> String {
    match cx.declaration() {
        Some(declaration) => declaration.redact(text),
        None => text,
    }
}

fn shorten(text: String) -> String {
    let breaks = || text.match_indices('\n').map(|(at, _)| at);
    let first_lines = breaks().nth(LINES - 1).unwrap_or(text.len());
    let last_lines = breaks().nth_back(LINES).map_or(0, |at| at + 1);
    let start = text.floor_char_boundary(BYTES.min(first_lines));
    let end = text.ceil_char_boundary(text.len().saturating_sub(BYTES).max(last_lines));
    if end <= start + OMISSION.len() {
        return text;
    }
    [&text[..start], OMISSION, &text[end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_text_loses_its_middle() {
        let lines = |count: usize| String::from_iter((1..=count).map(|line| format!("{line}\n")));
        assert_eq!(shorten(lines(10_000)), lines(10_000));
        let long = shorten(lines(20_000));
        assert!(long.starts_with("1\n") && long.ends_with("\n20000\n"));
        assert!(long.contains(&format!("\n5000{OMISSION}15001\n")));
        assert!(shorten("€".repeat(BYTES)).len() <= 2 * BYTES + OMISSION.len());
    }
}
