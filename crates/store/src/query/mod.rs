//! PuppetDB's query language, as far as our own store answers it.

mod entity;
mod filter;
mod pql;
mod shape;
mod tree;

use bunraku_base::{Result, bail};
use bunraku_value::{Value, json};

pub(crate) use entity::Entity;
pub(crate) use filter::{Field, Filter};
pub(crate) use shape::Shape;

const NESTING_LIMIT: usize = 200;
const TEXT_LIMIT: usize = 1 << 20;

pub struct Query {
    pub(crate) entity: Entity,
    pub(crate) filter: Filter,
    pub(crate) shape: Shape,
    /// Otherwise only active nodes count.
    pub(crate) names_state: bool,
}

/// Gives the rows of a query inside another.
pub type Subqueries<'a> = &'a dyn Fn(&Query) -> Result<Vec<Value>>;

impl Query {
    /// From PQL, from a tree, or from a tree in JSON. Its subqueries are answered here.
    pub fn parse(query: &Value, subqueries: Subqueries<'_>) -> Result<Self> {
        let tree = match query.as_str() {
            Some(text) if text.len() > TEXT_LIMIT => {
                bail!("the query is longer than the limit of {TEXT_LIMIT} bytes")
            }
            Some(text) if text.trim_start().starts_with('[') => json::parse(text, "the query")?,
            Some(text) => pql::parse(text)?,
            None => query.clone(),
        };
        tree::Reader {
            subqueries,
            depth: 0,
        }
        .query(&tree)
    }

    /// Whether the row meets the query's conditions.
    pub fn admits(&self, row: &Value) -> Result<bool> {
        self.filter.admits(row)
    }

    /// Every field that the filter or the result needs. None if the result is whole rows.
    pub(crate) fn fields(&self) -> Option<Vec<&Field>> {
        let mut fields = self.shape.fields()?;
        self.filter.gather_fields(&mut fields);
        Some(fields)
    }
}

fn deeper(depth: usize) -> Result<usize> {
    if depth >= NESTING_LIMIT {
        bail!("the query nests deeper than the limit of {NESTING_LIMIT} levels");
    }
    Ok(depth + 1)
}
