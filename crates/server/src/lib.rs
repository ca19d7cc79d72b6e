//! The server: HTTPS, authorization, the CA, the file server and catalogs for agents.
//!
//! Only `http` is asynchronous. Every route is a plain function, which runs on a thread of its lane.

mod auth;
pub mod ca;
mod compile;
mod config;
mod environments;
mod files;
mod http;
mod identity;
mod metrics;
pub mod programs;
mod reports;
mod routes;
#[cfg(test)]
mod test_settings;
mod upkeep;

use std::sync::{Arc, PoisonError, RwLock};

use bunraku_agent::Settings;
use bunraku_base::{Level, Log, Result, Source};
use bunraku_compiler::{Classification, Environment};
use bunraku_store::Store;
use bunraku_value::{Hash, Value, yaml};

pub use config::inherited_settings;
pub use http::{Target, serve};

/// What the server takes from the program around it.
pub trait Site: Send + Sync {
    fn settings(&self) -> &dyn Settings;
    /// Read anew. None if there is no such environment.
    fn environment(&self, name: &str) -> Result<Option<Arc<Environment>>>;
    fn classify(&self, node: &str) -> Result<Classification>;
    /// `$trusted['external']`.
    fn trusted_external(&self, node: &str) -> Result<Value>;
    fn server_facts(&self) -> Hash;
    fn reopen_logs(&self) -> Result<()>;
}

pub struct Server {
    site: Box<dyn Site>,
    log: Arc<dyn Log>,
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
    fn read(settings: &dyn Settings, log: &dyn Log) -> Result<Arc<Self>> {
        let mapping = Some(settings.path("trusted_oid_mapping_file"))
            .filter(|file| file.exists())
            .map(|file| Source::read(&file));
        let mapping = mapping
            .transpose()?
            .map(|file| yaml::parse_saved(file.text(), file.name()))
            .transpose()?;
        Ok(Arc::new(Self {
            rules: auth::Rules::load(settings, log)?,
            extension_names: mapping
                .and_then(|file| file.get("oid_mapping").cloned())
                .unwrap_or_default(),
            access_log: http::AccessLog::open(settings)?,
        }))
    }
}

impl Server {
    /// Makes a CA, or enrols with one, if that is still to do.
    pub fn new(site: Box<dyn Site>, log: Arc<dyn Log>) -> Result<Self> {
        let settings = site.settings();
        let policy = Policy::read(settings, &*log)?.into();
        compile::check_settings(settings)?;
        Ok(Self {
            identity: identity::Identity::establish(settings, &*log)?,
            store: bunraku_store::open(settings, log.clone(), true)?,
            environments: Default::default(),
            digests: Default::default(),
            metrics: metrics::Metrics::new(),
            policy,
            site,
            log,
        })
    }

    fn settings(&self) -> &dyn Settings {
        self.site.settings()
    }

    /// A setting that counts something.
    fn number(&self, setting: &str) -> usize {
        self.settings().text(setting).parse().unwrap_or(0)
    }

    fn policy(&self) -> Arc<Policy> {
        self.policy
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// On a fault, the old rules stay.
    fn reload(&self) -> Result<()> {
        self.site.reopen_logs()?;
        self.environments.flush(None);
        let policy = Policy::read(self.settings(), &*self.log)?;
        *self.policy.write().unwrap_or_else(PoisonError::into_inner) = policy;
        self.log.say(
            Level::Notice,
            format_args!("Read the rules again, and dropped all environments"),
        );
        Ok(())
    }
}
