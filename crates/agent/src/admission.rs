//! What must hold before a run may start.

use std::time::{Duration, Instant};

use bunraku_base::{DiagnosticKind, Level, Log, Result, bail, error};
use bunraku_enrolment::{Enrolment, SslDir};
use bunraku_http::{Client, Servers};
use bunraku_settings::{Settings, keys};
use bunraku_system::{LockAttempt, PidLock, random};

use crate::Disabled;

/// The right to run: the agent is enabled and enrolled, and holds the run lock.
pub struct Admission<'a> {
    pub servers: Servers<'a>,
    _lock: PidLock,
}

impl<'a> Admission<'a> {
    pub fn wait_for(settings: &'a Settings, log: &'a dyn Log) -> Result<Self> {
        let has_own_name = settings.get(keys::NODE_NAME_VALUE) != settings.get(keys::CERTNAME);
        if has_own_name && settings.get(keys::NODE_NAME_FACT).is_some() {
            bail!("node_name_fact and node_name_value cannot both be set");
        }
        check_enabled(settings)?;
        let splay = splay(settings);
        if !splay.is_zero() {
            log.say(
                Level::Info,
                format_args!("Waiting {splay:?}, since splay is on"),
            );
            std::thread::sleep(splay);
        }
        // One run waits for a certificate only when the command line asks for that.
        let pause = if settings.is_flag(keys::WAITFORCERT) {
            settings.get(keys::WAITFORCERT)
        } else {
            Duration::ZERO
        };
        let (trust, identity) = Enrolment { settings, log }.complete(pause)?;
        let lock = take_run_lock(settings, log)?;
        // Someone may have disabled it during the waits.
        check_enabled(settings)?;
        let state = settings.get(keys::STATEFILE);
        if state.is_dir() {
            return Err(error!("the state file {} is a folder", state.display()).hint("remove it"));
        }
        let client = Client::identified(settings, log, &trust, &identity)?;
        Ok(Self {
            servers: Servers::new(client),
            _lock: lock,
        })
    }
}

/// The servers of a node that is enrolled. It takes no lock, and writes nothing.
pub fn enrolled_servers<'a>(settings: &'a Settings, log: &'a dyn Log) -> Result<Servers<'a>> {
    let (trust, identity) = SslDir(settings).credentials()?;
    Ok(Servers::new(Client::identified(
        settings, log, &trust, &identity,
    )?))
}

/// A random wait of at most `splaylimit`, if `splay` is on.
pub fn splay(settings: &Settings) -> Duration {
    if !settings.get(keys::SPLAY) {
        return Duration::ZERO;
    }
    let longest = settings.get(keys::SPLAYLIMIT).as_secs();
    Duration::from_secs(random::below(longest.saturating_add(1)))
}

fn check_enabled(settings: &Settings) -> Result<()> {
    match Disabled::of(settings).reason() {
        Some(reason) => {
            // Ansible looks for these words.
            let error =
                error!("Skipping run: the agent is administratively disabled (Reason: '{reason}')");
            Err(error
                .hint("'agent --enable' lets it run again")
                .of_kind(DiagnosticKind::Skipped))
        }
        None => Ok(()),
    }
}

fn take_run_lock(settings: &Settings, log: &dyn Log) -> Result<PidLock> {
    let path = settings.get(keys::AGENT_CATALOG_RUN_LOCKFILE);
    let start = Instant::now();
    loop {
        let holder = match PidLock::take(&path)? {
            LockAttempt::Taken(lock) => return Ok(lock),
            LockAttempt::HeldBy(holder) => holder,
        };
        match settings.limit(keys::WAITFORLOCK) {
            Some(pause) if start.elapsed() < settings.get(keys::MAXWAITFORLOCK) => {
                log.say(
                    Level::Info,
                    format_args!("Process {holder} is running; trying again in {pause:?}"),
                );
                std::thread::sleep(pause);
            }
            _ => {
                let error = error!(
                    "Skipping run: another is already in progress, as process {holder} holds {}",
                    path.display()
                );
                let error = error.hint("waitforlock and maxwaitforlock make the agent wait for it");
                return Err(error.of_kind(DiagnosticKind::Skipped));
            }
        }
    }
}
