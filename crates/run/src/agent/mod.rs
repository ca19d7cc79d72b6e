//! The agent: [`run_once`] is one run under a server, and the [`daemon`] starts one at intervals.

pub mod daemon;
mod full_disk;
mod once;
mod watchdog;

pub use once::run_once;
pub(crate) use once::synced_plugins_only;
