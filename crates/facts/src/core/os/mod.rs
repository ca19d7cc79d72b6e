//! `os`: the distribution and its release.
//!
//! Facter has rules of its own for each line of distributions, and manifests depend on their
//! quirks. `lineage` picks the rules, `sources` reads what they draw on, and `release` applies
//! them to the version.

mod lineage;
mod release;
mod sources;

use bunraku_value::{Hash, Value};

use self::lineage::Lineage;
use self::sources::{Banner, Lsb, OsRelease};
use super::{kernel, selinux};
use crate::machine::Machine;
use crate::tree::record;

/// Each family, with the words that mark it in `ID_LIKE` or `ID`.
#[rustfmt::skip]
const FAMILIES: &[(&str, &[&str])] = &[
    // Facter spells it so where it does not know the distribution itself.
    ("Redhat", &[
        "redhat", "rhel", "fedora", "centos", "scientific", "ascendos", "cloudlinux", "psbm",
        "oraclelinux", "ovs", "oel", "amazon", "xenserver", "xcp-ng", "virtuozzo", "photon",
        "mariner", "azurelinux",
    ]),
    ("Debian", &["debian", "ubuntu", "huaweios", "linuxmint", "devuan", "kde"]),
    ("Suse", &["sles", "sled", "suse"]),
    ("Gentoo", &["gentoo"]),
    ("Archlinux", &["arch", "manjaro"]),
    ("Mandrake", &["mandrake", "mandriva", "mageia"]),
];

struct System<'a> {
    machine: &'a Machine,
    file: OsRelease,
    lineage: Lineage,
}

pub(super) fn resolve(machine: &Machine) -> Value {
    let system = System::read(machine);
    let hardware = kernel::hardware();
    record! {
        "architecture" => system.architecture(&hardware),
        "distro" => system.distro(),
        "family" => system.family(),
        "hardware" => &*hardware,
        "name" => system.name(),
        "release" => release::of_system(&system),
        "selinux" => selinux::resolve(machine),
    }
}

/// The legacy facts that are no copies of parts of `os`. Most are `lsb_release`'s answers, and
/// undef without that program.
pub(crate) fn own_legacy_facts(machine: &Machine) -> Hash {
    let system = System::read(machine);
    let lsb = system.lsb();
    let mut facts = Hash::default();
    facts.insert("lsbdistid", lsb.get("Distributor ID"));
    facts.insert("lsbdistcodename", lsb.get("Codename"));
    facts.insert("lsbdistdescription", lsb.get("Description"));
    if matches!(system.lineage, Lineage::Ubuntu | Lineage::Mint) {
        let release = lsb.get("Release");
        let parts: Vec<_> = release.iter().flat_map(|all| all.split('.')).collect();
        let major = release.map(|all| {
            parts
                .get(..2)
                .map_or(format!("{all}."), |two| two.join("."))
        });
        facts.insert("lsbdistrelease", release);
        facts.insert("lsbmajdistrelease", major);
        facts.insert("lsbminordistrelease", parts.get(2).copied());
    }
    if system.lineage == Lineage::Arch {
        facts.insert("operatingsystemrelease", Value::Undef);
        facts.insert("operatingsystemmajrelease", Value::Undef);
    }
    facts
}

impl<'a> System<'a> {
    fn read(machine: &'a Machine) -> Self {
        let file = OsRelease::read(machine);
        let lineage = Lineage::of(machine, &file);
        Self {
            machine,
            file,
            lineage,
        }
    }

    fn lsb(&self) -> Lsb {
        Lsb::ask(self.machine, &self.file)
    }

    fn banner(&self) -> Option<Banner> {
        let path = match self.lineage {
            Lineage::Amazon => "/etc/system-release",
            _ => "/etc/redhat-release",
        };
        self.machine.word(path).map(Banner)
    }

    fn name(&self) -> Option<String> {
        if self.lineage == Lineage::Mint {
            return self.file.id().map(capitalized);
        }
        let Some(name) = self.file.get("NAME") else {
            return Some(self.banner()?.vendor_words().take(2).collect());
        };
        let words: Vec<&str> = name.split_whitespace().collect();
        let lower = name.to_lowercase();
        let begins = |starts: &[&str]| starts.iter().any(|start| lower.starts_with(start));
        let two_words = |from: usize| words.iter().skip(from).take(2).copied().collect::<String>();
        Some(match words[..] {
            _ if begins(&["sles"]) => "SLES".into(),
            _ if begins(&["red", "oracle"]) => two_words(0),
            _ if begins(&["arch", "manjaro"]) => capitalized(&two_words(0)),
            _ if lower.ends_with("azure linux") => two_words(1),
            [.., last] if lower.ends_with("mariner") => last.into(),
            [first, ..] if begins(&["virtuozzo"]) => format!("{first}Linux"),
            [first, ..] => first.into(),
            [] => return None,
        })
    }

    fn family(&self) -> Option<String> {
        if self.lineage.is_red_hat() {
            return Some("RedHat".into());
        }
        if self.lineage == Lineage::Suse {
            return Some("Suse".into());
        }
        let kin = self.file.get("ID_LIKE").or(self.file.id())?.to_lowercase();
        let is_marked = |marks: &[&str]| marks.iter().any(|mark| kin.contains(mark));
        let known = FAMILIES.iter().find(|(_, marks)| is_marked(marks));
        Some(known.map_or_else(|| capitalized(&kin), |(name, _)| (*name).into()))
    }

    fn architecture<'h>(&self, hardware: &'h str) -> &'h str {
        match hardware {
            "x86_64" if self.lineage.is_debian() => "amd64",
            "i486" | "i586" | "i686" => "i386",
            other => other,
        }
    }

    fn distro(&self) -> Value {
        let lsb = self.lsb();
        let banner = self.banner().filter(|_| self.lineage.is_red_hat());
        record! {
            "codename" => self.codename(banner.as_ref(), &lsb),
            "description" => self.description(banner.as_ref(), &lsb),
            "id" => self.distributor(banner.as_ref(), &lsb),
            "release" => release::of_distro(self, &lsb),
            "specification" => lsb.get("LSB Version"),
        }
    }

    fn codename(&self, banner: Option<&Banner>, lsb: &Lsb) -> Option<String> {
        let stated = self.file.get("VERSION_CODENAME");
        let codename = match self.lineage {
            Lineage::Amazon => banner.and_then(Banner::codename).or(Some("n/a")),
            Lineage::Suse => stated.or(Some("n/a")),
            lineage if lineage.is_red_hat() => banner.and_then(Banner::codename),
            lineage if lineage.is_debian() && stated.is_none() => {
                return codename_in(self.file.get("VERSION")?);
            }
            lineage if lineage.is_debian() => stated,
            _ => lsb.get("Codename"),
        };
        codename.map(String::from)
    }

    fn description<'s>(&'s self, banner: Option<&'s Banner>, lsb: &'s Lsb) -> Option<&'s str> {
        match self.lineage {
            Lineage::Oracle | Lineage::Suse => self.file.get("PRETTY_NAME"),
            lineage if lineage.is_debian() => self.file.get("PRETTY_NAME"),
            lineage if lineage.is_red_hat() => Some(&banner?.0),
            _ => lsb.get("Description"),
        }
    }

    fn distributor(&self, banner: Option<&Banner>, lsb: &Lsb) -> Option<String> {
        match self.lineage {
            Lineage::Suse if self.file.version()?.starts_with("12") => Some("SUSE LINUX".into()),
            Lineage::Suse => Some("SUSE".into()),
            Lineage::Oracle => self.file.id().map(capitalized),
            lineage if lineage.is_debian() => self.file.id().map(capitalized),
            lineage if lineage.is_red_hat() => Some(banner?.vendor_words().collect()),
            _ => lsb.get("Distributor ID").map(String::from),
        }
    }
}

/// From a `VERSION` such as `8 (jessie)` or `14.04.6 LTS, Trusty Tahr`.
fn codename_in(version: &str) -> Option<String> {
    if let Some((_, bracketed)) = version
        .strip_suffix(')')
        .and_then(|rest| rest.split_once('('))
    {
        return Some(bracketed.into());
    }
    let (_, name) = version.split_once(", ")?;
    Some(name.split(' ').next()?.to_lowercase())
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters.flat_map(char::to_lowercase)).collect()
}

#[cfg(test)]
mod tests;
