//! Methods that change their receiver.
//!
//! Values are immutable here, so a change replaces what a variable holds. That equals Ruby's change
//! in place only while nothing else refers to the object, which a collection's count of references
//! tells.
//!
//! The collection in an `@variable` is always shared with the compile. A template that changes one
//! starts again and *borrows* it: it gets a copy of its own, which takes the original's place in
//! the compile at the end. Meanwhile it cannot look at the compile, where the original still is.

use bunraku_value::Value;
use bunraku_value::ops::ruby_equals;

use super::{Flow, Interpreter, unsure};
use crate::ast::{Call, Node, Variable};
use crate::methods::Message;
use crate::objects::is_ordinary;

const SHARED: &str = "it changes an object that something else refers to";

pub(super) fn is_mutator(name: &str) -> bool {
    name.ends_with('!')
        || matches!(
            name,
            "<<" | "[]=" | "push" | "unshift" | "concat" | "insert" | "pop" | "shift" | "delete"
        )
}

/// Where the receiver of a change is held.
struct Place {
    root: Root,
    /// The keys and indexes that lead from the root to the receiver.
    keys: Vec<Value>,
}

enum Root {
    Variable(Variable),
    /// The result of an expression, which no variable holds.
    Temporary(Value),
}

/// Whether the node is a chain such as `a << 1 << 2`, which starts at a variable.
fn is_appending(node: &Node) -> bool {
    let Node::Call(call) = node else { return false };
    match &call.receiver {
        Some(left) if call.name == "<<" => matches!(left, Node::Variable(_)) || is_appending(left),
        _ => false,
    }
}

impl Interpreter<'_> {
    /// Gives each of these instance variables a copy of its collection.
    pub(super) fn borrow(&mut self, indexes: &[usize]) -> Flow<()> {
        if !indexes.is_empty() && self.host.is_within_ruby() {
            return unsure(SHARED);
        }
        for &index in indexes {
            let original = std::mem::take(&mut self.instance_variables[index].value);
            let holds_it =
                |value: &Value| value.any_part(&|part| part.identity() == original.identity());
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

    /// Puts each copy that has changed in the place of its original.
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
        let root = match node {
            Node::Variable(variable) => Root::Variable(*variable),
            _ if let Some(variable) = self.scope_variable_in(node) => Root::Variable(variable),
            Node::Call(call)
                if let ("[]", Some(container), [key]) =
                    (call.name.as_str(), &call.receiver, &call.arguments[..]) =>
            {
                let mut place = self.place(container)?;
                place.keys.push(self.evaluate(key)?);
                return Ok(place);
            }
            // In `a << 1 << 2`, the receiver of the second is `a` again.
            _ if is_appending(node) => match (self.evaluate(node)?, leftmost(node)) {
                (Value::Array(_), Some(variable)) => Root::Variable(variable),
                (other, _) => Root::Temporary(other),
            },
            _ => Root::Temporary(self.evaluate(node)?),
        };
        Ok(Place {
            root,
            keys: Vec::new(),
        })
    }

    fn read(&mut self, place: &Place) -> Flow {
        let mut value = match &place.root {
            Root::Variable(variable) => self.slot(*variable).value.clone(),
            Root::Temporary(value) => value.clone(),
        };
        for key in &place.keys {
            value = self.send(&value, Message::new("[]", std::slice::from_ref(key)))?;
        }
        Ok(value)
    }

    /// Calls a method that changes its receiver.
    ///
    /// Each copy of the receiver is dropped as soon as it has served, since it would count as
    /// another reference.
    pub(super) fn mutate(&mut self, receiver: &Node, call: &Call) -> Flow {
        let mut place = self.place(receiver)?;
        let before = self.read(&place)?;
        if call.skips_nil && before.is_undef() {
            return Ok(before);
        }
        let identity = before.identity();
        drop(before);
        let arguments = self.evaluate_all(&call.arguments)?;
        self.line = call.line;
        let old = self.read(&place)?;
        let message = Message {
            name: &call.name,
            arguments: &arguments,
            block: call.block.as_ref(),
        };
        // The arguments may have put another object in the receiver's place.
        if identity != old.identity() {
            return unsure(SHARED);
        }
        // `Integer#<<` and `String#delete` change nothing.
        if old.as_int().is_some() || (old.is_string() && call.name == "delete") {
            return self.send(&old, message);
        }
        let replacement = match call.name.strip_suffix('!') {
            Some(name) => Some(self.send(&old, Message { name, ..message })?),
            None => None,
        };
        drop(old);
        let (root, is_private) = match &mut place.root {
            Root::Variable(variable) => {
                let slot = self.slot(*variable);
                (&mut slot.value, slot.is_private && place.keys.is_empty())
            }
            Root::Temporary(value) => (value, false),
        };
        let target = place
            .keys
            .iter()
            .try_fold(root, element)
            .filter(|target| is_private || target.is_unshared());
        let Some(target) = target else {
            if let Root::Variable(Variable::Instance(index)) = place.root
                && place.keys.is_empty()
                && identity.is_some()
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
        // A string that has been changed may now have other names too, so its value is not handed
        // on.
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

fn position(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i64 } else { index }).ok()
}

/// An element to change, if nothing else refers to its container.
fn element<'v>(container: &'v mut Value, key: &Value) -> Option<&'v mut Value> {
    if !container.is_unshared() {
        return None;
    }
    match container {
        Value::Hash(hash) => hash.make_mut().get_mut(key),
        Value::Array(array) => {
            let at = position(key.as_int()?, array.len())?;
            array.make_mut().get_mut(at)
        }
        _ => None,
    }
}

/// Does a method with `!`, given `new`, the result of the one without. Gives what it returns.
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

/// Does a method without `!`, and gives what it returns. `None` if the call is not known.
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
            array.make_mut().splice(..0, arguments.iter().cloned());
        }
        (Value::Array(array), "insert", [Value::Int(index), more @ ..]) => {
            let at = position(*index, array.len() + 1).filter(|at| *at <= array.len())?;
            array.make_mut().splice(at..at, more.iter().cloned());
        }
        (Value::Array(array), "pop", []) => return Some(array.make_mut().pop().into()),
        (Value::Array(array), "shift", []) if array.is_empty() => return Some(Value::Undef),
        (Value::Array(array), "shift", []) => return Some(array.make_mut().remove(0)),
        (Value::Array(array), "delete", [unwanted]) if is_ordinary(unwanted) => {
            let removed = array
                .make_mut()
                .extract_if(.., |element| ruby_equals(element, unwanted));
            return Some(removed.last().into());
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
