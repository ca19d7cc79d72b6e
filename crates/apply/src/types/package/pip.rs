//! Python's packages.

use bunraku_base::{Result, Str};
use bunraku_system::Command;

use super::versions::{self, Range};
use super::{Installed, Manager, Provider, Wanted, listing};
use crate::Context;
use crate::execute::Execute;

pub const PIP: Provider = Provider {
    name: "pip",
    programs: &["pip", "pip-python"],
    families: &[],
    features: &["targetable", "upgradeable", "versionable"],
    make: |program| Box::new(Pip(program)),
};

pub const PIP3: Provider = Provider {
    name: "pip3",
    programs: &["pip3"],
    ..PIP
};

struct Pip(Str);

/// A name as pip compares it: without extras, in lower case, and with dashes as separators.
fn normal(name: &str) -> String {
    name.split('[')
        .next()
        .unwrap_or(name)
        .to_lowercase()
        .replace(['_', '.'], "-")
}

impl Manager for Pip {
    fn program(&self) -> &str {
        &self.0
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        let listing = Command::of([
            &self.0,
            "list",
            "--format=freeze",
            "--disable-pip-version-check",
        ])
        .answer(cx)?;
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once("=="))
            .map(|(name, version)| Installed::new(name, version))
            .collect())
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        let name = normal(&wanted.name);
        Ok(listing(self, cx)?
            .values()
            .find(|package| normal(&package.name) == name)
            .cloned())
    }

    fn latest(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        // Of the install options, only those that say where to look apply.
        const WHERE: [&str; 7] = [
            "--index-url",
            "-i",
            "--extra-index-url",
            "--find-links",
            "-f",
            "--trusted-host",
            "--proxy",
        ];
        let mut command = Command::of([&self.0, "index", "versions"]);
        let mut options = wanted.install_options.iter();
        while let Some(option) = options.next() {
            if WHERE.contains(&option.as_str()) {
                command = command.args([option]).args(options.next());
            } else if option == "--no-index"
                || option
                    .split_once('=')
                    .is_some_and(|(name, _)| WHERE.contains(&name))
            {
                command = command.args([option]);
            }
        }
        let answer = command.args([&found.name]).answer(cx)?;
        Ok(answer
            .lines()
            .find_map(|line| line.strip_prefix("Available versions: ")?.split(',').next())
            .map(Str::from))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        Ok(found
            .versions()
            .any(|version| versions::meets(version, requirement, versions::dotted)))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        let name = &wanted.name;
        let operand = match (&wanted.source, wanted.version()) {
            (Some(source), Some(version)) => format!("{source}@{version}#egg={name}"),
            (Some(source), None) => format!("{source}#egg={name}"),
            (None, Some(version)) => Range::parse(version).map_or_else(
                || format!("{name}=={version}"),
                |range| format!("{name}{}", range.with_commas()),
            ),
            (None, None) => name.to_string(),
        };
        let mut command = Command::of([&self.0, "install", "-q"]).args(&wanted.install_options);
        if wanted.ensure == "latest" {
            command = command.arg("--upgrade");
        }
        command.arg(operand).succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        Command::of([&self.0, "uninstall", "-y", "-q"])
            .args(&wanted.uninstall_options)
            .args([&found.name])
            .succeed(cx)?;
        Ok(())
    }
}
