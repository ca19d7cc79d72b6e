//! `os.release` and `os.distro.release`.

use bunraku_value::{Hash, Value};

use super::System;
use super::lineage::{Lineage, VersionFile};
use super::sources::Lsb;
use crate::core::kernel;
use crate::machine::Machine;
use crate::tree::record;

pub(super) fn of_system(system: &System) -> Value {
    let machine = system.machine;
    let own = match system.lineage {
        Lineage::Debian => return debian(machine),
        Lineage::Suse => return suse(system),
        Lineage::Ubuntu | Lineage::Unknown => return undivided(system),
        Lineage::Mint => after(machine, "/etc/linuxmint/info", "RELEASE=")
            .and_then(|version| Some(version.split('.').next()?.into())),
        Lineage::Devuan => machine.word("/etc/devuan_version"),
        Lineage::RedHat => banner_version(system),
        Lineage::Amazon => amazon(machine),
        Lineage::Oracle => after(machine, "/etc/oracle-release", "release "),
        Lineage::Arch => Some(kernel::release()),
        Lineage::RedHatKin(VersionFile { path, mark })
        | Lineage::Apart(VersionFile { path, mark }) => after(machine, path, mark),
    };
    divided(own.or_else(|| system.file.version()).as_deref())
}

pub(super) fn of_distro(system: &System, lsb: &Lsb) -> Value {
    match system.lineage {
        Lineage::Debian | Lineage::Suse => of_system(system),
        Lineage::Ubuntu | Lineage::Mint => undivided(system),
        Lineage::Amazon => {
            let mut release = of_system(system);
            let full = release.get("full").map(Value::to_string);
            if let Value::Hash(parts) = &mut release
                && let Some(patch) = full.as_deref().and_then(|full| full.split('.').nth(2))
            {
                parts.insert("patch", patch);
            }
            release
        }
        lineage if lineage.is_red_hat() => divided(
            banner_version(system)
                .or_else(|| system.file.version())
                .as_deref(),
        ),
        _ => divided(lsb.get("Release")),
    }
}

fn divided(version: Option<&str>) -> Value {
    let part = |index| version?.split('.').nth(index);
    record! { "full" => version, "major" => part(0), "minor" => part(1) }
}

/// The whole version counts as the major one, as Ubuntu's `24.04` does.
fn undivided(system: &System) -> Value {
    match system.file.version() {
        Some(version) => record! { "full" => &*version, "major" => &*version },
        // A rolling distribution has none, and code that digs into this must not fail.
        None => Hash::default().into(),
    }
}

fn debian(machine: &Machine) -> Value {
    let version = machine.word("/etc/debian_version");
    let part = |index| version.as_deref()?.split('.').nth(index);
    let minor = part(1).map(|minor| match minor.strip_prefix('0') {
        Some(rest) if rest.starts_with(|digit| matches!(digit, '1'..='9')) => rest,
        _ => minor,
    });
    record! { "full" => version.as_deref(), "major" => part(0), "minor" => minor }
}

fn suse(system: &System) -> Value {
    let version = system.file.version();
    let parts = || version.iter().flat_map(|version| version.split('.'));
    record! { "full" => version.as_deref(), "major" => parts().next(), "minor" => parts().next_back() }
}

/// After Amazon Linux 2, only the package of `os-release` has the whole version.
fn amazon(machine: &Machine) -> Option<String> {
    let announced = after(machine, "/etc/system-release", "release ")
        .or_else(|| after(machine, "/etc/system-release", "Amazon Linux "))?;
    if announced == "2" {
        return Some(announced);
    }
    let format = "%{NAME}\n%{VERSION}\n";
    let answer = machine.ask("rpm", &["-q", "--qf", format, "-f", "/etc/os-release"])?;
    answer.lines().nth(1).map(String::from)
}

fn banner_version(system: &System) -> Option<String> {
    system.banner()?.version().map(String::from)
}

/// The digits and dots that follow `mark` in a file. Without a mark, the whole file.
fn after(machine: &Machine, path: &str, mark: &str) -> Option<String> {
    let text = machine.word(path)?;
    if mark.is_empty() {
        return Some(text);
    }
    let (_, rest) = text.split_once(mark)?;
    let version = rest
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .next()?;
    Some(version.to_owned()).filter(|version| !version.is_empty())
}
