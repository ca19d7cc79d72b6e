//! The deep merge and its options, with the quirks that existing data relies on.

use std::cmp::Ordering;

use bunraku_base::{Regex, Result, Set, Str, bail, error, with_stack};
use bunraku_value::{Hash, Value};

use super::union;

/// The strategy `deep` takes these; its unconstrained forms take more.
const COMMON_OPTIONS: [&str; 5] = [
    "strategy",
    "knockout_prefix",
    "merge_debug",
    "merge_hash_arrays",
    "sort_merged_arrays",
];

/// The options of a deep merge, named as Ruby's `deep_merge` gem names them.
#[derive(Debug, Default)]
pub struct Deep {
    /// The lower level wins, as with `merge_behavior: deep` in version 3.
    reversed: bool,
    /// The prefix that marks a string for removal, and the same prefix read as a pattern.
    knockout: Option<(Value, Regex)>,
    merge_hash_arrays: bool,
    sort_merged_arrays: bool,
    preserve_unmergeables: bool,
    overwrite_arrays: bool,
    extend_existing_arrays: bool,
    keep_array_duplicates: bool,
    merge_nil_values: bool,
    unpack_arrays: Option<Str>,
}

impl Deep {
    pub(super) fn new(strategy: &str, options: &Hash) -> Result<Self> {
        let mut deep = Self {
            reversed: strategy == "reverse_deep",
            ..Self::default()
        };
        for (name, value) in options.iter() {
            let name = name.as_str().unwrap_or_default();
            if strategy == "deep" && !COMMON_OPTIONS.contains(&name) {
                return Err(
                    error!("the deep merge has no option '{name}'").suggest(name, COMMON_OPTIONS)
                );
            }
            let flag = match (name, value) {
                ("knockout_prefix", Value::Str(prefix)) if !prefix.is_empty() => {
                    deep.knockout = Some((value.clone(), Regex::new(&format!("^{prefix}"))?));
                    continue;
                }
                ("unpack_arrays", Value::Str(separator)) => {
                    deep.unpack_arrays = Some(separator.clone());
                    continue;
                }
                (_, Value::Undef) => continue,
                ("knockout_prefix", _) => {
                    bail!("knockout_prefix must be a string that is not empty")
                }
                ("merge_hash_arrays", _) => &mut deep.merge_hash_arrays,
                ("sort_merged_arrays", _) => &mut deep.sort_merged_arrays,
                ("preserve_unmergeables", _) => &mut deep.preserve_unmergeables,
                ("overwrite_arrays", _) => &mut deep.overwrite_arrays,
                ("extend_existing_arrays", _) => &mut deep.extend_existing_arrays,
                ("keep_array_duplicates", _) => &mut deep.keep_array_duplicates,
                ("merge_nil_values", _) => &mut deep.merge_nil_values,
                _ => continue,
            };
            *flag = value
                .as_bool()
                .ok_or_else(|| error!("the merge option {name} must be true or false"))?;
        }
        Ok(deep)
    }

    pub(super) fn combine(&self, higher: Value, lower: Value) -> Result<Value> {
        if self.reversed {
            self.merge(lower, higher)
        } else {
            self.merge(higher, lower)
        }
    }

    /// Merges `winner` into `base`. Where the two cannot be merged, `winner` counts.
    fn merge(&self, winner: Value, base: Value) -> Result<Value> {
        match (winner, base) {
            (Value::Undef, base) if !self.merge_nil_values => Ok(base),
            (winner, base) if !base.is_truthy() && !self.preserve_unmergeables => Ok(winner),
            (Value::Hash(winner), Value::Hash(base)) => with_stack(|| self.hashes(winner, base)),
            (Value::Hash(winner), base) if winner.is_empty() => Ok(base),
            (winner @ Value::Array(_), _) if self.overwrite_arrays => Ok(winner),
            (Value::Array(winner), base) => {
                with_stack(|| self.arrays(self.unpacked(winner.into_vec()), base))
            }
            (winner, Value::Array(mut base)) if self.extend_existing_arrays => {
                base.make_mut().push(winner);
                Ok(base.into())
            }
            (_, base) if self.preserve_unmergeables => Ok(base),
            (winner, _) if self.knocked_out(&winner)?.is_some() => Ok("".into()),
            (winner, _) => Ok(winner),
        }
    }

    fn hashes(&self, winner: Hash, base: Hash) -> Result<Value> {
        let mut merged = base.into_map();
        for (key, value) in winner.into_map() {
            let slot = merged.entry(key).or_default();
            // A new value is merged with itself, which sorts it and takes out its duplicates and
            // knockouts.
            let below = match std::mem::take(slot) {
                below if below.is_truthy() => below,
                _ if value.as_hash().is_some() && self.knockout.is_some() => {
                    *slot = self.with_itself(value)?;
                    continue;
                }
                _ if self.keep_array_duplicates && value.as_array().is_some() => Vec::new().into(),
                _ => value.clone(),
            };
            *slot = self.merge(value, below)?;
        }
        Ok(Hash::from(merged).into())
    }

    /// A value inside a new hash, merged with itself.
    ///
    /// Puppet takes knockouts out of the very array that it is walking, which skips some neighbours
    /// and drops others. Catalogs show that, so the walk is the same here.
    fn with_itself(&self, value: Value) -> Result<Value> {
        let mut elements = match value {
            Value::Hash(hash) => {
                let entries = hash
                    .into_map()
                    .into_iter()
                    .map(|(key, value)| Ok((key, self.with_itself(value)?)));
                return with_stack(|| entries.collect::<Result<_>>()).map(Value::Hash);
            }
            Value::Array(array) => array.into_vec(),
            other => return self.merge(other.clone(), other),
        };
        if elements
            .iter()
            .any(|element| self.is_bare_knockout(element))
        {
            elements.clear();
        }
        let mut read = 0;
        let mut kept = 0;
        while let Some(element) = elements.get(read).cloned() {
            if let Some(target) = self.knocked_out(&element)? {
                elements.retain(|other| *other != target && *other != element);
            } else {
                elements[kept] = element;
                kept += 1;
            }
            read += 1;
        }
        elements.truncate(kept);
        self.arrays(Vec::new(), elements.into())
    }

    fn arrays(&self, winner: Vec<Value>, base: Value) -> Result<Value> {
        let mut below = base
            .as_array()
            .map_or_else(Vec::new, |array| self.unpacked(array.to_vec()));
        let mut kept = Vec::with_capacity(winner.len());
        let mut unwanted = Set::default();
        for element in winner {
            match self.knocked_out(&element)? {
                _ if self.is_bare_knockout(&element) => below.clear(),
                Some(target) => unwanted.extend([target, element]),
                None => kept.push(element),
            }
        }
        below.retain(|element| !unwanted.contains(element));
        if base.as_array().is_none() {
            return Ok(if self.preserve_unmergeables {
                base
            } else {
                kept.into()
            });
        }
        let is_hash = |each: &Value| each.as_hash().is_some();
        let mut merged = if self.merge_hash_arrays && kept.iter().chain(&below).all(is_hash) {
            self.by_position(kept, below)?
        } else if self.keep_array_duplicates {
            [below, kept].concat()
        } else {
            union(below, kept)
        };
        if self.sort_merged_arrays {
            let mut comparable = true;
            merged.sort_by(|a, b| compare(a, b, &mut comparable));
            if !comparable {
                bail!("sort_merged_arrays cannot sort an array of hashes or of mixed types");
            }
        }
        Ok(merged.into())
    }

    /// Merges two arrays of hashes, each hash with the one at the same position.
    fn by_position(&self, winners: Vec<Value>, bases: Vec<Value>) -> Result<Vec<Value>> {
        let mut winners = winners.into_iter();
        let mut merged = Vec::new();
        for base in bases {
            let winner = winners.next().unwrap_or_else(|| Hash::default().into());
            merged.push(self.merge(winner, base)?);
        }
        merged.extend(winners);
        Ok(merged)
    }

    /// Whether the value is the knockout prefix alone, which empties an array.
    fn is_bare_knockout(&self, value: &Value) -> bool {
        self.knockout
            .as_ref()
            .is_some_and(|(prefix, _)| prefix == value)
    }

    /// For a string with the knockout prefix, the value that it removes.
    fn knocked_out(&self, value: &Value) -> Result<Option<Value>> {
        let (Some((_, pattern)), Value::Str(text)) = (&self.knockout, value) else {
            return Ok(None);
        };
        let found = pattern
            .captures(text)?
            .map(|found| found.whole())
            .filter(|range| !range.is_empty());
        Ok(found.map(|range| format!("{}{}", &text[..range.start], &text[range.end..]).into()))
    }

    /// With the option `unpack_arrays`, splits each element at that separator.
    fn unpacked(&self, elements: Vec<Value>) -> Vec<Value> {
        let Some(separator) = &self.unpack_arrays else {
            return elements;
        };
        let texts: Vec<_> = Value::from(elements)
            .flattened()
            .iter()
            .map(Value::to_string)
            .collect();
        texts
            .join(separator)
            .split_terminator(separator.as_str())
            .map(Value::from)
            .collect()
    }
}

/// A total order that agrees with Ruby's `<=>`, and that clears `comparable` where Ruby has none.
fn compare(a: &Value, b: &Value, comparable: &mut bool) -> Ordering {
    let rank = |value: &Value| match value {
        _ if let Some(number) = value.as_f64() => (0, number),
        Value::Str(_) => (1, 0.0),
        Value::Array(_) => (2, 0.0),
        _ => (3, 0.0),
    };
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => a.cmp(b),
        (Value::Array(a), Value::Array(b)) => {
            let mut pairs = a
                .iter()
                .zip(b.iter())
                .map(|(a, b)| compare(a, b, comparable));
            with_stack(|| pairs.find(|order| order.is_ne())).unwrap_or(a.len().cmp(&b.len()))
        }
        _ => {
            let (a_kind, a_number) = rank(a);
            let (b_kind, b_number) = rank(b);
            *comparable &= a_kind + b_kind == 0 || a == b;
            a_kind
                .cmp(&b_kind)
                .then_with(|| a_number.total_cmp(&b_number))
        }
    }
}
