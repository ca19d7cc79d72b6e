//! The fields that hold rows of another kind. Until the page is known, they hold an id.

use bunraku_base::Result;
use bunraku_value::{Hash, Value, hash};

use super::columns;
use crate::query::{Entity, Kind, Query};
use crate::report::picked;
use crate::sql::parts::{self, PartKind};
use crate::sql::pool::{Cell, Connection};
use crate::sql::{moment, packing};

const ROOT: &str = "/pdb/query/v4";

/// In the order in which an edge is stored.
pub(super) const EDGE_FIELDS: [&str; 5] = [
    "relationship",
    "source_type",
    "source_title",
    "target_type",
    "target_title",
];

/// Of an event inside its report. All but the first are columns of `event_texts`.
const EVENT_FIELDS: [&str; 14] = [
    "timestamp",
    "status",
    "resource_type",
    "resource_title",
    "property",
    "name",
    "old_value",
    "new_value",
    "message",
    "file",
    "line",
    "containment_path",
    "containing_class",
    "corrective_change",
];

pub(super) fn expand(
    connection: &mut dyn Connection,
    query: &Query,
    rows: &mut [Hash],
) -> Result<()> {
    let columns = query.shape.columns.iter();
    let names: Vec<_> = columns
        .filter(|f| f.kind == Kind::Expanded)
        .map(|f| f.name)
        .collect();
    let Some(first) = names.first() else {
        return Ok(());
    };
    for row in rows {
        let id = row.get_str(first).and_then(Value::as_int).unwrap_or(0);
        if query.entity == Entity::Reports {
            expand_report(connection, id, &names, row)?;
            continue;
        }
        for name in &names {
            row.insert(*name, of_node(connection, query.entity, id, name)?);
        }
    }
    Ok(())
}

/// PuppetDB gives no list where there are no rows.
fn linked(rows: Vec<Value>, href: String) -> Hash {
    let data = Some(rows).filter(|rows| !rows.is_empty());
    hash! { "data" => data, "href" => href }
}

fn expand_report(
    connection: &mut dyn Connection,
    id: i64,
    names: &[&str],
    row: &mut Hash,
) -> Result<()> {
    let statement = "SELECT hash, body FROM reports WHERE id = $1";
    let found = connection.all(statement, &[Cell::Int(id)], |cells| {
        Ok((cells[0].value(), packing::unpack(cells[1])?))
    })?;
    let (hash, body) = found.into_iter().next().unwrap_or_default();
    for (name, data) in ["logs", "metrics"].into_iter().zip(body.as_slice()) {
        if names.contains(&name) {
            let href = format!("{ROOT}/reports/{hash}/{name}");
            row.insert(name, hash! { "data" => data.clone(), "href" => href });
        }
    }
    if names.contains(&"resource_events") {
        let href = format!("{ROOT}/reports/{hash}/events");
        row.insert("resource_events", linked(events_of(connection, id)?, href));
    }
    Ok(())
}

fn events_of(connection: &mut dyn Connection, report: i64) -> Result<Vec<Value>> {
    let statement = format!(
        "SELECT e.happened, {} FROM events e CROSS JOIN event_texts t \
         WHERE e.report = $1 AND t.id = e.said ORDER BY e.place",
        EVENT_FIELDS[1..].join(", ")
    );
    connection.all(&statement, &[Cell::Int(report)], |cells| {
        let mut event = Hash::default();
        let fields = EVENT_FIELDS
            .iter()
            .filter_map(|name| Entity::Events.field(name));
        for (field, cell) in fields.zip(cells) {
            event.insert(field.label, columns::value(field.kind, *cell)?);
        }
        event.insert("timestamp", nested_time(cells[0].int()));
        Ok(event.into())
    })
}

/// PuppetDB leaves it to PostgreSQL to write a time inside a report.
fn nested_time(milliseconds: i64) -> String {
    moment(milliseconds).to_string().replace('Z', "+00:00")
}

/// Each as a list of the values of [`EDGE_FIELDS`].
pub(super) fn edges_of(connection: &mut dyn Connection, node: i64) -> Result<Vec<Value>> {
    let statement = "SELECT body FROM edges WHERE id = $1";
    let found = connection.all(statement, &[Cell::Int(node)], |cells| {
        packing::unpack(cells[0])
    })?;
    Ok(found.iter().flat_map(Value::as_slice).cloned().collect())
}

fn of_node(connection: &mut dyn Connection, entity: Entity, id: i64, name: &str) -> Result<Value> {
    let mut tuples = |kind, fields: &[&str]| -> Result<Value> {
        let held = parts::held(connection, id, &[kind])?;
        let tuple =
            |(_, data): &(_, Value)| picked(data, fields).values().cloned().collect::<Value>();
        Ok(held.iter().map(tuple).collect())
    };
    let rows: Vec<Value> = match name {
        "inputs" => return tuples(PartKind::Input, &["type", "name"]),
        "package_inventory" => {
            return tuples(PartKind::Package, &["package_name", "version", "provider"]);
        }
        "facts" => {
            let fact = |(_, pair): (_, Value)| named(&["name", "value"], &pair);
            parts::held(connection, id, &[PartKind::Fact])?
                .into_iter()
                .map(fact)
                .collect()
        }
        "edges" => edges_of(connection, id)?
            .iter()
            .map(|edge| named(&EDGE_FIELDS, edge))
            .collect(),
        _ => {
            let resource = |(digest, data): (_, Value)| {
                let mut row = data.as_hash().cloned().unwrap_or_default();
                row.insert("resource", Value::Str(digest));
                row.into()
            };
            parts::held(connection, id, parts::RESOURCES)?
                .into_iter()
                .map(resource)
                .collect()
        }
    };
    let statement = "SELECT certname FROM nodes WHERE id = $1";
    let names = connection.all(statement, &[Cell::Int(id)], |cells| {
        Ok(cells[0].text().to_owned())
    })?;
    let href = format!("{ROOT}/{}/{}/{name}", entity.name(), names.concat());
    Ok(linked(rows, href).into())
}

fn named(names: &[&str], tuple: &Value) -> Value {
    let values = tuple.as_slice().iter().cloned();
    Hash::from_iter(names.iter().copied().zip(values)).into()
}
