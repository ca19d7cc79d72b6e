//! The `selmodule` type.

use crate::Accepts;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "selmodule",
    summary: "A module of the SELinux policy.",
    providers: &["semodule"],
    attributes: &[
        namevar("name", "The name of the module."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property(
            "syncversion",
            "true loads the module again when its file has another version.",
        )
        .accepts(Accepts::TRUE_OR_FALSE),
        parameter("selmoduledir", "The folder that holds NAME.pp.")
            .default("/usr/share/selinux/targeted"),
        parameter("selmodulepath", "The path of the module's file."),
        parameter("provider", "The implementation to use."),
    ],
    rules: |declared| declared.operand("name").and(Ok(())),
    ..Description::PLAIN
};
