//! The order of a run. A container is two vertices, between which its contents lie.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bunraku_base::{Map, Set};

use super::Entry;
use super::relations::Relations;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Resource,
    Start,
    /// Of a container, or of what a resource expanded to.
    End,
}

/// Changes that ask for a refresh.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Signals {
    pub real: usize,
    pub noop: usize,
}

pub(super) struct Vertex {
    pub resource: usize,
    pub role: Role,
    /// What waits for it, and whether that is refreshed.
    pub successors: Vec<(usize, bool)>,
    pub signals: Signals,
    /// A resource that it depends on and that failed.
    pub failed_dependency: Option<usize>,
    /// It has to wait until nothing else is ready.
    pub is_postponed: bool,
    rank: Vec<usize>,
    blockers: usize,
    is_done: bool,
    /// The same two for the order in which results are told.
    untold_blockers: usize,
    is_told: bool,
}

/// Vertices, the lowest rank first.
type Queue = BinaryHeap<Reverse<(Vec<usize>, usize)>>;

#[derive(Default)]
pub(super) struct Graph {
    pub vertices: Vec<Vertex>,
    /// For each resource, where it begins.
    entrances: Vec<usize>,
    ready: Queue,
    /// What would be ready with one job, and what would have been postponed.
    to_tell: Queue,
    postponed: Vec<usize>,
}

impl Graph {
    pub fn new(entries: &[Entry], containment: &[(usize, usize)], relations: &Relations) -> Self {
        let mut graph = Self::default();
        let mut exits = Vec::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            let is_container = entry.instance.is_none();
            let entrance = graph.add(
                index,
                if is_container {
                    Role::Start
                } else {
                    Role::Resource
                },
                entry.rank.clone(),
            );
            graph.entrances.push(entrance);
            exits.push(if is_container {
                graph.add(index, Role::End, entry.rank.clone())
            } else {
                entrance
            });
        }
        for &(container, content) in containment
            .iter()
            .filter(|(container, _)| entries[*container].instance.is_none())
        {
            graph.connect(graph.entrances[container], graph.entrances[content], true);
            graph.connect(exits[content], exits[container], true);
        }
        for (index, exit) in exits.iter().enumerate() {
            let entrance = graph.entrances[index];
            if entrance != *exit && graph.vertices[entrance].successors.is_empty() {
                graph.connect(entrance, *exit, false);
            }
        }
        for (&(earlier, later), &refreshes) in &relations.edges {
            graph.connect(exits[earlier], graph.entrances[later], refreshes);
        }
        graph
    }

    fn add(&mut self, resource: usize, role: Role, rank: Vec<usize>) -> usize {
        let (successors, signals) = Default::default();
        self.vertices.push(Vertex {
            resource,
            role,
            successors,
            signals,
            failed_dependency: None,
            rank,
            blockers: 0,
            is_done: false,
            is_postponed: false,
            untold_blockers: 0,
            is_told: false,
        });
        self.vertices.len() - 1
    }

    fn connect(&mut self, earlier: usize, later: usize, refreshes: bool) {
        if !self.vertices[earlier].is_done && !self.vertices[later].is_done {
            self.vertices[earlier].successors.push((later, refreshes));
            self.vertices[later].blockers += 1;
            self.vertices[later].untold_blockers += 1;
        }
    }

    /// Puts resources that were made late between `vertex` and all that waits for it.
    /// Each child comes with the sibling that must precede it, if there is one.
    pub fn expand(
        &mut self,
        vertex: usize,
        children: &[(usize, Option<usize>)],
        entries: &[Entry],
    ) {
        for (index, entry) in entries.iter().enumerate().skip(self.entrances.len()) {
            let entrance = self.add(index, Role::Resource, entry.rank.clone());
            self.entrances.push(entrance);
        }
        let rank = [&self.vertices[vertex].rank[..], &[0, usize::MAX]].concat();
        let end = self.add(self.vertices[vertex].resource, Role::End, rank);
        let members: Set<usize> = children
            .iter()
            .map(|(child, _)| self.entrances[*child])
            .collect();
        let successors = std::mem::take(&mut self.vertices[vertex].successors);
        (
            self.vertices[vertex].successors,
            self.vertices[end].successors,
        ) = successors
            .into_iter()
            .partition(|(successor, _)| members.contains(successor));
        for &(child, sibling) in children {
            let child = self.entrances[child];
            let earlier = sibling.map_or(vertex, |sibling| self.entrances[sibling]);
            if child != vertex {
                self.connect(earlier, child, false);
                self.connect(child, end, true);
            }
        }
        self.connect(vertex, end, true);
    }

    pub fn start(&mut self, is_side_by_side: bool) {
        (0..self.vertices.len()).for_each(|vertex| self.enqueue(vertex));
        if is_side_by_side {
            self.to_tell.clone_from(&self.ready);
        }
    }

    fn ranked(&self, vertex: usize) -> Reverse<(Vec<usize>, usize)> {
        Reverse((self.vertices[vertex].rank.clone(), vertex))
    }

    pub fn enqueue(&mut self, vertex: usize) {
        if self.vertices[vertex].blockers == 0 {
            self.ready.push(self.ranked(vertex));
        }
    }

    pub fn next_ready(&mut self) -> Option<usize> {
        // An expansion may have blocked a vertex again after it was queued.
        std::iter::from_fn(|| self.ready.pop())
            .map(|Reverse((_, vertex))| vertex)
            .find(|vertex| self.vertices[*vertex].blockers == 0 && !self.vertices[*vertex].is_done)
    }

    /// Hands a vertex's changes and failure to what waits for it.
    pub fn finish(&mut self, vertex: usize, signals: Signals, failure: Option<usize>) {
        self.vertices[vertex].is_done = true;
        for edge in 0..self.vertices[vertex].successors.len() {
            let (successor, refreshes) = self.vertices[vertex].successors[edge];
            let next = &mut self.vertices[successor];
            if refreshes {
                next.signals.real += signals.real;
                next.signals.noop += signals.noop;
            }
            next.failed_dependency = next.failed_dependency.or(failure);
            next.blockers -= 1;
            self.enqueue(successor);
        }
    }

    /// The next vertex in the order of a run with one job, once it is done.
    pub fn next_to_tell(&mut self) -> Option<usize> {
        loop {
            if self.to_tell.is_empty() {
                self.to_tell = std::mem::take(&mut self.postponed)
                    .into_iter()
                    .map(|one| self.ranked(one))
                    .collect();
            }
            let Reverse((_, vertex)) = *self.to_tell.peek()?;
            let next = &mut self.vertices[vertex];
            let is_due = next.untold_blockers == 0 && !next.is_told;
            if is_due && !next.is_postponed && !next.is_done {
                return None;
            }
            self.to_tell.pop();
            if is_due && std::mem::take(&mut next.is_postponed) {
                self.postponed.push(vertex);
            } else if is_due {
                next.is_told = true;
                for (successor, _) in std::mem::take(&mut next.successors) {
                    self.vertices[successor].untold_blockers -= 1;
                    self.to_tell.extend(
                        (self.vertices[successor].untold_blockers == 0)
                            .then(|| self.ranked(successor)),
                    );
                }
                return Some(vertex);
            }
        }
    }

    /// Shows `admits` the vertex and resource of each turn that would follow that of `first`, until it refuses one.
    /// It ends before a resource that waits for one of those, or that is to be skipped.
    pub fn look_ahead(&mut self, first: usize, admits: &mut dyn FnMut(usize, usize) -> bool) {
        // For each vertex that was reached: how many blockers it has lost, and whether a resource was among them.
        let mut reached = Map::<usize, (usize, bool)>::default();
        let mut released = Queue::new();
        let mut borrowed = Vec::new();
        let mut vertex = first;
        loop {
            let is_dependent = reached
                .get(&vertex)
                .is_some_and(|(_, is_dependent)| *is_dependent);
            let Vertex {
                resource,
                role,
                successors,
                failed_dependency,
                ..
            } = &self.vertices[vertex];
            let is_resource = *role == Role::Resource;
            if failed_dependency.is_some()
                || is_resource && vertex != first && (is_dependent || !admits(vertex, *resource))
            {
                break;
            }
            for &(successor, _) in successors {
                let (lost, follows) = reached.entry(successor).or_default();
                *lost += 1;
                *follows = *follows || is_dependent || is_resource;
                released.extend(
                    (*lost == self.vertices[successor].blockers).then(|| self.ranked(successor)),
                );
            }
            let next = match released.peek() > self.ready.peek() {
                true => released.pop().map(|Reverse((_, next))| next),
                false => self.next_ready().inspect(|next| borrowed.push(*next)),
            };
            let Some(next) = next else { break };
            vertex = next;
        }
        borrowed.into_iter().for_each(|vertex| self.enqueue(vertex));
    }

    /// The resource of `vertex`, or for either end of a container, those that its changes would refresh.
    pub fn subscribers(&self, vertex: usize) -> Vec<usize> {
        let mut open = vec![vertex];
        let mut seen = Set::default();
        let mut found = Vec::new();
        while let Some(vertex) = open.pop() {
            let Vertex {
                resource,
                role,
                successors,
                ..
            } = &self.vertices[vertex];
            if *role == Role::Resource {
                found.push(*resource);
            } else {
                open.extend(
                    successors
                        .iter()
                        .filter(|(next, refreshes)| *refreshes && seen.insert(*next))
                        .map(|edge| edge.0),
                );
            }
        }
        found.sort_unstable();
        found
    }

    /// Cycles that share no vertex, each in the order of its edges. At least one, if there is any.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Mark {
            New,
            OnPath,
            Left,
        }
        let mut marks = vec![Mark::New; self.vertices.len()];
        let mut cycles = Vec::new();
        let mut reported = Set::default();
        let mut path = Vec::new();
        for root in 0..self.vertices.len() {
            path.extend((marks[root] == Mark::New).then_some((root, 0)));
            while let Some((vertex, edge)) = path.last_mut() {
                marks[*vertex] = Mark::OnPath;
                let Some(&(next, _)) = self.vertices[*vertex].successors.get(*edge) else {
                    marks[*vertex] = Mark::Left;
                    path.pop();
                    continue;
                };
                *edge += 1;
                if marks[next] == Mark::New {
                    path.push((next, 0));
                } else if marks[next] == Mark::OnPath {
                    let cycle: Vec<usize> = path
                        .iter()
                        .map(|(vertex, _)| *vertex)
                        .skip_while(|on| *on != next)
                        .collect();
                    if !cycle.iter().any(|vertex| reported.contains(vertex)) {
                        reported.extend(cycle.iter().copied());
                        cycles.push(cycle);
                    }
                }
            }
        }
        cycles
    }
}
