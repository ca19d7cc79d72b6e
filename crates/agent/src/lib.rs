//! The agent's side of Puppet's protocol. It knows nothing of manifests, and applies no catalog.
//!
//! A run first gets its [`Admission`]. An [`Exchange`] then settles the environment, syncs plugins,
//! gets the catalog, and later sends the report. While the catalog is applied, [`RemoteFiles`]
//! serves its `puppet:` sources and takes its backups.

mod admission;
mod bucket;
mod disabled;
mod disabled_note;
mod exchange;
mod files;
mod plugin_sync;

pub use admission::{Admission, enrolled_servers, splay};
pub use bucket::Bucket;
pub use disabled::Disabled;
pub use disabled_note::report_if_disabled;
pub use exchange::{Exchange, Prepared};
pub use files::RemoteFiles;
