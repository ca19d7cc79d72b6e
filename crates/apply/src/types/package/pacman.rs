//! Arch Linux's packages.

use bunraku_base::{Result, Str, bail};
use bunraku_system::Command;

use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

pub struct Pacman;

fn unattended() -> Command {
    Command::of(["pacman", "--noconfirm", "--noprogressbar"])
}

/// Empty for a name that is no group's.
fn members(name: &str, cx: &Context) -> Result<Vec<Str>> {
    let listing = Command::of(["pacman", "-Sgq", name]).query(cx)?.text();
    Ok(listing.lines().map(Str::from).collect())
}

/// Fails for a group, unless `allow_virtual` allows it.
fn is_group(wanted: &Wanted, cx: &Context) -> Result<bool> {
    let is_group = !members(&wanted.name, cx)?.is_empty();
    if is_group && !wanted.allows_virtual {
        bail!("{} is a group, and allow_virtual is false", wanted.name);
    }
    Ok(is_group)
}

/// A group's version is the list of its members, each with its version.
fn group_version(mut members: Vec<String>) -> String {
    members.sort();
    members.join(", ")
}

impl Manager for Pacman {
    fn program(&self) -> &str {
        "pacman"
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        let command = Command::of(["pacman", "-Q"]);
        let output = command.clone().query(cx)?;
        // It also fails when nothing is installed, but then in silence.
        let listing = if output.stderr.is_empty() {
            output.text()
        } else {
            command.require_success(output)?
        };
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, version)| Installed::new(name, version))
            .collect())
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        let installed = self.list(cx)?;
        let find = |name: &Str| installed.iter().find(|package| package.name == *name);
        if find(&wanted.name).is_some() || !wanted.allows_virtual {
            return Ok(find(&wanted.name).cloned());
        }
        // A group is installed when all its members are.
        let versions: Option<Vec<_>> = members(&wanted.name, cx)?
            .iter()
            .map(|name| Some(format!("{name} {}", find(name)?.state)))
            .collect();
        let versions = versions.filter(|versions| !versions.is_empty());
        Ok(versions.map(|versions| Installed::new(&wanted.name, group_version(versions))))
    }

    fn latest(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let is_group = !members(&wanted.name, cx)?.is_empty();
        let format = if is_group { "%n %v" } else { "%v" };
        let versions =
            Command::of(["pacman", "-Sddp", "--print-format", format, &wanted.name]).answer(cx)?;
        Ok(Some(
            group_version(versions.lines().map(Into::into).collect()).into(),
        ))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        if wanted.source.is_none() {
            is_group(wanted, cx)?;
        }
        let operands = wanted
            .source
            .as_ref()
            .map_or(["-S", &wanted.name], |source| {
                ["-U", source.trim_start_matches("file://")]
            });
        unattended()
            .arg("--needed")
            .args(&wanted.install_options)
            .args(operands)
            .succeed(cx)?;
        if self.query(wanted, cx)?.is_none() {
            bail!("{} is still not installed", wanted.name);
        }
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let mut command = unattended().args(&wanted.uninstall_options).arg("-R");
        if is_group(wanted, cx)? {
            command = command.arg("--recursive");
        }
        if wanted.ensure == "purged" {
            command = command.arg("--nosave");
        }
        command.args([&found.name]).succeed(cx)?;
        Ok(())
    }
}
