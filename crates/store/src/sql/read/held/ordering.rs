//! Pages that are sorted by what the parts say. Parts are taken in that order until the page is full.

use bunraku_base::{Result, Str};
use bunraku_value::Value;

use super::{PART_COLUMNS, Wanted};
use crate::query::{Entity, Field, Query, Sorting, compare_keys};
use crate::sql::pool::Cell;
use crate::sql::read::Reading;
use crate::sql::read::select::Select;

type Keys<'q> = &'q [Sorting];

/// `None` unless the query is a page that is sorted by fields of the parts, and then at most by the
/// names of the nodes.
pub(super) fn keys_of_parts<'q>(query: &'q Query, select: &Select<'_>) -> Option<Keys<'q>> {
    let keys = match query.shape.order.as_slice() {
        [keys @ .., last] if last.follows_certname() => keys,
        keys => keys,
    };
    let is_of_part = |key: &Sorting| {
        key.field()
            .is_some_and(|field| select.expression(field).is_none())
    };
    // A fact has many leaves, each with a place of its own in the order.
    let fits = query.entity != Entity::FactContents && query.shape.page_end().is_some();
    (fits && !keys.is_empty() && keys.iter().all(is_of_part)).then_some(keys)
}

impl Reading<'_> {
    pub(super) fn fill_by_keys(
        &mut self,
        wanted: Wanted<'_>,
        select: &Select<'_>,
        keys: Keys<'_>,
    ) -> Result<()> {
        self.gatherer.expect_order();
        let is_name = |field: &Field| field.name == wanted.name_field && field.is_whole();
        let (first, rest) = match keys {
            [first, rest @ ..] if first.field().is_some_and(is_name) => (first, rest),
            _ => return self.fill_by_sorted_parts(wanted, select, keys),
        };
        let mut names = match &wanted.names {
            Some(names) => names.clone(),
            None => self.part_names(&wanted)?,
        };
        names.sort_unstable();
        names.dedup();
        if first.descends {
            names.reverse();
        }
        for name in names {
            if self.gatherer.is_full() {
                break;
            }
            let of_name = Wanted {
                names: Some(vec![name]),
                ..wanted.clone()
            };
            self.fill_by_sorted_parts(of_name, select, rest)?;
        }
        Ok(())
    }

    /// Jumps through the index from one name to the next. That has only a digest of a long name.
    fn part_names(&mut self, wanted: &Wanted<'_>) -> Result<Vec<String>> {
        let untested = Wanted {
            tests: Vec::new(),
            ..wanted.clone()
        };
        let mut names = Vec::new();
        for kind in wanted.kinds {
            let mut last: Option<Str> = None;
            loop {
                let sign = if last.is_some() { ">" } else { ">=" };
                let statement = format!(
                    "SELECT {PART_COLUMNS}, p.name FROM parts p \
                     WHERE p.kind = {} AND p.name {sign} $1 ORDER BY p.name LIMIT 1",
                    *kind as i64
                );
                let after = Cell::Text(last.as_deref().unwrap_or_default());
                let found = self.connection.all(&statement, &[after], |cells| {
                    Ok((Str::from(cells[4].text()), untested.rows(cells)?))
                })?;
                let Some((key, rows)) = found.into_iter().next() else {
                    break;
                };
                names.extend(rows.first().map(|row| wanted.name_in(row)));
                last = Some(key);
            }
        }
        Ok(names)
    }

    fn fill_by_sorted_parts(
        &mut self,
        wanted: Wanted<'_>,
        select: &Select<'_>,
        keys: Keys<'_>,
    ) -> Result<()> {
        if keys.is_empty() {
            return self.fill_by_node(wanted, select.clone());
        }
        let values_in = |row: &[Value]| {
            let fields = keys.iter().filter_map(Sorting::field);
            Vec::from_iter(fields.map(|field| field.shown(row)))
        };
        let parts = self.passing_parts(&wanted)?.into_iter();
        let keyed = parts.filter_map(|(id, rows)| Some((values_in(rows.first()?), id)));
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_by(|(left, _), (right, _)| compare_keys(keys, left, right));
        for alike in keyed.chunk_by(|(left, _), (right, _)| compare_keys(keys, left, right).is_eq())
        {
            if self.gatherer.is_full() {
                break;
            }
            let these = Wanted {
                ids: Some(alike.iter().map(|(_, id)| *id).collect()),
                ..wanted.clone()
            };
            self.fill_by_node(these, select.clone())?;
        }
        Ok(())
    }
}
