//! What was made of files, kept for as long as they stay the same.

use std::sync::Arc;

use bunraku_base::{Map, Str};
use parking_lot::RwLock;

use super::Watch;

/// Facts go into paths, so without these limits a node could fill a server's memory.
const ENTRY_LIMIT: usize = 500_000;
const KEY_LIMIT: usize = 4096;

/// Results by key, shared between threads. Each has a [`Watch`] of its own.
pub struct Kept<T> {
    model: Watch,
    entries: RwLock<Map<Str, (Arc<Watch>, T)>>,
}

impl<T: Clone> Kept<T> {
    /// If `model` is off, nothing is ever made again.
    pub fn new(model: &Watch) -> Self {
        Self {
            model: model.blank(),
            entries: RwLock::default(),
        }
    }

    /// What was made for `key`, if its files are as they were.
    pub fn known(&self, key: &str) -> Option<T> {
        let (watch, value) = self.entries.read().get(key).cloned()?;
        watch.holds().then_some(value)
    }

    /// `make` must read its files through the watch that it is given.
    pub fn get(&self, key: &str, make: impl FnOnce(&Arc<Watch>) -> T) -> T {
        if let Some(known) = self.known(key) {
            return known;
        }
        let watch = Arc::new(self.model.blank());
        let value = make(&watch);
        let mut entries = self.entries.write();
        if entries.len() >= ENTRY_LIMIT {
            entries.clear();
        }
        if key.len() <= KEY_LIMIT {
            entries.insert(key.into(), (watch, value.clone()));
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_kept_unless_its_key_is_huge_or_its_watch_fails() {
        let kept = Kept::new(&Watch::new(Default::default()));
        assert_eq!(kept.get("a", |_| 1), 1);
        assert_eq!(kept.get("a", |_| 2), 1);
        let huge = "x".repeat(KEY_LIMIT + 1);
        assert_eq!(kept.get(&huge, |_| 3), 3);
        assert_eq!(kept.get(&huge, |_| 4), 4);
        kept.get("b", |watch| {
            watch.spoil();
            5
        });
        assert_eq!(kept.get("b", |_| 6), 6);
    }
}
