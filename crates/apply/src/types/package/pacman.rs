//! Arch Linux's packages.

use bunraku_base::{Result, Str};
use bunraku_system::Command;

use super::{Installed, Manager, Provider, Wanted, listing};
use crate::Context;
use crate::execute::Execute;

pub const PACMAN: Provider = Provider {
    name: "pacman",
    programs: &["pacman"],
    families: &["Archlinux"],
    features: &["purgeable", "upgradeable"],
    make: |_| Box::new(Pacman),
};

struct Pacman;

fn unattended() -> Command {
    Command::of(["pacman", "--noconfirm", "--noprogressbar"])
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
        let installed = listing(self, cx)?;
        if installed.contains_key(&wanted.name) || wanted.allows_virtual == Some(false) {
            return Ok(installed.get(&wanted.name).cloned());
        }
        // A group is installed when all its members are.
        let members = Command::of(["pacman", "-Sgq", &wanted.name])
            .query(cx)?
            .text();
        let is_whole =
            !members.is_empty() && members.lines().all(|member| installed.contains_key(member));
        Ok(is_whole.then(|| Installed::new(&wanted.name, "present")))
    }

    fn latest(&mut self, _wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let versions =
            Command::of(["pacman", "-Sddp", "--print-format", "%v", &found.name]).answer(cx)?;
        Ok(versions.lines().last().map(Str::from))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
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
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let mut command = unattended().args(&wanted.uninstall_options).arg("-R");
        if wanted.ensure == "purged" {
            command = command.arg("--nosave");
        }
        command.args([&found.name]).succeed(cx)?;
        Ok(())
    }
}
