//! RPM packages through yum or dnf.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Map, Result, Str, bail, error};
use bunraku_system::Command;

use super::rpm::{Rpm, split_architecture};
use super::versions::{self, Range};
use super::{Installed, Listings, Manager, Provider, Wanted, dnf_batch};
use crate::Context;
use crate::execute::Execute;

pub const YUM: Provider = Provider {
    name: "yum",
    programs: &["yum"],
    families: &["RedHat"],
    features: &["purgeable", "upgradeable", "versionable"],
    make: |program| Box::new(Yum(program)),
};

pub const DNF: Provider = Provider {
    name: "dnf",
    programs: &["dnf"],
    features: &["batchable", "purgeable", "upgradeable", "versionable"],
    ..YUM
};

/// Finding out whether a batch is safe takes two runs of dnf.
const SMALLEST_BATCH: usize = 4;

struct Yum(Str);

/// The answers of `check-update`, by the repositories that were asked.
#[derive(Default)]
struct Updates(Map<Vec<Str>, Arc<Vec<(String, String)>>>);

/// The `name.architecture` and version of each row of a table, whose rows may wrap.
pub(super) fn rows(table: &str) -> Vec<(String, String)> {
    let lines = table
        .lines()
        .take_while(|line| !line.starts_with("Obsoleting"));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    let is_row = |pair: &&[&str]| {
        !split_architecture(pair[0]).1.is_empty()
            && pair[1].starts_with(|first: char| first.is_ascii_digit())
    };
    words
        .windows(2)
        .filter(is_row)
        .map(|pair| (pair[0].into(), pair[1].trim_start_matches("0:").into()))
        .collect()
}

impl Yum {
    /// A quiet command for a query, with those of the install options that choose repositories.
    /// Also returns these options.
    fn asking(&self, wanted: &Wanted) -> (Command, Vec<Str>) {
        let chooses = |option: &&Str| {
            ["--enablerepo=", "--disablerepo=", "--disableexcludes="]
                .iter()
                .any(|start| option.starts_with(start))
        };
        let options: Vec<Str> = wanted
            .install_options
            .iter()
            .filter(chooses)
            .cloned()
            .collect();
        (Command::of([&self.0, "-q"]).args(&options), options)
    }

    fn best_version(&self, wanted: &Wanted, range: &Range, cx: &Context) -> Result<String> {
        let (command, _) = self.asking(wanted);
        let command = command.args(["list", "--showduplicates", &wanted.name]);
        let offered = rows(&command.answer(cx)?);
        let best = range.best(
            offered.iter().map(|(_, version)| version.as_str()),
            versions::rpm,
        );
        best.map(Into::into)
            .ok_or_else(|| error!("no version of {} on offer is in that range", wanted.name))
    }
}

impl Manager for Yum {
    fn program(&self) -> &str {
        &self.0
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Rpm.list(cx)
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        Rpm.query(wanted, cx)
    }

    fn latest(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let (command, options) = self.asking(wanted);
        let updates = cx.with_cache(|updates: &mut Updates| -> Result<_> {
            if !updates.0.contains_key(&options) {
                let command = command.arg("check-update");
                let output = command.clone().query(cx)?;
                // 100 says that there are updates.
                let table = if output.status() == Some(100) {
                    output.text()
                } else {
                    command.require_success(output)?
                };
                updates.0.insert(options.clone(), Arc::new(rows(&table)));
            }
            Ok(updates.0.get(&options).cloned().unwrap_or_default())
        })?;
        let update = updates
            .iter()
            .find(|(name, _)| *name == found.name || split_architecture(name).0 == found.name);
        Ok(update
            .map(|(_, version)| version.as_str())
            .or_else(|| found.versions().next())
            .map(Str::from))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, cx: &Context) -> Result<bool> {
        Rpm.satisfies(found, requirement, cx)
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let upgrades = found.is_present() && !wanted.is_install_only;
        let mut verb = if upgrades { "upgrade" } else { "install" };
        let mut operand = found.name.to_string();
        if let Some(version) = wanted.version() {
            let version = match Range::parse(version) {
                Some(range) => self.best_version(wanted, &range, cx)?,
                None => version.into(),
            };
            let (bare_version, _) = split_architecture(&version);
            let is_newer = |have| versions::rpm(have, bare_version).is_gt();
            if upgrades && found.versions().all(is_newer) {
                verb = "downgrade";
            }
            let (name, architecture) = split_architecture(&found.name);
            operand = format!("{name}-{version}{architecture}");
        }
        let operand = wanted.source.as_deref().unwrap_or(&operand);
        Command::of([&self.0, "-y"])
            .args(&wanted.install_options)
            .args([verb, operand])
            .succeed(cx)?;
        verify(wanted, cx)
    }

    fn batchable(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<Vec<Str>> {
        if names.len() < SMALLEST_BATCH {
            return Ok(Vec::new());
        }
        let plan = Command::of([&self.0, "--assumeno"])
            .args(&wanted.install_options)
            .arg("install")
            .args(names);
        let planned = dnf_batch::planned(&plan.query(cx)?.text());
        let planned =
            planned.ok_or_else(|| error!("dnf would fail, or do more than install them"))?;
        let (command, _) = self.asking(wanted);
        let shown = command
            .args(["repoquery", "--qf", dnf_batch::FORMAT])
            .args(planned)
            .answer(cx)?;
        Ok(dnf_batch::choose(names, &shown, &|path| {
            Path::new(path).exists()
        }))
    }

    fn install_all(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<()> {
        Command::of([&self.0, "-y"])
            .args(&wanted.install_options)
            .arg("install")
            .args(names)
            .succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        // Only a purge takes along what depends on the package.
        if wanted.ensure == "purged" {
            cx.run(&[&self.0, "-y", "remove", &found.name])?;
            Ok(())
        } else {
            Rpm.remove(wanted, found, cx)
        }
    }
}

/// Checks that the wanted version is installed: yum, dnf and zypper can succeed without it.
pub fn verify(wanted: &Wanted, cx: &Context) -> Result<()> {
    let Some(version) = wanted.version() else {
        return Ok(());
    };
    cx.with_cache(|listings: &mut Listings| listings.0.clear());
    match Rpm.query(wanted, cx)? {
        Some(now) if Rpm.satisfies(&now, version, cx)? => Ok(()),
        Some(now) => bail!("{} is still at {}, not {version}", wanted.name, now.state),
        None => bail!("{} is still not installed", wanted.name),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn wrapped_rows_count_and_obsoletes_do_not() {
        let table = "Last metadata check: 0:01 ago.\n\nbash.x86_64  5.1-9.el9  baseos\n\
            a-very-long-name.noarch\n   1:2.0-1  appstream\n\
            Obsoleting Packages\nold.noarch 1-1 base\n";
        let expected = [
            ("bash.x86_64", "5.1-9.el9"),
            ("a-very-long-name.noarch", "1:2.0-1"),
        ];
        assert_eq!(
            super::rows(table),
            expected.map(|(name, version)| (name.to_owned(), version.to_owned()))
        );
    }
}
