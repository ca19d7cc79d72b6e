//! The `concat_file` type.

use crate::Accepts;
use crate::builtin::file::{self, BACKUP, GROUP, MODE};
use crate::description::{Description, Feature, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "concat_file",
    summary: "A file that is joined from fragments (concat).",
    attributes: &[
        namevar("path", "The absolute path."),
        property("ensure", "present or absent.")
            .words(&["present", "absent"])
            .default("present"),
        parameter("owner", "As for a file."),
        parameter("group", "As for a file.").accepts(GROUP),
        parameter("mode", "As for a file.").accepts(MODE),
        parameter("backup", "As for a file.").accepts(BACKUP),
        parameter("replace", "As for a file.").accepts(Accepts::Boolean),
        parameter("validate_cmd", "As for a file.").accepts(Accepts::STRING),
        parameter("show_diff", "As for a file.").accepts(Accepts::Boolean),
        parameter("selinux_ignore_defaults", "As for a file.").accepts(Accepts::Boolean),
        parameter("selrange", "As for a file.").accepts(Accepts::STRING),
        parameter("selrole", "As for a file.").accepts(Accepts::STRING),
        parameter("seltype", "As for a file.").accepts(Accepts::STRING),
        parameter("seluser", "As for a file.").accepts(Accepts::STRING),
        parameter("order", "How fragments are sorted: numeric or alpha.")
            .words(&["alpha", "numeric"])
            .default("numeric"),
        parameter(
            "ensure_newline",
            "true ends each fragment with a line break.",
        )
        .accepts(Accepts::Boolean)
        .default("false"),
        parameter(
            "format",
            "plain joins the text; yaml, json, json-pretty, json-array and json-array-pretty \
             merge data.",
        )
        .words(&[
            "plain",
            "yaml",
            "json",
            "json-array",
            "json-pretty",
            "json-array-pretty",
        ])
        .default("plain"),
        parameter(
            "force",
            "When data is merged, true lets the first of two values win.",
        )
        .accepts(Accepts::Boolean)
        .default("false"),
        parameter(
            "create_empty_file",
            "false removes a file that would be empty.",
        )
        .accepts(Accepts::Boolean)
        .default("true"),
    ],
    rules: |declared| file::path(declared).and(Ok(())),
    ..Description::PLAIN
};

/// From concat 10, a file may have several tags, and takes the fragments of each.
pub const TAG_LISTS: &str = "tag_lists";

pub const WITH_TAG_LISTS: Description = Description {
    features: &[Feature {
        name: TAG_LISTS,
        methods: &[],
    }],
    ..DESCRIPTION
};
