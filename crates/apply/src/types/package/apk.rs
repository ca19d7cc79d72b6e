//! Alpine's packages.

use bunraku_base::{Result, Str};
use bunraku_system::Command;

use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

pub struct Apk;

/// Lines like `py3-yaml-6.0.1-r3`.
pub(super) fn parse(listing: &str) -> Vec<Installed> {
    let package = |line: &str| {
        // A line with a space is a warning.
        if line.contains(' ') {
            return None;
        }
        let (without_release, _) = line.rsplit_once("-r")?;
        let (name, _) = without_release.rsplit_once('-')?;
        Some(Installed::new(name, &line[name.len() + 1..]))
    };
    listing.lines().filter_map(package).collect()
}

impl Manager for Apk {
    fn program(&self) -> &str {
        "apk"
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Ok(parse(&Command::of(["apk", "info", "-v"]).answer(cx)?))
    }

    fn latest(&mut self, _wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let offered = parse(&Command::of(["apk", "search", "-x", &found.name]).answer(cx)?);
        Ok(offered
            .iter()
            .find(|package| package.name == found.name)
            .unwrap_or(found)
            .versions()
            .next()
            .map(Str::from))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        let operand = wanted.version().map_or_else(
            || wanted.name.to_string(),
            |version| format!("{}={version}", wanted.name),
        );
        let mut command = Command::of(["apk", "add"]);
        if wanted.ensure == "latest" {
            command = command.arg("--upgrade");
        }
        command
            .args(&wanted.install_options)
            .args([wanted.source.as_deref().unwrap_or(&operand)])
            .succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let mut command = Command::of(["apk", "del"]);
        if wanted.ensure == "purged" {
            command = command.arg("--purge");
        }
        command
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
    fn a_name_may_hold_dashes_and_digits() {
        assert_eq!(
            parse("WARNING: opening a-b-r: no\npy3-ruamel-yaml-0.18.5-r1\n"),
            [Installed::new("py3-ruamel-yaml", "0.18.5-r1")]
        );
    }
}
