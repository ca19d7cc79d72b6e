//! All sources of facts, in order of precedence: core, custom, external, `FACTER_*`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Diagnostic, Log, PUPPET_VERSION};
use bunraku_settings::Settings;
use bunraku_value::{Hash, Value};

use crate::cache::Cache;
use crate::machine::Machine;
use crate::plugins::Plugins;
use crate::{Config, core, external, legacy, tree};

const METADATA_URL: &str = "http://169.254.169.254";

#[derive(Clone)]
pub struct Options {
    pub config: Config,
    /// Folders of external facts. They are read before those of `facter.conf`, which win.
    pub external_dirs: Vec<PathBuf>,
    /// Folders of Ruby files, such as a module's `lib/facter`.
    pub custom_dirs: Vec<PathBuf>,
    /// How long one fact or program may take.
    pub timeout: Duration,
    /// Puppet's settings, if the facts are for Puppet.
    pub puppet: Option<Arc<Settings>>,
    /// The Ruby to use, if not the machine's usual one.
    pub ruby: Option<PathBuf>,
    /// That of the run that the facts are for, if its other plugins are to share their process.
    pub run_setup: Option<bunraku_ruby::Setup>,
    /// Whether a native twin may stand in for a Ruby file that it knows.
    pub native: bool,
    /// Whether a virtual machine asks for a cloud's metadata service.
    pub cloud: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Structured, custom and external facts, sorted by name.
    pub values: Hash,
    /// Flat names such as `osfamily`, other than those that `values` has.
    pub legacy: Hash,
    /// Why no custom fact in Ruby is here. No catalog may be made from such facts.
    pub failure: Option<Diagnostic>,
}

impl Facts {
    /// All facts in one hash.
    pub fn with_legacy(mut self) -> Hash {
        self.values.make_mut().extend(self.legacy.into_map());
        tree::sort(&mut self.values);
        self.values
    }
}

/// A source that fails or hangs is named in the log, and the rest are still gathered.
pub fn gather(options: &Options, log: &dyn Log) -> Facts {
    let metadata_url = options.cloud.then(|| METADATA_URL.into());
    let machine = Machine::new("/".as_ref(), options.timeout, metadata_url);
    let config = &options.config;
    let mut cache = Cache::open(config.cache_dir.clone(), &config.ttls);
    let plugins = Plugins::find(options, log);
    let mut values = std::thread::scope(|scope| {
        plugins.start_ruby(scope, options, log);
        core::resolve(&machine, config, &cache, log)
    });
    cache.exchange(&mut values);
    let legacy = if config.blocks("legacy") {
        Hash::default()
    } else {
        legacy_facts(&machine, &values)
    };
    if options.puppet.is_some() {
        values.insert("puppetversion", PUPPET_VERSION);
    }
    let mut facts = Facts {
        values,
        legacy,
        failure: None,
    };
    // `FACTER_*` variables are added twice: here so that custom facts see them, and below so that
    // they win over all else.
    let mut given = if config.no_external_facts {
        Hash::default()
    } else {
        external::read(options, &mut cache, log)
    };
    let forced = from_environment();
    given.make_mut().extend(forced.clone().into_map());
    if !config.no_custom_facts {
        // A custom fact that is cached counts as given, so that its code does not run.
        for name in cache.names() {
            let is_custom =
                tree::query(&facts.values, name).is_none() && given.get_str(name).is_none();
            if is_custom && let Some(value) = cache.recall(name) {
                given.insert(name, value);
            }
        }
        let custom = plugins.resolve(&machine, options, &facts, &given, log);
        facts.failure = custom.as_ref().err().cloned();
        let custom = custom.unwrap_or_default();
        for (name, value) in custom.iter() {
            cache.keep(&name.to_string(), value);
        }
        given.make_mut().extend(custom.into_map());
    }
    cache.save(log);
    facts.values.make_mut().extend(given.into_map());
    facts.values.make_mut().extend(forced.into_map());
    facts.values.make_mut().retain(|_, value| !value.is_undef());
    for name in &config.blocked {
        remove(&mut facts.values, name);
        remove(&mut facts.legacy, name);
    }
    facts
        .legacy
        .make_mut()
        .retain(|name, _| !facts.values.contains_key(name));
    tree::sort(&mut facts.values);
    facts
}

fn legacy_facts(machine: &Machine, values: &Hash) -> Hash {
    let mut legacy = legacy::derive(values);
    if values.get_str("os").is_some() {
        legacy
            .make_mut()
            .extend(core::own_legacy_facts(machine).into_map());
        legacy.make_mut().retain(|_, value| !value.is_undef());
    }
    legacy
}

/// The facts that `FACTER_*` variables set. The underscore may be missing; `FACTERLIB` is no fact.
fn from_environment() -> Hash {
    let mut facts = Hash::default();
    for (variable, value) in std::env::vars_os() {
        let variable = variable.to_str().unwrap_or_default().to_lowercase();
        let Some(rest) = variable.strip_prefix("facter") else {
            continue;
        };
        let name = rest.strip_prefix('_').unwrap_or(rest);
        if rest != "lib" && !name.is_empty() {
            facts.insert(name, value.to_string_lossy().into_owned());
        }
    }
    facts
}

/// Removes a blocked fact, or the part of one that a name such as `os.selinux` means.
fn remove(facts: &mut Hash, dotted: &str) {
    if facts
        .make_mut()
        .shift_remove(&Value::from(dotted))
        .is_some()
    {
        return;
    }
    if let Some((first, rest)) = dotted.split_once('.')
        && let Some(Value::Hash(inner)) = facts.make_mut().get_mut(&Value::from(first))
    {
        remove(inner, rest);
    }
}
