//! The `sshkey` type.

use bunraku_base::{Result, Str, bail, error};

use super::ssh_authorized_key::{PLAIN_KEY_TYPES, SHORT_KEY_TYPES};
use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Declaration, Matching};

pub const DEFAULT_TARGET: &str = "/etc/ssh/ssh_known_hosts";

pub const DESCRIPTION: Description = Description {
    name: "sshkey",
    summary: "A host's key in a known_hosts file.",
    title_patterns: &[
        (r"^(.*?)@(.*)$", &["name", "type"]),
        (r"^([^@]+)$", &["name"]),
    ],
    providers: &["parsed"],
    attributes: &[
        namevar("type", "The algorithm, such as ssh-ed25519.")
            .words(PLAIN_KEY_TYPES)
            .aliases(SHORT_KEY_TYPES),
        namevar("name", "The host's name."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("key", "The public key alone, in Base64."),
        property("host_aliases", "Other names and addresses of the host.")
            .accepts(Accepts::Tested {
                expectation: "an array of names, without spaces or commas",
                test: |value| value.as_str().is_some_and(is_one_name),
            })
            .matching(Matching::List),
        property("target", "The file, by default /etc/ssh/ssh_known_hosts.")
            .default(DEFAULT_TARGET),
        parameter("provider", "The implementation to use."),
    ],
    rules,
    ..Description::PLAIN
};

fn is_one_name(text: &str) -> bool {
    !text.contains(|letter: char| letter.is_ascii_whitespace() || letter == ',')
}

/// The host and the full name of the key's type, each from its attribute or else from the title.
pub fn host_and_type(declared: &Declaration) -> Result<(Str, Option<Str>)> {
    let (titled_host, titled_type) = match declared.title().split_once('@') {
        Some((host, key_type)) => (host, Some(key_type)),
        None => (declared.title().as_str(), None),
    };
    let host = declared.text("name")?.unwrap_or_else(|| titled_host.into());
    let key_type = declared.text("type")?.or(titled_type.map(|written| {
        let short = SHORT_KEY_TYPES.iter().find(|(short, _)| *short == written);
        short.map_or(written, |(_, full)| *full).into()
    }));
    Ok((host, key_type))
}

fn rules(declared: &Declaration) -> Result<()> {
    if !declared.is_complete() {
        return Ok(());
    }
    let (host, key_type) = host_and_type(declared)?;
    if !is_one_name(&host) {
        bail!("a host's name can't hold a space or a comma; put each other name in host_aliases");
    }
    match key_type {
        Some(name) if !PLAIN_KEY_TYPES.contains(&name.as_str()) => {
            let problem = error!("'{name}' is not a type of key");
            Err(problem.suggest(&name, PLAIN_KEY_TYPES.iter().copied()))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_gives_what_no_attribute_does() {
        let titled = Declaration::new("sshkey", "git@ed25519-sk");
        let (host, key_type) = host_and_type(&titled).unwrap();
        assert_eq!(host, "git");
        assert_eq!(key_type.unwrap(), "sk-ssh-ed25519@openssh.com");
        let mail_address = Declaration::new("sshkey", "git@example.test");
        assert!(rules(&mail_address).is_err());
        assert!(rules(&mail_address.with("type", "rsa")).is_ok());
    }
}
