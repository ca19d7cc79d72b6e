//! RPM packages through zypper.

use bunraku_base::{Map, Result, Str};
use bunraku_system::Command;

use super::rpm::Rpm;
use super::{Installed, Manager, Provider, Wanted, yum};
use crate::Context;
use crate::execute::Execute;

pub const ZYPPER: Provider = Provider {
    name: "zypper",
    programs: &["zypper"],
    families: &["Suse"],
    features: &["upgradeable", "versionable"],
    make: |_| Box::new(Zypper),
};

/// These go before the verb.
const GLOBAL_OPTIONS: [&str; 3] = [
    "--no-gpg-check",
    "--no-gpg-checks",
    "--gpg-auto-import-keys",
];

struct Zypper;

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

/// Runs zypper. The statuses 100 to 103 are advice, such as to reboot, and count as success.
fn succeed(command: Command, cx: &Context) -> Result<()> {
    let output = command.run(cx)?;
    if matches!(output.status(), Some(100..=103)) {
        Ok(())
    } else {
        command.require_success(output)?;
        Ok(())
    }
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

    fn latest(&mut self, _wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        cx.with_cache(|known: &mut Updates| {
            if known.0.is_none() {
                known.0 = Some(updates(
                    &Command::of(["zypper", "--non-interactive", "list-updates"]).answer(cx)?,
                ));
            }
            let update = known
                .0
                .as_ref()
                .and_then(|updates| updates.get(&found.name))
                .cloned();
            Ok(update.or_else(|| found.versions().next().map(Str::from)))
        })
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, cx: &Context) -> Result<bool> {
        Rpm.satisfies(found, requirement, cx)
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let (global, own): (Vec<_>, Vec<_>) = wanted
            .install_options
            .iter()
            .partition(|option| GLOBAL_OPTIONS.contains(&option.as_str()));
        let command = Command::of(["zypper", "--quiet"])
            .args(global)
            .args(["install", "--auto-agree-with-licenses", "--no-confirm"])
            .args(own);
        let command = match (&wanted.source, wanted.version()) {
            (Some(source), _) => command.args([source]),
            (_, Some(version)) => {
                command.args(["--oldpackage", &format!("{}-{version}", found.name)])
            }
            _ if wanted.allows_virtual == Some(false) => command.args(["--name", &found.name]),
            _ => command.args([&found.name]),
        };
        succeed(command, cx)?;
        yum::verify(wanted, cx)
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        succeed(
            Command::of(["zypper", "remove", "--no-confirm"])
                .args(&wanted.uninstall_options)
                .args([&found.name]),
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
