//! One node's run, from its facts to its processed report. It knows nothing of the command line,
//! and reaches the terminal only through [`Console`].
//!
//! [`apply`] compiles the catalog here, and [`agent`] gets it from a server. From there on, both
//! go through one `Configurer`: hooks, transaction, report and summary. [`resource`] is a run of
//! one resource. [`facts`] and [`Compilation`] also serve the commands that only compile.

pub mod agent;
pub mod apply;
mod compile;
mod configurer;
pub mod facts;
pub mod for_plugin;
mod local;
mod report_log;
pub mod resource;
mod transaction;

use std::sync::Arc;

use bunraku_apply::Progress;
use bunraku_base::{Log, Result};
use bunraku_settings::Settings;
use bunraku_site::ConfiguredLog;

pub use compile::Compilation;
pub use configurer::Outcome;

/// Where a run is watched.
pub trait Console: ConfiguredLog + Progress {
    /// Writes a result, as opposed to a line of the log.
    fn print(&self, text: &str) -> Result<()>;

    /// Leaves the screen tidy, since the process may be about to end.
    fn close(&self);
}

/// What every run is given.
pub struct Context {
    pub settings: Settings,
    pub console: Arc<dyn Console>,
}

impl Context {
    fn log(&self) -> Arc<dyn Log> {
        self.console.clone()
    }
}

pub use transaction::search_path;
