//! From nothing to a signed certificate, and from there to a renewed one. An agent enrols, and so
//! does a server that is not the CA.
//!
//! [`Enrolment`] talks to the CA: `authority` gets the CA's own certificates and revocation lists,
//! and this file the node's certificate. [`SslDir`] keeps them all on the disk.

mod authority;
mod details;
mod ssl_dir;

use std::time::{Duration, Instant};

use bunraku_base::{Level, Log, Result, Str, bail, error};
use bunraku_http::{Client, Request, Response, Servers, Service};
use bunraku_pki::{Certificate, Identity, KeyKind, PrivateKey, Trust, fingerprint};
use bunraku_settings::{Settings, keys};
use bunraku_system::{LockAttempt, PidLock, remove_if_present};
use jiff::Timestamp;

pub use details::oid_mapping;
pub use ssl_dir::SslDir;

const PEM: &str = "text/plain";
const LOCK_PAUSE: Duration = Duration::from_millis(100);

pub struct Enrolment<'a> {
    pub settings: &'a Settings,
    pub log: &'a dyn Log,
}

/// A new private key in PEM, of the kind that the settings name.
pub fn generate_key(settings: &Settings) -> Result<String> {
    let curve = settings.get(keys::NAMED_CURVE);
    let kind = if settings.get(keys::KEY_TYPE) == "ec" {
        KeyKind::Elliptic { curve: &curve }
    } else {
        KeyKind::Rsa {
            bits: settings.get(keys::KEYLENGTH).try_into().unwrap_or(0),
        }
    };
    PrivateKey::generate(kind)
}

/// The address of `path` in the CA's API.
fn ca_url(servers: &Servers<'_>, path: &str) -> Result<String> {
    Ok(servers
        .address(Service::Ca)?
        .url(&format!("/puppet-ca/v1/{path}"), &[]))
}

fn get(servers: &Servers<'_>, path: &str) -> Result<Response> {
    servers
        .client
        .send(Request::get(ca_url(servers, path)?, PEM))
}

fn put(servers: &Servers<'_>, path: &str, body: &[u8]) -> Result<Response> {
    let request = Request::put(ca_url(servers, path)?, PEM).with_body(PEM, body);
    servers.client.send(request)
}

impl<'a> Enrolment<'a> {
    fn ssl(&self) -> SslDir<'a> {
        SslDir(self.settings)
    }

    fn certname(&self) -> Str {
        self.settings.get(keys::CERTNAME)
    }

    /// Does whatever is still to do. It tries every `pause` until `maxwaitforcert` is over; with a
    /// pause of zero, once.
    pub fn complete(&self, pause: Duration) -> Result<(Trust, Identity)> {
        let start = Instant::now();
        let may_wait =
            || !pause.is_zero() && start.elapsed() < self.settings.get(keys::MAXWAITFORCERT);
        loop {
            match self.attempt() {
                Err(error) if may_wait() => {
                    self.log.warn(error);
                    self.log
                        .say(Level::Notice, format_args!("Trying again in {pause:?}"));
                    std::thread::sleep(pause);
                }
                outcome => return outcome,
            }
        }
    }

    fn attempt(&self) -> Result<(Trust, Identity)> {
        let _lock = self.lock()?;
        let trust = self.trust()?;
        let key = self.key()?;
        let Some(certificate) = self.ssl().certificate()? else {
            let identity = self.request_certificate(&trust, key)?;
            return Ok((trust, identity));
        };
        let mut identity = Identity { certificate, key };
        trust.verify(&identity)?;
        match self.renew(&trust, &identity) {
            Ok(Some(renewed)) => identity = renewed,
            Ok(None) => {}
            Err(cause) => self.log.warn(cause.context("cannot renew the certificate")),
        }
        Ok((trust, identity))
    }

    fn request_certificate(&self, trust: &Trust, key: PrivateKey) -> Result<Identity> {
        // The CA refuses a name that it knows already, and may have the certificate all the same.
        let submitted = self.submit(trust, &key);
        self.download(trust, key).map_err(|error| match submitted {
            Err(refusal) => error.hint(format!("the request was not taken: {refusal}")),
            Ok(()) => error,
        })
    }

    /// Another process holds it for one attempt at most, so a short wait is enough.
    fn lock(&self) -> Result<PidLock> {
        let path = self.settings.get(keys::SSL_LOCKFILE);
        let start = Instant::now();
        loop {
            let holder = match PidLock::take(&path)? {
                LockAttempt::Taken(lock) => return Ok(lock),
                LockAttempt::HeldBy(holder) => holder,
            };
            if start.elapsed() >= self.settings.get(keys::MAXWAITFORLOCK) {
                bail!(
                    "process {holder} is enrolling this node, and holds {}",
                    path.display()
                );
            }
            std::thread::sleep(LOCK_PAUSE);
        }
    }

    /// The node's key, made if it has none.
    pub fn key(&self) -> Result<PrivateKey> {
        if let Some(key) = self.ssl().key()? {
            return Ok(key);
        }
        self.log.say(
            Level::Info,
            format_args!("Making a private key for {}", self.certname()),
        );
        let pem = generate_key(self.settings)?;
        self.ssl().write_key(&pem)?;
        PrivateKey::from_pem(&pem)
    }

    fn new_request(&self, key: &PrivateKey) -> Result<bunraku_pki::Request> {
        bunraku_pki::Request::new(&details::of(self.settings)?, key)
    }

    /// Makes a request and saves it, without sending it.
    pub fn generate_request(&self, key: &PrivateKey) -> Result<()> {
        self.ssl()
            .write(keys::HOSTCSR, &self.new_request(key)?.to_pem())
    }

    /// Makes a request, sends it and saves it.
    pub fn submit(&self, trust: &Trust, key: &PrivateKey) -> Result<()> {
        let request = self.new_request(key)?;
        let pem = request.to_pem();
        let path = format!("certificate_request/{}", self.certname());
        put(&self.anonymous(trust)?, &path, pem.as_bytes())?.success()?;
        let digest = fingerprint("SHA256", &request.der)?;
        self.log.say(
            Level::Info,
            format_args!("Sent a request with the SHA256 {digest}"),
        );
        self.ssl().write(keys::HOSTCSR, &pem)
    }

    pub fn download(&self, trust: &Trust, key: PrivateKey) -> Result<Identity> {
        let name = self.certname();
        let Some(signed) = self.ask_for_certificate(trust)? else {
            let cure = format!(
                "on the CA, run 'bunraku ca sign --certname {name}', or the same with 'puppetserver'"
            );
            return Err(error!("the CA has not signed a certificate for {name} yet").hint(cure));
        };
        let identity = self.accept(&signed.text()?, trust, key)?;
        self.log.say(
            Level::Info,
            format_args!("Downloaded the certificate of {name}"),
        );
        remove_if_present(&self.settings.get(keys::HOSTCSR))?;
        Ok(identity)
    }

    fn ask_for_certificate(&self, trust: &Trust) -> Result<Option<Response>> {
        let path = format!("certificate/{}", self.certname());
        get(&self.anonymous(trust)?, &path)?.found()
    }

    /// Saves a certificate from the CA, once it has proved to be this node's and sound.
    fn accept(&self, pem: &str, trust: &Trust, key: PrivateKey) -> Result<Identity> {
        let identity = Identity {
            certificate: Certificate::from_pem(pem)?,
            key,
        };
        trust.verify(&identity)?;
        self.ssl().write(keys::HOSTCERT, pem)?;
        Ok(identity)
    }

    /// `None` if it is not due, or the CA does not renew.
    fn renew(&self, trust: &Trust, identity: &Identity) -> Result<Option<Identity>> {
        let expiry = identity.certificate.not_after;
        let time_left = expiry.duration_since(Timestamp::now()).unsigned_abs();
        let interval = self.settings.limit(keys::HOSTCERT_RENEWAL_INTERVAL);
        if interval.is_none_or(|interval| time_left > interval) {
            return Ok(None);
        }
        let servers = Servers::new(Client::identified(
            self.settings,
            self.log,
            trust,
            identity,
        )?);
        let request =
            Request::post(ca_url(&servers, "certificate_renewal")?, PEM).with_body(PEM, &[]);
        let Some(renewed) = servers.client.send(request)?.found()? else {
            self.log.say(
                Level::Info,
                format_args!("The certificate expires on {expiry}, and the CA does not renew"),
            );
            return Ok(None);
        };
        self.accept(&renewed.text()?, trust, identity.key.clone())
            .map(Some)
    }

    /// Fails if the CA runs here and still holds the certificate, which it needs itself.
    pub fn check_may_clean(&self) -> Result<()> {
        let name = self.certname();
        if name == self.settings.get(keys::CA_SERVER)
            && self.ask_for_certificate(&self.trust()?)?.is_some()
        {
            bail!("{name} is the CA's own certificate: clean it on the CA first");
        }
        Ok(())
    }
}
