//! The fleet summed up for people: what is broken, and what has changed.
//!
//! The command line and the console show these. None of them visits each node.

mod cause;
mod health;

use std::time::Duration;

use bunraku_base::{Result, Str};
use bunraku_value::Value;
use jiff::Timestamp;

pub use self::cause::Cause;
pub use self::health::{Health, NodeSummary};

/// The summaries. Only active nodes count, except in the history of runs and changes.
pub trait Fleet {
    /// With the first `limit` causes, and up to `limit` nodes of each health that needs attention.
    fn status(&self, limit: usize) -> Result<Status>;
    /// Why the latest runs have failed. The cause with most nodes comes first.
    fn failures(&self, limit: usize) -> Result<Vec<Failure>>;
    /// `None` if no node fails for that cause now.
    fn failure(&self, id: &str) -> Result<Option<Failure>>;
    /// A page of the nodes of a [`Failure`], by name.
    fn failing_nodes(&self, id: &str, offset: usize, limit: usize) -> Result<Vec<Str>>;
    /// The newest comes first.
    fn changes(&self, since: Timestamp, limit: usize) -> Result<Vec<Change>>;
    /// `None` if no node has had it since then.
    fn change(&self, id: &str, since: Timestamp) -> Result<Option<Change>>;
    /// A page of the nodes of a [`Change`]. The newest comes first.
    fn changed_nodes(
        &self,
        id: &str,
        since: Timestamp,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<ChangedNode>>;
    /// `count` spans of `width`, of which the last holds `now`. They start at multiples of `width`
    /// since 1970. Unless that is a multiple of five minutes, each report in them is read.
    fn runs(&self, now: Timestamp, width: Duration, count: usize) -> Result<Vec<Runs>>;
    /// The `limit` commonest values at a path of keys and indexes into the facts.
    fn spread(&self, path: &[Value], limit: usize) -> Result<Spread>;
    /// It may be inactive.
    fn node(&self, name: &str) -> Result<Option<NodeDetail>>;
    /// Of the report with this hash: up to ten that took 10 ms or more. The slowest comes first.
    fn slowest_resources(&self, report: &str) -> Result<Vec<Timing>>;
}

/// The fleet at a glance.
#[derive(Clone)]
pub struct Status {
    pub total: usize,
    /// In the order of [`Health::ALL`].
    pub counts: Vec<(Health, usize)>,
    pub failures: Vec<Failure>,
    pub attention: Vec<NodeSummary>,
}

/// The nodes that have failed for one cause.
#[derive(Clone)]
pub struct Failure {
    pub id: Str,
    pub cause: Cause,
    pub count: usize,
    /// The first few.
    pub nodes: Vec<Str>,
}

/// Why a resource was out of sync.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ChangeKind {
    /// The catalog has changed.
    Intended,
    /// The machine had moved away from a catalog that is as it was.
    Drift,
    /// It was left as it is, because of noop.
    Pending,
}

impl ChangeKind {
    /// As output shows it.
    pub fn name(self) -> &'static str {
        ["intended", "drift", "pending"][self as usize]
    }

    /// `None` for a row of `events` that tells of a failure or of a skipped resource.
    pub fn of_event(event: &Value) -> Option<Self> {
        let is_corrective = event.get("corrective_change").is_some_and(Value::is_truthy);
        match event.get("status")?.as_str()? {
            "noop" => Some(Self::Pending),
            "success" if is_corrective => Some(Self::Drift),
            "success" => Some(Self::Intended),
            _ => None,
        }
    }
}

/// One change to one property, on any number of nodes. Its details are those of the latest.
#[derive(Clone)]
pub struct Change {
    pub id: Str,
    pub kind: ChangeKind,
    pub resource_type: Str,
    pub resource_title: Str,
    pub property: Option<Str>,
    /// How many nodes had it. Each counts once, with the last time that it did.
    pub count: usize,
    /// The latest few.
    pub nodes: Vec<Str>,
    pub first: Timestamp,
    pub last: Timestamp,
    pub message: Option<Str>,
    pub old_value: Value,
    pub new_value: Value,
    pub file: Option<Str>,
    pub line: Option<i64>,
    /// The hash of the report.
    pub report: Str,
}

/// The last time that a node had a change.
#[derive(Clone)]
pub struct ChangedNode {
    pub name: Str,
    pub time: Timestamp,
    pub report: Str,
}

/// How the runs that ended in a span of time went.
#[derive(Clone, Default)]
pub struct Runs {
    pub start: Timestamp,
    pub failed: usize,
    pub cached: usize,
    pub pending: usize,
    pub changed: usize,
    pub unchanged: usize,
}

impl Runs {
    pub(crate) fn add(&mut self, outcome: &str, count: usize) {
        match Health::named(outcome) {
            Some(Health::Failed) => self.failed += count,
            Some(Health::Cached) => self.cached += count,
            Some(Health::Pending) => self.pending += count,
            Some(Health::Changed) => self.changed += count,
            _ => self.unchanged += count,
        }
    }
}

/// How many nodes have each value of a fact.
#[derive(Clone)]
pub struct Spread {
    pub values: Vec<(Value, usize)>,
    /// Nodes with a value that is not listed.
    pub others: usize,
    /// Nodes without the fact.
    pub missing: usize,
}

/// One node, and how it has fared.
#[derive(Clone)]
pub struct NodeDetail {
    pub summary: NodeSummary,
    /// Why its latest run has failed.
    pub causes: Vec<Cause>,
    /// The latest ten, the newest first.
    pub runs: Vec<Run>,
}

/// One run of an agent.
#[derive(Clone)]
pub struct Run {
    /// The hash of its report.
    pub report: Str,
    pub health: Health,
    pub start: Timestamp,
    pub end: Timestamp,
    pub environment: Option<Str>,
    pub configuration_version: Option<Str>,
}

/// How long a resource took in a run.
#[derive(Clone)]
pub struct Timing {
    pub resource: Str,
    pub seconds: f64,
}

/// A field of a row, if it is text.
pub(crate) fn text(row: &Value, key: &str) -> Option<Str> {
    row.get(key)?.as_str().map(Str::from)
}

/// A field of a row, if it is a time.
pub(crate) fn time(row: &Value, key: &str) -> Option<Timestamp> {
    row.get(key)?.as_str()?.parse().ok()
}
