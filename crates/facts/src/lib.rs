//! What a machine says about itself: Facter. Knows nothing of manifests or catalogs.
//!
//! [`gather`] joins the sources. `core` reads the built-in facts from a `Machine`, and `legacy`
//! derives their flat names. `external` reads `facts.d`. `plugins` finds the Ruby files of custom
//! facts, and has `custom` run them, unless `twins` has a native stand-in for the exact file.
//! `cache` spares any of them the facts to which `facter.conf` gives a time to live.

mod cache;
mod config;
mod core;
mod custom;
mod external;
mod gather;
mod legacy;
mod machine;
mod plugins;
mod tree;
mod twins;

pub use crate::core::core_names;
pub use config::{Config, GROUPS};
pub use gather::{Facts, Options, gather};

pub use tree::{query, value_of};

/// The fact `networking` alone, which is all that a server says of itself.
pub fn networking(timeout: std::time::Duration) -> bunraku_value::Value {
    core::networking::resolve(&machine::Machine::new("/".as_ref(), timeout, None))
}

/// The version of Facter whose facts these are.
pub const FACTER_VERSION: &str = "4.10.0";
