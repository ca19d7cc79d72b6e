//! Queries on our own store.
//!
//! `planning` decides how much of its subqueries a query needs. SQL judges what it can (`select`),
//! and the query's filter the rest. Each entity has one way of being read: from `tables`, from the
//! parts that are `held` by nodes, `by_node` in batches, or `counted` from the tallies alone. What
//! is large is added to the finished page, in `expansion`.

mod by_node;
mod columns;
mod counted;
mod expansion;
mod held;
mod planning;
mod select;
mod tables;

use bunraku_base::{DiagnosticKind, Map, Result, Str, error};
use bunraku_compiler::{StoreReader, WHOLE_PARAMETERS};
use bunraku_value::{Hash, Value};

use super::pool::{Cell, Connection, Dialect};
use super::write::Writer;
use super::{Database, parts, tallies};
use crate::query::{Entity, Gatherer, Query, Shape};
use crate::{Command, OwnStore, Page, QueryError};

/// One query, while it is being answered.
struct Reading<'a> {
    connection: &'a mut dyn Connection,
    dialect: Dialect,
    query: &'a Query,
    gatherer: Gatherer<'a>,
    /// A node is silent if its last report came before this.
    silence_limit: i64,
}

impl StoreReader for Database {
    fn query(&self, query: &Value) -> Result<Value> {
        match self.page(query, false) {
            Ok(page) => Ok(page.rows.into()),
            Err(QueryError::Refused(error) | QueryError::Failed(error)) => Err(error),
        }
    }

    fn exported(&self, _: &Str, query: &Value) -> Result<Value> {
        let query = self.prepare(query)?;
        self.check_resources(&query)?;
        let mut rows = self.pool.snapshot(|connection| {
            let mut rows = self.read(connection, &query)?;
            add_secrets(connection, &mut rows)?;
            Ok(rows)
        })?;
        // The index has only a digest of a long title.
        let text = |row: &Hash, key| row.get_str(key).and_then(Value::as_str).map(Str::from);
        rows.sort_by_cached_key(|row| ["certname", "title"].map(|key| text(row, key)));
        Ok(rows.into_iter().collect())
    }
}

impl OwnStore for Database {
    fn submit(&self, commands: &[Command]) -> Result<()> {
        let carry_out = |writer: &mut Writer<'_>| {
            for command in commands {
                writer.carry_out(&*self.options.blocklist.applied_to(command)?)?;
            }
            Ok(())
        };
        self.change(carry_out)
    }

    fn page(&self, written: &Value, wants_total: bool) -> Result<Page, QueryError> {
        let outline = self.outline(written).map_err(|error| match error.kind() {
            DiagnosticKind::Unreachable => QueryError::Failed(error),
            _ => QueryError::Refused(error),
        })?;
        self.answer(written, outline, wants_total)
            .map_err(QueryError::Failed)
    }
}

impl Database {
    /// With its subqueries answered.
    fn prepare(&self, query: &Value) -> Result<Query> {
        Query::parse(query, &|inner| self.rows(&inner))
    }

    fn rows(&self, query: &Query) -> Result<Vec<Value>> {
        let rows = self
            .pool
            .snapshot(|connection| self.read(connection, query))?;
        Ok(rows.into_iter().map(Value::from).collect())
    }

    fn total(&self, mut query: Query) -> Result<usize> {
        if query.shape.is_grouped() {
            query.shape.limit = None;
            query.shape.offset = 0;
            return Ok(self.rows(&query)?.len());
        }
        query.shape = Shape::count();
        let rows = self.rows(&query)?;
        let count = rows.first().and_then(|row| row.get("count")?.as_int());
        Ok(count.unwrap_or(0) as usize)
    }

    /// Without any catalog, an empty answer about catalogs would mislead.
    fn check_resources(&self, query: &Query) -> Result<()> {
        let needs_catalogs =
            [Entity::Resources, Entity::Catalogs, Entity::Edges].contains(&query.entity);
        if self.options.has_resources || !needs_catalogs {
            return Ok(());
        }
        // Those from before the setting was turned off would be out of date, but a Puppet Server
        // may be sending them.
        let groups = self
            .pool
            .read(|connection| tallies::NODES.read(connection))?;
        let is_from_elsewhere = |(group, _): &(Value, usize)| {
            let producer = tallies::NODES.value(group, "catalog_producer");
            producer != Cell::Null && producer.text() != self.options.producer
        };
        if groups.iter().any(is_from_elsewhere) {
            return Ok(());
        }
        Err(error!("the store holds no resources").hint("set storeconfigs = true on the server"))
    }

    fn read(&self, connection: &mut dyn Connection, query: &Query) -> Result<Vec<Hash>> {
        let mut reading = Reading {
            connection,
            dialect: self.pool.dialect,
            query,
            gatherer: Gatherer::new(&query.shape),
            silence_limit: self.silence_limit(),
        };
        reading.gather()?;
        let mut rows = reading.gatherer.finish();
        expansion::expand(connection, query, &mut rows)?;
        Ok(rows)
    }
}

impl Reading<'_> {
    fn gather(&mut self) -> Result<()> {
        use Entity::*;
        if let Some(breakdown) = counted::breakdown_for(self.query) {
            return self.count_groups(breakdown);
        }
        match self.query.entity {
            Events if self.query.distinct.is_some() => self.distinct_events(),
            Nodes | Factsets | Catalogs | CatalogInputs | Reports | Events => self.scan_tables(),
            Facts | FactContents | Resources | PackageInventory | CatalogInputContents => {
                self.scan_held()
            }
            Packages => self.packages(),
            Inventory => self.inventory(),
            Edges => self.edges(),
            FactNames => self.fact_names(),
            FactPaths => self.fact_paths(),
            Environments => self.names_in_tallies("environment"),
            Producers => self.names_in_tallies("producer"),
        }
    }

    /// Adds a row to the result if the whole filter admits it.
    fn offer(&mut self, row: &[Value]) -> Result<()> {
        if self.query.filter.admits(row)? {
            self.gatherer.add(row)?;
        }
        Ok(())
    }
}

/// Gives exports the parameters that only collectors may see.
fn add_secrets(connection: &mut dyn Connection, rows: &mut [Hash]) -> Result<()> {
    let statement = "SELECT n.certname, s.resource, s.data FROM secrets s CROSS JOIN nodes n \
                     WHERE n.id = s.node";
    let secrets = connection.all(statement, &[], |cells| {
        Ok((
            (cells[0].value(), Str::from(cells[1].text())),
            Str::from(cells[2].text()),
        ))
    })?;
    let secrets: Map<_, _> = secrets.into_iter().collect();
    for row in rows {
        let field = |key| row.get_str(key).cloned().unwrap_or_default();
        let key = (
            field("certname"),
            parts::secret_key(&field("type"), &field("title")),
        );
        if let Some(data) = secrets.get(&key) {
            row.insert(WHOLE_PARAMETERS, Cell::Text(data).decoded()?);
        }
    }
    Ok(())
}
