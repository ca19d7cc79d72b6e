//! Debian packages from repositories.

use std::path::Path;

use bunraku_base::{Level, Result, Str, bail, error};
use bunraku_system::{Command, read_file};

use super::dpkg::{self, Dpkg, unattended, unheld};
use super::versions::{self, Range};
use super::{Installed, Manager, Provider, Wanted, apt_batch};
use crate::Context;
use crate::execute::Execute;

pub const APT: Provider = Provider {
    name: "apt",
    programs: &["apt-get"],
    families: &["Debian"],
    features: &[
        "batchable",
        "holdable",
        "purgeable",
        "upgradeable",
        "versionable",
    ],
    make: |_| Box::new(Apt),
};

struct Apt;

/// Gives debconf the answers in `responsefile`.
fn preseed(wanted: &Wanted, cx: &Context) -> Result<()> {
    match &wanted.responsefile {
        Some(file) if Path::new(file.as_str()).exists() => {
            cx.run(&["debconf-set-selections", file])?;
        }
        Some(file) => cx.say(
            Level::Info,
            format_args!("the responsefile {file} does not exist, so nothing is preseeded"),
        ),
        None => {}
    }
    Ok(())
}

fn best_version(name: &str, range: &Range, cx: &Context) -> Result<String> {
    let table = Command::of(["apt-cache", "madison", name]).answer(cx)?;
    let offered = table
        .lines()
        .filter_map(|row| row.split('|').nth(1))
        .map(str::trim);
    range
        .best(offered, versions::debian)
        .map(Into::into)
        .ok_or_else(|| error!("no version of {name} on offer is in that range"))
}

/// `apt-get` with the options that every install has.
fn installer(wanted: &Wanted) -> Result<Command> {
    let sources = read_file("/etc/apt/sources.list")?.unwrap_or_default();
    let is_cdrom = |line: &str| {
        line.split('#')
            .next()
            .is_some_and(|line| line.contains("cdrom:"))
    };
    if !wanted.allows_cdrom && String::from_utf8_lossy(&sources).lines().any(is_cdrom) {
        bail!(
            "/etc/apt/sources.list has a cdrom source, which could wait for ever; \
             remove it, or set allowcdrom"
        );
    }
    let configuration = if wanted.replaces_configuration {
        "new"
    } else {
        "old"
    };
    Ok(unattended("apt-get").args([
        "-q",
        "-y",
        "-o",
        &format!("DPkg::Options::=--force-conf{configuration}"),
    ]))
}

impl Manager for Apt {
    fn program(&self) -> &str {
        "apt-get"
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Dpkg.list(cx)
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        Dpkg.query(wanted, cx)
    }

    fn latest(&mut self, _wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let policy = Command::of(["apt-cache", "policy", &found.name]).answer(cx)?;
        let candidate = policy
            .lines()
            .find_map(|line| line.trim().strip_prefix("Candidate: "));
        // A pin can leave no candidate, and then nothing is newer than what is there.
        if candidate == Some("(none)") {
            return Ok(found.versions().next().or(candidate).map(Str::from));
        }
        Ok(candidate.map(Str::from))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        Ok(found
            .versions()
            .any(|version| versions::meets(version, requirement, versions::debian)))
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        preseed(wanted, cx)?;
        let mut command = installer(wanted)?;
        let mut operand = found.name.to_string();
        if let Some(version) = wanted.version() {
            let version = match Range::parse(version) {
                Some(range) => best_version(&found.name, &range, cx)?,
                None => version.into(),
            };
            operand = format!("{operand}={version}");
            command = command.arg("--force-yes");
        }
        let operand = wanted.source.as_deref().unwrap_or(&operand);
        let command = command
            .args(&wanted.install_options)
            .args(["install", operand]);
        unheld(wanted, found, command, cx)?;
        if let Some((source, version)) = wanted.source.as_ref().zip(wanted.version()) {
            let now = self.query(wanted, cx)?.unwrap_or_else(|| found.clone());
            if !self.satisfies(&now, version, cx)? {
                bail!(
                    "{source} did not bring version {version} of {}",
                    wanted.name
                );
            }
        }
        Ok(())
    }

    fn batchable(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<Vec<Str>> {
        let simulation = installer(wanted)?
            .args(&wanted.install_options)
            .args(["--simulate", "install"])
            .args(names);
        let planned =
            apt_batch::planned(&simulation.answer(cx)?).filter(|planned| !planned.is_empty());
        let planned = planned.ok_or_else(|| error!("apt would do more than install them"))?;
        let shown = Command::of(["apt-cache", "show"])
            .args(planned)
            .answer(cx)?;
        Ok(apt_batch::choose(names, &shown, &dpkg::present(cx)?))
    }

    fn install_all(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<()> {
        installer(wanted)?
            .args(&wanted.install_options)
            .arg("install")
            .args(names)
            .succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        preseed(wanted, cx)?;
        let purges = wanted.ensure == "purged";
        let mut command = unattended("apt-get").args(["-y", "-q", "remove"]);
        if purges {
            command = command.arg("--purge");
        }
        unheld(wanted, found, command.args([&found.name]), cx)?;
        // apt leaves the configuration of a package that was already removed.
        if purges {
            Dpkg.remove(wanted, found, cx)
        } else {
            Ok(())
        }
    }

    fn hold(&mut self, name: &str, is_held: bool, cx: &Context) -> Result<()> {
        Dpkg.hold(name, is_held, cx)
    }
}
