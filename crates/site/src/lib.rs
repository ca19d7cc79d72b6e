//! What the settings say of a site's code and nodes. The server, `apply` and the tools that compile
//! all share it. It changes no machine, and knows nothing of routes or of the terminal.
//!
//! [`environments`] finds and loads the code. [`nodes`] says what the classifier and the trusted
//! command know of a node, and [`known_nodes`] where its last facts are. [`reports`] hands a run's
//! report to the processors.

pub mod environments;
pub mod known_nodes;
pub mod nodes;
pub mod programs;
pub mod reports;

use bunraku_base::{Log, Result};
use bunraku_settings::Settings;

/// The log of a process that lives long, such as the server or the agent's daemon.
pub trait ConfiguredLog: Log {
    /// Opens the files of `logdest` anew, since they may have been rotated.
    fn reopen(&self, settings: &Settings) -> Result<()>;
}
