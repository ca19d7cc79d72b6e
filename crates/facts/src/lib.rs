//! What a machine says about itself. Knows nothing of manifests or catalogs.

mod host_name;

pub use host_name::HostName;
