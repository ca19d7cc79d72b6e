//! Dotted keys, such as `db.replicas.0."a.b"`.

use bunraku_base::{Result, Str, bail, error, names};
use bunraku_value::{Hash, Value};

/// How far `data_dig` may ask an array to reach.
const INDEX_LIMIT: i64 = 1_000_000;

pub(crate) struct Key {
    pub text: Str,
    pub root: Str,
    pub rest: Vec<Value>,
}

impl Key {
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

    pub fn module(&self) -> Option<&str> {
        names::segments(&self.root)
            .next()
            .filter(|module| module.len() < self.root.len())
    }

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

    /// A value for the root in which this key names `value`.
    pub fn bury(&self, value: Value) -> Result<Value> {
        self.rest
            .iter()
            .rev()
            .try_fold(value, |inner, segment| match *segment {
                Value::Int(index @ 0..=INDEX_LIMIT) => {
                    Ok(std::iter::repeat_n(Value::Undef, index as usize)
                        .chain([inner])
                        .collect())
                }
                Value::Int(_) => bail!(
                    "an index in the key '{}' is outside the limits 0 and {INDEX_LIMIT}",
                    self.text
                ),
                _ => Ok(Hash::from_iter([(segment.clone(), inner)]).into()),
            })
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
        if let Some(quote) = rest
            .trim_start()
            .chars()
            .next()
            .filter(|first| matches!(first, '"' | '\''))
        {
            let quoted = rest.trim_start()[1..]
                .split_once(quote)
                .filter(|(inside, _)| !inside.is_empty());
            let (inside, after) = quoted.ok_or_else(invalid)?;
            segments.push(inside.into());
            rest = after.trim_start();
        } else {
            let (word, after) = rest.split_at(rest.find(['.', '"', '\'']).unwrap_or(rest.len()));
            if word.is_empty() {
                return Err(invalid());
            }
            segments.push(
                word.trim()
                    .parse()
                    .map_or_else(|_| word.trim().into(), Value::Int),
            );
            rest = after;
        }
        if rest.is_empty() {
            return Ok(segments);
        }
        rest = rest.strip_prefix('.').ok_or_else(invalid)?;
    }
}
