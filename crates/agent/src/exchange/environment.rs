//! Agreeing with the server on the environment.
//!
//! Plugins and facts depend on the environment, and the server's choice of one may depend on the
//! facts. So the node asks again, from the plugins on, until the catalog is of its environment.

use bunraku_base::{Level, Result, Source, Str, bail, error};
use bunraku_http::{Request, Service};
use bunraku_settings::keys;
use bunraku_value::{Hash, Value, yaml};

use super::catalog::Retrieved;
use super::{Exchange, JSON};
use crate::plugin_sync;

/// How often the server may send the node to another environment in one run.
const SWITCH_LIMIT: usize = 4;

impl Exchange<'_, '_> {
    /// The catalog, with the facts that go with it.
    pub(super) fn converge(&mut self) -> Result<(Retrieved, Hash)> {
        let is_strict = self.settings.get(keys::STRICT_ENVIRONMENT_MODE);
        // The node's name may be a fact, and everything else goes by that name.
        if self.settings.get(keys::NODE_NAME_FACT).is_some() {
            self.gather_facts()?;
        }
        let mut cached = if self.settings.get(keys::USE_CACHED_CATALOG) {
            self.cached_catalog()
        } else {
            None
        };
        if cached.is_some() {
            self.report.cached_catalog_status = "explicitly_requested".into();
        } else if !is_strict && !self.settings.is_flag(keys::ENVIRONMENT) {
            self.choose_first_environment();
        }
        for switches in 0.. {
            let (retrieved, facts) = self.round(cached.take())?;
            let own = &self.report.environment;
            let assigned = retrieved.catalog.environment.clone();
            if assigned.is_empty() || assigned == *own {
                return Ok((retrieved, facts));
            }
            if is_strict {
                bail!(
                    "the catalog is of the environment '{assigned}', and strict_environment_mode \
                       allows only '{own}'"
                );
            }
            if switches == SWITCH_LIMIT {
                break;
            }
            let message = format_args!(
                "Switching from the environment '{own}' to '{assigned}', which the catalog has"
            );
            self.log.say(Level::Notice, message);
            self.report.environment = assigned;
            // Asking again would give the same cached catalog.
            if retrieved.fresh_text.is_none() {
                return Ok((retrieved, facts));
            }
        }
        let error = error!(
            "the server changed this node's environment past the limit of {SWITCH_LIMIT} times"
        );
        Err(error.hint(
            "look for a classifier rule that depends on a fact which differs between environments",
        ))
    }

    /// Plugins, facts and a catalog in the current environment. With `cached`, only the facts.
    fn round(&mut self, cached: Option<Retrieved>) -> Result<(Retrieved, Hash)> {
        self.log.say(
            Level::Info,
            format_args!("Using environment '{}'", self.report.environment),
        );
        if cached.is_none() && !self.prefers_cache {
            self.timed("plugin_sync", Self::sync_plugins)?;
        }
        let facts = self.gather_facts()?;
        let retrieved = match cached {
            Some(cached) => cached,
            None => self.timed("config_retrieval", |exchange| exchange.retrieve(&facts))?,
        };
        Ok((retrieved, facts))
    }

    /// A good first guess saves a round.
    fn choose_first_environment(&mut self) {
        if self.settings.get(keys::USE_LAST_ENVIRONMENT)
            && let Some(last) = self.last_environment()
        {
            self.report.environment = last;
            return;
        }
        match self.timed("node_retrieval", |exchange| exchange.assigned_environment()) {
            Ok(Some(assigned)) => self.report.environment = assigned,
            Ok(None) => {}
            Err(error) => self
                .log
                .warn(error.context("going on without the node's definition")),
        }
    }

    /// Where the last run of an agent ended; the configured one if the server did not move it.
    fn last_environment(&self) -> Option<Str> {
        let file = Source::read(&self.settings.get(keys::LASTRUNFILE)).ok()?;
        let summary = yaml::parse_saved(file.text(), "").ok()?;
        let field = |name| summary.get("application")?.get(name)?.as_str();
        if field("run_mode")? != "agent" {
            return None;
        }
        let converged = field("converged_environment")?;
        if field("initial_environment")? == converged {
            return Some(self.report.environment.clone());
        }
        Some(converged.into())
    }

    /// What the server's classifier says.
    fn assigned_environment(&self) -> Result<Option<Str>> {
        let configured = self.settings.get(keys::ENVIRONMENT);
        let query = [
            ("configured_environment", configured.as_str()),
            ("transaction_uuid", &self.report.transaction_uuid),
        ];
        let request = Request::get(self.url(Service::Main, "node", &query)?, JSON);
        let response = self.servers.client.send(request)?.success()?;
        response.json(|node| {
            Ok(node
                .get("environment")
                .and_then(Value::as_str)
                .map(Str::from))
        })
    }

    fn sync_plugins(&mut self) -> Result<()> {
        let files = self.files(None);
        let name = &self.report.environment;
        match plugin_sync::environment_exists(&files) {
            Ok(true) => {
                if let Err(error) = plugin_sync::run(&files) {
                    self.fall_back(error.context("cannot fetch the plugins"))?;
                }
            }
            Ok(false) if self.settings.get(keys::STRICT_ENVIRONMENT_MODE) => {
                bail!("the server has no environment '{name}'")
            }
            Ok(false) => self.log.say(
                Level::Notice,
                format_args!("The server has no environment '{name}', so no plugins are fetched"),
            ),
            Err(error) => self.log_error(error.context("no plugins are fetched")),
        }
        Ok(())
    }
}
