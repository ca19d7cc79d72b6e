//! The catalog, from the server or from the cache.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Level, Result, Source, bail};
use bunraku_catalog::Catalog;
use bunraku_http::{Request, Service, encode, form};
use bunraku_settings::keys;
use bunraku_value::Hash;

use super::Exchange;

const RICH_JSON: &str = "application/vnd.puppet.rich+json, application/json";
/// Monitors look for these words in the report.
pub(super) const NO_CATALOG: &str = "Could not retrieve catalog from remote server";
const FORM: &str = "application/x-www-form-urlencoded";

pub(super) struct Retrieved {
    pub catalog: Catalog,
    /// As the server sent it, so with `Deferred` values unresolved. `None` if it is from the cache.
    pub fresh_text: Option<String>,
}

impl Exchange<'_, '_> {
    pub(super) fn retrieve(&mut self, facts: &Hash) -> Result<Retrieved> {
        let preferred = if self.prefers_cache {
            self.cached_catalog()
        } else {
            None
        };
        let cached = match preferred {
            Some(cached) => cached,
            None => match self.request_catalog(facts) {
                Ok(fresh) => return Ok(fresh),
                Err(error) => self.cached_after(error.context(NO_CATALOG))?,
            },
        };
        self.report.cached_catalog_status = "on_failure".into();
        let environment = &cached.catalog.environment;
        self.log.say(
            Level::Warning,
            format_args!("Using cached catalog from environment '{environment}'"),
        );
        Ok(cached)
    }

    /// The cached catalog in place of the one that `error` denied us, if it may stand in.
    fn cached_after(&self, error: Diagnostic) -> Result<Retrieved> {
        if !self.settings.get(keys::USECACHEONFAILURE) {
            return Err(error);
        }
        let Some(cached) = self.cached_catalog() else {
            return Err(error);
        };
        self.log_error(error);
        let old = &cached.catalog.environment;
        let own = &self.report.environment;
        if old != own {
            bail!(
                "the cached catalog is not used, since it is of the environment '{old}' and \
                   not '{own}'"
            );
        }
        Ok(cached)
    }

    fn request_catalog(&self, facts: &Hash) -> Result<Retrieved> {
        let body = self.catalog_form(facts)?;
        if !self
            .settings
            .get(keys::SKIP_LOGGING_CATALOG_REQUEST_DESTINATION)
        {
            let server = self.servers.address(Service::Main)?;
            self.log.say(
                Level::Notice,
                format_args!("Requesting catalog from {server}"),
            );
        }
        let url = self.url(Service::Main, "catalog", &[])?;
        let request = Request::post(url, RICH_JSON).with_body(FORM, body.as_bytes());
        let response = self.servers.client.send(request)?.success()?;
        if let Some(compiler) = response.header("x-puppet-compiler-name") {
            self.log.say(
                Level::Notice,
                format_args!("Catalog compiled by {compiler}"),
            );
        }
        let (catalog, text) =
            response.json_with_text(|data| self.require_own(Catalog::from_value(data)?))?;
        Ok(Retrieved {
            catalog,
            fresh_text: Some(text),
        })
    }

    fn catalog_form(&self, facts: &Hash) -> Result<String> {
        let report = &self.report;
        let configured = if self.settings.is_set(keys::ENVIRONMENT) {
            self.settings.get(keys::ENVIRONMENT)
        } else {
            report.environment.clone()
        };
        let checksums = self.settings.get(keys::SUPPORTED_CHECKSUM_TYPES).join(".");
        let facts = self.facts_as_json(facts)?;
        self.warn_above(keys::PAYLOAD_SOFT_LIMIT, facts.len(), "bytes of facts");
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
        if let Some(id) = &report.job_id {
            fields.push(("job_uuid", id));
        }
        Ok(form(&fields))
    }

    /// Another node's catalog is never applied.
    fn require_own(&self, catalog: Catalog) -> Result<Catalog> {
        let own = &self.report.host;
        if catalog.name != *own {
            bail!(
                "this is the catalog of {:?}, not of this node, '{own}'",
                catalog.name
            );
        }
        Ok(catalog)
    }

    /// `None` if caching is off.
    pub(super) fn cache_path(&self) -> Option<PathBuf> {
        if self.settings.get(keys::CATALOG_CACHE_TERMINUS) != "json" {
            return None;
        }
        let name = format!("catalog/{}.json", self.report.host);
        Some(self.settings.get(keys::CLIENT_DATADIR).join(name))
    }

    /// `None` if there is none, or it is damaged, which is logged.
    pub(super) fn cached_catalog(&self) -> Option<Retrieved> {
        let path = self.cache_path().filter(|path| path.exists())?;
        match self.read_cache(&path) {
            Ok(catalog) => Some(Retrieved {
                catalog,
                fresh_text: None,
            }),
            Err(error) => {
                self.log_error(error.context("cannot use the cached catalog"));
                None
            }
        }
    }

    fn read_cache(&self, path: &Path) -> Result<Catalog> {
        let file = Source::read(path)?;
        self.require_own(Catalog::from_json(file.text(), file.name())?)
    }
}
