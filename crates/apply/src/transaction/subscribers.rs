//! Whom a resource's change would refresh, so that this can be noted before the change is made.

use std::sync::Arc;

use bunraku_base::{Level, Str, error};
use bunraku_value::Value;

use super::Transaction;
use super::graph::Role;
use crate::Refreshes;
use crate::state::{PENDING_REFRESH, Promise};

impl Transaction<'_> {
    fn refreshes(&self, index: usize) -> Refreshes {
        let instance = self.entries[index].instance.as_ref();
        instance.map_or(Refreshes::Never, |one| one.refreshes())
    }

    /// The resources that would act on a refresh sent to `vertex`.
    fn receivers(&self, vertex: usize) -> Vec<usize> {
        let mut found = self.graph.subscribers(vertex);
        found.retain(|&index| {
            let is_held_back = self.shared.resources.all()[index]
                .is_set("noop")
                .unwrap_or(false);
            self.refreshes(index) != Refreshes::Never && !is_held_back
        });
        found
    }

    fn receiver_keys(&mut self, vertex: usize) -> Arc<[Str]> {
        if let Some(known) = self.receivers.get(&vertex) {
            return known.clone();
        }
        let keys: Arc<[Str]> = self
            .receivers(vertex)
            .into_iter()
            .map(|index| self.key(index))
            .collect();
        self.receivers.insert(vertex, keys.clone());
        keys
    }

    /// What a change of the resource at `vertex` would make due.
    pub(super) fn promise(&mut self, vertex: usize) -> Promise {
        if let Some(made) = self.batch_promises.remove(&vertex) {
            return made;
        }
        let mut subscribers = Vec::new();
        if !self.shared.options.keep_pending_refresh {
            return Promise::new(subscribers);
        }
        for position in 0..self.graph.vertices[vertex].successors.len() {
            let edge = self.graph.vertices[vertex].successors[position];
            if !edge.refreshes {
                continue;
            }
            let keys = self.receiver_keys(edge.to);
            if !keys.is_empty() {
                subscribers.push(keys);
            }
        }
        if self.refreshes(self.graph.vertices[vertex].resource) == Refreshes::AlsoItself {
            subscribers.push(self.receiver_keys(vertex));
        }
        Promise::new(subscribers)
    }

    /// The members of a batch are changed before their own turns.
    pub(super) fn promise_for_batch(&mut self) {
        let members: Vec<usize> = self.in_batch.keys().copied().collect();
        for vertex in members {
            let mut promise = self.promise(vertex);
            promise.make(&self.shared.memory, &self.shared.context(None));
            self.batch_promises.insert(vertex, promise);
        }
    }

    /// For those that the batch has left out after all.
    pub(super) fn withdraw_for_batch(&mut self) {
        let left_out = self
            .batch_promises
            .extract_if(|vertex, _| !self.in_batch.contains_key(vertex));
        for (_, promise) in left_out {
            promise.withdraw(&self.shared.memory, &self.shared.context(None));
        }
    }

    /// A state file may hold a refresh for either end of a container. It becomes one for each
    /// resource that it would reach.
    pub(super) fn hand_down_pending_refreshes(&mut self) {
        let memory = self.shared.memory.clone();
        if !self.shared.options.keep_pending_refresh || !memory.state().has_values() {
            return;
        }
        for vertex in 0..self.graph.vertices.len() {
            let attribute = match self.graph.vertices[vertex].role {
                Role::Start => PENDING_REFRESH,
                Role::End => "pending_notify",
                Role::Resource => continue,
            };
            let key = self.key(self.graph.vertices[vertex].resource);
            if memory.state().recall(&key, attribute).is_some() {
                let mut promise = Promise::new(vec![self.receiver_keys(vertex)]);
                promise.make(&memory, &self.shared.context(None));
                memory.state().record(&key, attribute.into(), Value::Undef);
            }
        }
    }

    /// Without `keep_pending_refresh`, warns each resource that a refresh sent to `vertex` would
    /// have reached.
    pub(super) fn warn_of_lost_refresh(&self, vertex: usize) {
        if self.shared.options.keep_pending_refresh || self.shared.options.noop {
            return;
        }
        for index in self.receivers(vertex) {
            let warning = error!(
                "a refresh was due and is lost; keep_pending_refresh would keep it for the next run"
            );
            self.shared.context(index).report(Level::Warning, warning);
        }
    }
}
