//! How a node is doing, in one word.

use std::time::Duration;

use bunraku_base::Str;
use bunraku_value::Value;
use jiff::Timestamp;

use super::{text, time};

/// The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Health {
    Failed,
    Cached,
    Disabled,
    Silent,
    Unreported,
    Pending,
    Changed,
    Unchanged,
}

const WORDS: [(&str, &str); 8] = [
    ("failed", "failed in its last run"),
    ("cached", "ran from its cached catalog"),
    ("disabled", "has its agent disabled"),
    ("silent", "has not reported for a while"),
    ("unreported", "has never sent a report"),
    ("pending", "has changes that noop holds back"),
    ("changed", "changed in its last run"),
    ("unchanged", "had nothing to change"),
];

impl Health {
    pub const ALL: [Self; 8] = [
        Self::Failed,
        Self::Cached,
        Self::Disabled,
        Self::Silent,
        Self::Unreported,
        Self::Pending,
        Self::Changed,
        Self::Unchanged,
    ];

    /// As the field `health` of `nodes` has it.
    pub fn name(self) -> &'static str {
        WORDS[self as usize].0
    }

    /// The opposite of [`Health::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|health| health.name() == name)
    }

    /// What can be said of such a node.
    pub fn meaning(self) -> &'static str {
        WORDS[self as usize].1
    }

    /// Whether the node may not be as its code says, without anyone having chosen that.
    pub fn needs_attention(self) -> bool {
        self < Self::Pending
    }

    /// From the `status`, `noop_pending` and `cached_catalog_status` of a row of `reports`.
    pub fn of_report(row: &Value) -> Self {
        Self::of_run(row, "status", "noop_pending")
    }

    fn of_run(row: &Value, status: &str, noop_pending: &str) -> Self {
        let is_cached = text(row, "cached_catalog_status").is_some_and(|why| why != "not_used");
        let is_pending = row.get(noop_pending).is_some_and(Value::is_truthy);
        match text(row, status).as_deref() {
            Some("changed" | "unchanged") if is_cached => Self::Cached,
            Some("changed" | "unchanged") if is_pending => Self::Pending,
            Some("changed") => Self::Changed,
            Some("unchanged") => Self::Unchanged,
            _ => Self::Failed,
        }
    }

    /// For a row of `nodes` from a PuppetDB, which lacks the field `health`.
    pub fn of_node(row: &Value, silence: Duration) -> Self {
        let Some(last_run) = time(row, "report_timestamp") else {
            return Self::Unreported;
        };
        if last_run
            .checked_add(silence)
            .is_ok_and(|due| due < Timestamp::now())
        {
            return Self::Silent;
        }
        Self::of_run(row, "latest_report_status", "latest_report_noop_pending")
    }
}

/// A node in a list.
#[derive(Clone)]
pub struct NodeSummary {
    pub name: Str,
    pub health: Health,
    pub environment: Option<Str>,
    pub last_run: Option<Timestamp>,
    /// The hash of its latest report.
    pub report: Option<Str>,
    pub is_noop: bool,
    pub deactivated: Option<Timestamp>,
    pub expired: Option<Timestamp>,
    pub disabled_message: Option<Str>,
}

impl NodeSummary {
    /// What a query on `nodes` must give for [`NodeSummary::from_row`].
    pub const FIELDS: &str = "certname, health, report_environment, catalog_environment, \
                              facts_environment, report_timestamp, latest_report_hash, \
                              latest_report_noop, deactivated, expired, disabled_message";

    /// From a row of `nodes`.
    pub fn from_row(row: &Value) -> Self {
        let health = text(row, "health").and_then(|name| Health::named(&name));
        let environments = [
            "report_environment",
            "catalog_environment",
            "facts_environment",
        ];
        Self {
            name: text(row, "certname").unwrap_or_default(),
            health: health.unwrap_or(Health::Unreported),
            environment: environments.into_iter().find_map(|key| text(row, key)),
            last_run: time(row, "report_timestamp"),
            report: text(row, "latest_report_hash"),
            is_noop: row.get("latest_report_noop").is_some_and(Value::is_truthy),
            deactivated: time(row, "deactivated"),
            expired: time(row, "expired"),
            disabled_message: text(row, "disabled_message"),
        }
    }
}
