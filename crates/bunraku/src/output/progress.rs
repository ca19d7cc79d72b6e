//! One line on stderr that says what a slow run is doing.

use std::fmt::{Display, Write as _};
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// A run that is over sooner shows no line at all.
pub(super) const FIRST_DRAW: Duration = Duration::from_secs(1);
pub(super) const REDRAW: Duration = Duration::from_millis(200);
const ERASE: &str = "\r\x1b[K";
const USUAL_COLUMNS: usize = 80;

/// Whether a person sees stderr.
pub(super) static IS_WATCHED: LazyLock<bool> = LazyLock::new(|| {
    std::io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|kind| kind != "dumb")
});

pub(super) struct ProgressLine {
    started: Instant,
    text: String,
    is_shown: bool,
}

impl ProgressLine {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            text: String::new(),
            is_shown: false,
        }
    }

    /// It shows at the next [`Self::draw`].
    pub fn set(&mut self, done: usize, total: usize, doing: &dyn Display) {
        self.text.clear();
        let _ = write!(self.text, "[{done}/{total}] {doing}");
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = write!(std::io::stderr(), "{ERASE}");
        }
    }

    pub fn draw(&mut self) {
        let columns = match bunraku_system::terminal::columns() {
            0 => USUAL_COLUMNS,
            columns => columns,
        };
        let line = format!("{:>3}s {}", self.started.elapsed().as_secs(), self.text);
        // A line that wrapped could not be erased.
        let line: String = line
            .chars()
            .filter(|letter| !letter.is_control())
            .take(columns - 1)
            .collect();
        self.is_shown = write!(std::io::stderr(), "{ERASE}{line}").is_ok();
    }
}
