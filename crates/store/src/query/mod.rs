//! PuppetDB's query language.
//!
//! `pql` turns text into a tree, and `tree` reads that as a [`Query`]: an `entity`, a `filter` on
//! its rows, and the `shape` of the result. A row is a slice with a place for each field of its
//! entity. `jsonb`, `pattern` and `time_format` do as PostgreSQL does beneath PuppetDB.

mod entity;
mod field;
mod filter;
mod jsonb;
mod pattern;
mod pql;
mod shape;
mod time_format;
mod tree;

use std::cell::Cell;

use bunraku_base::{Result, Set, bail};
use bunraku_value::{Value, json};
use jiff::Timestamp;

pub(crate) use entity::{Entity, Kind};
pub(crate) use field::{Field, each_leaf};
pub(crate) use filter::{Filter, Operator};
pub(crate) use pattern::{plain_start, plain_text};
pub(crate) use shape::{Gatherer, OrderKey, Shape, Sorting, compare_keys};
pub use tree::parse_time;

const NESTING_LIMIT: usize = 200;
const TEXT_LIMIT: usize = 1 << 20;

/// A query that has been read and found sound.
pub struct Query {
    pub(crate) entity: Entity,
    pub(crate) filter: Filter,
    pub(crate) shape: Shape,
    /// Of the events between these times, only the last of each property of a resource counts.
    pub(crate) distinct: Option<(Timestamp, Timestamp)>,
    /// It lies directly in the outermost query, and its rows of a node matter only to that query's
    /// rows of the same node.
    pub(crate) is_per_node: bool,
}

/// Gives the rows of a query inside another.
pub type Subqueries<'a> = &'a dyn Fn(Query) -> Result<Vec<Value>>;

/// The tree for a query in PQL, in JSON, or as a tree already.
pub fn as_tree(query: &Value) -> Result<Value> {
    match query.as_str() {
        Some(text) if text.len() > TEXT_LIMIT => {
            bail!("the query is longer than the limit of {TEXT_LIMIT} bytes")
        }
        Some(text) if text.trim_start().starts_with('[') => json::parse(text, "the query"),
        Some(text) => pql::parse(text),
        None => Ok(query.clone()),
    }
}

/// The fields that a query on this entity gives if it names none.
pub fn usual_fields(entity: &str) -> Result<Vec<&'static str>> {
    let fields = Entity::named(entity)?.usual_fields();
    Ok(fields.iter().map(|(name, _)| *name).collect())
}

impl Query {
    /// From anything that [`as_tree`] takes. Its subqueries are answered here. Only active nodes
    /// count, unless it or one of those tests `node_state`.
    pub fn parse(query: &Value, subqueries: Subqueries<'_>) -> Result<Self> {
        let names_state = Cell::new(false);
        let reader = tree::Reader {
            subqueries: &|inner| {
                names_state.set(names_state.get() || inner.filter.names_state());
                subqueries(inner)
            },
            depth: 0,
            is_in_subquery: false,
        };
        let mut query = reader.query(&as_tree(query)?)?;
        if let Some(state) = query.entity.field("node_state")
            && !query.filter.names_state()
            && !names_state.get()
        {
            let is_active = Filter::Equal(state, "active".into());
            query.filter = Filter::all(vec![is_active, query.filter]);
        }
        Ok(query)
    }

    /// Whether a row of an active node, as a hash, meets the query's conditions.
    pub fn admits(&self, row: &Value) -> Result<bool> {
        let cell = |(name, _): &(&str, Kind)| match *name {
            "node_state" => "active".into(),
            _ => row.get(name).cloned().unwrap_or_default(),
        };
        let cells: Vec<_> = self.entity.fields().iter().map(cell).collect();
        self.filter.admits(&cells)
    }

    /// Leaves out the rows of all other nodes.
    pub(crate) fn confined_to(mut self, nodes: &Set<Vec<Value>>) -> Self {
        if let Some(certname) = self.entity.field("certname") {
            self.filter = Filter::all(vec![Filter::In(vec![certname], nodes.clone()), self.filter]);
        }
        self
    }

    /// Every field that the filter or the result needs.
    pub(crate) fn fields(&self) -> Vec<&Field> {
        let mut fields = self.filter.fields();
        fields.extend(self.shape.fields());
        fields
    }

    /// The names of [`Query::fields`], each once.
    pub(crate) fn field_names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.fields().iter().map(|field| field.name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn deeper(depth: usize) -> Result<usize> {
    if depth >= NESTING_LIMIT {
        bail!("the query nests deeper than the limit of {NESTING_LIMIT} levels");
    }
    Ok(depth + 1)
}
