//! The `file_line` type.

use bunraku_base::{Result, bail};

use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Declaration};

pub const DESCRIPTION: Description = Description {
    name: "file_line",
    summary: "One line of a file (stdlib).",
    providers: &["ruby"],
    attributes: &[
        namevar("name", "Any name."),
        property("ensure", "present or absent.")
            .words(&["present", "absent"])
            .default("present"),
        property("line", "The line."),
        parameter("path", "The file, which must exist.").accepts(Accepts::ABSOLUTE_PATH),
        parameter("match", "A pattern for the line to replace."),
        parameter(
            "match_for_absence",
            "true removes what matches, with ensure => absent.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("false"),
        parameter("multiple", "true allows several matches.").accepts(Accepts::TRUE_OR_FALSE),
        parameter(
            "after",
            "A pattern for the line after which a new one goes.",
        ),
        parameter("replace", "false leaves a matching line alone.")
            .accepts(Accepts::TRUE_OR_FALSE)
            .default("true"),
        parameter(
            "replace_all_matches_not_matching_line",
            "true replaces matches even though the line is there.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("false"),
        parameter("encoding", "The file's encoding.")
            .accepts(Accepts::Tested {
                expectation: "one that extends ASCII",
                test: |value| !is_wide(&value.to_string()),
            })
            .default("UTF-8"),
        parameter(
            "append_on_no_match",
            "false adds nothing if nothing matches.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("true"),
        parameter("provider", "The implementation to use."),
    ],
    rules: check,
    ..Description::PLAIN
};

fn is_wide(encoding: &str) -> bool {
    let name = encoding.to_lowercase();
    name.starts_with("utf-16") || name.starts_with("utf-32")
}

fn check(declared: &Declaration) -> Result<()> {
    if declared.is_set("replace_all_matches_not_matching_line")?
        && (declared.flag("multiple")? == Some(false) || !declared.is_set("replace")?)
    {
        bail!("replace_all_matches_not_matching_line needs multiple and replace to be true");
    }
    let removes_matches = declared.word("ensure")? == Some("absent")
        && declared.is_set("match_for_absence")?
        && declared.has("match");
    let lacks_line = !declared.has("line") && !removes_matches;
    if declared.is_complete() && (lacks_line || !declared.has("path")) {
        bail!("a file_line needs a path and a line");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::DESCRIPTION;
    use crate::testing::refusal;

    #[test]
    fn only_a_removal_by_pattern_needs_no_line() {
        let given = [
            ("path", "/f".into()),
            ("ensure", "absent".into()),
            ("match", "^a".into()),
            ("match_for_absence", true.into()),
        ];
        assert_eq!(refusal(&DESCRIPTION, "l", &given), "");
        assert!(refusal(&DESCRIPTION, "l", &given[..3]).contains("a line"));
    }
}
