//! The server's certificate, and whom it trusts. A change to those files holds from the next
//! request on.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Level, Log, Result, Source, bail, error};
use bunraku_enrolment::{Enrolment, SslDir};
use bunraku_pki::{
    Certificate, ClientAuth, PrivateKey, Revocation, RevocationList, ServerTls, TlsPolicy, Trust,
};
use bunraku_settings::{Settings, keys};
use bunraku_system::Stamp;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::ca::Authority;

const ENROLMENT_PAUSE: Duration = Duration::from_secs(5);

pub(crate) struct Identity {
    /// Whether this server is the CA.
    pub is_authority: bool,
    files: Files,
    revocation: Revocation,
    policy: TlsPolicy,
    current: Mutex<Current>,
}

struct Files {
    bundle: PathBuf,
    lists: PathBuf,
    certificate: PathBuf,
    key: PathBuf,
}

type Stamps = [Option<Stamp>; 4];

/// What was read, and the state of the files then.
struct Current {
    stamps: Stamps,
    credentials: Arc<Credentials>,
}

pub(crate) struct Credentials {
    pub trust: Trust,
    pub certificate: Certificate,
    /// Whether a list of `trust` names that certificate.
    pub is_revoked: bool,
    pub tls: ServerTls,
}

/// The end of something without which no agent can run.
pub(crate) struct Expiry<'a> {
    pub of: Expiring,
    pub name: &'a str,
    pub time: Timestamp,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Expiring {
    Authority,
    RevocationList,
    ServerCertificate,
}

pub(crate) fn tls_policy(settings: &Settings) -> Result<TlsPolicy> {
    let policy = TlsPolicy {
        client_auth: match settings.get(keys::LISTEN_CLIENT_AUTH).as_str() {
            "need" => ClientAuth::Need,
            "none" => ClientAuth::None,
            _ => ClientAuth::Want,
        },
        protocols: settings.get(keys::LISTEN_PROTOCOLS),
        ciphers: settings.get(keys::LISTEN_CIPHERS),
    };
    policy.check().map_err(|error| {
        error.context("listen_protocols and listen_ciphers").hint(
            "allow one such as TLS_AES_256_GCM_SHA384, in those settings or in \
             webserver.ssl-protocols and cipher-suites of Puppet Server's conf.d",
        )
    })?;
    Ok(policy)
}

impl Identity {
    pub fn establish(settings: &Settings, log: &dyn Log) -> Result<Self> {
        let policy = tls_policy(settings)?;
        let authority = Authority::new(settings, log);
        if !authority.exists() && !settings.name_another_authority() {
            let hint = "if another server is the CA, name it with the setting ca_server";
            authority.set_up(None).map_err(|error| error.hint(hint))?;
        }
        let is_authority = authority.exists();
        if is_authority {
            authority.equip_server()?;
            authority.renew_lists(Timestamp::now())?;
            // On a full disk, the old certificate may still serve.
            let renewed = authority.keep_own_valid(Timestamp::now());
            if let Err(error) = renewed.and_then(|()| authority.follow_alt_names()) {
                log.warn(error.context("cannot issue the server's certificate again"));
            }
        } else {
            let other = settings.get(keys::CA_SERVER);
            log.say(
                Level::Notice,
                format_args!("The CA is {other}; if that is this machine, run 'ca setup' first"),
            );
            let pause = settings.get(keys::WAITFORCERT).min(ENROLMENT_PAUSE);
            Enrolment { settings, log }.complete(pause)?;
        }
        let files = Files {
            bundle: settings.get(if is_authority {
                keys::CACERT
            } else {
                keys::LOCALCACERT
            }),
            lists: settings.get(if is_authority {
                keys::CACRL
            } else {
                keys::HOSTCRL
            }),
            certificate: settings.get(keys::HOSTCERT),
            key: settings.get(keys::HOSTPRIVKEY),
        };
        let revocation = match SslDir(settings).revocation() {
            // That is meant for the agent on this machine. A server always refuses revoked nodes.
            Revocation::Off => Revocation::Leaf,
            chosen => chosen,
        };
        let current = Mutex::new(Current {
            stamps: files.stamps(),
            credentials: Arc::new(files.read(revocation, &policy)?),
        });
        Ok(Self {
            is_authority,
            files,
            revocation,
            policy,
            current,
        })
    }

    /// If the files have changed and can't be used, what was read before stays.
    pub fn current(&self, log: &dyn Log) -> Arc<Credentials> {
        let mut current = self.current.lock();
        let stamps = self.files.stamps();
        if current.stamps != stamps {
            match self.files.read(self.revocation, &self.policy) {
                Ok(fresh) => {
                    *current = Current {
                        stamps,
                        credentials: Arc::new(fresh),
                    }
                }
                // The fault may pass, as a lack of file descriptors does. The stamps still differ,
                // so the next request tries again.
                Err(error) => log.say(
                    Level::Error,
                    format_args!("Keeping the old certificates and lists: {error}"),
                ),
            }
        }
        current.credentials.clone()
    }
}

impl Files {
    fn stamps(&self) -> Stamps {
        [&self.bundle, &self.lists, &self.certificate, &self.key].map(|file| Stamp::of(file).ok())
    }

    fn read(&self, revocation: Revocation, policy: &TlsPolicy) -> Result<Credentials> {
        let trust = Trust {
            authorities: Source::read_with(&self.bundle, Certificate::all_from_pem)?,
            lists: Source::read_with(&self.lists, RevocationList::all_from_pem)?,
            revocation,
        };
        let has_list = |authority: &Certificate| {
            trust
                .lists
                .iter()
                .any(|list| list.issuer == authority.subject)
        };
        if revocation == Revocation::Chain
            && let Some(unlisted) = trust
                .authorities
                .iter()
                .find(|authority| !has_list(authority))
        {
            let error = error!(
                "{} holds no revocation list of '{}'",
                self.lists.display(),
                unlisted.name.escape_debug()
            );
            return Err(error.hint("add it, or set certificate_revocation = leaf"));
        }
        let certificate = Source::read_with(&self.certificate, Certificate::from_pem)?;
        let key = Source::read_with(&self.key, PrivateKey::from_pem)?;
        if !certificate.belongs_to(&key) {
            bail!(
                "{} was not made for the key {}",
                self.certificate.display(),
                self.key.display()
            );
        }
        let own_list = trust
            .lists
            .iter()
            .find(|list| list.issuer == certificate.issuer);
        let is_revoked = match own_list {
            Some(list) => list.serials()?.contains(&certificate.serial),
            None => false,
        };
        let identity = bunraku_pki::Identity { certificate, key };
        let tls = ServerTls::new(&trust, &identity, policy)?;
        Ok(Credentials {
            trust,
            certificate: identity.certificate,
            is_revoked,
            tls,
        })
    }
}

impl Credentials {
    pub fn expiries(&self) -> Vec<Expiry<'_>> {
        let authorities = &self.trust.authorities;
        let mut expiries = Vec::new();
        for authority in authorities {
            expiries.push(Expiry {
                of: Expiring::Authority,
                name: &authority.name,
                time: authority.not_after,
            });
        }
        for list in &self.trust.lists {
            if let Some(issuer) = authorities.iter().find(|each| each.subject == list.issuer)
                && let Some(time) = list.expires
            {
                expiries.push(Expiry {
                    of: Expiring::RevocationList,
                    name: &issuer.name,
                    time,
                });
            }
        }
        expiries.push(Expiry {
            of: Expiring::ServerCertificate,
            name: &self.certificate.name,
            time: self.certificate.not_after,
        });
        expiries
    }
}
