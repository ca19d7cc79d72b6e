//! The formats of `concat_file` that read fragments as data.

use bunraku_base::{OrderedSet, Result, bail, with_stack};
use bunraku_value::{Hash, Value, json, yaml};

use super::ConcatFile;

impl ConcatFile {
    /// Reads each piece as YAML or JSON, and writes them as one array or merged into one value.
    pub(super) fn structured_content(&self, pieces: &[Vec<u8>]) -> Result<Value> {
        let parse = if self.format == "yaml" {
            yaml::parse
        } else {
            json::parse
        };
        let documents = pieces
            .iter()
            .map(|piece| parse(&String::from_utf8_lossy(piece), "a fragment"));
        let data = if self.format.contains("array") {
            documents.collect::<Result<Value>>()?
        } else {
            let mut merged = Hash::default().into();
            for document in documents {
                merged = self.merge(merged, document?)?;
            }
            merged
        };
        let write = match self.format {
            "yaml" => yaml::to_string,
            "json" | "json-array" => json::to_string,
            _ => json::to_pretty,
        };
        write(&data).map(Value::from)
    }

    fn merge(&self, first: Value, second: Value) -> Result<Value> {
        let is_empty = |value: &Value| {
            value.is_undef()
                || value.as_slice().is_empty()
                || value.as_hash().is_some_and(|hash| hash.is_empty())
        };
        with_stack(|| match (first, second) {
            (first, second) if is_empty(&second) => Ok(first),
            (first, second) if is_empty(&first) => Ok(second),
            (Value::Array(first), Value::Array(second)) => {
                let distinct: OrderedSet<_> = first.iter().chain(second.iter()).cloned().collect();
                Ok(distinct.into_iter().collect())
            }
            (Value::Hash(mut first), Value::Hash(second)) => {
                for (key, new) in second.iter() {
                    let merged = match first.get(key) {
                        Some(old) => self.merge_entry(key, old, new)?,
                        None => new.clone(),
                    };
                    first.insert(key.clone(), merged);
                }
                Ok(first.into())
            }
            _ => bail!("only hashes merge with hashes, and arrays with arrays"),
        })
    }

    /// The value for a key that two fragments have.
    fn merge_entry(&self, key: &Value, old: &Value, new: &Value) -> Result<Value> {
        match (old, new) {
            (Value::Hash(_), Value::Hash(_)) | (Value::Array(_), Value::Array(_)) => {
                self.merge(old.clone(), new.clone())
            }
            _ if old == new || self.is_forced => Ok(old.clone()),
            _ => bail!(
                "two fragments give the key '{key}' different values; \
                 force => true keeps the first"
            ),
        }
    }
}
