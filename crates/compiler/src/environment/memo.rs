//! A table that threads fill as they go.

use std::borrow::Borrow;
use std::hash::Hash;

use bunraku_base::Map;
use parking_lot::RwLock;

/// An entry stays as it is unless it is replaced, so all compiles see the same.
pub(crate) struct Memo<K, V>(RwLock<Map<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.read().get(key).cloned()
    }

    /// Gives the entry, which is another thread's if that one was first.
    pub fn keep(&self, key: K, value: V) -> V {
        self.0.write().entry(key).or_insert(value).clone()
    }

    pub fn len(&self) -> usize {
        self.0.read().len()
    }

    pub fn clear(&self) {
        self.0.write().clear();
    }

    pub fn replace(&self, key: K, value: V) {
        self.0.write().insert(key, value);
    }

    /// No lock is held while `make` runs, so it may use the table.
    pub fn get_or<Q: Hash + Eq + ?Sized>(&self, key: &Q, make: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q> + for<'q> From<&'q Q>,
    {
        self.get(key)
            .unwrap_or_else(|| self.keep(key.into(), make()))
    }
}
