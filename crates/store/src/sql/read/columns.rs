//! Where the tables have each field.
//!
//! Statements call the table `nodes` by the name `n`, `reports` by `r`, `events` by `e` and
//! `event_texts` by `t`.

use bunraku_base::{Result, Str, str_format};
use bunraku_value::Value;

use crate::query::{Entity, Field, Kind};
use crate::sql::moment;
use crate::sql::pool::Cell;
use crate::timestamp_text;

/// `None` if the field is in no column of those tables. For a field that is filled in later, it is
/// the id of the row.
pub(super) fn expression(entity: Entity, field: &Field, silence_limit: i64) -> Option<Str> {
    use Entity::*;
    let is_of_catalog = matches!(entity, Catalogs | Resources);
    let is_of_inputs = matches!(entity, CatalogInputs | CatalogInputContents);
    let name = field.name;
    Some(Str::from(match (entity, name) {
        (Nodes, "health") => {
            return Some(str_format!(
                "CASE WHEN n.report_received < {silence_limit} AND n.health <> 'disabled' \
                 THEN 'silent' ELSE n.health END"
            ));
        }
        (Nodes, "expires_facts") => "COALESCE(n.expires_facts, 1)",
        (Nodes, _) | (_, "certname" | "node_state") => return Some(str_format!("n.{name}")),
        (_, "latest_report?") => "CASE WHEN n.latest_report = r.id THEN 1 ELSE 0 END",
        (Reports, "type") => "'agent'",
        (Reports, _) if field.kind == Kind::Expanded => "r.id",
        (Reports, _) | (Events, "environment" | "configuration_version") => {
            return Some(str_format!("r.{name}"));
        }
        (Events, "report") => "r.hash",
        (Events, "run_start_time") => "r.start_time",
        (Events, "run_end_time") => "r.end_time",
        (Events, "report_receive_time") => "r.receive_time",
        (Events, "timestamp") => "e.happened",
        (Events, _) => return Some(str_format!("t.{name}")),
        _ if field.kind == Kind::Expanded => "n.id",
        (_, "environment") if is_of_catalog => "n.catalog_environment",
        (_, "environment") => "n.facts_environment",
        (_, "producer_timestamp") if is_of_inputs => "n.inputs_produced",
        (_, "catalog_uuid") if is_of_inputs => "n.inputs_uuid",
        (Catalogs, "producer_timestamp") => "n.catalog_produced",
        (Catalogs, "version" | "hash" | "producer") => {
            return Some(str_format!("n.catalog_{name}"));
        }
        (Catalogs, _) => return Some(str_format!("n.{name}")),
        (Factsets, "producer_timestamp") => "n.facts_produced",
        (Factsets | Inventory, "timestamp" | "hash" | "producer") => {
            return Some(str_format!("n.facts_{name}"));
        }
        _ => return None,
    }))
}

/// Whether SQL compares and orders the field's column as a query does the field.
pub(super) fn is_plain(field: &Field) -> bool {
    field.is_whole()
        && matches!(
            field.kind,
            Kind::Text | Kind::Number | Kind::Flag | Kind::Time
        )
}

/// A cell as rows have it.
pub(super) fn value(kind: Kind, cell: Cell<'_>) -> Result<Value> {
    Ok(match (kind, cell) {
        (Kind::Flag, Cell::Int(number)) => (number != 0).into(),
        (Kind::Time, Cell::Int(time)) => timestamp_text(moment(time)).into(),
        (Kind::Data | Kind::List, _) => cell.decoded()?,
        _ => cell.value(),
    })
}

/// A value of a plain field as its column has it. `None` if the column can hold no such value.
pub(super) fn stored(kind: Kind, value: &Value) -> Option<Value> {
    match (kind, value) {
        (Kind::Text, Value::Str(_)) | (Kind::Number, Value::Int(_)) => Some(value.clone()),
        (Kind::Flag, Value::Bool(flag)) => Some(i64::from(*flag).into()),
        (Kind::Time, Value::Str(text)) => Some(
            text.parse::<jiff::Timestamp>()
                .ok()?
                .as_millisecond()
                .into(),
        ),
        _ => None,
    }
}
