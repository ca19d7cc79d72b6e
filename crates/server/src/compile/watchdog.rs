//! Ends a compile that takes too much time or memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, Result, error};
use bunraku_compiler::Interruption;
use bunraku_settings::keys;
use bunraku_system::process::{Thread, resident_memory};

use crate::Server;

const PAUSE: Duration = Duration::from_millis(50);

/// Does `work` on this thread, while another interrupts it at a limit, or when the server leaves.
pub(super) fn watching<T>(
    server: &Server,
    interruption: &Interruption,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let settings = &server.settings;
    let limits = Limits {
        time: settings.limit(keys::COMPILE_TIMEOUT),
        megabytes: settings.get(keys::COMPILE_MEMORY_LIMIT),
    };
    let start = Instant::now();
    let worker = Thread::current();
    // Nothing is sent: the channel closes when the work is done.
    let (working, work_ended) = mpsc::channel::<()>();
    let watch = move || {
        let touched_before = worker.touched_memory().unwrap_or_default();
        while work_ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
            let touched = worker
                .touched_memory()
                .unwrap_or_default()
                .saturating_sub(touched_before);
            // What it has freed since does not count, so the whole server must be that large too.
            let taken = touched.min(resident_memory().unwrap_or_default());
            let leaving = || {
                server
                    .health
                    .is_leaving()
                    .then(|| error!("the server is stopping"))
            };
            if let Some(reason) = limits.exceeded(start.elapsed(), taken).or_else(leaving) {
                return interruption.interrupt(reason);
            }
        }
    };
    let outcome = std::thread::scope(|scope| {
        let watcher = std::thread::Builder::new().spawn_scoped(scope, watch);
        let _working = working;
        watcher.map_err(|cause| error!("cannot start a thread: {cause}"))?;
        work()
    });
    // Whatever became of the program that was killed, and even if a plugin has rescued that.
    let Some(reason) = interruption.reason() else {
        return outcome;
    };
    let place = outcome.err().and_then(|error| error.location().cloned());
    Err(reason.clone().at(place))
}

struct Limits {
    time: Option<Duration>,
    /// Zero is any amount.
    megabytes: usize,
}

impl Limits {
    fn exceeded(&self, time: Duration, bytes: usize) -> Option<Diagnostic> {
        if let Some(limit) = self.time
            && time > limit
        {
            let error = error!("the compile ran past the limit of {limit:?}");
            return Some(error.hint("the setting compile_timeout raises it"));
        }
        let megabytes = self.megabytes;
        if megabytes > 0 && bytes >> 20 > megabytes {
            let error = error!("the compile took more memory than the limit of {megabytes} MB");
            return Some(error.hint("the setting compile_memory_limit raises it"));
        }
        None
    }
}
