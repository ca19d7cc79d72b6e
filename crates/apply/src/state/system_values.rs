//! The agent's record of each property, by which a corrective change is told from an intended one.

use std::path::PathBuf;

use bunraku_base::{Log, OrderedMap, Result, Str};
use bunraku_system::write_private;
use bunraku_types::values::plain;
use bunraku_value::yaml::{self, Writer};
use bunraku_value::{Hash, Value, hash};

use super::{parse, read, set_aside};

/// `transactionstore.yaml`: each property as the last run left it.
pub(crate) struct SystemValues {
    path: PathBuf,
    /// What the last run wrote.
    former: Hash,
    /// What this run will write.
    resources: OrderedMap<Str, Hash>,
}

impl SystemValues {
    pub fn load(path: PathBuf, log: &dyn Log) -> Self {
        let all = read(&path)
            .and_then(|text| parse(&text, &path))
            .unwrap_or_else(|problem| set_aside(&path, problem, log));
        let former = all
            .get_str("resources")
            .and_then(Value::as_hash)
            .cloned()
            .unwrap_or_default();
        Self {
            path,
            former,
            resources: OrderedMap::default(),
        }
    }

    fn former(&self, key: &str) -> Option<&Hash> {
        self.former.get_str(key)?.get("parameters")?.as_hash()
    }

    pub fn recall(&self, key: &str, property: &str) -> Option<Value> {
        self.former(key)?
            .get_str(property)?
            .get("system_value")
            .filter(|value| !value.is_undef())
            .map(plain)
    }

    pub fn record(&mut self, key: &Str, property: &Str, value: Value) {
        self.resources
            .entry(key.clone())
            .or_default()
            .insert(property, hash! { "system_value" => value });
    }

    /// Carries over what the last run wrote, for a resource that this run skipped.
    pub fn keep(&mut self, key: &Str) {
        if let Some(former) = self.former(key).cloned() {
            self.resources.insert(key.clone(), former);
        }
    }

    pub fn save(&mut self) -> Result<()> {
        let resources: Hash = self
            .resources
            .drain(..)
            .map(|(key, values)| (key, hash! { "parameters" => values }))
            .collect();
        let mut writer = Writer::new(yaml::Options::default());
        writer.value(&hash! { "resources" => resources }.into())?;
        write_private(&self.path, writer.finish().as_bytes(), 0o640)
    }
}
