//! The `user` type.

use crate::Matching;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "user",
    summary: "A user account.",
    providers: &["useradd"],
    attributes: &[
        namevar("name", "The login name."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("home", "The home folder. Only managehome creates it."),
        property("uid", "The number of the user."),
        property("gid", "The primary group, by name or number."),
        property("comment", "The description, usually a full name."),
        property("shell", "The login shell, which must exist."),
        property("password", "The hash of the password."),
        property(
            "password_min_age",
            "Days before the password may be changed again.",
        ),
        property(
            "password_max_age",
            "Days after which the password must be changed.",
        ),
        property(
            "password_warn_days",
            "Days of warning before the password expires.",
        ),
        property("groups", "Further groups, by name.").matching(Matching::Set),
        property(
            "expiry",
            "The day on which the account expires, as YYYY-MM-DD, or absent.",
        ),
        property("roles", "Solaris only."),
        property("auths", "Solaris only."),
        property("profiles", "Solaris only."),
        property("keys", "Solaris only."),
        property("project", "Solaris only."),
        property("attributes", "AIX only."),
        property("salt", "macOS only."),
        property("iterations", "macOS only."),
        property("loginclass", "OpenBSD only."),
        parameter(
            "membership",
            "Whether groups is the minimum or the whole (inclusive) list.",
        ),
        parameter(
            "system",
            "true takes a new user's number from the system range.",
        ),
        parameter("allowdupe", "true allows a number that another user has."),
        parameter(
            "managehome",
            "true creates and removes the home folder with the account.",
        ),
        parameter("role_membership", "Solaris only."),
        parameter("auth_membership", "Solaris only."),
        parameter("profile_membership", "Solaris only."),
        parameter("key_membership", "Solaris only."),
        parameter("ia_load_module", "AIX only."),
        parameter("attribute_membership", "AIX only."),
        parameter(
            "forcelocal",
            "true looks only at the local files, not at a directory service.",
        ),
        parameter(
            "purge_ssh_keys",
            "Removes authorized keys that nothing manages: true, or the paths of the key files.",
        ),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
