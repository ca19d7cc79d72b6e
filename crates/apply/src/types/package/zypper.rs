//! RPM packages through zypper.

use bunraku_base::{Map, Result, Str, error};
use bunraku_system::Command;

use super::rpm::{self, Rpm};
use super::versions::{self, Range};
use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

/// These go before the verb.
const GLOBAL_OPTIONS: [&str; 3] = [
    "--no-gpg-check",
    "--no-gpg-checks",
    "--gpg-auto-import-keys",
];

pub struct Zypper;

#[derive(Default)]
struct Updates(Option<Map<Str, Str>>);

/// The available version of each package in the table of `zypper list-updates`.
pub(super) fn updates(table: &str) -> Map<Str, Str> {
    let row = |line: &str| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
        ["v", _repository, name, _current, available, ..] => Some((name.into(), available.into())),
        _ => None,
    };
    table.lines().filter_map(row).collect()
}

/// The highest version on offer that is in the range.
fn best_version(name: &str, range: &Range, cx: &Context) -> Result<String> {
    let table = Command::of(["zypper", "--non-interactive", "search", "--match-exact"])
        .args(["--type", "package", "--uninstalled-only", "-s", name])
        .answer(cx)?;
    let offered = table.lines().filter_map(|line| {
        match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
            [_status, package, _kind, version, ..] if package == name => Some(version),
            _ => None,
        }
    });
    let best = range.best(offered, versions::rpm_strictly);
    best.map(Into::into)
        .ok_or_else(|| error!("no version of {name} on offer is in that range"))
}

/// Runs zypper. The statuses 100 to 103 are advice, such as to reboot, and count as success.
fn succeed(command: Command, cx: &Context) -> Result<()> {
    let output = command.run(cx)?;
    if !matches!(output.status(), Some(100..=103)) {
        command.require_success(output)?;
    }
    Ok(())
}

impl Manager for Zypper {
    fn program(&self) -> &str {
        "zypper"
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Rpm.list(cx)
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        Rpm.query(wanted, cx)
    }

    fn latest(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        cx.with_cache(|known: &mut Updates| {
            if known.0.is_none() {
                known.0 = Some(updates(
                    &Command::of(["zypper", "--non-interactive", "list-updates"]).answer(cx)?,
                ));
            }
            let update = known
                .0
                .as_ref()
                .and_then(|updates| updates.get(&wanted.name))
                .cloned();
            Ok(update.or_else(|| found.state.as_str().map(Str::from)))
        })
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        Ok(rpm::meets(found, requirement))
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        let (global, own): (Vec<_>, Vec<_>) = wanted
            .install_options
            .iter()
            .partition(|option| GLOBAL_OPTIONS.contains(&option.as_str()));
        let command = Command::of(["zypper", "--quiet"])
            .args(global)
            .args(["install", "--auto-agree-with-licenses", "--no-confirm"])
            .args(own);
        let name = &wanted.name;
        let command = match wanted.version() {
            Some(requirement) => {
                let version = match Range::parse(requirement) {
                    Some(range) => best_version(name, &range, cx)?,
                    None => requirement.into(),
                };
                command.args(["--oldpackage", &format!("{name}-{version}")])
            }
            None if wanted.allows_virtual => command.args([name]),
            None => command.args(["--name", name]),
        };
        succeed(command, cx)?;
        rpm::verify(wanted, cx)
    }

    fn remove(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        // It may have left with an earlier package.
        if self.query(wanted, cx)?.is_none() {
            return Ok(());
        }
        succeed(
            Command::of(["zypper", "remove", "--no-confirm", &wanted.name]),
            cx,
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_of_updates_is_read() {
        let table = "S | Repository | Name | Current Version | Available Version | Arch\n\
            --+--\nv | Main | vim | 9.0-1 | 9.1-2 | x86_64\n";
        assert_eq!(
            super::updates(table).into_iter().collect::<Vec<_>>(),
            [("vim".into(), "9.1-2".into())]
        );
    }
}
