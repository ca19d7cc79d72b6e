//! The `augeas` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "augeas",
    summary: "Changes part of a configuration file through an Augeas lens.",
    providers: &["augeas"],
    attributes: &[
        namevar("name", "Any name."),
        property("returns", "The expected result. Leave it alone."),
        parameter("context", "What relative paths start from."),
        parameter(
            "onlyif",
            "A condition on the tree: get, values or match, a path and a comparison.",
        ),
        parameter(
            "changes",
            "Commands such as set, rm, ins and mv, as an array or one to a line.",
        ),
        parameter("root", "The folder that stands for /."),
        parameter("load_path", "More folders of lenses."),
        parameter("force", "true saves even if nothing would change."),
        parameter("type_check", "true checks the lenses' types."),
        parameter("lens", "The only lens to use, together with incl."),
        parameter("incl", "The only file to load, together with lens."),
        parameter("show_diff", "false keeps the differences out of the log."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
