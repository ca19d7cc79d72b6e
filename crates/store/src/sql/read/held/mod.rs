//! Entities with a row for each part that a node holds. A part is decoded and judged only once.
//!
//! The `walks` lead to the rows, from the nodes or from the parts. A page that is sorted by what the
//! parts say takes one after another in `ordering`, and `counting` visits no node at all.

mod counting;
mod ordering;
mod walks;

use bunraku_base::{Result, Str};
use bunraku_value::{Value, json};

use super::Reading;
use super::select::{Select, passes};
use crate::query::{Entity, Filter, Kind, each_leaf};
use crate::sql::parts::{self, PartKind};
use crate::sql::pool::Cells;
use crate::sql::{index_key, number_list};

const PART_COLUMNS: &str = "p.id, p.holders, p.digest, p.data";
/// With more names than this, all slots of a kind are read.
const NAME_LIMIT: usize = 200;
/// So many parts are tried, to learn whether a page will fill soon on the way from the nodes.
pub(super) const SAMPLE_SIZE: usize = 64;

type Rows = Vec<Vec<Value>>;

/// What a query asks of the parts themselves.
#[derive(Clone)]
struct Wanted<'q> {
    entity: Entity,
    kinds: &'static [PartKind],
    /// The field that holds a part's name, and the names that may pass.
    name_field: &'static str,
    names: Option<Vec<String>>,
    /// No other part passes.
    ids: Option<Vec<i64>>,
    /// It names titles or tags, which few of a node's parts have.
    is_picked: bool,
    /// The tests that need no field of a node.
    tests: Vec<&'q Filter>,
}

impl Wanted<'_> {
    /// The name of the part that gave this row.
    fn name_in(&self, row: &[Value]) -> String {
        let name = self.entity.field(self.name_field);
        name.map_or_else(String::new, |name| name.shown(row).to_string())
    }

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
    /// What the query asks of the parts, and the tests that are left for whole rows.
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
            name_field: name,
            names: candidates(name).and_then(texts),
            ids: None,
            is_picked: candidates("title").or(candidates("tags")).is_some(),
            tests,
        };
        (wanted, others)
    }

    /// Finds the parts that may pass, in the table `parts` as `p`.
    fn select_parts(&self, wanted: &Wanted<'_>) -> Result<Select<'q>> {
        let mut select = Select::new(self);
        if let Some(ids) = &wanted.ids {
            select.require(format!("p.id IN ({})", number_list(ids.iter().copied())));
            return Ok(select);
        }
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
        if counting::needs_no_node(query, &Select::new(self), &others) {
            return self.count_holders(&wanted, &others);
        }
        let mut select = Select::new(self);
        select.test(others);
        select.read(query.shape.fields());
        if let Some(keys) = ordering::keys_of_parts(query, &select) {
            return self.fill_by_keys(wanted, &select, keys);
        }
        if query.shape.follows_certname() {
            self.gatherer.expect_order();
        }
        let is_any_page = query.shape.order.is_empty() && self.gatherer.room().is_some();
        if is_any_page && wanted.is_picked && query.filter.candidates_for("certname").is_none() {
            return self.fill_part_by_part(&wanted, select);
        }
        self.fill_by_node(wanted, select)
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
}

/// The condition on `holdings`, as `h`, for parts of these kinds that may have one of the names.
pub(super) fn slots(kinds: &[PartKind], names: Option<&[String]>) -> String {
    match names {
        Some([]) => "1 = 0".into(),
        Some(names) if names.len() <= NAME_LIMIT => {
            let slots = kinds
                .iter()
                .flat_map(|kind| names.iter().map(|name| kind.slot(name)));
            format!("h.slot IN ({})", number_list(slots))
        }
        _ => parts::slots_of(kinds),
    }
}
