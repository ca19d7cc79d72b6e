//! Methods that change their receiver.
//!
//! Values are immutable here, so a change replaces what a variable holds. That equals Ruby's change in place only
//! while nothing else refers to the object, which a collection's count of references tells.
//!
//! A template that changes the collection in one of its `@variables` starts again with a copy of its own, which takes
//! the original's place in the compile at the end. Meanwhile it can't look at the compile, where the original still is.

use bunraku_value::Value;
use bunraku_value::ops::ruby_equals;

use super::{Flow, Run, unsure};
use crate::ast::{Call, Node, Variable};
use crate::methods::Send;
use crate::objects::is_ordinary;

const SHARED: &str = "it changes an object that something else refers to";

pub(super) fn is_mutator(name: &str) -> bool {
    name.ends_with('!')
        || matches!(
            name,
            "<<" | "[]=" | "push" | "unshift" | "concat" | "insert" | "pop" | "shift" | "delete"
        )
}

/// A variable or a passing value, and the keys that lead from it to the receiver.
struct Place {
    root: Result<Variable, Value>,
    keys: Vec<Value>,
}

fn is_appending(node: &Node) -> bool {
    matches!(node, Node::Call(call) if call.name == "<<" && call.receiver.as_ref().is_some_and(|left| matches!(left, Node::Variable(_)) || is_appending(left)))
}

impl Run<'_> {
    pub(super) fn borrow(&mut self, indexes: &[usize]) -> Flow<()> {
        for &index in indexes {
            let original = std::mem::take(&mut self.instance_variables[index].value);
            let holds_it =
                |value: &Value| value.any_part(&|part| identity(part) == identity(&original));
            if self
                .instance_variables
                .iter()
                .any(|slot| holds_it(&slot.value))
            {
                return unsure(SHARED);
            }
            self.instance_variables[index].value = match &original {
                Value::Hash(hash) => Value::Hash(hash.clone().into_map().into()),
                Value::Array(array) => array.to_vec().into(),
                _ => return unsure(SHARED),
            };
            self.borrowed.push((index, original));
        }
        Ok(())
    }

    pub(super) fn give_back(&mut self) -> Flow<()> {
        if self
            .borrowed
            .iter()
            .any(|(index, _)| self.instance_variables[*index].is_assigned)
        {
            return unsure(SHARED);
        }
        for (index, original) in &self.borrowed {
            let now = &self.instance_variables[*index].value;
            let is_reordered = original
                .as_hash()
                .zip(now.as_hash())
                .is_some_and(|(a, b)| !a.keys().eq(b.keys()));
            if original != now || is_reordered {
                self.host.replace(original, now);
            }
        }
        Ok(())
    }

    /// Called before the template reads from the compile or calls a function.
    pub(super) fn check_nothing_is_borrowed(&self) -> Flow<()> {
        if self.borrowed.is_empty() {
            Ok(())
        } else {
            unsure(SHARED)
        }
    }

    fn place(&mut self, node: &Node) -> Flow<Place> {
        match node {
            Node::Variable(variable) => Ok(Place {
                root: Ok(*variable),
                keys: Vec::new(),
            }),
            _ if let Some(variable) = self.scope_variable_in(node) => Ok(Place {
                root: Ok(variable),
                keys: Vec::new(),
            }),
            Node::Call(call)
                if let ("[]", Some(container), [key]) =
                    (call.name.as_str(), &call.receiver, &call.arguments[..]) =>
            {
                let mut place = self.place(container)?;
                place.keys.push(self.evaluate(key)?);
                Ok(place)
            }
            // In `a << 1 << 2`, the receiver of the second is `a` again.
            _ if is_appending(node) => match (self.evaluate(node)?, leftmost(node)) {
                (Value::Array(_), Some(variable)) => Ok(Place {
                    root: Ok(variable),
                    keys: Vec::new(),
                }),
                (other, _) => Ok(Place {
                    root: Err(other),
                    keys: Vec::new(),
                }),
            },
            _ => Ok(Place {
                root: Err(self.evaluate(node)?),
                keys: Vec::new(),
            }),
        }
    }

    fn read(&mut self, place: &Place) -> Flow {
        let root = place
            .root
            .as_ref()
            .map_or_else(Value::clone, |variable| self.slot(*variable).value.clone());
        let index = |inner, key| {
            self.send(
                &inner,
                Send {
                    name: "[]",
                    arguments: std::slice::from_ref(key),
                    block: None,
                },
            )
        };
        place.keys.iter().try_fold(root, index)
    }

    pub(super) fn mutate(&mut self, receiver: &Node, call: &Call) -> Flow {
        let mut place = self.place(receiver)?;
        let before = self.read(&place)?;
        if call.skips_nil && before.is_undef() {
            return Ok(before);
        }
        let identity = identity(&before);
        drop(before);
        let arguments = self.evaluate_all(&call.arguments)?;
        self.line = call.line;
        let old = self.read(&place)?;
        let send = Send {
            name: &call.name,
            arguments: &arguments,
            block: call.block.as_ref(),
        };
        if identity != self::identity(&old) {
            return unsure(SHARED);
        }
        if old.as_int().is_some() || (old.is_string() && call.name == "delete") {
            return self.send(&old, send);
        }
        let replacement = call
            .name
            .strip_suffix('!')
            .map(|name| self.send(&old, Send { name, ..send }))
            .transpose()?;
        drop(old);
        let (root, is_private) = match &mut place.root {
            Ok(variable) => {
                let slot = self.slot(*variable);
                (&mut slot.value, slot.is_private && place.keys.is_empty())
            }
            Err(value) => (value, false),
        };
        let target = place
            .keys
            .iter()
            .try_fold(root, element)
            .filter(|target| is_private || is_unshared(target));
        let Some(target) = target else {
            if let (Ok(Variable::Instance(index)), [], Some(_)) =
                (place.root, &place.keys[..], identity)
            {
                self.to_borrow =
                    Some(index).filter(|&index| index < self.program.instance_variables.len());
            }
            return unsure(SHARED);
        };
        let result = match replacement {
            Some(new) => replace(target, &call.name, new),
            None if call.block.is_none() => change(target, &call.name, &arguments),
            None => None,
        };
        // A string that has been changed may now have other names too, so its value is not handed on.
        let is_changed_string = target.is_string();
        match result {
            Some(_) if is_changed_string => Ok(self.output.clone()),
            Some(result) => Ok(result),
            None => unsure(format!("it calls '{}' in an unusual way", call.name)),
        }
    }
}

fn leftmost(node: &Node) -> Option<Variable> {
    match node {
        Node::Variable(variable) => Some(*variable),
        Node::Call(call) => leftmost(call.receiver.as_ref()?),
        _ => None,
    }
}

pub(super) fn identity(value: &Value) -> Option<usize> {
    value
        .as_array()
        .map(|array| array.identity())
        .or(value.as_hash().map(|hash| hash.identity()))
}

fn is_unshared(value: &Value) -> bool {
    value
        .as_array()
        .map(|array| array.is_unshared())
        .or(value.as_hash().map(|hash| hash.is_unshared()))
        .unwrap_or(false)
}

fn position(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i64 } else { index }).ok()
}

fn element<'v>(container: &'v mut Value, key: &Value) -> Option<&'v mut Value> {
    match (is_unshared(container), container) {
        (true, Value::Hash(hash)) => hash.make_mut().get_mut(key),
        (true, Value::Array(array)) => {
            position(key.as_int()?, array.len()).and_then(|at| array.make_mut().get_mut(at))
        }
        _ => None,
    }
}

/// A method with `!`, given what the one without gives.
fn replace(target: &mut Value, name: &str, new: Value) -> Option<Value> {
    let is_nil_if_same = matches!(
        name,
        "uniq!" | "compact!" | "flatten!" | "select!" | "reject!"
    );
    let is_known = is_nil_if_same
        || matches!(
            name,
            "sort!" | "sort_by!" | "reverse!" | "map!" | "collect!" | "merge!"
        );
    if !is_known || target.is_string() || target.type_name() != new.type_name() {
        return None;
    }
    let is_same = std::mem::replace(target, new) == *target;
    Some(if is_same && is_nil_if_same {
        Value::Undef
    } else {
        target.clone()
    })
}

fn change(target: &mut Value, name: &str, arguments: &[Value]) -> Option<Value> {
    match (&mut *target, name, arguments) {
        (Value::Str(text), "<<" | "concat", [Value::Str(more)]) => text.push_str(more),
        (Value::Array(array), "<<", [_]) | (Value::Array(array), "push", _) => {
            array.make_mut().extend_from_slice(arguments)
        }
        (Value::Array(array), "concat", [Value::Array(more)]) => {
            array.make_mut().extend_from_slice(more)
        }
        (Value::Array(array), "unshift", _) => {
            drop(array.make_mut().splice(..0, arguments.iter().cloned()))
        }
        (Value::Array(array), "insert", [Value::Int(index), more @ ..]) => {
            let at = position(*index, array.len() + 1).filter(|at| *at <= array.len())?;
            array.make_mut().splice(at..at, more.iter().cloned());
        }
        (Value::Array(array), "pop", []) => return Some(array.make_mut().pop().into()),
        (Value::Array(array), "shift", []) => {
            return Some(
                (!array.is_empty())
                    .then(|| array.make_mut().remove(0))
                    .into(),
            );
        }
        (Value::Array(array), "delete", [unwanted]) if is_ordinary(unwanted) => {
            return Some(
                array
                    .make_mut()
                    .extract_if(.., |element| ruby_equals(element, unwanted))
                    .last()
                    .into(),
            );
        }
        (Value::Array(array), "[]=", [Value::Int(index), value]) => {
            let at = position(*index, array.len()).filter(|at| *at <= array.len())?;
            let end = array.len().min(at + 1);
            array.make_mut().splice(at..end, [value.clone()]);
            return Some(value.clone());
        }
        (Value::Hash(hash), "[]=", [key, value]) if is_ordinary(key) => {
            hash.insert(key.clone(), value.clone());
            return Some(value.clone());
        }
        (Value::Hash(hash), "delete", [key]) => {
            return Some(hash.make_mut().shift_remove(key).into());
        }
        _ => return None,
    }
    Some(target.clone())
}
