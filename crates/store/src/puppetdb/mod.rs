//! An existing PuppetDB as the store.

mod conf;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Log, Result, Str, error};
use bunraku_compiler::StoreReader;
use bunraku_http::PuppetDb;
use bunraku_settings::{Settings, keys};
use bunraku_value::{Hash, Value, hash, json};
use jiff::Timestamp;

use self::conf::Conf;
use crate::record::{resource_value, warn_of_lost_exports};
use crate::{CatalogRecord, OwnStore, Retention, Store, timestamp_text, wire};

pub(crate) struct Remote {
    client: PuppetDb,
    conf: Conf,
    /// This server's name.
    producer: Str,
    log: Arc<dyn Log>,
}

impl Remote {
    pub fn configured(file: &Path, settings: &Settings, log: Arc<dyn Log>) -> Result<Self> {
        let conf = Conf::read(file, &*log)?;
        let client = crate::client(settings, conf.server_urls.clone(), conf.timeout);
        Ok(Self {
            client,
            conf,
            producer: settings.get(keys::CERTNAME),
            log,
        })
    }

    fn submit(&self, command: &str, version: u8, node: &str, mut payload: Hash) -> Result<()> {
        payload.insert("certname", node);
        payload.insert("producer_timestamp", timestamp_text(Timestamp::now()));
        let payload = json::to_string(&payload.into())?;
        let conf = &self.conf;
        let servers = [&conf.server_urls[..], &conf.submit_only_urls].concat();
        let groups = servers.chunks(if conf.broadcasts { 1 } else { servers.len() });
        let outcomes: Vec<_> = groups
            .map(|servers| {
                self.client
                    .submit(servers, command, version, node, &payload)
            })
            .collect();
        let successes = outcomes.iter().flatten().count();
        let mut failures = outcomes
            .into_iter()
            .filter_map(Result::err)
            .map(|error| error.context(format_args!("{command} of {node}")));
        if successes < conf.least_successes && !conf.tolerates_failure {
            return Err(failures.next().unwrap_or_else(|| {
                error!("min_successful_submissions is more than there are servers")
            }));
        }
        for failure in failures {
            self.log.warn(failure);
        }
        Ok(())
    }
}

impl StoreReader for Remote {
    fn query(&self, query: &Value) -> Result<Value> {
        self.client.query(query)
    }

    fn is_puppetdb(&self) -> bool {
        true
    }
}

impl Store for Remote {
    fn save_facts(&self, node: &str, environment: &str, facts: &Hash) -> Result<()> {
        let payload = hash! {
            "environment" => environment,
            "producer" => &self.producer,
            "values" => facts.clone(),
        };
        self.submit("replace_facts", 5, node, payload)
    }

    fn save_catalog(&self, record: &CatalogRecord<'_>) -> Result<()> {
        warn_of_lost_exports(record.compiled, &*self.log);
        let mut payload = wire::catalog(record, resource_value, self.conf.has_edges);
        payload.insert("producer", &self.producer);
        self.submit("replace_catalog", 9, &record.compiled.catalog.name, payload)
    }

    fn save_report(&self, node: &str, report: &Value) -> Result<()> {
        let mut payload = wire::report(report)?;
        payload.insert("producer", &self.producer);
        self.submit("store_report", 8, node, payload)
    }

    fn deactivate(&self, node: &str) -> Result<bool> {
        self.submit("deactivate_node", 3, node, Hash::default())?;
        Ok(true)
    }

    /// PuppetDB does not say whether it had the node.
    fn forget(&self, node: &str) -> Result<bool> {
        self.client.delete(node)?;
        Ok(true)
    }

    fn own(&self) -> Result<&dyn OwnStore> {
        let error = error!("this needs Bunraku's own store, and the store here is a PuppetDB");
        Err(error.hint("'bunraku import' copies a PuppetDB into a store of our own"))
    }

    /// PuppetDB has its own settings for that.
    fn tidy(&self, _: &Retention, _: Timestamp) -> Result<()> {
        Ok(())
    }

    fn attend(&self, _: Timestamp, _: Duration) -> Result<()> {
        Ok(())
    }

    /// It has a status of its own.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn close(&self) -> Result<()> {
        Ok(())
    }
}
