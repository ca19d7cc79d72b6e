//! The `zone` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "zone",
    summary: "A Solaris zone.",
    attributes: &[
        namevar("name", "The name of the zone."),
        property("ensure", "A setting of the zone."),
        property("ip", "A setting of the zone."),
        property("iptype", "A setting of the zone."),
        property("autoboot", "A setting of the zone."),
        property("path", "A setting of the zone."),
        property("pool", "A setting of the zone."),
        property("shares", "A setting of the zone."),
        property("dataset", "A setting of the zone."),
        property("inherit", "A setting of the zone."),
        parameter("id", "Used when the zone is made."),
        parameter("clone", "Used when the zone is made."),
        parameter("sysidcfg", "Used when the zone is made."),
        parameter("create_args", "Used when the zone is made."),
        parameter("install_args", "Used when the zone is made."),
        parameter("realhostname", "Used when the zone is made."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
