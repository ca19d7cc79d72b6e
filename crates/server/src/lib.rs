//! The server: HTTPS, authorization, the CA, the file server and catalogs for agents.
//!
//! A request enters through `http`, the only asynchronous part. `auth` says whether its client may
//! ask, and one of the `routes` answers: a plain function, on a thread of its lane. The routes use
//! `ca`, `compile`, `files` and `reports`. `upkeep` does what is due by the clock.

mod auth;
pub mod ca;
mod compile;
mod environments;
mod files;
mod http;
mod identity;
mod metrics;
mod reports;
mod routes;
#[cfg(test)]
mod test_settings;
mod upkeep;

use std::sync::Arc;

use bunraku_base::{Level, Log, Result, error};
use bunraku_settings::{Settings, keys};
use bunraku_site::{ConfiguredLog, nodes};
use bunraku_store::Store;
use bunraku_system::accounts;
use bunraku_value::{Hash, Value};
use parking_lot::RwLock;

pub use http::{Target, serve};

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
    metrics: metrics::Metrics,
}

/// What SIGHUP reads again.
struct Policy {
    rules: auth::Rules,
    /// The operator's names for certificate extensions, by dotted identifier.
    extension_names: Value,
    access_log: http::AccessLog,
}

impl Policy {
    fn read(settings: &Settings, log: &dyn Log) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            extension_names: bunraku_enrolment::oid_mapping(settings)?,
            rules: auth::Rules::load(settings, log)?,
            access_log: http::AccessLog::open(settings)?,
        }))
    }
}

impl Server {
    /// Gives up root's rights if the setting `user` says so. Then makes a CA, or enrols with one,
    /// if that is still to do.
    pub fn start(settings: Settings, log: Arc<dyn ConfiguredLog>) -> Result<Self> {
        if settings.is_set(keys::USER) && accounts::is_root() {
            become_configured_user(&settings)?;
        }

        let policy = Policy::read(&settings, &*log)?;
        compile::check_settings(&settings)?;
        Ok(Self {
            facts: nodes::facts_of_server(&settings),
            identity: identity::Identity::establish(&settings, &*log)?,
            policy: RwLock::new(policy),
            store: bunraku_store::open_or_create(&settings, log.clone())?,
            environments: Default::default(),
            digests: Default::default(),
            metrics: metrics::Metrics::new(),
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
}

fn become_configured_user(settings: &Settings) -> Result<()> {
    let name = settings.get(keys::USER);
    let user = accounts::user(&name)?
        .ok_or_else(|| error!("the setting user names '{name}', and there is no such user"))?;
    let group = if settings.is_set(keys::GROUP) {
        accounts::group_id(&settings.get(keys::GROUP))?
    } else {
        user.gid
    };
    accounts::become_user(&user, group)
}
