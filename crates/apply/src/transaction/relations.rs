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
    pub implied: Vec<Relationship>,
}

/// An edge between two resources.
#[derive(Clone, Copy)]
pub(super) struct Relationship {
    earlier: usize,
    later: usize,
    /// Whether changes of the earlier one refresh the later one.
    refreshes: bool,
}

impl Relationship {
    /// An order, and no refresh.
    pub fn order(earlier: usize, later: usize) -> Self {
        Self {
            earlier,
            later,
            refreshes: false,
        }
    }

    /// What `relation` means if `this` resource has it to `other`.
    fn of(relation: Relation, this: usize, other: usize) -> Self {
        let order = match relation {
            Relation::Require | Relation::Subscribe => Self::order(other, this),
            Relation::Before | Relation::Notify => Self::order(this, other),
        };
        Self {
            refreshes: matches!(relation, Relation::Subscribe | Relation::Notify),
            ..order
        }
    }
}

impl Relations {
    /// Adds an edge. One that is there already keeps its refresh.
    fn declare(&mut self, new: Relationship) {
        *self.edges.entry((new.earlier, new.later)).or_default() |= new.refreshes;
    }

    /// Adds an edge, unless the two resources already have one in either direction.
    fn suggest(&mut self, new: Relationship) {
        let Relationship {
            earlier,
            later,
            refreshes,
        } = new;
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
            relations.declare(Relationship::of(relation, index, other));
        }
    }
    Ok(())
}

impl Transaction<'_> {
    pub(super) fn relate(&mut self, relations: &mut Relations) -> Result<()> {
        let resources = &self.shared.resources;
        for (index, declaration) in resources.all().iter().enumerate() {
            add_declared(index, declaration, resources, relations)
                .map_err(|problem| blame(declaration, problem))?;
        }
        for implied in std::mem::take(&mut relations.implied) {
            relations.suggest(implied);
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
                    relations.suggest(Relationship::of(relation, index, other));
                }
            }
        }
        self.apply_amendments()
    }
}
