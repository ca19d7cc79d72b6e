//! A key's way through the global, environment and module layers.

use std::rc::Rc;

use bunraku_base::{Result, bail, error};

use crate::Merge;
use crate::config::Tier;
use crate::hierarchy::Layer;
use crate::key::Key;
use crate::options::LOOKUP_OPTIONS;
use crate::session::{Found, Search};

/// Which of a layer's two hierarchies is searched.
#[derive(Clone, Copy)]
pub(crate) enum Levels {
    Regular,
    /// A module's `default_hierarchy`.
    Default,
}

impl Search<'_> {
    /// Looks up one key. Without `merge`, its `lookup_options` decide how.
    pub fn find(&mut self, text: &str, merge: Option<&Merge>) -> Result<Option<Found>> {
        let key = Key::parse(text)?;
        if key.root == LOOKUP_OPTIONS {
            return Ok(None);
        }
        let options = self.options_for(&key)?;
        let merge = match merge {
            Some(merge) => merge.clone(),
            None => options.merge(&key)?,
        };
        let found = self.step(
            || format!("Searching for \"{text}\""),
            |search| search.guarded(key.text.clone(), |search| search.in_layers(&key, &merge)),
        );
        let found = match found {
            Err(error) if options.is_sensitive() => {
                return Err(self.hiera.without_secret(error, text));
            }
            other => other?,
        };
        match found {
            Some(found) => options.convert(self.host, &key, found).map(Some),
            None => Ok(None),
        }
    }

    fn in_layers(&mut self, key: &Key, merge: &Merge) -> Result<Option<Found>> {
        let tiers = key.tiers();
        let count = if self.mode.global_only {
            1
        } else {
            tiers.len()
        };
        let found = self.merged(key, merge, count, |search, index| match &tiers[index] {
            Some(tier) => search.in_tier(tier, key, merge),
            None => Ok(None),
        })?;
        let found = self.dig(key, found)?;
        // A module's default hierarchy counts only when no layer has the key.
        if found.is_none()
            && !self.mode.global_only
            && let [.., Some(module)] = &tiers
        {
            return self.in_default_hierarchy(module, key);
        }
        Ok(found)
    }

    /// Narrows what was found for the root of a dotted key to the part that the key names.
    fn dig(&self, key: &Key, found: Option<Found>) -> Result<Option<Found>> {
        let Some(found) = found else { return Ok(None) };
        if key.rest.is_empty() {
            return Ok(Some(found));
        }
        let part = key
            .dig(&found.value)
            .map_err(|error| error.related(found.location.clone(), "the value is here"))?;
        self.hiera.explain(|| match part {
            Some(part) => format!("Its part: {part:?}"),
            None => "The value has no such part".into(),
        });
        Ok(part.map(|part| Found {
            value: part.clone(),
            location: found.location.clone(),
        }))
    }

    pub fn in_tier(&mut self, tier: &Tier, key: &Key, merge: &Merge) -> Result<Option<Found>> {
        let Some(layer) = self.layer(tier)? else {
            return Ok(None);
        };
        self.step(
            || {
                format!(
                    "{tier}, configured by {} (version {})",
                    layer.config.path, layer.config.version
                )
            },
            |search| match layer.config.version {
                3 => search.in_version_3(&layer, key, merge),
                _ => search.in_levels(&layer, Levels::Regular, key, merge),
            },
        )
    }

    fn in_version_3(&mut self, layer: &Layer, key: &Key, merge: &Merge) -> Result<Option<Found>> {
        let is_hiera_hash = self.mode.legacy && matches!(merge, Merge::Hash);
        let merge = match &layer.config.hash_merge {
            Some(configured) if is_hiera_hash => configured,
            _ => merge,
        };
        let outer = self.mode.clone();
        self.mode.global_only |= !self.has_modern_environment()?;
        self.mode.version_3 = true;
        let found = self.in_levels(layer, Levels::Regular, key, merge);
        self.mode = outer;
        let Some(found) = found? else { return Ok(None) };
        if is_hiera_hash && found.value.as_hash().is_none() {
            bail!(
                "hiera_hash needs a hash, and the value of '{}' is not one",
                key.root
            );
        }
        if self.mode.legacy && !key.rest.is_empty() && matches!(merge, Merge::Hash | Merge::Unique)
        {
            bail!(
                "hiera_hash and hiera_array cannot merge the dotted key '{}' in version 3",
                key.text
            );
        }
        Ok(Some(found))
    }

    fn in_default_hierarchy(&mut self, module: &Tier, key: &Key) -> Result<Option<Found>> {
        let Some(layer) = self.layer(module)? else {
            return Ok(None);
        };
        if layer.config.default_levels.is_empty() {
            return Ok(None);
        }
        let merge = self.default_options_for(&layer, key)?.merge(key)?;
        let found = self.step(
            || format!("{module}, default_hierarchy"),
            |search| search.in_levels(&layer, Levels::Default, key, &merge),
        )?;
        self.dig(key, found)
    }

    pub fn in_levels(
        &mut self,
        layer: &Layer,
        which: Levels,
        key: &Key,
        merge: &Merge,
    ) -> Result<Option<Found>> {
        let hierarchy = self.hierarchy(layer)?;
        let levels = match which {
            Levels::Regular => &hierarchy.levels,
            Levels::Default => &hierarchy.default_levels,
        };
        self.merged(key, merge, levels.len(), |search, index| {
            let level = &levels[index];
            search.step(
                || format!("Level \"{}\"", level.name),
                |search| search.in_level(level, key, merge),
            )
        })
    }

    /// Merges what `count` sources hold, the first having the highest priority.
    ///
    /// As in Puppet, this runs at each of the three depths: for the layers, for the levels of a
    /// layer, and for the locations of a level.
    pub fn merged(
        &mut self,
        key: &Key,
        merge: &Merge,
        count: usize,
        mut source: impl FnMut(&mut Self, usize) -> Result<Option<Found>>,
    ) -> Result<Option<Found>> {
        if count == 1 {
            return Ok(source(self, 0)?.map(|found| Found {
                value: merge.only(found.value),
                ..found
            }));
        }
        let mut result: Option<Found> = None;
        for index in 0..count {
            let Some(lower) = source(self, index)? else {
                continue;
            };
            result = Some(match result {
                None if matches!(merge, Merge::First) => return Ok(Some(lower)),
                None => Found {
                    value: merge.start(lower.value),
                    ..lower
                },
                Some(higher) => {
                    let value = merge.combine(higher.value, lower.value).map_err(|error| {
                        let error =
                            error.context(format!("cannot merge the values of '{}'", key.root));
                        error
                            .related(higher.location.clone(), "one is here")
                            .related(lower.location, "one is here")
                    })?;
                    self.hiera
                        .explain(|| format!("Merged ({}): {value:?}", merge.name()));
                    Found { value, ..higher }
                }
            });
        }
        Ok(result)
    }

    /// Whether the environment has a `hiera.yaml` of version 5. If not, the `hiera` functions and
    /// the data of version 3 see only the global layer.
    pub fn has_modern_environment(&mut self) -> Result<bool> {
        Ok(self
            .layer(&Tier::Environment)?
            .is_some_and(|layer| layer.config.version >= 5))
    }

    /// `None` if the tier has no data. Its configuration is read at first need.
    pub fn layer(&mut self, tier: &Tier) -> Result<Option<Rc<Layer>>> {
        if let Some(known) = self.hiera.layers.borrow().get(tier) {
            return Ok(known.clone());
        }
        let store = &self.hiera.store;
        let path = match tier {
            Tier::Global => store.setup.global_config.clone(),
            Tier::Environment => store
                .setup
                .environment
                .as_ref()
                .map(|root| root.join("hiera.yaml")),
            Tier::Module(name) => self.host.module_config(name),
        };
        let mut config = match path {
            Some(path) => store.config(&path, tier)?,
            None => None,
        };
        if let Some(old) = config.take_if(|config| config.version == 3 && *tier != Tier::Global) {
            let fault = error!(
                "{} is of version 3, which only the global layer may be",
                old.path
            );
            self.complain(fault.hint("rewrite it as version 5; until then its data is not read"))?;
        }
        let layer = config.map(|config| Rc::new(Layer::new(config, tier.clone())));
        self.hiera
            .layers
            .borrow_mut()
            .insert(tier.clone(), layer.clone());
        Ok(layer)
    }
}
