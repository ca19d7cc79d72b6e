//! Finds dependency cycles, and words the error that refuses a catalog with one.

use bunraku_base::{Diagnostic, Set};
use bunraku_catalog::Report;
use bunraku_catalog::report::{Event, EventStatus, ResourceStatus};

use super::Transaction;
use super::graph::Graph;

/// How far the depth-first search has come with a vertex.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    OnPath,
    Left,
}

/// A vertex on the search's path. The path is a list, since a recursion could overflow the stack.
struct Visit {
    vertex: usize,
    next_edge: usize,
}

impl Graph {
    /// Cycles that share no vertex, each in the order of its edges. At least one, if there is any.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let mut marks = vec![Mark::New; self.vertices.len()];
        let mut cycles = Vec::new();
        let mut reported = Set::default();
        let mut path = Vec::new();
        for root in 0..self.vertices.len() {
            if marks[root] == Mark::New {
                path.push(Visit {
                    vertex: root,
                    next_edge: 0,
                });
            }
            while let Some(visit) = path.last_mut() {
                marks[visit.vertex] = Mark::OnPath;
                let Some(edge) = self.vertices[visit.vertex].successors.get(visit.next_edge) else {
                    marks[visit.vertex] = Mark::Left;
                    path.pop();
                    continue;
                };
                visit.next_edge += 1;
                match marks[edge.to] {
                    Mark::New => path.push(Visit {
                        vertex: edge.to,
                        next_edge: 0,
                    }),
                    Mark::OnPath => {
                        let on_path = path.iter().map(|visit| visit.vertex);
                        let cycle: Vec<usize> = on_path.skip_while(|on| *on != edge.to).collect();
                        if !cycle.iter().any(|vertex| reported.contains(vertex)) {
                            reported.extend(cycle.iter().copied());
                            cycles.push(cycle);
                        }
                    }
                    Mark::Left => {}
                }
            }
        }
        cycles
    }
}

impl Transaction<'_> {
    /// Reports each resource on a cycle as failed, and returns the error that ends the run.
    pub(super) fn refuse_cycles(&self, cycles: &[Vec<usize>], report: &mut Report) -> Diagnostic {
        const MESSAGE: &str = "it is part of a dependency cycle";
        let declarations = self.shared.resources.all();
        let resource_of = |vertex: &usize| self.graph.vertices[*vertex].resource;
        let mut lines = Vec::new();
        for cycle in cycles {
            let mut members: Vec<usize> = cycle.iter().map(resource_of).collect();
            // The start and the end of an empty container follow each other.
            members.dedup();
            for &index in &members {
                if self.entries[index].instance.is_some() {
                    let events = vec![Event::new("resource_error", EventStatus::Failure, MESSAGE)];
                    report.add_resource(Some(ResourceStatus {
                        failed: true,
                        events,
                        ..self.status(index)
                    }));
                }
            }
            let round = members.iter().chain(members.first());
            let names: Vec<String> = round
                .map(|index| declarations[*index].reference.to_string())
                .collect();
            lines.push(names.join(" -> "));
        }
        let mut members = cycles.iter().flatten().map(resource_of);
        let location = members.find_map(|index| declarations[index].location());
        let message = format!(
            "resources wait for each other in a dependency cycle, so nothing was applied:\n{}",
            lines.join("\n")
        );
        Diagnostic::new(message)
            .at(location)
            .hint("remove one of these relationships; --graph draws them in cycles.dot")
    }
}
