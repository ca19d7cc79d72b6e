//! A report, its events, and the changes that they tell of.

use bunraku_base::{Map, Result, Str};
use bunraku_value::{Hash, Value, json};

use super::{Node, Writer};
use crate::Command;
use crate::fleet::{Cause, ChangeKind, Health};
use crate::query::parse_time;
use crate::report::{list, picked};
use crate::sql::pool::Cell;
use crate::sql::schema::{ColumnType, EVENT_TEXTS, REPORTS};
use crate::sql::{digest, packing, placeholders, tallies};

/// The columns of a node that come from its latest report, each with its name there.
const FROM_LATEST_REPORT: [(&str, &str); 13] = [
    ("latest_report", "id"),
    ("report_environment", "environment"),
    ("report_timestamp", "end_time"),
    ("report_received", "receive_time"),
    ("report_produced", "producer_timestamp"),
    ("latest_report_hash", "hash"),
    ("latest_report_status", "status"),
    ("latest_report_noop", "noop"),
    ("latest_report_noop_pending", "noop_pending"),
    ("latest_report_corrective_change", "corrective_change"),
    ("latest_report_job_id", "job_id"),
    ("cached_catalog_status", "cached_catalog_status"),
    ("health", "outcome"),
];

/// So many hexadecimal digits of a digest name a change.
const CHANGE_ID_LENGTH: usize = 16;

fn time_in(source: &Value, key: &str) -> Option<i64> {
    let time = parse_time(source.get(key)?.as_str()?).ok()?;
    Some(time.as_millisecond())
}

/// A value from outside as its column takes it.
fn fitted(value: Option<&Value>, kind: ColumnType) -> Value {
    match (value, kind) {
        (None | Some(Value::Undef), _) => Value::Undef,
        (Some(value), ColumnType::Text) => value.to_string().into(),
        (Some(Value::Bool(flag)), _) => i64::from(*flag).into(),
        (Some(value), _) => value.as_int().into(),
    }
}

/// Each with the fields of its resource. A resource that was skipped counts as one event.
fn events_of(report: &Value) -> Vec<Value> {
    let mut events = Vec::new();
    for resource in list(report, "resources") {
        let shared = [
            "resource_type",
            "resource_title",
            "file",
            "line",
            "containment_path",
        ];
        let mut shared = picked(resource, &shared);
        let path = list(resource, "containment_path")
            .iter()
            .filter_map(Value::as_str);
        let mut classes = path.filter(|step| !step.is_empty() && !step.contains('['));
        shared.insert("containing_class", classes.next_back());
        if resource.get("skipped").is_some_and(Value::is_truthy) {
            shared.insert("status", "skipped");
            shared.insert("timestamp", resource.get("timestamp").cloned());
            shared.insert("corrective_change", false);
            events.push(shared.into());
            continue;
        }
        for event in list(resource, "events").iter().filter_map(Value::as_hash) {
            let fields = event.iter().chain(shared.iter());
            let event: Hash = fields
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
            events.push(event.into());
        }
    }
    events
}

/// The same for all events that change one property of one resource, for one reason.
fn change_id(event: &Value) -> Result<Option<Str>> {
    let Some(kind) = ChangeKind::of_event(event) else {
        return Ok(None);
    };
    let mut identity = picked(event, &["resource_type", "resource_title", "property"]);
    identity.insert("kind", kind.name());
    let digest = digest(&json::to_string(&identity.into())?);
    Ok(Some(digest[..CHANGE_ID_LENGTH].into()))
}

/// A report that is sent again gets the same.
fn hash_of(command: &Command) -> Result<Str> {
    if let Some(Value::Str(known)) = command.extras.get_str("hash") {
        return Ok(known.clone());
    }
    let payload = &command.payload;
    let keys = [
        "transaction_uuid",
        "configuration_version",
        "status",
        "environment",
    ];
    let mut identity = picked(payload, &keys);
    identity.insert("certname", &command.node);
    identity.insert("start", time_in(payload, "start_time"));
    identity.insert("end", time_in(payload, "end_time"));
    for key in ["logs", "resources"] {
        identity.insert(key, list(payload, key).len());
    }
    Ok(digest(&json::to_string(&identity.into())?))
}

impl Node {
    /// `report` has the columns of the table `reports`.
    pub fn set_latest_report(&mut self, report: &Hash) {
        for (column, key) in FROM_LATEST_REPORT {
            self.set(column, report.get_str(key).cloned());
        }
        self.set("disabled_message", Value::Undef);
    }
}

impl Writer<'_> {
    pub(super) fn store_report(&mut self, node: &mut Node, command: &Command) -> Result<()> {
        let payload = &command.payload;
        let hash = hash_of(command)?;
        let statement = "SELECT id FROM reports WHERE hash = $1 AND node = $2";
        let key = [Cell::Text(&hash), Cell::Int(node.id)];
        if self.connection.number(statement, &key)?.is_some() {
            return Ok(());
        }
        let id = self.next_id("reports")?;
        let received = command.received.as_millisecond();
        let end = time_in(payload, "end_time").unwrap_or(received);
        let ran = end.min(received);
        let outcome = Health::of_report(payload);
        let sent = |&(name, kind): &(&'static str, _)| (name, fitted(payload.get(name), kind));
        let mut row: Hash = REPORTS.columns.iter().map(sent).collect();
        row.insert("id", id);
        row.insert("node", node.id);
        row.insert("hash", &hash);
        row.insert("outcome", outcome.name());
        row.insert("ran", ran);
        row.insert("receive_time", received);
        row.insert("producer_timestamp", command.produced.as_millisecond());
        row.insert("start_time", time_in(payload, "start_time").unwrap_or(end));
        row.insert("end_time", end);
        self.insert_report(node, &row, command)?;
        self.tallies
            .add(tallies::RUNS, &tallies::timed(ran, outcome.name()), 1);

        let events = events_of(payload);
        self.store_events(node, id, ran, &events)?;
        if node.is_older("report_produced", command) {
            node.set_latest_report(&row);
            let causes = Cause::all_in(&command.node, outcome, &events, list(payload, "logs"));
            let causes: Value = causes.iter().map(Cause::to_value).collect();
            node.set("causes", json::to_string(&causes)?);
        }
        Ok(())
    }

    fn insert_report(&mut self, node: &Node, row: &Hash, command: &Command) -> Result<()> {
        let slowest = command
            .extras
            .get_str("slowest")
            .cloned()
            .unwrap_or_default();
        let body = vec![command.get("logs"), command.get("metrics"), slowest];
        let body = packing::pack(&body.into())?;
        let mut cells: Vec<_> = row.values().map(Cell::of).collect();
        // The last column is `body`, which no `Value` stands for.
        cells.pop();
        cells.push(Cell::Bytes(&body));
        let statement = format!(
            "INSERT INTO reports VALUES ({})",
            placeholders(0, cells.len())
        );
        self.connection.execute(&statement, &cells)?;
        let value = |field: &&str| {
            row.get_str(field)
                .unwrap_or_else(|| node.get(field))
                .clone()
        };
        let group = tallies::REPORTS.fields.iter().map(value).collect();
        self.tallies.add_row(&tallies::REPORTS, group, 1)
    }

    fn store_events(&mut self, node: &Node, report: i64, ran: i64, events: &[Value]) -> Result<()> {
        let mut rows = Vec::new();
        let mut changes = Map::default();
        for (place, event) in (0..).zip(events) {
            let said = self.event_text(event)?;
            let happened = time_in(event, "timestamp").unwrap_or(ran);
            rows.push([report, place, said, happened].map(Cell::Int));
            if let Some(change) = change_id(event)? {
                changes.insert(change, said);
            }
        }
        self.connection.insert("events", &rows, "")?;
        for (change, said) in &changes {
            let key = [Cell::Int(node.id), Cell::Text(change)];
            let statement = "SELECT ran FROM changes WHERE node = $1 AND change = $2";
            match self.connection.number(statement, &key)? {
                Some(last) if last > ran => continue,
                Some(last) => self
                    .tallies
                    .add(tallies::CHANGES, &tallies::timed(last, change), -1),
                None => {}
            }
            self.tallies
                .add(tallies::CHANGES, &tallies::timed(ran, change), 1);
            let row = [
                key[0],
                key[1],
                Cell::Int(ran),
                Cell::Int(report),
                Cell::Int(*said),
            ];
            let ending = "ON CONFLICT (node, change) DO UPDATE \
                          SET ran = excluded.ran, report = excluded.report, said = excluded.said";
            self.connection.insert("changes", &[row], ending)?;
        }
        Ok(())
    }

    /// The row of `event_texts` that says what this event does, which is made if it is missing.
    fn event_text(&mut self, event: &Value) -> Result<i64> {
        let mut values = Vec::new();
        for &(name, kind) in &EVENT_TEXTS.columns[2..] {
            values.push(match name {
                "old_value" | "new_value" | "containment_path" => {
                    json::to_string(event.get(name).unwrap_or(&Value::Undef))?.into()
                }
                _ => fitted(event.get(name), kind),
            });
        }
        let digest = digest(&json::to_string(&values.clone().into())?);
        let statement = "SELECT id FROM event_texts WHERE digest = $1";
        if let Some(id) = self.connection.number(statement, &[Cell::Text(&digest)])? {
            return Ok(id);
        }
        let id = self.next_id("event_texts")?;
        let mut cells = vec![Cell::Int(id), Cell::Text(&digest)];
        cells.extend(values.iter().map(Cell::of));
        let list = placeholders(0, cells.len());
        let statement = format!("INSERT INTO event_texts VALUES ({list})");
        self.connection.execute(&statement, &cells)?;
        Ok(id)
    }
}
