//! The `group` type.

use super::user::{MEMBERSHIPS, WHOLE_NUMBER, feature};
use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Matching};

pub const DESCRIPTION: Description = Description {
    name: "group",
    summary: "A group of users.",
    providers: &["groupadd"],
    features: &[
        feature("manages_aix_lam"),
        feature("manages_local_users_and_groups"),
        feature("manages_members"),
        feature("system_groups"),
    ],
    attributes: &[
        namevar("name", "The name of the group."),
        property("ensure", "present or absent.")
            .words(&["present", "absent"])
            .default("present"),
        property("gid", "The number of the group.").accepts(WHOLE_NUMBER),
        property("members", "The users in the group.")
            .matching(Matching::Set)
            .needs("manages_members"),
        property("attributes", "AIX only.").needs("manages_aix_lam"),
        parameter("auth_membership", "true makes members the whole list.")
            .accepts(Accepts::Boolean),
        parameter("allowdupe", "true allows a number that another group has.")
            .accepts(Accepts::Boolean),
        parameter("ia_load_module", "AIX only.").needs("manages_aix_lam"),
        parameter("attribute_membership", "AIX only.").words(MEMBERSHIPS),
        parameter(
            "system",
            "true takes a new group's number from the system range.",
        )
        .accepts(Accepts::Boolean),
        parameter(
            "forcelocal",
            "true looks only at the local files, not at a directory service. It needs libuser.",
        )
        .accepts(Accepts::Boolean)
        .needs("manages_local_users_and_groups"),
        parameter("provider", "The implementation to use."),
    ],
    rules: |declared| declared.operand("name").and(Ok(())),
    ..Description::PLAIN
};
