//! The dependency cycles of a catalog, found without the machine that it is for.

use std::collections::VecDeque;
use std::path::Path;

use bunraku_base::{Map, OrderedSet, Set};
use bunraku_catalog::{Catalog, Reference, Resource};
use bunraku_value::Value;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::compare::{RELATIONSHIPS, is_container};

/// For a type, the parameters whose values name resources of another type that it waits for.
const AUTOMATIC: [(&str, &str, &str); 15] = [
    ("Concat_file", "group", "Group"),
    ("Concat_file", "owner", "User"),
    ("Cron", "user", "User"),
    ("Exec", "cwd", "File"),
    ("Exec", "user", "User"),
    ("File", "group", "Group"),
    ("File", "owner", "User"),
    ("File", "target", "File"),
    ("File_line", "path", "File"),
    ("Package", "adminfile", "File"),
    ("Package", "responsefile", "File"),
    ("Package", "source", "File"),
    ("Ssh_authorized_key", "user", "User"),
    ("User", "gid", "Group"),
    ("User", "groups", "Group"),
];

/// Resources that all wait for each other.
pub(crate) struct Cycle {
    pub members: Set<Reference>,
    /// One way round, from a resource back to it.
    pub path: Vec<Reference>,
}

fn texts<'a>(resource: &'a Resource, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    resource
        .parameters
        .get(name)
        .into_iter()
        .flat_map(Value::as_slice)
        .filter_map(Value::as_str)
}

fn path_of(resource: &Resource) -> &str {
    let path = texts(resource, "path")
        .next()
        .unwrap_or(&resource.reference.title);
    Some(path.trim_end_matches('/'))
        .filter(|path| !path.is_empty())
        .unwrap_or(path)
}

/// The resources by their type and each name that they answer to.
struct Names<'a>(Map<(&'a str, &'a str), usize>);

impl<'a> Names<'a> {
    fn of(catalog: &'a Catalog) -> Self {
        let resources = || catalog.resources.iter().zip(0..);
        let mut names: Map<_, _> = resources()
            .map(|(each, index)| ((&*each.reference.type_name, &*each.reference.title), index))
            .collect();
        for (resource, index) in resources() {
            let type_name = resource.reference.type_name.as_str();
            let path =
                matches!(type_name, "File" | "Concat_file").then(|| ("File", path_of(resource)));
            let others = texts(resource, "alias")
                .chain(texts(resource, "name"))
                .map(|name| (type_name, name));
            others
                .chain(path)
                .for_each(|key| _ = names.entry(key).or_insert(index));
        }
        Self(names)
    }

    fn find(&self, type_name: &str, name: &str) -> Option<usize> {
        let without_slash = || {
            self.0
                .get(&(type_name, name.trim_end_matches('/')))
                .filter(|_| type_name == "File")
        };
        self.0
            .get(&(type_name, name))
            .or_else(without_slash)
            .copied()
    }

    fn referred_to(&self, text: &str) -> Option<usize> {
        let reference = Reference::parse(text)?;
        self.find(&reference.type_name, &reference.title)
    }

    /// What Puppet's own types wait for without being told.
    fn automatic(&self, resource: &Resource) -> Vec<usize> {
        let type_name = resource.reference.type_name.as_str();
        let rules = AUTOMATIC.iter().filter(|(owner, ..)| *owner == type_name);
        let named = rules.flat_map(|(_, parameter, other)| {
            texts(resource, parameter).map(|name| self.find(other, name))
        });
        let mut found: Vec<_> = named.flatten().collect();
        match type_name {
            "File" | "Concat_file" => {
                let mut folders = Path::new(path_of(resource))
                    .ancestors()
                    .skip(1)
                    .filter_map(Path::to_str);
                found.extend(folders.find_map(|folder| self.find("File", folder)));
            }
            "Exec" => {
                let command = texts(resource, "command")
                    .next()
                    .unwrap_or(&resource.reference.title);
                let scripts = [command]
                    .into_iter()
                    .chain(texts(resource, "onlyif"))
                    .chain(texts(resource, "unless"));
                let programs =
                    scripts
                        .flat_map(str::lines)
                        .filter_map(|line| match line.strip_prefix('"') {
                            Some(quoted) => quoted.split('"').next(),
                            None => line
                                .split(char::is_whitespace)
                                .next()
                                .filter(|word| word.starts_with('/')),
                        });
                found.extend(programs.filter_map(|program| self.find("File", program)));
            }
            _ => {}
        }
        found
    }
}

/// Each earlier resource with a later one.
fn orderings(catalog: &Catalog) -> OrderedSet<(usize, usize)> {
    let names = Names::of(catalog);
    let mut edges = OrderedSet::default();
    for (index, resource) in catalog.resources.iter().enumerate() {
        for (name, is_first) in RELATIONSHIPS.into_iter().zip([true, true, false, false]) {
            let others = texts(resource, name).filter_map(|text| names.referred_to(text));
            edges.extend(others.map(|other| {
                if is_first {
                    (index, other)
                } else {
                    (other, index)
                }
            }));
        }
    }
    for (index, resource) in catalog.resources.iter().enumerate() {
        for earlier in names.automatic(resource) {
            // An automatic edge gives way to one in the other direction.
            if earlier != index && !edges.contains(&(index, earlier)) {
                edges.insert((earlier, index));
            }
        }
    }
    edges
}

pub(crate) fn find(catalog: &Catalog) -> Vec<Cycle> {
    // Each resource has two vertices, its start and its end, between which its contents lie.
    let start = |index: usize| NodeIndex::new(2 * index);
    let end = |index: usize| NodeIndex::new(2 * index + 1);
    let own = (0..catalog.resources.len()).map(|index| (start(index), end(index)));
    let contained = catalog
        .edges
        .iter()
        .filter(|(container, _)| is_container(&catalog.resources[*container]));
    let contained = contained
        .flat_map(|&(outer, inner)| [(start(outer), start(inner)), (end(inner), end(outer))]);
    let ordered = orderings(catalog)
        .into_iter()
        .map(|(earlier, later)| (end(earlier), start(later)));
    let graph = DiGraph::<(), ()>::from_edges(own.chain(contained).chain(ordered));
    let reference = |vertex: &NodeIndex| catalog.resources[vertex.index() / 2].reference.clone();
    let knots = petgraph::algo::kosaraju_scc(&graph)
        .into_iter()
        .filter(|knot| knot.len() > 1);
    let cycle = |knot: Vec<NodeIndex>| {
        let mut path: Vec<_> = way_round(&graph, &knot).iter().map(reference).collect();
        path.dedup();
        path.extend((path.len() == 1).then(|| path[0].clone()));
        Cycle {
            members: knot.iter().map(reference).collect(),
            path,
        }
    };
    knots.map(cycle).collect()
}

/// The shortest way from the knot's first vertex back to it.
fn way_round(graph: &DiGraph<(), ()>, knot: &[NodeIndex]) -> Vec<NodeIndex> {
    let Some(&origin) = knot.iter().min() else {
        return Vec::new();
    };
    let inside: Set<_> = knot.iter().copied().collect();
    let mut came_from = Map::default();
    let mut queue = VecDeque::from([origin]);
    while let Some(vertex) = queue.pop_front() {
        for next in graph.neighbors(vertex).filter(|next| inside.contains(next)) {
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                vertex
            });
        }
    }
    let earlier = |vertex: &NodeIndex| {
        came_from
            .get(vertex)
            .copied()
            .filter(|&earlier| earlier != origin)
    };
    let mut way: Vec<_> = std::iter::successors(Some(origin), earlier)
        .chain([origin])
        .collect();
    way.reverse();
    way
}
