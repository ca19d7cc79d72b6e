//! The `selboolean` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "selboolean",
    summary: "A switch of the SELinux policy.",
    providers: &["getsetsebool"],
    attributes: &[
        namevar("name", "The name of the switch."),
        property("value", "on or off."),
        parameter("persistent", "true keeps the value across a reboot."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
