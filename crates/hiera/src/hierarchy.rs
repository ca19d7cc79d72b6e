//! From a configuration to the locations that it names for this node.
//!
//! Paths hold variables, which can change during a compile. So a resolved hierarchy remembers the
//! variables that it read, and is resolved again when one of them has another value.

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
use crate::{Context, Found};

/// One `hiera.yaml`, with the hierarchy that it last resolved to.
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

    pub fn last_hierarchy(&self) -> Option<Rc<Hierarchy>> {
        self.resolved.borrow().clone()
    }
}

/// A layer's levels, with their variables filled in.
pub(crate) struct Hierarchy {
    pub levels: Vec<Level>,
    /// Those of a module's `default_hierarchy`.
    pub default_levels: Vec<Level>,
    /// The variables that were read, each with the value that it had.
    variables: Vec<(Str, Option<Value>)>,
    /// The levels that the request put above the others.
    extra_levels: Vec<Str>,
}

impl Hierarchy {
    /// Whether each variable that it has read still has the same value.
    pub fn fits(&self, mut variable: impl FnMut(&str) -> Option<Value>) -> bool {
        let mut read = self.variables.iter();
        read.all(|(name, value)| variable(name) == *value)
    }
}

pub(crate) struct Level {
    pub name: Str,
    pub tier: Tier,
    pub backend: Backend,
    pub options: Hash,
    pub places: Vec<Place>,
}

pub(crate) enum Address {
    /// The level names no location, so its backend is called once without one.
    Nowhere,
    Uri(Str),
    /// With the file, if it exists.
    Path(Str, Option<Arc<File>>),
}

/// One location, and what its backend has answered so far.
pub(crate) struct Place {
    pub address: Address,
    /// The address as `hiera.yaml` has it, for explanations.
    pub pattern: Str,
    pub context: OnceCell<Arc<Context>>,
    /// All its keys, if the backend gives them at once.
    pub data: OnceCell<Arc<Data>>,
    /// The keys that were found, if the backend gives them one at a time.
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

/// The state while a hierarchy is being resolved.
#[derive(Default)]
pub(crate) struct Resolving {
    /// The variables that it has read.
    pub variables: Vec<(Str, Option<Value>)>,
    /// The variable that `mapped_paths` binds, with its current element.
    pub bound: Option<(Str, Value)>,
}

impl Search<'_> {
    /// The layer's hierarchy as the variables now stand.
    pub fn hierarchy(&mut self, layer: &Layer) -> Result<Rc<Hierarchy>> {
        let known = layer.last_hierarchy();
        let extra_levels = if layer.config.version == 3 {
            self.mode.extra_levels.clone()
        } else {
            Vec::new()
        };
        if let Some(known) = known
            && known.extra_levels == extra_levels
            && known.fits(|name| self.scope_variable(name))
        {
            return Ok(known);
        }
        let config = &layer.config;
        let entries = match &config.plan_levels {
            Some(plan_levels) if self.hiera.in_plan => plan_levels,
            _ => &config.levels,
        };
        self.resolving = Some(Resolving::default());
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
        let variables = self.resolving.take().unwrap_or_default().variables;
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
                    let uri = self.interpolate_text(pattern)?;
                    places.push(Place::new(Address::Uri(uri), pattern));
                }
            }
            Locations::Globs(patterns) => {
                for pattern in patterns {
                    let whole = join(&datadir, &self.interpolate_text(pattern)?);
                    let paths = self.hiera.glob(&whole.to_string_lossy())?;
                    places.extend(paths.iter().map(|path| self.file(path.clone(), pattern)));
                }
            }
            Locations::Mapped {
                collection,
                variable,
                pattern,
            } => {
                for item in self.mapped_items(collection)? {
                    self.bind(Some((variable.clone(), item)));
                    let place = self.path(&datadir, pattern, "");
                    self.bind(None);
                    places.push(place?);
                }
            }
        }
        let options = self.interpolate(&entry.options.clone().into())?;
        let options = options.as_hash().cloned().unwrap_or_default();
        Ok(Level {
            name: entry.name.clone(),
            tier: layer.tier.clone(),
            backend: entry.backend.clone(),
            options,
            places,
        })
    }

    /// What `mapped_paths` makes a path for: each element of the variable `collection`.
    fn mapped_items(&mut self, collection: &str) -> Result<Vec<Value>> {
        Ok(match self.variable(collection)? {
            Value::Undef => Vec::new(),
            Value::Str(text) if text.is_empty() => Vec::new(),
            Value::Str(text) => vec![text.into()],
            Value::Array(items) => items.into_vec(),
            Value::Hash(hash) => hash.pairs().into_vec(),
            _ => bail!("mapped_paths needs '{collection}' to be an array, a hash or a string"),
        })
    }

    fn bind(&mut self, bound: Option<(Str, Value)>) {
        if let Some(resolving) = &mut self.resolving {
            resolving.bound = bound;
        }
    }

    fn path(&mut self, datadir: &Path, pattern: &Str, extension: &str) -> Result<Place> {
        let mut name = self.interpolate_text(pattern)?;
        if !name.ends_with(extension) {
            name.push_str(extension);
        }
        let path = join(datadir, &name);
        Ok(self.file(path.to_string_lossy().as_ref().into(), pattern))
    }

    fn file(&self, path: Str, pattern: &Str) -> Place {
        let file = self.hiera.file(&path);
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
                base.pop();
            }
            "" if rest.is_empty() => return base,
            _ => return base.join(rest),
        }
        rest = after.trim_start_matches('/');
    }
}
