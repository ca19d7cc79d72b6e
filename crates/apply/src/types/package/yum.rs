//! RPM packages through yum or dnf.

use std::cmp::Ordering;
use std::sync::Arc;

use bunraku_base::{Level, Map, Result, Str, bail, error};
use bunraku_system::Command;

use super::rpm::{self, Rpm, split_architecture};
use super::versions::{self, Range};
use super::{Batch, Installed, Manager, Wanted, dnf_batch};
use crate::Context;
use crate::execute::Execute;

/// Finding out whether a batch is safe takes three runs of dnf.
const SMALLEST_BATCH: usize = 5;

/// Holds its program. dnf 5 has no `-d`, `-e` or `erase`, so these are not used.
pub struct Yum(pub &'static str);

/// The answers of `check-update`, by the repositories that were asked.
#[derive(Default)]
struct Updates(Map<Vec<Str>, Arc<Vec<(String, String)>>>);

/// The `name.architecture` and version of each row of a table, whose rows may wrap.
pub(super) fn rows(table: &str) -> Vec<(String, String)> {
    let lines = table
        .lines()
        .take_while(|line| !line.starts_with("Obsoleting"));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    let mut rows = Vec::new();
    let mut rest = &words[..];
    while let [name, version, _repository, after @ ..] = rest {
        if split_architecture(name).1.is_empty() || !version.contains('-') {
            rest = &rest[1..];
            continue;
        }
        let version = version.strip_prefix("0:").unwrap_or(version);
        rows.push(((*name).into(), version.into()));
        rest = after;
    }
    rows
}

/// A mirror that is down must not fail every package that is to be the latest.
fn check_updates(command: Command, cx: &Context) -> Result<Vec<(String, String)>> {
    let command = command.arg("check-update");
    let output = command.query(cx)?;
    // 100 says that there are updates.
    if output.status() == Some(100) {
        return Ok(rows(&output.text()));
    }
    if !output.is_success() {
        let problem = command.failure(&output);
        cx.say(
            Level::Warning,
            format_args!("cannot check for updates: {problem}"),
        );
    }
    Ok(Vec::new())
}

/// Those of the install options that choose repositories.
fn repository_options(wanted: &Wanted) -> Vec<Str> {
    let mut chosen = Vec::new();
    for start in ["--disablerepo=", "--enablerepo=", "--disableexcludes="] {
        let options = wanted.install_options.iter();
        chosen.extend(options.filter(|option| option.starts_with(start)).cloned());
    }
    chosen
}

impl Yum {
    /// A quiet command that only asks, of the repositories that an install would use.
    fn inquirer(&self, wanted: &Wanted) -> Command {
        Command::of([self.0, "-q"]).args(repository_options(wanted))
    }

    /// A command that answers its own questions, with the install options.
    fn installer(&self, wanted: &Wanted) -> Command {
        Command::of([self.0, "-y"]).args(&wanted.install_options)
    }

    /// The verb and the operand that bring the package to a version, or into a range.
    fn for_version(
        &self,
        wanted: &Wanted,
        requirement: &str,
        cx: &Context,
    ) -> Result<(&'static str, String)> {
        let version = match Range::parse(requirement) {
            Some(range) if wanted.source.is_none() => self.best_version(wanted, &range, cx)?,
            _ => requirement.into(),
        };
        let (bare_version, _) = split_architecture(&version);
        let verb = match Rpm.query(wanted, cx)? {
            None => "install",
            // Such packages are never downgraded.
            Some(_) if wanted.is_install_only => "upgrade",
            Some(now) => match now
                .versions()
                .map(|have| versions::rpm(have, bare_version))
                .min()
            {
                Some(Ordering::Greater) => "downgrade",
                Some(Ordering::Less) => "upgrade",
                _ => "install",
            },
        };
        let (name, architecture) = split_architecture(&wanted.name);
        let operand = match &wanted.source {
            Some(source) => source.to_string(),
            None => format!("{name}-{version}{architecture}"),
        };
        Ok((verb, operand))
    }

    fn best_version(&self, wanted: &Wanted, range: &Range, cx: &Context) -> Result<String> {
        let command = self.inquirer(wanted);
        let command = command.args(["list", "--showduplicates", &wanted.name]);
        let offered = rows(&command.answer(cx)?);
        let best = range.best(
            offered.iter().map(|(_, version)| version.as_str()),
            versions::rpm_strictly,
        );
        best.map(Into::into)
            .ok_or_else(|| error!("no version of {} on offer is in that range", wanted.name))
    }
}

impl Manager for Yum {
    fn program(&self) -> &str {
        self.0
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Rpm.list(cx)
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        Rpm.query(wanted, cx)
    }

    fn latest(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let options = repository_options(wanted);
        let updates = cx.with_cache(|known: &mut Updates| -> Result<_> {
            if let Some(updates) = known.0.get(&options) {
                return Ok(updates.clone());
            }
            let updates = Arc::new(check_updates(self.inquirer(wanted), cx)?);
            known.0.insert(options, updates.clone());
            Ok(updates)
        })?;
        let update = updates
            .iter()
            .find(|(name, _)| *name == wanted.name || split_architecture(name).0 == wanted.name);
        let latest = update.map(|(_, version)| version.as_str());
        Ok(latest.or(found.state.as_str()).map(Str::from))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        Ok(rpm::meets(found, requirement))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        if !wanted.allows_virtual {
            // This fails for a name that is only provided.
            self.installer(wanted)
                .args(["list", &wanted.name])
                .succeed(cx)?;
        }
        let (verb, operand) = match wanted.version() {
            Some(requirement) => self.for_version(wanted, requirement, cx)?,
            None if wanted.ensure != "latest" => (
                "install",
                wanted.source.as_ref().unwrap_or(&wanted.name).to_string(),
            ),
            // The latest is that of the repositories, whatever the source.
            None if Rpm.query(wanted, cx)?.is_some() => ("upgrade", wanted.name.to_string()),
            None => ("install", wanted.name.to_string()),
        };
        let printed = self.installer(wanted).args([verb, &operand]).succeed(cx)?;
        // An old yum says so, and succeeds.
        if printed.contains(&format!("No package {operand} available.")) {
            bail!("there is no package {operand}");
        }
        match wanted.version() {
            Some(_) => rpm::verify(wanted, cx),
            None => Ok(()),
        }
    }

    fn can_batch(&self) -> bool {
        self.0 == "dnf"
    }

    fn plan_batch(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<Batch> {
        if names.len() < SMALLEST_BATCH {
            return Ok(Batch::default());
        }
        let plan = Command::of([self.0, "--assumeno"])
            .args(&wanted.install_options)
            .arg("install")
            .args(names);
        let planned = dnf_batch::planned(&plan.query(cx)?.text());
        let planned =
            planned.ok_or_else(|| error!("dnf would fail, or do more than install them"))?;
        self.installer(wanted)
            .args(["install", "--downloadonly"])
            .args(names)
            .succeed(cx)?;
        let command = self.inquirer(wanted);
        let locations = command
            .args(["repoquery", "--location"])
            .args(&planned)
            .answer(cx)?;
        let files: Vec<_> = locations
            .lines()
            .filter_map(dnf_batch::downloaded_file)
            .collect();
        if files.len() < planned.len() {
            bail!("not all their files were found after the download");
        }
        let shown = Command::of(["rpm", "-qp", "--nosignature", "--qf", dnf_batch::FORMAT])
            .args(files)
            .answer(cx)?;
        let installed = Rpm.list(cx)?;
        let is_installed = |name: &str| installed.iter().any(|package| package.name == name);
        Ok(dnf_batch::choose(names, &shown, &is_installed))
    }

    fn install_all(&mut self, wanted: &Wanted, names: &[Str], cx: &Context) -> Result<()> {
        self.installer(wanted)
            .arg("install")
            .args(names)
            .succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        // Only a purge takes along what depends on the package.
        if wanted.ensure != "purged" {
            return rpm::erase(wanted, &[], cx);
        }
        // dnf 5 removes nothing by a virtual name.
        let is_virtual = !wanted.name.starts_with(found.name.as_str());
        let name = if is_virtual {
            &found.name
        } else {
            &wanted.name
        };
        cx.run(&[self.0, "-y", "remove", name])?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn wrapped_rows_count_and_obsoletes_do_not() {
        let table = "Last metadata check: 0:01 ago.\n\nbash.x86_64  v5.1-9.el9  baseos\n\
            a-very-long-name.noarch\n   1:2.0-1  appstream\n\
            Obsoleting Packages\nold.noarch 1-1 base\n";
        let expected = [
            ("bash.x86_64", "v5.1-9.el9"),
            ("a-very-long-name.noarch", "1:2.0-1"),
        ];
        assert_eq!(
            super::rows(table),
            expected.map(|(name, version)| (name.to_owned(), version.to_owned()))
        );
    }
}
