//! Types of widely used modules, for which there are native twins.

use super::description::{Description, namevar, parameter, property};

pub const ANCHOR: Description = Description {
    name: "anchor",
    summary: "Does nothing, and passes relationships and notifications on (stdlib).",
    isomorphic: true,
    title_patterns: &[],
    providers: &[],
    attributes: &[namevar("name", "Any name.")],
};

pub const CONCAT_FILE: Description = Description {
    name: "concat_file",
    summary: "A file that is joined from fragments (concat).",
    isomorphic: true,
    title_patterns: &[],
    providers: &[],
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
};

pub const CONCAT_FRAGMENT: Description = Description {
    name: "concat_fragment",
    summary: "A piece of a concat_file (concat).",
    isomorphic: true,
    title_patterns: &[],
    providers: &[],
    attributes: &[
        namevar("name", "Any name. It breaks a tie in the order."),
        parameter("target", "The path or title of the concat_file."),
        parameter("content", "The text."),
        parameter("source", "Where the text comes from."),
        parameter("order", "Its place among the others."),
    ],
};

pub const FILE_LINE: Description = Description {
    name: "file_line",
    summary: "One line of a file (stdlib).",
    isomorphic: true,
    title_patterns: &[],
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
};

pub const INI_SETTING: Description = Description {
    name: "ini_setting",
    summary: "One setting of an INI file (inifile).",
    isomorphic: true,
    title_patterns: &[],
    providers: &["ruby"],
    attributes: &[
        namevar("name", "Any name."),
        property("ensure", "present or absent."),
        property("value", "The value."),
        parameter("path", "The file."),
        parameter("section", "The section. By default, the top of the file."),
        parameter("setting", "The name of the setting."),
        parameter(
            "force_new_section_creation",
            "false does nothing if the section is missing.",
        ),
        parameter(
            "show_diff",
            "Whether values are logged: true, false or md5.",
        ),
        parameter("key_val_separator", "What stands between name and value."),
        parameter("section_prefix", "What stands around a section's name."),
        parameter("section_suffix", "What stands around a section's name."),
        parameter("indent_char", "How new settings are indented."),
        parameter("indent_width", "How new settings are indented."),
        parameter("refreshonly", "true changes the setting only on a refresh."),
        parameter("provider", "The implementation to use."),
    ],
};
