//! What becomes of the rows that a filter admits: columns, groups, order and paging.

use std::cmp::Ordering;

use bunraku_base::{OrderedMap, Result, Str, bail};
use bunraku_value::{Hash, Value};

use super::jsonb::compare;
use super::{Field, Kind};

const ROW_LIMIT: usize = 2_000_000;
pub(super) const FUNCTIONS: [&str; 5] = ["count", "sum", "avg", "min", "max"];

#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub columns: Vec<Field>,
    pub functions: Vec<Function>,
    pub groups: Vec<Field>,
    pub order: Vec<Sorting>,
    pub offset: usize,
    pub limit: Option<usize>,
}

/// A column such as `count()` or `max(value)`.
#[derive(Clone)]
pub(crate) struct Function {
    pub name: Str,
    pub argument: Option<Field>,
}

/// One term of a query's `order by`.
#[derive(Clone)]
pub(crate) struct Sorting {
    pub key: OrderKey,
    pub descends: bool,
}

#[derive(Clone)]
pub(crate) enum OrderKey {
    Field(Field),
    /// Its place among the shape's functions.
    Function(usize),
}

impl Sorting {
    /// `None` if it goes by a function.
    pub fn field(&self) -> Option<&Field> {
        match &self.key {
            OrderKey::Field(field) => Some(field),
            OrderKey::Function(_) => None,
        }
    }

    /// Whether it puts the names of nodes in ascending order.
    pub fn follows_certname(&self) -> bool {
        !self.descends && self.field().is_some_and(|field| field.name == "certname")
    }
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
    fn add(&mut self, value: &Value, kind: Kind, times: usize) {
        if value.is_undef() {
            return;
        }
        self.count += times;
        match value.as_f64() {
            Some(number) => {
                self.numbers += times;
                self.sum += number * times as f64;
            }
            // Of facts, only numbers have a least and a greatest.
            None if kind == Kind::Data => return,
            None => {}
        }
        if self.least.is_undef() || compare(value, &self.least).is_lt() {
            self.least = value.clone();
        }
        if self.greatest.is_undef() || compare(value, &self.greatest).is_gt() {
            self.greatest = value.clone();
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

impl Shape {
    pub fn is_grouped(&self) -> bool {
        !self.functions.is_empty() || !self.groups.is_empty()
    }

    /// All that the result needs.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        let arguments = self
            .functions
            .iter()
            .filter_map(|function| function.argument.as_ref());
        let keys = self.order.iter().filter_map(Sorting::field);
        let shown = self.columns.iter().chain(arguments);
        shown.chain(&self.groups).chain(keys)
    }

    /// How many rows in the right order make the result. `None` if it needs all.
    pub fn page_end(&self) -> Option<usize> {
        let limit = self.limit.filter(|_| !self.is_grouped())?;
        Some(limit.saturating_add(self.offset))
    }

    /// Whether rows that come by the names of their nodes are in the right order.
    pub fn follows_certname(&self) -> bool {
        match &self.order[..] {
            [] => true,
            [only] => only.follows_certname(),
            _ => false,
        }
    }

    /// The shape whose one row has, as its `count`, the number of rows.
    pub fn count() -> Self {
        Self {
            functions: vec![Function {
                name: "count".into(),
                argument: None,
            }],
            ..Self::default()
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let keys = self.order.iter().filter_map(Sorting::field);
        for field in self.columns.iter().chain(keys) {
            let is_its_group = |group: &Field| group.label == field.label;
            if self.is_grouped() && !self.groups.iter().any(is_its_group) {
                let label = &field.label;
                bail!("'{label}' must be in the query's 'group by', or inside a function");
            }
        }
        Ok(())
    }
}

/// Takes rows one at a time, and keeps only what the result needs.
pub(crate) struct Gatherer<'s> {
    shape: &'s Shape,
    /// The rows come in the order of the result.
    is_ordered: bool,
    /// How many of the first rows are not in the result, and still to be passed over.
    to_skip: usize,
    /// Each with the values that order it.
    rows: Vec<(Vec<Value>, Hash)>,
    /// By the values that a group shares: the totals for each function. In the order of `rows`.
    groups: OrderedMap<Vec<Value>, Vec<Totals>>,
}

impl<'s> Gatherer<'s> {
    pub fn new(shape: &'s Shape) -> Self {
        Self {
            shape,
            is_ordered: shape.order.is_empty() && !shape.is_grouped(),
            to_skip: shape.offset,
            rows: Vec::new(),
            groups: OrderedMap::default(),
        }
    }

    /// Promises that rows will come in the order of the result.
    pub fn expect_order(&mut self) {
        self.is_ordered = !self.shape.is_grouped();
    }

    /// Promises that the rows before the offset will not come at all. Gives their number.
    pub fn take_offset(&mut self) -> usize {
        std::mem::take(&mut self.to_skip)
    }

    /// How many more rows it can use. `None` if it needs all.
    pub fn room(&self) -> Option<usize> {
        let limit = self.shape.limit.filter(|_| self.is_ordered)?;
        Some(self.to_skip.saturating_add(limit - self.rows.len()))
    }

    pub fn is_full(&self) -> bool {
        self.room() == Some(0)
    }

    pub fn add(&mut self, row: &[Value]) -> Result<()> {
        self.add_times(row, 1)
    }

    /// Only a grouped shape takes a row several times at once.
    pub fn add_times(&mut self, row: &[Value], times: usize) -> Result<()> {
        let shape = self.shape;
        if shape.is_grouped() {
            let key = shape.groups.iter().map(|field| field.shown(row)).collect();
            let fresh = || vec![Totals::default(); shape.functions.len()];
            let totals = self.groups.entry(key).or_insert_with(fresh);
            for (totals, function) in totals.iter_mut().zip(&shape.functions) {
                match &function.argument {
                    Some(field) => totals.add(&field.shown(row), field.kind, times),
                    None => totals.count += times,
                }
            }
            if self.groups.len() == self.rows.len() {
                return Ok(());
            }
        } else if self.is_full() {
            return Ok(());
        } else if self.is_ordered && self.to_skip > 0 {
            self.to_skip -= 1;
            return Ok(());
        }
        if self.rows.len() >= ROW_LIMIT {
            bail!("the query has more rows than the limit of {ROW_LIMIT}");
        }
        let mut keys = Vec::new();
        if !self.is_ordered {
            let fields = shape.order.iter().map(Sorting::field);
            keys.extend(fields.map(|field| field.map_or(Value::Undef, |f| f.shown(row))));
        }
        let shown = shape.columns.iter().map(|f| (&f.label, f.shown(row)));
        self.rows.push((keys, shown.collect()));
        Ok(())
    }

    pub fn finish(mut self) -> Vec<Hash> {
        let shape = self.shape;
        // As in SQL, a count of no rows is one row.
        if self.rows.is_empty() && shape.groups.is_empty() && !shape.functions.is_empty() {
            let totals = vec![Totals::default(); shape.functions.len()];
            self.groups.insert(Vec::new(), totals);
            self.rows.push(Default::default());
        }
        for ((keys, row), totals) in self.rows.iter_mut().zip(self.groups.values()) {
            let result = |place: usize| totals[place].result(&shape.functions[place].name);
            for (place, function) in shape.functions.iter().enumerate() {
                row.insert(&function.name, result(place));
            }
            for (value, sorting) in keys.iter_mut().zip(&shape.order) {
                if let OrderKey::Function(place) = sorting.key {
                    *value = result(place);
                }
            }
        }
        if !self.is_ordered {
            self.rows
                .sort_by(|(left, _), (right, _)| compare_keys(&shape.order, left, right));
        }
        let page = self.rows.into_iter().skip(self.to_skip);
        let page = page.take(shape.limit.unwrap_or(usize::MAX));
        page.map(|(_, row)| row).collect()
    }
}

/// Compares the values that two rows have for the keys. A missing value counts as the greatest.
pub(crate) fn compare_keys(keys: &[Sorting], left: &[Value], right: &[Value]) -> Ordering {
    for ((left, right), sorting) in left.iter().zip(right).zip(keys) {
        let by_presence = left.is_undef().cmp(&right.is_undef());
        let order = by_presence.then_with(|| compare(left, right));
        if order.is_ne() {
            return if sorting.descends {
                order.reverse()
            } else {
                order
            };
        }
    }
    Ordering::Equal
}
