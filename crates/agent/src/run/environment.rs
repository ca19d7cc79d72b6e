//! Comes to one mind with the server about the environment.

use bunraku_base::{Level, Result, Source, Str, bail, error};
use bunraku_value::{Hash, Value, yaml};

use super::catalog::Retrieved;
use super::{JSON, Run};
use crate::http::Request;
use crate::{Service, plugin_sync};

/// How often the server may send the node to another environment in one run.
const SWITCH_LIMIT: usize = 4;

impl Run<'_, '_> {
    /// The catalog, with the facts that go with it.
    pub(super) fn converge(&mut self) -> Result<(Retrieved, Hash)> {
        let is_strict = self.settings.flag("strict_environment_mode");
        // The node's name may be a fact, and everything else goes by that name.
        if self.settings.optional("node_name_fact").is_some() {
            self.gather_facts()?;
        }
        let mut cached = self
            .settings
            .flag("use_cached_catalog")
            .then(|| self.cached_catalog())
            .flatten();
        if cached.is_some() {
            self.report.cached_catalog_status = "explicitly_requested".into();
        } else if !is_strict && !self.settings.is_flag("environment") {
            let last = self
                .last_environment()
                .filter(|_| self.settings.flag("use_last_environment"));
            let assigned =
                last.or_else(|| self.timed("node_retrieval", |run| run.assigned_environment()));
            self.report.environment = assigned.unwrap_or_else(|| self.report.environment.clone());
        }
        for switches in 0.. {
            self.log.say(
                Level::Info,
                format_args!("Using environment '{}'", self.report.environment),
            );
            if cached.is_none() && !self.prefers_cache {
                self.timed("plugin_sync", Self::sync_plugins)?;
            }
            let facts = self.gather_facts()?;
            let retrieved = cached.take().map_or_else(
                || self.timed("config_retrieval", |run| run.retrieve(&facts)),
                Ok,
            )?;
            let own = &self.report.environment;
            let assigned = retrieved.catalog.environment.clone();
            if assigned.is_empty() || assigned == *own {
                return Ok((retrieved, facts));
            }
            if is_strict {
                bail!(
                    "the catalog is of the environment '{assigned}', and strict_environment_mode allows only '{own}'"
                );
            }
            if switches == SWITCH_LIMIT {
                break;
            }
            self.log.say(
                Level::Notice,
                format_args!(
                    "Switching from the environment '{own}' to '{assigned}', which the catalog has"
                ),
            );
            self.report.environment = assigned;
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

    /// Where the last run of an agent ended; the configured one if the server did not move it.
    fn last_environment(&self) -> Option<Str> {
        let summary = yaml::parse_saved(
            Source::read(&self.settings.path("lastrunfile"))
                .ok()?
                .text(),
            "",
        )
        .ok()?;
        let field = |name| summary.get("application")?.get(name)?.as_str();
        let initial = field("initial_environment")?;
        let converged = field("converged_environment")?;
        (field("run_mode")? == "agent").then(|| {
            if initial == converged {
                self.report.environment.clone()
            } else {
                converged.into()
            }
        })
    }

    fn assigned_environment(&self) -> Option<Str> {
        let configured = self.settings.text("environment");
        let query = [
            ("configured_environment", configured.as_str()),
            ("transaction_uuid", &self.report.transaction_uuid),
        ];
        let answer = self.url(Service::Main, "node", &query).and_then(|url| {
            let response = self
                .servers
                .client
                .send(Request::new("GET", url, JSON))?
                .success()?;
            response.json(|node| {
                Ok(node
                    .get("environment")
                    .and_then(Value::as_str)
                    .map(Str::from))
            })
        });
        answer
            .map_err(|error| {
                self.log
                    .warn(error.context("going on without the node's definition"))
            })
            .ok()?
            .0
    }

    fn sync_plugins(&mut self) -> Result<()> {
        let files = self.files(None);
        let name = &self.report.environment;
        match plugin_sync::environment_exists(&files) {
            Ok(true) => plugin_sync::run(&files)
                .or_else(|error| self.fall_back(error.context("cannot fetch the plugins"))),
            Ok(false) if self.settings.flag("strict_environment_mode") => {
                bail!("the server has no environment '{name}'")
            }
            Ok(false) => {
                self.log.say(
                    Level::Notice,
                    format_args!(
                        "The server has no environment '{name}', so no plugins are fetched"
                    ),
                );
                Ok(())
            }
            Err(error) => {
                self.complain(error.context("no plugins are fetched"));
                Ok(())
            }
        }
    }
}
