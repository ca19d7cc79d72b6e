//! Whether one resource comes before another, or notifies it, by rspec-puppet's rules.
//!
//! Those are not the agent's. A chain counts only if all its links are of one metaparameter, and a
//! relationship of a container counts for all that it holds.

use bunraku_base::{Set, Str};
use bunraku_catalog::{Catalog, Reference};
use bunraku_ruby::protocol::FromRuby;
use bunraku_value::Value;

use crate::questions::field;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Relation {
    Before,
    Notify,
    Require,
    Subscribe,
}

const METAPARAMETERS: [(&str, Relation); 4] = [
    ("before", Relation::Before),
    ("notify", Relation::Notify),
    ("require", Relation::Require),
    ("subscribe", Relation::Subscribe),
];

/// An `autorequire`, or its like, of a Ruby type.
pub(crate) struct Automatic {
    resource: usize,
    relation: Relation,
    other: Reference,
}

impl FromRuby for Automatic {
    fn from_ruby(fields: &Value) -> Option<Self> {
        let name: Str = field(fields, "relation")?;
        let (_, relation) = METAPARAMETERS.into_iter().find(|(own, _)| name == *own)?;
        let type_name: Str = field(fields, "type")?;
        let title: Str = field(fields, "title")?;
        Some(Self {
            resource: field(fields, "resource")?,
            relation,
            other: Reference::new(&type_name, &title),
        })
    }
}

/// Resources are known by their index in the catalog.
pub(crate) struct Relations {
    /// What each resource names, by hand or automatically.
    named: Vec<Vec<(Relation, usize)>>,
    containers: Vec<Vec<usize>>,
    /// The edges of Ruby types, each from the earlier resource to the later.
    pub automatic: Vec<(usize, usize)>,
}

impl Relations {
    pub fn of(catalog: &Catalog, find: impl Fn(&Reference) -> Option<usize>) -> Self {
        let autorequires = bunraku_diff::cycles::autorequires(catalog);
        let mut named = Vec::with_capacity(catalog.resources.len());
        for (resource, required) in catalog.resources.iter().zip(autorequires) {
            let required = required.into_iter();
            let mut own: Vec<_> = required.map(|other| (Relation::Require, other)).collect();
            for (name, relation) in METAPARAMETERS {
                let given = resource.parameters.get(name).map(Value::flattened);
                let texts = given.iter().flatten().filter_map(Value::as_str);
                let others = texts.filter_map(|text| find(&Reference::parse(text)?));
                own.extend(others.map(|other| (relation, other)));
            }
            named.push(own);
        }
        let mut containers = vec![Vec::new(); named.len()];
        for &(container, content) in &catalog.edges {
            containers[content].push(container);
        }
        Self {
            named,
            containers,
            automatic: Vec::new(),
        }
    }

    /// One whose other end is not in the catalog counts for nothing.
    pub fn add(&mut self, automatic: &Automatic, find: impl Fn(&Reference) -> Option<usize>) {
        let Automatic {
            resource, relation, ..
        } = *automatic;
        if let Some(other) = find(&automatic.other)
            && let Some(named) = self.named.get_mut(resource)
        {
            named.push((relation, other));
            self.automatic.push(match relation {
                Relation::Before | Relation::Notify => (resource, other),
                Relation::Require | Relation::Subscribe => (other, resource),
            });
        }
    }

    pub fn precedes(&self, first: usize, second: usize) -> bool {
        let earlier = self.with_containers(first);
        let later = self.with_containers(second);
        let mut after_first = self.chain(&earlier, Relation::Before);
        after_first.extend(self.chain(&earlier, Relation::Notify));
        let before_second = self.chain(&later, Relation::Require);
        !after_first.is_disjoint(&later)
            || !before_second.is_disjoint(&earlier)
            || !after_first.is_disjoint(&before_second)
    }

    pub fn notifies(&self, first: usize, second: usize) -> bool {
        let senders = self.with_containers(first);
        let receivers = self.with_containers(second);
        let notified = self.chain(&senders, Relation::Notify);
        let subscribed_to = self.chain(&receivers, Relation::Subscribe);
        !notified.is_disjoint(&receivers) || !subscribed_to.is_disjoint(&senders)
    }

    fn with_containers(&self, resource: usize) -> Set<usize> {
        let mut all = reached([resource], |inner| {
            self.containers.get(inner).into_iter().flatten().copied()
        });
        all.insert(resource);
        all
    }

    /// All that links of this one kind lead to.
    fn chain(&self, starts: &Set<usize>, relation: Relation) -> Set<usize> {
        reached(starts.iter().copied(), |from| {
            let named = self.named.get(from).into_iter().flatten();
            named
                .filter(move |(kind, _)| *kind == relation)
                .map(|&(_, other)| other)
        })
    }
}

/// A start is among them only if a way leads back to it.
fn reached<Next: Iterator<Item = usize>>(
    starts: impl IntoIterator<Item = usize>,
    next: impl Fn(usize) -> Next,
) -> Set<usize> {
    let mut found = Set::default();
    let mut waiting = Vec::from_iter(starts);
    while let Some(from) = waiting.pop() {
        for other in next(from) {
            if found.insert(other) {
                waiting.push(other);
            }
        }
    }
    found
}
