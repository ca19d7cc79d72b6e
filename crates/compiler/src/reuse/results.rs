//! The results of earlier calls, which compiles on any thread share.

use std::sync::OnceLock;

use bunraku_base::{Map, Set, Str};
use bunraku_value::Value;
use parking_lot::Mutex;

use super::Copies;
use super::fingerprint::Fingerprint;
use crate::Environment;

/// Roughly the most memory that the results take.
const BYTE_LIMIT: usize = 48 << 20;
const BYTES_OF_AN_ENTRY: usize = 200;
/// A function that has given the same result twice for this many inputs needs no second run for further ones.
const CONFIRMATIONS_FOR_TRUST: usize = 8;

/// Which functions may be given an earlier result.
pub enum Purity {
    /// Those that someone has vouched for.
    Named(Set<Str>),
    /// `generate`, and Ruby that shows no sign of state and has given the same result twice.
    Observed,
}

/// What a call did next, given its arguments and the answers to its questions so far.
#[derive(Clone)]
pub(super) enum Step {
    Ask(super::Reading),
    Give {
        result: Value,
        print: Fingerprint,
        is_confirmed: bool,
    },
}

pub struct CallResults {
    pub(super) purity: Purity,
    pub(super) copies: OnceLock<Copies>,
    byte_limit: usize,
    table: Mutex<Table>,
}

/// When `young` has half the limit, it takes the place of `old`. What is used moves back to `young`.
#[derive(Default)]
struct Table {
    young: Map<Fingerprint, (Step, usize)>,
    old: Map<Fingerprint, (Step, usize)>,
    young_bytes: usize,
    /// For each function, how often a second run has agreed with the first. Nothing once one has not.
    confirmations: Map<Str, Option<usize>>,
}

impl CallResults {
    pub fn new(purity: Purity) -> Self {
        Self {
            purity,
            copies: OnceLock::new(),
            byte_limit: BYTE_LIMIT,
            table: Mutex::default(),
        }
    }

    /// Lets Ruby's results pass between two versions of a site, before either has compiled anything.
    pub fn share_between(&self, environments: [&Environment; 2]) {
        if let Some(copies) = Copies::of(environments) {
            self.copies.get_or_init(|| copies);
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

    /// Gives the step that is kept, which is the earlier one if there is any and `replaces` is off.
    pub(super) fn keep(&self, key: Fingerprint, step: Step, size: usize, replaces: bool) -> Step {
        let mut table = self.table.lock();
        if let Some((earlier, _)) = table.young.get(&key).filter(|_| !replaces) {
            return earlier.clone();
        }
        self.insert(&mut table, key, step.clone(), size);
        step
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

    /// Whether one run of the function is enough. Nothing if its results are not to be shared at all.
    pub(super) fn trust_in(&self, function: &str) -> Option<bool> {
        match self.purity {
            Purity::Named(_) => Some(true),
            Purity::Observed => Some(
                (*self
                    .table
                    .lock()
                    .confirmations
                    .get(function)
                    .unwrap_or(&Some(0)))?
                    >= CONFIRMATIONS_FOR_TRUST,
            ),
        }
    }

    pub(super) fn note_second_run(&self, function: &Str, agrees: bool) {
        let mut table = self.table.lock();
        let count = table
            .confirmations
            .entry(function.clone())
            .or_insert(Some(0));
        *count = count.filter(|_| agrees).map(|count| count + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_stays_and_the_rest_is_forgotten() {
        let results = CallResults {
            byte_limit: 20 * BYTES_OF_AN_ENTRY,
            ..CallResults::new(Purity::Observed)
        };
        let step = Step::Give {
            result: Value::Undef,
            print: [0; 32],
            is_confirmed: true,
        };
        for number in 0..200 {
            results.keep([number; 32], step.clone(), 0, false);
            assert!(results.step(&[0; 32]).is_some());
        }
        results.keep([255; 32], step, 20 * BYTES_OF_AN_ENTRY, false);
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
