//! Asks the locations of one level for a key.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use bunraku_value::Value;

use crate::backend::{Backend, Data, Format, check_value, eyaml};
use crate::config::Tier;
use crate::hierarchy::{Address, Level, Place};
use crate::key::Key;
use crate::options::LOOKUP_OPTIONS;
use crate::session::{Found, Search};
use crate::{Batch, Context, Merge, Query};

impl Search<'_> {
    pub fn in_level(&mut self, level: &Level, key: &Key, merge: &Merge) -> Result<Option<Found>> {
        let mut asked = 0;
        self.merged(key, merge, level.places.len(), |search, index| {
            let place = &level.places[index];
            search.step(
                || describe(place),
                |search| {
                    if !place.exists() {
                        return Ok(None);
                    }
                    let found = match &level.backend {
                        Backend::LookupKey(function) | Backend::DataDig(function) => {
                            if index >= asked {
                                asked = search.ask(
                                    level,
                                    function,
                                    index,
                                    key,
                                    matches!(merge, Merge::First),
                                )?;
                            }
                            place.answers.borrow().get(answer_key(level, key)).cloned()
                        }
                        _ => search.in_data(level, place, key)?,
                    };
                    search.hiera.explain(|| match &found {
                        Some(found) => {
                            format!("Found key: \"{}\" value: {:?}", key.root, found.value)
                        }
                        None => format!("No such key: \"{}\"", key.root),
                    });
                    Ok(found)
                },
            )
        })
    }

    fn in_data(&mut self, level: &Level, place: &Place, key: &Key) -> Result<Option<Found>> {
        let data = match place.data.get() {
            Some(data) => data,
            None => {
                let data = self.load(level, place)?;
                place.data.get_or_init(|| data)
            }
        };
        let Some((raw, location)) = data.get(&key.root) else {
            return Ok(None);
        };
        let is_eyaml = matches!(level.backend, Backend::Eyaml);
        if is_eyaml && let Some(known) = place.answers.borrow().get(&key.root) {
            return Ok(Some(known.clone()));
        }
        let value = check_value(raw).and_then(|()| match is_eyaml {
            true => self.interpolate(&eyaml::decrypt_all(
                raw,
                &level.options,
                &self.hiera.store.keys,
            )?),
            false => self.interpolate(raw),
        });
        let value = value.map_err(|error| match &location {
            Some(location) => {
                error.related(location.clone(), format!("in the value of '{}'", key.root))
            }
            None => error.context(format!(
                "the value of '{}' in level '{}'",
                key.root, level.name
            )),
        })?;
        let found = Found { value, location };
        if is_eyaml {
            place
                .answers
                .borrow_mut()
                .insert(key.root.clone(), found.clone());
        }
        Ok(Some(found))
    }

    fn load(&mut self, level: &Level, place: &Place) -> Result<Arc<Data>> {
        let mut call = |function: &str, query| {
            let contexts = &[context(level, place)];
            match self
                .call(&Batch {
                    function,
                    query: &query,
                    contexts,
                    stop_at_first: false,
                })?
                .pop()
                .flatten()
            {
                Some(Value::Hash(values)) => Ok(Arc::new(Data::from(values))),
                None => Ok(Arc::default()),
                Some(_) => Err(error!(
                    "the backend {function} of level '{}' must return a hash",
                    level.name
                )),
            }
        };
        let data = match (&level.backend, &place.address) {
            (Backend::DataHash(function), _) => call(function, Query::DataHash)?,
            (Backend::Plain(function), _) => call(function, Query::Plain)?,
            (Backend::File(format), Address::Path(path, Some(file))) => {
                file.data(path, *format)?.clone()
            }
            (Backend::Eyaml, Address::Path(path, Some(file))) => {
                file.data(path, Format::Yaml)?.clone()
            }
            _ => bail!(
                "the level '{}' reads files, so it needs path, paths, glob, globs or mapped_paths",
                level.name
            ),
        };
        if data.is_not_a_hash {
            self.complain(error!(
                "{} does not hold a hash of keys and values",
                data.file
            ))?;
        }
        if let Tier::Module(module) = &level.tier
            && let Some(foreign) = data.keys().find(|key| {
                !key.as_str()
                    .is_some_and(|key| key == LOOKUP_OPTIONS || level.tier.serves(key))
            })
        {
            self.warn_once(error!(
                "the data of module {module} can only set keys in '{module}::', not {foreign:?}"
            ));
        }
        Ok(data)
    }

    /// Asks the function at every place from `start` on that may matter, and tells how far it came.
    fn ask(
        &mut self,
        level: &Level,
        function: &str,
        start: usize,
        key: &Key,
        stop_at_first: bool,
    ) -> Result<usize> {
        let name = answer_key(level, key);
        let is_known = |place: &Place| place.answers.borrow().contains_key(name);
        let rest = &level.places[start..];
        let reach = match rest.iter().position(is_known) {
            _ if self.hiera.is_explaining() => 1,
            Some(known) if stop_at_first => known + 1,
            _ => rest.len(),
        };
        let open: Vec<_> = rest[..reach]
            .iter()
            .filter(|place| place.exists() && !is_known(place))
            .collect();
        if open.is_empty() {
            return Ok(start + reach);
        }
        let digs = matches!(level.backend, Backend::DataDig(_));
        let query = Query::Key(if digs {
            key.segments()
        } else {
            Value::from(&key.root)
        });
        let contexts: Vec<_> = open.iter().map(|place| context(level, place)).collect();
        let answers = self.call(&Batch {
            function,
            query: &query,
            contexts: &contexts,
            stop_at_first,
        })?;
        for (place, value) in open
            .iter()
            .zip(answers)
            .filter_map(|(place, answer)| Some((place, answer?)))
        {
            check_value(&value)
                .map_err(|error| error.context(format!("the answer of {function} for '{name}'")))?;
            let value = if digs { key.bury(value)? } else { value };
            place
                .answers
                .borrow_mut()
                .insert(name.clone(), value.into());
        }
        Ok(start + reach)
    }

    fn call(&mut self, batch: &Batch<'_>) -> Result<Vec<Option<Value>>> {
        let outer = self.hiera.backend_mode.replace(self.mode.clone());
        let answers = self.host.call_backend(batch);
        self.hiera.backend_mode.replace(outer);
        answers
    }
}

fn answer_key<'k>(level: &Level, key: &'k Key) -> &'k bunraku_base::Str {
    if matches!(level.backend, Backend::DataDig(_)) {
        &key.text
    } else {
        &key.root
    }
}

fn context(level: &Level, place: &Place) -> Arc<Context> {
    let make = || {
        let mut options = level.options.clone();
        match &place.address {
            Address::Nowhere => None,
            Address::Uri(uri) => options.insert("uri", uri),
            Address::Path(path, _) => options.insert("path", path),
        };
        let module = if let Tier::Module(name) = &level.tier {
            Some(name.clone())
        } else {
            None
        };
        Arc::new(Context::new(options, module))
    };
    place.context.get_or_init(make).clone()
}

fn describe(place: &Place) -> String {
    let (kind, address) = match &place.address {
        Address::Nowhere => return "No location".into(),
        Address::Uri(uri) => ("URI", uri),
        Address::Path(path, _) => ("Path", path),
    };
    let absent = if place.exists() { "" } else { ": no such file" };
    format!("{kind} \"{address}\" (from \"{}\"){absent}", place.pattern)
}
