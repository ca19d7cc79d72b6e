//! `os`: the distribution and its release.

use bunraku_value::Value;

use super::{kernel, selinux};
use crate::machine::{Machine, field};
use crate::tree::record;

/// Names that are not the first word of `NAME`, by `ID`.
#[rustfmt::skip]
const NAMES: &[(&str, &str)] = &[
    ("arch", "Archlinux"), ("azurelinux", "AzureLinux"), ("linuxmint", "Linuxmint"), ("manjaro", "Manjarolinux"),
    ("mariner", "Mariner"), ("ol", "OracleLinux"), ("photon", "PhotonOS"), ("rhel", "RedHat"),
    ("virtuozzo", "VirtuozzoLinux"),
];

/// By the words of `ID` and `ID_LIKE`.
const FAMILIES: &[(&str, &[&str])] = &[
    (
        "RedHat",
        &[
            "rhel",
            "fedora",
            "centos",
            "amzn",
            "ol",
            "photon",
            "mariner",
            "azurelinux",
            "openEuler",
        ],
    ),
    ("Debian", &["debian", "ubuntu"]),
    ("Suse", &["suse", "opensuse", "sles", "sled"]),
    ("Gentoo", &["gentoo"]),
    ("Archlinux", &["arch", "manjaro"]),
    ("Mandrake", &["mandriva", "mageia"]),
];

/// Files with a line such as "Rocky Linux release 9.4 (Blue Onyx)", in the Red Hat family.
const BANNERS: [&str; 3] = [
    "/etc/oracle-release",
    "/etc/redhat-release",
    "/etc/system-release",
];

pub(super) fn resolve(machine: &Machine) -> Value {
    let text = machine
        .word("/etc/os-release")
        .unwrap_or_else(|| machine.text("/usr/lib/os-release"));
    let get = |key| field(&text, key, '=');
    let id = get("ID").unwrap_or_default();
    let first_word = get("NAME")
        .and_then(|name| name.split(' ').next())
        .unwrap_or("Linux");
    let name = NAMES
        .iter()
        .find(|(known, _)| *known == id)
        .map_or(first_word, |(_, name)| name);
    let kin: Vec<_> = get("ID_LIKE")
        .unwrap_or_default()
        .split(' ')
        .chain([id])
        .collect();
    let family = FAMILIES
        .iter()
        .find(|(_, ids)| ids.iter().any(|id| kin.contains(id)))
        .map_or(name, |(family, _)| family);

    let banner = match family {
        "RedHat" => BANNERS.iter().find_map(|path| machine.word(path)),
        _ => None,
    };
    // The vendor, and what follows the word "release".
    let announced = banner
        .as_deref()
        .and_then(|banner| banner.split_once(" release "));
    let version = match id {
        "debian" | "raspbian" => machine.word("/etc/debian_version"),
        "devuan" => machine.word("/etc/devuan_version"),
        "alpine" => machine.word("/etc/alpine-release"),
        "amzn" => None,
        _ => announced
            .and_then(|(_, rest)| rest.split(' ').next())
            .map(String::from),
    };
    let version = version
        .or(get("VERSION_ID").map(String::from))
        .unwrap_or_else(kernel::release);
    let release = match id {
        "ubuntu" => record! { "full" => &*version, "major" => &*version },
        _ => record! {
            "full" => &*version,
            "major" => version.split('.').next(),
            "minor" => version.split('.').nth(1),
        },
    };
    let in_brackets =
        |text: Option<&'_ str>| Some(text?.split_once('(')?.1.split_once(')')?.0.to_owned());
    let mut codename = in_brackets(banner.as_deref())
        .or(get("VERSION_CODENAME").map(String::from))
        .or_else(|| in_brackets(get("VERSION")));
    if codename.is_none() && family != "Debian" {
        codename = Some("n/a".into());
    }
    let distributor: String = match announced {
        Some((vendor, _)) => vendor.split(' ').filter(|word| *word != "Linux").collect(),
        None if name == "SLES" => "SUSE".into(),
        None => name.into(),
    };
    let hardware = kernel::hardware();
    record! {
        "architecture" => architecture(&hardware, family),
        "distro" => record! {
            "codename" => codename,
            "description" => banner.as_deref().or(get("PRETTY_NAME")),
            "id" => distributor,
            // A copy, since YAML would write one shared hash as an anchor and an alias.
            "release" => release.as_hash().map(|parts| Value::Hash((**parts).clone().into())),
        },
        "family" => family,
        "hardware" => &*hardware,
        "name" => name,
        "release" => release,
        "selinux" => selinux::resolve(machine),
    }
}

fn architecture<'a>(hardware: &'a str, family: &str) -> &'a str {
    match hardware {
        "x86_64" if matches!(family, "Debian" | "Gentoo") => "amd64",
        "i486" | "i586" | "i686" => "i386",
        other => other,
    }
}
