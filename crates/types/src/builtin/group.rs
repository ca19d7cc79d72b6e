//! The `group` type.

use crate::Matching;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "group",
    summary: "A group of users.",
    providers: &["groupadd"],
    attributes: &[
        namevar("name", "The name of the group."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("gid", "The number of the group."),
        property("members", "The users in the group.").matching(Matching::Set),
        property("attributes", "AIX only."),
        parameter("auth_membership", "true makes members the whole list."),
        parameter("allowdupe", "true allows a number that another group has."),
        parameter("ia_load_module", "AIX only."),
        parameter("attribute_membership", "AIX only."),
        parameter(
            "system",
            "true takes a new group's number from the system range.",
        ),
        parameter(
            "forcelocal",
            "true looks only at the local files, not at a directory service.",
        ),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
