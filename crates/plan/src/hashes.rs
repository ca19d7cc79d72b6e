//! Merging and checking hashes of settings, options and parameters.

use bunraku_base::{Result, error, with_stack};
use bunraku_value::{Hash, Value};

/// Hashes under one key are merged in turn. For anything else, `over` wins.
pub(crate) fn deep_merge(under: &Hash, over: &Hash) -> Hash {
    let mut merged = under.clone();
    for (key, value) in over.iter() {
        match (under.get(key), value) {
            (Some(Value::Hash(under)), Value::Hash(over)) => {
                merged.insert(key.clone(), with_stack(|| deep_merge(under, over)))
            }
            _ => merged.insert(key.clone(), value.clone()),
        };
    }
    merged
}

/// Where both have a key, `over` wins.
pub(crate) fn shallow_merge(under: &Hash, over: &Hash) -> Hash {
    let mut merged = under.clone();
    for (key, value) in over.iter() {
        merged.insert(key.clone(), value.clone());
    }
    merged
}

/// Without the keys that start with `_`. Those are for Bunraku, and not for a task or plugin.
pub(crate) fn without_metaparameters(given: &Hash) -> Hash {
    let mut parameters = given.clone();
    parameters
        .make_mut()
        .retain(|name, _| !name.to_string().starts_with('_'));
    parameters
}

/// Fails for the first key that is not known. `noun` is the error's word for a key.
pub(crate) fn refuse_unknown_keys(given: &Hash, known: &[&str], noun: &str) -> Result<()> {
    for key in given.keys().map(Value::to_string) {
        if !known.contains(&key.as_str()) {
            return Err(error!("it has no {noun} '{key}'").suggest(&key, known));
        }
    }
    Ok(())
}
