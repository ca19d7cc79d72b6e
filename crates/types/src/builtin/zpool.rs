//! The `zpool` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "zpool",
    summary: "A ZFS pool.",
    attributes: &[
        namevar("pool", "The name of the pool."),
        property("ensure", "present or absent."),
        property("disk", "Devices in this role."),
        property("mirror", "Devices in this role."),
        property("raidz", "Devices in this role."),
        property("spare", "Devices in this role."),
        property("log", "Devices in this role."),
        property("cache", "Devices in this role."),
        property("ashift", "The pool's property."),
        property("autoexpand", "The pool's property."),
        property("failmode", "The pool's property."),
        parameter("raid_parity", "The parity of raidz."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
