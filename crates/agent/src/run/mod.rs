//! What one run asks of its servers and tells them.

mod catalog;
mod environment;
mod facts;
mod turn;

use std::path::PathBuf;
use std::time::Instant;

use bunraku_base::{Diagnostic, Level, Log, Record, Result, Str};
use bunraku_catalog::{Catalog, Report};
use bunraku_system::write_private;
use bunraku_value::{Hash, json};

pub use turn::Turn;

use crate::http::Request;
use crate::{RemoteFiles, Servers, Service, Settings};

const JSON: &str = "application/json";

/// A catalog with all that applying it needs.
pub struct Prepared<'a> {
    pub catalog: Catalog,
    pub facts: Hash,
    pub files: RemoteFiles<'a>,
    /// To be kept only once the catalog has proved valid. None in noop, and for one from the cache.
    pub cache: Option<CacheEntry>,
}

pub struct CacheEntry(PathBuf, String);

impl CacheEntry {
    pub fn keep(self) -> Result<()> {
        write_private(&self.0, self.1.as_bytes(), 0o640)
    }
}

pub struct Run<'a, 'r> {
    settings: &'a dyn Settings,
    log: &'a dyn Log,
    servers: &'a Servers<'a>,
    facts: &'r dyn Fn() -> Result<Hash>,
    /// Its `host` and `environment` are those that requests name.
    report: &'r mut Report,
    /// The server has failed in a way that makes the cached catalog the first choice.
    prefers_cache: bool,
}

impl<'a, 'r> Run<'a, 'r> {
    /// `facts` gathers them anew, with those of the plugins as they are then.
    pub fn new(
        turn: &'a Turn<'a>,
        report: &'r mut Report,
        facts: &'r dyn Fn() -> Result<Hash>,
    ) -> Self {
        let servers = &turn.servers;
        Self {
            settings: servers.client.settings,
            log: servers.client.log,
            servers,
            facts,
            report,
            prefers_cache: false,
        }
    }

    /// Settles the server and the environment, syncs plugins, and gets the catalog.
    pub fn prepare(mut self) -> Result<Prepared<'a>> {
        self.report.initial_environment = Some(self.report.environment.clone());
        match self.servers.address(Service::Main) {
            Ok(address) => {
                self.report.server_used = self
                    .settings
                    .is_set("server_list")
                    .then(|| address.to_string().into())
            }
            Err(error) => self.fall_back(error)?,
        }
        let (
            catalog::Retrieved {
                catalog,
                fresh_text,
            },
            facts,
        ) = self.converge()?;
        let cache = self
            .cache_path()
            .zip(fresh_text)
            .filter(|_| !self.settings.flag("noop"));
        let files = self.files(catalog.code_id.clone());
        Ok(Prepared {
            catalog,
            facts,
            files,
            cache: cache.map(|(path, text)| CacheEntry(path, text)),
        })
    }

    pub fn send_report(&self) -> Result<()> {
        self.put(
            Service::Reports,
            "report",
            &json::to_string(&self.report.to_value())?,
        )
    }

    fn complain(&self, error: Diagnostic) {
        self.log.write(Record::new(Level::Error, error));
    }

    fn timed<T>(&mut self, phase: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let result = work(self);
        self.report.add_time(phase, start.elapsed().as_secs_f64());
        result
    }

    /// The address of something that belongs to this node.
    fn url(&self, service: Service, kind: &str, query: &[(&str, &str)]) -> Result<String> {
        let query = [&[("environment", self.report.environment.as_str())], query].concat();
        Ok(self
            .servers
            .address(service)?
            .url(&format!("/puppet/v3/{kind}/{}", self.report.host), &query))
    }

    fn put(&self, service: Service, kind: &str, text: &str) -> Result<()> {
        let request = Request::new("PUT", self.url(service, kind, &[])?, JSON)
            .with_body(JSON, text.as_bytes());
        self.servers
            .client
            .send(request)?
            .success()?
            .text()
            .map(drop)
    }

    fn files(&self, code_id: Option<Str>) -> RemoteFiles<'a> {
        RemoteFiles {
            servers: self.servers,
            environment: self.report.environment.clone(),
            code_id,
        }
    }

    fn fall_back(&mut self, error: Diagnostic) -> Result<()> {
        if !self.settings.flag("usecacheonfailure") {
            return Err(error);
        }
        self.complain(error);
        self.prefers_cache = true;
        Ok(())
    }
}
