//! `_plugin` references: values that a plugin gives.

use std::sync::{Arc, Weak};

use bunraku_base::{Map, Result, Str, bail, error, with_stack};
use bunraku_value::{Hash, Value};

use crate::Session;
use crate::plugins::{Cache, Plugin};

/// How often the value of a reference may hold another.
const DEPTH_LIMIT: usize = 50;

pub(crate) struct References {
    session: Weak<Session>,
    /// So that a prompt is asked once.
    known: Map<Value, Value>,
    /// The plugins whose own settings are being resolved.
    configuring: Vec<Str>,
    depth: usize,
}

impl References {
    pub fn new(session: Weak<Session>) -> Self {
        Self {
            session,
            known: Map::default(),
            configuring: Vec::new(),
            depth: 0,
        }
    }

    pub fn session(&self) -> Result<Arc<Session>> {
        self.session
            .upgrade()
            .ok_or_else(|| error!("the run has ended"))
    }

    /// The value with every reference in it replaced, and those in what they give.
    pub fn resolve(&mut self, value: &Value) -> Result<Value> {
        with_stack(|| match value {
            Value::Array(array) => array.iter().map(|element| self.resolve(element)).collect(),
            Value::Hash(hash) if hash.get_str("_plugin").is_some() => {
                let answer = self.answer(hash)?;
                self.deeper(|references| references.resolve(&answer))
            }
            Value::Hash(hash) => Ok(self.resolve_values(hash)?.into()),
            other => Ok(other.clone()),
        })
    }

    fn resolve_values(&mut self, hash: &Hash) -> Result<Hash> {
        let entries = hash.iter();
        entries
            .map(|(key, value)| Ok((key.clone(), self.resolve(value)?)))
            .collect()
    }

    /// The elements of a list that may be, or hold, references. What is inside each waits until it
    /// is needed.
    pub fn resolve_top(&mut self, list: &Value) -> Result<Vec<Value>> {
        let mut elements = Vec::new();
        for element in list.flattened() {
            match element {
                Value::Undef => {}
                Value::Hash(reference) if reference.get_str("_plugin").is_some() => {
                    let answer = self.answer(&reference)?;
                    elements.extend(self.deeper(|references| references.resolve_top(&answer))?);
                }
                other => elements.push(other),
            }
        }
        Ok(elements)
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= DEPTH_LIMIT {
            bail!(
                "references lead to others past the limit of {DEPTH_LIMIT}: do they form a loop?"
            );
        }
        self.depth += 1;
        let result = with_stack(|| work(self));
        self.depth -= 1;
        result
    }

    /// What the plugin gives for one reference.
    fn answer(&mut self, reference: &Hash) -> Result<Value> {
        let reference = self.resolve_values(reference)?;
        let key = Value::from(reference.clone());
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let session = self.session()?;
        let name = key.get("_plugin").map(Value::to_string).unwrap_or_default();
        let cache = Cache::of(&reference, &session.project)?;
        let answer = match cache.as_ref().and_then(Cache::read) {
            Some(kept) => kept,
            None => {
                let answer = self.plugin(&name)?.resolve_reference(&reference)?;
                if let Some(cache) = cache {
                    cache.write(&answer, &*session.log);
                }
                answer
            }
        };
        self.known.insert(key, answer.clone());
        Ok(answer)
    }

    /// The plugin of this name, with its settings.
    pub fn plugin(&mut self, name: &str) -> Result<Plugin> {
        let settings = self.settings_of(name)?;
        Plugin::find(self.session()?, name, settings)
    }

    /// A plugin's settings may hold references too. They are resolved once in a run.
    pub fn settings_of(&mut self, plugin: &str) -> Result<Hash> {
        let session = self.session()?;
        if let Some(known) = session.plugin_settings.lock().get(plugin) {
            return Ok(known.clone());
        }
        if self.configuring.iter().any(|name| name == plugin) {
            bail!("the settings of the plugin '{plugin}' need that plugin itself");
        }
        self.configuring.push(plugin.into());
        let resolved = self.resolve(&session.project.plugin_settings(plugin));
        self.configuring.pop();
        let settings = match resolved? {
            Value::Undef => Hash::default(),
            Value::Hash(settings) => settings,
            other => bail!(
                "the settings of the plugin '{plugin}' must be a hash, not {}",
                other.described()
            ),
        };
        session
            .plugin_settings
            .lock()
            .insert(plugin.into(), settings.clone());
        Ok(settings)
    }
}
