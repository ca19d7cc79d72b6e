//! The daemon only keeps time. Each run is a process of its own, so it sees new settings, plugins
//! and binaries, and its memory goes back to the system.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bunraku_base::{Diagnostic, Level, PUPPET_VERSION, Record, Result, bail, error};
use bunraku_settings::keys;
use bunraku_system::signals::{self, Signal};
use bunraku_system::{
    Child, Command, Environment, Isolation, LockAttempt, PidLock, Stdio, process,
};

use crate::Context;

const SIGNALS: [Signal; 6] = [
    Signal::ChildEnded,
    Signal::HangUp,
    Signal::Interrupt,
    Signal::Terminate,
    Signal::User1,
    Signal::User2,
];
const PIDFILE_PAUSE: Duration = Duration::from_millis(5);

fn own_path() -> Result<PathBuf> {
    std::env::current_exe().map_err(|cause| error!("cannot find this program's own file: {cause}"))
}

/// This process's command line again. Flags that are added to it win, since the later one counts.
fn same_command(program: &Path) -> Command {
    let mut arguments = std::env::args_os();
    let command = Command::new(program)
        .arg0(arguments.next().unwrap_or_default())
        .environment(Environment::Inherited)
        .env_remove("NOTIFY_SOCKET")
        .isolation(Isolation::None);
    arguments.fold(command, Command::arg)
}

/// Starts the same command in the background. If that is a daemon, waits until it has its pid file.
pub fn detach(cx: &Context) -> Result<()> {
    let pidfile = cx.settings.get(keys::PIDFILE);
    let program = own_path()?;
    let is_daemon = !cx.settings.get(keys::ONETIME);
    if is_daemon {
        // Here the refusal can still be seen.
        drop(take_pidfile(&pidfile)?);
    }
    let mut command = same_command(&program).args(["--no-daemonize", "--detached"]);
    if cx.settings.get(keys::LOGDEST).is_empty() {
        command = command.args(["--logdest", "syslog"]);
    }
    let mut child = command
        .spawn(Stdio::null(), Stdio::null(), Stdio::null())
        .map_err(|cause| Diagnostic::io("start", &program, &cause))?;
    while is_daemon && PidLock::holder(&pidfile) != Some(child.id()) {
        if let Ok(Some(status)) = child.try_wait() {
            return Err(
                error!("the daemon ended at once ({status})").hint("--no-daemonize shows why")
            );
        }
        std::thread::sleep(PIDFILE_PAUSE);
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

/// Starts a run every `runinterval`, until a signal stops it.
pub fn serve(cx: &mut Context) -> Result<()> {
    let program = own_path()?;
    let (sender, incoming) = mpsc::channel();
    signals::listen(&SIGNALS, move |signal| {
        let _ = sender.send(signal);
    })?;
    let _pidfile = take_pidfile(&cx.settings.get(keys::PIDFILE))?;
    cx.console.say(
        Level::Notice,
        format_args!("Starting Puppet client version {PUPPET_VERSION} (Bunraku)"),
    );
    process::tell_ready();

    let mut last_start = Instant::now();
    let mut interval = bunraku_agent::splay(&cx.settings);
    let mut running: Option<Child> = None;
    loop {
        if running.as_mut().is_some_and(|child| !child.is_running()) {
            running = None;
        }
        if running.is_none() && last_start.elapsed() >= interval {
            reload(cx);
            last_start = Instant::now();
            interval = cx.settings.get(keys::RUNINTERVAL);
            running = start_run(cx, &program);
        }
        // The end of a run comes as a signal too.
        let pause = match running {
            Some(_) => Duration::MAX,
            None => interval.saturating_sub(last_start.elapsed()),
        };
        match incoming.recv_timeout(pause) {
            Ok(Signal::Interrupt | Signal::Terminate) => break,
            Ok(Signal::User1) if running.is_none() => interval = Duration::ZERO,
            Ok(Signal::HangUp) => interval = Duration::ZERO,
            Ok(Signal::User2) => reload(cx),
            _ => {}
        }
    }
    cx.console
        .say(Level::Notice, format_args!("Stopping the agent"));
    // A run that restarts this service waits for us to end, and must go on afterwards.
    if let Some(mut child) = running
        && !process::has_descendant(child.id(), "systemctl")
    {
        child.stop(Signal::Terminate);
    }
    Ok(())
}

/// The old settings stay if the new ones are faulty.
fn reload(cx: &mut Context) {
    let reloaded = match cx.settings.load() {
        Ok(_warnings) => cx.console.reopen(&cx.settings),
        Err(error) => Err(error),
    };
    if let Err(error) = reloaded {
        cx.console.write(Record::new(Level::Error, error));
    }
}

fn start_run(cx: &Context, program: &Path) -> Option<Child> {
    // One run waits for a certificate only if this is a flag.
    let waitforcert = cx.settings.get(keys::WAITFORCERT).as_secs().to_string();
    let command = same_command(program)
        .args(["--onetime", "--no-daemonize", "--no-splay"])
        .args(["--waitforcert", &waitforcert]);
    match command.spawn(Stdio::null(), Stdio::inherit(), Stdio::inherit()) {
        Ok(child) => Some(child),
        Err(cause) => {
            let error = Diagnostic::io("start", program, &cause);
            cx.console.write(Record::new(Level::Error, error));
            None
        }
    }
}
