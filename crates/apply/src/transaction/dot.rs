//! The graphs of a run, for Graphviz: the files that `--graph` writes.

use std::path::Path;

use bunraku_base::{Result, Set};
use bunraku_system::write_private;

use super::Transaction;
use super::graph::Role;
use super::relations::Relations;

/// One drawing. Edges are pairs of indexes into `names`.
struct Drawing<'a> {
    title: &'a str,
    names: &'a [String],
    edges: Vec<(usize, usize)>,
    /// Whether names without an edge are drawn too.
    shows_all: bool,
}

impl Drawing<'_> {
    fn quoted(&self, index: usize) -> String {
        let escaped = self.names[index].replace('\\', "\\\\").replace('"', "\\\"");
        format!("\"{escaped}\"")
    }

    fn write(&self, path: &Path) -> Result<()> {
        let title = self.title;
        let mut text = format!("digraph {title} {{\n    label = \"{title}\"\n");
        text += "    node [fontsize = 8]\n";
        if self.shows_all {
            for index in 0..self.names.len() {
                text += &format!("    {}\n", self.quoted(index));
            }
        }
        let mut drawn = Set::default();
        for &(from, to) in &self.edges {
            if drawn.insert((from, to)) {
                text += &format!("    {} -> {}\n", self.quoted(from), self.quoted(to));
            }
        }
        text += "}\n";
        write_private(path, text.as_bytes(), 0o640)
    }
}

impl Transaction<'_> {
    pub(super) fn write_graphs(
        &self,
        directory: &Path,
        relations: &Relations,
        cycles: &[Vec<usize>],
    ) -> Result<()> {
        let declarations = self.shared.resources.all().iter();
        let resources: Vec<String> = declarations.map(|one| one.reference.to_string()).collect();
        let containment = Drawing {
            title: "Resources",
            names: &resources,
            edges: self.containment.clone(),
            shows_all: true,
        };
        containment.write(&directory.join("resources.dot"))?;

        let relationships = Drawing {
            title: "Relationships",
            edges: relations.edges.keys().copied().collect(),
            ..containment
        };
        relationships.write(&directory.join("relationships.dot"))?;

        let mut vertices = Vec::new();
        let mut edges = Vec::new();
        for (index, vertex) in self.graph.vertices.iter().enumerate() {
            let resource = &resources[vertex.resource];
            vertices.push(match vertex.role {
                Role::Resource => resource.clone(),
                Role::Start => format!("Start of {resource}"),
                Role::End => format!("End of {resource}"),
            });
            edges.extend(vertex.successors.iter().map(|edge| (index, edge.to)));
        }
        let expanded = Drawing {
            title: "Expanded_relationships",
            names: &vertices,
            edges,
            shows_all: true,
        };
        expanded.write(&directory.join("expanded_relationships.dot"))?;

        if cycles.is_empty() {
            return Ok(());
        }
        let mut edges = Vec::new();
        for cycle in cycles {
            let following = cycle.iter().cycle().skip(1);
            edges.extend(cycle.iter().copied().zip(following.copied()));
        }
        let cycles = Drawing {
            title: "Resource_Cycles",
            names: &vertices,
            edges,
            shows_all: false,
        };
        cycles.write(&directory.join("cycles.dot"))
    }
}
