//! Which resource comes before which: declared, implied by generation, and automatic.

use bunraku_base::{OrderedMap, Result, error};
use bunraku_catalog::Reference;

use super::Transaction;
use super::load::blame;
use crate::Relation;

#[derive(Default)]
pub(super) struct Relations {
    /// The earlier and the later resource, and whether changes refresh the later one.
    pub edges: OrderedMap<(usize, usize), bool>,
    /// Between a resource and one that it generated.
    pub implied: Vec<(usize, usize)>,
}

impl Relations {
    /// An edge that gives way to any other between the same two.
    fn suggest(&mut self, (earlier, later): (usize, usize), refreshes: bool) {
        if earlier != later && !self.edges.contains_key(&(later, earlier)) {
            self.edges.entry((earlier, later)).or_insert(refreshes);
        }
    }
}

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
            for (name, relation) in Relation::ALL {
                for text in declaration
                    .texts(name)
                    .map_err(|problem| blame(declaration, problem))?
                {
                    let other =
                        Reference::parse(&text).and_then(|reference| resources.find(&reference));
                    let other = other.ok_or_else(|| {
                        blame(
                            declaration,
                            error!("its {name} names {text}, which is not in the catalog"),
                        )
                    })?;
                    let (pair, refreshes) = edge(relation, index, other);
                    *relations.edges.entry(pair).or_default() |= refreshes;
                }
            }
        }
        for pair in std::mem::take(&mut relations.implied) {
            relations.suggest(pair, false);
        }
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let Some(instance) = &mut entry.instance else {
                continue;
            };
            let automatic = instance.automatic(&self.shared.context(index));
            for (relation, reference) in
                automatic.map_err(|problem| blame(&resources.all()[index], problem))?
            {
                if let Some(other) = resources.find(&reference) {
                    let (pair, refreshes) = edge(relation, index, other);
                    relations.suggest(pair, refreshes);
                }
            }
        }
        self.apply_amendments()
    }
}
