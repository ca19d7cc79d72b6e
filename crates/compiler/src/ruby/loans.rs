//! Ruby can change an array or hash in place, and in Puppet every variable and attribute that
//! holds it sees that. Our values never change, so each one is only lent to Ruby: when Ruby reports
//! a change, the new value replaces the old one wherever that is held. A string has no identity,
//! so only the variable that it came from is known to hold it.

use bunraku_base::{Location, Map, error, with_stack};
use bunraku_ruby::protocol::Loan;
use bunraku_syntax::ast::{Call, ExprKind};
use bunraku_value::Value;

use crate::Compiler;

/// The arrays and hashes that the running requests may change.
#[derive(Default)]
pub(crate) struct Loans {
    /// By their identity, which no other collection can get while they are held here.
    lent: Map<usize, Value>,
    /// How many requests are running, one inside the other.
    depth: usize,
    /// The old and the new text of the strings that the running call has changed.
    pub changed_strings: Vec<(Value, Value)>,
}

impl Loans {
    pub fn lend(&mut self, value: Value) -> Loan {
        let number = identity(&value);
        if let Some(number) = number {
            self.lent.insert(number, value.clone());
        }
        Loan { number, value }
    }

    pub fn begin_request(&mut self) {
        self.depth += 1;
    }

    /// All loans end with the outermost request.
    pub fn end_request(&mut self) {
        self.depth -= 1;
        if self.depth == 0 {
            self.lent.clear();
        }
    }
}

/// What tells an array or hash from an equal one. Other values have none.
pub(crate) fn identity(value: &Value) -> Option<usize> {
    match value {
        Value::Array(array) => Some(array.identity()),
        Value::Hash(hash) => Some(hash.identity()),
        _ => None,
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
        Value::Hash(hash) => {
            let entries = hash.iter().map(|(key, part)| (key.clone(), or_same(part)));
            Some(Value::Hash(entries.collect()))
        }
        _ => None,
    })
}

impl Compiler {
    /// Puts `new` in the place of the collection `old`, in every variable and attribute.
    pub(crate) fn replace_everywhere(&mut self, old: &Value, new: &Value) {
        let Some(target) = identity(old) else { return };
        for value in self.scopes.values_mut().chain(self.resources.values_mut()) {
            if let Some(changed) = replaced(value, target, new) {
                *value = changed;
            }
        }
    }

    /// After a call in which Ruby has changed strings in place.
    pub(crate) fn follow_changed_strings(&mut self, call: &Call, arguments: &[Value]) {
        for (old, new) in std::mem::take(&mut self.ruby.loans.changed_strings) {
            let given = call.arguments.iter().zip(arguments);
            let sources = Vec::from_iter(given.filter(|(_, value)| **value == old));
            if let [(source, _)] = sources[..]
                && let ExprKind::Variable(name) = &source.kind
                && self.scopes.variable(name).as_ref() == Some(&old)
            {
                self.scopes.replace_variable(name, new, &mut self.resources);
            }
            self.warn_of_other_holders(
                &old,
                &format!("{}()", call.name),
                Some(self.cursor.at(call.focus)),
            );
        }
    }

    /// After `changer` has changed a string in place whose text was `old`.
    pub(super) fn warn_of_other_holders(
        &mut self,
        old: &Value,
        changer: &str,
        place: Option<Location>,
    ) {
        let mut values = self.scopes.values_mut().chain(self.resources.values_mut());
        let is_still_held = values.any(|value| value.any_part(&|part| part == old));
        drop(values);
        if is_still_held {
            let warning = error!(
                "{changer} changed a string in place. A variable or attribute with the same text \
                 keeps it here, and may change in Puppet"
            );
            let warning = warning.hint("have the Ruby change a copy, which 'dup' makes");
            let key = format!(
                "string {changer} {:?}",
                place.as_ref().map(|place| (place.file(), place.line()))
            );
            self.messages.warn_once(&key, warning.at(place));
        }
    }

    /// Makes every holder of a lent collection hold `new`, which is lent in turn. Gives its number.
    pub(super) fn follow_mutation(&mut self, number: usize, new: &Value) -> Option<usize> {
        if let Some(old) = self.ruby.loans.lent.get(&number).cloned() {
            self.replace_everywhere(&old, new);
        }
        self.ruby.loans.lend(new.clone()).number
    }
}
