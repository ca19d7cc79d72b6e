//! A page needs its subqueries only for the nodes that it may show.

use std::cell::Cell;

use bunraku_base::{Result, Set, Str, with_stack};
use bunraku_value::Value;

use super::select::LIST_LIMIT;
use crate::Page;
use crate::query::{Entity, Filter, Operator, OrderKey, Query, Shape, Sorting};
use crate::sql::Database;

/// A page is first sought among so many times its size of nodes, and then among as many more.
const WIDENING: usize = 6;

/// A query that is known to be sound, with nothing in its subqueries yet.
pub(super) struct Outline {
    query: Query,
    has_subqueries: bool,
    /// Some can be answered for a few nodes at a time.
    has_per_node: bool,
}

impl Database {
    pub(super) fn outline(&self, written: &Value) -> Result<Outline> {
        let has_subqueries = Cell::new(false);
        let has_per_node = Cell::new(false);
        let query = Query::parse(written, &|inner| {
            self.check_resources(&inner)?;
            has_subqueries.set(true);
            has_per_node.set(has_per_node.get() || inner.is_per_node);
            Ok(Vec::new())
        })?;
        self.check_resources(&query)?;
        Ok(Outline {
            query,
            has_subqueries: has_subqueries.get(),
            has_per_node: has_per_node.get(),
        })
    }

    pub(super) fn answer(
        &self,
        written: &Value,
        outline: Outline,
        wants_total: bool,
    ) -> Result<Page> {
        if outline.has_per_node
            && !wants_total
            && let Some(rows) = self.page_of_first_nodes(written, &outline.query)?
        {
            return Ok(Page { rows, total: None });
        }
        let query = if outline.has_subqueries {
            self.prepare(written)?
        } else {
            outline.query
        };
        let rows = self.rows(&query)?;
        let total = if wants_total {
            Some(self.total(query)?)
        } else {
            None
        };
        Ok(Page { rows, total })
    }

    /// `None` if the nodes that come first in the query's order do not fill its page.
    fn page_of_first_nodes(&self, written: &Value, outline: &Query) -> Result<Option<Vec<Value>>> {
        let shape = &outline.shape;
        let comes_by_node = match outline.entity {
            Entity::Nodes => true,
            Entity::Reports | Entity::Events => false,
            Entity::Resources if shape.order.is_empty() => false,
            _ => shape.follows_certname(),
        };
        let Some(page_end) = shape.page_end().filter(|end| comes_by_node && *end > 0) else {
            return Ok(None);
        };
        let mut count = page_end.saturating_mul(WIDENING);
        let mut start = None;
        while count <= LIST_LIMIT {
            let nodes = self.first_nodes(outline, start.as_ref(), count)?;
            let query = Query::parse(written, &|inner| {
                if inner.is_per_node {
                    self.rows(&inner.confined_to(&nodes))
                } else {
                    self.rows(&inner)
                }
            })?;
            let rows = self.rows(&query.confined_to(&nodes))?;
            if Some(rows.len()) == shape.limit || nodes.len() < count {
                return Ok(Some(rows));
            }
            if start.is_none() && shape.follows_certname() {
                start = Some(self.first_possible_name(written)?);
            } else {
                count *= WIDENING;
            }
        }
        Ok(None)
    }

    /// The query admits no node whose name comes before this one. Each subquery is asked only for
    /// its first node.
    fn first_possible_name(&self, written: &Value) -> Result<Str> {
        let query = Query::parse(written, &|mut inner| {
            if inner.is_per_node
                && let Some(certname) = inner.entity.field("certname")
            {
                inner.shape.order = vec![Sorting {
                    key: OrderKey::Field(certname),
                    descends: false,
                }];
                inner.shape.limit = Some(1);
            }
            self.rows(&inner)
        })?;
        Ok(first_name(&query.filter).unwrap_or_default().into())
    }

    /// Their names, active or not.
    fn first_nodes(
        &self,
        outline: &Query,
        start: Option<&Str>,
        count: usize,
    ) -> Result<Set<Vec<Value>>> {
        let certname = Entity::Nodes.field("certname");
        let filter = match certname.clone().zip(start) {
            Some((certname, start)) => Filter::Compare(certname, Operator::AtLeast, start.into()),
            None => Filter::AnyState,
        };
        let mut shape = Shape {
            columns: Vec::from_iter(certname),
            limit: Some(count),
            ..Shape::default()
        };
        if outline.entity == Entity::Nodes {
            shape.order = outline.shape.order.clone();
        }
        let rows = self.rows(&Query {
            entity: Entity::Nodes,
            filter,
            shape,
            distinct: None,
            is_per_node: false,
        })?;
        let names = rows.iter().filter_map(|row| row.get("certname"));
        Ok(names.map(|name| vec![name.clone()]).collect())
    }
}

/// The first name that a test may admit, if it shows that much.
fn first_name(test: &Filter) -> Option<&str> {
    match test {
        Filter::All(parts) => with_stack(|| parts.iter().filter_map(first_name).max()),
        Filter::Any(parts) => with_stack(|| parts.iter().map(first_name).min()?),
        _ => {
            let names = test.candidates_for("certname")?.into_iter();
            names.map(Value::as_str).min()?
        }
    }
}
