//! The daemon only keeps time. Each run is a process of its own, so it sees new settings, plugins and binaries, and
//! its memory goes back to the system.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, Level, Log, PUPPET_VERSION, Record, Result, bail, error};
use bunraku_system::{LockAttempt, PidLock};
use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};

use super::watchdog::on_signals;
use crate::commands::Run;

fn own_path() -> Result<PathBuf> {
    std::env::current_exe().map_err(|cause| error!("cannot find this program's own file: {cause}"))
}

/// This command line again. Of two flags the later counts.
fn again(program: &Path, more: &[&str]) -> Command {
    let mut command = Command::new(program);
    let mut arguments = std::env::args_os();
    command
        .arg0(arguments.next().unwrap_or_default())
        .args(arguments)
        .args(more)
        .stdin(Stdio::null());
    command
}

/// Starts the same in the background, and returns once that has its pid file.
pub(super) fn detach(run: &Run) -> Result<()> {
    let pidfile = run.settings.path("pidfile");
    let program = own_path()?;
    let is_daemon = !run.settings.flag("onetime");
    if is_daemon {
        drop(take_pidfile(&pidfile)?);
    }
    let mut command = again(&program, &["--no-daemonize", "--detached"]);
    if run.settings.list("logdest").is_empty() {
        command.args(["--logdest", "syslog"]);
    }
    let spawned = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let mut child = spawned.map_err(|cause| Diagnostic::io("start", &program, &cause))?;
    while is_daemon && PidLock::holder(&pidfile) != Some(child.id()) {
        if let Ok(Some(status)) = child.try_wait() {
            return Err(
                error!("the daemon ended at once ({status})").hint("--no-daemonize shows why")
            );
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

fn take_pidfile(path: &Path) -> Result<PidLock> {
    match PidLock::take(path)? {
        LockAttempt::Taken(lock) => Ok(lock),
        LockAttempt::HeldBy(other) => bail!(
            "the agent is running already, as process {other} ({})",
            path.display()
        ),
    }
}

pub(super) fn serve(run: &mut Run) -> Result<()> {
    let (sender, signals) = mpsc::channel();
    let program = own_path()?;
    on_signals(
        &[SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2],
        move |signal| _ = sender.send(signal),
    )?;
    let _pidfile = take_pidfile(&run.settings.path("pidfile"))?;
    run.log.say(
        Level::Notice,
        format_args!("Starting the agent, for Puppet {PUPPET_VERSION}"),
    );
    let mut since = Instant::now();
    let mut pause = bunraku_agent::splay(&run.settings);
    let mut current: Option<Child> = None;
    loop {
        current.take_if(|child| !matches!(child.try_wait(), Ok(None)));
        if current.is_none() && since.elapsed() >= pause {
            reload(run);
            since = Instant::now();
            pause = run.settings.duration("runinterval");
            current = start_run(run, &program);
        }
        match signals.recv_timeout(if current.is_some() {
            Duration::MAX
        } else {
            pause.saturating_sub(since.elapsed())
        }) {
            Ok(SIGINT | SIGTERM) => break,
            Ok(SIGUSR1) if current.is_none() => pause = Duration::ZERO,
            Ok(SIGHUP) => pause = Duration::ZERO,
            Ok(SIGUSR2) => reload(run),
            _ => {}
        }
    }
    run.log
        .say(Level::Notice, format_args!("Stopping the agent"));
    if let Some(mut child) = current {
        let _ = rustix::process::kill_process(Pid::from_child(&child), Signal::TERM);
        let _ = child.wait();
    }
    Ok(())
}

/// The old settings stay if the new ones are faulty.
fn reload(run: &mut Run) {
    if let Err(error) = run
        .settings
        .load()
        .and_then(|_| run.log.open_destinations(&run.settings))
    {
        run.log.write(Record::new(Level::Error, error));
    }
}

fn start_run(run: &Run, program: &Path) -> Option<Child> {
    let patience = run.settings.text("waitforcert");
    let spawned = again(
        program,
        &[
            "--onetime",
            "--no-daemonize",
            "--no-splay",
            "--waitforcert",
            &patience,
        ],
    )
    .spawn();
    spawned
        .map_err(|cause| {
            run.log.write(Record::new(
                Level::Error,
                Diagnostic::io("start", program, &cause),
            ))
        })
        .ok()
}
