//! Bolt's side of Puppet: projects, inventories, tasks and plans. Knows nothing of terminals or
//! settings.
//!
//! A [`Session`] is one run in a [`Project`]. It finds each [`Target`] in the `inventory`, does an
//! [`Action`] on many at once over a `transport`, and gives a [`ResultSet`]. A [`Plan`] is Puppet
//! code that the compiler evaluates, whose `functions` start such actions; one in YAML is
//! translated first. `plugins` give values to inventories and settings, and `bundled` holds the
//! modules and Ruby classes that Bolt would bring. All that the user sees or is asked goes
//! through the [`Operator`].

mod actions;
mod bundled;
mod containers;
mod events;
mod failure;
mod functions;
mod hashes;
mod inventory;
mod module_files;
mod new_plan;
mod plans;
mod plugins;
mod policies;
mod project;
mod puppetdb;
mod rerun;
mod resources;
mod results;
mod session;
mod steps;
mod tasks;
mod transport;
mod unbundled;
mod yaml_plans;

pub use actions::{Action, ActionOptions};
pub use containers::ContainerResult;
pub use events::{Event, Operator};
pub use failure::{Failure, Fallible};
pub use functions::LIBRARY;
pub use inventory::Target;
pub use plans::Plan;
pub use project::Project;
pub use results::{Outcome, ResultSet, to_data};
pub use session::{Session, SessionOptions, TrustedData};
pub use tasks::{Task, TaskParameters};
pub use transport::Stream;
pub use transport::options::config_for_all_transports;

/// The release of Bolt whose behaviour this follows. `bundled/bolt-interface` has it too.
pub const BOLT_VERSION: &str = "4.0.0";
