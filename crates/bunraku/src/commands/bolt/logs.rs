//! The setting `log`: how much the console shows, and the files that are written beside it.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Log, Record, Result, error};
use bunraku_plan::Project;
use bunraku_system::{open_log, write_private};
use bunraku_value::{Timestamp, Value};
use clap::ValueEnum;
use parking_lot::Mutex;

use super::arguments::LogLevel;
use crate::output::Terminal;

pub(super) struct Logs {
    terminal: Arc<Terminal>,
    /// Each with the least that it takes.
    files: Vec<(Level, Mutex<File>)>,
}

/// `about` is what `log` says of the console or of one file.
fn level_of(about: Option<&Value>) -> Result<Level> {
    let Some(name) = about.and_then(|about| about.get("level")) else {
        return Ok(Level::Warning);
    };
    let level = LogLevel::from_str(&name.to_string(), true).map_err(|_| {
        error!("'log' has the unknown level '{name}'")
            .hint("give trace, debug, info, warn, error or fatal")
    })?;
    Ok(level.into())
}

pub(super) fn console_level(project: &Project) -> Result<Level> {
    level_of(
        project
            .settings
            .get_str("log")
            .and_then(|log| log.get("console")),
    )
}

impl Logs {
    pub fn open(project: &Project, terminal: Arc<Terminal>) -> Result<Self> {
        let mut files = Vec::new();
        let configured = project.settings.get_str("log").and_then(Value::as_hash);
        for (name, about) in configured.into_iter().flat_map(|all| all.iter()) {
            if name.as_str() == Some("console") || about.as_str() == Some("disable") {
                continue;
            }
            let path = project.locate(&name.to_string());
            if !path.exists() || about.get("append") == Some(&Value::Bool(false)) {
                write_private(&path, b"", 0o600)?;
            }
            files.push((level_of(Some(about))?, Mutex::new(open_log(&path)?)));
        }
        Ok(Self { terminal, files })
    }

    /// Writes to the files alone. A full disk must not stop a run.
    pub fn keep(&self, level: Level, text: &dyn std::fmt::Display) {
        for (_, file) in self.files.iter().filter(|(least, _)| level >= *least) {
            let line = format!("{} {}: {text}\n", Timestamp::now(), level.name());
            let _ = file.lock().write_all(line.as_bytes());
        }
    }

    pub fn error(&self, error: Diagnostic) {
        self.write(Record::new(Level::Error, error));
    }
}

impl Log for Logs {
    fn write(&self, record: Record) {
        self.keep(record.level, &record.diagnostic);
        self.terminal.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        self.terminal.enabled(level) || self.files.iter().any(|(least, _)| level >= *least)
    }
}
