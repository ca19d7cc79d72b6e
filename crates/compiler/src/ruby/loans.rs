//! Ruby can change a value in place, and in Puppet every variable and attribute that holds it sees
//! that. Our values never change, so each one is only lent to Ruby: when Ruby reports a change to
//! an array or hash, the new value replaces the old one wherever that is held.
//!
//! A string has no identity, so only the variable that it came from is known to hold it. Any other
//! use of its old text is an error.

use bunraku_base::{Map, Result, Set, with_stack};
use bunraku_syntax::ast::{Call, ExprKind};
use bunraku_value::Value;

use crate::Compiler;
use crate::scope::StaleText;

/// What Ruby has changed in place.
#[derive(Default)]
pub(crate) struct Changes {
    /// In the order in which they were made.
    replacements: Vec<Replacement>,
    /// The old and the new text of the strings that the running call has changed.
    pub strings: Vec<(Value, Value)>,
}

impl Changes {
    /// A mark for [`Changes::catch_up`].
    pub fn count(&self) -> usize {
        self.replacements.len()
    }

    /// For values that were evaluated since `mark`, and that no variable or attribute holds yet.
    pub fn catch_up<'v>(&mut self, mark: usize, values: impl Iterator<Item = &'v mut Value>) {
        if mark == self.count() {
            return;
        }
        // Every lookup comes here, and most find a value that can hold no array or hash.
        let may_hold = |value: &&mut Value| value.identity().is_some() || value.is_sensitive();
        let mut values = Vec::from_iter(values.filter(may_hold));
        if values.is_empty() {
            return;
        }
        for replacement in &mut self.replacements[mark..] {
            replacement.apply(values.iter_mut().map(|value| &mut **value));
        }
    }
}

/// Old and new values, by the identity of the old, which no other can get while it is held here.
struct Replacement(Map<usize, (Value, Value)>);

impl Replacement {
    fn apply<'v>(&mut self, values: impl Iterator<Item = &'v mut Value>) {
        let mut searched = Set::default();
        // None changes before all are searched, since a new one could get a searched one's identity.
        let changed =
            values.filter_map(|value| Some((self.replaced(value, &mut searched)?, value)));
        for (new, value) in changed.collect::<Vec<_>>() {
            *value = new;
        }
    }

    /// Nothing if it holds no old value. What does is made anew only once, so that its holders
    /// still share it.
    fn replaced(&mut self, old: &Value, searched: &mut Set<usize>) -> Option<Value> {
        if let Value::Sensitive(hidden) = old {
            return self.replaced(hidden, searched).map(Value::sensitive);
        }
        let identity = old.identity()?;
        if let Some((_, new)) = self.0.get(&identity) {
            return Some(new.clone());
        }
        if !old.is_unshared() && !searched.insert(identity) {
            return None;
        }
        let mut changed = Vec::new();
        let mut search = |(place, part)| {
            changed.extend(self.replaced(part, searched).map(|new| (place, new)));
        };
        with_stack(|| match old {
            Value::Hash(hash) => hash.values().enumerate().for_each(&mut search),
            array => array.as_slice().iter().enumerate().for_each(&mut search),
        });
        if changed.is_empty() {
            return None;
        }
        let mut new = old.clone();
        for (place, part) in changed {
            match &mut new {
                Value::Hash(hash) => hash.make_mut()[place] = part,
                Value::Array(array) => array.make_mut()[place] = part,
                _ => {}
            }
        }
        self.0.insert(identity, (old.clone(), new.clone()));
        Some(new)
    }
}

impl Compiler {
    /// Puts each new array or hash in the place of its old one, in every variable and attribute.
    pub(crate) fn replace_everywhere(&mut self, changes: &[(Value, Value)]) {
        // One that had no old value is held here too, so that it counts as shared when it is lent.
        let by_identity = |(old, new): &(Value, Value)| {
            let identity = old.identity().or(new.identity())?;
            Some((identity, (old.clone(), new.clone())))
        };
        let mut replacement = Replacement(changes.iter().filter_map(by_identity).collect());
        replacement.apply(self.scopes.values_mut().chain(self.resources.values_mut()));
        self.ruby.changes.replacements.push(replacement);
    }

    /// After a call in which Ruby has changed strings in place.
    pub(crate) fn follow_changed_strings(
        &mut self,
        call: &Call,
        arguments: &[Value],
    ) -> Result<()> {
        let changes = std::mem::take(&mut self.ruby.changes.strings);
        for (old, new) in &changes {
            let given = call.arguments.iter().zip(arguments);
            let sources = Vec::from_iter(given.filter(|(_, value)| *value == old));
            if let [(source, _)] = sources[..]
                && let ExprKind::Variable(name) = &source.kind
                && self.scopes.variable(name).as_ref() == Some(old)
            {
                self.scopes
                    .replace_variable(name, new.clone(), &mut self.resources);
            }
        }
        for (text, _) in changes {
            let stale = StaleText {
                text,
                changer: call.name.clone(),
                place: self.cursor.at(call.focus),
            };
            self.check_no_attribute_holds(&stale)?;
            self.scopes.stale.add(stale);
        }
        Ok(())
    }

    fn check_no_attribute_holds(&self, stale: &StaleText) -> Result<()> {
        for resource in self.resources.ids().map(|id| &self.resources[id]) {
            let mut attributes = resource.parameters.iter();
            if let Some(holder) = attributes.find(|attribute| stale.is_in(&attribute.value)) {
                let name = format_args!("'{}' of {}", holder.name, resource.reference);
                let error = stale.error(name);
                return Err(error.related(holder.location.clone(), "it is set here"));
            }
        }
        Ok(())
    }
}
