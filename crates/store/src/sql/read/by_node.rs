//! `inventory` and `edges`: first a batch of nodes is found, and then what they hold is read.

use bunraku_base::{Map, Result};
use bunraku_value::{Hash, Value, json};

use super::held::SAMPLE_SIZE;
use super::select::{Select, in_windows};
use super::{Reading, expansion, held};
use crate::query::{Entity, Field, Filter, Gatherer, Kind};
use crate::sql::parts::PartKind;
use crate::sql::pool::Connection;
use crate::sql::{index_key, number_list, tallies};

const BATCH_SIZE: usize = 250;
/// A page is sought among all nodes if so many times its size have the value that it wants.
const COMMON: usize = 4;

/// Nodes by their ids, each with the start of its row.
type Batch = Vec<(i64, Vec<Value>)>;

/// The name of the fact that a field lies in. `None` if it needs all.
fn fact_name(field: &Field) -> Option<String> {
    match field.name {
        "trusted" => Some(field.name.into()),
        _ => field.path.first().map(Value::to_string),
    }
}

/// Reads the facts that some fields need.
struct FactReader {
    /// `None` for all.
    names: Option<Vec<String>>,
    /// Pairs of a name and a value that several nodes hold, by the id of their part.
    shared: Map<i64, Value>,
}

impl FactReader {
    fn of<'f>(fields: impl IntoIterator<Item = &'f Field>) -> Self {
        let structures = fields
            .into_iter()
            .filter(|field| field.kind == Kind::Structure);
        Self {
            names: structures.map(fact_name).collect(),
            shared: Map::default(),
        }
    }

    fn fill(&mut self, connection: &mut dyn Connection, batch: &mut Batch) -> Result<()> {
        if batch.is_empty() || self.names.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let statement = format!(
            "SELECT h.node, p.id, p.holders, p.data FROM holdings h CROSS JOIN parts p \
             WHERE h.node IN ({}) AND {} AND p.id = h.part",
            number_list(batch.iter().map(|(id, _)| *id)),
            held::slots(&[PartKind::Fact], self.names.as_deref()),
        );
        let mut found: Map<i64, Vec<(Value, Value)>> = Map::default();
        connection.query(&statement, &[], &mut |cells| {
            let known = self.shared.get(&cells[1].int()).cloned();
            let pair = known.map_or_else(|| cells[3].decoded(), Ok)?;
            if let [name, value] = pair.as_slice() {
                found
                    .entry(cells[0].int())
                    .or_default()
                    .push((name.clone(), value.clone()));
            }
            if cells[2].int() > 1 {
                self.shared.entry(cells[1].int()).or_insert(pair);
            }
            Ok(())
        })?;
        let no_facts = Value::from(Hash::default());
        for (id, row) in batch {
            let mut facts = found.remove(id).unwrap_or_default();
            facts.sort_unstable_by(|(left, _), (right, _)| left.as_str().cmp(&right.as_str()));
            let facts = Hash::from_iter(facts);
            let trusted = facts.get_str("trusted").unwrap_or(&no_facts).clone();
            Entity::Inventory.set(row, "trusted", trusted);
            Entity::Inventory.set(row, "facts", facts);
        }
        Ok(())
    }
}

impl Reading<'_> {
    fn each_batch(
        &mut self,
        select: &Select<'_>,
        is_exact: bool,
        mut visit: impl FnMut(&mut dyn Connection, &mut Gatherer<'_>, Batch) -> Result<()>,
    ) -> Result<()> {
        let entity = self.query.entity;
        let from = self.nodes_in_order(select);
        let statement = select.statement("n.id", &from, &self.ordering(select, &["n.certname"]));
        in_windows(&mut self.gatherer, is_exact, |gatherer, window| {
            let mut nodes = Vec::new();
            let count = select.run(self.connection, &format!("{statement}{window}"), |cells| {
                let mut row = entity.blank_row();
                select.fill(&mut row, cells)?;
                nodes.push((cells[select.width()].int(), row));
                Ok(())
            })?;
            let mut nodes = nodes.into_iter();
            while nodes.len() > 0 && !gatherer.is_full() {
                visit(
                    self.connection,
                    gatherer,
                    nodes.by_ref().take(BATCH_SIZE).collect(),
                )?;
            }
            Ok(count)
        })
    }

    pub(super) fn inventory(&mut self) -> Result<()> {
        let query = self.query;
        let mut select = Select::new(self);
        select.require("n.facts_timestamp IS NOT NULL");
        select.test(query.filter.conjuncts());
        select.read(query.shape.fields());
        self.narrow_by_fact(&mut select)?;
        let mut tested = FactReader::of(query.filter.fields());
        let mut shown = FactReader::of(query.shape.fields());
        self.each_batch(
            &select,
            select.rest.is_empty(),
            |connection, gatherer, mut batch| {
                tested.fill(connection, &mut batch)?;
                let mut admitted = Vec::new();
                for (id, row) in batch {
                    if select.admits(&row)? {
                        admitted.push((id, row));
                    }
                }
                admitted.truncate(gatherer.room().unwrap_or(usize::MAX));
                shown.fill(connection, &mut admitted)?;
                for (_, row) in &admitted {
                    gatherer.add(row)?;
                }
                Ok(())
            },
        )
    }

    /// Of the tests that want some text in a fact, the one that fewest nodes pass narrows them.
    fn narrow_by_fact(&mut self, select: &mut Select<'_>) -> Result<()> {
        if self.query.filter.candidates_for("certname").is_some() {
            return Ok(());
        }
        let mut choices = Vec::new();
        for test in &select.rest {
            if let Filter::Contains(field, text @ Value::Str(_)) = test
                && let Some(name) = fact_name(field)
            {
                let mut path = field.path.clone();
                if field.name == "trusted" {
                    path.insert(0, field.name.into());
                }
                let topic = tallies::values_at(&json::to_string(&path.into())?);
                let needle = json::to_string(text)?;
                choices.push((
                    tallies::one(self.connection, &topic, &needle)?,
                    name,
                    needle,
                ));
            }
        }
        let Some((count, name, needle)) = choices.into_iter().min() else {
            return Ok(());
        };
        let page_end = self.query.shape.page_end();
        let is_in_order = select.order(self).is_some();
        if is_in_order && page_end.is_some_and(|end| count / COMMON > end) {
            return self.skip_to_first_holder(select, &name, needle);
        }
        let name = select.parameter(index_key(&name).into());
        let mention = select.mentions("p.data", needle);
        select.require(format!(
            "n.id IN (SELECT h.node FROM parts p CROSS JOIN holdings h \
             WHERE p.kind = {} AND p.name = {name} AND {mention} AND h.part = p.id)",
            PartKind::Fact as i64
        ));
        Ok(())
    }

    /// Nodes with one value often have like names, and may all come last. Where a fact has few
    /// values, it is quick to learn where they start.
    fn skip_to_first_holder(
        &mut self,
        select: &mut Select<'_>,
        fact: &str,
        needle: String,
    ) -> Result<()> {
        let mut parts = Select::new(self);
        parts.require(format!("p.kind = {}", PartKind::Fact as i64));
        parts.narrow("p.name", vec![index_key(fact).into()]);
        let statement = parts.statement("1", "parts p", &format!("LIMIT {SAMPLE_SIZE}"));
        if parts.run(self.connection, &statement, |_| Ok(()))? < SAMPLE_SIZE {
            let mention = parts.mentions("p.data", needle);
            parts.require(mention);
            select.bound_names(">=", self.first_holder(&parts)?);
        }
        Ok(())
    }

    pub(super) fn edges(&mut self) -> Result<()> {
        let query = self.query;
        let mut select = Select::new(self);
        select.test(query.filter.conjuncts());
        select.read(query.shape.fields());
        self.each_batch(&select, false, |connection, gatherer, batch| {
            for (id, mut row) in batch {
                if gatherer.is_full() {
                    break;
                }
                for edge in expansion::edges_of(connection, id)? {
                    for (name, value) in expansion::EDGE_FIELDS.iter().zip(edge.as_slice()) {
                        Entity::Edges.set(&mut row, name, value.clone());
                    }
                    if select.admits(&row)? {
                        gatherer.add(&row)?;
                    }
                }
            }
            Ok(())
        })
    }
}
