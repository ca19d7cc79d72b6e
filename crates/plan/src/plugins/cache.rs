//! Keeps the values of references in `.plugin_cache.json`, for the `ttl` of `_cache` or
//! `plugin-cache`.

use std::path::PathBuf;

use bunraku_base::{Log, Result, Source, bail};
use bunraku_system::{remove_if_present, write_private};
use bunraku_value::{Hash, Timestamp, Value, hash, json};
use sha2::{Digest, Sha256};

use crate::Project;
use crate::results::unwrapped;

const FILE: &str = ".plugin_cache.json";

/// The place of one reference in the cache.
pub(crate) struct Cache {
    file: PathBuf,
    key: String,
    /// In seconds.
    ttl: i64,
}

fn now() -> i64 {
    let since = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    i64::try_from(since.as_secs()).unwrap_or(i64::MAX)
}

impl Project {
    /// Forgets the values that plugins have given.
    pub fn clear_plugin_cache(&self) -> Result<()> {
        remove_if_present(&self.folder.join(FILE))?;
        Ok(())
    }
}

impl Cache {
    /// Nothing if the reference is not to be kept.
    pub fn of(reference: &Hash, project: &Project) -> Result<Option<Self>> {
        let own = reference.get_str("_cache").filter(|own| !own.is_undef());
        let Some(rule) = own.or(project.settings.get_str("plugin-cache")) else {
            return Ok(None);
        };
        let ttl = match rule.get("ttl") {
            Some(Value::Int(0)) => return Ok(None),
            Some(&Value::Int(seconds @ 1..)) => seconds,
            None if own.is_none() => return Ok(None),
            _ => bail!("the cache of a plugin needs a 'ttl' of 0 seconds or more"),
        };
        let mut question = reference.clone();
        question
            .make_mut()
            .retain(|key, _| key.as_str() != Some("_cache"));
        let question = json::to_string(&unwrapped(&question.into()))?;
        Ok(Some(Self {
            file: project.folder.join(FILE),
            key: hex::encode(Sha256::digest(question)),
            ttl,
        }))
    }

    /// Those that still hold. A file that can't be read has none.
    fn entries(&self) -> Hash {
        let all = Source::read_with(&self.file, |text| json::parse(text, FILE));
        let mut entries = all
            .ok()
            .and_then(|all| all.as_hash().cloned())
            .unwrap_or_default();
        entries.make_mut().retain(|_, entry| {
            let number = |key| entry.get(key).and_then(Value::as_int).unwrap_or(0);
            (0..number("ttl")).contains(&now().saturating_sub(number("written")))
        });
        entries
    }

    pub fn read(&self) -> Option<Value> {
        self.entries().get_str(&self.key)?.get("result").cloned()
    }

    /// Only this user can read the file, since it holds secrets.
    pub fn write(&self, value: &Value, log: &dyn Log) {
        let mut entries = self.entries();
        // Bolt fails on an entry without `mtime`.
        let entry = hash! {
            "result" => value.clone(),
            "ttl" => self.ttl,
            "written" => now(),
            "mtime" => Timestamp::now().to_string(),
        };
        entries.insert(self.key.as_str(), entry);
        let text = json::to_string(&entries.into());
        if let Err(error) = text.and_then(|text| write_private(&self.file, text.as_bytes(), 0o600))
        {
            log.warn(error);
        }
    }
}
