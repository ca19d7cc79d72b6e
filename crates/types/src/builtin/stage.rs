//! The `stage` type.

use crate::description::{Description, namevar};

pub const DESCRIPTION: Description = Description {
    name: "stage",
    summary: "A group of classes that runs before or after others.",
    attributes: &[namevar(
        "name",
        "The name that a class's stage metaparameter uses.",
    )],
    ..Description::PLAIN
};
