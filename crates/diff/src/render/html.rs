//! The report as one page that needs no other file. Its markup is in `templates/page.html`.
//!
//! All of the page shows without its script, which only searches.

use std::fmt;

use askama::Template;
use askama::filters::Escaper;
use bunraku_base::Str;
use bunraku_base::text::html_escaped;
use bunraku_value::Base64;
use sha2::{Digest, Sha256};

use super::{counted, heading, message_lines};
use crate::lines::{Line, Mark, visible};
use crate::{Group, Report, Status};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// A change with more lines, or a list with more nodes, starts folded.
const UNFOLDED_LIMIT: usize = 40;

/// Escapes every value in the template, as `askama.toml` says. It also writes out the characters
/// that would hide or reorder text.
#[derive(Clone, Copy)]
pub(crate) struct VisibleHtml;

impl Escaper for VisibleHtml {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        out.write_str(&html_escaped(&visible(text)))
    }
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
}

pub fn html(report: &Report) -> String {
    Page { report }.to_string()
}

/// How the page's security policy names the one style and the one script that it allows.
fn digest(text: &str) -> String {
    Base64::Strict.encode(&Sha256::digest(text))
}

/// Each status, with the number of nodes that have it.
fn tally(report: &Report) -> impl Iterator<Item = (Status, usize)> {
    Status::ALL
        .into_iter()
        .map(|status| (status, report.count(status)))
}

/// What tells a group from the others in the list: its first resource, or else its first node.
fn caption(group: &Group) -> &str {
    let resource = group.changes.first().map(|change| &change.resource);
    resource.or(group.nodes.first()).map_or("", Str::as_str)
}

fn tag(line: &Line) -> &'static str {
    match line.mark {
        Mark::Added => "ins",
        Mark::Removed => "del",
        Mark::Same => "span",
        Mark::Gap | Mark::Remark => "i",
    }
}

/// The attribute that unfolds a `<details>` of this many items.
fn open_if_short(length: usize) -> &'static str {
    if length <= UNFOLDED_LIMIT {
        " open"
    } else {
        ""
    }
}

/// If the line at `index` is one of a lone removed line and the lone added one after it, the other.
fn counterpart(lines: &[Line], index: usize) -> Option<&Line> {
    let (removed, other) = match lines[index].mark {
        Mark::Removed => (index, index + 1),
        Mark::Added => (index.checked_sub(1)?, index - 1),
        _ => return None,
    };
    let is = |at: usize, mark: Mark| lines.get(at).is_some_and(|line| line.mark == mark);
    let is_pair = is(removed, Mark::Removed) && is(removed + 1, Mark::Added);
    let follows_more = removed > 0 && is(removed - 1, Mark::Removed);
    let precedes_more = is(removed + 2, Mark::Added);
    (is_pair && !follows_more && !precedes_more).then(|| &lines[other])
}

/// A line that has a counterpart, in three parts: the start that the two share, what differs, and
/// the end that they share.
fn around_difference(lines: &[Line], index: usize) -> Option<[&str; 3]> {
    let text = &lines[index].text;
    let other = &counterpart(lines, index)?.text;
    let length = |(letter, same): (char, char)| (letter == same).then(|| letter.len_utf8());
    let (before, rest) = text.split_at(text.chars().zip(other.chars()).map_while(length).sum());
    let shared_end: usize = rest
        .chars()
        .rev()
        .zip(other[before.len()..].chars().rev())
        .map_while(length)
        .sum();
    let (middle, after) = rest.split_at(rest.len() - shared_end);
    Some([before, middle, after])
}
