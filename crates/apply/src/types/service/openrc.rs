//! OpenRC's services.

use bunraku_base::{Result, Str, str_format};
use bunraku_system::Command;

use super::manager::{Action, Manager, Wanted};
use super::scripts;
use crate::Context;
use crate::execute::Execute;

pub struct OpenRc;

/// Whether the table of `rc-update show` has the service in any run level.
fn is_in_a_level(table: &str, name: &str) -> bool {
    let mut rows = table.lines().filter_map(|line| line.split_once('|'));
    rows.any(|(service, levels)| service.trim() == name && !levels.trim().is_empty())
}

impl Manager for OpenRc {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        if !wanted.script_supports(action) {
            return Ok(None);
        }
        Ok(Some(Command::of([
            "rc-service",
            wanted.operand()?,
            action.name(),
        ])))
    }

    fn enabled(&mut self, wanted: &Wanted, cx: &Context) -> Result<Str> {
        let table = Command::of(["rc-update", "show"]).answer(cx)?;
        Ok(str_format!("{}", is_in_a_level(&table, &wanted.name)))
    }

    fn enable(&mut self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        let verb = if state == "true" { "add" } else { "del" };
        cx.run(&["rc-update", verb, wanted.operand()?])?;
        Ok(())
    }

    fn names(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(scripts::script_names())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_level_counts() {
        let table = "     sshd |      default\n killprocs | shutdown\n";
        assert_eq!(
            ["sshd", "killprocs", "ssh"].map(|name| super::is_in_a_level(table, name)),
            [true, true, false]
        );
    }
}
