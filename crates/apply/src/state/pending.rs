//! Refreshes that are due, kept until they are done.
//!
//! A refresh is noted before the change that causes it, so that no failure, stop or kill comes
//! between the two. If the change then fails and has changed nothing, the note is taken back.

use std::sync::Arc;

use bunraku_base::{Level, Map, Str};
use bunraku_value::Value;

use super::Memory;
use super::journal::Journal;
use crate::Context;

/// Its name in a resource's entry of the state file.
pub(crate) const PENDING_REFRESH: &str = "pending_refresh";

#[derive(Default)]
pub(super) struct Pending {
    pub journal: Journal,
    /// For each resource, how many changes its refresh is due to. All of earlier runs count as one.
    causes: Map<Str, usize>,
    has_warned: bool,
}

/// The refreshes that one resource's change would make due.
#[derive(Default)]
pub(crate) struct Promise {
    /// The names of the subscribers. Many resources share each list.
    subscribers: Vec<Arc<[Str]>>,
    is_made: bool,
}

impl Promise {
    pub fn new(subscribers: Vec<Arc<[Str]>>) -> Self {
        Self {
            subscribers,
            is_made: false,
        }
    }

    fn keys(&self) -> impl Iterator<Item = &Str> {
        self.subscribers.iter().flat_map(|keys| keys.iter())
    }

    /// To be called before each change. Only the first call does anything.
    pub fn make(&mut self, memory: &Memory, cx: &Context) {
        if self.is_made || self.subscribers.is_empty() {
            return;
        }
        self.is_made = true;
        let mut pending = memory.pending.lock();
        let mut new = Vec::new();
        for key in self.keys() {
            let earlier = || usize::from(memory.is_refresh_due(key));
            let causes = pending.causes.entry(key.clone()).or_insert_with(earlier);
            if *causes == 0 {
                new.push(key.clone());
            }
            *causes += 1;
        }
        pending.note(&new, true, memory, cx);
    }

    /// For a resource that has changed nothing after all.
    pub fn withdraw(self, memory: &Memory, cx: &Context) {
        if !self.is_made {
            return;
        }
        let mut pending = memory.pending.lock();
        let mut void = Vec::new();
        for key in self.keys() {
            if let Some(causes) = pending.causes.get_mut(key) {
                *causes = causes.saturating_sub(1);
                if *causes == 0 {
                    void.push(key.clone());
                }
            }
        }
        pending.note(&void, false, memory, cx);
    }
}

impl Pending {
    pub fn new(journal: Journal) -> Self {
        Self {
            journal,
            ..Self::default()
        }
    }

    /// A failure is no reason to stop: the run may be the one that makes room on the disk.
    fn note(&mut self, keys: &[Str], is_due: bool, memory: &Memory, cx: &Context) {
        for key in keys {
            memory.set_refresh_due(key, is_due);
        }
        if let Err(problem) = self.journal.add(keys, is_due)
            && !self.has_warned
        {
            self.has_warned = true;
            let problem = problem.context("if this run is killed, a refresh may be lost");
            cx.report(Level::Warning, problem);
        }
    }
}

impl Memory {
    pub fn is_refresh_due(&self, key: &str) -> bool {
        self.state().recall(key, PENDING_REFRESH).is_some()
    }

    pub(super) fn set_refresh_due(&self, key: &Str, is_due: bool) {
        let value = if is_due { true.into() } else { Value::Undef };
        self.state().record(key, PENDING_REFRESH.into(), value);
    }

    /// The resource was refreshed, or no longer needs to be.
    pub fn settle_refresh(&self, key: &Str, cx: &Context) {
        if self.is_refresh_due(key) {
            let mut pending = self.pending.lock();
            pending.causes.remove(key);
            pending.note(std::slice::from_ref(key), false, self, cx);
        }
    }
}
