//! Dotted keys, such as `db.replicas.0."a.b"`.

use bunraku_base::{Result, Str, bail, error, names};
use bunraku_value::{Hash, Value};

use crate::config::Tier;

/// How far `data_dig` may ask an array to reach.
const INDEX_LIMIT: i64 = 1_000_000;

pub(crate) struct Key {
    /// The whole key, as written.
    pub text: Str,
    /// The first segment, which is the key in the data.
    pub root: Str,
    /// The strings and integers that lead into the root's value.
    pub rest: Vec<Value>,
}

impl Key {
    /// A key in which a dot means nothing.
    pub fn plain(text: &str) -> Self {
        let text = Str::from(text);
        Self {
            root: text.clone(),
            text,
            rest: Vec::new(),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        if !text.bytes().any(|byte| matches!(byte, b'.' | b'"' | b'\'')) {
            return Ok(Self::plain(text));
        }
        let mut segments = split(text)?.into_iter();
        let Some(Value::Str(root)) = segments.next() else {
            bail!("the key '{text}' may not start with a number")
        };
        Ok(Self {
            text: text.into(),
            root,
            rest: segments.collect(),
        })
    }

    /// The namespace that the key starts with, if it has one.
    pub fn module(&self) -> Option<&str> {
        names::segments(&self.root)
            .next()
            .filter(|module| module.len() < self.root.len())
    }

    /// The layers that may hold this key, from the highest priority down. The last is the module's,
    /// which is `None` for a key without a namespace.
    pub fn tiers(&self) -> [Option<Tier>; 3] {
        let module = self.module().map(|name| Tier::Module(name.into()));
        [Some(Tier::Global), Some(Tier::Environment), module]
    }

    /// The key as `data_dig` takes it: an array of its segments.
    pub fn segments(&self) -> Value {
        std::iter::once(Value::from(&self.root))
            .chain(self.rest.iter().cloned())
            .collect()
    }

    /// The part of the root's value that this key names.
    pub fn dig<'v>(&self, mut value: &'v Value) -> Result<Option<&'v Value>> {
        for segment in &self.rest {
            let inner = match (value, segment) {
                (Value::Undef, _) => None,
                (Value::Array(array), Value::Int(index)) => {
                    usize::try_from(*index).ok().and_then(|at| array.get(at))
                }
                (Value::Hash(hash), _) => hash.get(segment),
                _ => bail!(
                    "the key '{}' looks for {segment:?} in a value that is not a hash",
                    self.text
                ),
            };
            let Some(inner) = inner else { return Ok(None) };
            value = inner;
        }
        Ok(Some(value))
    }

    /// The opposite of [`Self::dig`]: a value for the root in which this key names `value`.
    pub fn bury(&self, mut value: Value) -> Result<Value> {
        for segment in self.rest.iter().rev() {
            value = match *segment {
                Value::Int(index @ 0..=INDEX_LIMIT) => {
                    let before = std::iter::repeat_n(Value::Undef, index as usize);
                    before.chain([value]).collect()
                }
                Value::Int(_) => bail!(
                    "an index in the key '{}' is outside the limits 0 and {INDEX_LIMIT}",
                    self.text
                ),
                _ => Hash::from_iter([(segment.clone(), value)]).into(),
            };
        }
        Ok(value)
    }
}

/// The strings and integers of a dotted key.
pub fn split(key: &str) -> Result<Vec<Value>> {
    let invalid = || {
        error!("'{key}' is not a valid dotted key").hint("put a part that holds a dot in quotes")
    };
    let mut segments = Vec::new();
    let mut rest = key;
    loop {
        let mut letters = rest.trim_start().chars();
        if let Some(quote @ ('"' | '\'')) = letters.next() {
            let (inside, after) = letters.as_str().split_once(quote).ok_or_else(invalid)?;
            if inside.is_empty() {
                return Err(invalid());
            }
            segments.push(inside.into());
            rest = after.trim_start();
        } else {
            let (word, after) = rest.split_at(rest.find(['.', '"', '\'']).unwrap_or(rest.len()));
            if word.is_empty() {
                return Err(invalid());
            }
            segments.push(match word.trim().parse() {
                Ok(index) => Value::Int(index),
                Err(_) => word.trim().into(),
            });
            rest = after;
        }
        if rest.is_empty() {
            return Ok(segments);
        }
        rest = rest.strip_prefix('.').ok_or_else(invalid)?;
    }
}
