//! Ruby's gems.

use bunraku_base::{Result, Str, bail, error};
use bunraku_system::Command;
use bunraku_value::Value;
use bunraku_value::text::escape_regexp;

use super::versions::{self, Range};
use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

pub struct Gem {
    pub program: Str,
    /// The program is `puppetserver`, of which `gem` is a command.
    pub is_of_server: bool,
}

/// Lines like `json (2.7.2 ruby java, default: 2.6.3)`.
pub(super) fn parse(listing: &str) -> Vec<Installed> {
    let gem = |line: &str| {
        let (name, versions) = line.strip_suffix(')')?.split_once(" (")?;
        let versions = versions
            .split(", ")
            .filter_map(|version| version.trim_start_matches("default: ").split(' ').next());
        Some(Installed::new(name, versions.collect::<Value>()))
    };
    listing.lines().filter_map(gem).collect()
}

impl Gem {
    /// Passes `HOME` on, since gem keeps its configuration and cache there.
    fn command(&self, verb: &str) -> Command {
        let command = Command::new(&*self.program)
            .args(self.is_of_server.then_some("gem"))
            .arg(verb);
        match std::env::var("HOME") {
            Ok(home) => command.env("HOME", home),
            Err(_) => command,
        }
    }
}

/// gem may print an error and still exit with 0.
fn succeed(command: Command, cx: &Context) -> Result<()> {
    let printed = command.succeed(cx)?;
    if printed.contains("ERROR") {
        bail!("'{}' failed: {}", command.shown(), printed.trim());
    }
    Ok(())
}

/// The option for a `source` that is a repository's URL rather than a file.
fn repository(wanted: &Wanted) -> Option<[&str; 2]> {
    let source = wanted
        .source
        .as_deref()
        .filter(|source| source.contains("://") && !source.starts_with("file:"));
    source.map(|source| ["--source", source])
}

impl Manager for Gem {
    fn program(&self) -> &str {
        &self.program
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Ok(parse(&self.command("list").arg("--local").answer(cx)?))
    }

    fn latest(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let command = self
            .command("list")
            .arg("--remote")
            .args(repository(wanted).into_iter().flatten());
        let offered = parse(
            &command
                .arg(format!("\\A{}\\z", escape_regexp(&wanted.name)))
                .answer(cx)?,
        );
        let latest = offered.first().and_then(|gem| gem.versions().next());
        let latest = latest.ok_or_else(|| error!("no gem {} is on offer", wanted.name))?;
        Ok(Some(latest.into()))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        let range = Range::parse_for_gem(requirement);
        Ok(found.versions().any(|version| match &range {
            Some(range) => range.includes(version, versions::dotted),
            None => versions::dotted(version, requirement).is_eq(),
        }))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        if wanted
            .source
            .as_ref()
            .is_some_and(|source| source.starts_with("puppet:"))
        {
            bail!("a gem's source can't be a puppet: URL; copy it with a file resource first");
        }
        let version = wanted.version().map(|version| {
            Range::parse_for_gem(version)
                .map_or_else(|| version.into(), |range| range.with_commas())
        });
        let command = self
            .command("install")
            .args(version.iter().flat_map(|version| ["-v", version]))
            .arg("--no-document");
        let command = match (repository(wanted), &wanted.source) {
            (None, Some(file)) => command.arg(
                file.trim_start_matches("file://")
                    .trim_start_matches("file:"),
            ),
            (repository, _) => command
                .args(repository.into_iter().flatten())
                .args([&wanted.name]),
        };
        // They come last, as they may hold `--` and then options for a build.
        succeed(command.args(&wanted.install_options), cx)
    }

    fn remove(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        let command = self
            .command("uninstall")
            .args(["--executables", "--all", &wanted.name]);
        succeed(command.args(&wanted.uninstall_options), cx)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn platforms_and_defaults_are_not_versions() {
        let gems = super::parse("\n*** LOCAL GEMS ***\njson (2.7.2 ruby java, default: 2.6.3)\n");
        assert_eq!(gems[0].versions().collect::<Vec<_>>(), ["2.7.2", "2.6.3"]);
    }
}
