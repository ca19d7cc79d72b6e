//! The `ini_setting` type.

use bunraku_base::{Result, bail};

use crate::description::{Description, Feature, namevar, parameter, property};
use crate::{Accepts, Declaration};

pub const DESCRIPTION: Description = Description {
    name: "ini_setting",
    summary: "One setting of an INI file (inifile).",
    providers: &["ruby"],
    attributes: &[
        namevar("name", "Any name."),
        property("ensure", "present or absent.")
            .words(&["present", "absent"])
            .default("present"),
        property("value", "The value."),
        parameter("path", "The file.").accepts(Accepts::ABSOLUTE_PATH),
        parameter("section", "The section. By default, the top of the file.").default(""),
        parameter("setting", "The name of the setting.").accepts(Accepts::STRING),
        parameter(
            "force_new_section_creation",
            "false does nothing if the section is missing.",
        )
        .accepts(Accepts::Boolean)
        .default("true"),
        parameter(
            "show_diff",
            "Whether values are logged: true, false or md5.",
        )
        .words(&["true", "false", "md5"])
        .default("true"),
        parameter("key_val_separator", "What stands between name and value.").default(" = "),
        parameter("section_prefix", "What stands around a section's name.").default("["),
        parameter("section_suffix", "What stands around a section's name.").default("]"),
        parameter("indent_char", "How new settings are indented.").default(" "),
        parameter("indent_width", "How new settings are indented.").accepts(Accepts::Tested {
            expectation: "from 0 to 999",
            test: |value| matches!(value.to_string().parse(), Ok(0..1000_u16)),
        }),
        parameter("refreshonly", "true changes the setting only on a refresh.")
            .accepts(Accepts::Boolean)
            .default("false"),
        parameter("provider", "The implementation to use."),
    ],
    rules: check,
    ..Description::PLAIN
};

/// From inifile 6.3, a setting has a line for each of its values, and an empty section stays.
pub const VALUE_LISTS: &str = "value_lists";

pub const WITH_VALUE_LISTS: Description = Description {
    features: &[Feature {
        name: VALUE_LISTS,
        methods: &[],
    }],
    ..DESCRIPTION
};

const INDENT_LIMIT: usize = 999;

fn check(declared: &Declaration) -> Result<()> {
    // Another provider may know the file itself.
    if declared.is_complete() && !declared.has("path") && !declared.has("provider") {
        bail!("an ini_setting needs a path");
    }
    // It is repeated `indent_width` times.
    if declared
        .text("indent_char")?
        .is_some_and(|text| text.len() > INDENT_LIMIT)
    {
        bail!("indent_char is past the limit of {INDENT_LIMIT} bytes");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::refusal;

    #[test]
    fn an_indent_has_a_bound() {
        let with =
            |name, value| refusal(&DESCRIPTION, "a", &[("path", "/a".into()), (name, value)]);
        assert_eq!(with("indent_width", 999.into()), "");
        assert!(with("indent_width", i64::MAX.into()).contains("from 0 to 999"));
        assert!(with("indent_char", " ".repeat(1000).into()).contains("limit"));
    }
}
