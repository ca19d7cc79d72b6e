//! What the console shows of certificates. It is kept in memory, since reading ten thousand files
//! takes too long for a page.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::Result;
use bunraku_console::{Certificates, Expiry, SigningRequest};
use bunraku_pki::{AltName, fingerprint};
use bunraku_settings::keys;
use bunraku_system::Stamp;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::Server;
use crate::ca::{State, Status};
use crate::identity::Expiring;
use crate::upkeep::{AUTHORITY_NOTICE, NOTICE};

/// After a reading, it rests so many times as long, however busy the CA is.
const REST: u32 = 50;

#[derive(Default)]
pub(crate) struct CertificateView {
    current: Mutex<Arc<Certificates>>,
    last_reading: Mutex<Option<Reading>>,
}

struct Reading {
    /// Of what it read, from before it did.
    stamps: Vec<Option<Stamp>>,
    rest_ends: Instant,
}

impl CertificateView {
    pub fn current(&self) -> Arc<Certificates> {
        self.current.lock().clone()
    }
}

/// Reads the certificates again if any has changed.
pub(crate) fn renew(server: &Server) -> Result<()> {
    let settings = &server.settings;
    if !settings.get(keys::CONSOLE) {
        return Ok(());
    }
    let sources = [
        keys::CSRDIR,
        keys::SIGNEDDIR,
        keys::CACRL,
        keys::CACERT,
        keys::HOSTCERT,
        keys::HOSTCRL,
        keys::LOCALCACERT,
    ];
    let stamps = Vec::from(sources.map(|key| Stamp::of(&settings.get(key)).ok()));
    let start = Instant::now();
    let mut last = server.certificate_view.last_reading.lock();
    let stands = |last: &Reading| last.stamps == stamps || start < last.rest_ends;
    if last.as_ref().is_some_and(stands) {
        return Ok(());
    }
    let mut certificates = Certificates {
        own: own(server),
        ..Certificates::default()
    };
    if !server.identity.is_authority {
        certificates.elsewhere = Some(settings.get(keys::CA_SERVER).to_string());
    } else if let Err(fault) = add_nodes(server, &mut certificates) {
        certificates.fault = Some(fault.to_string());
    }
    *last = Some(Reading {
        // After a fault, it tries again whether or not anything changes.
        stamps: if certificates.fault.is_some() {
            Vec::new()
        } else {
            stamps
        },
        rest_ends: Instant::now() + REST * start.elapsed(),
    });
    *server.certificate_view.current.lock() = Arc::new(certificates);
    Ok(())
}

fn expiry(name: String, end: Timestamp, notice: Duration) -> Expiry {
    Expiry {
        name,
        end,
        notice: end.checked_sub(notice).unwrap_or(end),
    }
}

fn own(server: &Server) -> Vec<Expiry> {
    let mut own = Vec::new();
    for each in server.credentials().expiries() {
        let (what, notice) = match each.of {
            Expiring::Authority => ("The CA", AUTHORITY_NOTICE),
            Expiring::RevocationList => ("The revocation list of", NOTICE),
            Expiring::ServerCertificate => ("This server,", NOTICE),
        };
        own.push(expiry(format!("{what} “{}”", each.name), each.time, notice));
    }
    own
}

fn add_nodes(server: &Server, certificates: &mut Certificates) -> Result<()> {
    let own_name = server.settings.get(keys::CERTNAME);
    for status in server.authority().statuses()? {
        match (status.state, &status.certificate) {
            (State::Requested, _) => certificates.waiting.push(signing_request(status)?),
            (State::Signed, Some(certificate)) if status.name != own_name.as_str() => {
                let end = certificate.not_after;
                certificates.signed.push(expiry(status.name, end, NOTICE));
            }
            _ => {}
        }
    }
    certificates.signed.sort_by_key(|expiry| expiry.end);
    Ok(())
}

fn signing_request(status: Status) -> Result<SigningRequest> {
    let own_name = format!("DNS:{}", status.name);
    let mut claims: Vec<_> = status.alt_names.iter().map(AltName::to_string).collect();
    claims.retain(|name| *name != own_name);
    claims.extend(
        status
            .rights
            .iter()
            .map(|(name, value)| format!("{name} = {value}")),
    );
    Ok(SigningRequest {
        fingerprint: fingerprint("SHA256", &status.der)?.to_string(),
        name: status.name,
        claims,
    })
}
