//! Hiera. Knows nothing of the compiler, which it reaches through [`Host`].
//!
//! A [`Store`] holds the files of one environment and is shared. A [`Hiera`] belongs to one compile.

mod backend;
mod callable;
mod config;
mod context;
mod explain;
mod glob;
mod hierarchy;
mod host;
mod interpolate;
mod key;
mod layers;
mod level;
mod merge;
mod options;
mod session;
mod store;
mod survey;

pub use backend::Format;
pub use context::Context;
pub use explain::Explanation;
pub use host::{Batch, Host, Query};
pub use key::split as split_key;
pub use merge::Merge;
pub use session::{Found, Hiera, Request};
pub use store::{Setup, Store};
pub use survey::{DataFolder, data_folders};

#[cfg(test)]
mod tests;
