//! Puppet's own packages, on a machine where Bunraku's package stands in for them.
//!
//! To install, upgrade or purge one would remove Bunraku or the node's keys, so whatever a catalog
//! asks of them counts as done.

use std::path::Path;

use bunraku_types::builtin::package::OF_PUPPET;

/// Only the package with links has it.
const MARK: &str = "/usr/share/bunraku/stands-in";
const SYSTEM_PROVIDERS: [&str; 6] = ["apt", "dnf", "dpkg", "rpm", "yum", "zypper"];

pub(super) fn covers(provider: &str, name: &str) -> bool {
    OF_PUPPET.contains(&name) && SYSTEM_PROVIDERS.contains(&provider) && Path::new(MARK).exists()
}
