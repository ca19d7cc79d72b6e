//! The log of a run, kept for its report.

use std::sync::Arc;

use bunraku_base::{Level, Log, Record};
use bunraku_catalog::report::LogEntry;
use parking_lot::Mutex;

/// Passes records on, and keeps those that are shown.
pub(crate) struct ReportLog {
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
        std::mem::take(&mut self.entries.lock())
    }
}

impl Log for ReportLog {
    fn write(&self, record: Record) {
        if self.enabled(record.level) {
            self.entries.lock().push(entry(&record));
        }
        self.inner.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        self.inner.enabled(level)
    }
}

fn entry(record: &Record) -> LogEntry {
    let Record {
        level,
        source,
        diagnostic,
        tags,
    } = record;
    let location = diagnostic.location();
    let is_from_resource = !source.is_empty();
    LogEntry {
        level: *level,
        message: if is_from_resource {
            diagnostic.message().into()
        } else {
            diagnostic.to_string()
        },
        source: if is_from_resource {
            source.clone()
        } else {
            "Puppet".into()
        },
        tags: std::iter::once(level.name().into())
            .chain(tags.iter().cloned())
            .collect(),
        time: jiff::Timestamp::now(),
        file: location.and_then(|location| location.file().cloned()),
        line: location.map(|location| location.line()),
    }
}
