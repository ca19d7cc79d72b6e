//! What becomes of the rows that a filter admits: columns, groups, order and paging.

use std::cmp::Ordering;

use bunraku_base::{OrderedMap, Result, Str, bail};
use bunraku_value::{Hash, Value};

use super::filter::compare;
use super::{Entity, Field};

const ROW_LIMIT: usize = 2_000_000;
pub(crate) const FUNCTIONS: [&str; 5] = ["count", "sum", "avg", "min", "max"];

#[derive(Default)]
pub(crate) struct Shape {
    /// With none, all of the entity's.
    pub columns: Vec<Field>,
    pub functions: Vec<(Str, Option<Field>)>,
    pub groups: Vec<Field>,
    /// Each with whether it descends.
    pub order: Vec<(Field, bool)>,
    pub offset: usize,
    pub limit: Option<usize>,
}

/// What the functions need to know of the values of one column in one group.
#[derive(Clone, Default)]
struct Totals {
    count: usize,
    numbers: usize,
    sum: f64,
    least: Value,
    greatest: Value,
}

impl Totals {
    fn add(&mut self, value: &Value) {
        if value.is_undef() {
            return;
        }
        self.count += 1;
        self.numbers += usize::from(value.as_f64().is_some());
        self.sum += value.as_f64().unwrap_or_default();
        for (extreme, side) in [
            (&mut self.least, Ordering::Less),
            (&mut self.greatest, Ordering::Greater),
        ] {
            if extreme.is_undef() || compare(value, extreme) == Some(side) {
                *extreme = value.clone();
            }
        }
    }

    fn result(&self, function: &str) -> Value {
        match function {
            "count" => self.count.into(),
            "min" => self.least.clone(),
            "max" => self.greatest.clone(),
            _ if self.numbers == 0 => Value::Undef,
            "avg" => (self.sum / self.numbers as f64).into(),
            _ if self.sum == self.sum as i64 as f64 => (self.sum as i64).into(),
            _ => self.sum.into(),
        }
    }
}

/// Takes rows one at a time, and keeps only what the result needs.
pub(crate) struct Gatherer<'s> {
    shape: &'s Shape,
    columns: Vec<Field>,
    /// Each with the values that order it.
    rows: Vec<(Vec<Value>, Hash)>,
    /// By the values that a group shares: its place in `rows`, and the totals for each function.
    groups: OrderedMap<Vec<Value>, (usize, Vec<Totals>)>,
}

fn values<'f>(fields: impl IntoIterator<Item = &'f Field>, row: &Value) -> Vec<Value> {
    fields
        .into_iter()
        .map(|field| field.read(row).cloned().unwrap_or_default())
        .collect()
}

impl Shape {
    fn is_grouped(&self) -> bool {
        !self.functions.is_empty() || !self.groups.is_empty()
    }

    /// All that the result needs. `None` if it is whole rows.
    pub fn fields(&self) -> Option<Vec<&Field>> {
        if self.columns.is_empty() && self.functions.is_empty() {
            return None;
        }
        let arguments = self
            .functions
            .iter()
            .filter_map(|(_, field)| field.as_ref());
        let all = self
            .columns
            .iter()
            .chain(arguments)
            .chain(&self.groups)
            .chain(self.order.iter().map(|(field, _)| field));
        Some(all.collect())
    }

    pub fn gatherer(&self, entity: Entity) -> Result<Gatherer<'_>> {
        let columns = match self.fields() {
            Some(_) => self.columns.clone(),
            None => entity
                .fields()
                .iter()
                .map(|name| Field::plain(name))
                .collect(),
        };
        let is_loose =
            |column: &&Field| !self.groups.iter().any(|group| group.label == column.label);
        if self.is_grouped()
            && let Some(loose) = columns.iter().find(is_loose)
        {
            bail!(
                "'{}' must be in the query's 'group by', or inside a function",
                loose.label
            );
        }
        Ok(Gatherer {
            shape: self,
            columns,
            rows: Vec::new(),
            groups: OrderedMap::default(),
        })
    }
}

impl Gatherer<'_> {
    pub fn add(&mut self, row: &Value) -> Result<()> {
        let shape = self.shape;
        if shape.is_grouped() {
            let fresh = || {
                (
                    self.rows.len(),
                    vec![Totals::default(); shape.functions.len()],
                )
            };
            let (place, totals) = self
                .groups
                .entry(values(&shape.groups, row))
                .or_insert_with(fresh);
            for (totals, (_, field)) in totals.iter_mut().zip(&shape.functions) {
                totals.add(field.as_ref().map_or(&Value::Bool(true), |field| {
                    field.read(row).unwrap_or(&Value::Undef)
                }));
            }
            if *place < self.rows.len() {
                return Ok(());
            }
        } else if shape.order.is_empty()
            && shape
                .limit
                .is_some_and(|limit| self.rows.len() >= limit.saturating_add(shape.offset))
        {
            return Ok(());
        }
        if self.rows.len() >= ROW_LIMIT {
            bail!("the query has more rows than the limit of {ROW_LIMIT}");
        }
        let shown = self
            .columns
            .iter()
            .map(|column| &column.label)
            .zip(values(&self.columns, row))
            .collect();
        self.rows.push((
            values(shape.order.iter().map(|(field, _)| field), row),
            shown,
        ));
        Ok(())
    }

    pub fn finish(mut self) -> Vec<Value> {
        let shape = self.shape;
        // As in SQL, a count of no rows is one row.
        if self.rows.is_empty() && shape.groups.is_empty() && !shape.functions.is_empty() {
            self.groups.insert(
                Vec::new(),
                (0, vec![Totals::default(); shape.functions.len()]),
            );
            self.rows
                .push((vec![Value::Undef; shape.order.len()], Hash::default()));
        }
        for ((keys, row), (_, totals)) in self.rows.iter_mut().zip(self.groups.values()) {
            for ((function, _), totals) in shape.functions.iter().zip(totals) {
                row.insert(function, totals.result(function));
                // The query may be ordered by the function's result, which is known only now.
                for (key, (field, _)) in keys.iter_mut().zip(&shape.order) {
                    if field.name == *function {
                        *key = totals.result(function);
                    }
                }
            }
        }
        self.rows.sort_by(|(left, _), (right, _)| {
            let each = left.iter().zip(right).zip(&shape.order);
            let mut orders = each.map(|((left, right), (_, descends))| {
                if *descends {
                    order(right, left)
                } else {
                    order(left, right)
                }
            });
            orders
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal)
        });
        self.rows
            .into_iter()
            .skip(shape.offset)
            .take(shape.limit.unwrap_or(usize::MAX))
            .map(|(_, row)| row.into())
            .collect()
    }
}

/// Total, unlike [`compare`]. A missing value comes last.
fn order(left: &Value, right: &Value) -> Ordering {
    let rank = |value: &Value| match value {
        Value::Str(_) => 0,
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => 1,
        Value::Bool(_) => 2,
        Value::Undef => 4,
        _ => 3,
    };
    rank(left)
        .cmp(&rank(right))
        .then_with(|| match (left.as_f64(), right.as_f64()) {
            (Some(left), Some(right)) => left.total_cmp(&right),
            _ => compare(left, right).unwrap_or(Ordering::Equal),
        })
}
