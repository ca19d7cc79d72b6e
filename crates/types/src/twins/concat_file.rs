//! The `concat_file` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "concat_file",
    summary: "A file that is joined from fragments (concat).",
    attributes: &[
        namevar("path", "The absolute path."),
        property("ensure", "present or absent."),
        parameter("owner", "As for a file."),
        parameter("group", "As for a file."),
        parameter("mode", "As for a file."),
        parameter("backup", "As for a file."),
        parameter("replace", "As for a file."),
        parameter("validate_cmd", "As for a file."),
        parameter("show_diff", "As for a file."),
        parameter("selinux_ignore_defaults", "As for a file."),
        parameter("selrange", "As for a file."),
        parameter("selrole", "As for a file."),
        parameter("seltype", "As for a file."),
        parameter("seluser", "As for a file."),
        parameter("order", "How fragments are sorted: numeric or alpha."),
        parameter(
            "ensure_newline",
            "true ends each fragment with a line break.",
        ),
        parameter(
            "format",
            "plain joins the text; yaml, json, json-pretty, json-array and json-array-pretty \
             merge data.",
        ),
        parameter(
            "force",
            "When data is merged, true lets the first of two values win.",
        ),
        parameter(
            "create_empty_file",
            "false removes a file that would be empty.",
        ),
    ],
    ..Description::PLAIN
};
