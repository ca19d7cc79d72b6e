//! This machine's facts, as Puppet gathers them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Log, PUPPET_VERSION, Result};
use bunraku_compiler::Environment;
use bunraku_facts::{Config, Options};
use bunraku_ruby::RunProcess;
use bunraku_settings::{Settings, keys};
use bunraku_site::environments::native_is_on;
use bunraku_value::Hash;

/// If it is set, no cloud's metadata service is asked.
const NO_CLOUD_VARIABLE: &str = "BUNRAKU_NO_CLOUD_FACTS";

pub fn module_roots(environment: &Environment) -> Vec<PathBuf> {
    environment
        .modules()
        .iter()
        .map(|(_, root)| root.into())
        .collect()
}

/// What a node sends to its server, with the facts of these modules and of synced plugins.
pub fn gather(settings: &Settings, module_roots: &[PathBuf], log: &dyn Log) -> Result<Hash> {
    let options = puppet_options(settings, module_roots, Config::read(None, log)?);
    gather_with(&options, settings, log)
}

/// As [`gather`], for a run whose plugins all come from `environment` and share `process`.
pub(crate) fn gather_for_run(
    settings: &Settings,
    environment: &Environment,
    process: &RunProcess,
    log: &dyn Log,
) -> Result<Hash> {
    // Plugins may have been synced since it started.
    process.end();
    environment.run_plugins_in(process);
    let mut options = puppet_options(
        settings,
        &module_roots(environment),
        Config::read(None, log)?,
    );
    options.run_setup = Some(environment.ruby_setup());
    gather_with(&options, settings, log)
}

fn gather_with(options: &Options, settings: &Settings, log: &dyn Log) -> Result<Hash> {
    let mut gathered = bunraku_facts::gather(options, log);
    // Code would take the wrong branch for want of a fact.
    if let Some(failure) = gathered.failure.take() {
        return Err(failure);
    }
    let mut facts = if settings.get(keys::INCLUDE_LEGACY_FACTS) {
        gathered.with_legacy()
    } else {
        gathered.values
    };
    facts.insert("clientcert", settings.get(keys::CERTNAME));
    facts.insert("clientversion", PUPPET_VERSION);
    facts.insert("clientnoop", settings.get(keys::NOOP));
    Ok(facts)
}

/// Those that providers go by. No plugin runs for them.
pub(crate) fn core(settings: &Settings, log: &dyn Log) -> Hash {
    let config = Config {
        no_custom_facts: true,
        no_external_facts: true,
        ..Config::default()
    };
    let options = Options {
        cloud: false,
        ..facter_options(settings, config)
    };
    bunraku_facts::gather(&options, log).values
}

/// As `facter` gathers facts on its own.
pub fn facter_options(settings: &Settings, config: Config) -> Options {
    Options {
        config,
        external_dirs: Vec::new(),
        custom_dirs: Vec::new(),
        timeout: settings.limit(keys::FACT_TIMEOUT).unwrap_or(Duration::MAX),
        puppet: None,
        ruby: None,
        run_setup: None,
        native: native_is_on(),
        cloud: std::env::var_os(NO_CLOUD_VARIABLE).is_none(),
    }
}

/// As Puppet does: with the facts of plugins too.
pub fn puppet_options(settings: &Settings, module_roots: &[PathBuf], config: Config) -> Options {
    let in_modules = |folder| module_roots.iter().map(move |root| root.join(folder));
    let mut options = facter_options(settings, config);
    options
        .external_dirs
        .push(settings.get(keys::PLUGINFACTDEST));
    options.external_dirs.extend(in_modules("facts.d"));
    options.custom_dirs.extend(in_modules("lib/facter"));
    options.custom_dirs.extend(settings.get(keys::FACTPATH));
    options.ruby = settings.get(keys::RUBY_PATH);

    options.puppet = Some(Arc::new(settings.clone()));
    options
}
