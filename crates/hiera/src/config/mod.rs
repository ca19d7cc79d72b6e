//! `hiera.yaml`, read into one form whatever its version.
//!
//! `v3`, `v4` and `v5` each fill in a [`Config`]. They read through a `Section`, so that a fault
//! names its line.

mod section;
mod v3;
mod v4;
mod v5;

use std::fmt;
use std::path::{Path, PathBuf};

use bunraku_base::{Result, Source, Str, error, str_format};
use bunraku_system::Watch;
use bunraku_value::{Hash, Value, json, yaml};

use crate::backend::{Backend, without_symbol_keys};
use crate::{Merge, Setup};
use section::Section;

/// Which layer a configuration is for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Tier {
    Global,
    Environment,
    Module(Str),
}

impl Tier {
    /// A module has data only for its own namespace.
    pub fn serves(&self, key: &str) -> bool {
        let Self::Module(module) = self else {
            return true;
        };
        key.strip_prefix(module.as_str())
            .is_some_and(|rest| rest.starts_with("::"))
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Global => f.write_str("Global layer"),
            Self::Environment => f.write_str("Environment layer"),
            Self::Module(name) => write!(f, "Layer of module \"{name}\""),
        }
    }
}

#[derive(Default)]
pub(crate) struct Config {
    pub path: Str,
    /// Where a relative `datadir` starts.
    pub root: PathBuf,
    pub version: i64,
    pub levels: Vec<Entry>,
    pub default_levels: Vec<Entry>,
    pub plan_levels: Option<Vec<Entry>>,
    /// What `merge_behavior` makes of `hiera_hash`.
    pub hash_merge: Option<Merge>,
}

/// One level as it is configured, before its variables are filled in.
pub(crate) struct Entry {
    pub name: Str,
    pub backend: Backend,
    pub datadir: Str,
    pub locations: Locations,
    /// Added to a path that lacks it.
    pub extension: Str,
    pub options: Hash,
}

impl Entry {
    fn new(name: Str, backend: Backend, datadir: Str, locations: Locations) -> Self {
        Self {
            name,
            backend,
            datadir,
            locations,
            extension: Str::new(),
            options: Hash::default(),
        }
    }
}

pub(crate) enum Locations {
    None,
    Paths(Vec<Str>),
    Globs(Vec<Str>),
    Uris(Vec<Str>),
    Mapped {
        collection: Str,
        variable: Str,
        pattern: Str,
    },
}

/// Reads the configuration at `path`, or the default for a missing one. `None` if the tier has no
/// data.
pub(crate) fn read(
    path: &Path,
    tier: &Tier,
    setup: &Setup,
    watch: &Watch,
) -> Result<Option<Config>> {
    let root = path.parent().unwrap_or(path).to_owned();
    let bare = || Config {
        path: path.to_string_lossy().as_ref().into(),
        root: root.clone(),
        version: 5,
        ..Config::default()
    };
    let default = || Config {
        levels: v5::default_levels(),
        ..bare()
    };
    let written = if watch.presence(path).exists() {
        Some(read_file(bare(), &*watch.source(path)?, tier, setup)?)
    } else {
        None
    };
    // Before version 5, a data provider said where the data comes from.
    let (provider, namespace) = match tier {
        _ if written.as_ref().is_some_and(|config| config.version == 5) => return Ok(written),
        Tier::Global => return Ok(written.or_else(|| Some(default()))),
        Tier::Environment => (setup.data_provider.clone(), "environment"),
        Tier::Module(module) => (provider_of_module(&root, watch)?, module.as_str()),
    };
    Ok(match provider.as_deref() {
        None => written,
        Some("none") => None,
        Some("hiera") => written.or_else(|| Some(default())),
        Some("function") => {
            let function = str_format!("{namespace}::data");
            let backend = Backend::Plain(function.clone());
            Some(Config {
                levels: vec![Entry::new(function, backend, Str::new(), Locations::None)],
                ..bare()
            })
        }
        Some(other) => {
            let error = error!("there is no data provider '{other}' for {}", root.display());
            return Err(error.hint("use hiera, function or none, or a hiera.yaml of version 5"));
        }
    })
}

fn read_file(mut config: Config, source: &Source, tier: &Tier, setup: &Setup) -> Result<Config> {
    let file = config.path.clone();
    let document = yaml::parse_document(source.text(), &file)?;
    let top = Section::top(&document, &file);
    match (top.given("version"), tier) {
        (None | Some(Value::Int(3)), Tier::Global) => v3::read(&top, setup, &mut config)?,
        // The caller refuses this, and needs no more than the version for that.
        (None | Some(Value::Int(3)), _) => config.version = 3,
        (Some(Value::Int(4)), Tier::Global) => {
            return Err(top.fault("version", "the global layer cannot be of version 4"));
        }
        (Some(Value::Int(4)), _) => v4::read(&top, &mut config)?,
        (Some(Value::Int(5)), _) => v5::read(&top, tier, &mut config)?,
        (Some(other), _) => {
            return Err(top.fault(
                "version",
                format!("there is no version {other:?} of hiera.yaml"),
            ));
        }
    }
    Ok(config)
}

/// `data_provider` in the module's `metadata.json`.
fn provider_of_module(root: &Path, watch: &Watch) -> Result<Option<Str>> {
    let Ok(metadata) = watch.source(&root.join("metadata.json")) else {
        return Ok(None);
    };
    if !metadata.text().contains("\"data_provider\"") {
        return Ok(None);
    }
    let fields = json::parse(metadata.text(), metadata.name())?;
    Ok(fields
        .get("data_provider")
        .and_then(Value::as_str)
        .map(Str::from))
}

fn options_of(value: Option<&Value>) -> Hash {
    value
        .map(without_symbol_keys)
        .and_then(|options| options.as_hash().cloned())
        .unwrap_or_default()
}
