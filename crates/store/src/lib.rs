//! What a server remembers of its nodes. Knows nothing of HTTP routes or certificates.
//!
//! [`Store`] has two implementations: `sql` is our own, on SQLite or PostgreSQL, and `puppetdb` is
//! a client of an existing PuppetDB. `query` is PuppetDB's query language, which `sql` answers by
//! itself. `record`, `report` and `wire` shape catalogs and reports for both, as PuppetDB's
//! commands have them, and every write to our own store is such a `command`. `import` makes many
//! of them. `fleet` sums up the nodes for people.

mod blocklist;
mod command;
pub mod fleet;
pub mod import;
mod puppetdb;
pub mod query;
mod record;
mod report;
mod sql;
#[cfg(test)]
mod tests;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Diagnostic, Log, Result, Str, bail, error};
use bunraku_compiler::StoreReader;
use bunraku_http::PuppetDb;
use bunraku_settings::{Settings, keys};
use bunraku_value::{Hash, Value};
use jiff::Timestamp;

use blocklist::Blocklist;
pub use command::Command;
use fleet::Fleet;
pub use record::{CatalogRecord, exported_row, timestamp_text};
pub use sql::dump;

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
    /// Removes all of a node. False if the store is sure that it has no such node.
    fn forget(&self, node: &str) -> Result<bool>;
    /// What an outside PuppetDB cannot do. That is an error which says so.
    fn own(&self) -> Result<&dyn OwnStore>;
    /// The summaries that only our own store has.
    fn fleet(&self) -> Result<&dyn Fleet> {
        Ok(self.own()?)
    }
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

/// What our own store can do beyond any store.
pub trait OwnStore: Fleet {
    /// Carries out all of the commands, or none.
    fn submit(&self, commands: &[Command]) -> Result<()>;
    /// Like [`StoreReader::query`]. With `wants_total`, the rows outside the page are counted too.
    fn page(&self, query: &Value, wants_total: bool) -> Result<Page, QueryError>;
}

/// The answer to a query.
pub struct Page {
    pub rows: Vec<Value>,
    /// How many there are without its `limit` and `offset`.
    pub total: Option<usize>,
}

/// Why a query has no answer.
pub enum QueryError {
    /// The query is at fault.
    Refused(Diagnostic),
    /// The store is.
    Failed(Diagnostic),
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

/// Fails if our own store would not have or keep what a PuppetDB did under these settings.
pub fn check_settings(settings: &Settings) -> Result<()> {
    if is_puppetdb(settings) {
        return Ok(());
    }
    check_no_puppetdb_is_left_behind(settings)?;
    settings.check_puppetdb_was_read()?;
    Blocklist::new(settings).and(Ok(()))
}

/// Without a `puppetdb.conf`, Puppet asks the host `puppetdb`. In a new store of our own,
/// collectors would find nothing, and a purge would delete what they should manage.
fn check_no_puppetdb_is_left_behind(settings: &Settings) -> Result<()> {
    let is_chosen = settings.is_set(keys::STORE_FILE);
    if is_chosen || !is_unmade(settings) || !settings.were_made_for_puppetdb() {
        return Ok(());
    }
    let file = settings.get(keys::CONFDIR).join("puppetdb.conf");
    let error = error!(
        "there is no {}, so Puppet would use the PuppetDB at https://puppetdb:8081, \
         and Bunraku an empty store in which collectors find nothing",
        file.display()
    );
    Err(error.hint(format!(
        "to go on with that PuppetDB, name it as server_urls under [main] in that file; \
         to retire it, run 'bunraku import URL' first; to start empty, set store_file = {}",
        settings.get(keys::STORE_FILE).display()
    )))
}

/// Our own store, even where the server uses an outside PuppetDB. A missing SQLite file is made.
pub fn open_own(settings: &Settings) -> Result<Arc<dyn Store>> {
    connect_own(settings, IfMissing::Create)
}

/// The files of the certificates that PostgreSQL's may come from, beside the system's.
fn postgres_authorities(settings: &Settings) -> Vec<std::path::PathBuf> {
    let mut authorities = vec![settings.get(keys::LOCALCACERT)];
    authorities.extend(settings.get(keys::SSL_TRUST_STORE));
    authorities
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
    if !is_puppetdb(settings) {
        check_no_puppetdb_is_left_behind(settings)?;
        return connect_own(settings, if_missing);
    }
    let file = settings.get(keys::CONFDIR).join("puppetdb.conf");
    Ok(Arc::new(puppetdb::Remote::configured(
        &file, settings, log,
    )?))
}

fn connect_own(settings: &Settings, if_missing: IfMissing) -> Result<Arc<dyn Store>> {
    let options = sql::Options {
        has_resources: settings.get(keys::STORECONFIGS),
        silence: settings.get(keys::NODE_SILENCE),
        producer: settings.get(keys::CERTNAME),
        blocklist: Blocklist::new(settings)?,
    };
    Ok(Arc::new(match settings.get(keys::STORE_URL) {
        Some(url) => {
            let authorities = postgres_authorities(settings);
            sql::Database::postgres(&url, &authorities, options)?
        }
        None => sql::Database::sqlite(settings.get(keys::STORE_FILE), if_missing, options)?,
    }))
}

/// A client of PuppetDB's API that shows this machine's certificate.
pub fn client(settings: &Settings, server_urls: Vec<String>, timeout: Duration) -> PuppetDb {
    PuppetDb {
        server_urls,
        cacert: Some(settings.get(keys::LOCALCACERT)),
        identity: Some((
            settings.get(keys::HOSTCERT),
            settings.get(keys::HOSTPRIVKEY),
        )),
        token: None,
        connect_timeout: timeout,
        read_timeout: timeout,
    }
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
    let mut query = vec!["from".into(), "inventory".into()];
    query.extend(filter);
    let rows = store.query(&query.into())?;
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
