//! The results of earlier calls, which compiles on any thread share.

use bunraku_base::{Map, Set, Str};
use bunraku_value::Value;
use parking_lot::Mutex;

use super::Reading;
use super::fingerprint::{Fingerprint, fingerprint, fresh_copy, joined};

/// Roughly the most memory that the results take.
const BYTE_LIMIT: usize = 48 << 20;
const BYTES_OF_AN_ENTRY: usize = 200;

/// What a call did next, given its arguments and the answers to its questions so far.
#[derive(Clone)]
pub(super) enum Step {
    Ask(Reading),
    Give(Value),
}

/// Give the same one to each environment whose compiles are to share results.
pub struct CallResults {
    /// Those whose calls may be shared.
    pub(super) functions: Set<Str>,
    byte_limit: usize,
    table: Mutex<Table>,
}

/// When `young` has half the limit, it takes the place of `old`. What is used moves back to
/// `young`.
#[derive(Default)]
struct Table {
    young: Map<Fingerprint, (Step, usize)>,
    old: Map<Fingerprint, (Step, usize)>,
    young_bytes: usize,
}

impl CallResults {
    pub fn new(functions: Set<Str>) -> Self {
        Self {
            functions,
            byte_limit: BYTE_LIMIT,
            table: Mutex::default(),
        }
    }

    pub(super) fn step(&self, key: &Fingerprint) -> Option<Step> {
        let mut table = self.table.lock();
        if let Some((step, _)) = table.young.get(key) {
            return Some(step.clone());
        }
        let (step, size) = table.old.remove(key)?;
        self.insert(&mut table, *key, step.clone(), size);
        Some(step)
    }

    /// Keeps a call that has run, from `key` on.
    pub(super) fn record(
        &self,
        mut key: Fingerprint,
        steps: Vec<(Reading, Fingerprint)>,
        result: &Value,
    ) {
        let Some((_, result_size)) = fingerprint(std::slice::from_ref(result)) else {
            return;
        };
        for (reading, answer) in steps {
            let Some((_, size)) = fingerprint(&reading.contents) else {
                return;
            };
            self.keep_first(key, Step::Ask(reading), size);
            key = joined(&key, &answer);
        }
        self.keep_first(key, Step::Give(fresh_copy(result)), result_size);
    }

    /// If another compile was quicker, its step stays.
    fn keep_first(&self, key: Fingerprint, step: Step, size: usize) {
        let mut table = self.table.lock();
        if !table.young.contains_key(&key) {
            self.insert(&mut table, key, step, size);
        }
    }

    fn insert(&self, table: &mut Table, key: Fingerprint, step: Step, size: usize) {
        let bytes = size + BYTES_OF_AN_ENTRY;
        if bytes > self.byte_limit / 2 {
            return;
        }
        if table.young_bytes + bytes > self.byte_limit / 2 {
            table.old = std::mem::take(&mut table.young);
            table.young_bytes = 0;
        }
        table.young_bytes += bytes;
        table.young.insert(key, (step, size));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_stays_and_the_rest_is_forgotten() {
        let results = CallResults {
            byte_limit: 20 * BYTES_OF_AN_ENTRY,
            ..CallResults::new(Set::default())
        };
        let step = Step::Give(Value::Undef);
        for number in 0..200 {
            results.keep_first([number; 32], step.clone(), 0);
            assert!(results.step(&[0; 32]).is_some());
        }
        results.keep_first([255; 32], step, 20 * BYTES_OF_AN_ENTRY);
        assert_eq!(
            (0..=255)
                .filter(|&number| results.table.lock().old.contains_key(&[number; 32]))
                .count(),
            9
        );
        assert!(results.table.lock().young.len() <= 10);
        assert!(results.step(&[1; 32]).is_none() && results.step(&[255; 32]).is_none());
    }
}
