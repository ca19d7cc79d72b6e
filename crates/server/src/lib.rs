//! The server: HTTPS, authorization, the CA, the file server and catalogs for agents.
//!
//! A request enters through `http`, the only asynchronous part. `auth` says whether its client may
//! ask, and one of the `routes` answers: a plain function, on a thread of its lane. The routes use
//! `ca`, `compile`, `files` and `reports`. `upkeep` does what is due by the clock, and keeps
//! `health` up to date.

mod auth;
pub mod ca;
mod certificate_view;
mod compile;
mod environments;
mod files;
mod health;
mod http;
mod identity;
mod metrics;
mod reports;
mod routes;
#[cfg(test)]
mod test_settings;
mod upkeep;
mod user;

use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::{CollectedLog, DiagnosticKind, Level, Log, Result};
use bunraku_settings::{Settings, keys};
use bunraku_site::{ConfiguredLog, nodes};
use bunraku_store::Store;
use bunraku_system::{LockAttempt, PidLock};
use bunraku_value::{Hash, Value};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};

pub use http::{Target, serve};
pub use user::give_up_root;

/// Between two tries to reach a database that is late.
const STORE_PAUSE: Duration = Duration::from_secs(1);
/// How long compiles may take to end their programs, when the server leaves.
const LEAVING_LIMIT: Duration = Duration::from_secs(5);

pub struct Server {
    settings: Settings,
    log: Arc<dyn ConfiguredLog>,
    /// `$server_facts`.
    facts: Hash,
    identity: identity::Identity,
    policy: RwLock<Arc<Policy>>,
    store: Arc<dyn Store>,
    environments: environments::Environments,
    digests: files::Digests,
    health: health::Health,
    certificate_view: certificate_view::CertificateView,
    metrics: metrics::Metrics,
    pidfile: Mutex<Option<PidLock>>,
}

/// Why a server has stopped serving.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Stopped,
    /// It was told to reload, and its settings have changed. It wants to be started again.
    Outdated,
}

/// What SIGHUP reads again.
struct Policy {
    rules: auth::Rules,
    puppetdb_rules: auth::Rules,
    /// The operator's names for certificate extensions, by dotted identifier.
    extension_names: Value,
    access_log: http::AccessLog,
}

impl Policy {
    fn read(settings: &Settings, log: &dyn Log) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            extension_names: bunraku_enrolment::oid_mapping(settings)?,
            rules: auth::Rules::load(settings, log)?,
            puppetdb_rules: auth::Rules::of_puppetdb(settings, log)?,
            access_log: http::AccessLog::open(settings)?,
        }))
    }
}

impl Server {
    /// Gives up root if it can. Then makes a CA, or enrols with one, if that is still to do, and
    /// waits for the store.
    pub fn start(mut settings: Settings, log: Arc<dyn ConfiguredLog>) -> Result<Self> {
        settings.hide_environment();
        check_takeover(&settings)?;
        settings.apply_ownership()?;
        // It only serves `puppetserver reload`, so a second server on these settings does without.
        let pidfile = match PidLock::take(&settings.get(keys::PIDFILE)) {
            Ok(LockAttempt::Taken(lock)) => Some(lock),
            _ => None,
        };
        user::give_up_root(&settings, &*log)?;
        // On a full disk, the server can still give out files and certificates.
        if let Err(error) = settings.remember_puppetdb() {
            log.warn(error);
        }
        let policy = Policy::read(&settings, &*log)?;
        compile::check_settings(&settings)?;
        Ok(Self {
            facts: nodes::facts_of_server(&settings),
            identity: identity::Identity::establish(&settings, &*log)?,
            policy: RwLock::new(policy),
            store: await_store(&settings, log.clone())?,
            environments: Default::default(),
            digests: Default::default(),
            health: health::Health::new(&settings),
            certificate_view: Default::default(),
            metrics: metrics::Metrics::new(),
            pidfile: pidfile.into(),
            settings,
            log,
        })
    }

    fn policy(&self) -> Arc<Policy> {
        self.policy.read().clone()
    }

    fn authority(&self) -> ca::Authority<'_> {
        ca::Authority::new(&self.settings, &*self.log)
    }

    fn enrolment(&self) -> bunraku_enrolment::Enrolment<'_> {
        bunraku_enrolment::Enrolment {
            settings: &self.settings,
            log: &*self.log,
        }
    }

    fn credentials(&self) -> Arc<identity::Credentials> {
        self.identity.current(&*self.log)
    }

    /// Whether its files now give other settings. Faulty ones are an error.
    fn is_outdated(&self) -> Result<bool> {
        let mut fresh = self.settings.clone();
        fresh.load()?;
        let fresh = fresh.of_server(&CollectedLog::default())?;
        check_takeover(&fresh)?;
        compile::check_settings(&fresh)?;
        Policy::read(&fresh, &CollectedLog::default())?;
        Ok(fresh.differs_from(&self.settings))
    }

    /// On a fault, the old rules stay.
    fn reload(&self) -> Result<()> {
        self.log.reopen(&self.settings)?;
        self.environments.flush(None);
        let policy = Policy::read(&self.settings, &*self.log)?;
        *self.policy.write() = policy;
        self.log.say(
            Level::Notice,
            format_args!("Read the rules again, and dropped all environments"),
        );
        Ok(())
    }

    /// Ends the compiles that nobody waits for, and all Ruby, and leaves the store whole.
    fn stop(&self) -> Result<()> {
        // Threads still hold the server, so it is never dropped.
        self.pidfile.lock().take();
        self.health.leave();
        let start = Instant::now();
        while self.health.has_compiles() && start.elapsed() < LEAVING_LIMIT {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.environments.flush(None);
        if self.health.fault(health::Part::Store).is_some() {
            return Ok(());
        }
        if let Err(error) = upkeep::attend(self) {
            self.log.warn(error);
        }
        self.store.close()
    }
}

/// Fails if a server with these settings would let in more than the Puppet Server before it, or
/// would not have or keep what its PuppetDB did.
pub fn check_takeover(settings: &Settings) -> Result<()> {
    settings.check_access_is_kept()?;
    identity::tls_policy(settings)?;
    bunraku_store::check_settings(settings)
}

/// An outside PuppetDB answers for itself.
fn serves_puppetdb_api(settings: &Settings) -> bool {
    settings.get(keys::PUPPETDB_API) && !bunraku_store::is_puppetdb(settings)
}

fn await_store(settings: &Settings, log: Arc<dyn Log>) -> Result<Arc<dyn Store>> {
    let mut last_fault = String::new();
    loop {
        match bunraku_store::open_or_create(settings, log.clone()) {
            Ok(store) => {
                // On a full disk, the server can still give out files and certificates.
                if let Err(error) = store.attend(Timestamp::now(), Duration::ZERO) {
                    log.warn(error);
                }
                return Ok(store);
            }
            Err(error) if error.kind() != DiagnosticKind::Unreachable => return Err(error),
            Err(error) if error.message() == last_fault => {}
            Err(error) => {
                last_fault = error.message().into();
                log.warn(error.context("Waiting"));
            }
        }
        std::thread::sleep(STORE_PAUSE);
    }
}
