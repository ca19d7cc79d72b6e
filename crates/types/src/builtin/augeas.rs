//! The `augeas` type.

use bunraku_base::{Result, bail};

use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Declaration};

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
        parameter("root", "The folder that stands for /.").default("/"),
        parameter("load_path", "More folders of lenses."),
        parameter("force", "true saves even if nothing would change."),
        parameter("type_check", "true checks the lenses' types.").accepts(Accepts::TRUE_OR_FALSE),
        parameter("lens", "The only lens to use, together with incl."),
        parameter("incl", "The only file to load, together with lens."),
        parameter("show_diff", "false keeps the differences out of the log.")
            .accepts(Accepts::Boolean)
            .default("true"),
        parameter("provider", "The implementation to use.").words(&["augeas"]),
    ],
    rules,
    ..Description::PLAIN
};

fn rules(declared: &Declaration) -> Result<()> {
    if declared.is_complete() && declared.has("lens") != declared.has("incl") {
        bail!("lens and incl go together");
    }
    Ok(())
}
