//! Entities with a row for each part that a node holds. A part is decoded and judged only once.
//!
//! There are two ways to the rows, and both give them in one order: from the nodes to what they
//! hold, or from the parts that pass the filter to their holders.

use std::rc::Rc;

use bunraku_base::{Map, Result, Str};
use bunraku_value::{Value, json};

use super::Reading;
use super::select::{LIST_LIMIT, Select, in_windows, passes};
use crate::query::{Entity, Filter, Kind, each_leaf};
use crate::sql::parts::{self, PartKind};
use crate::sql::pool::{Cells, Dialect};
use crate::sql::schema::NODES_BY_NAME;
use crate::sql::{index_key, number_list};

const PART_COLUMNS: &str = "p.id, p.holders, p.digest, p.data";
/// With at most so many nodes named, the way from them is the shorter.
const FEW_NODES: usize = 200;
/// So many parts are tried, to learn whether a page will fill soon on the way from the nodes.
const SAMPLE_SIZE: usize = 64;
const CACHE_LIMIT: usize = 50_000;

type Rows = Vec<Vec<Value>>;

/// What a query asks of the parts themselves.
struct Wanted<'q> {
    entity: Entity,
    kinds: &'static [PartKind],
    names: Option<Vec<String>>,
    /// The tests that need no field of a node.
    tests: Vec<&'q Filter>,
}

impl Wanted<'_> {
    /// The rows of one part that pass its tests. They lack the fields of the node.
    fn rows(&self, cells: Cells<'_>) -> Result<Rows> {
        let entity = self.entity;
        let data = cells[3].decoded()?;
        let mut rows = Vec::new();
        let mut row = entity.blank_row();
        let mut offer = |row: &[Value]| {
            if passes(&self.tests, row)? {
                rows.push(row.to_vec());
            }
            Ok(())
        };
        match (entity, data.as_slice()) {
            (Entity::Facts, [name, value]) => {
                entity.set(&mut row, "name", name.clone());
                entity.set(&mut row, "value", value.clone());
                offer(&row)?;
            }
            (Entity::FactContents, [name, value]) => {
                entity.set(&mut row, "name", name.clone());
                each_leaf(&mut vec![name.clone()], value, &mut |path, leaf| {
                    entity.set(&mut row, "path", path.to_vec());
                    entity.set(&mut row, "value", leaf.clone());
                    offer(&row)
                })?;
            }
            _ => {
                for (cell, (name, _)) in row.iter_mut().zip(entity.fields()) {
                    *cell = data.get(name).cloned().unwrap_or_default();
                }
                entity.set(&mut row, "resource", cells[2].value());
                offer(&row)?;
            }
        }
        Ok(rows)
    }
}

fn texts(values: Vec<&Value>) -> Option<Vec<String>> {
    values
        .into_iter()
        .map(|value| value.as_str().map(String::from))
        .collect()
}

fn keys(texts: &[String]) -> Vec<Value> {
    texts.iter().map(|text| index_key(text).into()).collect()
}

impl<'q> Reading<'q> {
    /// And the other tests.
    fn wanted(&self) -> (Wanted<'q>, Vec<&'q Filter>) {
        let query = self.query;
        let candidates = |field| query.filter.candidates_for(field);
        let (kinds, name): (&[_], _) = match query.entity {
            Entity::Resources => match candidates("exported").as_deref() {
                Some([Value::Bool(true)]) => (&[PartKind::Export], "type"),
                _ => (parts::RESOURCES, "type"),
            },
            Entity::Facts | Entity::FactContents => (&[PartKind::Fact], "name"),
            Entity::CatalogInputContents => (&[PartKind::Input], "type"),
            _ => (&[PartKind::Package], "package_name"),
        };
        let select = Select::new(self);
        let is_of_part = |test: &&Filter| {
            let fields = test.fields();
            !fields.is_empty()
                && fields
                    .iter()
                    .all(|field| select.expression(field).is_none())
        };
        let (tests, others) = query.filter.conjuncts().iter().partition(is_of_part);
        let wanted = Wanted {
            entity: query.entity,
            kinds,
            names: candidates(name).and_then(texts),
            tests,
        };
        (wanted, others)
    }

    /// Finds the parts that may pass, in the table `parts` as `p`.
    fn select_parts(&self, wanted: &Wanted<'_>) -> Result<Select<'q>> {
        let mut select = Select::new(self);
        let candidates = |field| self.query.filter.candidates_for(field).and_then(texts);
        let titles = match wanted.entity {
            Entity::Resources => candidates("title"),
            Entity::Facts => candidates("value"),
            _ => None,
        };
        let tags = candidates("tags").and_then(|tags| select.one_of("tag", keys(&tags)));
        // The sign keeps the planner from an index that would narrow by the kind alone.
        let has_better = wanted.names.is_none() && (titles.is_some() || tags.is_some());
        let sign = if has_better { "+" } else { "" };
        let kinds = number_list(wanted.kinds.iter().map(|kind| *kind as i64));
        select.require(format!("{sign}p.kind IN ({kinds})"));
        if let Some(names) = &wanted.names {
            select.narrow("p.name", keys(names));
        }
        if let Some(titles) = titles {
            select.narrow("p.title", keys(&titles));
        } else if let Some(tags) = tags {
            select.require(format!("p.id IN (SELECT part FROM tags WHERE {tags})"));
        }
        for test in wanted.tests.iter().take(10) {
            if let Filter::Equal(field, text @ Value::Str(_))
            | Filter::Contains(field, text @ Value::Str(_)) = test
                && (field.name == "file" || matches!(field.kind, Kind::Data | Kind::Structure))
            {
                let condition = select.mentions("p.data", json::to_string(text)?);
                select.require(condition);
            }
        }
        Ok(select)
    }

    pub(super) fn packages(&mut self) -> Result<()> {
        let (wanted, _) = self.wanted();
        for (_, rows) in self.passing_parts(&wanted)? {
            for row in rows {
                self.offer(&row)?;
            }
        }
        Ok(())
    }

    pub(super) fn scan_held(&mut self) -> Result<()> {
        let query = self.query;
        let (wanted, others) = self.wanted();
        let mut select = Select::new(self);
        select.test(others);
        select.read(query.shape.fields());
        if query.shape.follows_certname() {
            self.gatherer.expect_order();
        }
        let nodes = query.filter.candidates_for("certname");
        let is_picked = ["title", "tags"]
            .iter()
            .any(|field| query.filter.candidates_for(field).is_some());
        if is_picked
            && nodes.is_none()
            && query.shape.order.is_empty()
            && self.gatherer.room().is_some()
        {
            return self.fill_part_by_part(&wanted, select);
        }
        let few = match (&wanted.names, is_picked) {
            // An index finds the parts of one name among all that a node holds.
            (Some(_), _) => LIST_LIMIT,
            (None, true) => FEW_NODES / 10,
            (None, false) => FEW_NODES,
        };
        let names_few = nodes.is_some_and(|nodes| nodes.len() <= few);
        // The nodes that hold a picked resource often have like names, and may all come last.
        if names_few || wanted.tests.is_empty() || (!is_picked && self.page_fills_soon(&wanted)?) {
            self.walk_nodes(&wanted, select)
        } else {
            self.walk_parts(&wanted, select)
        }
    }

    /// For a page in no particular order. All pages of such a query come this way.
    fn fill_part_by_part(&mut self, wanted: &Wanted<'_>, mut select: Select<'_>) -> Result<()> {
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

    fn page_fills_soon(&mut self, wanted: &Wanted<'_>) -> Result<bool> {
        let Some(room) = self.gatherer.room() else {
            return Ok(false);
        };
        let select = self.select_parts(wanted)?;
        let statement = select.statement(PART_COLUMNS, "parts p", &format!("LIMIT {SAMPLE_SIZE}"));
        let mut passing = 0;
        let mut holders = 0;
        select.run(self.connection, &statement, |cells| {
            if !wanted.rows(cells)?.is_empty() {
                passing += 1;
                holders += cells[1].int() as usize;
            }
            Ok(())
        })?;
        Ok(passing > SAMPLE_SIZE / 2 || holders / 4 > room)
    }

    fn walk_nodes(&mut self, wanted: &Wanted<'_>, mut select: Select<'_>) -> Result<()> {
        select.require("h.node = n.id AND p.id = h.part");
        select.require(slots(wanted.kinds, wanted.names.as_deref()));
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

    /// The id and the rows of each, in order.
    fn passing_parts(&mut self, wanted: &Wanted<'_>) -> Result<Vec<(i64, Rows)>> {
        let select = self.select_parts(wanted)?;
        let statement =
            select.statement(&format!("{PART_COLUMNS}, p.name, p.title"), "parts p", "");
        let mut found = Vec::new();
        select.run(self.connection, &statement, |cells| {
            let rows = wanted.rows(cells)?;
            if !rows.is_empty() {
                let [name, title] = [4, 5].map(|place| Str::from(cells[place].text()));
                found.push(((name, title, cells[0].int()), rows));
            }
            Ok(())
        })?;
        found.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        Ok(found
            .into_iter()
            .map(|((.., id), rows)| (id, rows))
            .collect())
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
        // Each node by its id: its name, its fields, and the ranks of its parts.
        let mut nodes: Map<i64, (Str, Vec<Value>, Vec<usize>)> = Map::default();
        select.run(self.connection, &statement, |cells| {
            let [part, node, name] = [0, 1, 2].map(|place| cells[select.width() + place]);
            let (_, fields, held) = nodes
                .entry(node.int())
                .or_insert_with(|| (name.text().into(), wanted.entity.blank_row(), Vec::new()));
            if held.is_empty() {
                select.fill(fields, cells)?;
            }
            held.extend(ranks.get(&part.int()));
            Ok(())
        })?;
        let mut nodes: Vec<_> = nodes.into_values().collect();
        nodes.sort_unstable_by(|(left, ..), (right, ..)| left.cmp(right));
        let mut row = wanted.entity.blank_row();
        for (_, fields, held) in &mut nodes {
            held.sort_unstable();
            for of_part in held.iter().flat_map(|rank| &parts[*rank].1) {
                row.clone_from_slice(of_part);
                select.copy(fields, &mut row);
                if select.admits(&row)? {
                    self.gatherer.add(&row)?;
                }
            }
        }
        Ok(())
    }
}

/// The condition on `holdings`, as `h`, for parts of these kinds that may have one of the names.
pub(super) fn slots(kinds: &[PartKind], names: Option<&[String]>) -> String {
    match names {
        Some([]) => "1 = 0".into(),
        Some(names) if names.len() <= FEW_NODES => {
            let slots = kinds
                .iter()
                .flat_map(|kind| names.iter().map(|name| kind.slot(name)));
            format!("h.slot IN ({})", number_list(slots))
        }
        _ => parts::slots_of(kinds),
    }
}
