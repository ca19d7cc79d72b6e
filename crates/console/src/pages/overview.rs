//! The first page: what needs attention, then runs over time and the latest changes.

use std::time::Duration;

use askama::Template;
use bunraku_base::{Result, Str};
use bunraku_store::fleet::{Change, Health, Status};
use jiff::SignedDuration;

use super::{Outcome, Visit, certificates};
use crate::address::{self, Address};
use crate::chart::{HealthChart, RunChart};
use crate::parts::{self, Choices};
use crate::select::{Row, Select};
use crate::show::{amount, number};

const CAUSES_SHOWN: usize = 4;
const CHANGES_SHOWN: usize = 4;

/// A length of time that the chart can show.
struct Range {
    name: &'static str,
    label: &'static str,
    column_seconds: u64,
    columns: usize,
    time_format: &'static str,
}

const RANGES: [Range; 6] = [
    Range::new("4m", "4 min", 5, 48, "clock"),
    Range::new("30m", "30 min", 30, 60, "clock"),
    Range::new("4h", "4 h", 300, 48, "clock"),
    Range::new("24h", "24 h", 1800, 48, "clock"),
    Range::new("7d", "7 days", 3 * 3600, 56, "day"),
    Range::new("14d", "14 days", 6 * 3600, 56, "day"),
];
/// The store has no counters fine enough for those before it, so they are only for a young fleet.
const FIRST_COUNTED_RANGE: usize = 2;
/// The longest that shows unasked.
const USUAL_RANGE: usize = 3;

impl Range {
    const fn new(
        name: &'static str,
        label: &'static str,
        column_seconds: u64,
        columns: usize,
        time_format: &'static str,
    ) -> Self {
        Self {
            name,
            label,
            column_seconds,
            columns,
            time_format,
        }
    }
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    server: &'a str,
    status: Status,
    absent: Vec<Absent>,
    waiting: usize,
    expiring: usize,
    ranges: Choices,
    runs: RunChart,
    changes: Vec<Change>,
}

/// The nodes of one health that needs attention and has no cause to show.
struct Absent {
    health: Health,
    count: usize,
    first: Vec<Str>,
    link: Address,
}

impl Overview<'_> {
    fn troubled(&self) -> usize {
        let counts = self.status.counts.iter();
        let troubled = counts.filter(|(health, _)| health.needs_attention());
        troubled.map(|(_, count)| count).sum()
    }

    fn headline(&self) -> String {
        let all = amount(self.status.total, "node");
        match (self.troubled(), self.status.total) {
            (0, 1) => "The one node is healthy".into(),
            (0, _) => format!("All {all} are healthy"),
            (1, _) => format!("1 of {all} needs attention"),
            (troubled, _) => format!("{} of {all} need attention", number(troubled)),
        }
    }

    fn is_calm(&self) -> bool {
        self.troubled() + self.waiting + self.expiring == 0
    }
}

pub(super) fn show(visit: &Visit<'_>) -> Outcome {
    let fleet = visit.store.fleet()?;
    let status = fleet.status(CAUSES_SHOWN)?;
    let (range, ranges) = choose_range(visit)?;
    let width = Duration::from_secs(range.column_seconds);
    let runs = fleet.runs(visit.now, width, range.columns)?;
    let overview = Overview {
        server: &visit.server,
        absent: absent(&status),
        status,
        waiting: visit.certificates.waiting.len(),
        expiring: certificates::expiring(visit),
        ranges,
        runs: RunChart::new(&runs, range.time_format),
        changes: fleet.changes(visit.now - SignedDuration::from_hours(24), CHANGES_SHOWN)?,
    };
    let title = match overview.troubled() {
        0 => "Overview".into(),
        troubled => format!("({}) Overview", number(troubled)),
    };
    Ok(visit.page(&title, &overview))
}

fn absent(status: &Status) -> Vec<Absent> {
    let mut groups = Vec::new();
    for &(health, count) in &status.counts {
        let has_causes = matches!(health, Health::Failed | Health::Cached);
        let is_explained = has_causes && !status.failures.is_empty();
        if count > 0 && health.needs_attention() && !is_explained {
            let nodes = status.attention.iter().filter(|node| node.health == health);
            groups.push(Absent {
                health,
                count,
                first: nodes.map(|node| node.name.clone()).collect(),
                link: address::to("nodes").with("health", health.name()),
            });
        }
    }
    groups
}

/// The range that the address names, or else the shortest that holds all runs, up to a day.
fn choose_range(visit: &Visit<'_>) -> Result<(&'static Range, Choices)> {
    let reports = Select::from("reports").inactive_too().ascending("end_time");
    let oldest = reports.first(visit.store, "end_time")?;
    let oldest = oldest.and_then(|row| row.time("end_time"));
    let age = oldest.map_or(0, |time| visit.now.as_second() - time.as_second());
    let holds_all = |range: &Range| age < range.column_seconds as i64 * (range.columns as i64 - 1);
    let fitting = RANGES[..USUAL_RANGE].iter().position(holds_all);
    let fitting = fitting.unwrap_or(USUAL_RANGE);
    let offered = &RANGES[fitting.min(FIRST_COUNTED_RANGE)..];
    let asked = visit.address.get("range");
    let range = offered.iter().find(|range| range.name == asked);
    let range = range.unwrap_or(&RANGES[fitting]);
    let names: Vec<_> = offered.iter().map(|each| (each.name, each.label)).collect();
    let choices = parts::switch(&visit.address, "range", range.name, &names);
    Ok((range, choices))
}
