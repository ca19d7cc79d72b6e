//! The `resources` type.

use crate::description::{Description, namevar, parameter};

pub const DESCRIPTION: Description = Description {
    name: "resources",
    summary: "Settings for all resources of a type: above all, removing those that nothing \
              manages.",
    attributes: &[
        namevar("name", "The name of the type."),
        parameter(
            "purge",
            "true removes the instances that are not in the catalog.",
        ),
        parameter(
            "unless_system_user",
            "Spares system users: true, or the highest number to spare.",
        ),
        parameter("unless_uid", "Numbers of users to spare."),
    ],
    ..Description::PLAIN
};
