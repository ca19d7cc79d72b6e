//! The `host` type.

use crate::Matching;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "host",
    summary: "A line of the hosts file.",
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The host's name."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("ip", "Its IPv4 or IPv6 address."),
        property("host_aliases", "Its other names.").matching(Matching::List),
        property("comment", "A comment at the end of the line."),
        property("target", "The file, by default /etc/hosts."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
