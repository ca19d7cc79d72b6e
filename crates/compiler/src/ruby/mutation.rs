//! Ruby can change an array or hash in place, and in Puppet every variable and attribute that holds it sees that.

use bunraku_base::with_stack;
use bunraku_value::{Hash, Value};

use crate::Compiler;

fn identity(value: &Value) -> Option<usize> {
    value.as_array().map(|array| array.identity()).or_else(|| Some(value.as_hash()?.identity()))
}

/// Equal, and in the same order.
fn is_same(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && with_stack(|| old.iter().zip(new.iter()).all(|(a, b)| is_same(a, b)))
        }
        (Value::Hash(old), Value::Hash(new)) => {
            old.len() == new.len()
                && with_stack(|| old.iter().zip(new.iter()).all(|(a, b)| a.0 == b.0 && is_same(a.1, b.1)))
        }
        _ => old == new,
    }
}

/// `value` with the collection `old` replaced, if it holds that.
fn replaced(value: &Value, old: usize, new: &Value) -> Option<Value> {
    if identity(value) == Some(old) {
        return Some(new.clone());
    }
    let or_same = |part: &Value| replaced(part, old, new).unwrap_or_else(|| part.clone());
    with_stack(|| match value {
        _ if !value.any_part(&|part| identity(part) == Some(old)) => None,
        Value::Array(array) => Some(array.iter().map(or_same).collect()),
        Value::Hash(hash) => Some(hash.iter().map(|(key, part)| (key.clone(), or_same(part))).collect::<Hash>().into()),
        _ => None,
    })
}

impl Compiler {
    /// Makes every holder of the collection `old` hold `new`.
    pub(super) fn follow_mutation(&mut self, old: &Value, new: &Value) {
        let Some(target) = identity(old).filter(|_| !is_same(old, new)) else { return };
        let variables = self.scopes.values_mut();
        for value in variables.chain(self.resources.values_mut()) {
            if let Some(changed) = replaced(value, target, new) {
                *value = changed;
            }
        }
    }
}
