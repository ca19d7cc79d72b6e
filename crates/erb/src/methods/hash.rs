//! Methods that only hashes have.

use bunraku_value::{Hash, Value};

use super::array::{dig, position};
use super::{Answer, Send};
use crate::objects::is_ordinary;
use crate::run::Run;

pub(super) const NAMES: &str = "keys values key? has_key? member? value? has_value? merge invert except to_hash each_pair each_key \
    each_value transform_values transform_keys";

impl Run<'_> {
    pub(super) fn hash_method(&mut self, hash: &Hash, send: Send<'_>) -> Answer {
        let Some(block) = send.block else {
            return without_block(hash, send);
        };
        let mut result = Hash::default();
        match (send.name, send.arguments) {
            ("fetch", [key]) => {
                return hash
                    .get(key)
                    .cloned()
                    .map_or_else(|| self.pass(block, send.arguments), Ok)
                    .map(Some);
            }
            ("each_key", []) => hash
                .keys()
                .try_for_each(|key| self.pass(block, std::slice::from_ref(key)).map(drop))?,
            ("each_value", []) => hash
                .values()
                .try_for_each(|value| self.pass(block, std::slice::from_ref(value)).map(drop))?,
            ("select" | "filter" | "reject", []) => {
                for (key, value) in hash.iter() {
                    if self.pass(block, &[key.clone(), value.clone()])?.is_truthy()
                        != (send.name == "reject")
                    {
                        result.insert(key.clone(), value.clone());
                    }
                }
            }
            ("transform_values", []) => {
                for (key, value) in hash.iter() {
                    result.insert(key.clone(), self.pass(block, std::slice::from_ref(value))?);
                }
            }
            ("transform_keys", []) => {
                for (key, value) in hash.iter() {
                    result.insert(self.pass(block, std::slice::from_ref(key))?, value.clone());
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(
            if send.name.starts_with("each") {
                hash.clone()
            } else {
                result
            }
            .into(),
        ))
    }
}

fn without_block(hash: &Hash, send: Send<'_>) -> Answer {
    let entries = || hash.iter().map(|(key, value)| (key.clone(), value.clone()));
    Ok(Some(match (send.name, send.arguments) {
        ("[]", [key]) => hash.get(key).cloned().into(),
        ("fetch", [key]) => return Ok(hash.get(key).cloned()),
        ("fetch", [key, default]) => hash.get(key).unwrap_or(default).clone(),
        ("dig", [_, ..]) => return Ok(dig(&hash.clone().into(), send.arguments)),
        ("key?" | "has_key?" | "include?" | "member?", [key]) => hash.contains_key(key).into(),
        ("value?" | "has_value?", [wanted]) => {
            position(&hash.values().cloned().collect::<Vec<_>>(), wanted)?
                .is_some()
                .into()
        }
        ("keys", []) => hash.keys().cloned().collect(),
        ("values", []) => hash.values().cloned().collect(),
        ("values_at", keys) => keys.iter().map(|key| hash.get(key).cloned()).collect(),
        ("length" | "size", []) => hash.len().into(),
        ("empty?", []) => hash.is_empty().into(),
        ("to_h" | "to_hash", []) => hash.clone().into(),
        ("merge", others)
            if let Some(others) = others
                .iter()
                .map(Value::as_hash)
                .collect::<Option<Vec<_>>>() =>
        {
            Value::Hash(
                entries()
                    .chain(
                        others
                            .into_iter()
                            .flat_map(|other| other.clone().into_map()),
                    )
                    .collect(),
            )
        }
        ("invert", []) if hash.values().all(is_ordinary) => {
            Value::Hash(entries().map(|(key, value)| (value, key)).collect())
        }
        ("compact", []) => Value::Hash(entries().filter(|(_, value)| !value.is_undef()).collect()),
        ("except", keys) => Value::Hash(entries().filter(|(key, _)| !keys.contains(key)).collect()),
        ("slice", keys) => Value::Hash(
            keys.iter()
                .filter_map(|key| Some((key.clone(), hash.get(key)?.clone())))
                .collect(),
        ),
        ("flatten", []) => entries().flat_map(<[Value; 2]>::from).collect(),
        _ => return Ok(None),
    }))
}
