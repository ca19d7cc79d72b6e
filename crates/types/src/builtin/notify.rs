//! The `notify` type.

use crate::Accepts;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "notify",
    summary: "Logs a message, as a change, on every run.",
    attributes: &[
        namevar("name", "Any name. It is the message, unless one is given."),
        property("message", "What to log."),
        parameter(
            "withpath",
            "true puts the resource's path before the message.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("false"),
    ],
    ..Description::PLAIN
};
