//! This machine's facts, as Puppet gathers them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Log, PUPPET_VERSION, Result};
use bunraku_compiler::Environment;
use bunraku_facts::{Config, Options};
use bunraku_value::{Hash, hash};

use crate::commands::Run;
use crate::settings::Settings;

pub fn module_roots(environment: &Environment) -> Vec<PathBuf> {
    environment
        .modules()
        .iter()
        .map(|(_, root)| root.into())
        .collect()
}

/// What a node sends, with the facts of these modules.
pub fn gather(run: &Run, module_roots: &[PathBuf]) -> Result<Hash> {
    for_node(&run.settings, module_roots, &*run.log)
}

pub fn for_node(settings: &Settings, module_roots: &[PathBuf], log: &dyn Log) -> Result<Hash> {
    let facts = bunraku_facts::gather(
        &for_puppet(settings, module_roots, Config::read(None, log)?),
        log,
    );
    let mut facts = if settings.flag("include_legacy_facts") {
        facts.with_legacy()
    } else {
        facts.values
    };
    facts.make_mut().extend(client_facts(settings).into_map());
    Ok(facts)
}

pub fn client_facts(settings: &Settings) -> Hash {
    hash! { "clientcert" => settings.text("certname"), "clientversion" => PUPPET_VERSION, "clientnoop" => settings.flag("noop") }
}

pub fn options(config: Config, timeout: Duration) -> Options {
    Options {
        config,
        external_dirs: Vec::new(),
        custom_dirs: Vec::new(),
        timeout: if timeout.is_zero() {
            Duration::MAX
        } else {
            timeout
        },
        puppet: None,
        ruby: None,
        native: crate::code::native_is_on(),
        cloud: std::env::var_os("BUNRAKU_NO_CLOUD_FACTS").is_none(),
    }
}

pub fn for_puppet(settings: &Settings, module_roots: &[PathBuf], config: Config) -> Options {
    let in_modules = |folder| module_roots.iter().map(move |root| root.join(folder));
    let own = settings.clone();
    Options {
        external_dirs: [settings.path("pluginfactdest")]
            .into_iter()
            .chain(in_modules("facts.d"))
            .collect(),
        custom_dirs: in_modules("lib/facter")
            .chain(settings.paths("factpath"))
            .collect(),
        puppet: Some(Arc::new(move |name| own.value(name))),
        ruby: settings
            .optional("ruby_path")
            .map(|path| path.as_str().into()),
        ..options(config, settings.duration("fact_timeout"))
    }
}
