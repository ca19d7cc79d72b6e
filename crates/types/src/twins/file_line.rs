//! The `file_line` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "file_line",
    summary: "One line of a file (stdlib).",
    providers: &["ruby"],
    attributes: &[
        namevar("name", "Any name."),
        property("ensure", "present or absent."),
        property("line", "The line."),
        parameter("path", "The file, which must exist."),
        parameter("match", "A pattern for the line to replace."),
        parameter(
            "match_for_absence",
            "true removes what matches, with ensure => absent.",
        ),
        parameter("multiple", "true allows several matches."),
        parameter(
            "after",
            "A pattern for the line after which a new one goes.",
        ),
        parameter("replace", "false leaves a matching line alone."),
        parameter(
            "replace_all_matches_not_matching_line",
            "true replaces matches even though the line is there.",
        ),
        parameter("encoding", "The file's encoding."),
        parameter(
            "append_on_no_match",
            "false adds nothing if nothing matches.",
        ),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
