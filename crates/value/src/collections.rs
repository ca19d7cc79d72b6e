//! Arrays and hashes, which are shared until one owner changes them.
//!
//! A clone has the same identity as its original. That is visible: `to_yaml` writes an anchor and
//! an alias for a collection that appears twice.

use std::hash::Hasher;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bunraku_base::{OrderedMap, with_stack};

use crate::{Value, size};

/// What the clones of a collection share.
#[derive(Debug, Default)]
struct Shared<T> {
    contents: T,
    /// Its count of parts, or zero until that is asked for.
    parts: AtomicUsize,
}

impl<T> Shared<T> {
    fn new(contents: T) -> Self {
        Self {
            contents,
            parts: AtomicUsize::new(0),
        }
    }

    fn contents_mut(&mut self) -> &mut T {
        *self.parts.get_mut() = 0;
        &mut self.contents
    }

    fn count_parts<'v>(&self, elements: impl Iterator<Item = &'v Value>) -> usize {
        let mut count = self.parts.load(Ordering::Relaxed);
        if count == 0 {
            count = with_stack(|| elements.map(size::parts).fold(1, usize::saturating_add));
            self.parts.store(count, Ordering::Relaxed);
        }
        count
    }
}

impl<T: Clone> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self::new(self.contents.clone())
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.contents == other.contents
    }
}

impl<T: Eq> Eq for Shared<T> {}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Array(Arc<Shared<Vec<Value>>>);

impl Array {
    /// The elements, copied first if another value shares them.
    pub fn make_mut(&mut self) -> &mut Vec<Value> {
        Arc::make_mut(&mut self.0).contents_mut()
    }

    /// Itself and all that it holds at any depth, with a shared part counted each time.
    pub(crate) fn parts(&self) -> usize {
        self.0.count_parts(self.iter())
    }

    pub fn into_vec(mut self) -> Vec<Value> {
        std::mem::take(self.make_mut())
    }

    /// Whether no other value refers to this very collection.
    pub fn is_unshared(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// The same for an array and its clones, for as long as one of them lives.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }
}

impl Deref for Array {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0.contents
    }
}

impl From<Vec<Value>> for Array {
    fn from(elements: Vec<Value>) -> Self {
        Self(Arc::new(Shared::new(elements)))
    }
}

impl<T: Into<Value>> FromIterator<T> for Array {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        elements
            .into_iter()
            .map(Into::into)
            .collect::<Vec<_>>()
            .into()
    }
}

/// Ordered by insertion; equal whatever the order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hash(Arc<Shared<OrderedMap<Value, Value>>>);

impl Hash {
    pub fn get_str(&self, key: &str) -> Option<&Value> {
        self.get(&StrKey(key))
    }

    /// Each entry as `[key, value]`.
    pub fn pairs(&self) -> Array {
        self.iter()
            .map(|(key, value)| vec![key.clone(), value.clone()])
            .collect()
    }

    pub fn insert(&mut self, key: impl Into<Value>, value: impl Into<Value>) -> Option<Value> {
        self.make_mut().insert(key.into(), value.into())
    }

    /// The entries, copied first if another value shares them.
    pub fn make_mut(&mut self) -> &mut OrderedMap<Value, Value> {
        Arc::make_mut(&mut self.0).contents_mut()
    }

    /// As [`Array::parts`].
    pub(crate) fn parts(&self) -> usize {
        self.0.count_parts(self.iter().flat_map(<[_; 2]>::from))
    }

    pub fn into_map(mut self) -> OrderedMap<Value, Value> {
        std::mem::take(self.make_mut())
    }

    /// Whether no other value refers to this very collection.
    pub fn is_unshared(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// The same for a hash and its clones, for as long as one of them lives.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }
}

impl Deref for Hash {
    type Target = OrderedMap<Value, Value>;

    fn deref(&self) -> &Self::Target {
        &self.0.contents
    }
}

impl From<OrderedMap<Value, Value>> for Hash {
    fn from(entries: OrderedMap<Value, Value>) -> Self {
        Self(Arc::new(Shared::new(entries)))
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Hash {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        entries
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect::<OrderedMap<_, _>>()
            .into()
    }
}

// Dropping a deeply nested collection recurses. The last owner therefore empties it on a stack that
// can grow, before the ordinary drop would.
macro_rules! drop_with_stack {
    ($($collection:ty),*) => {$(
        impl Drop for $collection {
            fn drop(&mut self) {
                if Arc::strong_count(&self.0) == 1
                    && let Some(shared) = Arc::get_mut(&mut self.0)
                {
                    with_stack(|| shared.contents.clear());
                }
            }
        }
    )*};
}

drop_with_stack!(Array, Hash);

/// Makes a [`Hash`]: `hash! { "name" => name, "port" => 80 }`.
#[macro_export]
macro_rules! hash {
    ($($key:expr => $value:expr),* $(,)?) => {
        <$crate::Hash as ::std::iter::FromIterator<($crate::Value, $crate::Value)>>::from_iter([
            $(($crate::Value::from($key), $crate::Value::from($value))),*
        ])
    };
}

/// Looks up a string key without making a [`Value`] of it.
struct StrKey<'a>(&'a str);

impl std::hash::Hash for StrKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl indexmap::Equivalent<Value> for StrKey<'_> {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self.0)
    }
}

#[cfg(test)]
mod tests {
    use crate::Value;

    #[test]
    fn keys_are_exact_and_order_does_not_count_for_equality() {
        let hash = hash! { "a" => 1, 1 => "one" };
        assert_eq!(hash.get_str("a"), Some(&Value::Int(1)));
        assert_eq!(hash.get_str("A"), None);
        assert_eq!(hash.get(&Value::Float(1.0)), None);
        assert_eq!(hash, hash! { 1 => "one", "a" => 1 });
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let deep = || {
            (0..50_000).fold(Value::Undef, |inner, _| {
                vec![hash! { "k" => inner }.into()].into()
            })
        };
        let a = deep();
        let b = deep();
        assert!(a == b && crate::ops::equals(&a, &b));
        assert_eq!(a.to_string().len(), 50_000 * "[{k => }]".len());
    }

    #[test]
    fn a_value_is_three_words() {
        assert_eq!(size_of::<Value>(), 24);
    }
}
