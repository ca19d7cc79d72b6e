//! systemd's units.

use bunraku_base::{Result, bail};
use bunraku_system::{Command, Output};

use super::{Action, Manager, Provider, Wanted, scripts};
use crate::Context;
use crate::execute::Execute;

pub const SYSTEMD: Provider = Provider {
    name: "systemd",
    why_unsuitable,
    manager: &Systemd,
};

struct Systemd;

fn why_unsuitable(cx: &Context) -> Option<String> {
    let runs_systemd =
        std::fs::read_to_string("/proc/1/comm").is_ok_and(|name| name.contains("systemd"));
    if runs_systemd {
        cx.missing(&["systemctl"])
    } else {
        Some("systemd is not running".into())
    }
}

fn systemctl(verb: &str, wanted: &Wanted) -> Command {
    Command::of(["systemctl", verb, "--", &wanted.name])
}

/// systemctl fails in the same way for "no" as for a systemd that it can't reach. This tells them
/// apart, so that the second does not pass for a stopped service.
fn check_answered(output: &Output) -> Result<()> {
    let said = output.text() + &String::from_utf8_lossy(&output.stderr);
    let is_unreachable = |line: &&str| {
        ["Failed to connect to", "Failed to retrieve unit state"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    match said.lines().find(is_unreachable) {
        Some(line) => bail!("systemd did not answer: {line}"),
        None if output.status().is_none() => bail!("systemctl {}", output.ending()),
        None => Ok(()),
    }
}

impl Manager for Systemd {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        let verb = match action {
            Action::Status => "is-active",
            _ => action.name(),
        };
        Ok(Some(systemctl(verb, wanted)))
    }

    fn prepare(&self, action: Action, wanted: &Wanted, cx: &Context) -> Result<()> {
        let facts = Command::of([
            "systemctl",
            "show",
            "--property=NeedDaemonReload,LoadState",
            "--",
            &wanted.name,
        ])
        .query(cx)?
        .text();
        if facts.contains("NeedDaemonReload=yes") {
            cx.run(&["systemctl", "daemon-reload"])?;
        }
        if action == Action::Start && facts.contains("LoadState=masked") {
            systemctl("unmask", wanted).succeed(cx)?;
        }
        Ok(())
    }

    fn is_active(&self, output: &Output) -> Result<bool> {
        check_answered(output)?;
        Ok(output.is_success())
    }

    fn recent_log(&self, wanted: &Wanted, cx: &Context) -> Option<String> {
        let unit = format!("--unit={}", wanted.name);
        let log = Command::of([
            "journalctl",
            "-q",
            "-n",
            "50",
            "--since",
            "5 minutes ago",
            "--no-pager",
            &unit,
        ])
        .answer(cx)
        .ok()?;
        if log.trim().is_empty() {
            return None;
        }
        Some(log.trim_end().into())
    }

    fn enabled(&self, wanted: &Wanted, cx: &Context) -> Result<Option<&'static str>> {
        let output = systemctl("is-enabled", wanted).query(cx)?;
        check_answered(&output)?;
        Ok(Some(match output.text().trim() {
            "masked" => "mask",
            "static" | "indirect" => "fixed",
            _ if output.is_success() => "true",
            // An old systemd can't tell for an init script.
            "" if scripts::has_start_links(&wanted.name) => "true",
            _ => "false",
        }))
    }

    fn enable(&self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        let verbs: &[&str] = match state {
            "true" => &["unmask", "enable"],
            "false" => &["disable"],
            _ if systemctl("cat", wanted).run(cx)?.is_success() => &["disable", "mask"],
            _ => &["mask"],
        };
        for verb in verbs {
            systemctl(verb, wanted).succeed(cx)?;
        }
        Ok(())
    }

    fn names(&self, cx: &Context) -> Result<Vec<String>> {
        let table = Command::of([
            "systemctl",
            "list-unit-files",
            "--type=service",
            "--full",
            "--all",
            "--no-legend",
        ])
        .answer(cx)?;
        let name = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [
                name,
                "disabled" | "enabled" | "masked" | "indirect" | "bad" | "static",
                ..,
            ] => Some(name.to_owned()),
            _ => None,
        };
        Ok(table.lines().filter_map(name).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_systemd_that_does_not_answer_is_no_stopped_service() {
        let table = [
            (Some(0), "active", Some(true)),
            (Some(3), "failed", Some(false)),
            (Some(4), "inactive", Some(false)),
            (
                Some(1),
                "Failed to connect to system scope bus via local transport: Host is down",
                None,
            ),
            (None, "", None),
        ];
        for (status, text, expected) in table {
            assert_eq!(
                Systemd.is_active(&Output::new(status, text.into())).ok(),
                expected
            );
        }
    }
}
