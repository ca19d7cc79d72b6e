//! Libraries never print: they hand records to a [`Log`].

use std::sync::{Mutex, PoisonError};

use crate::{Diagnostic, Str};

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
        [
            "debug", "info", "notice", "warning", "err", "alert", "emerg", "crit",
        ][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub level: Level,
    /// Who speaks, such as `Scope(Class[main])` or `/Stage[main]/Main/File[/x]/ensure`. Empty for the program.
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

pub trait Log: Send + Sync {
    fn write(&self, record: Record);

    /// Lets a caller skip the work of a message that nobody will read.
    fn enabled(&self, _level: Level) -> bool {
        true
    }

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
    pub fn take(&self) -> Vec<Record> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Log for CollectedLog {
    fn write(&self, record: Record) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(record);
    }
}
