//! Ends a run on a signal or at `runtimeout`. Once changes have begun, the current resource may
//! finish first, and the report is still sent.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use bunraku_base::{Level, Log, Result, error};
use bunraku_settings::keys;
use bunraku_system::PidLock;
use bunraku_system::signals::{self, STOP_SIGNALS};

use crate::Context;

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

impl Watchdog {
    pub fn start(cx: &Context) -> Result<Self> {
        let (events, inbox) = mpsc::channel();
        let signal_events = events.clone();
        signals::listen(&STOP_SIGNALS, move |_| {
            let _ = signal_events.send(Event::Signal);
        })?;

        let stop = Arc::<AtomicBool>::default();
        let stop_flag = stop.clone();
        let console = cx.console.clone();
        let limit = cx.settings.limit(keys::RUNTIMEOUT);
        let locks =
            [keys::AGENT_CATALOG_RUN_LOCKFILE, keys::SSL_LOCKFILE].map(|key| cx.settings.get(key));
        let watch = move || {
            wait_for_the_end(&inbox, limit, &stop_flag, &*console);
            console.close();
            // `exit` drops nothing.
            for lock in &locks {
                PidLock::release(lock);
            }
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

    /// Set when the transaction is to end after the current resource.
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
    let mut deadline: Option<Instant> = None;
    let mut is_changing = false;
    let from_now = |time| Instant::now().checked_add(time);
    loop {
        let time_left = deadline.map_or(Duration::MAX, |end| {
            end.saturating_duration_since(Instant::now())
        });
        let cause = match inbox.recv_timeout(time_left) {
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
        // Before the first change there is nothing to finish, and a second request is not put off.
        if !is_changing || stop.swap(true, Ordering::Relaxed) {
            log.say(Level::Error, format_args!("{cause}"));
            return;
        }
        log.say(
            Level::Error,
            format_args!("{cause}; it ends after the current resource"),
        );
    }
}
