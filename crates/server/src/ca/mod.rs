//! The certificate authority, on Puppet Server's files. The server and `bunraku ca` may both use
//! them at once.
//!
//! This file takes requests and signs them, within `policy` and with the help of `autosign`.
//! `lists` revokes, `setup` makes keys, and `status` describes what is there. `import`, `renewal`,
//! `prune` and `migrate` are the rare events of a CA's life, and `own` keeps the server's own
//! certificate fit for use.

mod autosign;
mod files;
mod import;
#[cfg(test)]
mod life_tests;
mod lists;
mod migrate;
mod own;
mod policy;
mod prune;
mod renewal;
mod setup;
mod status;
#[cfg(test)]
mod tests;

use std::time::Duration;

use bunraku_base::{Diagnostic, Level, Log, Result, Source, bail, error};
use bunraku_pki::{Certificate, Claims, Issuer, PrivateKey, Request, Role, oid};
use bunraku_settings::{Settings, keys};
use jiff::Timestamp;

use self::files::{Files, Writer};
pub use self::import::Import;
pub use self::prune::{Prune, Pruned};
pub use self::setup::{Generate, IdentityFiles};
pub use self::status::{State, Status, time_text};

/// A new certificate is valid from this long ago, for nodes whose clocks are behind.
const BACKDATING: Duration = Duration::from_secs(86_400);
/// How long before its end a list or the server's certificate is signed again. Agents look for a
/// new list daily, but some are off for weeks.
const RENEWAL_MARGIN: Duration = Duration::from_secs(90 * 86_400);
/// Anyone may send a request, so their number must not fill the disk.
const WAITING_LIMIT: usize = 10_000;

pub struct Authority<'a> {
    settings: &'a Settings,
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
    pub fn new(settings: &'a Settings, log: &'a dyn Log) -> Self {
        Self {
            settings,
            log,
            files: Files(settings),
        }
    }

    pub fn exists(&self) -> bool {
        // One that cannot be read exists too.
        [keys::CACERT, keys::CAKEY]
            .into_iter()
            .all(|file| self.settings.get(file).try_exists().unwrap_or(true))
    }

    /// Fails unless the CA exists.
    pub fn require(self) -> Result<Self> {
        if !self.exists() {
            let error = error!(
                "there is no CA in {}",
                self.settings.get(keys::CADIR).display()
            );
            return Err(
                error.hint("run this on the CA, with its --confdir; 'ca setup' makes a new one")
            );
        }
        Ok(self)
    }

    /// Only a CA that `ca setup` made has its root's key.
    fn root_key_file(&self) -> std::path::PathBuf {
        self.settings.get(keys::CADIR).join("root_key.pem")
    }

    pub fn authorities(&self) -> Result<Vec<Certificate>> {
        Source::read_with(&self.settings.get(keys::CACERT), Certificate::all_from_pem)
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
                self.settings.get(keys::CACERT).display(),
                key_file.display()
            )
        })?;
        let issuer = Issuer::new(&own, key)?;
        Ok((own, issuer))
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
        let claims = policy::claims_of(name, &request).map_err(Refusal::Conflict)?;
        self.check_is_free(name)?;
        // The policy program may be slow, so it runs before the lock is taken.
        let is_approved = autosign::approves(self.settings, name, &request, self.log)?;
        let writer = self.files.writer()?;
        self.check_is_free(name)?;
        let objection = policy::check_claims(self.settings, &claims).err();
        if is_approved && objection.is_none() {
            self.issue(&writer, &claims, self.ttl_for(&claims))?;
            return Ok(());
        }
        if self.files.names(keys::CSRDIR)?.len() >= WAITING_LIMIT {
            return Err(Refusal::Failure(error!(
                "the CA has the limit of {WAITING_LIMIT} requests waiting"
            )));
        }
        writer.save_request(name, &request)?;
        self.log
            .say(Level::Notice, format_args!("{name} asks for a certificate"));
        match objection {
            // It was to be signed at once, so its sender hears why it was not.
            Some(reason) if is_approved => {
                self.log.warn(reason.clone());
                Err(Refusal::Conflict(reason))
            }
            _ => Ok(()),
        }
    }

    /// Fails if the name is taken.
    fn check_is_free(&self, name: &str) -> Result<(), Refusal> {
        let held = match (self.files.certificate(name)?, self.files.request(name)?) {
            _ if self.settings.get(keys::ALLOW_DUPLICATE_CERTS) => return Ok(()),
            (None, None) => return Ok(()),
            (Some(_), _) => "a certificate",
            (None, Some(_)) => "a waiting request",
        };
        let error = error!("the CA has {held} for {name} already");
        let cure = if self.is_own_name(name) {
            "that is the server's own name: give a node another certname, or the server more names \
             with dns_alt_names and a restart"
                .into()
        } else {
            format!("to start again, run 'bunraku ca clean --certname {name}' there")
        };
        Err(Refusal::Conflict(error.hint(cure)))
    }

    fn ttl_for(&self, claims: &Claims) -> Duration {
        let renews = self.settings.get(keys::ALLOW_AUTO_RENEWAL)
            && claims
                .attributes
                .iter()
                .any(|dotted| dotted == oid::AUTO_RENEW);
        self.settings.get(if renews {
            keys::AUTO_RENEWAL_CERT_TTL
        } else {
            keys::CA_TTL
        })
    }

    /// Signs the request that waits under `name`.
    pub fn sign(&self, name: &str, ttl: Option<Duration>) -> Result<(), Refusal> {
        let writer = self.files.writer()?;
        let Some(request) = self.files.request(name)? else {
            return Err(match self.files.certificate(name)? {
                Some(_) => Refusal::Conflict(error!(
                    "{name} has a certificate, and no request that waits"
                )),
                None => unknown(name),
            });
        };
        let claims = policy::claims_of(name, &request).map_err(Refusal::Conflict)?;
        policy::check_claims(self.settings, &claims).map_err(Refusal::Conflict)?;
        self.issue(
            &writer,
            &claims,
            ttl.unwrap_or_else(|| self.ttl_for(&claims)),
        )?;
        Ok(())
    }

    /// A new certificate with the same names and rights, for the holder of the current one.
    pub fn renew(&self, presented: &Certificate) -> Result<Certificate, Refusal> {
        let writer = self.files.writer()?;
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
            &writer,
            &claims,
            self.settings.get(keys::AUTO_RENEWAL_CERT_TTL),
        )?)
    }

    /// The order of the writes matters: a crash at any moment wastes a serial number at worst, and
    /// whatever was issued is in the inventory, so it can be revoked.
    fn issue(&self, writer: &Writer<'_>, claims: &Claims, ttl: Duration) -> Result<Certificate> {
        if ttl.is_zero() {
            bail!("a certificate must last longer than no time");
        }
        let (own, issuer) = self.signer(&self.settings.get(keys::CAKEY))?;
        if own.has_expired() {
            let error = error!("the CA expired on {}", own.not_after);
            return Err(error.hint("'bunraku ca renew' extends it"));
        }
        own.check_dates()?;
        let serial = writer.take_serial()?;
        let certificate = issuer.certify(claims, Role::Node, serial, validity(ttl))?;
        writer.add_to_inventory(serial, &certificate)?;
        writer.save_certificate(&certificate)?;
        writer.remove(keys::CSRDIR, &claims.name)?;
        self.log.say(
            Level::Notice,
            format_args!("Signed a certificate for {}", claims.name),
        );
        Ok(certificate)
    }

    /// Forgets a name, without revoking anything.
    pub fn delete(&self, name: &str) -> Result<(), Refusal> {
        let writer = self.files.writer()?;
        let had_request = writer.remove(keys::CSRDIR, name)?;
        let had_certificate = writer.remove(keys::SIGNEDDIR, name)?;
        if !had_request && !had_certificate {
            return Err(unknown(name));
        }
        self.log
            .say(Level::Notice, format_args!("Removed the files of {name}"));
        Ok(())
    }

    /// Says whether there was one.
    pub fn delete_request(&self, name: &str) -> Result<bool> {
        self.files.writer()?.remove(keys::CSRDIR, name)
    }

    /// Forgets a certificate, without revoking it. Says whether there was one.
    pub fn delete_certificate(&self, name: &str) -> Result<bool> {
        let writer = self.files.writer()?;
        // A request that the certificate has answered would seem to wait again.
        if self.files.request(name)?.is_none() {
            writer.remove(keys::CSRDIR, name)?;
        }
        writer.remove(keys::SIGNEDDIR, name)
    }

    /// Revokes and forgets a name. Says whether there was a certificate to revoke. The server's own
    /// name is not forgotten, since revoking gives it a new certificate.
    pub fn clean(&self, name: &str) -> Result<bool, Refusal> {
        let was_signed = match self.revoke(name) {
            Ok(()) => true,
            Err(Refusal::Conflict(_)) => false,
            Err(other) => return Err(other),
        };
        if was_signed && self.is_own_name(name) {
            return Ok(true);
        }
        match self.delete(name) {
            // Only the inventory knew it.
            Err(Refusal::Unknown(_)) if was_signed => Ok(true),
            outcome => outcome.map(|()| was_signed),
        }
    }
}
