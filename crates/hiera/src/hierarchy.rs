//! From a configuration to the locations that it names for this node, now.

use std::cell::{OnceCell, RefCell};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use bunraku_base::{Map, Result, Str, bail};
use bunraku_value::{Hash, Value};

use crate::backend::{Backend, Data};
use crate::config::{Config, Entry, Locations, Tier};
use crate::session::Search;
use crate::store::File;
use crate::{Context, Found, Hiera};

pub(crate) struct Layer {
    pub config: Arc<Config>,
    pub tier: Tier,
    resolved: RefCell<Option<Rc<Hierarchy>>>,
}

impl Layer {
    pub fn new(config: Arc<Config>, tier: Tier) -> Self {
        Self {
            config,
            tier,
            resolved: RefCell::default(),
        }
    }
}

impl Hiera {
    /// Whether data that has been read has this key, at a place that comes before that of `context`.
    pub fn has_data_above(&self, context: &Context, key: &Str) -> bool {
        let layers = self.layers.borrow();
        let module = key
            .split_once("::")
            .map(|(module, _)| Tier::Module(module.into()));
        let tiers = [Tier::Global, Tier::Environment].into_iter().chain(module);
        let resolved: Vec<_> = tiers
            .filter_map(|tier| layers.get(&tier)?.as_ref()?.resolved.borrow().clone())
            .collect();
        let places = resolved
            .iter()
            .flat_map(|hierarchy| &hierarchy.levels)
            .flat_map(|level| &level.places);
        let above = places.take_while(|place| {
            place
                .context
                .get()
                .is_none_or(|own| own.id() != context.id())
        });
        above
            .filter_map(|place| place.data.get())
            .any(|data| data.get(key).is_some())
    }
}

pub(crate) struct Hierarchy {
    pub levels: Vec<Level>,
    pub default_levels: Vec<Level>,
    variables: Vec<(Str, Option<Value>)>,
    extra_levels: Vec<Str>,
}

pub(crate) struct Level {
    pub name: Str,
    pub tier: Tier,
    pub backend: Backend,
    pub options: Hash,
    pub places: Vec<Place>,
}

pub(crate) enum Address {
    Nowhere,
    Uri(Str),
    /// With the file, if it exists.
    Path(Str, Option<Arc<File>>),
}

/// One location, and what its backend has answered so far.
pub(crate) struct Place {
    pub address: Address,
    pub pattern: Str,
    pub context: OnceCell<Arc<Context>>,
    pub data: OnceCell<Arc<Data>>,
    pub answers: RefCell<Map<Str, Found>>,
}

impl Place {
    fn new(address: Address, pattern: &Str) -> Self {
        let pattern = pattern.clone();
        Self {
            address,
            pattern,
            context: OnceCell::new(),
            data: OnceCell::new(),
            answers: RefCell::default(),
        }
    }

    pub fn exists(&self) -> bool {
        !matches!(self.address, Address::Path(_, None))
    }
}

/// The variables that a hierarchy has read, and the one that `mapped_paths` binds.
#[derive(Default)]
pub(crate) struct Reading {
    pub variables: Vec<(Str, Option<Value>)>,
    pub bound: Option<(Str, Value)>,
}

impl Search<'_> {
    pub fn hierarchy(&mut self, layer: &Layer) -> Result<Rc<Hierarchy>> {
        let known = layer.resolved.borrow().clone();
        let extra_levels = if layer.config.version == 3 {
            self.mode.extra_levels.clone()
        } else {
            Vec::new()
        };
        if let Some(known) = known
            && known.extra_levels == extra_levels
            && known
                .variables
                .iter()
                .all(|(name, value)| self.scope_variable(name) == *value)
        {
            return Ok(known);
        }
        let config = &layer.config;
        let entries = config
            .plan_levels
            .as_ref()
            .filter(|_| self.hiera.in_plan)
            .unwrap_or(&config.levels);
        self.reading = Some(Reading::default());
        let mut resolve = |entries: &[Entry]| -> Result<Vec<Level>> {
            let levels = entries.iter().map(|entry| {
                let level =
                    self.behind_the_scenes(|search| search.level(layer, entry, &extra_levels));
                level.map_err(|error| {
                    error.context(format!("level '{}' of {}", entry.name, config.path))
                })
            });
            levels.collect()
        };
        let levels = resolve(entries);
        let default_levels = resolve(&config.default_levels);
        let variables = self.reading.take().unwrap_or_default().variables;
        let hierarchy = Rc::new(Hierarchy {
            levels: levels?,
            default_levels: default_levels?,
            variables,
            extra_levels,
        });
        layer.resolved.replace(Some(hierarchy.clone()));
        Ok(hierarchy)
    }

    fn level(&mut self, layer: &Layer, entry: &Entry, extra_levels: &[Str]) -> Result<Level> {
        let datadir = join(&layer.config.root, &self.interpolate_text(&entry.datadir)?);
        let mut places = Vec::new();
        match &entry.locations {
            Locations::None => places.push(Place::new(Address::Nowhere, &entry.name)),
            Locations::Paths(patterns) => {
                for pattern in extra_levels.iter().chain(patterns) {
                    places.push(self.path(&datadir, pattern, &entry.extension)?);
                }
            }
            Locations::Uris(patterns) => {
                for pattern in patterns {
                    places.push(Place::new(
                        Address::Uri(self.interpolate_text(pattern)?),
                        pattern,
                    ));
                }
            }
            Locations::Globs(patterns) => {
                for pattern in patterns {
                    let whole = join(&datadir, &self.interpolate_text(pattern)?);
                    let paths = self.hiera.store.glob(&whole.to_string_lossy());
                    places.extend(paths.iter().map(|path| self.file(path.clone(), pattern)));
                }
            }
            Locations::Mapped {
                collection,
                variable,
                pattern,
            } => {
                let items: Vec<Value> = match self.variable(collection)? {
                    Value::Undef => Vec::new(),
                    Value::Str(text) => (!text.is_empty())
                        .then(|| text.into())
                        .into_iter()
                        .collect(),
                    Value::Array(items) => items.into_vec(),
                    Value::Hash(hash) => hash
                        .into_map()
                        .into_iter()
                        .map(|(key, value)| vec![key, value].into())
                        .collect(),
                    _ => bail!(
                        "mapped_paths needs '{collection}' to be an array, a hash or a string"
                    ),
                };
                for item in items {
                    self.bind(Some((variable.clone(), item)));
                    let place = self.path(&datadir, pattern, "");
                    self.bind(None);
                    places.push(place?);
                }
            }
        }
        let options = self
            .interpolate(&entry.options.clone().into())?
            .as_hash()
            .cloned()
            .unwrap_or_default();
        Ok(Level {
            name: entry.name.clone(),
            tier: layer.tier.clone(),
            backend: entry.backend.clone(),
            options,
            places,
        })
    }

    fn bind(&mut self, bound: Option<(Str, Value)>) {
        if let Some(reading) = &mut self.reading {
            reading.bound = bound;
        }
    }

    fn path(&mut self, datadir: &Path, pattern: &Str, extension: &str) -> Result<Place> {
        let mut name = self.interpolate_text(pattern)?;
        if !name.ends_with(extension) {
            name.push_str(extension);
        }
        Ok(self.file(
            join(datadir, &name).to_string_lossy().as_ref().into(),
            pattern,
        ))
    }

    fn file(&self, path: Str, pattern: &Str) -> Place {
        let file = self.hiera.store.file(&path);
        Place::new(Address::Path(path, file), pattern)
    }
}

/// As Ruby's `Pathname#+`: a leading `..` takes a folder off, whether or not that folder exists.
fn join(base: &Path, relative: &str) -> PathBuf {
    let mut base = base.to_path_buf();
    let mut rest = relative;
    loop {
        let (first, after) = rest.split_once('/').unwrap_or((rest, ""));
        match first {
            "." => {}
            ".." if matches!(base.components().next_back(), Some(Component::Normal(_))) => {
                _ = base.pop()
            }
            "" if rest.is_empty() => return base,
            _ => return base.join(rest),
        }
        rest = after.trim_start_matches('/');
    }
}
