//! The transaction, and the native resource types and providers. Knows nothing of manifests, settings or terminals.

mod bucket;
mod claim;
mod context;
mod declaration;
mod diff;
mod execute;
mod known_ids;
mod options;
mod plugins;
mod records;
mod resource;
mod resources;
mod services;
mod sources;
mod state;

mod transaction;
mod types;
mod values;

pub use bucket::LocalBucket;
pub use claim::Claim;
pub use context::Context;
pub use declaration::Declaration;
pub use diff::unified_diff;
pub use options::Options;
pub use plugins::{ParseType, RubyPlugins};
pub use records::{ReportLog, save_report, save_summary};
pub use resource::{
    Account, Automatic, Change, Instance, Offer, Property, Refreshes, Relation, ResourceType,
};
pub use resources::Resources;
pub use services::{
    BucketAddress, FileQuery, FileServer, ForeignProvider, Functions, Plugins, Progress,
    RemoteBuckets, Services, Web,
};
pub use sources::{ModuleFiles, local, read_mounts};
pub use transaction::{Transaction, inspect};
#[cfg(feature = "fuzzing")]
pub use types::fuzzing;
