//! A run's log.

use askama::Template;
use bunraku_base::Level;
use bunraku_value::Value;
use jiff::Timestamp;

use super::Diff;
use crate::pages::Visit;
use crate::paging::{Pager, Window};
use crate::parts::{self, Choices};
use crate::select::Row;

const LEVELS: [(&str, &str); 3] = [("", "All"), ("warning", "Warnings"), ("err", "Errors")];

#[derive(Template)]
#[template(path = "run_log.html")]
pub(super) struct Log {
    levels: Choices,
    lines: Vec<Line>,
    pager: Pager,
}

struct Line {
    /// A class of the style.
    look: &'static str,
    time: Option<Timestamp>,
    level: String,
    source: String,
    message: String,
    diff: Option<Diff>,
    location: String,
}

fn level(entry: &Value) -> Level {
    Level::from_name(&entry.text("level")).unwrap_or(Level::Notice)
}

pub(super) fn is_error(entry: &Value) -> bool {
    level(entry) >= Level::Error
}

/// What one property of one resource has logged.
pub(super) fn entries_of<'l>(
    logs: &'l [Value],
    resource: &str,
    property: &str,
) -> impl Iterator<Item = &'l Value> + use<'l> {
    let ending = format!("/{resource}/{property}");
    logs.iter().filter(move |entry| {
        let source = entry.field("source").as_str();
        source.is_some_and(|source| source.ends_with(&ending))
    })
}

pub(super) fn tab(visit: &Visit<'_>, report: &Value) -> Log {
    let asked = visit.address.get("level");
    let least = Level::from_name(asked).unwrap_or(Level::Debug);
    let entries = report.list("logs").iter();
    let entries = entries.filter(|entry| level(entry) >= least).collect();
    let (shown, pager) = Window::of(&visit.address, 300).cut(entries);
    let line = |entry: &Value| {
        let message = entry.text("message");
        Line {
            look: match level(entry) {
                Level::Debug | Level::Info | Level::Notice => "skipped",
                Level::Warning => "cached",
                _ => "failed",
            },
            time: entry.time("time"),
            level: entry.text("level"),
            source: entry.text("source"),
            diff: Diff::parse(&message),
            message,
            location: parts::location_in(entry),
        }
    };
    Log {
        levels: parts::switch(&visit.address, "level", asked, &LEVELS),
        lines: shown.into_iter().map(line).collect(),
        pager,
    }
}
