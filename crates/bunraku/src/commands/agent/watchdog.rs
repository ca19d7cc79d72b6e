//! Ends a run on a signal or at `runtimeout`. Once changes have begun, the current resource may finish first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use bunraku_agent::Settings;
use bunraku_base::{Level, Log, Result, error};
use bunraku_system::PidLock;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::commands::Run;

/// How long the current resource and the report may still take after `runtimeout`.
const GRACE: Duration = Duration::from_secs(30);

enum Event {
    Signal,
    ClockStarts,
    ChangesBegin,
}

pub(super) struct Watchdog {
    events: mpsc::Sender<Event>,
    stop: Arc<AtomicBool>,
}

/// Passes each of these signals to `deliver`, on a thread of its own.
pub(super) fn on_signals(numbers: &[i32], deliver: impl FnMut(i32) + Send + 'static) -> Result<()> {
    let listen = |mut signals: signal_hook::iterator::Signals| {
        std::thread::Builder::new().spawn(move || signals.forever().for_each(deliver))
    };
    signal_hook::iterator::Signals::new(numbers)
        .and_then(listen)
        .map(drop)
        .map_err(|cause| error!("cannot listen for signals: {cause}"))
}

impl Watchdog {
    pub fn start(run: &Run) -> Result<Self> {
        let (events, inbox) = mpsc::channel();
        let stop = Arc::<AtomicBool>::default();
        let sender = events.clone();
        let flag = stop.clone();
        let log = run.log.clone();
        let limit = run.settings.limit("runtimeout");
        let locks =
            ["agent_catalog_run_lockfile", "ssl_lockfile"].map(|name| run.settings.path(name));
        on_signals(&[SIGINT, SIGTERM], move |_| _ = sender.send(Event::Signal))?;
        let watch = move || {
            wait_for_the_end(&inbox, limit, &flag, &*log);
            log.close();
            locks.iter().for_each(|path| PidLock::release(path));
            std::process::exit(1);
        };
        std::thread::Builder::new()
            .spawn(watch)
            .map_err(|cause| error!("cannot start a thread: {cause}"))?;
        Ok(Self { events, stop })
    }

    pub fn start_clock(&self) {
        let _ = self.events.send(Event::ClockStarts);
    }

    pub fn changes_begin(&self) {
        let _ = self.events.send(Event::ChangesBegin);
    }

    pub fn stop(&self) -> &AtomicBool {
        &self.stop
    }
}

/// Returns when the process is to end at once.
fn wait_for_the_end(
    inbox: &mpsc::Receiver<Event>,
    limit: Option<Duration>,
    stop: &AtomicBool,
    log: &dyn Log,
) {
    let mut deadline = None::<std::time::Instant>;
    let mut is_changing = false;
    let from_now = |time| std::time::Instant::now().checked_add(time);
    loop {
        let left = deadline.map_or(Duration::MAX, |end| {
            end.saturating_duration_since(std::time::Instant::now())
        });
        let cause = match inbox.recv_timeout(left) {
            Ok(Event::ClockStarts) => {
                deadline = limit.and_then(from_now);
                continue;
            }
            Ok(Event::ChangesBegin) => {
                is_changing = true;
                continue;
            }
            Ok(Event::Signal) => "a signal stops the run".into(),
            Err(_) => {
                deadline = from_now(GRACE);
                format!(
                    "the run is past the limit of {:?} (runtimeout)",
                    limit.unwrap_or_default()
                )
            }
        };
        if !is_changing || stop.swap(true, Ordering::Relaxed) {
            return log.say(Level::Error, format_args!("{cause}"));
        }
        log.say(
            Level::Error,
            format_args!("{cause}; it ends after the current resource"),
        );
    }
}
