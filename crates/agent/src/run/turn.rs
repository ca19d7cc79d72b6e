//! What must hold before a run may start.

use std::time::{Duration, Instant};

use bunraku_base::{Level, Log, Result, bail, error};
use bunraku_system::{LockAttempt, PidLock};

use crate::{Client, Disabled, Enrolment, Servers, Settings};

/// The right to run: the agent is enabled and enrolled, and holds the lock.
pub struct Turn<'a> {
    pub(super) servers: Servers<'a>,
    _lock: PidLock,
}

impl<'a> Turn<'a> {
    pub fn wait_for(settings: &'a dyn Settings, log: &'a dyn Log) -> Result<Self> {
        if settings.optional("node_name_fact").is_some()
            && settings.text("node_name_value") != settings.text("certname")
        {
            bail!("node_name_fact and node_name_value cannot both be set");
        }
        check_enabled(settings)?;
        let splay = crate::splay(settings);
        if !splay.is_zero() {
            log.say(
                Level::Info,
                format_args!("Waiting {splay:?}, since splay is on"),
            );
            std::thread::sleep(splay);
        }
        // One run waits for a certificate only when the command line asks for that.
        let pause = if settings.is_flag("waitforcert") {
            settings.duration("waitforcert")
        } else {
            Duration::ZERO
        };
        let (trust, identity) = Enrolment { settings, log }.complete(pause)?;
        let lock = lock(settings, log)?;
        check_enabled(settings)?;
        let state = settings.path("statefile");
        if state.is_dir() {
            return Err(error!("the state file {} is a folder", state.display()).hint("remove it"));
        }
        Ok(Self {
            servers: Servers::new(Client::identified(settings, log, &trust, &identity)?),
            _lock: lock,
        })
    }
}

fn check_enabled(settings: &dyn Settings) -> Result<()> {
    match Disabled::of(settings).reason() {
        Some(reason) => {
            Err(error!("the agent is disabled: {reason}")
                .hint("'agent --enable' lets it run again"))
        }
        None => Ok(()),
    }
}

fn lock(settings: &dyn Settings, log: &dyn Log) -> Result<PidLock> {
    let path = settings.path("agent_catalog_run_lockfile");
    let start = Instant::now();
    loop {
        match (PidLock::take(&path)?, settings.limit("waitforlock")) {
            (LockAttempt::Taken(lock), _) => return Ok(lock),
            (LockAttempt::HeldBy(other), Some(pause))
                if start.elapsed() < settings.duration("maxwaitforlock") =>
            {
                log.say(
                    Level::Info,
                    format_args!("Process {other} is running; trying again in {pause:?}"),
                );
                std::thread::sleep(pause);
            }
            (LockAttempt::HeldBy(other), _) => {
                let error = error!(
                    "another run is under way: process {other} holds {}",
                    path.display()
                );
                return Err(error.hint("waitforlock and maxwaitforlock make the agent wait for it"));
            }
        }
    }
}
