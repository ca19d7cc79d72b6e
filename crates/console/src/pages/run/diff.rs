//! The diffs of files, which an agent writes to its log.

use askama::Template;
use askama::filters::HtmlSafe;
use bunraku_value::Value;

use crate::select::Row;
use crate::show::amount;

const LINE_LIMIT: usize = 2000;

#[derive(Template)]
#[template(path = "parts/diff.html")]
pub(crate) struct Diff {
    /// Each with the element that holds it.
    lines: Vec<(&'static str, String)>,
}

impl HtmlSafe for Diff {}

impl Diff {
    /// `None` if the message is something else.
    pub fn parse(message: &str) -> Option<Self> {
        let mut rest = message.trim_start_matches('\n').lines();
        // These name only the file and a temporary one.
        if !rest.next()?.starts_with("--- ") || !rest.next()?.starts_with("+++ ") {
            return None;
        }
        let line = |line: &str| match line.chars().next() {
            Some('+') => ("ins", line.to_owned()),
            Some('-') => ("del", line.to_owned()),
            Some('@' | '\\') => ("i", line.to_owned()),
            _ => ("span", line.to_owned()),
        };
        let mut lines: Vec<_> = rest.by_ref().take(LINE_LIMIT).map(line).collect();
        let left_out = rest.count();
        if left_out > 0 {
            lines.push(("i", format!("and {}", amount(left_out, "more line"))));
        }
        Some(Self { lines })
    }

    /// The one for this property of this resource, among a report's logs.
    pub fn find(logs: &[Value], resource: &str, property: &str) -> Option<Self> {
        let mut entries = super::log::entries_of(logs, resource, property);
        entries.find_map(|entry| Self::parse(entry.field("message").as_str()?))
    }
}
