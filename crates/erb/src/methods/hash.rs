//! Methods that only hashes have.

use bunraku_value::{Hash, Value, ValueSet};

use super::array::{dig, position};
use super::{Answer, Message};
use crate::interpreter::Interpreter;
use crate::objects::is_ordinary;

pub(super) const NAMES: &str = "keys values key? has_key? member? value? has_value? merge invert \
                                except to_hash each_pair each_key each_value transform_values \
                                transform_keys";

impl Interpreter<'_> {
    pub(super) fn hash_method(&mut self, hash: &Hash, message: Message<'_>) -> Answer {
        let Some(block) = message.block else {
            return without_block(hash, message);
        };
        let mut result = Hash::default();
        match (message.name, message.arguments) {
            ("fetch", [key]) if let Some(value) = hash.get(key) => return Ok(Some(value.clone())),
            ("fetch", [key]) => return self.pass_one(block, key).map(Some),
            ("each_key", []) => {
                for key in hash.keys() {
                    self.pass_one(block, key)?;
                }
                return Ok(Some(hash.clone().into()));
            }
            ("each_value", []) => {
                for value in hash.values() {
                    self.pass_one(block, value)?;
                }
                return Ok(Some(hash.clone().into()));
            }
            ("select" | "filter" | "reject", []) => {
                let wanted = message.name != "reject";
                for (key, value) in hash.iter() {
                    if self.pass(block, &[key.clone(), value.clone()])?.is_truthy() == wanted {
                        result.insert(key.clone(), value.clone());
                    }
                }
            }
            ("transform_values", []) => {
                for (key, value) in hash.iter() {
                    result.insert(key.clone(), self.pass_one(block, value)?);
                }
            }
            ("transform_keys", []) => {
                for (key, value) in hash.iter() {
                    result.insert(self.pass_one(block, key)?, value.clone());
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(result.into()))
    }
}

fn without_block(hash: &Hash, message: Message<'_>) -> Answer {
    let entries = || hash.iter().map(|(key, value)| (key.clone(), value.clone()));
    Ok(Some(match (message.name, message.arguments) {
        ("[]", [key]) => hash.get(key).cloned().into(),
        ("fetch", [key]) => return Ok(hash.get(key).cloned()),
        ("fetch", [key, default]) => hash.get(key).unwrap_or(default).clone(),
        ("dig", [_, ..]) => return Ok(dig(&hash.clone().into(), message.arguments)),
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
        ("merge", others) if others.iter().all(|other| other.as_hash().is_some()) => {
            let others = others.iter().filter_map(Value::as_hash);
            let more = others.flat_map(|other| other.clone().into_map());
            Value::Hash(entries().chain(more).collect())
        }
        ("invert", []) if hash.values().all(is_ordinary) => {
            Value::Hash(entries().map(|(key, value)| (value, key)).collect())
        }
        ("compact", []) => Value::Hash(entries().filter(|(_, value)| !value.is_undef()).collect()),
        ("except", keys) => {
            let unwanted = ValueSet::from_iter(keys);
            Value::Hash(
                entries()
                    .filter(|(key, _)| !unwanted.contains(key))
                    .collect(),
            )
        }
        ("slice", keys) => Value::Hash(
            keys.iter()
                .filter_map(|key| Some((key.clone(), hash.get(key)?.clone())))
                .collect(),
        ),
        ("flatten", []) => entries().flat_map(<[Value; 2]>::from).collect(),
        _ => return Ok(None),
    }))
}
