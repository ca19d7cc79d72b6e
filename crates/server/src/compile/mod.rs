//! From a node's facts to its catalog, and into the store.

mod cached_facts;
mod inline;
mod watchdog;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::{Level, Log, Record, Result, Str, bail, error};
use bunraku_compiler::{
    Classification, Compiled, Compiler, Cost, Environment, Node, Outside, plain_facts,
};
use bunraku_settings::{Settings, keys};
use bunraku_site::{environments, programs};
use bunraku_store::CatalogRecord;
use bunraku_system::random;
use bunraku_value::Hash;

pub(crate) use self::inline::inline_files;
use crate::Server;

/// How often a node is compiled before deploys that keep overtaking it are an error.
const ATTEMPT_LIMIT: usize = 10;

pub(crate) fn check_settings(settings: &Settings) -> Result<()> {
    if settings.get(keys::CODE_ID_COMMAND).is_some()
        != settings.get(keys::CODE_CONTENT_COMMAND).is_some()
    {
        bail!(
            "static catalogs need both code_id_command and code_content_command, and only one is set"
        );
    }
    Ok(())
}

/// Says which node each record is about.
struct NodeLog {
    node: Str,
    inner: Arc<dyn Log>,
}

impl Log for NodeLog {
    fn write(&self, mut record: Record) {
        record.source = if record.source.is_empty() {
            self.node.clone()
        } else {
            format!("{}: {}", self.node, record.source).into()
        };
        record.tags.push(self.node.clone());
        self.inner.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        self.inner.enabled(level)
    }
}

impl Server {
    pub(crate) fn node_log(&self, node: &str) -> Arc<dyn Log> {
        Arc::new(NodeLog {
            node: node.into(),
            inner: self.log.clone(),
        })
    }

    /// Asks the external node classifier, if there is one.
    pub(crate) fn classify(&self, node: &str) -> Result<Classification> {
        let start = Instant::now();
        let classification = bunraku_site::nodes::classify(&self.settings, node);
        if self.settings.get(keys::NODE_TERMINUS) == "exec" {
            let time = start.elapsed();
            let cost = Cost { calls: 1, time };
            self.metrics
                .count_site_code(Outside::Program, "external_nodes", cost);
        }
        classification
    }

    /// The environment that the classifier assigns, or else the one that was asked for.
    pub(crate) fn assigned(
        &self,
        classification: &Classification,
        asked: Arc<Environment>,
    ) -> Result<Arc<Environment>> {
        let find = |name: &str| self.environments.get(name, &self.settings);
        Ok(environments::assigned(classification, asked.name(), find)?.unwrap_or(asked))
    }

    /// Into the store, and into the file where classifiers such as Foreman's look for them.
    pub(crate) fn save_facts(
        &self,
        node: &str,
        environment: &str,
        facts: &Hash,
        trusted: &Hash,
    ) -> Result<()> {
        cached_facts::save(&self.settings, node, facts)?;
        let mut facts = facts.clone();
        facts.insert("trusted", trusted.clone());
        self.store.save_facts(node, environment, &facts)
    }

    /// What `code_id_command` calls the present state of the environment's code.
    fn code_id(&self, environment: &str) -> Result<Option<Str>> {
        let Some(program) = self.settings.get(keys::CODE_ID_COMMAND) else {
            return Ok(None);
        };
        let timeout = self.settings.limit(keys::COMPILE_TIMEOUT);
        let output = programs::output(&programs::command(program, &[environment], timeout))?;
        let id = String::from_utf8_lossy(&output).trim().to_owned();
        if !is_code_id(&id) {
            bail!(
                "code_id_command printed '{}', but an id has only letters, digits, \
                 '-', '_', ':' and ';'",
                id.escape_debug()
            );
        }
        Ok(Some(id.into()))
    }

    /// Gives the environment too, which is a later one if its link was swapped meanwhile.
    pub(crate) fn compile(
        &self,
        mut environment: Arc<Environment>,
        mut node: Node,
        log: Arc<dyn Log>,
    ) -> Result<(Compiled, Arc<Environment>)> {
        node.facts = plain_facts(&node.facts);
        node.server_facts = self.facts.clone();
        let name = environment.name().clone();
        for _ in 0..ATTEMPT_LIMIT {
            if let Some(compiled) = self.try_to_compile(&environment, node.clone(), &log)? {
                return Ok((compiled, environment));
            }
            let notice = format_args!("The link of the environment {name} moved: compiling again");
            log.say(Level::Info, notice);
            let next = self.environments.get(&name, &self.settings)?;
            environment = next.ok_or_else(|| error!("the environment '{name}' has gone"))?;
        }
        bail!(
            "the link of the environment '{name}' was swapped during each of {ATTEMPT_LIMIT} \
             compiles in a row, which is the limit"
        )
    }

    /// `None` if the outcome may stem from two releases.
    fn try_to_compile(
        &self,
        environment: &Arc<Environment>,
        node: Node,
        log: &Arc<dyn Log>,
    ) -> Result<Option<Compiled>> {
        let code_id = self.code_id(environment.name())?;
        if code_id.is_some() && environment.has_left_its_release() {
            return Ok(None);
        }
        let start = Instant::now();
        let mut compiler = Compiler::new(environment.clone(), node, log.clone())?;
        compiler.use_store(self.store.clone(), self.settings.get(keys::STORECONFIGS));
        let interruption = compiler.interruption();
        let compiled = watchdog::watching(self, &interruption, || compiler.compile_only());
        let is_void = compiler.may_mix_releases() && interruption.reason().is_none();
        for (kind, name, cost) in compiler.costs().sorted() {
            // The same template in every environment is one.
            let inside = Path::new(name).strip_prefix(&environment.options.folder);
            let name = inside.ok().and_then(Path::to_str).unwrap_or(name);
            self.metrics.count_site_code(kind, name, cost);
        }
        // Its Ruby is idle from here on.
        drop(compiler);
        self.environments.trim(&self.settings);
        if is_void {
            return Ok(None);
        }
        let mut compiled = compiled?;
        compiled.catalog.code_id = code_id;
        compiled.catalog.uuid = Some(random::uuid());
        let environment = &compiled.catalog.environment;
        let seconds = start.elapsed().as_secs_f64();
        log.say(
            Level::Info,
            format_args!(
                "Compiled a catalog in the environment {environment} in {seconds:.3} seconds"
            ),
        );
        Ok(Some(compiled))
    }

    pub(crate) fn save_catalog(&self, record: &CatalogRecord<'_>) -> Result<()> {
        if !self.settings.get(keys::STORECONFIGS) {
            return Ok(());
        }
        self.store.save_catalog(record)
    }
}

/// It goes to a program, so it can't be taken for an option.
pub(crate) fn is_code_id(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_:;".contains(&byte))
}
