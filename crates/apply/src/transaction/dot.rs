//! The graphs of a run, for Graphviz.

use std::path::Path;

use bunraku_base::{Result, Set};
use bunraku_system::write_private;

use super::Transaction;
use super::graph::Role;
use super::relations::Relations;

impl Transaction<'_> {
    pub(super) fn write_graphs(
        &self,
        directory: &Path,
        relations: &Relations,
        cycles: &[Vec<usize>],
    ) -> Result<()> {
        let resources: Vec<String> = self
            .shared
            .resources
            .all()
            .iter()
            .map(|one| one.reference.to_string())
            .collect();
        let vertices = self.graph.vertices.iter().map(|vertex| match vertex.role {
            Role::Resource => resources[vertex.resource].clone(),
            Role::Start => format!("Start of {}", resources[vertex.resource]),
            Role::End => format!("End of {}", resources[vertex.resource]),
        });
        let vertices: Vec<String> = vertices.collect();
        let expanded = self.graph.vertices.iter().enumerate();
        let expanded = expanded.flat_map(|(index, vertex)| {
            vertex
                .successors
                .iter()
                .map(move |(next, _)| (index, *next))
        });
        let write =
            |name: &str, text: String| write_private(&directory.join(name), text.as_bytes(), 0o640);
        write(
            "resources.dot",
            dot("Resources", &resources, self.containment.clone(), true),
        )?;
        write(
            "relationships.dot",
            dot(
                "Relationships",
                &resources,
                relations.edges.keys().copied().collect(),
                true,
            ),
        )?;
        write(
            "expanded_relationships.dot",
            dot(
                "Expanded_relationships",
                &vertices,
                expanded.collect(),
                true,
            ),
        )?;
        if !cycles.is_empty() {
            let edges = cycles.iter().flat_map(|cycle| {
                cycle
                    .iter()
                    .copied()
                    .zip(cycle.iter().copied().cycle().skip(1))
            });
            write(
                "cycles.dot",
                dot("Resource_Cycles", &vertices, edges.collect(), false),
            )?;
        }
        Ok(())
    }
}

fn dot(
    title: &str,
    names: &[String],
    mut edges: Vec<(usize, usize)>,
    shows_loners: bool,
) -> String {
    let quoted = |index: usize| {
        format!(
            "\"{}\"",
            names[index].replace('\\', "\\\\").replace('"', "\\\"")
        )
    };
    let mut seen = Set::default();
    edges.retain(|edge| seen.insert(*edge));
    let loners = (0..names.len())
        .filter(|_| shows_loners)
        .map(|index| format!("    {}\n", quoted(index)));
    let arrows = edges
        .into_iter()
        .map(|(from, to)| format!("    {} -> {}\n", quoted(from), quoted(to)));
    format!(
        "digraph {title} {{\n    label = \"{title}\"\n    node [fontsize = 8]\n{}}}\n",
        loners.chain(arrows).collect::<String>()
    )
}
