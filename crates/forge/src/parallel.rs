//! Work that waits for the network, some at a time.

use std::sync::{Arc, OnceLock};

use bunraku_base::{Diagnostic, Map, Result};
use parking_lot::Mutex;

const THREAD_LIMIT: usize = 8;

/// The results in the order of `items`. If some fail, the error names each of them.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    // A function of its own, so that the lock is free again before the work starts.
    let next = || queue.lock().next();
    let serve = || {
        while let Some((item, result)) = next() {
            *result = Some(work(item));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..items.len().min(THREAD_LIMIT) {
            // A thread that can't start leaves its share to the others.
            let _ = std::thread::Builder::new().spawn_scoped(scope, serve);
        }
        serve();
    });

    let mut done = Vec::new();
    let mut failure: Option<Diagnostic> = None;
    for result in results.into_iter().flatten() {
        match result {
            Ok(value) => done.push(value),
            Err(error) => {
                failure = Some(match failure {
                    Some(first) => first.hint(format!("also, {error}")),
                    None => error,
                });
            }
        }
    }
    failure.map_or(Ok(done), Err)
}

/// Work that is done once for each key, by the first thread that needs it.
pub(crate) struct Once<T>(Mutex<Map<String, Arc<OnceLock<Result<T>>>>>);

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Once<T> {
    pub fn get(&self, key: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let slot = self.0.lock().entry(key.into()).or_default().clone();
        slot.get_or_init(work).clone()
    }
}
