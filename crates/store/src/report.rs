//! The parts of an agent's report that stores keep.

use bunraku_base::{Result, error};
use bunraku_value::{Hash, Value, hash};
use jiff::{SignedDuration, Timestamp};

use crate::timestamp_text;

const COPIED: [&str; 11] = [
    "environment",
    "status",
    "noop",
    "noop_pending",
    "corrective_change",
    "puppet_version",
    "transaction_uuid",
    "catalog_uuid",
    "code_id",
    "job_id",
    "cached_catalog_status",
];

/// How many of a run's slowest resources are kept, and how long one must take to be among them.
const SLOWEST_KEPT: usize = 10;
const SLOW_SECONDS: f64 = 0.01;

/// A report as an agent sends it.
pub(crate) struct AgentReport<'a> {
    report: &'a Value,
    pub start: Timestamp,
}

/// One number of a report's metrics.
struct Metric<'a> {
    category: &'a Value,
    name: &'a Value,
    value: &'a Value,
}

/// A hash of these keys of `source`, with `undef` for those that it lacks.
pub(crate) fn picked(source: &Value, keys: &[&str]) -> Hash {
    keys.iter()
        .map(|&key| (key, source.get(key).cloned().unwrap_or_default()))
        .collect()
}

pub(crate) fn time_of(source: &Value) -> Option<Timestamp> {
    source.get("time")?.as_str()?.parse().ok()
}

pub(crate) fn list<'v>(source: &'v Value, key: &str) -> &'v [Value] {
    source
        .get(key)
        .and_then(Value::as_array)
        .map_or(&[], |list| list)
}

impl<'a> AgentReport<'a> {
    pub fn new(report: &'a Value) -> Result<Self> {
        Ok(Self {
            report,
            start: time_of(report).ok_or_else(|| error!("the report has no valid 'time'"))?,
        })
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = (&'a Value, &'a Value)> + use<'a> {
        self.report
            .get(key)
            .and_then(Value::as_hash)
            .into_iter()
            .flat_map(|hash| hash.iter())
    }

    fn all_metrics(&self) -> impl Iterator<Item = Metric<'a>> {
        self.entries("metrics").flat_map(|(category, group)| {
            list(group, "values")
                .iter()
                .filter_map(move |row| match row.as_slice() {
                    [name, _label, value, ..] => Some(Metric {
                        category,
                        name,
                        value,
                    }),
                    _ => None,
                })
        })
    }

    pub fn summary(&self) -> Hash {
        let is_total = |metric: &Metric| {
            metric.category.as_str() == Some("time") && metric.name.as_str() == Some("total")
        };
        let total = self.all_metrics().find(is_total);
        let seconds = total.and_then(|total| total.value.as_f64());
        let length = seconds.and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok());
        let end = length
            .and_then(|length| self.start.checked_add(length).ok())
            .unwrap_or(self.start);
        let mut summary = picked(self.report, &COPIED);
        summary.insert(
            "configuration_version",
            self.report
                .get("configuration_version")
                .map(Value::to_string)
                .unwrap_or_default(),
        );
        summary.insert("start_time", timestamp_text(self.start));
        summary.insert("end_time", timestamp_text(end));
        summary
    }

    fn time_text(&self, part: &Value) -> String {
        timestamp_text(time_of(part).unwrap_or(self.start))
    }

    pub fn logs(&self) -> Value {
        let line = |entry: &Value| {
            let mut line = picked(
                entry,
                &["file", "line", "level", "message", "source", "tags"],
            );
            line.insert("time", self.time_text(entry));
            line
        };
        list(self.report, "logs").iter().map(line).collect()
    }

    pub fn metrics(&self) -> Value {
        let row = |Metric {
                       category,
                       name,
                       value,
                   }: Metric| {
            hash! {
                "category" => category.clone(),
                "name" => name.clone(),
                "value" => value.clone(),
            }
        };
        self.all_metrics().map(row).collect()
    }

    /// Pairs of a resource and its seconds, the slowest first.
    pub fn slowest_resources(&self) -> Value {
        let mut timings = Vec::new();
        for (name, status) in self.entries("resource_statuses") {
            let seconds = status.get("evaluation_time").and_then(Value::as_f64);
            if let Some(seconds) = seconds.filter(|seconds| *seconds >= SLOW_SECONDS) {
                timings.push((name, (seconds * 1000.0).round() / 1000.0));
            }
        }
        timings.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        timings.truncate(SLOWEST_KEPT);
        let pair = |(name, seconds): (&Value, f64)| vec![name.clone(), seconds.into()];
        timings.into_iter().map(pair).collect()
    }

    /// The statuses of the resources to which something happened.
    pub fn eventful_resources(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        let is_eventful = |status: &&Value| {
            !list(status, "events").is_empty()
                || status.get("skipped").is_some_and(Value::is_truthy)
        };
        self.entries("resource_statuses")
            .map(|(_, status)| status)
            .filter(is_eventful)
    }
}
