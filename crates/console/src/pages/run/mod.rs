//! One run: a tab each for its events, its log, and where its time went.

mod diff;
mod events;
mod log;

use askama::Template;
use bunraku_base::Result;
use bunraku_store::fleet::Health;
use bunraku_value::Value;
use jiff::Timestamp;

pub(super) use self::diff::Diff;
use super::{Outcome, Problem, Visit};
use crate::address::{self, Address};
use crate::chart::{Bar, BarChart};
use crate::parts::{self, Choice, Choices};
use crate::select::{Row, Select, clause};
use crate::show::{clipped, duration, number};

const MORE_FIELDS: &str = "certname, environment, puppet_version, logs, resource_events";
const STEPS_SHOWN: usize = 12;

/// A report, as far as a list shows it.
pub(super) struct Run {
    pub hash: String,
    pub health: Health,
    pub start: Timestamp,
    end: Timestamp,
    pub is_noop: bool,
    pub has_drift: bool,
    pub version: String,
    metrics: Vec<Value>,
}

impl Run {
    pub const FIELDS: &str = "hash, status, noop, noop_pending, cached_catalog_status, \
        corrective_change, start_time, end_time, configuration_version, metrics";

    pub fn from_row(row: &Value) -> Self {
        Self {
            hash: row.text("hash"),
            health: Health::of_report(row),
            start: row.time("start_time").unwrap_or_default(),
            end: row.time("end_time").unwrap_or_default(),
            is_noop: row.is("noop"),
            has_drift: row.is("corrective_change"),
            version: clipped(&row.text("configuration_version"), 48),
            metrics: row.list("metrics").to_vec(),
        }
    }

    /// Each with its name.
    fn metrics_of<'r>(&'r self, category: &'r str) -> impl Iterator<Item = (String, f64)> {
        self.metrics
            .iter()
            .filter(move |metric| metric.text("category") == category)
            .filter_map(|metric| Some((metric.text("name"), metric.field("value").as_f64()?)))
    }

    /// Such as "1 failed, 2 changed of 240".
    pub fn outcome(&self) -> String {
        let count = |category, wanted: &str| {
            let found = self.metrics_of(category).find(|(name, _)| name == wanted);
            found.map_or(0, |(_, count)| count as usize)
        };
        let counts = [
            (count("resources", "failed"), "failed"),
            (count("resources", "changed"), "changed"),
            (count("events", "noop"), "pending"),
            (count("resources", "skipped"), "skipped"),
        ];
        let present = counts.iter().filter(|(count, _)| *count > 0);
        let words: Vec<_> = present
            .map(|(count, word)| format!("{} {word}", number(count)))
            .collect();
        match count("resources", "total") {
            0 if words.is_empty() => "none".into(),
            0 => words.join(", "),
            total if words.is_empty() => format!("{} in sync", number(total)),
            total => format!("{} of {}", words.join(", "), number(total)),
        }
    }

    pub fn length(&self) -> String {
        duration(self.end.duration_since(self.start).as_secs_f64())
    }
}

#[derive(Template)]
#[template(path = "run.html")]
struct OneRun {
    node: String,
    run: Run,
    earlier: Option<Address>,
    later: Option<Address>,
    outline: Vec<(&'static str, String)>,
    tabs: Choices,
    /// What a template has made, and so escaped.
    tab: String,
}

#[derive(Template)]
#[template(path = "run_time.html")]
struct Times {
    slowest: BarChart,
    /// Why the slowest are not known.
    refusal: Option<&'static str>,
    steps: BarChart,
}

fn report(visit: &Visit<'_>, hash: &str, fields: &str) -> Result<Option<Value>> {
    let report = Select::from("reports").equal("hash", hash).inactive_too();
    report.first(visit.store, fields)
}

/// The diff that a run logged for a property of a resource.
pub(super) fn diff_of(
    visit: &Visit<'_>,
    hash: &str,
    resource: &str,
    property: &str,
) -> Result<Option<Diff>> {
    let report = report(visit, hash, "logs")?.unwrap_or_default();
    Ok(Diff::find(report.list("logs"), resource, property))
}

pub(super) fn show(visit: &Visit<'_>) -> Outcome {
    let fields = format!("{}, {MORE_FIELDS}", Run::FIELDS);
    let Some(report) = report(visit, visit.address.get("id"), &fields)? else {
        return Err(Problem::missing(
            "There is no such run",
            "Reports are dropped once they are older than the setting report_ttl.",
        ));
    };
    let run = Run::from_row(&report);
    let node = report.text("certname");
    let (current, tab) = match visit.address.get("tab") {
        "log" => ("log", log::tab(visit, &report).to_string()),
        "time" => ("time", times(visit, &run)?.to_string()),
        _ => ("", events::tab(visit, &report).to_string()),
    };
    let counted = |label, list| format!("{label} ({})", number(report.list(list).len()));
    let tabs = [
        ("", counted("Events", "resource_events")),
        ("log", counted("Log", "logs")),
        ("time", "Time".into()),
    ];
    let choice = |(tab, label)| Choice {
        label,
        address: address::run(&run.hash).with("tab", tab),
        is_current: tab == current,
    };
    let mut outline = vec![
        ("Environment", report.text("environment")),
        ("Version of the code", run.version.clone()),
        ("Agent", report.text("puppet_version")),
    ];
    outline.retain(|(_, value)| !value.is_empty());
    let reports = Select::of_node("reports", &node);
    let end = report.field("end_time");
    let before = reports.clone().when(clause!["<", "end_time", end.clone()]);
    let after = reports.when(clause![">", "end_time", end.clone()]);
    let link_to = |reports: Select| -> Result<_> {
        let nearest = reports.first(visit.store, "hash")?;
        Ok(nearest.map(|row| address::run(&row.text("hash")).with("tab", current)))
    };
    let page = OneRun {
        earlier: link_to(before.descending("end_time"))?,
        later: link_to(after.ascending("end_time"))?,
        tabs: Choices {
            label: "Parts of the run",
            look: "tabs",
            choices: tabs.into_iter().map(choice).collect(),
        },
        node,
        run,
        outline,
        tab,
    };
    Ok(visit.page(&format!("Run of {}", page.node), &page))
}

fn times(visit: &Visit<'_>, run: &Run) -> Result<Times> {
    let mut slowest = Vec::new();
    let mut refusal = None;
    if visit.store.is_puppetdb() {
        refusal = Some("PuppetDB keeps no times of single resources.");
    } else {
        for timing in visit.store.fleet()?.slowest_resources(&run.hash)? {
            slowest.push(Bar::of_time(timing.resource.to_string(), timing.seconds));
        }
    }
    // These are sums of the others.
    let sums = ["total", "catalog_application", "transaction_evaluation"];
    let mut steps: Vec<_> = run
        .metrics_of("time")
        .filter(|(name, seconds)| !sums.contains(&name.as_str()) && *seconds >= 0.0005)
        .map(|(name, seconds)| Bar::of_time(name, seconds))
        .collect();
    steps.sort_by(|one, other| other.size.total_cmp(&one.size));
    steps.truncate(STEPS_SHOWN);
    Ok(Times {
        slowest: BarChart { bars: slowest },
        refusal,
        steps: BarChart { bars: steps },
    })
}
