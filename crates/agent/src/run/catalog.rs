//! The catalog, from the server or from the cache.

use std::path::PathBuf;

use bunraku_base::{Level, Result, Source, bail, error};
use bunraku_catalog::Catalog;
use bunraku_value::Hash;

use super::Run;
use crate::Service;
use crate::http::{Request, encode, form};

const RICH_JSON: &str = "application/vnd.puppet.rich+json, application/json";

pub(super) struct Retrieved {
    pub catalog: Catalog,
    /// As the server sent it, so with `Deferred` values unresolved. None if it is from the cache.
    pub fresh_text: Option<String>,
}

impl Run<'_, '_> {
    pub(super) fn retrieve(&mut self, facts: &Hash) -> Result<Retrieved> {
        let cached = match self.prefers_cache.then(|| self.cached_catalog()).flatten() {
            Some(cached) => cached,
            None => match self.request_catalog(facts) {
                Ok(fresh) => return Ok(fresh),
                Err(error) => self.in_place_of_fresh(error.context("cannot get a catalog"))?,
            },
        };
        self.report.cached_catalog_status = "on_failure".into();
        self.log.say(
            Level::Warning,
            format_args!(
                "Using the cached catalog of the environment '{}'",
                cached.catalog.environment
            ),
        );
        Ok(cached)
    }

    fn in_place_of_fresh(&self, error: bunraku_base::Diagnostic) -> Result<Retrieved> {
        let Some(cached) = self
            .settings
            .flag("usecacheonfailure")
            .then(|| self.cached_catalog())
            .flatten()
        else {
            return Err(error);
        };
        self.complain(error);
        let old = &cached.catalog.environment;
        let own = &self.report.environment;
        if old != own {
            bail!(
                "the cached catalog is not used, since it is of the environment '{old}' and not '{own}'"
            );
        }
        Ok(cached)
    }

    fn request_catalog(&self, facts: &Hash) -> Result<Retrieved> {
        let settings = self.settings;
        let report = &self.report;
        let configured = if settings.is_set("environment") {
            settings.text("environment")
        } else {
            report.environment.clone()
        };
        let facts = self.facts_as_json(facts)?;
        let checksums = settings.list("supported_checksum_types").join(".");
        self.warn_of_size(facts.len());
        // The server decodes the facts twice.
        let facts = encode(&facts);
        let mut fields = vec![
            ("facts_format", "application/json"),
            ("facts", &facts),
            ("environment", &report.environment),
            ("configured_environment", &configured),
            ("check_environment", "true"),
            ("transaction_uuid", &report.transaction_uuid),
            ("static_catalog", "true"),
            ("checksum_type", &checksums),
        ];
        fields.extend(report.job_id.as_deref().map(|id| ("job_uuid", id)));
        if !settings.flag("skip_logging_catalog_request_destination") {
            self.log.say(
                Level::Notice,
                format_args!(
                    "Requesting catalog from {}",
                    self.servers.address(Service::Main)?
                ),
            );
        }
        let body = form(&fields);
        let request = Request::new("POST", self.url(Service::Main, "catalog", &[])?, RICH_JSON);
        let response = self
            .servers
            .client
            .send(request.with_body("application/x-www-form-urlencoded", body.as_bytes()))?;
        let response = response.success()?;
        if let Some(compiler) = response.header("x-puppet-compiler-name") {
            self.log.say(
                Level::Notice,
                format_args!("Catalog compiled by {compiler}"),
            );
        }
        let (catalog, text) = response.json(|data| self.own(Catalog::from_value(data)?))?;
        Ok(Retrieved {
            catalog,
            fresh_text: Some(text),
        })
    }

    fn own(&self, catalog: Catalog) -> Result<Catalog> {
        if catalog.name == self.report.host {
            return Ok(catalog);
        }
        Err(error!(
            "this is the catalog of {:?}, not of this node, '{}'",
            catalog.name, self.report.host
        ))
    }

    /// None if caching is off.
    pub(super) fn cache_path(&self) -> Option<PathBuf> {
        self.settings.optional("catalog_cache_terminus")?;
        Some(
            self.settings
                .path("client_datadir")
                .join(format!("catalog/{}.json", self.report.host)),
        )
    }

    pub(super) fn cached_catalog(&self) -> Option<Retrieved> {
        let file = Source::read(&self.cache_path().filter(|path| path.exists())?);
        let catalog = file.and_then(|file| self.own(Catalog::from_json(file.text(), file.name())?));
        let catalog = catalog
            .map_err(|error| self.complain(error.context("cannot use the cached catalog")))
            .ok()?;
        Some(Retrieved {
            catalog,
            fresh_text: None,
        })
    }
}
