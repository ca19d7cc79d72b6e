//! A copy of the graph before the first resource's turn, which plugins may ask for.

use bunraku_base::{Result, bail};
use bunraku_value::Value;

use super::graph::{Edge, Graph, Role};

/// `None` until the graph is built.
#[derive(Default)]
pub(crate) struct PlannedGraph(Option<Vec<PlannedVertex>>);

struct PlannedVertex {
    resource: usize,
    role: Role,
    successors: Vec<Edge>,
}

impl PlannedGraph {
    pub(super) fn of(graph: &Graph) -> Self {
        let vertices = graph.vertices.iter();
        let copies = vertices.map(|vertex| PlannedVertex {
            resource: vertex.resource,
            role: vertex.role,
            successors: vertex.successors.clone(),
        });
        Self(Some(copies.collect()))
    }

    /// For each vertex: the index of its resource, which end of a container it is, and each
    /// successor with whether it is refreshed.
    pub fn for_plugin(&self) -> Result<Value> {
        let Some(vertices) = &self.0 else {
            bail!(
                "catalog.relationship_graph exists only once the order is known, as in eval_generate"
            );
        };
        let number = |index: usize| Value::Int(index as i64);
        let edge = |edge: &Edge| Value::from(vec![number(edge.to), edge.refreshes.into()]);
        let described = vertices.iter().map(|vertex| {
            let side = match vertex.role {
                Role::Resource => Value::Undef,
                Role::Start => "Start".into(),
                Role::End => "End".into(),
            };
            let successors = vertex.successors.iter().map(edge).collect();
            Value::from(vec![number(vertex.resource), side, successors])
        });
        Ok(described.collect())
    }
}
