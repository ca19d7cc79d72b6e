//! Follows what a Hiera backend does with its key.
//!
//! Many only ask hashes whether they have it. A call that finds nothing in that way would find
//! nothing for any other key that those hashes lack, and the caller need not make that call.

use bunraku_value::{Hash, Value};

use super::{Flow, Interpreter};
use crate::ast::{Call, Node, Variable};
use crate::objects::Object;

/// What a backend's `not_found` rests on, beside its arguments and what it asked of the host.
#[derive(Debug, PartialEq)]
pub struct Grounds {
    /// What the context's cache did not have, beside the key.
    pub uncached: Vec<Value>,
    /// The hashes that lack the key, if the call did nothing else with it.
    pub lacking_key: Option<Vec<Hash>>,
}

impl Interpreter<'_> {
    fn grounds(&mut self) -> Option<&mut Grounds> {
        self.function.as_mut()?.grounds.as_mut()
    }

    /// From here on, the call may depend on the key in any way.
    pub(super) fn note_use_of_key(&mut self) {
        if let Some(grounds) = self.grounds() {
            grounds.lacking_key = None;
        }
    }

    /// The key, if `node` is the variable that got it. This does not count as a use.
    fn key_in(&self, node: &Node) -> Option<Value> {
        let Node::Variable(Variable::Local(index)) = node else {
            return None;
        };
        let slot = &self.locals[*index];
        slot.is_key.then(|| slot.value.clone())
    }

    /// The result of `call`, if that asks a hash or the cache for the key, and in vain.
    pub(super) fn ask_for_key_in_vain(&mut self, receiver: &Value, call: &Call) -> Option<Value> {
        let ([argument], None) = (&call.arguments[..], &call.block) else {
            return None;
        };
        let key = self.key_in(argument)?;
        if let Some(Object::LookupContext) = receiver.as_opaque() {
            let is_vain = call.name == "cache_has_key" && self.function.as_ref()?.lacks(&key);
            return is_vain.then_some(false.into());
        }
        let hash = receiver.as_hash().filter(|hash| !hash.contains_key(&key))?;
        let result = match call.name.as_str() {
            "key?" | "has_key?" | "include?" | "member?" => false.into(),
            "[]" => Value::Undef,
            _ => return None,
        };
        self.grounds()?.lacking_key.as_mut()?.push(hash.clone());
        Some(result)
    }

    /// Evaluates the arguments of the function's own method. Gives the key's place among them too.
    pub(super) fn own_arguments(&mut self, nodes: &[Node]) -> Flow<(Vec<Value>, Option<usize>)> {
        let mut values = Vec::with_capacity(nodes.len());
        let mut key_place = None;
        for node in nodes {
            match self.key_in(node) {
                Some(key) if key_place.is_none() => {
                    key_place = Some(values.len());
                    values.push(key);
                }
                _ => self.evaluate_into(&mut values, node)?,
            }
        }
        Ok((values, key_place))
    }
}
