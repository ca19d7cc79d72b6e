//! A statement that takes over as much of a query as SQL can judge.

use bunraku_base::{Result, Str};
use bunraku_value::Value;

use super::{Reading, columns};
use crate::query::{Entity, Field, Filter, Gatherer, Sorting, plain_start, plain_text};
use crate::sql::pool::{Cell, Cells, Connection, Dialect};

/// With more wanted values than this, a column is not narrowed.
pub(super) const LIST_LIMIT: usize = 2000;
/// Both databases limit the parameters of a statement, and how its conditions nest.
const PARAMETER_LIMIT: usize = 20_000;
const WIDTH_LIMIT: usize = 50;
const DEPTH_LIMIT: usize = 8;
const FIRST_WINDOW: usize = 64;

#[derive(Clone)]
pub(super) struct Select<'q> {
    entity: Entity,
    dialect: Dialect,
    silence_limit: i64,
    /// Those that its first columns are.
    fields: Vec<Field>,
    conditions: Vec<String>,
    parameters: Vec<Value>,
    /// The tests that SQL does not make.
    pub rest: Vec<&'q Filter>,
}

impl<'q> Select<'q> {
    pub fn new(reading: &Reading<'q>) -> Self {
        Self {
            entity: reading.query.entity,
            dialect: reading.dialect,
            silence_limit: reading.silence_limit,
            fields: Vec::new(),
            conditions: Vec::new(),
            parameters: Vec::new(),
            rest: Vec::new(),
        }
    }

    pub fn expression(&self, field: &Field) -> Option<Str> {
        columns::expression(self.entity, field, self.silence_limit)
    }

    /// Selects those of the fields that are columns.
    pub fn read<'f>(&mut self, fields: impl IntoIterator<Item = &'f Field>) {
        for field in fields {
            let is_new = self.fields.iter().all(|known| known.place != field.place);
            if is_new && self.expression(field).is_some() {
                self.fields.push(field.clone());
            }
        }
    }

    pub fn require(&mut self, condition: impl Into<String>) {
        self.conditions.push(condition.into());
    }

    /// Makes each test a condition, or else leaves it to [`Select::admits`].
    pub fn test(&mut self, tests: impl IntoIterator<Item = &'q Filter>) {
        for test in tests {
            let parameter_count = self.parameters.len();
            let has_room = self.conditions.len() < WIDTH_LIMIT;
            match self.condition(test, 0).filter(|_| has_room) {
                Some(condition) => self.require(condition),
                None => {
                    self.parameters.truncate(parameter_count);
                    self.read(test.fields());
                    self.rest.push(test);
                    let names = test.candidates_for("certname").unwrap_or_default();
                    let names: Vec<_> = names
                        .into_iter()
                        .map(|name| name.to_string().into())
                        .collect();
                    if has_room && !names.is_empty() {
                        self.narrow("n.certname", names);
                    }
                    if has_room {
                        self.narrow_by_part_of_name(test);
                    }
                }
            }
        }
    }

    /// Spares a search for a part of a name the rows of all other nodes.
    fn narrow_by_part_of_name(&mut self, test: &Filter) {
        let Filter::Match(field, pattern) = test else {
            return;
        };
        if self.plain(field).as_deref() != Some("n.certname") {
            return;
        }
        if let Some(start) = plain_start(pattern) {
            self.bound_names(">=", start.into());
            self.bound_names("<=", format!("{start}{}", char::MAX).into());
        } else if let Some(part) = plain_text(pattern) {
            // Both ignore case. That `_` stands for any letter only lets more rows through.
            let like = match self.dialect {
                Dialect::Sqlite => "LIKE",
                Dialect::Postgres => "ILIKE",
            };
            let part = part.replace('\\', "_");
            let pattern = self.parameter(format!("%{part}%").into());
            self.require(format!("n.certname {like} {pattern}"));
        }
    }

    /// Requires one of the values, unless they are too many for that.
    pub fn narrow(&mut self, column: &str, values: Vec<Value>) {
        let condition = self.one_of(column, values);
        self.conditions.extend(condition);
    }

    /// Requires that a node's name stands to `name` as the sign says.
    pub fn bound_names(&mut self, sign: &str, name: Value) {
        let name = self.parameter(name);
        self.require(format!("n.certname {sign} {name}"));
    }

    /// The condition that a column has this text somewhere.
    pub fn mentions(&mut self, column: &str, needle: String) -> String {
        let function = match self.dialect {
            Dialect::Sqlite => "instr",
            Dialect::Postgres => "strpos",
        };
        format!(
            "{function}({column}, {}) > 0",
            self.parameter(needle.into())
        )
    }

    pub fn parameter(&mut self, value: Value) -> String {
        self.parameters.push(value);
        format!("${}", self.parameters.len())
    }

    pub fn one_of(&mut self, column: &str, values: Vec<Value>) -> Option<String> {
        if values.is_empty() {
            return Some("1 = 0".into());
        }
        if values.len() > LIST_LIMIT || self.parameters.len() > PARAMETER_LIMIT {
            return None;
        }
        let places: Vec<_> = values
            .into_iter()
            .map(|value| self.parameter(value))
            .collect();
        Some(format!("{column} IN ({})", places.join(", ")))
    }

    /// `None` if SQL would not give the same verdict on every row.
    fn condition(&mut self, filter: &Filter, depth: usize) -> Option<String> {
        if depth > DEPTH_LIMIT || self.parameters.len() > PARAMETER_LIMIT {
            return None;
        }
        match filter {
            Filter::AnyState => Some("1 = 1".into()),
            Filter::All(parts) => self.joined(parts, " AND ", depth),
            Filter::Any(parts) => self.joined(parts, " OR ", depth),
            Filter::Not(part) => Some(format!("NOT ({})", self.condition(part, depth + 1)?)),
            Filter::Equal(field, value) => self.comparison(field, "=", value),
            Filter::Compare(field, operator, value) => {
                self.comparison(field, operator.sign(), value)
            }
            Filter::IsNull(field, is_null) => {
                let negation = if *is_null { "" } else { "NOT " };
                Some(format!("{} IS {negation}NULL", self.plain(field)?))
            }
            Filter::In(fields, tuples) if fields.len() == 1 && tuples.len() <= LIST_LIMIT => {
                let column = self.plain(&fields[0])?;
                let values = tuples.iter().flatten();
                let values = values.map(|value| columns::stored(fields[0].kind, value));
                self.one_of(&column, values.collect::<Option<_>>()?)
            }
            _ => None,
        }
    }

    fn plain(&self, field: &Field) -> Option<Str> {
        self.expression(field).filter(|_| columns::is_plain(field))
    }

    fn comparison(&mut self, field: &Field, sign: &str, value: &Value) -> Option<String> {
        let column = self.plain(field)?;
        let parameter = self.parameter(columns::stored(field.kind, value)?);
        Some(format!("{column} {sign} {parameter}"))
    }

    fn joined(&mut self, parts: &[Filter], word: &str, depth: usize) -> Option<String> {
        if parts.is_empty() || parts.len() > WIDTH_LIMIT {
            return None;
        }
        let conditions = parts.iter().map(|part| self.condition(part, depth + 1));
        Some(format!(
            "({})",
            conditions.collect::<Option<Vec<_>>>()?.join(word)
        ))
    }

    /// The terms of an `ORDER BY` for the query's order. `None` if SQL cannot give that.
    pub fn order(&self, reading: &Reading<'_>) -> Option<Vec<String>> {
        let term = |sorting: &Sorting| {
            let column = self.plain(sorting.field()?)?;
            let is_never_null = column.ends_with("_time")
                || matches!(
                    column.as_str(),
                    "n.certname" | "e.happened" | "r.producer_timestamp"
                );
            // A constant would be taken for the name of a column.
            let column = if column.starts_with('\'') {
                format!("{column} || ''")
            } else {
                column.into()
            };
            Some(match (sorting.descends, is_never_null) {
                (false, true) => column,
                (true, true) => format!("{column} DESC"),
                (false, false) => format!("{column} NULLS LAST"),
                (true, false) => format!("{column} DESC NULLS FIRST"),
            })
        };
        reading.query.shape.order.iter().map(term).collect()
    }

    /// Whether a condition picks nodes by a statement of its own.
    pub fn has_subquery(&self) -> bool {
        let mut conditions = self.conditions.iter();
        conditions.any(|condition| condition.starts_with("n.id IN"))
    }

    /// How many columns the fields take.
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// `more` are the columns that follow the fields.
    pub fn statement(&self, more: &str, from: &str, ending: &str) -> String {
        let mut text = String::from("SELECT ");
        for column in self
            .fields
            .iter()
            .filter_map(|field| self.expression(field))
        {
            text.extend([column.as_str(), ", "]);
        }
        text.extend([more, " FROM ", from, " WHERE 1 = 1"]);
        for condition in &self.conditions {
            text.extend([" AND ", condition]);
        }
        text.extend([" ", ending]);
        text
    }

    /// Gives `visit` the cells of each row, and returns their number.
    pub fn run(
        &self,
        connection: &mut dyn Connection,
        statement: &str,
        mut visit: impl FnMut(Cells<'_>) -> Result<()>,
    ) -> Result<usize> {
        let parameters: Vec<_> = self.parameters.iter().map(Cell::of).collect();
        let mut count = 0;
        connection.query(statement, &parameters, &mut |cells| {
            count += 1;
            visit(cells)
        })?;
        Ok(count)
    }

    /// Puts the first cells into their places in `row`.
    pub fn fill(&self, row: &mut [Value], cells: Cells<'_>) -> Result<()> {
        for (field, cell) in self.fields.iter().zip(cells) {
            row[field.place] = columns::value(field.kind, *cell)?;
        }
        Ok(())
    }

    /// Copies its fields from one row to another.
    pub fn copy(&self, from: &[Value], to: &mut [Value]) {
        for field in &self.fields {
            to[field.place] = from[field.place].clone();
        }
    }

    /// Whether a row passes the tests that SQL has not made.
    pub fn admits(&self, row: &[Value]) -> Result<bool> {
        passes(&self.rest, row)
    }
}

pub(super) fn passes(tests: &[&Filter], row: &[Value]) -> Result<bool> {
    for test in tests {
        if !test.admits(row)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Calls `read` with a `LIMIT` clause after another, until the page is full. It returns how many
/// rows it has read. `is_exact` says that each of those becomes one row of the result.
pub(super) fn in_windows(
    gatherer: &mut Gatherer<'_>,
    is_exact: bool,
    mut read: impl FnMut(&mut Gatherer<'_>, &str) -> Result<usize>,
) -> Result<()> {
    let mut offset = 0;
    if is_exact && gatherer.room().is_some() {
        offset = gatherer.take_offset();
    }
    let Some(room) = gatherer.room() else {
        read(gatherer, "")?;
        return Ok(());
    };
    let mut size = if is_exact {
        room
    } else {
        room.saturating_mul(2).max(FIRST_WINDOW)
    };
    while !gatherer.is_full() {
        let [limit, start] = [size, offset].map(|number| number.min(i64::MAX as usize / 2));
        if read(gatherer, &format!(" LIMIT {limit} OFFSET {start}"))? < size {
            break;
        }
        offset = offset.saturating_add(size);
        size = size.saturating_mul(4);
    }
    Ok(())
}
