//! Types for users, groups and their keys.

use super::description::{Description, namevar, parameter, property};

pub const USER: Description = Description {
    name: "user",
    summary: "A user account.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["useradd"],
    attributes: &[
        namevar("name", "The login name."),
        property("ensure", "present or absent."),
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
        property("groups", "Further groups, by name."),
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
};

pub const GROUP: Description = Description {
    name: "group",
    summary: "A group of users.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["groupadd"],
    attributes: &[
        namevar("name", "The name of the group."),
        property("ensure", "present or absent."),
        property("gid", "The number of the group."),
        property("members", "The users in the group."),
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
};

pub const SSH_AUTHORIZED_KEY: Description = Description {
    name: "ssh_authorized_key",
    summary: "A line of a user's authorized_keys file.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The key's comment."),
        property("ensure", "present or absent."),
        property("type", "The algorithm, such as ssh-ed25519."),
        property("key", "The public key alone, in Base64."),
        property("user", "Whose account the key opens."),
        property("target", "The file, by default ~/.ssh/authorized_keys."),
        property(
            "options",
            "Restrictions, such as no-pty, one to an element.",
        ),
        parameter(
            "drop_privileges",
            "false writes the file as root instead of as the user.",
        ),
        parameter("provider", "The implementation to use."),
    ],
};

pub const SSHKEY: Description = Description {
    name: "sshkey",
    summary: "A host's key in a known_hosts file.",
    isomorphic: true,
    title_patterns: &[
        (r"^(.*?)@(.*)$", &["name", "type"]),
        (r"^([^@]+)$", &["name"]),
    ],
    providers: &["parsed"],
    attributes: &[
        namevar("type", "The algorithm, such as ssh-ed25519."),
        namevar("name", "The host's name."),
        property("ensure", "present or absent."),
        property("key", "The public key alone, in Base64."),
        property("host_aliases", "Other names and addresses of the host."),
        property("target", "The file, by default /etc/ssh/ssh_known_hosts."),
        parameter("provider", "The implementation to use."),
    ],
};
