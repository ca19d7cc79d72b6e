//! The order of a run: which vertices are ready, and what each hands to those that wait for it.
//!
//! A resource is one vertex. A container (a class, a stage, a defined type) is two, its start and
//! its end, and its contents lie between them. Of the vertices that are ready, the one with the
//! lowest rank goes first, which gives manifest order.
//!
//! With several jobs, resources finish in any order, but their results must be told in the order of
//! a run with one job. So the graph is walked a second time, behind the first: see
//! [`Graph::next_to_tell`].

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bunraku_base::{Map, Set};

use super::Entry;
use super::relations::Relations;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Resource,
    /// The start of a container.
    Start,
    /// The end of a container, or of the resources that one `eval_generate` made.
    End,
}

/// How many changes ask for a refresh.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RefreshEvents {
    pub real: usize,
    /// Changes that were only announced, which lead to a refresh that is only announced.
    pub noop: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The vertex that waits.
    pub to: usize,
    /// Whether changes travel along it: `notify` and `subscribe`, and in and out of containers.
    pub refreshes: bool,
}

pub(super) struct Vertex {
    pub resource: usize,
    pub role: Role,
    pub successors: Vec<Edge>,
    /// What it has received so far.
    pub events: RefreshEvents,
    /// A resource that it depends on and that failed.
    pub failed_dependency: Option<usize>,
    /// Its provider was unsuitable, so it has to wait until nothing else is ready.
    pub is_postponed: bool,
    rank: Vec<usize>,
    /// How many vertices it still waits for.
    blockers: usize,
    is_done: bool,
    /// How many of the vertices that it waits for have not had their results told.
    untold_blockers: usize,
    is_told: bool,
}

/// A resource that `eval_generate` made.
pub(super) struct Child {
    pub resource: usize,
    /// Another child that must come first, such as the folder that a file is in.
    pub after: Option<usize>,
}

/// A vertex after its rank, so that a heap yields the lowest rank first.
type Ranked = Reverse<(Vec<usize>, usize)>;

#[derive(Default)]
pub(super) struct Graph {
    pub vertices: Vec<Vertex>,
    /// For each resource its vertex, and for each container its start.
    entrances: Vec<usize>,
    ready: BinaryHeap<Ranked>,
    /// What would be ready in a run with one job.
    to_tell: BinaryHeap<Ranked>,
    /// What a run with one job would have postponed.
    postponed: Vec<usize>,
}

/// What [`Graph::look_ahead`] knows of a vertex that it has reached.
#[derive(Clone, Copy, Default)]
struct Reached {
    /// How many of its blockers the look ahead has passed.
    passed_blockers: usize,
    /// Whether it depends on a resource that the look ahead has passed.
    is_dependent: bool,
}

impl Graph {
    pub fn new(entries: &[Entry], containment: &[(usize, usize)], relations: &Relations) -> Self {
        let is_container = |index: usize| entries[index].instance.is_none();
        let mut graph = Self::default();
        // For each resource its vertex, and for each container its end.
        let mut exits = Vec::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            if is_container(index) {
                let start = graph.add(index, Role::Start, entry.rank.clone());
                let end = graph.add(index, Role::End, entry.rank.clone());
                graph.entrances.push(start);
                exits.push(end);
            } else {
                let vertex = graph.add(index, Role::Resource, entry.rank.clone());
                graph.entrances.push(vertex);
                exits.push(vertex);
            }
        }
        for &(container, content) in containment {
            if is_container(container) {
                graph.connect(graph.entrances[container], graph.entrances[content], true);
                graph.connect(exits[content], exits[container], true);
            }
        }
        // An empty container still passes on order and failure, but no refresh.
        for (index, &exit) in exits.iter().enumerate() {
            let entrance = graph.entrances[index];
            if entrance != exit && graph.vertices[entrance].successors.is_empty() {
                graph.connect(entrance, exit, false);
            }
        }
        for (&(earlier, later), &refreshes) in &relations.edges {
            graph.connect(exits[earlier], graph.entrances[later], refreshes);
        }
        graph
    }

    fn add(&mut self, resource: usize, role: Role, rank: Vec<usize>) -> usize {
        self.vertices.push(Vertex {
            resource,
            role,
            successors: Vec::new(),
            events: RefreshEvents::default(),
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
            self.vertices[earlier].successors.push(Edge {
                to: later,
                refreshes,
            });
            self.vertices[later].blockers += 1;
            self.vertices[later].untold_blockers += 1;
        }
    }

    /// Puts what `eval_generate` made between `vertex` and all that waits for it.
    pub fn insert_children(&mut self, vertex: usize, children: &[Child], entries: &[Entry]) {
        for (index, entry) in entries.iter().enumerate().skip(self.entrances.len()) {
            let entrance = self.add(index, Role::Resource, entry.rank.clone());
            self.entrances.push(entrance);
        }
        // The end ranks after every child.
        let rank = [&self.vertices[vertex].rank[..], &[0, usize::MAX]].concat();
        let end = self.add(self.vertices[vertex].resource, Role::End, rank);

        // A child may be a declared resource that already waits for `vertex`. Its edge stays, as
        // moving it to the end would make a cycle.
        let members: Set<usize> = children
            .iter()
            .map(|child| self.entrances[child.resource])
            .collect();
        for edge in std::mem::take(&mut self.vertices[vertex].successors) {
            let source = if members.contains(&edge.to) {
                vertex
            } else {
                end
            };
            self.vertices[source].successors.push(edge);
        }
        for child in children {
            let later = self.entrances[child.resource];
            let earlier = child
                .after
                .map_or(vertex, |sibling| self.entrances[sibling]);
            if later != vertex {
                self.connect(earlier, later, false);
                self.connect(later, end, true);
            }
        }
        self.connect(vertex, end, true);
    }

    /// Queues the vertices that wait for nothing.
    pub fn start(&mut self, is_side_by_side: bool) {
        for vertex in 0..self.vertices.len() {
            self.enqueue(vertex);
        }
        if is_side_by_side {
            self.to_tell.clone_from(&self.ready);
        }
    }

    fn ranked(&self, vertex: usize) -> Ranked {
        Reverse((self.vertices[vertex].rank.clone(), vertex))
    }

    /// Queues a vertex, unless it still waits for another.
    pub fn enqueue(&mut self, vertex: usize) {
        if self.vertices[vertex].blockers == 0 {
            self.ready.push(self.ranked(vertex));
        }
    }

    pub fn next_ready(&mut self) -> Option<usize> {
        while let Some(Reverse((_, vertex))) = self.ready.pop() {
            // `insert_children` may have blocked a vertex again after it was queued.
            if self.vertices[vertex].blockers == 0 && !self.vertices[vertex].is_done {
                return Some(vertex);
            }
        }
        None
    }

    /// Hands a vertex's changes, and the resource that failed if any did, to what waits for it.
    pub fn finish(&mut self, vertex: usize, events: RefreshEvents, failure: Option<usize>) {
        self.vertices[vertex].is_done = true;
        for position in 0..self.vertices[vertex].successors.len() {
            let edge = self.vertices[vertex].successors[position];
            let next = &mut self.vertices[edge.to];
            if edge.refreshes {
                next.events.real += events.real;
                next.events.noop += events.noop;
            }
            next.failed_dependency = next.failed_dependency.or(failure);
            next.blockers -= 1;
            self.enqueue(edge.to);
        }
    }

    /// The next vertex in the order of a run with one job. `None` while that one is not done.
    pub fn next_to_tell(&mut self) -> Option<usize> {
        loop {
            if self.to_tell.is_empty() {
                for vertex in std::mem::take(&mut self.postponed) {
                    self.to_tell.push(self.ranked(vertex));
                }
            }
            let Reverse((_, vertex)) = *self.to_tell.peek()?;
            let next = &mut self.vertices[vertex];
            let is_due = next.untold_blockers == 0 && !next.is_told;
            if is_due && !next.is_postponed && !next.is_done {
                return None;
            }
            self.to_tell.pop();
            if !is_due {
                continue;
            }
            if next.is_postponed {
                next.is_postponed = false;
                self.postponed.push(vertex);
                continue;
            }
            next.is_told = true;
            for edge in std::mem::take(&mut next.successors) {
                self.vertices[edge.to].untold_blockers -= 1;
                if self.vertices[edge.to].untold_blockers == 0 {
                    self.to_tell.push(self.ranked(edge.to));
                }
            }
            return Some(vertex);
        }
    }

    /// Plays the run forward from `first` without changing it, to find the members of a batch.
    ///
    /// `admits` gets the vertex and the resource of each turn that would follow, until it refuses
    /// one. The look also ends before a resource that is to be skipped, or that depends on one
    /// already passed, since that one might yet fail.
    pub fn look_ahead(&mut self, first: usize, admits: &mut dyn FnMut(usize, usize) -> bool) {
        let mut reached = Map::<usize, Reached>::default();
        // What would become ready on the way.
        let mut released = BinaryHeap::new();
        // What was taken from the real queue, and must go back.
        let mut borrowed = Vec::new();
        let mut current = first;
        loop {
            let vertex = &self.vertices[current];
            let is_resource = vertex.role == Role::Resource;
            let is_dependent = reached.get(&current).is_some_and(|it| it.is_dependent);
            if vertex.failed_dependency.is_some() {
                break;
            }
            if is_resource
                && current != first
                && (is_dependent || !admits(current, vertex.resource))
            {
                break;
            }
            for edge in &vertex.successors {
                let successor = reached.entry(edge.to).or_default();
                successor.passed_blockers += 1;
                successor.is_dependent |= is_dependent || is_resource;
                if successor.passed_blockers == self.vertices[edge.to].blockers {
                    released.push(self.ranked(edge.to));
                }
            }
            if released.peek() > self.ready.peek()
                && let Some(Reverse((_, next))) = released.pop()
            {
                current = next;
            } else if let Some(next) = self.next_ready() {
                borrowed.push(next);
                current = next;
            } else {
                break;
            }
        }
        for vertex in borrowed {
            self.enqueue(vertex);
        }
    }

    /// The resources that a refresh sent to `vertex` would reach: its own, or for either end of a
    /// container, those that the container passes it to.
    pub fn subscribers(&self, vertex: usize) -> Vec<usize> {
        let mut open = vec![vertex];
        let mut seen = Set::default();
        let mut found = Vec::new();
        while let Some(vertex) = open.pop() {
            let vertex = &self.vertices[vertex];
            if vertex.role == Role::Resource {
                found.push(vertex.resource);
                continue;
            }
            for edge in &vertex.successors {
                if edge.refreshes && seen.insert(edge.to) {
                    open.push(edge.to);
                }
            }
        }
        found.sort_unstable();
        found
    }
}
