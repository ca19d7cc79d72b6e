//! What the server does by the clock.

use std::time::{Duration, Instant};

use bunraku_agent::Enrolment;
use bunraku_base::{Level, Result};
use bunraku_store::Retention;
use jiff::Timestamp;

use crate::Server;
use crate::ca::{Authority, State};

const HOUR: Duration = Duration::from_secs(3600);
/// Replacing a CA takes planning.
const AUTHORITY_NOTICE: Duration = HOUR.saturating_mul(24 * 180);
const NODE_NOTICE: Duration = HOUR.saturating_mul(24 * 30);
const NAMES_SHOWN: usize = 20;

type Chore = fn(&Server) -> Result<()>;

/// Each with its pause. All run at the start too.
const CHORES: [(Duration, Chore); 5] = [
    (Duration::from_secs(5), follow_authority),
    (Duration::from_secs(5), drop_environments),
    (HOUR, renew),
    (HOUR, tidy_store),
    (HOUR.saturating_mul(24), warn_of_expiry),
];

pub(crate) fn run(server: &Server) -> ! {
    let mut states = CHORES.map(|_| (Instant::now(), None));
    loop {
        for ((pause, chore), (due, last_fault)) in CHORES
            .iter()
            .zip(&mut states)
            .filter(|(_, (due, _))| *due <= Instant::now())
        {
            let fault = chore(server).err().map(|error| error.to_string());
            // A fault that lasts is told once an hour at most.
            if let Some(fault) = fault
                .as_ref()
                .filter(|fault| *pause >= HOUR || last_fault.as_ref() != Some(*fault))
            {
                server.log.say(Level::Error, format_args!("{fault}"));
            }
            *due = Instant::now() + *pause;
            *last_fault = fault;
        }
        std::thread::sleep(Duration::from_secs(1));
    }
}

fn enrolment(server: &Server) -> Enrolment<'_> {
    Enrolment {
        settings: server.settings(),
        log: &*server.log,
    }
}

fn follow_authority(server: &Server) -> Result<()> {
    if server.identity.is_authority {
        return Ok(());
    }
    let fetched =
        enrolment(server).fetch_lists(&mut server.identity.current(&*server.log).trust.clone());
    fetched.map_err(|error| error.context("new revocations are not known here"))
}

fn drop_environments(server: &Server) -> Result<()> {
    server.environments.drop_stale();
    Ok(())
}

fn renew(server: &Server) -> Result<()> {
    match server.identity.is_authority {
        true => Authority::new(server.settings(), &*server.log).renew_lists(Timestamp::now()),
        false => enrolment(server).complete(Duration::ZERO).map(drop),
    }
}

fn tidy_store(server: &Server) -> Result<()> {
    let [reports, silent_nodes, inactive_nodes] =
        ["report_ttl", "node_ttl", "node_purge_ttl"].map(|name| server.settings().limit(name));
    server.store.tidy(
        &Retention {
            reports,
            silent_nodes,
            inactive_nodes,
        },
        Timestamp::now(),
    )
}

fn ends_within(end: Timestamp, notice: Duration) -> bool {
    Timestamp::now()
        .checked_add(notice)
        .is_ok_and(|soon| end < soon)
}

fn warn_of_expiry(server: &Server) -> Result<()> {
    for (kind, name, end) in server.identity.current(&*server.log).expiries() {
        let (what, notice) = match kind {
            "ca" => ("certificate of the CA", AUTHORITY_NOTICE),
            "crl" => ("revocation list of", NODE_NOTICE),
            _ => ("certificate of this server,", NODE_NOTICE),
        };
        if ends_within(end, notice) {
            server.log.say(
                Level::Warning,
                format_args!(
                    "The {what} '{}' ends on {end}; no agent runs after that",
                    name.escape_debug()
                ),
            );
        }
    }
    if !server.identity.is_authority {
        return Ok(());
    }
    let signed = Authority::new(server.settings(), &*server.log)
        .statuses()?
        .into_iter()
        .filter(|status| status.state == State::Signed);
    let expiring = signed.filter(|status| {
        status
            .certificate
            .as_ref()
            .is_some_and(|each| ends_within(each.not_after, NODE_NOTICE))
    });
    let names: Vec<_> = expiring
        .map(|status| status.name.escape_debug().to_string())
        .collect();
    server.metrics.expiring_nodes.set(names.len() as i64);
    if !names.is_empty() {
        let count = names.len();
        let shown = names[..names.len().min(NAMES_SHOWN)].join(", ");
        server.log.say(
            Level::Warning,
            format_args!(
                "Certificates that have ended or end within 30 days: {count}, such as {shown}"
            ),
        );
    }
    Ok(())
}
