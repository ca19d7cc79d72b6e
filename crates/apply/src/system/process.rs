//! Starting a process, and collecting its output until it ends.

use std::ffi::CString;
use std::io::{self, PipeReader, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use bunraku_base::{Result, bail, error};
use nix::unistd::{self, Gid, Uid};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use super::{Command, Output, accounts};

/// Output past this is read and dropped.
pub const OUTPUT_LIMIT: usize = 64 << 20;

struct Credentials {
    user: Option<Uid>,
    group: Gid,
    groups: Vec<Gid>,
}

pub(super) fn execute(command: &Command, path: &str) -> Result<Output> {
    let credentials = credentials(command)?;
    if let Some(directory) = command
        .directory
        .as_deref()
        .filter(|path| !std::path::Path::new(path).is_dir())
    {
        bail!("the working directory {directory} does not exist");
    }
    let run = || -> io::Result<Output> {
        let (output, output_end) = io::pipe()?;
        let (errors, errors_end) = match command.separates_errors {
            true => io::pipe().map(|(errors, end)| (Some(errors), end))?,
            false => (None, output_end.try_clone()?),
        };
        // Our copies of the writing ends close with the builder.
        let child = spawn(
            prepare(command, path, credentials)?
                .stdout(output_end)
                .stderr(errors_end),
        )?;
        collect(child, [Some(output), errors], command.timeout)
    };
    run().map_err(|cause| error!("{cause}"))
}

/// A program that was just written is busy for a moment if another job forked while it was open.
fn spawn(process: &mut std::process::Command) -> io::Result<Child> {
    for _ in 0..20 {
        match process.spawn() {
            Err(cause) if cause.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(10))
            }
            started => return started,
        }
    }
    process.spawn()
}

/// `None` if the process stays who we are.
fn credentials(command: &Command) -> Result<Option<Credentials>> {
    if command.user.is_none() && command.group.is_none() {
        return Ok(None);
    }
    let account = command
        .user
        .as_deref()
        .map(accounts::user)
        .transpose()?
        .flatten();
    let user = match (&account, &command.user) {
        (Some(account), _) => Some(account.uid),
        (None, Some(name)) => Some(Uid::from_raw(
            name.parse()
                .map_err(|_| error!("there is no user '{name}'"))?,
        )),
        (None, None) => None,
    };
    let group = match (&command.group, &account) {
        (Some(name), _) => match name.parse() {
            Ok(number) => Gid::from_raw(number),
            Err(_) => {
                accounts::group(name)?
                    .ok_or_else(|| error!("there is no group '{name}'"))?
                    .gid
            }
        },
        (None, Some(account)) => account.gid,
        (None, None) => bail!("that user has no account to take a group from; name a group"),
    };
    if !accounts::is_root() {
        if user.is_some_and(|user| user != Uid::effective())
            || command.group.is_some() && group != Gid::effective()
        {
            bail!("only root can run a command as another user or group");
        }
        return Ok(None);
    }
    let mut groups = vec![group];
    if let Some(account) = account {
        let name = CString::new(account.name).unwrap_or_default();
        groups = unistd::getgrouplist(&name, account.gid)
            .map_err(|cause| error!("cannot list groups: {cause}"))?;
    }
    Ok(Some(Credentials {
        user,
        group,
        groups,
    }))
}

#[allow(unsafe_code)]
fn prepare(
    command: &Command,
    path: &str,
    credentials: Option<Credentials>,
) -> io::Result<std::process::Command> {
    let (program, arguments) = command
        .words
        .split_first()
        .ok_or_else(|| io::Error::other("the command is empty"))?;
    let mut process = std::process::Command::new(program);
    process
        .args(arguments)
        .env("PATH", path)
        .env_remove("HOME")
        .env_remove("USER")
        .env_remove("LOGNAME");
    if !command.keeps_locale {
        process
            .env("LANG", "C")
            .env("LC_ALL", "C")
            .env_remove("LANGUAGE");
    }
    process.envs(
        command
            .environment
            .iter()
            .map(|(name, value)| (name, value)),
    );
    if let Some(directory) = &command.directory {
        process.current_dir(directory.as_str());
    }
    process.stdin(match &command.input {
        Some(bytes) => {
            let mut file = tempfile::tempfile()?;
            file.write_all(bytes).and_then(|()| file.rewind())?;
            file.into()
        }
        None => Stdio::null(),
    });
    let umask = command.umask;
    let in_child = move || {
        rustix::process::setsid()?;
        if let Some(umask) = umask {
            rustix::process::umask(rustix::fs::Mode::from_raw_mode(umask));
        }
        if let Some(Credentials {
            user,
            group,
            groups,
        }) = &credentials
        {
            unistd::setgroups(groups)?;
            unistd::setgid(*group)?;
            user.map(unistd::setuid).transpose()?;
        }
        Ok(())
    };
    // SAFETY: between fork and exec, the closure makes system calls only, and allocates nothing.
    unsafe { process.pre_exec(in_child) };
    Ok(process)
}

/// Ends with the process, not with its output, which a daemon that it started may hold open for ever.
fn collect(
    mut child: Child,
    mut pipes: [Option<PipeReader>; 2],
    timeout: Option<Duration>,
) -> io::Result<Output> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut texts = [Vec::new(), Vec::new()];
    let mut pause = Duration::from_micros(50);
    for pipe in pipes.iter().flatten() {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    loop {
        let is_silent = pipes.iter().all(Option::is_none);
        let ended = if is_silent && deadline.is_none() {
            Some(child.wait()?)
        } else {
            child.try_wait()?
        };
        for (pipe, text) in pipes.iter_mut().zip(&mut texts) {
            drain(pipe, text)?;
        }
        if let Some(status) = ended {
            let [bytes, errors] = texts;
            return Ok(Output {
                status: status.code(),
                bytes,
                errors,
            });
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            kill_process_group(Pid::from_child(&child), Signal::TERM)?;
            std::thread::spawn(move || child.wait());
            return Err(io::Error::other(format!(
                "it was stopped at its timeout of {:?}",
                timeout.unwrap_or_default()
            )));
        }
        let mut open: Vec<_> = pipes
            .iter()
            .flatten()
            .map(|pipe| PollFd::new(pipe, PollFlags::IN))
            .collect();
        if open.is_empty() {
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(50));
        } else {
            match poll(
                &mut open,
                Some(&Timespec {
                    tv_sec: 0,
                    tv_nsec: 50_000_000,
                }),
            ) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(cause) => return Err(cause.into()),
            }
        }
    }
}

/// Reads what is there, but no more than a pipe can hold, so that endless output can't outlast a timeout.
fn drain(pipe: &mut Option<PipeReader>, text: &mut Vec<u8>) -> io::Result<()> {
    const PIPE_CAPACITY: usize = 1 << 20;
    let Some(reader) = pipe else { return Ok(()) };
    match reader.take(PIPE_CAPACITY as u64).read_to_end(text) {
        Ok(count) if count < PIPE_CAPACITY => *pipe = None,
        Err(cause) if cause.kind() != io::ErrorKind::WouldBlock => return Err(cause),
        _ => {}
    }
    text.truncate(OUTPUT_LIMIT);
    Ok(())
}
