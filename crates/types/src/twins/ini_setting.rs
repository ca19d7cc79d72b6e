//! The `ini_setting` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "ini_setting",
    summary: "One setting of an INI file (inifile).",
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
    ..Description::PLAIN
};
