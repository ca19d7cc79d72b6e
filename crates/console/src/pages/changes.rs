//! The timeline of changes, and the nodes of one change.

use askama::Template;
use bunraku_base::{Result, error};
use bunraku_store::fleet::{Change, ChangedNode};
use jiff::{SignedDuration, Timestamp};

use super::run::{self, Diff};
use super::{Outcome, Problem, Visit};
use crate::address::{self, Address};
use crate::paging::{Pager, Window};
use crate::parts::{self, Choices};
use crate::show::number;

/// A filter looks at so many of the latest changes.
const SEARCHED: usize = 2000;
const USUAL_PERIOD: &str = "24h";
const PERIODS: [(&str, &str); 5] = [
    ("1h", "1 h"),
    ("12h", "12 h"),
    (USUAL_PERIOD, "24 h"),
    ("7d", "7 days"),
    ("14d", "14 days"),
];
const KINDS: [(&str, &str); 4] = [
    ("", "All"),
    ("intended", "Intended"),
    ("drift", "Drift"),
    ("pending", "Pending"),
];

#[derive(Template)]
#[template(path = "changes.html")]
struct Timeline<'a> {
    address: &'a Address,
    kinds: Choices,
    periods: Choices,
    changes: Vec<Change>,
    is_cut: bool,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "change.html")]
struct OneChange {
    timeline: Address,
    change: Change,
    diff: Option<Diff>,
    nodes: Vec<ChangedNode>,
    pager: Pager,
}

fn period<'v>(visit: &'v Visit<'_>) -> &'v str {
    visit.address.given("since").unwrap_or(USUAL_PERIOD)
}

/// From a length such as `12h` or `3d`, or from a moment.
fn since(visit: &Visit<'_>) -> Result<Timestamp, Problem> {
    let period = period(visit);
    let length = match period.strip_suffix('d').map(str::parse::<u16>) {
        Some(Ok(days)) => Some(SignedDuration::from_hours(24 * i64::from(days))),
        _ => period.parse().ok(),
    };
    let start = length.and_then(|length| visit.now.checked_sub(length).ok());
    start.or_else(|| period.parse().ok()).ok_or_else(|| {
        let error = error!("'{period}' is no time");
        Problem::refused(error.hint("Write it as 12h, 3d or 2030-01-31T22:00Z."))
    })
}

fn resource(change: &Change) -> String {
    format!("{}[{}]", change.resource_type, change.resource_title)
}

pub(super) fn list(visit: &Visit<'_>) -> Outcome {
    let address = &visit.address;
    let window = Window::of(address, 40);
    let kind = address.get("kind");
    let text = address.get("q").trim().to_lowercase();
    let is_filtered = !kind.is_empty() || !text.is_empty();
    let limit = if is_filtered {
        SEARCHED
    } else {
        window.offset() + window.size + 1
    };
    let all = visit.store.fleet()?.changes(since(visit)?, limit)?;
    let is_cut = is_filtered && all.len() == limit;
    let matches = |change: &Change| {
        let message = change.message.as_deref().unwrap_or_default();
        let words = format!("{} {message}", resource(change)).to_lowercase();
        (kind.is_empty() || change.kind.name() == kind) && words.contains(&text)
    };
    let matching = all.into_iter().filter(matches);
    let mut changes = matching.skip(window.offset()).collect();
    let timeline = Timeline {
        address,
        kinds: parts::switch(address, "kind", kind, &KINDS),
        periods: parts::switch(address, "since", period(visit), &PERIODS),
        pager: window.trim(&mut changes),
        changes,
        is_cut,
    };
    Ok(visit.page("Changes", &timeline))
}

pub(super) fn show(visit: &Visit<'_>) -> Outcome {
    let fleet = visit.store.fleet()?;
    let id = visit.address.get("id");
    let since = since(visit)?;
    let Some(change) = fleet.change(id, since)? else {
        return Err(Problem::missing(
            "No node had this change in this time",
            "For an older one, choose a longer time under Changes.",
        ));
    };
    let window = Window::of(&visit.address, 50);
    let mut nodes = fleet.changed_nodes(id, since, window.offset(), window.size + 1)?;
    let title = resource(&change);
    let property = change.property.as_deref().unwrap_or_default();
    let page = OneChange {
        timeline: address::to("changes").with("since", visit.address.get("since")),
        diff: run::diff_of(visit, &change.report, &title, property)?,
        pager: window.trim(&mut nodes),
        change,
        nodes,
    };
    Ok(visit.page(&title, &page))
}
