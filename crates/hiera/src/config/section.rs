//! One hash of `hiera.yaml`, read so that each fault names its line. Its keys may be symbols.

use bunraku_base::{Diagnostic, Location, Result, Str};
use bunraku_value::{Document, Hash, Value};

#[derive(Clone)]
pub(super) struct Section<'a> {
    document: &'a Document,
    file: &'a Str,
    hash: Hash,
}

fn name_of(value: &Value) -> Option<&Str> {
    if let Value::Str(name) | Value::Symbol(name) = value {
        Some(name)
    } else {
        None
    }
}

impl<'a> Section<'a> {
    pub fn top(document: &'a Document, file: &'a Str) -> Self {
        Self {
            document,
            file,
            hash: document.value.as_hash().cloned().unwrap_or_default(),
        }
    }

    fn index(&self, key: &str) -> Option<usize> {
        self.hash
            .keys()
            .position(|known| name_of(known).is_some_and(|known| known == key))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.hash
            .get_index(self.index(key)?)
            .map(|(_, value)| value)
    }

    /// As [`Self::get`], where a key that is left empty counts as absent.
    pub fn given(&self, key: &str) -> Option<&Value> {
        self.get(key).filter(|value| value.is_truthy())
    }

    /// As [`Self::text`], for a key that may be left empty.
    pub fn text_if_given(&self, key: &str) -> Result<Option<Str>> {
        self.given(key)
            .map(|value| self.as_text(key, value))
            .transpose()
    }

    /// An error at `key`, or at the section's start if it has no such key.
    pub fn fault(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        let lines = self.document.lines(&self.hash);
        let line = lines
            .get(self.index(key).unwrap_or(0))
            .copied()
            .unwrap_or(1);
        Diagnostic::new(message).at(Location::Line {
            file: self.file.clone(),
            line,
        })
    }

    pub fn allow_only(&self, known: &[&str]) -> Result<()> {
        let mut names = self
            .hash
            .keys()
            .map(|key| name_of(key).map_or_else(|| format!("{key:?}"), Str::to_string));
        match names.find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(self
                .fault(&name, format!("unknown key '{name}'"))
                .suggest(&name, known)),
            None => Ok(()),
        }
    }

    /// The only one of `keys` that the section has.
    pub fn one_of(&self, keys: &[&'static str], owner: &str) -> Result<Option<&'static str>> {
        let mut present = keys.iter().copied().filter(|key| self.get(key).is_some());
        match (present.next(), present.next()) {
            (Some(first), Some(second)) => {
                Err(self.fault(second, format!("{owner} has both {first} and {second}")))
            }
            (first, _) => Ok(first),
        }
    }

    fn as_text(&self, key: &str, value: &Value) -> Result<Str> {
        let text = name_of(value).filter(|text| !text.is_empty()).cloned();
        text.ok_or_else(|| self.fault(key, format!("'{key}' takes text that is not empty")))
    }

    pub fn text(&self, key: &str) -> Result<Option<Str>> {
        self.get(key)
            .map(|value| self.as_text(key, value))
            .transpose()
    }

    pub fn required(&self, key: &str) -> Result<Str> {
        self.text(key)?
            .ok_or_else(|| self.fault(key, format!("this level needs a '{key}'")))
    }

    /// A list of texts, or one alone. `None` if the key is absent or left empty.
    pub fn texts(&self, key: &str) -> Result<Option<Vec<Str>>> {
        let Some(value) = self.given(key) else {
            return Ok(None);
        };
        let texts: Result<_> = value
            .flattened()
            .iter()
            .map(|each| self.as_text(key, each))
            .collect();
        texts.map(Some)
    }

    fn as_section(&self, key: &str, value: &Value) -> Result<Self> {
        let hash = value
            .as_hash()
            .ok_or_else(|| self.fault(key, format!("'{key}' takes keys with values")))?;
        Ok(Self {
            hash: hash.clone(),
            ..*self
        })
    }

    /// An absent section is empty.
    pub fn section(&self, key: &str) -> Result<Self> {
        match self.given(key) {
            None => Ok(Self {
                hash: Hash::default(),
                ..*self
            }),
            Some(value) => self.as_section(key, value),
        }
    }

    pub fn sections(&self, key: &str) -> Result<Option<Vec<Self>>> {
        match self.given(key) {
            None => Ok(None),
            Some(Value::Array(list)) => list
                .iter()
                .map(|each| self.as_section(key, each))
                .collect::<Result<_>>()
                .map(Some),
            Some(_) => Err(self.fault(key, format!("'{key}' takes a list of levels"))),
        }
    }
}
