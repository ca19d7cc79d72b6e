//! The two ways to the rows, which give them in one order: from the nodes to what they hold, or from
//! the parts that pass the filter to their holders.

use std::rc::Rc;

use bunraku_base::{Map, Result, Str};
use bunraku_value::Value;

use super::{PART_COLUMNS, Rows, SAMPLE_SIZE, Wanted, keys, slots, texts};
use crate::query::Entity;
use crate::sql::number_list;
use crate::sql::pool::{Cell, Dialect};
use crate::sql::read::Reading;
use crate::sql::read::select::{LIST_LIMIT, Select, in_windows};
use crate::sql::schema::NODES_BY_NAME;

/// With at most so many nodes named, the way from them is the shorter.
const FEW_NODES: usize = 200;
/// The same, where each node's parts must all be read to find the few that are picked.
const VERY_FEW_NODES: usize = 20;
/// A page fills soon on the way from the nodes if so many times its size of rows pass.
const COMMON: usize = 4;
/// For each row of a page, so many nodes are tried before the rest is sought from the parts.
const NODES_FOR_A_ROW: usize = 16;
const CACHE_LIMIT: usize = 50_000;

/// The way to the rows that promises to be shortest.
enum Walk {
    /// No part passes, so there are no rows.
    Nowhere,
    FromNodes,
    FromParts,
    /// From some nodes, and then from the parts, for a page that takes `room` more rows.
    FromFirstHolder {
        room: usize,
    },
}

/// A node that holds some of the parts that pass.
struct Holder {
    name: Str,
    /// A row with only the fields of the node.
    fields: Vec<Value>,
    /// The places of its parts among those that pass.
    ranks: Vec<usize>,
}

/// What is known from the first parts that might pass.
#[derive(Default)]
struct Sample {
    /// There are no others.
    is_whole: bool,
    /// The id and the name of each that passes.
    passing: Vec<(i64, String)>,
    /// Of all those together.
    holders: usize,
}

impl Reading<'_> {
    /// Gives the rows by the names of their nodes, on the way that promises to be shorter.
    pub(super) fn fill_by_node(
        &mut self,
        mut wanted: Wanted<'_>,
        select: Select<'_>,
    ) -> Result<()> {
        match self.choose_walk(&mut wanted)? {
            Walk::Nowhere => Ok(()),
            Walk::FromNodes => self.walk_nodes(&wanted, select),
            Walk::FromParts => self.walk_parts(&wanted, select),
            Walk::FromFirstHolder { room } => self.walk_from_first_holder(&wanted, select, room),
        }
    }

    /// If it comes to know all the parts that pass, it narrows `wanted` to those.
    fn choose_walk(&mut self, wanted: &mut Wanted<'_>) -> Result<Walk> {
        let few = match (&wanted.names, wanted.is_picked) {
            (_, true) => VERY_FEW_NODES,
            // An index finds the parts of one name among all that a node holds.
            (Some(_), false) => LIST_LIMIT,
            (None, false) => FEW_NODES,
        };
        let nodes = self.query.filter.candidates_for("certname");
        let named = nodes.map_or(usize::MAX, |nodes| nodes.len());
        let takes_all = wanted.tests.is_empty() && wanted.names.is_none() && wanted.ids.is_none();
        if named <= few || takes_all {
            return Ok(Walk::FromNodes);
        }
        let room = self.gatherer.room();
        if room.is_none() && named > LIST_LIMIT {
            return Ok(Walk::FromParts);
        }
        let sample = self.sample(wanted)?;
        if sample.is_whole {
            if sample.passing.is_empty() {
                return Ok(Walk::Nowhere);
            }
            let (ids, names) = sample.passing.iter().cloned().unzip();
            wanted.ids = Some(ids);
            wanted.names = Some(names);
        }
        if named <= LIST_LIMIT && wanted.names.is_some() {
            return Ok(Walk::FromNodes);
        }
        let is_common =
            |room| sample.passing.len() > SAMPLE_SIZE / 2 || sample.holders / COMMON > room;
        Ok(match room.filter(|room| is_common(*room)) {
            Some(room) if wanted.is_picked || sample.is_whole => Walk::FromFirstHolder { room },
            Some(_) => Walk::FromNodes,
            None => Walk::FromParts,
        })
    }

    /// The holders of a part often have like names, and may all come last. So the page is sought
    /// among the nodes that follow the first of them, and only then among all others.
    fn walk_from_first_holder(
        &mut self,
        wanted: &Wanted<'_>,
        mut select: Select<'_>,
        room: usize,
    ) -> Result<()> {
        let parts = self.select_parts(wanted)?;
        let first = self.first_holder(&parts)?;
        let statement = format!(
            "SELECT certname FROM nodes WHERE certname >= $1 ORDER BY certname LIMIT 1 OFFSET {}",
            room.saturating_mul(NODES_FOR_A_ROW).min(i32::MAX as usize)
        );
        let last =
            self.connection.all(
                &statement,
                &[Cell::of(&first)],
                |cells| Ok(cells[0].value()),
            )?;
        let mut near = select.clone();
        near.bound_names(">=", first);
        let Some(last) = last.into_iter().next() else {
            return self.walk_nodes(wanted, near);
        };
        near.bound_names("<=", last.clone());
        self.walk_nodes(wanted, near)?;
        if self.gatherer.is_full() {
            return Ok(());
        }
        select.bound_names(">", last);
        self.walk_parts(wanted, select)
    }

    /// A name before which no holder of these parts comes.
    pub(in crate::sql::read) fn first_holder(&mut self, parts: &Select<'_>) -> Result<Value> {
        let statement = parts.statement("COALESCE(MIN(p.first_holder), '')", "parts p", "");
        let mut first = Value::Undef;
        parts.run(self.connection, &statement, |cells| {
            first = cells[0].value();
            Ok(())
        })?;
        Ok(first)
    }

    /// For a page in no particular order. All pages of such a query come this way.
    pub(super) fn fill_part_by_part(
        &mut self,
        wanted: &Wanted<'_>,
        mut select: Select<'_>,
    ) -> Result<()> {
        select.require("n.id = h.node");
        let statement = select.statement("1", "holdings h CROSS JOIN nodes n", "AND h.part =");
        for (id, rows) in self.passing_parts(wanted)? {
            in_windows(&mut self.gatherer, false, |gatherer, window| {
                let statement = format!("{statement} {id} ORDER BY h.node{window}");
                select.run(self.connection, &statement, |cells| {
                    for mut row in rows.iter().cloned() {
                        select.fill(&mut row, cells)?;
                        if select.admits(&row)? {
                            gatherer.add(&row)?;
                        }
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    }

    fn sample(&mut self, wanted: &Wanted<'_>) -> Result<Sample> {
        let select = self.select_parts(wanted)?;
        let statement = select.statement(PART_COLUMNS, "parts p", &format!("LIMIT {SAMPLE_SIZE}"));
        let mut sample = Sample::default();
        let count = select.run(self.connection, &statement, |cells| {
            if let Some(row) = wanted.rows(cells)?.first() {
                sample.passing.push((cells[0].int(), wanted.name_in(row)));
                sample.holders += cells[1].int() as usize;
            }
            Ok(())
        })?;
        sample.is_whole = count < SAMPLE_SIZE;
        Ok(sample)
    }

    fn walk_nodes(&mut self, wanted: &Wanted<'_>, mut select: Select<'_>) -> Result<()> {
        select.require("h.node = n.id AND p.id = h.part");
        select.require(slots(wanted.kinds, wanted.names.as_deref()));
        if let Some(ids) = &wanted.ids {
            select.require(format!("h.part IN ({})", number_list(ids.iter().copied())));
        } else if let Some(names) = &wanted.names {
            // Other names may share a slot. The sign keeps SQLite from starting at the name.
            let column = match self.dialect {
                Dialect::Sqlite => "+p.name",
                Dialect::Postgres => "p.name",
            };
            select.narrow(column, keys(names));
        }
        if wanted.entity == Entity::Resources
            && let Some(titles) = self.query.filter.candidates_for("title").and_then(texts)
        {
            select.narrow("p.title", keys(&titles));
        }
        let is_grouped = self.query.shape.is_grouped();
        // Left to itself, SQLite sorts all that all nodes hold, even for one page.
        let by_name = if self.dialect == Dialect::Sqlite && !is_grouped {
            format!("INDEXED BY {NODES_BY_NAME}")
        } else {
            String::new()
        };
        let from = format!("nodes n {by_name} CROSS JOIN holdings h CROSS JOIN parts p");
        let order = if is_grouped {
            ""
        } else {
            "ORDER BY n.certname, p.name, p.title, p.id"
        };
        let statement = select.statement(PART_COLUMNS, &from, order);
        let mut known: Map<i64, Rc<Rows>> = Map::default();
        let mut row = wanted.entity.blank_row();
        in_windows(&mut self.gatherer, false, |gatherer, window| {
            select.run(self.connection, &format!("{statement}{window}"), |cells| {
                if gatherer.is_full() {
                    return Ok(());
                }
                let part = &cells[select.width()..];
                let rows = match known.get(&part[0].int()) {
                    Some(rows) => rows.clone(),
                    None => Rc::new(wanted.rows(part)?),
                };
                if part[1].int() > 1 && known.len() < CACHE_LIMIT {
                    known.insert(part[0].int(), rows.clone());
                }
                for of_part in rows.iter() {
                    row.clone_from_slice(of_part);
                    select.fill(&mut row, cells)?;
                    if select.admits(&row)? {
                        gatherer.add(&row)?;
                    }
                }
                Ok(())
            })
        })
    }

    fn walk_parts(&mut self, wanted: &Wanted<'_>, mut select: Select<'_>) -> Result<()> {
        let parts = self.passing_parts(wanted)?;
        if parts.is_empty() {
            return Ok(());
        }
        let ranks: Map<i64, usize> = parts.iter().map(|(id, _)| *id).zip(0..).collect();
        let ids = number_list(parts.iter().map(|(id, _)| *id));
        select.require(format!("h.part IN ({ids}) AND n.id = h.node"));
        let statement = select.statement(
            "h.part, n.id, n.certname",
            "holdings h CROSS JOIN nodes n",
            "",
        );
        let mut holders: Map<i64, Holder> = Map::default();
        select.run(self.connection, &statement, |cells| {
            let [part, node, name] = [0, 1, 2].map(|place| cells[select.width() + place]);
            let holder = holders.entry(node.int()).or_insert_with(|| Holder {
                name: name.text().into(),
                fields: wanted.entity.blank_row(),
                ranks: Vec::new(),
            });
            if holder.ranks.is_empty() {
                select.fill(&mut holder.fields, cells)?;
            }
            holder.ranks.extend(ranks.get(&part.int()));
            Ok(())
        })?;
        let mut holders: Vec<_> = holders.into_values().collect();
        holders.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        let mut row = wanted.entity.blank_row();
        for holder in &mut holders {
            holder.ranks.sort_unstable();
            for of_part in holder.ranks.iter().flat_map(|rank| &parts[*rank].1) {
                row.clone_from_slice(of_part);
                select.copy(&holder.fields, &mut row);
                if select.admits(&row)? {
                    self.gatherer.add(&row)?;
                }
            }
        }
        Ok(())
    }
}
