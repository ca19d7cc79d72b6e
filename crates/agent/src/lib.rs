//! The agent's side of the protocol. Knows nothing of manifests, and applies no catalog itself.

mod enrol;
mod files;
mod http;
mod lock;
mod plugin_sync;
mod run;
mod server;

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::Str;

pub use enrol::{Enrolment, SslDir};
pub use files::RemoteFiles;
pub use http::{Client, PuppetDb, WebClient};
pub use lock::Disabled;
pub use run::{Prepared, Run, Turn};
pub use server::{Servers, Service};

/// Puppet's settings, by name.
pub trait Settings: Sync {
    fn text(&self, name: &str) -> Str;
    fn flag(&self, name: &str) -> bool;
    fn list(&self, name: &str) -> Vec<Str>;
    /// `Duration::MAX` for `unlimited`.
    fn duration(&self, name: &str) -> Duration;
    /// Whether a flag or `puppet.conf` gives it.
    fn is_set(&self, name: &str) -> bool;
    fn is_flag(&self, name: &str) -> bool;

    fn path(&self, name: &str) -> PathBuf {
        self.text(name).as_str().into()
    }

    /// None if it is empty or `none`.
    fn optional(&self, name: &str) -> Option<Str> {
        Some(self.text(name)).filter(|text| !text.is_empty() && text != "none")
    }

    /// None if it is zero or unlimited.
    fn limit(&self, name: &str) -> Option<Duration> {
        Some(self.duration(name)).filter(|limit| !limit.is_zero() && *limit != Duration::MAX)
    }
}

/// A random wait of at most `splaylimit`, if `splay` is on.
pub fn splay(settings: &dyn Settings) -> Duration {
    let limit = if settings.flag("splay") {
        settings.duration("splaylimit").as_secs().saturating_add(1)
    } else {
        0
    };
    Duration::from_secs(bunraku_system::random::below(limit))
}
