//! The transaction, and the native resource types and providers. Knows nothing of manifests, settings or terminals.

mod claim;
mod context;
mod declaration;
mod diff;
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
mod values;

pub use claim::Claim;
pub use context::Context;
pub use declaration::Declaration;

pub use options::Options;
pub use plugins::{ParseType, RubyPlugins};

pub use resource::{
    Account, Automatic, Change, Instance, Offer, Property, Refreshes, Relation, ResourceType,
};
pub use resources::Resources;
pub use services::{ForeignProvider, Functions, Plugins, Progress, Services};

pub use transaction::{Transaction, inspect};
#[cfg(feature = "fuzzing")]
pub use types::fuzzing;
