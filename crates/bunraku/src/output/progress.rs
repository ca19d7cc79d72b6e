//! One line on stderr that says what a slow run is doing.

use std::fmt::{Display, Write as _};
use std::io::{IsTerminal, Write};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use super::Terminal;

const PATIENCE: Duration = Duration::from_secs(1);
const PACE: Duration = Duration::from_millis(200);
const ERASE: &str = "\r\x1b[K";

static IS_WATCHED: LazyLock<bool> = LazyLock::new(|| {
    std::io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|kind| kind != "dumb")
});

pub(super) struct Progress {
    started: Instant,
    text: String,
    is_shown: bool,
}

impl Progress {
    pub fn erase(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = write!(std::io::stderr(), "{ERASE}");
        }
    }

    fn draw(&mut self) {
        let columns = rustix::termios::tcgetwinsize(std::io::stderr())
            .map_or(0, |size| usize::from(size.ws_col));
        let line = format!("{:>3}s {}", self.started.elapsed().as_secs(), self.text);
        let room = columns.checked_sub(1).unwrap_or(79);
        let line: String = line
            .chars()
            .filter(|letter| !letter.is_control())
            .take(room)
            .collect();
        self.is_shown = write!(std::io::stderr(), "{ERASE}{line}").is_ok();
    }
}

pub(super) fn update(terminal: &Arc<Terminal>, done: usize, total: usize, doing: &dyn Display) {
    if !*IS_WATCHED {
        return;
    }
    if done >= total {
        return terminal.close();
    }
    let mut state = terminal.state();
    let progress = state.progress.get_or_insert_with(|| {
        let terminal = terminal.clone();
        let _ = std::thread::Builder::new().spawn(move || animate(&terminal));
        Progress {
            started: Instant::now(),
            text: String::new(),
            is_shown: false,
        }
    });
    progress.text.clear();
    let _ = write!(progress.text, "[{done}/{total}] {doing}");
}

fn animate(terminal: &Terminal) {
    std::thread::sleep(PATIENCE);
    while terminal
        .state()
        .progress
        .as_mut()
        .map(Progress::draw)
        .is_some()
    {
        std::thread::sleep(PACE);
    }
}
