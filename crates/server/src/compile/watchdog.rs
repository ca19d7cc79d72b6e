//! Ends a compile that takes too much time or memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, Result, error};
use bunraku_settings::{Settings, keys};
use bunraku_system::process::{Thread, resident_memory};

const PAUSE: Duration = Duration::from_millis(50);

/// Does `work` on this thread, while another puts the reason into `interruption` at a limit.
pub(super) fn watching<T>(
    settings: &Settings,
    interruption: Arc<OnceLock<Diagnostic>>,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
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
            if let Some(reason) = limits.exceeded(start.elapsed(), taken) {
                interruption.get_or_init(|| reason);
                return;
            }
        }
    };
    std::thread::Builder::new()
        .spawn(watch)
        .map_err(|cause| error!("cannot start a thread: {cause}"))?;
    let outcome = work();
    drop(working);
    outcome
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
