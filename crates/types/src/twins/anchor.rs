//! The `anchor` type.

use crate::description::{Description, namevar};

pub const DESCRIPTION: Description = Description {
    name: "anchor",
    summary: "Does nothing, and passes relationships and notifications on (stdlib).",
    attributes: &[namevar("name", "Any name.")],
    ..Description::PLAIN
};
