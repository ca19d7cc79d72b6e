//! Ruby's gems.

use bunraku_base::{Result, Str};
use bunraku_system::Command;
use bunraku_value::Value;
use bunraku_value::text::escape_regexp;

use super::versions::{self, Range};
use super::{Installed, Manager, Provider, Wanted};
use crate::Context;
use crate::execute::Execute;

pub const GEM: Provider = Provider {
    name: "gem",
    programs: &["gem"],
    families: &[],
    features: &["targetable", "upgradeable", "versionable"],
    make: |program| Box::new(Gem(program)),
};

/// The gems of the Ruby that runs plugins.
pub const PUPPET_GEM: Provider = Provider {
    name: "puppet_gem",
    programs: &["/opt/puppetlabs/puppet/bin/gem", "gem"],
    ..GEM
};

struct Gem(Str);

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
        let command = Command::of([&self.0, verb]);
        match std::env::var("HOME") {
            Ok(home) => command.env("HOME", home),
            Err(_) => command,
        }
    }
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
        &self.0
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
        Ok(offered
            .first()
            .and_then(|gem| gem.versions().next())
            .map(Str::from))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        Ok(found
            .versions()
            .any(|version| versions::meets(version, requirement, versions::dotted)))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        let version = wanted.version().map(|version| {
            Range::parse(version).map_or_else(|| version.into(), |range| range.with_commas())
        });
        let command = self
            .command("install")
            .args(version.iter().flat_map(|version| ["-v", version]))
            .arg("--no-document");
        let command = match (repository(wanted), &wanted.source) {
            (None, Some(file)) => command.arg(file.trim_start_matches("file://")),
            (repository, _) => command
                .args(repository.into_iter().flatten())
                .args([&wanted.name]),
        };
        // They come last, as they may hold `--` and then options for a build.
        command.args(&wanted.install_options).succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        self.command("uninstall")
            .args(["--executables", "--all", &wanted.name])
            .args(&wanted.uninstall_options)
            .succeed(cx)?;
        Ok(())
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
