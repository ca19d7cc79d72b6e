//! Getting modules from a Forge, an archive or git. Knows nothing of environments, settings or
//! terminals.
//!
//! An [`Installer`] installs one module (`installer`), a Puppetfile's (`sync`) or a Bolt project's
//! (`project`). `resolve` chooses versions from the Forge's `api`. Each module is unpacked beside
//! its place, and `staging` then moves all of them in, or none.

mod api;
mod archive;
mod git;
mod installed;
mod installer;
mod metadata;
mod parallel;
mod project;
mod puppetfile;
mod resolve;
mod staging;
mod sync;

pub use api::Forge;
pub use git::GitSource;
pub use installer::{Installer, Options, Wanted};
pub use puppetfile::Puppetfile;
pub use staging::Change;
