//! The log as an operator sees it.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bunraku_base::{Level, Location, Log, Record, Result};

use super::destination::Destination;
use super::progress::{self, Progress};
use crate::settings::Settings;

pub struct Terminal {
    threshold: AtomicU8,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub progress: Option<Progress>,
    silent: bool,
    stderr_only: bool,
    /// None leaves it to whether the stream is a terminal.
    color: Option<bool>,
    destinations: Vec<Destination>,
}

impl Default for Terminal {
    fn default() -> Self {
        Self {
            threshold: AtomicU8::new(Level::Notice as u8),
            state: Mutex::default(),
        }
    }
}

impl Terminal {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn configure(&self, settings: &Settings, level: Option<Level>) -> Result<()> {
        let level = level
            .or_else(|| Level::from_name(&settings.text("log_level")))
            .unwrap_or(Level::Notice);
        self.threshold.store(level as u8, Ordering::Relaxed);
        self.state().color = settings
            .is_set("color")
            .then(|| settings.text("color") != "false");
        self.open_destinations(settings)
    }

    /// Opens those of `logdest`, anew if they were open: a file may have been rotated.
    pub fn open_destinations(&self, settings: &Settings) -> Result<()> {
        let names = settings.list("logdest");
        let others = names
            .iter()
            .filter(|name| *name != "console")
            .map(|name| Destination::open(name, settings));
        let destinations: Vec<_> = others.collect::<Result<_>>()?;
        let mut state = self.state();
        state.silent = !names.is_empty() && names.len() == destinations.len();
        state.destinations = destinations;
        Ok(())
    }

    /// Shows this level too, as `--test` does for information.
    pub fn show(&self, level: Level) {
        self.threshold.fetch_min(level as u8, Ordering::Relaxed);
    }

    /// Whether a command's own output should have colours.
    pub fn colors(&self, is_terminal: bool) -> bool {
        colors(self.state().color, is_terminal)
    }

    pub fn keep_off_stdout(&self) {
        self.state().stderr_only = true;
    }

    /// Says how far a run has come. It shows only on a terminal, and only once the run is slow.
    pub fn progress(self: &Arc<Self>, done: usize, total: usize, doing: &dyn std::fmt::Display) {
        progress::update(self, done, total, doing);
    }

    /// Takes the progress line away.
    pub fn close(&self) {
        if let Some(mut progress) = self.state().progress.take() {
            progress.erase();
        }
    }
}

impl Log for Terminal {
    fn enabled(&self, level: Level) -> bool {
        level as u8 >= self.threshold.load(Ordering::Relaxed)
    }

    fn write(&self, record: Record) {
        if !self.enabled(record.level) {
            return;
        }
        let mut state = self.state();
        state
            .destinations
            .iter_mut()
            .for_each(|destination| destination.write(&record));
        if state.silent {
            return;
        }
        if let Some(progress) = &mut state.progress {
            progress.erase();
        }
        // A run goes on when nobody reads its log any more.
        let _ = if record.level >= Level::Warning || state.stderr_only {
            show(std::io::stderr(), &record, state.color)
        } else {
            show(std::io::stdout(), &record, state.color)
        };
    }
}

fn colors(setting: Option<bool>, is_terminal: bool) -> bool {
    setting.unwrap_or_else(|| is_terminal && std::env::var_os("NO_COLOR").is_none())
}

fn show(
    mut stream: impl Write + IsTerminal,
    record: &Record,
    color: Option<bool>,
) -> std::io::Result<()> {
    let color = colors(color, stream.is_terminal());
    stream.write_all((describe(record, color) + "\n").as_bytes())
}

fn describe(
    Record {
        level,
        source,
        diagnostic,
        ..
    }: &Record,
    color: bool,
) -> String {
    let has_more = matches!(diagnostic.location(), Some(Location::Span { .. }))
        || !diagnostic.hints().is_empty();
    if has_more && *level >= Level::Warning {
        let whole = if source.is_empty() {
            diagnostic.clone()
        } else {
            diagnostic.clone().context(source)
        };
        return whole.render(*level, color);
    }
    let (label, style) = match level {
        Level::Debug => ("Debug", "0;36"),
        Level::Info => ("Info", "0;32"),
        Level::Notice => ("Notice", ""),
        Level::Warning => ("Warning", "1;33"),
        Level::Error => ("Error", "1;31"),
        Level::Alert => ("Alert", "1;31"),
        Level::Emergency => ("Emergency", "1;31"),
        Level::Critical => ("Critical", "1;31"),
    };
    let separator = if source.is_empty() { "" } else { ": " };
    let line = match level {
        Level::Debug | Level::Info | Level::Notice => {
            format!("{label}: {source}{separator}{}", diagnostic.message())
        }
        _ => format!("{label}: {source}{separator}{diagnostic}"),
    };
    if color && !style.is_empty() {
        format!("\x1b[{style}m{line}\x1b[0m")
    } else {
        line
    }
}

#[cfg(test)]
mod tests {
    use bunraku_base::error;

    use super::*;

    #[test]
    fn lines_are_the_familiar_ones() {
        let record = |level| Record {
            source: "Scope(Class[main])".into(),
            ..Record::new(level, error!("hello"))
        };
        assert_eq!(
            describe(&record(Level::Notice), true),
            "Notice: Scope(Class[main]): hello"
        );
        assert_eq!(
            describe(&record(Level::Error), true),
            "\x1b[1;31mError: Scope(Class[main]): hello\x1b[0m"
        );
    }
}
