//! Finds a batch: the resources that would be applied next anyway, and whose changes one command
//! can make along with those of the current resource.

use bunraku_base::Str;

use super::Transaction;
use crate::Offer;

/// Keeps the command line short.
const SIZE_LIMIT: usize = 500;

impl Transaction<'_> {
    /// The names for [`crate::Batching::change_together`], or none if the resource is on its own.
    pub(super) fn batch(&mut self, vertex: usize) -> Vec<Str> {
        let Self {
            graph,
            entries,
            shared,
            ..
        } = self;
        let mut offer = |index: usize| {
            let cx = shared.context(index);
            let declaration = &shared.resources.all()[index];
            let instance = entries[index].instance.as_mut();
            let Some(batching) = instance.and_then(|one| one.batching()) else {
                return Offer::Alone;
            };
            let offer = batching.offer(&cx);
            // Whether these change anything is decided only at their turn.
            let is_undecided = cx.is_noop()
                || !declaration.is_complete()
                || declaration.has("schedule")
                || declaration.has("audit");
            if is_undecided || matches!(offer, Offer::Alone) {
                Offer::Alone
            } else if shared.is_excluded_by_tags(index) {
                Offer::Idle
            } else {
                offer
            }
        };
        let Offer::Joins { group, name } = offer(graph.vertices[vertex].resource) else {
            return Vec::new();
        };
        let mut names = vec![name];
        let mut members = Vec::new();
        graph.look_ahead(vertex, &mut |vertex, index| match offer(index) {
            Offer::Joins {
                group: its_group,
                name,
            } if its_group == group && names.len() < SIZE_LIMIT => {
                names.push(name.clone());
                members.push((vertex, name));
                true
            }
            offer => matches!(offer, Offer::Idle),
        });
        self.in_batch.extend(members);
        if names.len() > 1 { names } else { Vec::new() }
    }
}
