//! What one run asks of its servers, and tells them.
//!
//! `environment` has the loop that leads to a catalog. In each of its rounds, `facts` gathers the
//! facts and `catalog` gets the catalog, from the server or from the cache.

mod catalog;
mod environment;
mod facts;

use std::path::PathBuf;
use std::time::Instant;

use bunraku_base::{Diagnostic, Level, Log, Record, Result, Str};
use bunraku_catalog::{Catalog, Report};
use bunraku_http::{Request, Response, Servers, Service};
use bunraku_settings::{Settings, keys};
use bunraku_system::write_private;
use bunraku_value::{Hash, json};

use crate::{RemoteFiles, disabled_note};

const JSON: &str = "application/json";

/// A catalog with all that applying it needs.
pub struct Prepared<'a> {
    pub catalog: Catalog,
    pub facts: Hash,
    pub files: RemoteFiles<'a>,
    /// To be kept only once the catalog has proved valid. `None` in noop, and for a catalog that
    /// came from the cache.
    pub cache: Option<CacheEntry>,
}

/// A catalog as the server sent it, and its place in the cache.
pub struct CacheEntry {
    path: PathBuf,
    text: String,
}

impl CacheEntry {
    pub fn keep(self) -> Result<()> {
        write_private(&self.path, self.text.as_bytes(), 0o640)
    }
}

pub struct Exchange<'a, 'r> {
    settings: &'a Settings,
    log: &'a dyn Log,
    servers: &'a Servers<'a>,
    gather: &'r dyn Fn() -> Result<Hash>,
    /// Its `host` and `environment` are those that requests name.
    report: &'r mut Report,
    /// The server has failed in a way that makes the cached catalog the first choice.
    prefers_cache: bool,
}

impl<'a, 'r> Exchange<'a, 'r> {
    /// `gather` gives the facts anew, with those of the plugins as they are then.
    pub fn new(
        servers: &'a Servers<'a>,
        report: &'r mut Report,
        gather: &'r dyn Fn() -> Result<Hash>,
    ) -> Self {
        Self {
            settings: servers.client.settings,
            log: servers.client.log,
            servers,
            gather,
            report,
            prefers_cache: false,
        }
    }

    /// Settles the server and the environment, syncs plugins, and gets the catalog.
    pub fn prepare(mut self) -> Result<Prepared<'a>> {
        self.report.initial_environment = Some(self.report.environment.clone());
        match self.servers.address(Service::Main) {
            Ok(address) if self.settings.is_set(keys::SERVER_LIST) => {
                self.report.server_used = Some(address.to_string().into())
            }
            Ok(_) => {}
            Err(error) => self.fall_back(error.context(catalog::NO_CATALOG))?,
        }
        let (retrieved, facts) = self.converge()?;
        let cache = match (self.cache_path(), retrieved.fresh_text) {
            (Some(path), Some(text)) if !self.settings.get(keys::NOOP) => {
                Some(CacheEntry { path, text })
            }
            _ => None,
        };
        let catalog = retrieved.catalog;
        let files = self.files(catalog.code_id.clone());
        Ok(Prepared {
            catalog,
            facts,
            files,
            cache,
        })
    }

    /// Fetches the plugins of the configured environment, and nothing else.
    pub fn download_plugins(&self) -> Result<()> {
        crate::plugin_sync::run(&self.files(None))
    }

    pub fn send_report(&self) -> Result<()> {
        let report = json::to_string(&self.report.to_value())?;
        let response = self.put(Service::Reports, "report", &report)?;
        let address = self.servers.address(Service::Reports)?;
        let offer = response
            .header(disabled_note::OFFER)
            .filter(|path| path.starts_with('/'));
        let url = offer.map(|path| address.url(&format!("{path}{}", self.report.host), &[]));
        if let Err(error) = disabled_note::remember(self.settings, url) {
            self.log.warn(error);
        }
        response.discard()
    }

    fn log_error(&self, error: Diagnostic) {
        self.log.write(Record::new(Level::Error, error));
    }

    /// Adds the time of `work` to the report's metric `phase`.
    fn timed<T>(&mut self, phase: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let result = work(self);
        self.report.add_time(phase, start.elapsed().as_secs_f64());
        result
    }

    /// The address of this node's catalog, facts, report or the like.
    fn url(&self, service: Service, kind: &str, query: &[(&str, &str)]) -> Result<String> {
        let path = format!("/puppet/v3/{kind}/{}", self.report.host);
        let query = [&[("environment", self.report.environment.as_str())], query].concat();
        Ok(self.servers.address(service)?.url(&path, &query))
    }

    fn put(&self, service: Service, kind: &str, text: &str) -> Result<Response> {
        let request =
            Request::put(self.url(service, kind, &[])?, JSON).with_body(JSON, text.as_bytes());
        self.servers.client.send(request)?.success()
    }

    fn files(&self, code_id: Option<Str>) -> RemoteFiles<'a> {
        RemoteFiles {
            servers: self.servers,
            environment: self.report.environment.clone(),
            code_id,
        }
    }

    /// Goes on with the cached catalog after `error`, if the settings allow that.
    fn fall_back(&mut self, error: Diagnostic) -> Result<()> {
        if !self.settings.get(keys::USECACHEONFAILURE) {
            return Err(error);
        }
        self.log_error(error);
        self.prefers_cache = true;
        Ok(())
    }
}
