//! What one run remembers for the next, in Puppet's own files, so that either program can follow
//! the other.

mod history;
mod journal;
mod memory;
mod pending;
mod system_values;

use std::path::Path;

use bunraku_base::{Diagnostic, Log, Result, error};
use bunraku_value::{Hash, Value, yaml};

pub(crate) use history::State;
pub(crate) use memory::Memory;
pub(crate) use pending::{PENDING_REFRESH, Promise};
pub(crate) use system_values::SystemValues;

/// Empty if there is no such file.
fn read(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|cause| Diagnostic::io("read", path, &cause)),
    }
}

fn parse(text: &str, path: &Path) -> Result<Hash> {
    match yaml::parse_saved(text, &path.to_string_lossy())? {
        Value::Hash(entries) => Ok(entries),
        Value::Undef | Value::Bool(false) => Ok(Hash::default()),
        _ => Err(error!("{} does not hold a hash", path.display())),
    }
}

/// Moves a damaged file out of the way, with a warning, and gives the empty state in its place.
fn set_aside<T: Default>(path: &Path, problem: Diagnostic, log: &dyn Log) -> T {
    let aside = path.with_added_extension("bad");
    let is_moved = path.is_file() && std::fs::rename(path, &aside).is_ok();
    let mut problem = problem.context("the run goes on without the state of the last one");
    if is_moved {
        problem = problem.hint(format!("the file is now {}", aside.display()));
    }
    log.warn(problem);
    T::default()
}
