//! Daemons without a manager: the manifest's own commands, and the process table.

use bunraku_base::{Regex, Result, error};
use bunraku_system::Command;
use bunraku_system::signals::{self, Signal};

use super::{Action, Manager, Provider, Wanted};
use crate::Context;
use crate::execute::Execute;

pub const BASE: Provider = Provider {
    name: "base",
    why_unsuitable: |_| None,
    manager: &Base,
};
pub const SERVICE: Provider = Provider {
    name: "service",
    ..BASE
};

struct Base;

impl Manager for Base {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        if action != Action::Start {
            return Ok(None);
        }
        Ok(wanted.binary.as_deref().map(Command::line))
    }
}

/// The first process, other than this one, whose line of `ps -ef` has the pattern.
pub fn find(wanted: &Wanted, cx: &Context) -> Result<Option<u32>> {
    let given = wanted.pattern.as_ref().or(wanted.binary.as_ref());
    let pattern = Regex::new(given.unwrap_or(&wanted.name))?;
    for line in Command::of(["ps", "-efww"]).answer(cx)?.lines().skip(1) {
        let pid = line
            .split_whitespace()
            .nth(1)
            .and_then(|pid| pid.parse().ok());
        if pid.is_some_and(|pid| pid != std::process::id()) && pattern.is_match(line)? {
            return Ok(pid);
        }
    }
    Ok(None)
}

pub fn stop(wanted: &Wanted, cx: &Context) -> Result<()> {
    let Some(pid) = find(wanted, cx)? else {
        return Ok(());
    };
    signals::send(pid, Signal::Terminate)
        .map_err(|cause| error!("cannot stop process {pid}: {cause}"))
}
