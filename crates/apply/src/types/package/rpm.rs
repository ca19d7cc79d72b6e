//! RPM packages from files, and the database that yum, dnf and zypper share.

use bunraku_base::{OrderedMap, Result, Str, error};
use bunraku_system::Command;
use bunraku_value::Value;

use super::versions;
use super::{Installed, Manager, Provider, Wanted, listing};
use crate::Context;
use crate::execute::Execute;

pub const RPM: Provider = Provider {
    name: "rpm",
    programs: &["rpm"],
    families: &[],
    features: &["upgradeable", "versionable"],
    make: |_| Box::new(Rpm),
};

const FORMAT: [&str; 4] = [
    "--nosignature",
    "--nodigest",
    "--qf",
    r"%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION}-%{RELEASE}\n",
];
const ARCHITECTURES: [&str; 9] = [
    "noarch", "x86_64", "i386", "i686", "aarch64", "armv7hl", "ppc64le", "s390x", "riscv64",
];

pub struct Rpm;

/// `kernel.x86_64` is `kernel` and `.x86_64`.
pub fn split_architecture(text: &str) -> (&str, &str) {
    text.rfind('.')
        .filter(|dot| ARCHITECTURES.contains(&&text[dot + 1..]))
        .map_or((text, ""), |dot| text.split_at(dot))
}

/// Reads lines in [`FORMAT`]. A name with several versions gets them as an array.
pub(super) fn parse(listing: &str) -> Vec<Installed> {
    let mut versions = OrderedMap::<&str, Vec<Value>>::default();
    for line in listing.lines() {
        if let [name, epoch, version] = line.split(' ').collect::<Vec<_>>()[..] {
            let version = Value::from(if epoch == "0" {
                version.into()
            } else {
                format!("{epoch}:{version}")
            });
            let known = versions.entry(name).or_default();
            if !known.contains(&version) {
                known.push(version);
            }
        }
    }
    let state = |versions: Vec<Value>| {
        if let [only] = &versions[..] {
            only.clone()
        } else {
            versions.into()
        }
    };
    versions
        .into_iter()
        .map(|(name, versions)| Installed::new(name, state(versions)))
        .collect()
}

/// The first package that `rpm -q` finds for `name` with the option `how`.
fn ask(how: &str, name: &str, cx: &Context) -> Result<Option<Installed>> {
    let output = Command::of(["rpm", "-q", how, name])
        .args(FORMAT)
        .query(cx)?;
    if !output.is_success() {
        return Ok(None);
    }
    Ok(parse(&output.text()).into_iter().next())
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
        if let Some(found) = listing(self, cx)?.get(&wanted.name) {
            return Ok(Some(found.clone()));
        }
        // The name may carry an architecture or a version.
        if let Some(found) = ask("-q", &wanted.name, cx)? {
            let name = wanted.name.clone();
            return Ok(Some(Installed { name, ..found }));
        }
        if wanted.allows_virtual == Some(false) {
            return Ok(None);
        }
        ask("--whatprovides", &wanted.name, cx)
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
        Ok(found.versions().any(|version| {
            versions::meets(version, split_architecture(requirement).0, versions::rpm)
        }))
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let how: &[&str] = if found.is_present() && !wanted.is_install_only {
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

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        Command::of(["rpm", "-e", "--allmatches"])
            .args(&wanted.uninstall_options)
            .args([&found.name])
            .succeed(cx)?;
        Ok(())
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
        let kernel: Value = ["5.14-1.el9", "5.14-2.el9"].into_iter().collect();
        assert_eq!(
            found,
            [
                Installed::new("kernel", kernel),
                Installed::new("bind", "32:9.16-2"),
                Installed::new("glibc", "2-1")
            ]
        );
    }
}
