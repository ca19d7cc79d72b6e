//! The written record of a run: its log in the report, the report and the summary.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use bunraku_base::{Level, Log, Record, Result};
use bunraku_catalog::Report;
use bunraku_catalog::report::LogEntry;
use bunraku_system::write_private;
use bunraku_value::yaml;

/// Passes records on, and keeps those that are shown for the report.
pub struct ReportLog {
    inner: Arc<dyn Log>,
    entries: Mutex<Vec<LogEntry>>,
}

impl ReportLog {
    pub fn new(inner: Arc<dyn Log>) -> Self {
        Self {
            inner,
            entries: Mutex::default(),
        }
    }

    pub fn take(&self) -> Vec<LogEntry> {
        std::mem::take(&mut self.entries.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Log for ReportLog {
    fn write(&self, record: Record) {
        if self.enabled(record.level) {
            let Record {
                level,
                source,
                diagnostic,
                tags,
            } = &record;
            let location = diagnostic.location();
            self.entries
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(LogEntry {
                    level: *level,
                    message: if source.is_empty() {
                        diagnostic.to_string()
                    } else {
                        diagnostic.message().into()
                    },
                    source: if source.is_empty() {
                        "Puppet".into()
                    } else {
                        source.clone()
                    },
                    tags: std::iter::once(level.name().into())
                        .chain(tags.iter().cloned())
                        .collect(),
                    time: jiff::Timestamp::now(),
                    file: location.and_then(|location| location.file().cloned()),
                    line: location.map(|location| location.line()),
                });
        }
        self.inner.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        self.inner.enabled(level)
    }
}

/// As `last_run_report.yaml` and the `store` processor have it.
pub fn save_report(report: &Report, path: &Path) -> Result<()> {
    write_private(path, report.to_yaml()?.as_bytes(), 0o640)
}

pub fn save_summary(report: &Report, run_mode: &str, path: &Path, mode: u32) -> Result<()> {
    write_private(
        path,
        yaml::to_string(&report.summary(run_mode).into())?.as_bytes(),
        mode,
    )
}
