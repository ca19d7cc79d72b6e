//! RPM packages from files, and the database that yum, dnf and zypper share.

use std::collections::BTreeSet;

use bunraku_base::{OrderedMap, Result, Str, bail, error};
use bunraku_system::Command;

use super::manager::VERSION_SEPARATOR;
use super::versions::{self, Range};
use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

const FORMAT: [&str; 4] = [
    "--nosignature",
    "--nodigest",
    "--qf",
    r"%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION}-%{RELEASE}\n",
];
const ARCHITECTURES: &[&str] = &[
    "noarch",
    "x86_64",
    "x86_64_v2",
    "i386",
    "i586",
    "i686",
    "aarch64",
    "armv6l",
    "armv7l",
    "armv7hl",
    "ppc",
    "ppc64",
    "ppc64le",
    "s390",
    "s390x",
    "riscv64",
    "loongarch64",
];

pub struct Rpm;

/// `kernel.x86_64` is `kernel` and `.x86_64`.
pub fn split_architecture(text: &str) -> (&str, &str) {
    text.rfind('.')
        .filter(|dot| ARCHITECTURES.contains(&&text[dot + 1..]))
        .map_or((text, ""), |dot| text.split_at(dot))
}

/// Reads lines in [`FORMAT`]. The versions of one name are gathered, whatever their architectures.
pub(super) fn parse(listing: &str) -> Vec<Installed> {
    let mut versions = OrderedMap::<&str, BTreeSet<String>>::default();
    for line in listing.lines() {
        if let [name, epoch, version] = line.split(' ').collect::<Vec<_>>()[..] {
            let version = match epoch {
                "0" => version.into(),
                _ => format!("{epoch}:{version}"),
            };
            versions.entry(name).or_default().insert(version);
        }
    }
    let installed =
        |(name, versions)| Installed::new(name, Vec::from_iter(versions).join(VERSION_SEPARATOR));
    versions.into_iter().map(installed).collect()
}

/// The packages that `rpm -q` finds for these words.
fn ask(words: &[&str], cx: &Context) -> Result<Vec<Installed>> {
    let output = Command::of(["rpm", "-q"])
        .args(words)
        .args(FORMAT)
        .query(cx)?;
    if !output.is_success() {
        return Ok(Vec::new());
    }
    Ok(parse(&output.text()))
}

/// Whether an installed version is the one, or in the range, that `requirement` names.
pub fn meets(found: &Installed, requirement: &str) -> bool {
    let range = Range::parse(requirement);
    found.versions().any(|version| match &range {
        Some(range) => range.includes(version, versions::rpm_strictly),
        None => versions::rpm(version, split_architecture(requirement).0).is_eq(),
    })
}

/// Checks that the package is installed as wanted: yum, dnf and zypper can succeed without that.
pub fn verify(wanted: &Wanted, cx: &Context) -> Result<()> {
    match (Rpm.query(wanted, cx)?, wanted.version()) {
        (None, _) => bail!("{} is still not installed", wanted.name),
        (Some(now), Some(version)) if !meets(&now, version) => {
            bail!("{} is at {}, not {version}", wanted.name, now.state)
        }
        _ => Ok(()),
    }
}

/// Removes just this package, and fails if another needs it. rpm refuses a name that stands for
/// several versions or architectures; only `install_only` says to remove every version.
pub fn erase(wanted: &Wanted, options: &[Str], cx: &Context) -> Result<()> {
    // It may have left with an earlier package.
    let Some(found) = Rpm.query(wanted, cx)? else {
        return Ok(());
    };
    let (name, architecture) = split_architecture(&wanted.name);
    let names_a_version = found.versions().any(|version| {
        let (number, _) = version.split_once('-').unwrap_or_default();
        let number = number.rsplit(':').next().unwrap_or_default();
        name.starts_with(&format!("{}-{number}", found.name))
    });
    let operands = if names_a_version {
        vec![wanted.name.to_string()]
    } else if wanted.is_install_only {
        let exact = |version| format!("{}-{version}{architecture}", found.name);
        found.versions().map(exact).collect()
    } else {
        vec![format!("{}{architecture}", found.name)]
    };
    Command::of(["rpm", "-e"])
        .args(options)
        .args(operands)
        .succeed(cx)?;
    Ok(())
}

fn source(wanted: &Wanted) -> Result<&Str> {
    wanted
        .source
        .as_ref()
        .ok_or_else(|| error!("the provider rpm needs a source to install from"))
}

impl Manager for Rpm {
    fn program(&self) -> &str {
        "rpm"
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Ok(parse(&Command::of(["rpm", "-qa"]).args(FORMAT).answer(cx)?))
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        // The name may carry an architecture or a version.
        let mut found = ask(&[&wanted.name], cx)?;
        if found.is_empty() && wanted.allows_virtual {
            found = ask(&["--whatprovides", &wanted.name], cx)?;
        }
        if found.len() > 1 && !matches!(wanted.ensure.as_str(), "present" | "latest") {
            let names: Vec<_> = found.iter().map(|package| package.name.as_str()).collect();
            bail!(
                "{} is provided by {}; name one of these",
                wanted.name,
                names.join(" and ")
            );
        }
        Ok(found.into_iter().next())
    }

    fn latest(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let packages = parse(
            &Command::of(["rpm", "-qp", source(wanted)?])
                .args(FORMAT)
                .answer(cx)?,
        );
        Ok(packages
            .first()
            .and_then(|package| package.versions().next())
            .map(Str::from))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        let (version, _) = split_architecture(requirement);
        Ok(found
            .versions()
            .any(|installed| versions::rpm(installed, version).is_eq()))
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let how: &[&str] = if found.is_present() {
            &["-U", "--oldpackage"]
        } else {
            &["-i"]
        };
        Command::new("rpm")
            .args(how)
            .args(&wanted.install_options)
            .args([source(wanted)?])
            .succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        erase(wanted, &wanted.uninstall_options, cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_of_one_name_are_gathered() {
        let found = parse(
            "kernel 0 5.14-1.el9\nbind 32 9.16-2\nkernel 0 5.14-2.el9\nglibc 0 2-1\nglibc 0 2-1\n",
        );

        assert_eq!(
            found,
            [
                Installed::new("kernel", "5.14-1.el9; 5.14-2.el9"),
                Installed::new("bind", "32:9.16-2"),
                Installed::new("glibc", "2-1")
            ]
        );
    }
}
