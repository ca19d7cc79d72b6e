//! What the server does by the clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::{Level, Result, error};
use bunraku_settings::keys;
use bunraku_store::Retention;
use jiff::Timestamp;

use crate::Server;
use crate::ca::State;
use crate::identity::Expiring;

const TICK: Duration = Duration::from_secs(1);
const OFTEN: Duration = Duration::from_secs(5);
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = HOUR.saturating_mul(24);
/// How long before its end a CA is warned of. Every agent must fetch the renewed one in time.
pub(crate) const AUTHORITY_NOTICE: Duration = DAY.saturating_mul(180);
/// The same for any other certificate, and for a revocation list.
pub(crate) const NOTICE: Duration = DAY.saturating_mul(30);
const NAMES_SHOWN: usize = 20;

struct Chore {
    work: fn(&Server) -> Result<()>,
    interval: Duration,
    due: Instant,
    last_fault: Option<String>,
}

impl Chore {
    /// It is due at once.
    fn every(interval: Duration, work: fn(&Server) -> Result<()>) -> Self {
        Self {
            work,
            interval,
            due: Instant::now(),
            last_fault: None,
        }
    }

    fn run(&mut self, server: &Server) {
        let fault = (self.work)(server).err().map(|error| error.to_string());
        // A frequent chore would fill the log with a fault that lasts.
        let is_news = fault != self.last_fault || self.interval >= HOUR;
        if is_news && let Some(fault) = &fault {
            server.log.say(Level::Error, format_args!("{fault}"));
        }
        self.last_fault = fault;
        self.due = Instant::now() + self.interval;
    }
}

/// Each list has a thread, so that a silent CA or store holds up no other chore.
pub(crate) fn start(server: &Arc<Server>) -> std::io::Result<()> {
    let of_memory = vec![
        Chore::every(TICK, |server| server.health.check_disks(&server.settings)),
        Chore::every(OFTEN, trim_environments),
    ];
    let of_store = vec![
        Chore::every(Duration::ZERO, |server| {
            server.health.check_store(&*server.store)
        }),
        Chore::every(MINUTE, attend),
        Chore::every(HOUR, tidy_store),
    ];
    let of_certificates = vec![
        Chore::every(TICK, crate::certificate_view::renew),
        Chore::every(OFTEN, follow_authority),
        Chore::every(TICK, replace_revoked_certificate),
        Chore::every(HOUR, renew),
        Chore::every(DAY, warn_of_expiry),
    ];
    for chores in [of_memory, of_store, of_certificates] {
        let server = server.clone();
        let thread = std::thread::Builder::new().name("upkeep".into());
        thread.spawn(move || run(&server, chores))?;
    }
    Ok(())
}

fn run(server: &Server, mut chores: Vec<Chore>) {
    while !server.health.is_leaving() {
        for chore in &mut chores {
            if chore.due <= Instant::now() && !server.health.is_leaving() {
                chore.run(server);
            }
        }
        std::thread::sleep(TICK);
    }
}

/// A server that is not the CA learns of revocations by fetching the CA's lists.
fn follow_authority(server: &Server) -> Result<()> {
    if server.identity.is_authority {
        return Ok(());
    }
    let mut trust = server.credentials().trust.clone();
    server
        .enrolment()
        .fetch_lists(&mut trust)
        .map_err(|error| error.context("new revocations are not known here"))
}

fn trim_environments(server: &Server) -> Result<()> {
    server.environments.trim(&server.settings);
    Ok(())
}

/// A pause of much more than a minute means that the server or its store was away.
pub(crate) fn attend(server: &Server) -> Result<()> {
    server.store.attend(Timestamp::now(), 2 * MINUTE)
}

/// `ca revoke` sees to that itself, unless it was run with other settings than the server's.
fn replace_revoked_certificate(server: &Server) -> Result<()> {
    if server.identity.is_authority && server.credentials().is_revoked {
        server.authority().keep_own_valid(Timestamp::now())?;
    }
    Ok(())
}

/// Each server renews its own certificate, and the CA its revocation lists too.
fn renew(server: &Server) -> Result<()> {
    if server.identity.is_authority {
        server.authority().renew_lists(Timestamp::now())?;
        server.authority().keep_own_valid(Timestamp::now())?;
    } else {
        server.enrolment().complete(Duration::ZERO)?;
    }
    Ok(())
}

/// Drops what is older than the settings allow.
pub(crate) fn tidy_store(server: &Server) -> Result<()> {
    let retention = Retention {
        reports: server.settings.limit(keys::REPORT_TTL),
        silent_nodes: server.settings.limit(keys::NODE_TTL),
        inactive_nodes: server.settings.limit(keys::NODE_PURGE_TTL),
    };
    attend(server)?;
    server.store.tidy(&retention, Timestamp::now())
}

fn ends_within(end: Timestamp, notice: Duration) -> bool {
    Timestamp::now()
        .checked_add(notice)
        .is_ok_and(|soon| end < soon)
}

fn warn_of_expiry(server: &Server) -> Result<()> {
    for expiry in server.credentials().expiries() {
        let (what, notice) = match expiry.of {
            Expiring::Authority => ("certificate of the CA", AUTHORITY_NOTICE),
            Expiring::RevocationList => ("revocation list of", NOTICE),
            Expiring::ServerCertificate => ("certificate of this server,", NOTICE),
        };
        if ends_within(expiry.time, notice) {
            let name = expiry.name.escape_debug();
            let end = expiry.time;
            let mut warning = error!("The {what} '{name}' ends on {end}; no agent runs after that");
            if expiry.of == Expiring::Authority {
                warning = warning.hint("'bunraku ca renew' on the CA extends it");
            }
            server.log.warn(warning);
        }
    }
    if server.identity.is_authority {
        warn_of_expiring_nodes(server)?;
    }
    Ok(())
}

fn warn_of_expiring_nodes(server: &Server) -> Result<()> {
    let mut names = Vec::new();
    for status in server.authority().statuses()? {
        if status.state == State::Signed
            && let Some(certificate) = &status.certificate
            && ends_within(certificate.not_after, NOTICE)
        {
            names.push(status.name.escape_debug().to_string());
        }
    }
    let count = names.len();
    server.metrics.expiring_nodes.set(count as i64);
    if count > 0 {
        names.truncate(NAMES_SHOWN);
        let shown = names.join(", ");
        server.log.warn(error!(
            "Certificates that have ended or end within 30 days: {count}, such as {shown}"
        ));
    }
    Ok(())
}
