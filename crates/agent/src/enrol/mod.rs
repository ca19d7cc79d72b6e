//! From nothing to a signed certificate, and from there to a renewed one.

mod authority;
mod details;
mod ssl_dir;

use std::time::{Duration, Instant};

use bunraku_base::{Level, Log, Record, Result, bail, error};
use bunraku_pki::{Certificate, Identity, KeyKind, PrivateKey, Trust, fingerprint};
use bunraku_system::{LockAttempt, PidLock};

pub use ssl_dir::SslDir;
pub(crate) use ssl_dir::remove;

use crate::http::Request;
use crate::{Client, Servers, Service, Settings};

const PEM: &str = "text/plain";

pub struct Enrolment<'a> {
    pub settings: &'a dyn Settings,
    pub log: &'a dyn Log,
}

fn request(servers: &Servers<'_>, method: &'static str, path: &str) -> Result<Request<'static>> {
    Ok(Request::new(
        method,
        servers
            .address(Service::Ca)?
            .url(&format!("/puppet-ca/v1/{path}"), &[]),
        PEM,
    ))
}

impl<'a> Enrolment<'a> {
    fn ssl(&self) -> SslDir<'a> {
        SslDir(self.settings)
    }

    /// Tries every `pause` until `maxwaitforcert` is over; without a pause, once.
    pub fn complete(&self, pause: Duration) -> Result<(Trust, Identity)> {
        let start = Instant::now();
        loop {
            match self.attempt() {
                Err(error)
                    if !pause.is_zero()
                        && start.elapsed() < self.settings.duration("maxwaitforcert") =>
                {
                    self.log.write(Record::new(Level::Warning, error));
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
            // The CA refuses a name that it knows already, and may have the certificate all the same.
            let submitted = self.submit(&trust, &key);
            let identity = self
                .download(&trust, key)
                .map_err(|error| match submitted {
                    Err(refusal) => error.hint(format!("the request was not taken: {refusal}")),
                    Ok(()) => error,
                })?;
            return Ok((trust, identity));
        };
        let identity = Identity { certificate, key };
        trust.verify(&identity)?;
        let renewed = self.renew(&trust, &identity).unwrap_or_else(|cause| {
            self.log.warn(cause.context("cannot renew the certificate"));
            None
        });
        Ok((trust, renewed.unwrap_or(identity)))
    }

    /// Another process holds it for one attempt at most, so a short wait is enough.
    fn lock(&self) -> Result<PidLock> {
        let path = self.settings.path("ssl_lockfile");
        let start = Instant::now();
        loop {
            match PidLock::take(&path)? {
                LockAttempt::Taken(lock) => return Ok(lock),
                LockAttempt::HeldBy(other)
                    if start.elapsed() >= self.settings.duration("maxwaitforlock") =>
                {
                    bail!(
                        "process {other} is enrolling this node, and holds {}",
                        path.display()
                    )
                }
                LockAttempt::HeldBy(_) => std::thread::sleep(Duration::from_millis(100)),
            }
        }
    }

    /// The node's key, made if it has none.
    pub fn key(&self) -> Result<PrivateKey> {
        if let Some(key) = self.ssl().key()? {
            return Ok(key);
        }
        let curve = self.settings.text("named_curve");
        let kind = KeyKind::named(
            &self.settings.text("key_type"),
            &self.settings.text("keylength"),
            &curve,
        );
        self.log.say(
            Level::Info,
            format_args!(
                "Making a private key for {}",
                self.settings.text("certname")
            ),
        );
        let text = PrivateKey::generate(kind)?;
        self.ssl().write("hostprivkey", &text)?;
        PrivateKey::from_pem(&text)
    }

    /// Makes a request and saves it.
    pub fn generate_request(&self, key: &PrivateKey) -> Result<bunraku_pki::Request> {
        let made = bunraku_pki::Request::new(&details::of(self.settings)?, key)?;
        self.ssl().write("hostcsr", &made.to_pem()).map(|()| made)
    }

    pub fn submit(&self, trust: &Trust, key: &PrivateKey) -> Result<()> {
        let made = bunraku_pki::Request::new(&details::of(self.settings)?, key)?;
        let servers = self.anonymous(trust)?;
        let text = made.to_pem();
        let path = format!("certificate_request/{}", self.settings.text("certname"));
        servers
            .client
            .send(request(&servers, "PUT", &path)?.with_body(PEM, text.as_bytes()))?
            .success()?;
        self.log.say(
            Level::Info,
            format_args!(
                "Sent a request with the SHA256 {}",
                fingerprint("SHA256", &made.der)?
            ),
        );
        self.ssl().write("hostcsr", &text)
    }

    pub fn download(&self, trust: &Trust, key: PrivateKey) -> Result<Identity> {
        let servers = self.anonymous(trust)?;
        let name = self.settings.text("certname");
        let Some(mut found) = servers
            .client
            .send(request(&servers, "GET", &format!("certificate/{name}"))?)?
            .found()?
        else {
            let error = error!("the CA has not signed a certificate for {name} yet");
            return Err(error
                .hint(format!("on the CA, run 'bunraku ca sign --certname {name}', or the same with 'puppetserver'")));
        };
        let identity = self.accept(&found.text()?, trust, key)?;
        self.log.say(
            Level::Info,
            format_args!("Downloaded the certificate of {name}"),
        );
        remove(&self.settings.path("hostcsr")).map(|_| identity)
    }

    fn accept(&self, text: &str, trust: &Trust, key: PrivateKey) -> Result<Identity> {
        let identity = Identity {
            certificate: Certificate::from_pem(text)?,
            key,
        };
        trust.verify(&identity)?;
        self.ssl().write("hostcert", text).map(|()| identity)
    }

    /// None if it is not due, or the CA does not renew.
    fn renew(&self, trust: &Trust, identity: &Identity) -> Result<Option<Identity>> {
        let expiry = identity.certificate.not_after;
        let left = expiry.duration_since(jiff::Timestamp::now()).unsigned_abs();
        if self
            .settings
            .limit("hostcert_renewal_interval")
            .is_none_or(|interval| left > interval)
        {
            return Ok(None);
        }
        let servers = Servers::new(Client::identified(
            self.settings,
            self.log,
            trust,
            identity,
        )?);
        match servers
            .client
            .send(request(&servers, "POST", "certificate_renewal")?.with_body(PEM, &[]))?
            .found()?
        {
            Some(mut found) => self
                .accept(&found.text()?, trust, identity.key.clone())
                .map(Some),
            None => {
                self.log.say(
                    Level::Info,
                    format_args!("The certificate expires on {expiry}, and the CA does not renew"),
                );
                Ok(None)
            }
        }
    }

    /// Fails if the CA runs here and still holds the certificate, which it needs itself.
    pub fn check_may_clean(&self) -> Result<()> {
        let name = self.settings.text("certname");
        if name != self.settings.text("ca_server") {
            return Ok(());
        }
        let servers = self.anonymous(&self.trust()?)?;
        match servers
            .client
            .send(request(&servers, "GET", &format!("certificate/{name}"))?)?
            .found()?
        {
            Some(_) => bail!("{name} is the CA's own certificate: clean it on the CA first"),
            None => Ok(()),
        }
    }
}
