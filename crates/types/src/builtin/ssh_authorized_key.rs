//! The `ssh_authorized_key` type.

use crate::Matching;
use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "ssh_authorized_key",
    summary: "A line of a user's authorized_keys file.",
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The key's comment."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("type", "The algorithm, such as ssh-ed25519."),
        property("key", "The public key alone, in Base64."),
        property("user", "Whose account the key opens."),
        property("target", "The file, by default ~/.ssh/authorized_keys."),
        property(
            "options",
            "Restrictions, such as no-pty, one to an element.",
        )
        .matching(Matching::List),
        parameter(
            "drop_privileges",
            "false writes the file as root instead of as the user.",
        ),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};
