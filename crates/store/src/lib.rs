//! What a server remembers of its nodes. Knows nothing of HTTP routes or certificates.
//!
//! [`Store`] has two implementations: `sql` is our own, on SQLite or PostgreSQL, and `puppetdb` is
//! a client of an existing PuppetDB. `query` is PuppetDB's query language, which `sql` answers by
//! itself. `record` and `report` shape catalogs and reports for both.

mod puppetdb;
pub mod query;
mod record;
mod report;
mod sql;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Log, Result, Str, bail};
use bunraku_compiler::StoreReader;
use bunraku_settings::{Settings, keys};
use bunraku_value::{Hash, Value};
use jiff::Timestamp;

pub use record::{CatalogRecord, exported_row, timestamp_text};

/// A write has reached the disk, or PuppetDB's queue, when its call returns. Any write makes its
/// node active again.
pub trait Store: StoreReader {
    /// `trusted` is among the facts.
    fn save_facts(&self, node: &str, environment: &str, facts: &Hash) -> Result<()>;
    fn save_catalog(&self, record: &CatalogRecord<'_>) -> Result<()>;
    /// A report as an agent sends it.
    fn save_report(&self, node: &str, report: &Value) -> Result<()>;
    /// Hides the node and its exports from queries. False if the store is sure that it has no such
    /// node.
    fn deactivate(&self, node: &str) -> Result<bool>;
    /// Drops what is too old by `now`.
    fn tidy(&self, retention: &Retention, now: Timestamp) -> Result<()>;
    /// Notes that a server is listening at `now`. If none has done so for longer than `pause`, that
    /// time counts as no node's silence.
    fn attend(&self, now: Timestamp, pause: Duration) -> Result<()>;
    /// Fails, or does not return, if it would take no write now.
    fn check(&self) -> Result<()>;
    /// For a clean stop.
    fn close(&self) -> Result<()>;
}

/// None is for ever.
#[derive(Default)]
pub struct Retention {
    pub reports: Option<Duration>,
    /// A node that is silent for this long expires.
    pub silent_nodes: Option<Duration>,
    /// A node that has expired or was deactivated this long ago is forgotten.
    pub inactive_nodes: Option<Duration>,
}

/// The store that the settings name, which a server must have made already.
pub fn open(settings: &Settings, log: Arc<dyn Log>) -> Result<Arc<dyn Store>> {
    connect(settings, log, IfMissing::Fail)
}

/// Like [`open`], and a missing SQLite file is made.
pub fn open_or_create(settings: &Settings, log: Arc<dyn Log>) -> Result<Arc<dyn Store>> {
    connect(settings, log, IfMissing::Create)
}

/// Whether the store is a SQLite file that no server has made yet.
pub fn is_unmade(settings: &Settings) -> bool {
    settings.get(keys::STORE_URL).is_none()
        && !is_puppetdb(settings)
        && matches!(settings.get(keys::STORE_FILE).try_exists(), Ok(false))
}

/// Whether the settings leave the records to a PuppetDB.
pub fn is_puppetdb(settings: &Settings) -> bool {
    settings.get(keys::STORE_URL).is_none()
        && !settings.is_set(keys::STORE_FILE)
        && settings.get(keys::CONFDIR).join("puppetdb.conf").exists()
}

#[derive(Clone, Copy, PartialEq)]
enum IfMissing {
    Fail,
    Create,
}

fn connect(
    settings: &Settings,
    log: Arc<dyn Log>,
    if_missing: IfMissing,
) -> Result<Arc<dyn Store>> {
    let backend = settings.get(keys::STORECONFIGS_BACKEND);
    if backend != "puppetdb" {
        bail!(
            "storeconfigs_backend '{backend}' is not supported: leave it out, \
 and see the setting store_url"
        );
    }
    let puppetdb = settings.get(keys::CONFDIR).join("puppetdb.conf");
    let has_resources = settings.get(keys::STORECONFIGS);
    Ok(match settings.get(keys::STORE_URL) {
        Some(url) => {
            let mut authorities = vec![settings.get(keys::LOCALCACERT)];
            authorities.extend(settings.get(keys::SSL_TRUST_STORE));
            Arc::new(sql::Database::postgres(&url, &authorities, has_resources)?)
        }
        None if is_puppetdb(settings) => {
            Arc::new(puppetdb::Remote::configured(&puppetdb, settings, log)?)
        }
        None => Arc::new(sql::Database::sqlite(
            settings.get(keys::STORE_FILE),
            if_missing,
            has_resources,
        )?),
    })
}

/// What a node last sent.
pub struct StoredFacts {
    pub node: Str,
    pub environment: Option<Str>,
    pub facts: Hash,
    pub trusted: Hash,
}

/// Of one node, or of all that are active.
pub fn stored_facts(store: &dyn Store, only: Option<&str>) -> Result<Vec<StoredFacts>> {
    let filter = only.map(|name| Value::from_iter(["=", "certname", name]));
    let rows = store.query(
        &["from".into(), "inventory".into()]
            .into_iter()
            .chain(filter)
            .collect::<Value>(),
    )?;
    let read = |row: &Value| {
        let hash = |key| {
            row.get(key)
                .and_then(Value::as_hash)
                .cloned()
                .unwrap_or_default()
        };
        let text = |key| row.get(key).and_then(Value::as_str).map(Str::from);
        let mut facts = hash("facts");
        facts.make_mut().shift_remove(&Value::from("trusted"));
        let node = text("certname").unwrap_or_default();
        StoredFacts {
            node,
            environment: text("environment"),
            facts,
            trusted: hash("trusted"),
        }
    };
    Ok(rows.as_slice().iter().map(read).collect())
}
