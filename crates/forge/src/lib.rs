//! Getting modules from a Forge, an archive or git. Knows nothing of environments, settings or
//! terminals.
//!
//! An [`Installer`] installs one module (`installer`), a Puppetfile's (`sync`) or a Bolt project's
//! (`project`). `resolve` chooses versions from the Forge's `api`. Each module is unpacked beside
//! its place, and `staging` then moves all of them in, or none. For a deploy, a [`Shelf`] keeps each
//! release once, and [`Mirrors`] each repository.

mod api;
mod archive;
mod git;
mod installed;
mod installer;
mod metadata;
mod mirrors;
pub mod parallel;
mod project;
mod puppetfile;
mod resolve;
mod shelf;
mod staging;
mod sync;

pub use api::Forge;
pub use git::{GitSource, tracked_files};
pub use installed::Installed;
pub use installer::{Installer, Options, Wanted};
pub use mirrors::Mirrors;
pub use project::project_with_entry;
pub use puppetfile::{Declared, Puppetfile};
pub use shelf::{Circumstances, Guard, Shelf, Shelved, Survey};
pub use staging::Change;
pub use sync::Purge;
