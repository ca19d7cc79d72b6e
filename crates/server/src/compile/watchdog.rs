//! Ends a compile that takes too much time or memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, Result, error};

use crate::Server;
use crate::metrics::resident_memory;

const PAUSE: Duration = Duration::from_millis(50);

/// The memory that a thread has been the first to touch, in bytes.
fn touched_by(thread: i32) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/self/task/{thread}/stat")).ok()?;
    let page_faults: usize = status
        .rsplit_once(") ")?
        .1
        .split(' ')
        .nth(7)?
        .parse()
        .ok()?;
    page_faults.checked_mul(rustix::param::page_size())
}

pub(super) fn watching<T>(
    server: &Server,
    interruption: Arc<OnceLock<Diagnostic>>,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let time_limit = server.settings().limit("compile_timeout");
    let megabytes = server.number("compile_memory_limit");
    let start = Instant::now();
    let thread = rustix::thread::gettid().as_raw_pid();
    let (done, ended) = mpsc::channel::<()>();
    let watch = move || {
        let before = touched_by(thread).unwrap_or_default();
        while ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
            // What it has freed since does not count, so the whole server must be that large too.
            let taken = touched_by(thread)
                .map(|now| now.saturating_sub(before))
                .min(resident_memory())
                .unwrap_or_default();
            let reason = match time_limit.filter(|limit| start.elapsed() > *limit) {
                Some(limit) => error!("the compile ran past the limit of {limit:?}")
                    .hint("the setting compile_timeout raises it"),
                None if megabytes > 0 && taken >> 20 > megabytes => {
                    error!("the compile took more memory than the limit of {megabytes} MB")
                        .hint("the setting compile_memory_limit raises it")
                }
                None => continue,
            };
            interruption.get_or_init(|| reason);
            return;
        }
    };
    std::thread::Builder::new()
        .spawn(watch)
        .map_err(|cause| error!("cannot start a thread: {cause}"))?;
    let outcome = work();
    drop(done);
    outcome
}
