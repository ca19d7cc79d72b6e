//! `lookup_options`: how each key is merged and converted, as the data itself says.
//!
//! As in Puppet, they are read once in a compile, even if the hierarchy changes later.

use std::rc::Rc;

use bunraku_base::{Regex, Result, Str, bail};
use bunraku_value::{Hash, Value};

use crate::config::Tier;
use crate::hierarchy::Layer;
use crate::key::Key;
use crate::layers::Levels;
use crate::session::{Found, Search};
use crate::{Host, Merge};

pub(crate) const LOOKUP_OPTIONS: &str = "lookup_options";

/// The options of all keys, by name or by a pattern that starts with `^`.
pub(crate) struct OptionTable {
    exact: Hash,
    patterns: Vec<(Regex, Value)>,
}

impl OptionTable {
    fn new(exact: Hash) -> Result<Self> {
        let mut patterns = Vec::new();
        for (key, options) in exact.iter() {
            if let Value::Str(key) = key
                && key.starts_with('^')
            {
                let pattern = Regex::new(key).map_err(|error| error.context(LOOKUP_OPTIONS))?;
                patterns.push((pattern, options.clone()));
            }
        }
        Ok(Self { exact, patterns })
    }

    pub fn has_none_for(&self, root: &str) -> bool {
        self.get(root).is_ok_and(|options| options.0.is_undef())
    }

    /// Those for the keys that start with `root`.
    fn get(&self, root: &str) -> Result<Options> {
        if let Some(options) = self.exact.get_str(root)
            && !options.is_undef()
        {
            return Ok(Options(options.clone()));
        }
        for (pattern, options) in &self.patterns {
            if pattern.is_match(root)? {
                return Ok(Options(options.clone()));
            }
        }
        Ok(Options(Value::Undef))
    }
}

/// The options of one key: a hash, or `undef` if it has none.
pub(crate) struct Options(Value);

impl Options {
    pub fn merge(&self, key: &Key) -> Result<Merge> {
        let given = self.0.get("merge").unwrap_or(&Value::Undef);
        let merge = Merge::from_value(given)
            .map_err(|error| error.context(format!("lookup_options of '{}'", key.root)))?;
        Ok(merge.unwrap_or(Merge::First))
    }

    pub fn is_sensitive(&self) -> bool {
        let data_type = self
            .0
            .get("convert_to")
            .and_then(|conversion| conversion.as_slice().first());
        data_type.is_some_and(|data_type| data_type.to_string().starts_with("Sensitive"))
    }

    /// Applies `convert_to`, if the key has it.
    pub fn convert(&self, host: &mut dyn Host, key: &Key, found: Found) -> Result<Found> {
        let conversion = self
            .0
            .get("convert_to")
            .filter(|conversion| !conversion.is_undef());
        let Some([data_type, arguments @ ..]) = conversion.map(Value::as_slice) else {
            return Ok(found);
        };
        let value = host
            .convert(data_type, found.value, arguments)
            .map_err(|error| {
                error
                    .context(format!("convert_to of '{}'", key.text))
                    .related(found.location.clone(), "the value is here")
            })?;
        Ok(Found { value, ..found })
    }
}

impl Search<'_> {
    pub fn options_for(&mut self, key: &Key) -> Result<Options> {
        if self.mode.global_only {
            let global = self.read_options(&Tier::Global, |search, key| {
                search.in_tier(&Tier::Global, key, &Merge::Hash)
            });
            return OptionTable::new(global?.unwrap_or_default())?.get(&key.root);
        }
        let module = key.module().map(Str::from);
        if let Some(table) = self.hiera.options.borrow().get(&module) {
            return table.get(&key.root);
        }
        let mut all = self.outer_options()?;
        if let Some(name) = &module {
            all = self.above(all, &Tier::Module(name.clone()))?;
        }
        let table = Rc::new(OptionTable::new(all)?);
        self.hiera
            .options
            .borrow_mut()
            .insert(module, table.clone());
        table.get(&key.root)
    }

    /// The options that a module's `default_hierarchy` has, which apply only within it.
    pub fn default_options_for(&mut self, layer: &Layer, key: &Key) -> Result<Options> {
        let options = self.read_options(&layer.tier, |search, key| {
            search.in_levels(layer, Levels::Default, key, &Merge::Hash)
        })?;
        OptionTable::new(options.unwrap_or_default())?.get(&key.root)
    }

    /// Those of the global and the environment layer together.
    fn outer_options(&mut self) -> Result<Hash> {
        if let Some(known) = &*self.hiera.outer_options.borrow() {
            return Ok(known.clone());
        }
        let global = self.above(Hash::default(), &Tier::Global)?;
        let both = self.above(global, &Tier::Environment)?;
        self.hiera.outer_options.replace(Some(both.clone()));
        Ok(both)
    }

    /// The options of `tier`, overruled by `higher`.
    fn above(&mut self, higher: Hash, tier: &Tier) -> Result<Hash> {
        let own = self.read_options(tier, |search, key| search.in_tier(tier, key, &Merge::Hash))?;
        let mut lower = match own {
            // As in Puppet, a module whose options are null has none from above either.
            None if matches!(tier, Tier::Module(_)) => return Ok(Hash::default()),
            Some(lower) if !lower.is_empty() => lower,
            _ => return Ok(higher),
        };
        lower.make_mut().extend(higher.into_map());
        Ok(lower)
    }

    /// Looks up `lookup_options` with `read`, apart from the request's own settings. They are
    /// empty if the key is missing, and `None` if it is null.
    fn read_options(
        &mut self,
        tier: &Tier,
        read: impl FnOnce(&mut Self, &Key) -> Result<Option<Found>>,
    ) -> Result<Option<Hash>> {
        let key = Key::plain(LOOKUP_OPTIONS);
        let outer = self.mode.clone();
        self.mode.overrides = None;
        self.mode.defaults = None;
        self.mode.legacy = false;
        let found = self.behind_the_scenes(|search| {
            search.step(
                || format!("Searching for \"{LOOKUP_OPTIONS}\""),
                |search| search.guarded(key.text.clone(), |search| read(search, &key)),
            )
        });
        self.mode = outer;
        let Some(found) = found? else {
            return Ok(Some(Hash::default()));
        };
        checked(found.value, tier).map_err(|error| error.related(found.location, "they are here"))
    }
}

/// Refuses options that are no hash, or that a module has for a key of another. `None` for a null.
fn checked(options: Value, tier: &Tier) -> Result<Option<Hash>> {
    let options = match options {
        Value::Undef => return Ok(None),
        Value::Hash(options) => options,
        _ => bail!("lookup_options must be a hash"),
    };
    if let Tier::Module(module) = tier {
        let is_own = |key: &str| tier.serves(key.strip_prefix('^').unwrap_or(key));
        if let Some(foreign) = options.keys().find(|key| !key.as_str().is_some_and(is_own)) {
            bail!(
                "the module {module} has lookup_options for {foreign:?}, which does not start \
                 with '{module}::'"
            );
        }
    }
    Ok(Some(options))
}
