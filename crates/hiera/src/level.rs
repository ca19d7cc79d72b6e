//! Asks the locations of one level for a key.

use std::sync::Arc;

use bunraku_base::{Result, Str, bail, error};
use bunraku_value::Value;

use crate::backend::{Backend, Data, Format, check_value};
use crate::config::Tier;
use crate::hierarchy::{Address, Level, Place};
use crate::key::Key;
use crate::options::LOOKUP_OPTIONS;
use crate::session::{Found, Search};
use crate::{Batch, Context, Merge, Query};

impl Search<'_> {
    pub fn in_level(&mut self, level: &Level, key: &Key, merge: &Merge) -> Result<Option<Found>> {
        let stop_at_first = matches!(merge, Merge::First);
        // A backend function is asked about several places at once. These many are done.
        let mut asked = 0;
        let mut in_place = |search: &mut Self, index: usize| {
            let place = &level.places[index];
            if !place.exists() {
                return Ok(None);
            }
            let found = match &level.backend {
                Backend::LookupKey(function) | Backend::DataDig(function) => {
                    if index >= asked {
                        asked = search.ask(level, function, index, key, stop_at_first)?;
                    }
                    place.answers.borrow().get(answer_key(level, key)).cloned()
                }
                _ => search.in_data(level, place, key)?,
            };
            search.hiera.explain(|| match &found {
                Some(found) => format!("Found key: \"{}\" value: {:?}", key.root, found.value),
                None => format!("No such key: \"{}\"", key.root),
            });
            Ok(found)
        };
        self.merged(key, merge, level.places.len(), |search, index| {
            search.step(
                || describe(&level.places[index]),
                |search| in_place(search, index),
            )
        })
    }

    /// For a backend that gives all the keys of a place at once.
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
        let value = self.finished(level, raw).map_err(|error| match &location {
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

    /// A value of the data as a lookup gives it: checked, decrypted and interpolated.
    fn finished(&mut self, level: &Level, raw: &Value) -> Result<Value> {
        check_value(raw)?;
        if let Backend::Eyaml = level.backend {
            let plain = self.hiera.decrypted(raw, &level.options)?;
            return self.interpolate(&plain);
        }
        self.interpolate(raw)
    }

    /// Calls a backend function that returns all its keys.
    fn call_for_data(
        &mut self,
        level: &Level,
        place: &Place,
        function: &str,
        query: &Query,
    ) -> Result<Arc<Data>> {
        let batch = Batch {
            function,
            query,
            contexts: &[context(level, place)],
            stop_at_first: false,
        };
        match self.call(&batch)?.pop().flatten() {
            Some(Value::Hash(values)) => Ok(Arc::new(Data::from(values))),
            None => Ok(Arc::default()),
            Some(_) => bail!(
                "the backend {function} of level '{}' must return a hash",
                level.name
            ),
        }
    }

    fn load(&mut self, level: &Level, place: &Place) -> Result<Arc<Data>> {
        let data = match (&level.backend, &place.address) {
            (Backend::DataHash(function), _) => {
                self.call_for_data(level, place, function, &Query::DataHash)?
            }
            (Backend::Plain(function), _) => {
                self.call_for_data(level, place, function, &Query::Plain)?
            }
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
        let may_set = |key: &str| key == LOOKUP_OPTIONS || level.tier.serves(key);
        if let Tier::Module(module) = &level.tier
            && let Some(foreign) = data.keys().find(|key| !key.as_str().is_some_and(may_set))
        {
            self.warn_once(error!(
                "the data of module {module} can only set keys in '{module}::', not {foreign:?}"
            ));
        }
        Ok(data)
    }

    /// Asks the function about `key` at the places from `start` on, in one batch, and keeps the
    /// answers in them. Gives the index of the first place that is still to be asked.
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
            // An explanation shows each call under its own place.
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
        for (place, answer) in open.iter().zip(answers) {
            let Some(value) = answer else { continue };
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

    /// Calls the host, so that a lookup from within the backend inherits this one's mode.
    fn call(&mut self, batch: &Batch<'_>) -> Result<Vec<Option<Value>>> {
        let outer = self.hiera.backend_mode.replace(self.mode.clone());
        let answers = self.host.call_backend(batch);
        self.hiera.backend_mode.replace(outer);
        answers
    }
}

/// What a place keeps an answer under: `data_dig` answers for a whole dotted key.
fn answer_key<'k>(level: &Level, key: &'k Key) -> &'k Str {
    if matches!(level.backend, Backend::DataDig(_)) {
        &key.text
    } else {
        &key.root
    }
}

/// The place's context, made at first need.
fn context(level: &Level, place: &Place) -> Arc<Context> {
    let make = || {
        let mut options = level.options.clone();
        match &place.address {
            Address::Nowhere => {}
            Address::Uri(uri) => _ = options.insert("uri", uri),
            Address::Path(path, _) => _ = options.insert("path", path),
        }
        let module = match &level.tier {
            Tier::Module(name) => Some(name.clone()),
            _ => None,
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
