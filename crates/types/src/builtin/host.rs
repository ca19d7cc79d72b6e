//! The `host` type.

use std::net::Ipv6Addr;

use bunraku_base::{Result, bail};

use crate::description::{Description, namevar, parameter, property};
use crate::{Accepts, Declaration, Matching};

pub const DEFAULT_TARGET: &str = "/etc/hosts";

pub const DESCRIPTION: Description = Description {
    name: "host",
    summary: "A line of the hosts file.",
    providers: &["parsed"],
    attributes: &[
        namevar("name", "The host's name."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("ip", "Its IPv4 or IPv6 address.").accepts(Accepts::Tested {
            expectation: "an IPv4 or IPv6 address",
            test: |value| value.as_str().is_some_and(is_address),
        }),
        property("host_aliases", "Its other names.")
            .accepts(Accepts::ONE_WORD)
            .matching(Matching::List),
        property("comment", "A comment at the end of the line.").accepts(Accepts::Tested {
            expectation: "a string without a line break",
            test: |value| value.as_str().is_some_and(is_one_line),
        }),
        property("target", "The file, by default /etc/hosts.").default(DEFAULT_TARGET),
        parameter("provider", "The implementation to use."),
    ],
    rules,
    ..Description::PLAIN
};

fn is_one_line(text: &str) -> bool {
    !text.contains(['\n', '\r'])
}

/// The numbers of an IPv4 address may have leading zeros, and an IPv6 address a zone: `%eth0`.
fn is_address(text: &str) -> bool {
    let is_octet = |digits: &str| {
        digits.len() <= 3 && !digits.starts_with('+') && digits.parse::<u8>().is_ok()
    };
    let is_v4 = text.split('.').count() == 4 && text.split('.').all(is_octet);
    let without_zone = match text.trim().split_once('%') {
        Some((address, zone)) if !zone.is_empty() => address,
        _ => text.trim(),
    };
    is_one_line(text) && (is_v4 || without_zone.parse::<Ipv6Addr>().is_ok())
}

/// Whether it can stand between the dots of a host's name.
fn is_label(label: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
    let has_outer_dash = label.starts_with('-') || label.ends_with('-');
    !label.is_empty() && !has_outer_dash && label.chars().all(is_allowed)
}

fn rules(declared: &Declaration) -> Result<()> {
    let name = declared.name("name")?;
    if declared.is_complete() && !name.trim_end_matches('.').split('.').all(is_label) {
        bail!("'{name}' is not a host's name, which has only letters, digits, _, - and dots");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_and_names_are_those_that_puppet_takes() {
        for address in ["192.000.002.015", "FE80::1%eth0", "::ffff:192.0.2.1"] {
            assert!(is_address(address), "{address}");
        }
        for address in ["192.0.2.256", "192.0.2", "192.0.2.1%eth0", "::1\n", ""] {
            assert!(!is_address(address), "{address}");
        }
        let is_name = |name| rules(&Declaration::new("host", name)).is_ok();
        assert!(is_name("a_b.c-d.example."));
        assert!(!is_name("a..b") && !is_name("a-.b") && !is_name("*.b"));
    }
}
