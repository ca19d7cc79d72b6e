//! Libraries never print: they hand records to a [`Log`].

use parking_lot::Mutex;

use crate::{Diagnostic, Str};

/// Puppet's log levels, in Puppet's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Alert,
    Emergency,
    Critical,
}

impl Level {
    pub const ALL: [Level; 8] = [
        Self::Debug,
        Self::Info,
        Self::Notice,
        Self::Warning,
        Self::Error,
        Self::Alert,
        Self::Emergency,
        Self::Critical,
    ];

    /// The name in settings, reports and the `loglevel` metaparameter.
    pub fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Notice => "notice",
            Self::Warning => "warning",
            Self::Error => "err",
            Self::Alert => "alert",
            Self::Emergency => "emerg",
            Self::Critical => "crit",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }
}

/// One message for the log.
#[derive(Clone, Debug)]
pub struct Record {
    pub level: Level,
    /// What the message comes from, such as `Scope(Class[main])` or
    /// `/Stage[main]/Main/File[/x]/ensure`. Empty if it is the program itself.
    pub source: Str,
    pub diagnostic: Diagnostic,
    pub tags: Vec<Str>,
}

impl Record {
    pub fn new(level: Level, diagnostic: Diagnostic) -> Self {
        Self {
            level,
            source: Str::new(),
            diagnostic,
            tags: Vec::new(),
        }
    }
}

/// Where messages go: the terminal, a report, a server's log file.
pub trait Log: Send + Sync {
    fn write(&self, record: Record);

    /// Lets a caller skip the work of a message that nobody will read.
    fn enabled(&self, _level: Level) -> bool {
        true
    }

    /// Logs plain text, which is formatted only if its level is enabled.
    fn say(&self, level: Level, message: std::fmt::Arguments<'_>) {
        if self.enabled(level) {
            self.write(Record::new(level, Diagnostic::new(message.to_string())));
        }
    }

    fn warn(&self, diagnostic: Diagnostic) {
        self.write(Record::new(Level::Warning, diagnostic));
    }
}

/// Keeps records for later.
#[derive(Debug, Default)]
pub struct CollectedLog(Mutex<Vec<Record>>);

impl CollectedLog {
    /// The records so far, oldest first. The log is empty afterwards.
    pub fn take(&self) -> Vec<Record> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Log for CollectedLog {
    fn write(&self, record: Record) {
        self.0.lock().push(record);
    }
}
