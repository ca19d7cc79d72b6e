//! The agent: [`run_once`] is one run under a server, and the [`daemon`] starts one at intervals.

pub mod daemon;
mod errands;
mod full_disk;
mod once;
mod rehearsal;
mod watchdog;

pub use errands::{download_plugins, upload_facts};
pub use once::run_once;
pub(crate) use once::synced_plugins_only;
pub use rehearsal::rehearse;
