//! The report of a run, in Puppet's format 12.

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
    /// A resource could not make the resources that it stands for.
    pub failed_to_generate: bool,
    pub logs: Vec<LogEntry>,
    /// Without those that `exclude_unchanged_resources` leaves out.
    pub resource_statuses: Vec<ResourceStatus>,
    /// Of all resources.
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
            None => drop(self.times.insert(name.into(), seconds)),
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
            *match event.status {
                EventStatus::Success => &mut counts.successes,
                EventStatus::Failure => &mut counts.failures,
                EventStatus::Noop => &mut counts.noops,
                EventStatus::Audit => &mut counts.audits,
            } += 1;
        }
        self.resource_statuses.push(status);
    }

    /// `failed`, `changed` or `unchanged`.
    pub fn status(&self) -> &'static str {
        let counts = &self.counts;
        if !self.transaction_completed
            || self.failed_to_generate
            || counts.failed + counts.failed_to_restart > 0
        {
            "failed"
        } else if counts.successes > 0 {
            "changed"
        } else {
            "unchanged"
        }
    }

    /// For `--detailed-exitcodes`: 2 for changes, 4 for failures, 6 for both.
    pub fn exit_status(&self) -> u8 {
        let counts = &self.counts;
        u8::from(counts.successes > 0) * 2
            + u8::from(counts.failed + counts.failed_to_restart > 0) * 4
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
        ];
        events.push(("success", successes));
        events.extend(
            [("noop", noops), ("audit", audits)]
                .into_iter()
                .filter(|(_, count)| *count > 0),
        );
        let figures = |counts: &[(&'static str, usize)]| {
            counts.iter().map(|&(name, n)| (name, n.into())).collect()
        };
        [
            ("resources", figures(&self.resource_counts())),
            (
                "time",
                self.times
                    .iter()
                    .map(|(name, seconds)| (name.as_str(), (*seconds).into()))
                    .collect(),
            ),
            ("changes", figures(&[("total", successes)])),
            ("events", figures(&events)),
        ]
    }

    /// The report as plain data, ready for JSON.
    pub fn to_value(&self) -> Value {
        let statuses = self
            .statuses_by_name()
            .into_iter()
            .map(|(name, status)| (name, status.to_value()));
        self.outline(
            self.logs.iter().map(LogEntry::to_value).collect(),
            statuses.collect::<Hash>().into(),
        )
        .into()
    }

    fn statuses_by_name(&self) -> OrderedMap<Str, &ResourceStatus> {
        self.resource_statuses
            .iter()
            .map(|status| (status.reference.to_text(), status))
            .collect()
    }

    fn outline(&self, logs: Value, statuses: Value) -> Hash {
        let metrics = self.metrics().into_iter().map(|(group, figures)| {
            let rows = figures.into_iter().map(|(name, figure)| vec![name.into(), label(name).into(), figure]);
            (group, hash! { "name" => group, "label" => label(group), "values" => rows.collect::<Value>() })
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
        data.make_mut().extend(
            optional
                .into_iter()
                .filter_map(|(key, text)| Some((key.into(), text.as_ref()?.into()))),
        );
        data.insert("cached_catalog_status", &self.cached_catalog_status);
        data
    }

    /// As [`yaml_of`] its plain data, which is made one entry at a time: the whole would double a run's memory.
    pub fn to_yaml(&self) -> Result<String> {
        document(
            &self.outline(Value::Undef, Value::Undef),
            |writer, name, value| {
                match name.as_str() {
                    Some("logs") => {
                        writer.begin_list();
                        self.logs
                            .iter()
                            .try_for_each(|entry| writer.value(&entry.to_value().into()))?;
                    }
                    Some("resource_statuses") => {
                        writer.begin_map();
                        for (name, status) in self.statuses_by_name() {
                            writer.str(&name);
                            writer.value(&status.to_value().into())?;
                        }
                    }
                    _ => return writer.value(value),
                }
                writer.end();
                Ok(())
            },
        )
    }
}

/// A report's plain data in the form in which Puppet stores it.
pub fn yaml_of(report: &Value) -> Result<String> {
    document(
        &report.as_hash().cloned().unwrap_or_default(),
        |writer, _, value| writer.value(value),
    )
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
