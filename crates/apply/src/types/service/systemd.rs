//! systemd's units.

use bunraku_base::{Result, Str, bail, error, str_format};
use bunraku_system::{Command, Output};

use super::manager::{Action, Manager, Wanted};
use super::survey::{self, Topic};
use super::{base, scripts};
use crate::Context;
use crate::execute::Execute;

#[derive(Default)]
pub struct Systemd {
    /// What `is-enabled` last said.
    unit_file_state: String,
    /// A survey knows nothing of what this resource has done in its own turn.
    has_acted: bool,
}

impl Systemd {
    fn surveyed(&self, topic: Topic, wanted: &Wanted, cx: &Context) -> Option<&'static str> {
        if self.has_acted {
            return None;
        }
        survey::state(topic, &wanted.name, cx)
    }

    /// What `is-enabled` prints, and whether it succeeds.
    fn ask_if_enabled(&self, wanted: &Wanted, cx: &Context) -> Result<(String, bool)> {
        if let Some(state) = self.surveyed(Topic::Enablement, wanted, cx) {
            return Ok((state.into(), matches!(state, "enabled" | "static")));
        }
        let output = systemctl("is-enabled", wanted).query(cx)?;
        check_answered(&output)?;
        Ok((output.text().trim().into(), output.is_success()))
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

fn is_active(output: &Output) -> Result<bool> {
    check_answered(output)?;
    Ok(output.is_success())
}

/// Has systemd read the unit's files again, if it knows that they have changed.
fn reload_if_due(wanted: &Wanted, cx: &Context) -> Result<()> {
    let question = [
        "systemctl",
        "show",
        "--property=NeedDaemonReload",
        "--",
        &wanted.name,
    ];
    let answer = Command::of(question).query(cx)?.text();
    if answer.contains("NeedDaemonReload=yes") {
        cx.run(&["systemctl", "daemon-reload"])?;
    }
    Ok(())
}

/// What may explain why the service failed.
fn recent_log(wanted: &Wanted, cx: &Context) -> Option<String> {
    let command = Command::of(["journalctl", "-q", "-n", "50", "--no-pager"])
        .args(["--since", "5 minutes ago"])
        .arg(format!("--unit={}", wanted.name));
    let log = command.answer(cx).ok()?;
    if log.trim().is_empty() {
        return None;
    }
    Some(log.trim_end().into())
}

impl Manager for Systemd {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        let verb = match action {
            Action::Status => "is-active",
            _ => action.name(),
        };
        Ok(Some(systemctl(verb, wanted)))
    }

    fn status(&mut self, wanted: &Wanted, cx: &Context) -> Result<Str> {
        if wanted.own_command(Action::Status).is_some() {
            return base::status(self, wanted, cx);
        }
        if let Some(state) = self.surveyed(Topic::Activity, wanted, cx) {
            return Ok(base::state(state == "active"));
        }
        let output = systemctl("is-active", wanted).query(cx)?;
        Ok(base::state(is_active(&output)?))
    }

    fn act(&mut self, action: Action, wanted: &Wanted, cx: &Context) -> Result<()> {
        self.has_acted = true;
        if action == Action::Start && wanted.own_command(action).is_none() {
            // This also has systemd read all units again. NeedDaemonReload would not tell of a new
            // init script, or of a new file that overrides the vendor's.
            systemctl("unmask", wanted).succeed(cx)?;
        } else if action != Action::Stop {
            reload_if_due(wanted, cx)?;
        }
        base::act(self, action, wanted, cx).map_err(|problem| match recent_log(wanted, cx) {
            Some(log) => error!("{problem}\n{log}"),
            None => problem,
        })
    }

    fn enabled(&mut self, wanted: &Wanted, cx: &Context) -> Result<Str> {
        let (state, is_success) = self.ask_if_enabled(wanted, cx)?;
        self.unit_file_state = state;
        let is_enabled = match self.unit_file_state.as_str() {
            "masked" if wanted.enable == Some("mask") => return Ok("mask".into()),
            "indirect" => false,
            // An old systemd can't tell for an init script.
            "" if !is_success && cx.fact("os.family") == "Debian" => {
                scripts::is_enabled_on_debian(wanted.operand()?, cx)?
            }
            _ => is_success,
        };
        Ok(str_format!("{is_enabled}"))
    }

    fn is_enabled_as(&mut self, current: &str, desired: &str, _cx: &Context) -> Result<bool> {
        // Units in these two states can be neither enabled nor disabled.
        Ok(match self.unit_file_state.as_str() {
            "indirect" => true,
            "static" => desired != "mask",
            _ => current == desired,
        })
    }

    fn enable(&mut self, state: &str, wanted: &Wanted, cx: &Context) -> Result<()> {
        self.has_acted = true;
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
            assert_eq!(is_active(&Output::new(status, text.into())).ok(), expected);
        }
    }
}
