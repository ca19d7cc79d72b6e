//! Making the process that a [`Command`] describes.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use bunraku_base::{Result, bail, error};
use nix::unistd::{self, Gid, Uid};

use super::{Child, Command, Environment, Isolation};
use crate::accounts;

const BUSY_RETRIES: usize = 20;
const BUSY_PAUSE: Duration = Duration::from_millis(10);

/// Whom the process becomes.
struct Credentials {
    user: Option<Uid>,
    group: Gid,
    /// `None` leaves ours.
    supplementary_groups: Option<Vec<Gid>>,
}

pub(super) fn start(
    command: &Command,
    stdin: Stdio,
    stdout: Stdio,
    stderr: Stdio,
) -> io::Result<Child> {
    let credentials = credentials(command).map_err(io::Error::other)?;
    let Some((program, arguments)) = command.words.split_first() else {
        return Err(io::Error::other("the command is empty"));
    };
    let mut builder = std::process::Command::new(program);
    builder.args(arguments);
    if let Some(name) = &command.arg0 {
        builder.arg0(name);
    }
    if let Some(directory) = &command.directory {
        if !directory.is_dir() {
            let message = format!(
                "the working directory {} does not exist",
                directory.display()
            );
            return Err(io::Error::other(message));
        }
        builder.current_dir(directory);
    }
    set_variables(&mut builder, command);
    isolate(&mut builder, command, credentials);
    // Our copies of the child's ends of the pipes close with the builder.
    builder.stdin(stdin).stdout(stdout).stderr(stderr);
    Ok(Child {
        process: spawn(&mut builder)?,
        leads_a_group: command.isolation != Isolation::None,
    })
}

/// A program that was just written is busy for a moment if another thread forked while it was open.
fn spawn(builder: &mut std::process::Command) -> io::Result<std::process::Child> {
    for _ in 0..BUSY_RETRIES {
        match builder.spawn() {
            Err(cause) if cause.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(BUSY_PAUSE)
            }
            started => return started,
        }
    }
    builder.spawn()
}

fn set_variables(builder: &mut std::process::Command, command: &Command) {
    if let Some(path) = crate::process::OTHER_SEARCH_PATH.get() {
        builder.env("PATH", path);
    }
    if command.environment != Environment::Inherited {
        for name in ["HOME", "USER", "LOGNAME"] {
            builder.env_remove(name);
        }
    }
    if command.environment == Environment::Sanitized {
        builder
            .env("LANG", "C")
            .env("LC_ALL", "C")
            .env_remove("LANGUAGE");
    }
    for (name, value) in &command.variables {
        match value {
            Some(value) => builder.env(name, value),
            None => builder.env_remove(name),
        };
    }
}

#[allow(unsafe_code)]
fn isolate(
    builder: &mut std::process::Command,
    command: &Command,
    credentials: Option<Credentials>,
) {
    if command.isolation == Isolation::ProcessGroup {
        builder.process_group(0);
    }
    let starts_session = command.isolation == Isolation::Session;
    let umask = command.umask;
    // Without a hook, the standard library can use posix_spawn, which copies no page tables.
    if !starts_session && umask.is_none() && credentials.is_none() {
        return;
    }
    let in_child = move || {
        if starts_session {
            rustix::process::setsid()?;
        }
        if let Some(umask) = umask {
            rustix::process::umask(rustix::fs::Mode::from_raw_mode(umask));
        }
        if let Some(credentials) = &credentials {
            if let Some(groups) = &credentials.supplementary_groups {
                unistd::setgroups(groups)?;
            }
            unistd::setgid(credentials.group)?;
            if let Some(user) = credentials.user {
                unistd::setuid(user)?;
            }
        }
        Ok(())
    };
    // SAFETY: between fork and exec, the closure makes system calls only, and allocates nothing.
    unsafe { builder.pre_exec(in_child) };
}

/// `None` if the process stays who we are.
fn credentials(command: &Command) -> Result<Option<Credentials>> {
    if command.user.is_none() && command.group.is_none() {
        return Ok(None);
    }
    let account = match &command.user {
        Some(name) => accounts::user(name)?,
        None => None,
    };
    let user = match (&account, &command.user) {
        (Some(account), _) => Some(account.uid),
        (None, Some(name)) => Some(
            name.parse()
                .map_err(|_| error!("there is no user '{name}'"))?,
        ),
        (None, None) => None,
    };
    let group = match (&command.group, &account) {
        (Some(name), _) => accounts::group_id(name)?,
        (None, Some(account)) => account.gid,
        (None, None) => bail!("that user has no account to take a group from; name a group"),
    };
    if !accounts::is_root() {
        let changes_user = user.is_some_and(|user| user != accounts::effective_user());
        let changes_group = command.group.is_some() && group != accounts::effective_group();
        if changes_user || changes_group {
            bail!("only root can run a command as another user or group");
        }
        return Ok(None);
    }
    let groups = match &account {
        Some(account) => Some(accounts::group_ids(&account.name, account.gid)?),
        None if user.is_some() => Some(vec![group]),
        None => None,
    };
    Ok(Some(Credentials {
        user: user.map(Uid::from_raw),
        group: Gid::from_raw(group),
        supplementary_groups: groups.map(|ids| ids.into_iter().map(Gid::from_raw).collect()),
    }))
}
