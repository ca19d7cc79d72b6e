//! Queries on our own store. SQL narrows the rows by their indexed columns; the query's filter
//! judges them.

use bunraku_base::{Result, Str, error, with_stack};
use bunraku_compiler::{StoreReader, WHOLE_PARAMETERS};
use bunraku_value::{Hash, Value, hash, json};

use super::pool::Cells;
use super::{Database, placeholders};
use crate::query::{Entity, Query};

/// With more wanted values than this, a column is not narrowed.
const LIST_LIMIT: usize = 5000;
const IS_ACTIVE: &str = "n.deactivated IS NULL AND n.expired IS NULL";

/// The fields of a node's row that come from its latest report, each with its name there.
const FROM_LATEST_REPORT: [(&str, &str); 9] = [
    ("report_environment", "environment"),
    ("report_timestamp", "end_time"),
    ("latest_report_hash", "hash"),
    ("latest_report_status", "status"),
    ("latest_report_noop", "noop"),
    ("latest_report_noop_pending", "noop_pending"),
    ("latest_report_corrective_change", "corrective_change"),
    ("latest_report_job_id", "job_id"),
    ("cached_catalog_status", "cached_catalog_status"),
];

type Sink<'a> = &'a mut dyn FnMut(Hash) -> Result<()>;

/// A statement over the table `nodes`, as `n`, and at most one other.
#[derive(Default)]
struct Select {
    columns: &'static str,
    join: String,
    order: &'static str,
    /// Fields that are columns too.
    indexed: &'static [&'static str],
    parameters: Vec<String>,
}

impl Select {
    fn one_of(&mut self, column: &str, values: Vec<String>) -> String {
        if values.is_empty() {
            return "1 = 0".into();
        }
        let condition = format!(
            "{column} IN ({})",
            placeholders(self.parameters.len(), values.len())
        );
        self.parameters.extend(values);
        condition
    }
}

fn decode(cell: Option<&str>) -> Result<Value> {
    cell.map_or(Ok(Value::Undef), |text| json::parse(text, "a stored value"))
}

fn with_data(mut row: Hash, cell: Option<&str>) -> Result<Hash> {
    row.make_mut().extend(
        decode(cell)?
            .as_hash()
            .into_iter()
            .flat_map(|data| data.iter())
            .map(|(k, v)| (k.clone(), v.clone())),
    );
    Ok(row)
}

impl StoreReader for Database {
    fn query(&self, query: &Value) -> Result<Value> {
        Ok(self
            .answer(&Query::parse(query, &|inner| self.answer(inner))?)?
            .into())
    }

    fn exported(&self, _: &Str, query: &Value) -> Result<Value> {
        let query = Query::parse(query, &|inner| self.answer(inner))?;
        let mut rows = Vec::new();
        self.resources(&query, Reader::Collector, &mut |row| {
            let row = Value::from(row);
            if query.filter.admits(&row)? {
                rows.push(row);
            }
            Ok(())
        })?;
        Ok(rows.into())
    }
}

/// Whom rows are for.
#[derive(Clone, Copy)]
enum Reader {
    Query,
    /// It gets the secrets of exports too.
    Collector,
}

impl Database {
    fn answer(&self, query: &Query) -> Result<Vec<Value>> {
        let mut gatherer = query.shape.gatherer(query.entity)?;
        let sink = &mut |row: Hash| {
            let row = Value::from(row);
            if query.filter.admits(&row)? {
                gatherer.add(&row)
            } else {
                Ok(())
            }
        };
        match query.entity {
            Entity::Nodes => self.nodes(query, sink),
            Entity::Facts => self.facts(query, sink),
            Entity::FactContents => self.facts(query, &mut |fact| {
                let part = |key| fact.get_str(key).cloned().unwrap_or_default();
                leaves(&fact, &mut vec![part("name")], &part("value"), sink)
            }),
            Entity::Inventory => self.inventory(query, sink),
            Entity::Resources => self.resources(query, Reader::Query, sink),
            Entity::Reports => self.reports(query, sink),
        }?;
        Ok(gatherer.finish())
    }

    /// Gives `row` the start of a row, with the node's name and state, and the selected cells.
    fn scan(
        &self,
        query: &Query,
        mut select: Select,
        row: &mut dyn FnMut(Hash, Cells<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut conditions = vec![
            if query.names_state {
                "1 = 1"
            } else {
                IS_ACTIVE
            }
            .to_owned(),
        ];
        for (table, &field) in [("n", &"certname")]
            .into_iter()
            .chain(select.indexed.iter().map(|field| ("t", field)))
        {
            if let Some(wanted) = query
                .filter
                .candidates_for(field)
                .filter(|wanted| wanted.len() <= LIST_LIMIT)
            {
                conditions.push(select.one_of(
                    &format!("{table}.{field}"),
                    wanted.into_iter().map(Value::to_string).collect(),
                ));
            }
        }
        let Select {
            columns,
            join,
            order,
            parameters,
            ..
        } = select;
        let statement = format!(
            "SELECT n.certname, CASE WHEN {IS_ACTIVE} THEN 'active' ELSE 'inactive' END, \
             {columns} FROM nodes n {join} \
             WHERE {} ORDER BY n.certname{order}",
            conditions.join(" AND "),
        );
        let parameters: Vec<_> = parameters.iter().map(|text| Some(text.as_str())).collect();
        self.pool.read(|connection| {
            connection.query(&statement, &parameters, &mut |cells| {
                row(
                    hash! { "certname" => cells[0], "node_state" => cells[1] },
                    &cells[2..],
                )
            })
        })
    }

    fn nodes(&self, query: &Query, sink: Sink<'_>) -> Result<()> {
        let columns = "latest_report, deactivated, expired, facts_environment, facts_timestamp, \
                       catalog_environment, catalog_timestamp";
        self.scan(
            query,
            Select {
                columns,
                ..Select::default()
            },
            &mut |mut row, cells| {
                let report = decode(cells[0])?;
                let own = columns
                    .split(", ")
                    .zip(cells)
                    .skip(1)
                    .map(|(name, cell)| (name, Value::from(*cell)));
                let reported = FROM_LATEST_REPORT
                    .map(|(name, key)| (name, report.get(key).cloned().unwrap_or_default()));
                row.make_mut().extend(
                    own.chain(reported)
                        .map(|(name, value)| (name.into(), value)),
                );
                sink(row)
            },
        )
    }

    fn facts(&self, query: &Query, sink: Sink<'_>) -> Result<()> {
        let select = Select {
            columns: "n.facts_environment, t.name, t.value",
            order: ", t.name",
            indexed: &["name"],
            ..joined("facts")
        };
        self.scan(query, select, &mut |mut row, cells| {
            row.insert("environment", cells[0]);
            row.insert("name", cells[1]);
            row.insert("value", decode(cells[2])?);
            sink(row)
        })
    }

    fn inventory(&self, query: &Query, sink: Sink<'_>) -> Result<()> {
        let columns = "n.facts_environment, n.facts_timestamp, t.name, t.value";
        let mut select = Select {
            columns,
            order: ", t.name",
            ..Select::default()
        };
        let wanted =
            facts_named_by(query).map_or("1 = 1".into(), |names| select.one_of("t.name", names));
        select.join = format!("LEFT JOIN facts t ON t.certname = n.certname AND {wanted}");
        // A node's facts come as rows of their own, one after the other.
        let mut current: Option<(Hash, Hash)> = None;
        let mut finish = |(mut row, facts): (Hash, Hash)| {
            row.insert(
                "trusted",
                facts
                    .get_str("trusted")
                    .cloned()
                    .unwrap_or_else(|| Hash::default().into()),
            );
            row.insert("facts", facts);
            sink(row)
        };
        self.scan(query, select, &mut |mut row, cells| {
            let is_other_node =
                |(last, _): &mut (Hash, Hash)| last.get_str("certname") != row.get_str("certname");
            if let Some(previous) = current.take_if(is_other_node) {
                finish(previous)?;
            }
            if cells[1].is_none() {
                return Ok(());
            }
            let (_, facts) = current.get_or_insert_with(|| {
                row.insert("environment", cells[0]);
                row.insert("timestamp", cells[1]);
                (row, Hash::default())
            });
            if let Some(name) = cells[2] {
                facts.insert(Str::from(name), decode(cells[3])?);
            }
            Ok(())
        })?;
        match current {
            Some(last) => finish(last),
            None => Ok(()),
        }
    }

    fn resources(&self, query: &Query, reader: Reader, sink: Sink<'_>) -> Result<()> {
        if !self.has_resources {
            return Err(error!("the store holds no resources")
                .hint("set storeconfigs = true on the server"));
        }
        let columns = "n.catalog_environment, t.digest, t.data";
        let order = ", t.type, t.title";
        let mut select = Select {
            columns,
            order,
            indexed: &["type", "title", "exported"],
            ..joined("resources")
        };
        if let Reader::Collector = reader {
            select.columns = "n.catalog_environment, t.digest, t.data, w.data";
            select.join += " LEFT JOIN whole_parameters w \
                            ON w.certname = t.certname AND w.type = t.type AND w.title = t.title";
        }
        self.scan(query, select, &mut |mut row, cells| {
            row.insert("environment", cells[0]);
            row.insert("resource", cells[1]);
            if let Some(&whole) = cells.get(3) {
                row.insert(WHOLE_PARAMETERS, decode(whole)?);
            }
            sink(with_data(row, cells[2])?)
        })
    }

    fn reports(&self, query: &Query, sink: Sink<'_>) -> Result<()> {
        let columns = "t.hash, t.receive_time, t.data, n.latest_report";
        let select = Select {
            columns,
            order: ", t.receive_time",
            indexed: &["hash"],
            ..joined("reports")
        };
        self.scan(query, select, &mut |mut row, cells| {
            row.insert("hash", cells[0]);
            row.insert("receive_time", cells[1]);
            row.insert(
                "latest_report?",
                decode(cells[3])?.get("hash").and_then(Value::as_str) == cells[0],
            );
            sink(with_data(row, cells[2])?)
        })
    }
}

fn joined(table: &str) -> Select {
    Select {
        join: format!("JOIN {table} t ON t.certname = n.certname"),
        ..Select::default()
    }
}

/// None if the query needs all facts.
fn facts_named_by(query: &Query) -> Option<Vec<String>> {
    let names = query
        .fields()?
        .into_iter()
        .filter_map(|field| match field.name.as_str() {
            "facts" => Some(field.path.first().map(Value::to_string)),
            "trusted" => Some(Some("trusted".into())),
            _ => None,
        });
    names
        .collect::<Option<Vec<_>>>()
        .filter(|names| names.len() <= LIST_LIMIT)
}

/// A row for each value inside a fact that is no array or hash.
fn leaves(fact: &Hash, path: &mut Vec<Value>, value: &Value, sink: Sink<'_>) -> Result<()> {
    let parts: Vec<(Value, &Value)> = match value {
        Value::Array(list) => list
            .iter()
            .enumerate()
            .map(|(index, part)| (index.into(), part))
            .collect(),
        Value::Hash(hash) => hash.iter().map(|(key, part)| (key.clone(), part)).collect(),
        _ => {
            let mut row = fact.clone();
            row.insert("path", path.clone());
            row.insert("value", value.clone());
            return sink(row);
        }
    };
    for (step, part) in parts {
        path.push(step);
        with_stack(|| leaves(fact, path, part, sink))?;
        path.pop();
    }
    Ok(())
}
