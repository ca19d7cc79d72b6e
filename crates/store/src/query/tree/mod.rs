//! Reads a query from its form as nested arrays.

mod columns;
mod comparisons;

use bunraku_base::{Diagnostic, Result, Set, bail, error, with_stack};
use bunraku_value::{Value, json};

use self::columns::{field, named};
pub use self::comparisons::parse_time;
use super::{Entity, Field, Filter, Query, Shape, Subqueries, deeper};

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub subqueries: Subqueries<'a>,
    pub depth: usize,
    pub is_in_subquery: bool,
}

fn malformed(tree: &Value) -> Diagnostic {
    let text = json::to_string(tree).unwrap_or_default();
    let start: String = text.chars().take(200).collect();
    error!("this part of the query is not well formed: {start}")
}

/// The operator in lower case, and its operands.
fn clause(tree: &Value) -> Result<(String, &[Value])> {
    match tree.as_array().and_then(|parts| parts.split_first()) {
        Some((Value::Str(operator), operands)) => Ok((operator.to_lowercase().into(), operands)),
        _ => Err(malformed(tree)),
    }
}

/// Whether it is a list that starts with `word`, as `["fact", "kernel"]` does.
fn is_headed(written: &Value, word: &str) -> bool {
    let head = written.as_array().and_then(|parts| parts.first());
    head.and_then(Value::as_str) == Some(word)
}

impl Reader<'_> {
    pub fn query(self, tree: &Value) -> Result<Query> {
        match clause(tree)? {
            (operator, [Value::Str(entity), clauses @ ..]) if operator == "from" => {
                self.query_of(Entity::named(entity)?, clauses)
            }
            _ => {
                bail!("a query as a tree must start with 'from' and a kind of row, such as 'nodes'")
            }
        }
    }

    /// Of several clauses for paging, the first counts.
    fn query_of(self, entity: Entity, clauses: &[Value]) -> Result<Query> {
        let mut shape = Shape::default();
        let mut filters = Vec::new();
        let mut distinct = None;
        let mut groups: &[Value] = &[];
        let mut order: &[Value] = &[];
        let mut waiting: Vec<_> = clauses.iter().collect();
        while let Some(tree) = waiting.pop() {
            if tree.is_undef() {
                continue;
            }
            let count = |number: i64| usize::try_from(number).map_err(|_| malformed(tree));
            let (operator, operands) = clause(tree)?;
            match (operator.as_str(), operands) {
                ("limit", [Value::Int(number)]) => shape.limit = Some(count(*number)?),
                ("offset", [Value::Int(number)]) => shape.offset = count(*number)?,
                ("group_by", fields) => groups = fields,
                ("order_by", [keys]) => order = keys.as_slice(),
                ("extract", [written, rest @ ..]) => {
                    columns::extract(entity, written, &mut shape)?;
                    waiting.extend(rest);
                }
                ("distinct_resources", [Value::Str(start), Value::Str(end)])
                    if entity == Entity::Events =>
                {
                    distinct = Some((parse_time(start)?, parse_time(end)?));
                }
                _ => filters.push(self.filter(entity, tree)?),
            }
        }
        columns::complete(entity, groups, order, &mut shape)?;
        Ok(Query {
            entity,
            filter: Filter::all(filters),
            shape,
            distinct,
            is_per_node: false,
        })
    }

    fn filter(self, entity: Entity, tree: &Value) -> Result<Filter> {
        let inner = Self {
            depth: deeper(self.depth)?,
            ..self
        };
        let each = |parts: &[Value]| -> Result<Vec<_>> {
            let filters = parts.iter().map(|part| inner.filter(entity, part));
            filters.collect()
        };
        let (operator, operands) = clause(tree)?;
        with_stack(|| match (operator.as_str(), operands) {
            ("and" | "or", [only]) => inner.filter(entity, only),
            ("and", parts @ [_, ..]) => each(parts).map(Filter::all),
            ("or", parts @ [_, ..]) => each(parts).map(Filter::Any),
            ("not", [part]) => Ok(Filter::Not(inner.filter(entity, part)?.into())),
            ("=", [node, Value::Bool(is_active)]) if is_headed(node, "node") => {
                let state = if *is_active { "active" } else { "inactive" };
                Ok(Filter::Equal(named(entity, "node_state")?, state.into()))
            }
            (_, [fact, value]) if is_headed(fact, "fact") => {
                let name = fact.as_slice().get(1).ok_or_else(|| malformed(fact))?;
                let tests: [Vec<Value>; 2] = [
                    vec!["=".into(), "name".into(), name.clone()],
                    vec![operator.as_str().into(), "value".into(), value.clone()],
                ];
                let certname = &["certname"][..];
                let tests = tests.map(Value::from);
                inner.related(entity, Entity::Facts, (certname, certname), &tests)
            }
            ("subquery", [Value::Str(other), tests @ ..]) => {
                let other = Entity::named(other)?;
                inner.related(entity, other, entity.relation(other)?, tests)
            }
            ("in", [written, source]) => inner.membership(entity, written, source),
            ("null?" | "~" | "~>" | "=" | "<" | ">" | "<=" | ">=", [written, value]) => {
                comparisons::read(entity, &operator, written, value)
            }
            (
                "and" | "or" | "not" | "subquery" | "in" | "null?" | "~" | "~>" | "=" | "<" | ">"
                | "<=" | ">=" | "limit" | "offset" | "order_by" | "extract",
                _,
            ) => Err(malformed(tree)),
            (other, _) => bail!("a query has no operator '{other}'"),
        })
    }

    /// The rows that share some fields with a row of `other` that passes the tests.
    fn related(
        self,
        entity: Entity,
        other: Entity,
        (own, foreign): (&[&str], &[&str]),
        tests: &[Value],
    ) -> Result<Filter> {
        let fields = |entity, names: &[&str]| -> Result<Vec<_>> {
            names.iter().map(|name| named(entity, name)).collect()
        };
        let mut query = self.inside().query_of(other, tests)?;
        query.shape.columns = fields(other, foreign)?;
        self.answer(fields(entity, own)?, query)
    }

    fn membership(self, entity: Entity, written: &Value, source: &Value) -> Result<Filter> {
        let written = if is_headed(written, "parameter") {
            std::slice::from_ref(written)
        } else {
            written.as_slice()
        };
        let fields = written.iter().map(|written| field(entity, written));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let (operator, operands) = clause(source)?;
        let query = match (operator.as_str(), operands, &fields[..]) {
            ("array", [Value::Array(values)], [field]) => {
                let tuple = |value| Ok(vec![comparisons::operand(field, value)?]);
                let tuples = values.iter().map(tuple).collect::<Result<_>>()?;
                return Ok(Filter::In(fields, tuples));
            }
            ("from", ..) => self.inside().query(source)?,
            ("extract", [columns, selection, rest @ ..], _) => {
                let (selector, tests) = clause(selection)?;
                let other = selector.strip_prefix("select_");
                let other = other.or(selector.strip_prefix("select-"));
                let other = Entity::named(other.ok_or_else(|| malformed(selection))?)?;
                let extract = Value::from(vec!["extract".into(), columns.clone()]);
                self.inside()
                    .query_of(other, &[&[extract], tests, rest].concat())?
            }
            _ => return Err(malformed(source)),
        };
        self.answer(fields, query)
    }

    /// The reader for a subquery's own clauses.
    fn inside(self) -> Self {
        Self {
            is_in_subquery: true,
            ..self
        }
    }

    /// The test that `fields` are among the rows of a subquery. Inactive nodes count in that: the
    /// outermost query decides about them.
    fn answer(self, fields: Vec<Field>, mut query: Query) -> Result<Filter> {
        let shape = &query.shape;
        let functions = shape.functions.iter().map(|function| &function.name);
        let labels: Set<_> = shape
            .columns
            .iter()
            .map(|field| &field.label)
            .chain(functions)
            .collect();
        if labels.len() != fields.len() {
            bail!("a subquery must give as many fields as stand before its 'in'");
        }
        let mut pairs = fields.iter().zip(&shape.columns);
        query.is_per_node = !self.is_in_subquery
            && (shape.limit, shape.offset) == (None, 0)
            && pairs.any(|(own, other)| own.name == "certname" && other.name == "certname");
        let rows = (self.subqueries)(query)?;
        let tuples = rows.iter().filter_map(Value::as_hash);
        let tuples = tuples.map(|row| row.values().cloned().collect::<Vec<_>>());
        let tuples = tuples.filter(|tuple| tuple.len() == fields.len()).collect();
        Ok(Filter::In(fields, tuples))
    }
}
