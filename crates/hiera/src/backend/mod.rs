//! The kinds of backend, and the data that the built-in ones read.

pub(crate) mod eyaml;
mod gpg;
mod pkcs7;

use std::path::Path;

use bunraku_base::{Diagnostic, Location, Result, Str, bail, error, with_stack};
use bunraku_system::Watch;
use bunraku_value::{Document, Hash, NESTING_LIMIT, Refused, Value, hocon, json, yaml};

/// Where a level gets its data. A `Str` is the name of a function, which the host calls.
#[derive(Clone)]
pub(crate) enum Backend {
    /// `yaml_data`, `json_data` or `hocon_data`.
    File(Format),
    /// `eyaml_lookup_key`.
    Eyaml,
    /// Gives all the keys of a location at once.
    DataHash(Str),
    /// Gives one key at a time.
    LookupKey(Str),
    /// Gives the part of a value that a dotted key names.
    DataDig(Str),
    /// A function without parameters that returns all the data.
    Plain(Str),
}

/// The format of a data file.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Yaml,
    Json,
    Hocon,
}

impl Format {
    pub(crate) fn read(self, path: &str, watch: &Watch) -> Result<Data> {
        let source = watch.source(Path::new(path))?;
        // The files that it may include are not watched.
        if self == Self::Hocon && source.text().contains("include") {
            watch.spoil();
        }
        let document: Document = match self {
            Self::Yaml => yaml::parse_document(source.text(), path)?,
            Self::Json => json::parse_document(source.text(), path)?,
            Self::Hocon => hocon::parse_data(&source)?,
        };
        let file = source.name().clone();
        let Some(hash) = document.value.as_hash() else {
            if self == Self::Json {
                bail!("{path} does not hold a JSON object");
            }
            return Ok(Data {
                file,
                is_not_a_hash: document.value.is_truthy(),
                ..Data::default()
            });
        };
        let values = without_symbol_keys(&document.value)
            .as_hash()
            .cloned()
            .unwrap_or_default();
        Ok(Data {
            file,
            values,
            lines: document.lines(hash).to_vec(),
            is_not_a_hash: false,
        })
    }
}

/// All that one location holds.
#[derive(Default)]
pub(crate) struct Data {
    pub file: Str,
    /// The file holds something other than a hash, and so no keys. That is a fault only if
    /// `strict` says so.
    pub is_not_a_hash: bool,
    pub values: Hash,
    /// The line of each key, in order. Empty if a function gave the data.
    lines: Vec<u32>,
}

impl From<Hash> for Data {
    fn from(values: Hash) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }
}

impl Data {
    pub fn get(&self, key: &Str) -> Option<(&Value, Option<Location>)> {
        let (index, _, value) = self.values.get_full(&Value::from(key))?;
        let location = self.lines.get(index).map(|&line| Location::Line {
            file: self.file.clone(),
            line,
        });
        Some((value, location))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Value> {
        self.values.keys()
    }
}

fn any_symbol_key(value: &Value) -> bool {
    match value {
        Value::Array(array) => with_stack(|| array.iter().any(any_symbol_key)),
        Value::Hash(hash) => with_stack(|| {
            hash.iter()
                .any(|(key, value)| matches!(key, Value::Symbol(_)) || any_symbol_key(value))
        }),
        _ => false,
    }
}

/// The value with each key such as `:name` turned into `name`, at every depth.
pub(crate) fn without_symbol_keys(value: &Value) -> Value {
    let as_text = |key: &Value| match key {
        Value::Symbol(name) => name.into(),
        other => other.clone(),
    };
    match value {
        _ if !any_symbol_key(value) => value.clone(),
        Value::Hash(hash) => {
            let entries = hash
                .iter()
                .map(|(key, value)| (as_text(key), without_symbol_keys(value)));
            Value::Hash(with_stack(|| entries.collect()))
        }
        _ => with_stack(|| value.as_slice().iter().map(without_symbol_keys).collect()),
    }
}

/// Refuses what a manifest cannot hold.
pub(crate) fn check_value(value: &Value) -> Result<()> {
    check(value, 0)
}

fn check(value: &Value, depth: usize) -> Result<()> {
    match value {
        _ if depth > NESTING_LIMIT => {
            bail!("the value nests deeper than the limit of {NESTING_LIMIT} levels")
        }
        Value::Array(array) => with_stack(|| {
            for element in array.iter() {
                check(element, depth + 1)?;
            }
            Ok(())
        }),
        Value::Hash(hash) => with_stack(|| {
            for (key, value) in hash.iter() {
                if !key.is_string() && key.as_f64().is_none_or(f64::is_nan) {
                    // A date or a symbol has a better message of its own.
                    check(key, depth + 1)?;
                    let error = error!("a key must be a string or a number, not {key:?}");
                    return Err(error.hint("put it in quotes"));
                }
                check(value, depth + 1)?;
            }
            Ok(())
        }),
        Value::Symbol(_) => {
            let error =
                error!("text that starts with ':' is a Ruby symbol, which data may not hold");
            Err(error.hint("put it in quotes to make it a string"))
        }
        _ if let Some(Refused(reason)) = value.as_opaque() => {
            Err(Diagnostic::new(reason.to_string()))
        }
        _ => Ok(()),
    }
}
