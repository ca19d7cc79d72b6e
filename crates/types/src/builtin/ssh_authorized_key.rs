//! The `ssh_authorized_key` type.

use bunraku_base::{Result, bail};

use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Declaration, Matching};

/// The types of keys, and then those of certificates.
pub const KEY_TYPES: &[&str] = &[
    "ssh-dss",
    "ssh-rsa",
    "ssh-ed25519",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "sk-ecdsa-sha2-nistp256@openssh.com",
    "sk-ssh-ed25519@openssh.com",
    "ssh-dss-cert-v01@openssh.com",
    "ssh-rsa-cert-v01@openssh.com",
    "ssh-ed25519-cert-v01@openssh.com",
    "ecdsa-sha2-nistp256-cert-v01@openssh.com",
    "ecdsa-sha2-nistp384-cert-v01@openssh.com",
    "ecdsa-sha2-nistp521-cert-v01@openssh.com",
    "sk-ecdsa-sha2-nistp256-cert-v01@openssh.com",
    "sk-ssh-ed25519-cert-v01@openssh.com",
];

/// Without those of certificates.
pub const PLAIN_KEY_TYPES: &[&str] = KEY_TYPES.split_at(8).0;

pub(super) const SHORT_KEY_TYPES: &[(&str, &str)] = &[
    ("dsa", "ssh-dss"),
    ("rsa", "ssh-rsa"),
    ("ed25519", "ssh-ed25519"),
    ("ecdsa-sk", "sk-ecdsa-sha2-nistp256@openssh.com"),
    ("ed25519-sk", "sk-ssh-ed25519@openssh.com"),
];

pub const DESCRIPTION: Description = Description {
    name: "ssh_authorized_key",
    summary: "A line of a user's authorized_keys file.",
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The key's comment."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("type", "The algorithm, such as ssh-ed25519.")
            .words(KEY_TYPES)
            .aliases(SHORT_KEY_TYPES),
        property("key", "The public key alone, in Base64.").accepts(Accepts::Tested {
            expectation: "the key alone, without its type, its comment or a line break",
            test: |value| {
                let is_blank = |letter: char| letter.is_ascii_whitespace();
                value.as_str().is_some_and(|key| !key.contains(is_blank))
            },
        }),
        property("user", "Whose account the key opens."),
        property("target", "The file, by default ~/.ssh/authorized_keys."),
        property(
            "options",
            "Restrictions, such as no-pty, one to an element.",
        )
        .accepts(Accepts::Tested {
            expectation: "an array of options, each like no-pty or from=\"192.0.2.1\"",
            test: |value| value.as_str().is_some_and(is_option),
        })
        .matching(Matching::List),
        parameter(
            "drop_privileges",
            "false writes the file as root instead of as the user.",
        )
        .accepts(Accepts::Boolean)
        .default("true"),
        parameter("provider", "The implementation to use."),
    ],
    rules,
    ..Description::PLAIN
};

/// Several options with values pass too, since they begin and end as one does.
fn is_option(text: &str) -> bool {
    let text = text.trim_end_matches('\n');
    let (name, value) = text.split_once('=').unwrap_or((text, "\"\""));
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let is_quoted = value.len() >= 2 && value.starts_with('"') && value.ends_with('"');
    !name.is_empty() && name.chars().all(is_allowed) && is_quoted
}

fn rules(declared: &Declaration) -> Result<()> {
    if declared.is_complete() && !declared.has("user") && !declared.has("target") {
        bail!("a key needs a user or a target");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_a_name_with_or_without_a_quoted_value() {
        for option in ["no-pty", r#"command="a b""#, r#"from="a",permitopen="b""#] {
            assert!(is_option(option), "{option}");
        }
        for option in ["no-pty,no-user-rc", "from=a", r#"from=""#, ""] {
            assert!(!is_option(option), "{option}");
        }
    }
}
