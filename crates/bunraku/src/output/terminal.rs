//! The log as an operator sees it.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use bunraku_base::{Diagnostic, Level, Location, Log, Record, Result, Str};
use bunraku_catalog::Reference;
use bunraku_settings::{Settings, keys};
use parking_lot::Mutex;

use super::destination::{self, Destination};
use super::progress::{self, ProgressLine};

pub struct Terminal {
    /// The lowest [`Level`] that is shown.
    threshold: AtomicU8,
    /// Shared with the thread that draws the progress line.
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    progress: Option<ProgressLine>,
    /// `logdest` names only other destinations.
    silent: bool,
    stderr_only: bool,
    /// The command line asks for more than the setting `log_level` does.
    is_verbose: bool,
    /// Where the log goes if `logdest` is not set.
    defaults: &'static [&'static str],
    /// `None` leaves it to whether the stream is a terminal.
    color: Option<bool>,
    destinations: Vec<Destination>,
}

impl Default for Terminal {
    fn default() -> Self {
        Self {
            threshold: AtomicU8::new(Level::Notice as u8),
            state: Arc::default(),
        }
    }
}

impl Terminal {
    /// `level` is the one that the command line chose, if any.
    pub fn configure(&self, settings: &Settings, level: Option<Level>) -> Result<()> {
        self.state.lock().is_verbose = level.is_some();
        let level = level
            .or_else(|| Level::from_name(&settings.get(keys::LOG_LEVEL)))
            .unwrap_or(Level::Notice);
        self.threshold.store(level as u8, Ordering::Relaxed);
        if settings.is_set(keys::COLOR) {
            self.state.lock().color = Some(matches!(
                &*settings.get(keys::COLOR),
                "ansi" | "true" | "html"
            ));
        }
        self.open_destinations(settings)
    }

    /// As Puppet's agent logs: to syslog, and to the console only for `--verbose` or a person. On a
    /// machine without syslog the log would be lost, so there it stays on the console.
    pub fn default_to_syslog(&self, settings: &Settings) -> Result<()> {
        if !destination::has_syslog() {
            return Ok(());
        }
        let mut state = self.state.lock();
        state.defaults = if state.is_verbose || std::io::stdout().is_terminal() {
            &["syslog", "console"]
        } else {
            &["syslog"]
        };
        drop(state);
        self.open_destinations(settings)
    }

    /// Opens those of `logdest`, anew if they were open: a file may have been rotated.
    fn open_destinations(&self, settings: &Settings) -> Result<()> {
        let mut names = settings.get(keys::LOGDEST);
        if names.is_empty() {
            names.extend(
                self.state
                    .lock()
                    .defaults
                    .iter()
                    .map(|name| Str::from(*name)),
            );
        }
        let others = names
            .iter()
            .filter(|name| *name != "console")
            .map(|name| Destination::open(name, settings));
        let destinations: Vec<_> = others.collect::<Result<_>>()?;
        let mut state = self.state.lock();
        state.silent = !names.is_empty() && names.len() == destinations.len();
        state.destinations = destinations;
        Ok(())
    }

    /// Shows this level too, as `--test` does for information.
    pub fn show(&self, level: Level) {
        self.state.lock().is_verbose = true;
        self.threshold.fetch_min(level as u8, Ordering::Relaxed);
    }

    /// Whether a command's own output should have colours.
    pub fn colors_stdout(&self) -> bool {
        colors(self.state.lock().color, std::io::stdout().is_terminal())
    }

    pub fn error(&self, error: Diagnostic) {
        self.write(Record::new(Level::Error, error));
    }

    pub fn keep_off_stdout(&self) {
        self.state.lock().stderr_only = true;
    }

    /// Says how far a run has come. It shows only on a terminal, and only once the run is slow.
    pub fn progress(&self, done: usize, total: usize, doing: &dyn Display) {
        if !*progress::IS_WATCHED {
            return;
        }
        if done >= total {
            self.close();
            return;
        }
        let mut state = self.state.lock();
        let line = state.progress.get_or_insert_with(|| {
            let state = self.state.clone();
            let _ = std::thread::Builder::new().spawn(move || animate(&state));
            ProgressLine::new()
        });
        line.set(done, total, doing);
    }

    /// Takes the progress line away.
    pub fn close(&self) {
        if let Some(mut progress) = self.state.lock().progress.take() {
            progress.erase();
        }
    }
}

/// Draws the progress line until it is taken away.
fn animate(state: &Mutex<State>) {
    std::thread::sleep(progress::FIRST_DRAW);
    loop {
        match &mut state.lock().progress {
            Some(line) => line.draw(),
            None => return,
        }
        std::thread::sleep(progress::REDRAW);
    }
}

impl bunraku_apply::Progress for Terminal {
    fn advance(&self, done: usize, total: usize, next: &Reference) {
        self.progress(done, total, next);
    }
}

impl bunraku_run::Console for Terminal {
    fn print(&self, text: &str) -> Result<()> {
        super::print(text)
    }

    fn close(&self) {
        Terminal::close(self);
    }
}

impl bunraku_site::ConfiguredLog for Terminal {
    fn reopen(&self, settings: &Settings) -> Result<()> {
        self.open_destinations(settings)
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
        let mut state = self.state.lock();
        for destination in &mut state.destinations {
            destination.write(&record);
        }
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
