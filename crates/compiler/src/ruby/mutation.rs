//! Ruby can change an array or hash in place, and in Puppet every variable and attribute that holds it sees that.

use bunraku_base::with_stack;
use bunraku_value::{Hash, Value};

use crate::Compiler;

pub(crate) fn identity(value: &Value) -> Option<usize> {
    value
        .as_array()
        .map(|array| array.identity())
        .or_else(|| Some(value.as_hash()?.identity()))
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
        Value::Hash(hash) => Some(
            hash.iter()
                .map(|(key, part)| (key.clone(), or_same(part)))
                .collect::<Hash>()
                .into(),
        ),
        _ => None,
    })
}

impl Compiler {
    /// The value with the number by which Ruby can report that it changed it.
    pub(super) fn lend(&mut self, value: Value) -> Value {
        let number = identity(&value);
        self.ruby
            .lent
            .extend(number.map(|number| (number, value.clone())));
        vec![number.into(), value].into()
    }

    pub(crate) fn replace_everywhere(&mut self, old: &Value, new: &Value) {
        let Some(target) = identity(old) else { return };
        for value in self.scopes.values_mut().chain(self.resources.values_mut()) {
            if let Some(changed) = replaced(value, target, new) {
                *value = changed;
            }
        }
    }

    /// Makes every holder of a lent collection hold `new`. Gives the number of that.
    pub(super) fn follow_mutation(&mut self, number: &Value, new: &Value) -> Value {
        if let Some(old) = number
            .as_int()
            .and_then(|number| self.ruby.lent.get(&(number as usize)))
            .cloned()
        {
            self.replace_everywhere(&old, new);
        }
        self.lend(new.clone());
        identity(new).into()
    }
}
