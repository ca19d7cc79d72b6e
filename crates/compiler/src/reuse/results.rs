//! The results of earlier calls, which compiles on any thread share.

use std::sync::OnceLock;

use bunraku_base::{Map, Str};
use bunraku_value::Value;
use parking_lot::Mutex;

use super::fingerprint::{Fingerprint, fingerprint, fresh_copy, joined};
use super::{Copies, Purity, Reading};
use crate::Environment;

/// Roughly the most memory that the results take.
const BYTE_LIMIT: usize = 48 << 20;
const BYTES_OF_AN_ENTRY: usize = 200;
/// A function that has given the same result twice for this many inputs needs no second run for
/// further ones.
const CONFIRMATIONS_FOR_TRUST: usize = 8;

/// What a call did next, given its arguments and the answers to its questions so far.
#[derive(Clone)]
pub(super) enum Step {
    Ask(Reading),
    Give {
        result: Value,
        /// That of `result`.
        print: Fingerprint,
        /// A second run has given the same.
        is_confirmed: bool,
    },
}

/// Give the same one to each environment whose compiles are to share results.
pub struct CallResults {
    pub(super) purity: Purity,
    pub(super) copies: OnceLock<Copies>,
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
    /// For each function, how often a second run has agreed with the first. Nothing once one has
    /// not.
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

    /// Lets Ruby's results pass between two versions of a site, before either has compiled
    /// anything.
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

    /// Gives the step that is kept, which is the earlier one if there is any.
    pub(super) fn keep_first(&self, key: Fingerprint, step: Step, size: usize) -> Step {
        let mut table = self.table.lock();
        if let Some((earlier, _)) = table.young.get(&key) {
            return earlier.clone();
        }
        self.insert(&mut table, key, step.clone(), size);
        step
    }

    /// Keeps a call that has run, from `key` on, and holds it against an earlier run with the same
    /// input.
    pub(super) fn record(
        &self,
        function: &Str,
        mut key: Fingerprint,
        steps: Vec<(Reading, Fingerprint)>,
        result: &Value,
    ) {
        let Some((print, size)) = fingerprint(std::slice::from_ref(result), None) else {
            return;
        };
        let mut agrees = true;
        for (reading, answer) in steps {
            let Some((_, size)) = fingerprint(&reading.contents, None) else {
                return;
            };
            let kept = self.keep_first(key, Step::Ask(reading.clone()), size);
            agrees &= matches!(kept, Step::Ask(earlier) if earlier == reading);
            key = joined(&key, &answer);
        }
        let earlier = self.step(&key);
        if let Some(step) = &earlier {
            agrees &= matches!(step, Step::Give { print: same, .. } if *same == print);
        }
        if agrees {
            let step = Step::Give {
                result: fresh_copy(result),
                print,
                is_confirmed: earlier.is_some(),
            };
            self.insert(&mut self.table.lock(), key, step, size);
        }
        let is_second_run = matches!(
            earlier,
            Some(Step::Give {
                is_confirmed: false,
                ..
            })
        );
        if is_second_run || !agrees {
            self.note_second_run(function, agrees);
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

    /// Whether one run of the function is enough. Nothing if its results are not to be shared at
    /// all.
    pub(super) fn trust_in(&self, function: &str) -> Option<bool> {
        match self.purity {
            Purity::Named(_) => Some(true),
            Purity::Observed => match self.table.lock().confirmations.get(function) {
                Some(count) => count.map(|count| count >= CONFIRMATIONS_FOR_TRUST),
                None => Some(false),
            },
        }
    }

    fn note_second_run(&self, function: &Str, agrees: bool) {
        let mut table = self.table.lock();
        let count = table
            .confirmations
            .entry(function.clone())
            .or_insert(Some(0));
        *count = if agrees {
            count.map(|count| count + 1)
        } else {
            None
        };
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
