//! The `selboolean` type.

use crate::Accepts;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "selboolean",
    summary: "A switch of the SELinux policy.",
    providers: &["getsetsebool"],
    attributes: &[
        namevar("name", "The name of the switch."),
        property("value", "on or off.")
            .words(&["on", "off"])
            .aliases(&[("true", "on"), ("false", "off")]),
        parameter("persistent", "true keeps the value across a reboot.")
            .accepts(Accepts::TRUE_OR_FALSE)
            .default("false"),
        parameter("provider", "The implementation to use."),
    ],
    rules: |declared| declared.operand("name").and(Ok(())),
    ..Description::PLAIN
};
