//! The `selmodule` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "selmodule",
    summary: "A module of the SELinux policy.",
    providers: &["semodule"],
    attributes: &[
        namevar("name", "The name of the module."),
        property("ensure", "present or absent."),
        property(
            "syncversion",
            "true loads the module again when its file has another version.",
        ),
        parameter("selmoduledir", "The folder that holds NAME.pp."),
        parameter("selmodulepath", "The path of the module's file."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
