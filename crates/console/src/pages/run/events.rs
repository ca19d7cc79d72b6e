//! What a run did to each resource, failures first.

use askama::Template;
use bunraku_value::Value;

use super::{Diff, log};
use crate::pages::Visit;
use crate::paging::{Pager, Window};
use crate::parts::{self, Badge};
use crate::select::Row;

const ERRORS_SHOWN: usize = 5;
/// The log has the rest.
const OUTPUT_LINES: usize = 20;

#[derive(Template)]
#[template(path = "run_events.html")]
pub(super) struct Events {
    /// From the log, where no event explains them, as after a failed compile.
    errors: Vec<String>,
    events: Vec<Event>,
    pager: Pager,
}

struct Event {
    badge: Badge,
    resource: String,
    message: String,
    location: String,
    diff: Option<Diff>,
    lacks_diff: bool,
    /// What a failed command printed.
    output: String,
}

fn badge(event: &Value) -> Badge {
    let (kind, label) = match event.text("status").as_str() {
        "failure" => ("failed", "Failed"),
        "noop" => ("pending", "Pending"),
        "skipped" => ("skipped", "Skipped"),
        "audit" => ("skipped", "Audited"),
        _ if event.is("corrective_change") => ("drift", "Drift"),
        _ => ("changed", "Changed"),
    };
    Badge { kind, label }
}

/// The last of the notices that a property of a resource has logged.
fn output(logs: &[Value], resource: &str, property: &str) -> String {
    let entries = log::entries_of(logs, resource, property);
    let notices: Vec<_> = entries
        .filter(|entry| entry.text("level") == "notice")
        .map(|entry| entry.text("message"))
        .filter(|message| Diff::parse(message).is_none())
        .collect();
    notices[notices.len().saturating_sub(OUTPUT_LINES)..].join("\n")
}

/// None if any event has failed, on whichever page that is.
fn unexplained_errors(report: &Value) -> Vec<String> {
    let mut events = report.list("resource_events").iter();
    if events.any(|event| event.text("status") == "failure") {
        return Vec::new();
    }
    let errors = report
        .list("logs")
        .iter()
        .filter(|entry| log::is_error(entry));
    errors
        .take(ERRORS_SHOWN)
        .map(|entry| entry.text("message"))
        .collect()
}

pub(super) fn tab(visit: &Visit<'_>, report: &Value) -> Events {
    let logs = report.list("logs");
    let mut all: Vec<_> = report.list("resource_events").iter().collect();
    all.sort_by_cached_key(|event| {
        let rank = match event.text("status").as_str() {
            "failure" => 0,
            "skipped" => 2,
            _ => 1,
        };
        (rank, event.time("timestamp"))
    });
    let (shown, pager) = Window::of(&visit.address, 100).cut(all);
    let event = |row: &Value| {
        let resource = format!(
            "{}[{}]",
            row.text("resource_type"),
            row.text("resource_title")
        );
        let property = row.text("property");
        Event {
            badge: badge(row),
            diff: Diff::find(logs, &resource, &property),
            lacks_diff: property == "content" && row.text("status") != "failure",
            output: match row.text("status").as_str() {
                "failure" => output(logs, &resource, &property),
                _ => String::new(),
            },
            resource,
            message: row.text("message"),
            location: parts::location_in(row),
        }
    };
    Events {
        errors: unexplained_errors(report),
        events: shown.into_iter().map(event).collect(),
        pager,
    }
}

#[cfg(test)]
mod tests {
    use bunraku_value::hash;

    use super::*;

    #[test]
    fn an_error_of_the_log_shows_only_if_no_event_has_failed() {
        let report = |status| {
            let error = hash! { "level" => "err", "message" => "no catalog" };
            let event = hash! { "status" => status };
            Value::from(hash! {
                "logs" => hash! { "data" => Value::from_iter([error]) },
                "resource_events" => hash! { "data" => Value::from_iter([event]) },
            })
        };
        assert_eq!(unexplained_errors(&report("success")), ["no catalog"]);
        assert!(unexplained_errors(&report("failure")).is_empty());
    }
}
