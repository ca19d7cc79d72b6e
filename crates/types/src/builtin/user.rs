//! The `user` type.

use bunraku_base::{Result, Str, bail};
use bunraku_value::Value;

use crate::description::{Description, Feature, namevar, parameter, property};
use crate::values::text_of;
use crate::{Accepts, Declaration, Matching};

pub(super) const MEMBERSHIPS: &[&str] = &["inclusive", "minimum"];

pub(super) const WHOLE_NUMBER: Accepts = Accepts::Tested {
    expectation: "a whole number",
    test: |value| number(value).is_some(),
};

/// A name, or a number that is well formed.
const ID: Accepts = Accepts::Tested {
    expectation: "a number, which is octal if it begins with 0",
    test: |value| {
        let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '-';
        let text = text_of(value).unwrap_or_default();
        number(value).is_some() || text.is_empty() || !text.chars().all(is_numeric)
    },
};

/// One that a provider must say that it has.
pub(super) const fn feature(name: &'static str) -> Feature {
    Feature { name, methods: &[] }
}

pub const DESCRIPTION: Description = Description {
    name: "user",
    summary: "A user account.",
    providers: &["useradd"],
    features: &[
        feature("allows_duplicates"),
        feature("manages_aix_lam"),
        feature("manages_expiry"),
        feature("manages_homedir"),
        feature("manages_local_users_and_groups"),
        feature("manages_loginclass"),
        feature("manages_password_age"),
        feature("manages_password_salt"),
        feature("manages_passwords"),
        feature("manages_roles"),
        feature("manages_shell"),
        feature("manages_solaris_rbac"),
        feature("system_users"),
    ],
    attributes: &[
        namevar("name", "The login name."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("home", "The home folder. Only managehome creates it."),
        property("uid", "The number of the user.").accepts(ID),
        property("gid", "The primary group, by name or number.").accepts(ID),
        property("comment", "The description, usually a full name."),
        property("shell", "The login shell, which must exist.").needs("manages_shell"),
        property("password", "The hash of the password.").needs("manages_passwords"),
        property(
            "password_min_age",
            "Days before the password may be changed again.",
        )
        .accepts(WHOLE_NUMBER)
        .needs("manages_password_age"),
        property(
            "password_max_age",
            "Days after which the password must be changed.",
        )
        .accepts(WHOLE_NUMBER)
        .needs("manages_password_age"),
        property(
            "password_warn_days",
            "Days of warning before the password expires.",
        )
        .accepts(WHOLE_NUMBER)
        .needs("manages_password_age"),
        property("groups", "Further groups, by name.")
            .accepts(Accepts::Tested {
                expectation: "an array of names, without numbers or commas",
                test: |value| value.as_str().is_some_and(is_group_name),
            })
            .matching(Matching::Set),
        property(
            "expiry",
            "The day on which the account expires, as YYYY-MM-DD, or absent.",
        )
        .accepts(Accepts::Tested {
            expectation: "a day as YYYY-MM-DD, or absent",
            test: |value| value.as_str().is_some_and(is_expiry),
        })
        .needs("manages_expiry"),
        property("roles", "Solaris only.")
            .matching(Matching::Set)
            .needs("manages_roles"),
        property("auths", "Solaris only.")
            .matching(Matching::Set)
            .needs("manages_solaris_rbac"),
        property("profiles", "Solaris only.")
            .matching(Matching::List)
            .needs("manages_solaris_rbac"),
        property("keys", "Solaris only.").needs("manages_solaris_rbac"),
        property("project", "Solaris only.").needs("manages_solaris_rbac"),
        property("attributes", "AIX only.").needs("manages_aix_lam"),
        property("salt", "macOS only.").needs("manages_password_salt"),
        property("iterations", "macOS only.").needs("manages_password_salt"),
        property("loginclass", "OpenBSD only.").needs("manages_loginclass"),
        parameter(
            "membership",
            "Whether groups is the minimum or the whole (inclusive) list.",
        )
        .words(MEMBERSHIPS)
        .default("minimum"),
        parameter(
            "system",
            "true takes a new user's number from the system range.",
        )
        .accepts(Accepts::Boolean),
        parameter("allowdupe", "true allows a number that another user has.")
            .accepts(Accepts::Boolean),
        parameter(
            "managehome",
            "true creates and removes the home folder with the account.",
        )
        .accepts(Accepts::Boolean),
        parameter("role_membership", "Solaris only.").words(MEMBERSHIPS),
        parameter("auth_membership", "Solaris only.").words(MEMBERSHIPS),
        parameter("profile_membership", "Solaris only.").words(MEMBERSHIPS),
        parameter("key_membership", "Solaris only.").words(MEMBERSHIPS),
        parameter("ia_load_module", "AIX only.").needs("manages_aix_lam"),
        parameter("attribute_membership", "AIX only.").words(MEMBERSHIPS),
        parameter(
            "forcelocal",
            "true looks only at the local files, not at a directory service. It needs libuser.",
        )
        .accepts(Accepts::Boolean)
        .needs("manages_local_users_and_groups"),
        parameter(
            "purge_ssh_keys",
            "Removes authorized keys that nothing manages: true, or the paths of the key files.",
        ),
        parameter("provider", "The implementation to use."),
    ],
    rules,
    ..Description::PLAIN
};

/// An integer, or a string of digits. As in Ruby, a leading zero makes that octal.
pub fn number(value: &Value) -> Option<i64> {
    let text = text_of(value)?;
    if text.starts_with('+') {
        return None;
    }
    let is_octal = text.trim_start_matches('-').starts_with('0');
    i64::from_str_radix(&text, if is_octal { 8 } else { 10 }).ok()
}

fn is_group_name(name: &str) -> bool {
    !name.contains(',') && !name.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_expiry(text: &str) -> bool {
    let shape = text.replace(|letter: char| letter.is_ascii_digit(), "0");
    text == "absent" || shape == "0000-00-00"
}

/// The rest of a path that starts at the home folder.
pub fn below_home(path: &str) -> Option<&str> {
    path.strip_prefix("~/").or_else(|| path.strip_prefix("%h/"))
}

/// The files that `purge_ssh_keys` names.
pub fn key_files(declared: &Declaration) -> Result<Vec<Str>> {
    let is_path = |path: &Str| path.starts_with('/') || below_home(path).is_some();
    match declared.texts("purge_ssh_keys")?.as_slice() {
        [only] if only == "false" => Ok(Vec::new()),
        [only] if only == "true" => Ok(vec!["~/.ssh/authorized_keys".into()]),
        paths if paths.iter().all(is_path) => Ok(paths.to_vec()),
        _ => Err(declared.invalid(
            "purge_ssh_keys",
            "true, false, or paths that begin with /, ~/ or %h/",
        )),
    }
}

fn rules(declared: &Declaration) -> Result<()> {
    declared.operand("name")?;
    key_files(declared)?;
    // An attribute's own rule would show the value, which is a secret whether marked or not.
    let hashes = declared.get("password").map(Value::flattened);
    let is_valid = |hash: &Value| text_of(hash).is_some_and(|text| !text.contains(':'));
    if !hashes.iter().flatten().all(is_valid) {
        bail!("a password's hash must be a string without a colon");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_ruby_reads_them() {
        let read = |text: &str| number(&text.into());
        assert_eq!(
            ["1000", "-1", "0", "0100", "089", "x"].map(read),
            [Some(1000), Some(-1), Some(0), Some(64), None, None]
        );
    }

    #[test]
    fn a_refused_password_is_not_shown() {
        let declared = Declaration::new("user", "ann").with("password", "CANARY:1");
        let refusal = DESCRIPTION.validate(&declared).unwrap_err().to_string();
        assert!(refusal.contains("colon") && !refusal.contains("CANARY"));
    }
}
