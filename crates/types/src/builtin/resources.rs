//! The `resources` type.

use super::user::number;
use crate::Accepts;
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
        )
        .accepts(Accepts::Boolean),
        parameter(
            "unless_system_user",
            "Spares system users: true, or the highest number to spare.",
        )
        .accepts(Accepts::Tested {
            expectation: "true, false or a user's number",
            test: |value| value.as_bool().is_some() || number(value).is_some_and(|uid| uid >= 0),
        }),
        parameter("unless_uid", "Numbers of users to spare.").accepts(Accepts::Tested {
            expectation: "a number or an array of numbers",
            test: |value| value.flattened().iter().all(|uid| number(uid).is_some()),
        }),
    ],
    ..Description::PLAIN
};
