//! Building and reading the nested hashes that facts are, and Facter's ways to write sizes.

use bunraku_base::with_stack;
use bunraku_value::{Hash, Value};

/// A hash of the entries that have a value; undef if none has.
macro_rules! record {
    ($($entries:tt)*) => { $crate::tree::compact(::bunraku_value::hash! { $($entries)* }) };
}

pub(crate) use record;

/// Drops the entries that are undef, and is undef itself if none is left.
pub(crate) fn compact(mut hash: Hash) -> Value {
    hash.make_mut().retain(|_, value| !value.is_undef());
    if hash.is_empty() {
        Value::Undef
    } else {
        hash.into()
    }
}

/// The words joined by commas, or undef if there are none.
pub(crate) fn comma_list(words: &[&str]) -> Value {
    if words.is_empty() {
        Value::Undef
    } else {
        words.join(",").into()
    }
}

/// A fact by its name, or a part of one by a dotted path with indices.
pub fn query<'a>(facts: &'a Hash, name: &str) -> Option<&'a Value> {
    let step = |value: &'a Value, part: &str| {
        value
            .get(part)
            .or_else(|| value.as_array()?.get(part.parse::<usize>().ok()?))
    };
    facts.get_str(name).or_else(|| {
        let mut parts = name.split('.');
        let root = facts.get_str(&parts.next()?.to_lowercase())?;
        parts.try_fold(root, step)
    })
}

/// Sets the part of a fact that a dotted name means, and makes the hashes above it.
pub(crate) fn set(facts: &mut Hash, dotted: &str, value: Value) {
    let Some((first, rest)) = dotted.split_once('.') else {
        facts.insert(dotted, value);
        return;
    };
    let mut inner = facts
        .get_str(first)
        .and_then(Value::as_hash)
        .cloned()
        .unwrap_or_default();
    with_stack(|| set(&mut inner, rest, value));
    facts.insert(first, inner);
}

/// `Facter.value` in a plugin that runs after the facts were gathered. It sees legacy facts even
/// where manifests do not.
pub fn value_of(facts: &Hash, name: &str) -> Value {
    let legacy = || crate::legacy::derive(facts).get_str(name).cloned();
    query(facts, name)
        .cloned()
        .or_else(legacy)
        .unwrap_or_default()
}

/// Facter sorts the keys of hashes, but not of those inside arrays.
pub(crate) fn sort(hash: &mut Hash) {
    let entries = hash.make_mut();
    entries.sort_by(|a, _, b, _| a.as_str().cmp(&b.as_str()));
    for value in entries.values_mut() {
        if let Value::Hash(inner) = value {
            with_stack(|| sort(inner));
        }
    }
}

/// `1536` is `1.50 KiB`.
pub(crate) fn human_size(bytes: impl Into<i128>) -> String {
    let bytes: i128 = bytes.into();
    let mut size = bytes as f64;
    let mut unit = None;
    for larger in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
        // Rounded first, so that it is never `1024.00 KiB`.
        if (size * 100.0).round() >= 102_400.0 {
            size /= 1024.0;
            unit = Some(larger);
        }
    }
    match unit {
        Some(unit) => format!("{:.2} {unit}", (size * 100.0).round() / 100.0),
        None => format!("{bytes} bytes"),
    }
}

pub(crate) fn capacity<T: Into<i128>>(used: T, total: T) -> String {
    let used: i128 = used.into();
    let total: i128 = total.into();
    match used {
        _ if used == total => "100%".into(),
        ..=0 => "0%".into(),
        _ => format!("{:.2}%", 100.0 * used as f64 / total as f64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_facters() {
        let sizes = [0, 1023, 1536, 1_048_575, 274_877_906_944_i64].map(human_size);
        assert_eq!(
            sizes,
            [
                "0 bytes",
                "1023 bytes",
                "1.50 KiB",
                "1.00 MiB",
                "256.00 GiB"
            ]
        );
        assert_eq!(
            [capacity(0, 0), capacity(0, 5), capacity(1, 3)],
            ["100%", "0%", "33.33%"]
        );
    }
}
