//! OpenRC's services.

use bunraku_base::{Result, bail};
use bunraku_system::Command;

use super::{Action, Manager, Provider, Wanted, scripts};
use crate::Context;
use crate::execute::Execute;

pub const OPENRC: Provider = Provider {
    name: "openrc",
    why_unsuitable: |cx| cx.missing(&["rc-service", "rc-update"]),
    manager: &OpenRc,
};

struct OpenRc;

/// Whether the table of `rc-update show` has the service in a run level that a boot enters.
fn starts_at_boot(table: &str, name: &str) -> bool {
    let mut rows = table.lines().filter_map(|line| line.split_once('|'));
    rows.any(|(service, levels)| {
        service.trim() == name
            && levels
                .split_whitespace()
                .any(|level| matches!(level, "boot" | "default"))
    })
}

impl Manager for OpenRc {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        if !scripts::supports(action, wanted) {
            return Ok(None);
        }
        Ok(Some(Command::of([
            "rc-service",
            &wanted.name,
            action.name(),
        ])))
    }

    fn enabled(&self, wanted: &Wanted, cx: &Context) -> Result<Option<&'static str>> {
        let table = Command::of(["rc-update", "show"]).answer(cx)?;
        let is_enabled = starts_at_boot(&table, &wanted.name);
        Ok(Some(if is_enabled { "true" } else { "false" }))
    }

    fn enable(&self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        if state == "mask" {
            bail!("OpenRC can't mask a service");
        }
        let verb = if state == "true" { "add" } else { "del" };
        cx.run(&["rc-update", verb, &wanted.name, "default"])?;
        Ok(())
    }

    fn names(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(scripts::script_names())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_levels_of_a_boot_count() {
        let table = "     sshd |      default\n killprocs | shutdown\n";
        assert_eq!(
            ["sshd", "killprocs", "ssh"].map(|name| super::starts_at_boot(table, name)),
            [true, false, false]
        );
    }
}
