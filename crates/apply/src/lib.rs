//! Applies a catalog: the transaction, and the native resource types and providers. Knows nothing
//! of manifests, settings or terminals.
//!
//! - A [`Declaration`] is a resource as the catalog has it. The `types` crate says which are valid.
//! - A [`ResourceType`] checks a declaration and builds an [`Instance`], which reads and changes
//!   the machine. Native types are in `types`; `plugins` makes a module's Ruby type look the same.
//! - The [`Transaction`] orders the instances and drives each one. Noop, events, refreshes and
//!   redaction are its work, so that no type can get them wrong.
//! - A [`Context`] is all that an instance sees of the run.
//! - [`Options`] and [`Services`] are what the caller supplies.

mod claim;
mod context;
mod deferred;
mod diff;
mod excerpt;
mod execute;
mod known_ids;
mod options;
mod plugins;
mod resource;
mod resources;
mod services;
mod sources;
mod state;
mod transaction;
mod types;

pub use bunraku_types::Declaration;
pub use claim::Claim;
pub use context::Context;
pub use options::Options;
pub use plugins::{ParseType, RubyPlugins};
pub use resource::{
    Announcement, Autorelation, Batching, Change, Generating, Instance, Offer, Property, Refreshes,
    Relation, ResourceType,
};
pub use resources::Resources;
pub use services::{ForeignProvider, Functions, Plugins, Progress, Services};
pub use transaction::{Transaction, inspect};
#[cfg(feature = "fuzzing")]
pub use types::fuzzing;
