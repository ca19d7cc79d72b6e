//! Which resource comes before which. Declared relationships come first, then those between a
//! resource and what it generated, then autorequires and their like. A later kind never reverses
//! an edge of an earlier kind.

use bunraku_base::{OrderedMap, Result, bail};
use bunraku_catalog::Reference;

use super::Transaction;
use super::load::blame;
use crate::{Declaration, Relation, Resources};

#[derive(Default)]
pub(super) struct Relations {
    /// The earlier and the later resource, and whether changes refresh the later one.
    pub edges: OrderedMap<(usize, usize), bool>,
    /// Between a resource and one that it generated.
    pub implied: Vec<(usize, usize)>,
}

impl Relations {
    /// Adds an edge, unless the two resources already have one in either direction.
    fn suggest(&mut self, (earlier, later): (usize, usize), refreshes: bool) {
        if earlier != later && !self.edges.contains_key(&(later, earlier)) {
            self.edges.entry((earlier, later)).or_insert(refreshes);
        }
    }
}

/// Adds the relationships that a resource's metaparameters declare.
fn add_declared(
    index: usize,
    declaration: &Declaration,
    resources: &Resources,
    relations: &mut Relations,
) -> Result<()> {
    for (name, relation) in Relation::ALL {
        for text in declaration.texts(name)? {
            let other = Reference::parse(&text).and_then(|reference| resources.find(&reference));
            let Some(other) = other else {
                bail!("its {name} names {text}, which is not in the catalog");
            };
            let (pair, refreshes) = edge(relation, index, other);
            *relations.edges.entry(pair).or_default() |= refreshes;
        }
    }
    Ok(())
}

/// The earlier and the later resource of a relationship, and whether it refreshes.
fn edge(relation: Relation, this: usize, other: usize) -> ((usize, usize), bool) {
    match relation {
        Relation::Require => ((other, this), false),
        Relation::Subscribe => ((other, this), true),
        Relation::Before => ((this, other), false),
        Relation::Notify => ((this, other), true),
    }
}

impl Transaction<'_> {
    pub(super) fn relate(&mut self, relations: &mut Relations) -> Result<()> {
        let resources = &self.shared.resources;
        for (index, declaration) in resources.all().iter().enumerate() {
            add_declared(index, declaration, resources, relations)
                .map_err(|problem| blame(declaration, problem))?;
        }
        for pair in std::mem::take(&mut relations.implied) {
            relations.suggest(pair, false);
        }
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let Some(instance) = &mut entry.instance else {
                continue;
            };
            let autorelations = instance
                .autorelations(&self.shared.context(index))
                .map_err(|problem| blame(&resources.all()[index], problem))?;
            for (relation, reference) in autorelations {
                if let Some(other) = resources.find(&reference) {
                    let (pair, refreshes) = edge(relation, index, other);
                    relations.suggest(pair, refreshes);
                }
            }
        }
        self.apply_amendments()
    }
}
