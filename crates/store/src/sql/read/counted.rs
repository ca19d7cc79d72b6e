//! Queries that the tallies alone can answer.

use std::collections::BTreeSet;

use bunraku_base::{Result, Str};
use bunraku_value::Value;

use super::{Reading, columns};
use crate::query::{Entity, Query};
use crate::sql::pool::Cell;
use crate::sql::tallies::{self, Breakdown};

/// The tally that has every field of a query which only counts.
pub(super) fn breakdown_for(query: &Query) -> Option<&'static Breakdown> {
    let breakdown = match query.entity {
        Entity::Nodes => &tallies::NODES,
        Entity::Reports => &tallies::REPORTS,
        Entity::Resources => &tallies::RESOURCES,
        _ => return None,
    };
    // The tally knows nothing of silence.
    let is_there = |name: &&str| breakdown.fields.contains(name) && *name != "health";
    (query.shape.is_grouped() && query.field_names().iter().all(is_there)).then_some(breakdown)
}

impl Reading<'_> {
    pub(super) fn count_groups(&mut self, breakdown: &Breakdown) -> Result<()> {
        let fields = self.query.fields();
        let mut row = self.query.entity.blank_row();
        for (group, count) in breakdown.read(self.connection)? {
            for field in &fields {
                row[field.place] = columns::value(field.kind, breakdown.value(&group, field.name))?;
            }
            if self.query.filter.admits(&row)? {
                self.gatherer.add_times(&row, count)?;
            }
        }
        Ok(())
    }

    pub(super) fn fact_names(&mut self) -> Result<()> {
        let mut names = BTreeSet::new();
        for (name, _) in tallies::all(self.connection, tallies::FACT_NAMES)? {
            names.extend(Cell::Text(&name).decoded()?.as_str().map(Str::from));
        }
        self.offer_names(names)
    }

    pub(super) fn fact_paths(&mut self) -> Result<()> {
        let entity = Entity::FactPaths;
        let mut row = entity.blank_row();
        for (item, _) in tallies::all(self.connection, tallies::FACT_PATHS)? {
            if let [Value::Array(path), kind] = Cell::Text(&item).decoded()?.as_slice() {
                entity.set(&mut row, "name", path.first().cloned());
                entity.set(&mut row, "path", path.clone());
                entity.set(&mut row, "type", kind.clone());
                entity.set(&mut row, "depth", path.len().saturating_sub(1));
                self.offer(&row)?;
            }
        }
        Ok(())
    }

    /// All values that nodes and reports have in fields whose names end so.
    pub(super) fn names_in_tallies(&mut self, ending: &str) -> Result<()> {
        let mut names = BTreeSet::new();
        for breakdown in [&tallies::NODES, &tallies::REPORTS] {
            for (group, _) in breakdown.read(self.connection)? {
                let values = breakdown.fields.iter().zip(group.as_slice());
                let values = values.filter(|(field, _)| field.ends_with(ending));
                names.extend(values.filter_map(|(_, value)| value.as_str().map(Str::from)));
            }
        }
        self.offer_names(names)
    }

    fn offer_names(&mut self, names: BTreeSet<Str>) -> Result<()> {
        for name in names {
            self.offer(&[name.into()])?;
        }
        Ok(())
    }
}
