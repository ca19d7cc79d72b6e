//! Sets of borrowed values, so that taking one list from another is not quadratic.

use std::hash::{Hash, Hasher};

use bunraku_base::Set;

use crate::Value;
use crate::ops::ruby_equals;
use crate::value::Numbers;

/// Its members are told apart as a hash's keys are: `1` is not `1.0`.
pub type ValueSet<'v> = Set<&'v Value>;

/// Its members are told apart by Ruby's `==`: `1` is `1.0`.
pub struct LooseSet<'v>(Set<Loose<'v>>);

impl<'v> LooseSet<'v> {
    pub fn new(members: &'v [Value]) -> Self {
        Self(members.iter().map(Loose).collect())
    }

    pub fn contains(&self, value: &Value) -> bool {
        self.0.contains(&Loose(value))
    }
}

struct Loose<'v>(&'v Value);

impl PartialEq for Loose<'_> {
    fn eq(&self, other: &Self) -> bool {
        ruby_equals(self.0, other.0)
    }
}

impl Eq for Loose<'_> {}

impl Hash for Loose<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash_with(Numbers::ByValue, state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash;

    #[test]
    fn only_the_loose_set_takes_a_float_for_an_integer() {
        let members = [hash! { "a" => 1, "b" => 2 }.into()];
        let wanted = hash! { "b" => 2.0, "a" => 1 }.into();
        assert!(LooseSet::new(&members).contains(&wanted));
        assert!(!ValueSet::from_iter(&members).contains(&wanted));
    }

    #[test]
    fn values_of_one_shape_do_not_share_a_hash() {
        let shapes: [fn(i64) -> Value; 3] = [
            |n| hash! { "port" => n }.into(),
            |n| Value::sensitive(n.into()),
            |n| crate::Object::deferred("f", vec![n.into()]).into(),
        ];
        for shape in shapes {
            let hashed = |n| {
                let mut state = std::hash::DefaultHasher::new();
                shape(n).hash(&mut state);
                state.finish()
            };
            assert_eq!((0..100).map(hashed).collect::<Set<_>>().len(), 100);
        }
    }
}
