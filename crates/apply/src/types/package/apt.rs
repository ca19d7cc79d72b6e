//! Debian packages from repositories.

use std::path::Path;

use bunraku_base::{Level, Result, Str, bail, error};
use bunraku_system::{Command, read_file};

use super::dpkg::{self, Dpkg, unattended, unheld};
use super::versions::{self, Range};
use super::{Batch, Installed, Manager, Wanted, apt_batch, deb_files};
use crate::Context;
use crate::execute::Execute;

pub struct Apt;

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

/// Completes an [`installer`] for one package.
fn with_operand(
    mut command: Command,
    wanted: &Wanted,
    name: &str,
    cx: &Context,
) -> Result<Command> {
    if wanted.version().is_some() {
        command = command.arg("--force-yes");
    }
    let operand = match (&wanted.source, wanted.version()) {
        (Some(source), _) => source.to_string(),
        (None, None) => name.into(),
        (None, Some(version)) => match Range::parse(version) {
            Some(range) => format!("{name}={}", best_version(name, &range, cx)?),
            None => format!("{name}={version}"),
        },
    };
    Ok(command
        .args(&wanted.install_options)
        .args(["install", &operand]))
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
        let range = Range::parse(requirement);
        Ok(found.versions().any(|version| match &range {
            Some(range) => range.includes(version, versions::debian),
            None => version == requirement.strip_prefix("0:").unwrap_or(requirement),
        }))
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        preseed(wanted, cx)?;
        let command = installer(wanted)?;
        let install = || with_operand(command, wanted, &found.name, cx)?.succeed(cx);
        unheld(wanted, found, install, cx)?;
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

    fn can_batch(&self) -> bool {
        true
    }

    fn plan_batch(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<Batch> {
        let install = |how: &str| -> Result<_> {
            let command = installer(wanted)?.args(&wanted.install_options);
            command.args([how, "install"]).args(names).answer(cx)
        };
        let planned =
            apt_batch::planned(&install("--simulate")?).filter(|planned| !planned.is_empty());
        let planned = planned.ok_or_else(|| error!("apt would do more than install them"))?;
        let shown = Command::of(["apt-cache", "show"])
            .args(&planned)
            .answer(cx)?;
        install("--download-only")?;
        let inert = deb_files::inert(&planned, cx)?;
        Ok(apt_batch::choose(
            names,
            &shown,
            &dpkg::present(cx)?,
            &|name| inert.contains(name),
        ))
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
        if found.is_held {
            command = command.arg("--allow-change-held-packages");
        }
        command.args([&found.name]).succeed(cx)?;
        // apt may leave the configuration of a package that was already removed.
        if purges {
            dpkg::purge_leftovers(&found.name, cx)?;
        }
        Ok(())
    }

    /// Marks the package as wanted for its own sake, so that `autoremove` leaves it.
    fn flush(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        // apt has marked a new package already, unless it was told otherwise.
        let is_marked = found.state.as_str() == Some("purged")
            && !wanted
                .install_options
                .iter()
                .any(|option| option == "--mark-auto");
        if !is_marked && !wanted.is_removal() {
            cx.run(&["apt-mark", "manual", &found.name])?;
        }
        Ok(())
    }

    fn hold(&mut self, name: &str, is_held: bool, cx: &Context) -> Result<()> {
        Dpkg.hold(name, is_held, cx)
    }
}
