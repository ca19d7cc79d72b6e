//! Hiera, the lookup of data by key. It knows nothing of the compiler, which it reaches through
//! [`Host`].
//!
//! A [`Store`] holds the files of one environment, and all compiles share it. A [`Hiera`] belongs
//! to one compile, since the hierarchy depends on that node's variables.
//!
//! One lookup is a `Search` (in `session`). It goes through the global, environment and module
//! `layers`. In each, `hierarchy` resolves the `config` for this node, and `level` asks each
//! level's `backend`. What is found is interpolated and merged, as the key's `options` say.

mod at_hand;
mod backend;
mod callable;
mod config;
mod context;
mod explain;

mod hierarchy;
mod host;
mod interpolate;
mod key;
mod layers;
mod level;
mod merge;
mod options;
mod secrets;
mod session;
mod store;
mod survey;

pub use at_hand::DataAtHand;
pub use backend::Format;
pub use backend::eyaml::Keys as EyamlKeys;
pub use context::Context;
pub use explain::Explanation;
pub use host::{Batch, Host, Query};
pub use key::split as split_key;
pub use merge::Merge;
pub use secrets::{Secrecy, holds_stand_in, stand_in, stand_ins};
pub use session::{Found, Hiera, Request};
pub use store::{Setup, Store};
pub use survey::{DataFolder, data_folders};

#[cfg(test)]
mod tests;
