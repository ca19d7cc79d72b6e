//! What a machine says about itself. Knows nothing of manifests or catalogs.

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
    core::networking::resolve(&machine::Machine {
        root: "/".into(),
        timeout,
        metadata_url: None,
    })
}

/// The version of Facter whose facts these are.
pub const FACTER_VERSION: &str = "4.10.0";
