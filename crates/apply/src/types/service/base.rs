//! What all native managers share: the manifest's own commands come first, then the manager's, and
//! then the process table.

use bunraku_base::{Level, Regex, Result, Str, bail, error};
use bunraku_system::signals::{self, Signal};
use bunraku_system::{Command, Environment};

use super::manager::{Action, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

/// For daemons without a manager.
pub struct Base;

impl Manager for Base {
    fn command(&self, action: Action, wanted: &Wanted) -> Result<Option<Command>> {
        if action != Action::Start {
            return Ok(None);
        }
        Ok(wanted.binary.as_deref().map(Command::line))
    }
}

fn command(
    manager: &(impl Manager + ?Sized),
    action: Action,
    wanted: &Wanted,
) -> Result<Option<Command>> {
    if let Some(own) = wanted.own_command(action) {
        return Ok(Some(own.clone()));
    }
    // A daemon inherits the locale.
    let command = manager.command(action, wanted)?;
    Ok(command.map(|command| command.environment(Environment::SanitizedWithLocale)))
}

/// As a value of `ensure`.
pub fn state(is_running: bool) -> Str {
    if is_running { "running" } else { "stopped" }.into()
}

pub fn status(manager: &(impl Manager + ?Sized), wanted: &Wanted, cx: &Context) -> Result<Str> {
    let Some(command) = command(manager, Action::Status, wanted)? else {
        return Ok(state(find_process(wanted, cx)?.is_some()));
    };
    match command.run(cx) {
        Ok(output) => Ok(state(output.is_success())),
        // As in Puppet: the program may be one that the run is yet to install.
        Err(problem) => {
            cx.say(Level::Warning, format_args!("taken for stopped: {problem}"));
            Ok(state(false))
        }
    }
}

pub fn act(
    manager: &mut (impl Manager + ?Sized),
    action: Action,
    wanted: &Wanted,
    cx: &Context,
) -> Result<()> {
    match (command(manager, action, wanted)?, action) {
        (Some(command), _) => {
            command.succeed(cx)?;
            Ok(())
        }
        (None, Action::Restart) => {
            manager.act(Action::Stop, wanted, cx)?;
            manager.act(Action::Start, wanted, cx)
        }
        (None, Action::Stop) => stop_process(wanted, cx),
        (None, _) => bail!("a service without a manager needs a start command or a binary"),
    }
}

/// The first process, other than this one, whose line of `ps -ef` has the pattern.
fn find_process(wanted: &Wanted, cx: &Context) -> Result<Option<u32>> {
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

fn stop_process(wanted: &Wanted, cx: &Context) -> Result<()> {
    let Some(pid) = find_process(wanted, cx)? else {
        return Ok(());
    };
    signals::send(pid, Signal::Terminate)
        .map_err(|cause| error!("cannot stop process {pid}: {cause}"))
}
