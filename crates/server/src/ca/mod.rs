//! The certificate authority, on Puppet Server's files. The server and `bunraku ca` may both use them at once.

mod autosign;
mod files;
mod lists;
mod policy;
mod setup;
mod status;
#[cfg(test)]
mod tests;

use std::time::Duration;

use bunraku_agent::Settings;
use bunraku_base::{Diagnostic, Level, Log, Result, Source, bail, error};
use bunraku_pki::{Certificate, Claims, Issuer, PrivateKey, Request, Role, oid};
use jiff::Timestamp;

use self::files::{Files, Turn};
pub use self::setup::Generate;
pub use self::status::{State, Status, time_text};

/// A new certificate is valid from this long ago, for nodes whose clocks are behind.
const BACKDATING: Duration = Duration::from_secs(86_400);
/// Anyone may send a request, so their number must not fill the disk.
const WAITING_LIMIT: usize = 10_000;

pub struct Authority<'a> {
    settings: &'a dyn Settings,
    log: &'a dyn Log,
    files: Files<'a>,
}

/// Why the CA did not do as it was asked.
#[derive(Debug)]
pub enum Refusal {
    /// It knows no such name.
    Unknown(Diagnostic),
    /// The name is in another state, or the request is one that it may not grant.
    Conflict(Diagnostic),
    Failure(Diagnostic),
}

impl From<Diagnostic> for Refusal {
    fn from(failure: Diagnostic) -> Self {
        Self::Failure(failure)
    }
}

impl From<Refusal> for Diagnostic {
    fn from(refusal: Refusal) -> Self {
        let (Refusal::Unknown(reason) | Refusal::Conflict(reason) | Refusal::Failure(reason)) =
            refusal;
        reason
    }
}

fn validity(ttl: Duration) -> std::ops::Range<Timestamp> {
    let now = Timestamp::now();
    now.checked_sub(BACKDATING).unwrap_or(now)..now.checked_add(ttl).unwrap_or(Timestamp::MAX)
}

fn unknown(name: &str) -> Refusal {
    Refusal::Unknown(error!(
        "the CA has no certificate and no request for '{}'",
        name.escape_debug()
    ))
}

impl<'a> Authority<'a> {
    pub fn new(settings: &'a dyn Settings, log: &'a dyn Log) -> Self {
        Self {
            settings,
            log,
            files: Files(settings),
        }
    }

    pub fn exists(&self) -> bool {
        // One that cannot be read exists too.
        ["cacert", "cakey"]
            .iter()
            .all(|file| self.settings.path(file).try_exists().unwrap_or(true))
    }

    pub fn require(self) -> Result<Self> {
        let error = || error!("there is no CA in {}", self.settings.text("cadir"));
        if self.exists() {
            Ok(self)
        } else {
            Err(error().hint("run this on the CA, with its --confdir; 'ca setup' makes a new one"))
        }
    }

    pub fn authorities(&self) -> Result<Vec<Certificate>> {
        Source::read_with(&self.settings.path("cacert"), Certificate::all_from_pem)
    }

    /// The certificate of the bundle that a key signs for.
    fn signer(&self, key_file: &std::path::Path) -> Result<(Certificate, Issuer)> {
        let key = Source::read_with(key_file, PrivateKey::from_pem)?;
        let own = self
            .authorities()?
            .into_iter()
            .find(|certificate| certificate.belongs_to(&key));
        let own = own.ok_or_else(|| {
            error!(
                "no certificate of {} belongs to {}",
                self.settings.text("cacert"),
                key_file.display()
            )
        })?;
        Issuer::new(&own, key).map(|issuer| (own, issuer))
    }

    pub fn certificate(&self, name: &str) -> Result<Option<Certificate>> {
        self.files.certificate(name)
    }

    pub fn request(&self, name: &str) -> Result<Option<Request>> {
        self.files.request(name)
    }

    /// Keeps a node's request, and signs it if autosigning says so.
    pub fn submit(&self, name: &str, pem: &str) -> Result<(), Refusal> {
        let request = Request::from_pem(pem).map_err(Refusal::Conflict)?;
        let claims = request
            .claims()
            .and_then(|claims| policy::check_name(name, &claims).map(|()| claims));
        let claims = claims.map_err(Refusal::Conflict)?;
        self.check_is_free(name)?;
        let is_approved = autosign::approves(self.settings, name, &request, self.log)?;
        let verdict = is_approved.then(|| policy::check_claims(self.settings, &claims));
        let turn = self.files.take_turn()?;
        self.check_is_free(name)?;
        if let Some(Ok(())) = verdict {
            return Ok(self
                .issue(&turn, &claims, self.ttl_for(&claims))
                .map(drop)?);
        }
        if self.files.names("csrdir")?.len() >= WAITING_LIMIT {
            return Err(Refusal::Failure(error!(
                "the CA has the limit of {WAITING_LIMIT} requests waiting"
            )));
        }
        turn.save_request(name, &request)?;
        self.log
            .say(Level::Notice, format_args!("{name} asks for a certificate"));
        verdict
            .transpose()
            .map(drop)
            .inspect_err(|reason| self.log.warn(reason.clone()))
            .map_err(Refusal::Conflict)
    }

    fn check_is_free(&self, name: &str) -> Result<(), Refusal> {
        let held = match (self.files.certificate(name)?, self.files.request(name)?) {
            _ if self.settings.flag("allow_duplicate_certs") => return Ok(()),
            (None, None) => return Ok(()),
            (Some(_), _) => "a certificate",
            (None, Some(_)) => "a waiting request",
        };
        let error = error!("the CA has {held} for {name} already");
        Err(Refusal::Conflict(error.hint(format!(
            "to start again, run 'bunraku ca clean --certname {name}' there"
        ))))
    }

    fn ttl_for(&self, claims: &Claims) -> Duration {
        let renews = self.settings.flag("allow_auto_renewal")
            && claims
                .attributes
                .iter()
                .any(|dotted| dotted == oid::AUTO_RENEW);
        self.settings.duration(if renews {
            "auto_renewal_cert_ttl"
        } else {
            "ca_ttl"
        })
    }

    /// Signs the request that waits under `name`.
    pub fn sign(&self, name: &str, ttl: Option<Duration>) -> Result<(), Refusal> {
        let turn = self.files.take_turn()?;
        let Some(request) = self.files.request(name)? else {
            let signed = self
                .files
                .certificate(name)?
                .map(|_| error!("{name} has a certificate, and no request that waits"));
            return Err(signed.map_or_else(|| unknown(name), Refusal::Conflict));
        };
        let checked = request.claims().and_then(|claims| {
            policy::check_name(name, &claims)
                .and_then(|()| policy::check_claims(self.settings, &claims))
                .map(|()| claims)
        });
        let claims = checked.map_err(Refusal::Conflict)?;
        Ok(self
            .issue(&turn, &claims, ttl.unwrap_or_else(|| self.ttl_for(&claims)))
            .map(drop)?)
    }

    /// A new certificate with the same names and rights, for the holder of the current one.
    pub fn renew(&self, presented: &Certificate) -> Result<Certificate, Refusal> {
        let turn = self.files.take_turn()?;
        let name = &presented.name;
        let current = self.files.certificate(name)?.ok_or_else(|| unknown(name))?;
        let claims = current.claims()?;
        // The list is read again, as a revocation may have come since the handshake.
        if claims.public_key != presented.claims()?.public_key
            || self.revoked_serials()?.contains(&current.serial)
        {
            return Err(Refusal::Conflict(error!(
                "this is no longer the certificate of {name}"
            )));
        }
        Ok(self.issue(
            &turn,
            &claims,
            self.settings.duration("auto_renewal_cert_ttl"),
        )?)
    }

    /// In this order, an end at any moment wastes a serial number at worst, and all that was issued can be revoked.
    fn issue(&self, turn: &Turn<'_>, claims: &Claims, ttl: Duration) -> Result<Certificate> {
        if ttl.is_zero() {
            bail!("a certificate must last longer than no time");
        }
        let (own, issuer) = self.signer(&self.settings.path("cakey"))?;
        own.check_dates()?;
        let serial = turn.take_serial()?;
        let certificate = issuer.certify(claims, Role::Node, serial, validity(ttl))?;
        turn.add_to_inventory(serial, &certificate)?;
        turn.save_certificate(&certificate)?;
        turn.remove("csrdir", &claims.name)?;
        self.log.say(
            Level::Notice,
            format_args!("Signed a certificate for {}", claims.name),
        );
        Ok(certificate)
    }

    /// Forgets a name, without revoking anything.
    pub fn delete(&self, name: &str) -> Result<(), Refusal> {
        let turn = self.files.take_turn()?;
        if !(turn.remove("csrdir", name)? | turn.remove("signeddir", name)?) {
            return Err(unknown(name));
        }
        self.log
            .say(Level::Notice, format_args!("Removed the files of {name}"));
        Ok(())
    }

    /// Says whether there was one.
    pub fn delete_request(&self, name: &str) -> Result<bool> {
        self.files.take_turn()?.remove("csrdir", name)
    }

    /// Revokes and forgets a name. Says whether there was a certificate to revoke.
    pub fn clean(&self, name: &str) -> Result<bool, Refusal> {
        let was_signed = match self.revoke(name) {
            Err(Refusal::Conflict(_)) => false,
            other => other.map(|()| true)?,
        };
        self.delete(name).map(|()| was_signed)
    }
}
