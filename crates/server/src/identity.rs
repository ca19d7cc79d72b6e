//! The server's certificate and whom it trusts. A change to those files holds from the next request on.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bunraku_agent::{Enrolment, Settings};
use bunraku_base::{Level, Log, Result, Source, bail, error};
use bunraku_pki::{Certificate, PrivateKey, Revocation, RevocationList, ServerTls, Trust};
use jiff::Timestamp;

use crate::ca::Authority;

const ENROLMENT_PAUSE: Duration = Duration::from_secs(5);

pub(crate) struct Identity {
    pub is_authority: bool,
    /// The CA bundle, its lists, the certificate and its key.
    files: [PathBuf; 4],
    revocation: Revocation,
    current: Mutex<(Stamps, Arc<Credentials>)>,
}

pub(crate) struct Credentials {
    pub trust: Trust,
    pub certificate: Certificate,
    pub tls: ServerTls,
}

type Stamps = [Option<(u64, u64, i64, i64)>; 4];

fn stamps(files: &[PathBuf; 4]) -> Stamps {
    files.each_ref().map(|file| {
        file.metadata()
            .ok()
            .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    })
}

/// Whether the settings say that another machine is the CA.
fn has_other_authority(settings: &dyn Settings) -> bool {
    settings.is_set("ca_server") && settings.text("ca_server") != settings.text("certname")
}

impl Identity {
    pub fn establish(settings: &dyn Settings, log: &dyn Log) -> Result<Self> {
        let authority = Authority::new(settings, log);
        if !authority.exists() && !has_other_authority(settings) {
            let hint = "if another server is the CA, name it with the setting ca_server";
            authority.set_up(None).map_err(|error| error.hint(hint))?;
        }
        let is_authority = authority.exists();
        if is_authority {
            authority.equip_server()?;
            authority.renew_lists(Timestamp::now())?;
        } else {
            let other = settings.text("ca_server");
            let cure = "if that is this machine, run 'ca setup' first";
            log.say(Level::Notice, format_args!("The CA is {other}; {cure}"));
            Enrolment { settings, log }
                .complete(settings.duration("waitforcert").min(ENROLMENT_PAUSE))?;
        }
        let [bundle, lists] = if is_authority {
            ["cacert", "cacrl"]
        } else {
            ["localcacert", "hostcrl"]
        };
        let files =
            [bundle, lists, "hostcert", "hostprivkey"].map(|setting| settings.path(setting));
        // `false` is meant for the agent on this machine. A server always turns revoked nodes away.
        let is_whole_chain = matches!(
            settings.text("certificate_revocation").as_str(),
            "chain" | "true"
        );
        let revocation = if is_whole_chain {
            Revocation::Chain
        } else {
            Revocation::Leaf
        };
        let current = (
            stamps(&files),
            Arc::new(Credentials::read(&files, revocation)?),
        )
            .into();
        Ok(Self {
            is_authority,
            files,
            revocation,
            current,
        })
    }

    /// If the files have changed for the worse, what was read before stays.
    pub fn current(&self, log: &dyn Log) -> Arc<Credentials> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let now = stamps(&self.files);
        if std::mem::replace(&mut current.0, now) != now {
            match Credentials::read(&self.files, self.revocation) {
                Ok(fresh) => current.1 = Arc::new(fresh),
                Err(error) => {
                    // The fault may pass, as a lack of file descriptors does, so the next request tries again.
                    current.0 = Stamps::default();
                    log.say(
                        Level::Error,
                        format_args!("Keeping the old certificates and lists: {error}"),
                    );
                }
            }
        }
        current.1.clone()
    }
}

impl Credentials {
    fn read(
        [bundle, lists, certificate_file, key_file]: &[PathBuf; 4],
        revocation: Revocation,
    ) -> Result<Self> {
        let authorities = Source::read_with(bundle, Certificate::all_from_pem)?;
        let trust = Trust {
            authorities,
            lists: Source::read_with(lists, RevocationList::all_from_pem)?,
            revocation,
        };
        let is_unlisted = |authority: &&Certificate| {
            !trust
                .lists
                .iter()
                .any(|list| list.issuer == authority.subject)
        };
        if let Some(unlisted) = trust
            .authorities
            .iter()
            .find(is_unlisted)
            .filter(|_| revocation == Revocation::Chain)
        {
            let error = error!(
                "{} holds no revocation list of '{}'",
                lists.display(),
                unlisted.name.escape_debug()
            );
            return Err(error.hint("add it, or set certificate_revocation = leaf"));
        }
        let certificate = Source::read_with(certificate_file, Certificate::from_pem)?;
        let key = Source::read_with(key_file, PrivateKey::from_pem)?;
        if !certificate.belongs_to(&key) {
            bail!(
                "{} was not made for the key {}",
                certificate_file.display(),
                key_file.display()
            );
        }
        let tls = ServerTls::new(
            &trust,
            &bunraku_pki::Identity {
                certificate: certificate.clone(),
                key,
            },
        )?;
        Ok(Self {
            trust,
            certificate,
            tls,
        })
    }

    /// The end of each thing without which no agent can run: its kind, its name and its time.
    pub fn expiries(&self) -> Vec<(&'static str, &str, Timestamp)> {
        let name_of = |list: &RevocationList| {
            self.trust
                .authorities
                .iter()
                .find(|each| each.subject == list.issuer)
        };
        let lists = self
            .trust
            .lists
            .iter()
            .filter_map(|list| Some(("crl", name_of(list)?.name.as_str(), list.expires?)));
        let authorities = self
            .trust
            .authorities
            .iter()
            .map(|each| ("ca", each.name.as_str(), each.not_after));
        authorities
            .chain(lists)
            .chain([(
                "server",
                self.certificate.name.as_str(),
                self.certificate.not_after,
            )])
            .collect()
    }
}
