//! Reads a query from its form as nested arrays.

use std::cmp::Ordering;

use bunraku_base::{Diagnostic, Regex, Result, Set, bail, error, with_stack};
use bunraku_value::{Value, json};

use super::shape::FUNCTIONS;
use super::{Entity, Field, Filter, Query, Shape, Subqueries, deeper, pql};
use crate::timestamp_text;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub subqueries: Subqueries<'a>,
    pub depth: usize,
}

fn malformed(tree: &Value) -> Diagnostic {
    let text: String = json::to_string(tree)
        .unwrap_or_default()
        .chars()
        .take(200)
        .collect();
    error!("this part of the query is not well formed: {text}")
}

fn clause(tree: &Value) -> Result<(&str, &[Value])> {
    let parts = tree.as_array().and_then(|parts| parts.split_first());
    parts
        .and_then(|(operator, operands)| Some((operator.as_str()?, operands)))
        .ok_or_else(|| malformed(tree))
}

fn field(entity: Entity, written: &Value, more: &[&str]) -> Result<Field> {
    let field = match (written, written.as_slice()) {
        (Value::Str(label), _) => pql::parse_field(label)?,
        (_, [Value::Str(kind), name]) if kind == "parameter" => Field {
            path: vec![name.clone()],
            ..Field::plain("parameters")
        },
        _ => return Err(malformed(written)),
    };
    let known = entity.fields().iter().chain(more);
    if !known.clone().any(|name| field.name == *name) {
        let error = error!(
            "'{}' is not a field of {} in Bunraku's own store",
            field.name,
            entity.name()
        );
        return Err(error.suggest(&field.name, known));
    }
    Ok(field)
}

/// Times are compared as text, in one form.
fn operand(field: &Field, value: &Value) -> Result<Value> {
    let text = match value.as_str() {
        Some(text) if field.is_time() => text,
        _ => return Ok(value.clone()),
    };
    let moment = text
        .parse()
        .or_else(|_| format!("{text}Z").parse())
        .or_else(|_| format!("{text}T00:00Z").parse());
    Ok(timestamp_text(
        moment.map_err(|_| error!("'{text}' is not a time, as {} needs", field.label))?,
    )
    .into())
}

impl Reader<'_> {
    fn inner(self) -> Result<Self> {
        Ok(Self {
            depth: deeper(self.depth)?,
            ..self
        })
    }

    pub fn query(self, tree: &Value) -> Result<Query> {
        match clause(tree)? {
            ("from", [Value::Str(entity), clauses @ ..]) => {
                self.query_of(Entity::named(entity)?, clauses)
            }
            _ => Err(error!(
                "a query as a tree must start with 'from' and a kind of row, such as 'nodes'"
            )),
        }
    }

    fn query_of(self, entity: Entity, clauses: &[Value]) -> Result<Query> {
        let mut shape = Shape::default();
        let mut filters = Vec::new();
        let mut waiting: Vec<_> = clauses.iter().collect();
        while let Some(tree) = waiting.pop() {
            let count = |number: i64| usize::try_from(number).map_err(|_| malformed(tree));
            match clause(tree)? {
                ("limit", [Value::Int(number)]) => shape.limit = Some(count(*number)?),
                ("offset", [Value::Int(number)]) => shape.offset = count(*number)?,
                ("group_by", fields) => {
                    shape.groups = fields
                        .iter()
                        .map(|each| field(entity, each, &[]))
                        .collect::<Result<_>>()?;
                }
                ("order_by", [keys]) => {
                    for key in keys.as_slice() {
                        let (name, direction) =
                            key.as_slice().split_first().ok_or_else(|| malformed(key))?;
                        let descends = direction
                            .first()
                            .is_some_and(|word| word.to_string().eq_ignore_ascii_case("desc"));
                        shape
                            .order
                            .push((field(entity, name, &FUNCTIONS)?, descends));
                    }
                }
                ("extract", [columns, rest @ ..]) => {
                    read_columns(entity, columns, &mut shape)?;
                    waiting.extend(rest);
                }
                _ => filters.push(self.filter(entity, tree)?),
            }
        }
        let filter = Filter::All(filters);
        let mut fields = Vec::new();
        filter.gather_fields(&mut fields);
        let names_state = fields.iter().any(|field| field.name == "node_state");
        Ok(Query {
            entity,
            filter,
            shape,
            names_state,
        })
    }

    fn filter(self, entity: Entity, tree: &Value) -> Result<Filter> {
        let inner = self.inner()?;
        let each = |parts: &[Value]| {
            parts
                .iter()
                .map(|part| inner.filter(entity, part))
                .collect::<Result<Vec<_>>>()
        };
        let field = |written| field(entity, written, entity.filter_fields());
        let kind = |written: &Value| {
            written
                .as_array()
                .and_then(|parts| parts.first().cloned())
                .unwrap_or_default()
                .to_string()
        };
        with_stack(|| match clause(tree)? {
            ("and", parts @ [_, ..]) => each(parts).map(Filter::All),
            ("or", parts @ [_, ..]) => each(parts).map(Filter::Any),
            ("not", [part]) => Ok(Filter::Not(inner.filter(entity, part)?.into())),
            ("=", [node, Value::Bool(is_active)]) if kind(node) == "node" => Ok(Filter::equal(
                Field::plain("node_state"),
                if *is_active { "active" } else { "inactive" }.into(),
            )),
            (operator, [fact, value]) if kind(fact) == "fact" => {
                let name = fact.as_slice().get(1).ok_or_else(|| malformed(fact))?;
                let tests: [Vec<Value>; 2] = [
                    vec!["=".into(), "name".into(), name.clone()],
                    vec![operator.into(), "value".into(), value.clone()],
                ];
                inner.related(Entity::Facts, &tests.map(Value::from))
            }
            ("subquery", [Value::Str(other), tests @ ..]) => {
                inner.related(Entity::named(other)?, tests)
            }
            ("in", [fields, source]) => {
                let written = if kind(fields) == "parameter" {
                    std::slice::from_ref(fields)
                } else {
                    fields.as_slice()
                };
                let fields = written.iter().map(field).collect::<Result<Vec<_>>>()?;
                Ok(Filter::In(fields, inner.tuples(source, written.len())?))
            }
            ("null?", [written, Value::Bool(wanted)]) => {
                Ok(Filter::IsNull(field(written)?, *wanted))
            }
            ("~", [written, Value::Str(pattern)]) => {
                Ok(Filter::Match(field(written)?, Regex::new(pattern)?))
            }
            ("~>", [written, Value::Array(patterns)]) => {
                let whole = patterns
                    .iter()
                    .map(|pattern| Regex::new(&format!(r"\A(?:{pattern})\z")));
                Ok(Filter::MatchSteps(
                    field(written)?,
                    whole.collect::<Result<_>>()?,
                ))
            }
            (operator @ ("=" | "<" | ">" | "<=" | ">="), [written, value]) => {
                let field = field(written)?;
                let value = operand(&field, value)?;
                let holds = match operator {
                    "=" => return Ok(Filter::equal(field, value)),
                    "<" => Ordering::is_lt,
                    ">" => Ordering::is_gt,
                    "<=" => Ordering::is_le,
                    _ => Ordering::is_ge,
                };
                if value.as_f64().is_none() && !field.is_time() {
                    bail!(
                        "'{operator}' compares numbers and times, and {} is neither",
                        value.code()
                    );
                }
                Ok(Filter::Compare(field, value, holds))
            }
            (
                "and" | "or" | "not" | "subquery" | "in" | "null?" | "~" | "~>" | "=" | "<" | ">"
                | "<=" | ">=",
                _,
            ) => Err(malformed(tree)),
            (other, _) => bail!("the operator '{other}' is not supported by Bunraku's own store"),
        })
    }

    /// The rows whose node has a row of `other` that passes the tests.
    fn related(self, other: Entity, tests: &[Value]) -> Result<Filter> {
        let mut query = self.query_of(other, tests)?;
        query.shape.columns = vec![Field::plain("certname")];
        Ok(Filter::In(
            vec![Field::plain("certname")],
            self.answer(query, 1)?,
        ))
    }

    fn tuples(self, source: &Value, width: usize) -> Result<Set<Vec<Value>>> {
        let query = match clause(source)? {
            ("array", [Value::Array(values)]) if width == 1 => {
                return Ok(values.iter().map(|value| vec![value.clone()]).collect());
            }
            ("from", _) => self.query(source)?,
            ("extract", [columns, selection]) => {
                let (selector, tests) = clause(selection)?;
                let entity = selector
                    .strip_prefix("select_")
                    .or(selector.strip_prefix("select-"));
                let mut query = self.query_of(
                    Entity::named(entity.ok_or_else(|| malformed(selection))?)?,
                    tests,
                )?;
                read_columns(query.entity, columns, &mut query.shape)?;
                query
            }
            _ => return Err(malformed(source)),
        };
        self.answer(query, width)
    }

    fn answer(self, query: Query, width: usize) -> Result<Set<Vec<Value>>> {
        if query.shape.columns.len() + query.shape.functions.len() != width {
            bail!("a subquery must give as many fields as stand before its 'in'");
        }
        // The outer query decides whether inactive nodes count.
        let rows = (self.subqueries)(&Query {
            names_state: true,
            ..query
        })?;
        Ok(rows
            .iter()
            .filter_map(Value::as_hash)
            .map(|row| row.values().cloned().collect())
            .collect())
    }
}

fn read_columns(entity: Entity, columns: &Value, shape: &mut Shape) -> Result<()> {
    for column in columns.as_slice() {
        match column.as_slice() {
            [Value::Str(kind), Value::Str(function), arguments @ ..] if kind == "function" => {
                if !FUNCTIONS.contains(&function.as_str()) {
                    bail!("the function '{function}' is not supported by Bunraku's own store");
                }
                let argument = arguments
                    .first()
                    .map(|argument| field(entity, argument, &[]))
                    .transpose()?;
                shape.functions.push((function.clone(), argument));
            }
            _ => shape.columns.push(field(entity, column, &[])?),
        }
    }
    Ok(())
}
