//! systemd's units.

use bunraku_base::Result;

use super::{Action, Manager, Provider, Wanted, scripts};
use crate::Context;
use crate::system::Command;

pub const SYSTEMD: Provider = Provider { name: "systemd", obstacle, manager: &Systemd };

struct Systemd;

fn obstacle(cx: &Context) -> Option<String> {
    let is_first = std::fs::read_to_string("/proc/1/comm").is_ok_and(|name| name.contains("systemd"));
    if is_first { cx.missing(&["systemctl"]) } else { Some("systemd is not running".into()) }
}

fn systemctl(verb: &str, wanted: &Wanted) -> Command {
    Command::of(["systemctl", verb, "--", &wanted.name])
}

impl Manager for Systemd {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        Ok(Some(systemctl(if action == Action::Status { "is-active" } else { action.name() }, wanted)))
    }

    fn prepare(&self, action: Action, wanted: &Wanted, cx: &Context) -> Result<()> {
        let facts = Command::of(["systemctl", "show", "--property=NeedDaemonReload,LoadState", "--", &wanted.name])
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

    fn recent_log(&self, wanted: &Wanted, cx: &Context) -> Option<String> {
        let unit = format!("--unit={}", wanted.name);
        let log = Command::of(["journalctl", "-q", "-n", "50", "--since", "5 minutes ago", "--no-pager", &unit])
            .answer(cx)
            .ok()?;
        (!log.trim().is_empty()).then(|| log.trim_end().into())
    }

    fn enabled(&self, wanted: &Wanted, cx: &Context) -> Result<Option<&'static str>> {
        let output = systemctl("is-enabled", wanted).query(cx)?;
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
        verbs.iter().try_for_each(|verb| systemctl(verb, wanted).succeed(cx).map(drop))
    }

    fn names(&self, cx: &Context) -> Result<Vec<String>> {
        let table = Command::of(["systemctl", "list-unit-files", "--type=service", "--full", "--all", "--no-legend"])
            .answer(cx)?;
        let name = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "disabled" | "enabled" | "masked" | "indirect" | "bad" | "static", ..] => Some(name.to_owned()),
            _ => None,
        };
        Ok(table.lines().filter_map(name).collect())
    }
}
