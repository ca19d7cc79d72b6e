//! The merge strategies: what becomes of a key that several sources hold.

mod deep;

use std::sync::Arc;

use bunraku_base::{OrderedSet, Result, bail, error, with_stack};
use bunraku_value::{Hash, Value};

use deep::Deep;

const ONLY_DATA: &str =
    "only the deep merge takes keys that are not strings, and values such as Sensitive";

#[derive(Clone, Debug)]
pub enum Merge {
    /// The value of the highest priority, alone.
    First,
    /// One flat array of all the values, without repeats.
    Unique,
    /// The keys of all the hashes. Their values are not merged.
    Hash,
    /// Hashes and arrays are merged at every depth.
    Deep(Arc<Deep>),
}

impl Merge {
    /// Reads a strategy's name, or a hash of `strategy` and options. Undef is no strategy.
    pub fn from_value(value: &Value) -> Result<Option<Self>> {
        let (name, options) = match value {
            Value::Undef => return Ok(None),
            Value::Hash(options) => match options.get_str("strategy") {
                Some(name) => (name, Some(options)),
                None => bail!("a merge that is given as a hash needs the key 'strategy'"),
            },
            name => (name, None),
        };
        let plain = match name.as_str().unwrap_or_default() {
            "first" | "default" => Self::First,
            "unique" => Self::Unique,
            "hash" => Self::Hash,
            name @ ("deep" | "unconstrained_deep" | "reverse_deep") => {
                let deep = Deep::new(name, options.unwrap_or(&Hash::default()))?;
                return Ok(Some(Self::Deep(Arc::new(deep))));
            }
            _ => {
                return Err(error!("there is no merge strategy {name:?}")
                    .hint("use first, unique, hash or deep"));
            }
        };
        if let Some(options) = options
            && let Some(option) = options.keys().find(|key| key.as_str() != Some("strategy"))
        {
            bail!("the merge strategy {name:?} has no option {option:?}");
        }
        Ok(Some(plain))
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Unique => "unique",
            Self::Hash => "hash",
            Self::Deep(_) => "deep",
        }
    }

    /// What becomes of a value where there is only one source.
    pub(crate) fn only(&self, value: Value) -> Value {
        match (self, value) {
            (Self::Unique, Value::Array(array)) => union(array.into_vec(), Vec::new()).into(),
            (_, value) => value,
        }
    }

    /// What becomes of the first value among several sources.
    pub(crate) fn start(&self, value: Value) -> Value {
        if matches!(self, Self::Unique) {
            value.flattened().into()
        } else {
            value
        }
    }

    /// Merges the value of a source with that of the next one down.
    pub(crate) fn combine(&self, higher: Value, lower: Value) -> Result<Value> {
        match (self, higher, lower) {
            (Self::First, higher, _) => Ok(higher),
            (Self::Unique, _, Value::Hash(_) | Value::Undef) => {
                bail!("the unique merge takes scalars and arrays")
            }
            (Self::Unique, higher, lower)
                if !is_scalar_or_data(&higher) || !is_scalar_or_data(&lower) =>
            {
                bail!("{ONLY_DATA}")
            }
            (Self::Hash, higher, lower) if !is_data(&higher) || !is_data(&lower) => {
                bail!("{ONLY_DATA}")
            }
            (Self::Unique, higher, lower) => {
                Ok(union(higher.flattened(), lower.flattened()).into())
            }
            (Self::Hash, Value::Hash(higher), Value::Hash(mut lower)) => {
                lower.make_mut().extend(higher.into_map());
                Ok(lower.into())
            }
            (Self::Hash, ..) => bail!("the hash merge takes only hashes"),
            (Self::Deep(deep), higher, lower) => deep.combine(higher, lower),
        }
    }
}

fn is_data(value: &Value) -> bool {
    match value {
        Value::Undef
        | Value::Bool(_)
        | Value::Int(_)
        | Value::BigInt(_)
        | Value::Float(_)
        | Value::Str(_)
        | Value::RawStr(_) => true,
        Value::Array(array) => with_stack(|| array.iter().all(is_data)),
        Value::Hash(hash) => with_stack(|| {
            hash.iter()
                .all(|(key, value)| key.as_str().is_some() && is_data(value))
        }),
        _ => false,
    }
}

fn is_scalar_or_data(value: &Value) -> bool {
    is_data(value)
        || matches!(
            value,
            Value::Regexp(_) | Value::SemVer(_) | Value::Timestamp(_) | Value::Timespan(_)
        )
}

/// The elements of both, in order and without repeats.
fn union(first: Vec<Value>, second: Vec<Value>) -> Vec<Value> {
    let distinct: OrderedSet<_> = first.into_iter().chain(second).collect();
    distinct.into_iter().collect()
}
