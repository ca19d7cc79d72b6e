//! Work that waits for the network, some at a time.

use std::sync::{Mutex, PoisonError};

use bunraku_base::{Diagnostic, Result};

const WIDTH: usize = 8;

/// The results in the order of `items`. If some fail, the error names each of them.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let serve = || std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)));
    std::thread::scope(|scope| {
        // A thread that can't start leaves its share to the others.
        (1..items.len().min(WIDTH))
            .for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, serve)));
        serve();
    });
    let mut errors = Vec::new();
    let done = results
        .into_iter()
        .flatten()
        .filter_map(|result| result.map_err(|error| errors.push(error)).ok())
        .collect();
    let joined = errors
        .into_iter()
        .reduce(|first: Diagnostic, next| first.hint(format!("also, {next}")));
    joined.map_or(Ok(done), Err)
}
