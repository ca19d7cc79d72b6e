//! The dependency cycles of a catalog, found without the machine that it is for.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::path::Path;

use bunraku_base::{Map, OrderedSet, Set};
use bunraku_catalog::{Catalog, Reference, Resource};
use bunraku_value::Value;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::compare::{RELATIONSHIPS, is_container};

/// The autorequires that go by a parameter's value: the type, its parameter, and the type of the
/// resource that the value names.
const AUTOREQUIRES: [(&str, &str, &str); 15] = [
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
pub struct Cycle {
    pub members: Set<Reference>,
    /// One way round, from a resource back to it.
    pub path: Vec<Reference>,
}

/// The strings in a parameter, which may be one or an array.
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
    match path.trim_end_matches('/') {
        "" => path,
        trimmed => trimmed,
    }
}

/// The program that a line of a command starts with, if it is quoted or absolute.
fn program_of(line: &str) -> Option<&str> {
    if let Some(quoted) = line.strip_prefix('"') {
        return quoted.split('"').next();
    }
    let word = line.split(char::is_whitespace).next()?;
    word.starts_with('/').then_some(word)
}

/// The resources by their type and each name that they answer to.
struct Names<'a>(Map<(&'a str, &'a str), usize>);

impl<'a> Names<'a> {
    fn of(catalog: &'a Catalog) -> Self {
        let resources = || catalog.resources.iter().zip(0..);
        let mut names: Map<_, _> = resources()
            .map(|(each, index)| ((&*each.reference.type_name, &*each.reference.title), index))
            .collect();
        // A title wins over any other name.
        for (resource, index) in resources() {
            let type_name = resource.reference.type_name.as_str();
            for name in texts(resource, "alias").chain(texts(resource, "name")) {
                names.entry((type_name, name)).or_insert(index);
            }
            if matches!(type_name, "File" | "Concat_file") {
                names.entry(("File", path_of(resource))).or_insert(index);
            }
        }
        Self(names)
    }

    fn find(&self, type_name: &str, name: &str) -> Option<usize> {
        match self.0.get(&(type_name, name)) {
            None if type_name == "File" => self
                .0
                .get(&(type_name, name.trim_end_matches('/')))
                .copied(),
            found => found.copied(),
        }
    }

    fn referred_to(&self, text: &str) -> Option<usize> {
        let reference = Reference::parse(text)?;
        self.find(&reference.type_name, &reference.title)
    }

    /// The resources that one of Puppet's own types autorequires.
    fn autorequired(&self, resource: &Resource) -> Vec<usize> {
        let type_name = resource.reference.type_name.as_str();
        let mut found = Vec::new();
        for (owner, parameter, other) in AUTOREQUIRES {
            if owner == type_name {
                found.extend(texts(resource, parameter).filter_map(|name| self.find(other, name)));
            }
        }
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
                let programs = scripts.flat_map(str::lines).filter_map(program_of);
                found.extend(programs.filter_map(|program| self.find("File", program)));
            }
            _ => {}
        }
        found
    }
}

/// For each resource, those that it autorequires if it is of one of Puppet's own types.
pub fn autorequires(catalog: &Catalog) -> Vec<Vec<usize>> {
    let names = Names::of(catalog);
    let resources = catalog.resources.iter();
    resources.map(|each| names.autorequired(each)).collect()
}

/// The edges from relationships and autorequires, each from the earlier resource to the later.
fn orderings(catalog: &Catalog, automatic: &[(usize, usize)]) -> OrderedSet<(usize, usize)> {
    let names = Names::of(catalog);
    let mut edges = OrderedSet::default();
    for (index, resource) in catalog.resources.iter().enumerate() {
        for name in RELATIONSHIPS {
            let comes_first = matches!(name, "before" | "notify");
            for other in texts(resource, name).filter_map(|text| names.referred_to(text)) {
                edges.insert(if comes_first {
                    (index, other)
                } else {
                    (other, index)
                });
            }
        }
    }
    let built_in = catalog.resources.iter().zip(0..).flat_map(|(each, index)| {
        let required = names.autorequired(each).into_iter();
        required.map(move |earlier| (earlier, index))
    });
    for (earlier, later) in built_in.chain(automatic.iter().copied()) {
        // An autorequire gives way to an edge in the other direction.
        if earlier != later && !edges.contains(&(later, earlier)) {
            edges.insert((earlier, later));
        }
    }
    edges
}

/// `automatic` are the edges that modules' types add, as far as they are known.
pub fn find(catalog: &Catalog, automatic: &[(usize, usize)]) -> Vec<Cycle> {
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
    let ordered = orderings(catalog, automatic)
        .into_iter()
        .map(|(earlier, later)| (end(earlier), start(later)));
    let graph = DiGraph::<(), ()>::from_edges(own.chain(contained).chain(ordered));
    let reference = |vertex: &NodeIndex| catalog.resources[vertex.index() / 2].reference.clone();
    let components = petgraph::algo::kosaraju_scc(&graph);
    let cycle = |component: Vec<NodeIndex>| {
        let mut path: Vec<_> = way_round(&graph, &component)
            .iter()
            .map(reference)
            .collect();
        path.dedup();
        // A resource that requires itself is shown as `A -> A`.
        if path.len() == 1 {
            path.push(path[0].clone());
        }
        Cycle {
            members: component.iter().map(reference).collect(),
            path,
        }
    };
    components
        .into_iter()
        .filter(|component| component.len() > 1)
        .map(cycle)
        .collect()
}

/// The shortest way from the first vertex of a strongly connected component back to it.
fn way_round(graph: &DiGraph<(), ()>, component: &[NodeIndex]) -> Vec<NodeIndex> {
    let Some(&origin) = component.iter().min() else {
        return Vec::new();
    };
    let inside: Set<_> = component.iter().copied().collect();
    let mut came_from = Map::default();
    let mut queue = VecDeque::from([origin]);
    while let Some(vertex) = queue.pop_front() {
        for next in graph.neighbors(vertex).filter(|next| inside.contains(next)) {
            if let Entry::Vacant(unseen) = came_from.entry(next) {
                unseen.insert(vertex);
                queue.push_back(next);
            }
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
