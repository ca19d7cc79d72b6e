//! The `sshkey` type.

use crate::Matching;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "sshkey",
    summary: "A host's key in a known_hosts file.",
    title_patterns: &[
        (r"^(.*?)@(.*)$", &["name", "type"]),
        (r"^([^@]+)$", &["name"]),
    ],
    providers: &["parsed"],
    attributes: &[
        namevar("type", "The algorithm, such as ssh-ed25519."),
        namevar("name", "The host's name."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("key", "The public key alone, in Base64."),
        property("host_aliases", "Other names and addresses of the host.").matching(Matching::List),
        property("target", "The file, by default /etc/ssh/ssh_known_hosts."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
