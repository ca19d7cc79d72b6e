//! The `concat_fragment` type.

use crate::description::{Description, namevar, parameter};

pub const DESCRIPTION: Description = Description {
    name: "concat_fragment",
    summary: "A piece of a concat_file (concat).",
    attributes: &[
        namevar("name", "Any name. It breaks a tie in the order."),
        parameter("target", "The path or title of the concat_file."),
        parameter("content", "The text."),
        parameter("source", "Where the text comes from."),
        parameter("order", "Its place among the others."),
    ],
    ..Description::PLAIN
};
