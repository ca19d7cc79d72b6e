//! The report of a run, in Puppet's format 12.
//!
//! The transaction fills in a [`Report`], with a [`ResourceStatus`] for each resource. From that
//! come the JSON for a server, the YAML on disk and the short `summary`.

mod status;
mod summary;

use bunraku_base::{Level, OrderedMap, PUPPET_VERSION, Result, Str};
use bunraku_value::{Hash, Value, hash, yaml};
use jiff::Timestamp;

pub use status::{Event, EventStatus, ResourceStatus};

#[derive(Clone, Debug)]
pub struct Report {
    pub host: Str,
    pub time: Timestamp,
    pub configuration_version: Value,
    pub transaction_uuid: Str,
    pub environment: Str,
    /// The environment in which an agent began, if the server then assigned another.
    pub initial_environment: Option<Str>,
    pub noop: bool,
    pub transaction_completed: bool,
    /// Whether a resource's `generate` or `eval_generate` failed.
    pub failed_to_generate: bool,
    pub logs: Vec<LogEntry>,
    /// Without those that `exclude_unchanged_resources` leaves out.
    pub resource_statuses: Vec<ResourceStatus>,
    /// Counts all resources, those left out of `resource_statuses` too.
    pub counts: Counts,
    /// Seconds, by phase and by resource type.
    pub times: OrderedMap<Str, f64>,
    pub catalog_uuid: Option<Str>,
    pub code_id: Option<Str>,
    pub job_id: Option<Str>,
    /// `not_used`, `explicitly_requested` or `on_failure`.
    pub cached_catalog_status: Str,
    /// `host:port`.
    pub server_used: Option<Str>,
}

#[derive(Clone, Debug)]
pub struct LogEntry {
    pub level: Level,
    pub message: String,
    pub source: Str,
    pub tags: Vec<Str>,
    pub time: Timestamp,
    pub file: Option<Str>,
    pub line: Option<u32>,
}

/// How many resources, and then how many events, ended in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub total: usize,
    pub skipped: usize,
    pub failed: usize,
    pub failed_to_restart: usize,
    pub restarted: usize,
    pub changed: usize,
    pub out_of_sync: usize,
    pub corrective_change: usize,
    // The rest count events.
    pub successes: usize,
    pub failures: usize,
    pub noops: usize,
    pub audits: usize,
}

impl Report {
    pub fn new(host: Str, environment: Str, transaction_uuid: Str) -> Self {
        Self {
            host,
            time: Timestamp::now(),
            configuration_version: Value::Undef,
            transaction_uuid,
            environment,
            initial_environment: None,
            noop: false,
            transaction_completed: false,
            failed_to_generate: false,
            logs: Vec::new(),
            resource_statuses: Vec::new(),
            counts: Counts::default(),
            times: OrderedMap::default(),
            catalog_uuid: None,
            code_id: None,
            job_id: None,
            cached_catalog_status: "not_used".into(),
            server_used: None,
        }
    }

    /// Adds to the time of a phase, such as `config_retrieval`, `fact_generation` or `plugin_sync`.
    pub fn add_time(&mut self, name: &str, seconds: f64) {
        match self.times.get_mut(name) {
            Some(total) => *total += seconds,
            None => {
                self.times.insert(name.into(), seconds);
            }
        }
    }

    /// Counts a resource. `status` is `None` for one that had nothing to say and is left out.
    pub fn add_resource(&mut self, status: Option<ResourceStatus>) {
        let counts = &mut self.counts;
        counts.total += 1;
        let Some(status) = status else { return };
        counts.skipped += usize::from(status.skipped);
        counts.failed += usize::from(status.failed);
        counts.failed_to_restart += usize::from(status.failed_to_restart);
        counts.restarted += usize::from(status.restarted);
        counts.changed += usize::from(status.change_count() > 0);
        counts.out_of_sync += usize::from(status.out_of_sync_count() > 0);
        counts.corrective_change += usize::from(status.is_corrective());
        for event in &status.events {
            match event.status {
                EventStatus::Success => counts.successes += 1,
                EventStatus::Failure => counts.failures += 1,
                EventStatus::Noop => counts.noops += 1,
                EventStatus::Audit => counts.audits += 1,
            }
        }
        self.resource_statuses.push(status);
    }

    /// `failed`, `changed` or `unchanged`.
    pub fn status(&self) -> &'static str {
        if !self.transaction_completed || self.failed_to_generate || self.has_failed_resources() {
            "failed"
        } else if self.counts.successes > 0 {
            "changed"
        } else {
            "unchanged"
        }
    }

    /// For `--detailed-exitcodes`: 2 for changes, 4 for failures, 6 for both.
    pub fn exit_status(&self) -> u8 {
        let changed = if self.counts.successes > 0 { 2 } else { 0 };
        let failed = if self.has_failed_resources() { 4 } else { 0 };
        changed + failed
    }

    fn has_failed_resources(&self) -> bool {
        self.counts.failed + self.counts.failed_to_restart > 0
    }

    fn resource_counts(&self) -> [(&'static str, usize); 9] {
        let counts = &self.counts;
        [
            ("total", counts.total),
            ("skipped", counts.skipped),
            ("failed", counts.failed),
            ("failed_to_restart", counts.failed_to_restart),
            ("restarted", counts.restarted),
            ("changed", counts.changed),
            ("out_of_sync", counts.out_of_sync),
            ("scheduled", 0),
            ("corrective_change", counts.corrective_change),
        ]
    }

    /// Each group of metrics, with its named figures.
    fn metrics(&self) -> [(&'static str, Vec<(&str, Value)>); 4] {
        let Counts {
            successes,
            failures,
            noops,
            audits,
            ..
        } = self.counts;
        let mut events = vec![
            ("total", successes + failures + noops + audits),
            ("failure", failures),
            ("success", successes),
        ];
        if noops > 0 {
            events.push(("noop", noops));
        }
        if audits > 0 {
            events.push(("audit", audits));
        }
        let times = self
            .times
            .iter()
            .map(|(name, seconds)| (name.as_str(), (*seconds).into()));
        let figures = |counts: &[(&'static str, usize)]| {
            counts.iter().map(|&(name, n)| (name, n.into())).collect()
        };
        [
            ("resources", figures(&self.resource_counts())),
            ("time", times.collect()),
            ("changes", figures(&[("total", successes)])),
            ("events", figures(&events)),
        ]
    }

    /// The report as plain data, ready for JSON.
    pub fn to_value(&self) -> Value {
        let logs: Value = self.logs.iter().map(LogEntry::to_value).collect();
        let statuses: Hash = self
            .statuses_by_name()
            .into_iter()
            .map(|(name, status)| (name, status.to_value()))
            .collect();
        self.fields(logs, statuses.into()).into()
    }

    fn statuses_by_name(&self) -> OrderedMap<Str, &ResourceStatus> {
        self.resource_statuses
            .iter()
            .map(|status| (status.reference.to_text(), status))
            .collect()
    }

    /// The report's fields, of which the caller supplies the two large ones.
    fn fields(&self, logs: Value, statuses: Value) -> Hash {
        let metrics = self.metrics().into_iter().map(|(group, figures)| {
            let rows: Value = figures
                .into_iter()
                .map(|(name, figure)| vec![name.into(), label(name).into(), figure])
                .collect();
            let metric = hash! { "name" => group, "label" => label(group), "values" => rows };
            (group, metric)
        });
        let mut data = hash! {
            "host" => &self.host,
            "time" => time_text(self.time),
            "configuration_version" => self.configuration_version.clone(),
            "transaction_uuid" => &self.transaction_uuid,
            "report_format" => 12,
            "puppet_version" => PUPPET_VERSION,
            "status" => self.status(),
            "transaction_completed" => self.transaction_completed,
            "noop" => self.noop,
            "noop_pending" => self.counts.noops > 0,
            "environment" => &self.environment,
            "logs" => logs,
            "metrics" => metrics.collect::<Hash>(),
            "resource_statuses" => statuses,
            "corrective_change" => self.counts.corrective_change > 0,
        };
        let optional = [
            ("server_used", &self.server_used),
            ("catalog_uuid", &self.catalog_uuid),
            ("code_id", &self.code_id),
            ("job_id", &self.job_id),
        ];
        for (key, text) in optional {
            if let Some(text) = text {
                data.insert(key, text);
            }
        }
        data.insert("cached_catalog_status", &self.cached_catalog_status);
        data
    }

    /// The same text as [`yaml_of`] gives for [`Self::to_value`].
    ///
    /// Logs and statuses become plain data one at a time here, since all of them at once would
    /// double the memory of a run.
    pub fn to_yaml(&self) -> Result<String> {
        let fields = self.fields(Value::Undef, Value::Undef);
        document(&fields, |writer, name, value| {
            match name.as_str() {
                Some("logs") => {
                    writer.begin_list();
                    for entry in &self.logs {
                        writer.value(&entry.to_value().into())?;
                    }
                    writer.end();
                }
                Some("resource_statuses") => {
                    writer.begin_map();
                    for (name, status) in self.statuses_by_name() {
                        writer.str(&name);
                        writer.value(&status.to_value().into())?;
                    }
                    writer.end();
                }
                _ => writer.value(value)?,
            }
            Ok(())
        })
    }
}

/// A report's plain data in the form in which Puppet stores it.
pub fn yaml_of(report: &Value) -> Result<String> {
    let fields = report.as_hash().cloned().unwrap_or_default();
    document(&fields, |writer, _, value| writer.value(value))
}

/// `write` is given each field's name, and writes its value.
fn document(
    fields: &Hash,
    write: impl Fn(&mut yaml::Writer, &Value, &Value) -> Result<()>,
) -> Result<String> {
    let mut writer = yaml::Writer::new(yaml::Options::default());
    writer.begin_object("Puppet::Transaction::Report");
    for (name, value) in fields.iter() {
        writer.value(name)?;
        write(&mut writer, name, value)?;
    }
    writer.end();
    Ok(writer.finish())
}

impl LogEntry {
    fn to_value(&self) -> Hash {
        hash! {
            "level" => self.level.name(),
            "message" => self.message.as_str(),
            "source" => &self.source,
            "tags" => self.tags.iter().collect::<Value>(),
            "time" => time_text(self.time),
            "file" => self.file.as_ref(),
            "line" => self.line,
        }
    }
}

fn time_text(time: Timestamp) -> String {
    format!("{:.9}", time.display_with_offset(jiff::tz::Offset::UTC))
}

/// `out_of_sync` becomes `Out of sync`.
fn label(name: &str) -> String {
    bunraku_base::names::capitalize_segments(name)
        .as_str()
        .replace('_', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_yaml_is_that_of_the_plain_data() {
        let mut report = Report::new("node".into(), "production".into(), "1".into());
        for title in ["a", "b: c", "a"] {
            assert_eq!(
                report.to_yaml().unwrap(),
                yaml_of(&report.to_value()).unwrap()
            );
            let tags = vec![Str::from("t")];
            let time = report.time;
            let message = format!("{title}\nand more");
            let events = vec![Event::new("changed", EventStatus::Success, &message)];
            report.add_resource(Some(ResourceStatus {
                reference: crate::Reference::new("Notify", title),
                file: None,
                line: None,
                provider_used: None,
                containment_path: Vec::new(),
                evaluation_time: None,
                tags: tags.clone(),
                time,
                failed: false,
                failed_to_restart: false,
                restarted: false,
                skipped: false,
                events,
            }));
            let level = Level::Notice;
            let source = title.into();
            report.logs.push(LogEntry {
                level,
                message,
                source,
                tags,
                time,
                file: None,
                line: None,
            });
        }
        assert_eq!(
            report.to_yaml().unwrap(),
            yaml_of(&report.to_value()).unwrap()
        );
    }
}
