//! The attributes of one resource in a catalog.

use bunraku_base::{OrderedMap, Str};
use bunraku_value::Value;

/// Values by name, in the order in which they were set, and equal in any order.
///
/// A resource has few, and most are only ever written out, so a list is quicker than a table.
#[derive(Clone, Debug, Default)]
pub struct Parameters(Vec<(Str, Value)>);

impl Parameters {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(known, _)| known == name)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.place_of(name).map(|place| &self.0[place].1)
    }

    /// A name that is set already keeps its place.
    pub fn insert(&mut self, name: Str, value: Value) {
        match self.place_of(&name) {
            Some(place) => self.0[place].1 = value,
            None => self.push_new(name, value),
        }
    }

    /// Adds one whose name is known to be new.
    pub fn push_new(&mut self, name: Str, value: Value) {
        self.0.push((name, value));
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(&Str, &Value) -> bool) {
        self.0.retain(|(name, value)| is_kept(name, value));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Str, &mut Value)> {
        self.0.iter_mut().map(|(name, value)| (&*name, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Str> {
        self.0.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|(_, value)| value)
    }
}

impl PartialEq for Parameters {
    fn eq(&self, other: &Self) -> bool {
        let is_in_other = |(name, value): (&Str, _)| other.get(name) == Some(value);
        self.0 == other.0 || (self.0.len() == other.0.len() && self.iter().all(is_in_other))
    }
}

impl From<OrderedMap<Str, Value>> for Parameters {
    fn from(table: OrderedMap<Str, Value>) -> Self {
        Self(table.into_iter().collect())
    }
}

impl From<Parameters> for OrderedMap<Str, Value> {
    fn from(parameters: Parameters) -> Self {
        parameters.0.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(entries: &[(&str, i64)]) -> Parameters {
        let mut parameters = Parameters::default();
        for &(name, number) in entries {
            parameters.insert(name.into(), Value::Int(number));
        }
        parameters
    }

    #[test]
    fn a_name_stands_once_and_order_does_not_count_for_equality() {
        let twice = set(&[("a", 1), ("b", 2), ("a", 3)]);
        assert_eq!(Vec::from_iter(twice.keys()), ["a", "b"]);
        assert_eq!(twice, set(&[("b", 2), ("a", 3)]));
        assert_ne!(twice, set(&[("b", 2), ("a", 1)]));
        assert_ne!(twice, set(&[("b", 2), ("a", 3), ("c", 4)]));
    }
}
