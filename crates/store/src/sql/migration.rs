//! Makes the tables, or brings those of an earlier release up to date.
//!
//! Versions 1 and 2 had a row of text for each fact, resource and report of each node. All that
//! they hold is written again as commands, in one transaction.

use bunraku_base::{Result, Str, bail};
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use super::pool::{Cell, Connection, Dialect, Pool};
use super::schema::{self, VERSION};
use super::write::Writer;
use crate::command::Action;
use crate::fleet::{self, Health};
use crate::report::list;
use crate::{Command, wire};

/// The first four are those of version 1.
const OLD_TABLES: [&str; 6] = [
    "nodes",
    "facts",
    "resources",
    "reports",
    "whole_parameters",
    "attendance",
];

const OLD_COLUMNS: [&str; 9] = [
    "certname",
    "last_seen",
    "deactivated",
    "expired",
    "facts_environment",
    "facts_timestamp",
    "catalog_environment",
    "catalog_timestamp",
    "latest_report",
];

pub(super) fn upgrade(pool: &Pool) -> Result<()> {
    let found = pool.write(|connection| {
        let version = version(connection)?;
        match version {
            0 => schema::create(connection, pool.dialect)?,
            1 | 2 => rewrite(connection, pool.dialect, version)?,
            VERSION => return Ok(version),
            _ => bail!(
                "its schema has the version {version}, and this program knows only {VERSION}: \
                 upgrade Bunraku"
            ),
        }
        let current = VERSION.to_string();
        connection.execute(
            "INSERT INTO bunraku_schema VALUES ($1)",
            &[Cell::Text(&current)],
        )?;
        Ok(version)
    })?;
    if pool.dialect == Dialect::Sqlite && (1..VERSION).contains(&found) {
        // This only gives room back. Where it fails, later writes use that room.
        let _ = pool.read(|connection| {
            connection.execute("VACUUM", &[])?;
            connection.empty_log()
        });
    }
    Ok(())
}

/// 0 for an empty database.
fn version(connection: &mut dyn Connection) -> Result<i64> {
    connection.execute(
        "CREATE TABLE IF NOT EXISTS bunraku_schema (version TEXT NOT NULL)",
        &[],
    )?;
    stored_version(connection)
}

/// The version in `bunraku_schema`, which must exist.
pub(super) fn stored_version(connection: &mut dyn Connection) -> Result<i64> {
    let versions = connection.all("SELECT version FROM bunraku_schema", &[], |cells| {
        Ok(cells[0].text().parse().unwrap_or(i64::MAX))
    })?;
    Ok(versions.into_iter().max().unwrap_or(0))
}

fn rewrite(connection: &mut dyn Connection, dialect: Dialect, version: i64) -> Result<()> {
    let tables = &OLD_TABLES[..if version == 1 { 4 } else { OLD_TABLES.len() }];
    for table in tables {
        connection.execute(&format!("ALTER TABLE {table} RENAME TO old_{table}"), &[])?;
    }
    schema::create(connection, dialect)?;
    let statement = format!(
        "SELECT {} FROM old_nodes ORDER BY certname",
        OLD_COLUMNS.join(", ")
    );
    let nodes = connection.all(&statement, &[], |cells| {
        let values = cells.iter().map(|cell| cell.value());
        Ok(Value::from(Hash::from_iter(
            OLD_COLUMNS.into_iter().zip(values),
        )))
    })?;
    for row in &nodes {
        let node = OldNode {
            name: row
                .get("certname")
                .and_then(Value::as_str)
                .unwrap_or_default(),
            row,
            has_secrets: version > 1,
        };
        Writer::run(connection, |writer| node.rewrite(writer)).map_err(|error| {
            error.context(format_args!("cannot upgrade the node {}", node.name))
        })?;
    }
    if version > 1 {
        let times = connection.all("SELECT MAX(attended) FROM old_attendance", &[], |cells| {
            Ok(cells[0].text().parse::<Timestamp>().ok())
        })?;
        for time in times.into_iter().flatten() {
            connection.insert("attendance", &[[Cell::Int(time.as_millisecond())]], "")?;
        }
    }
    for table in tables {
        connection.execute(&format!("DROP TABLE old_{table}"), &[])?;
    }
    Ok(())
}

struct OldNode<'r> {
    name: &'r str,
    row: &'r Value,
    has_secrets: bool,
}

impl OldNode<'_> {
    fn command(&self, action: Action, payload: Hash, time: Timestamp) -> Command {
        Command {
            produced: time,
            received: time,
            ..Command::own(action, self.name, payload)
        }
    }

    fn rewrite(&self, writer: &mut Writer<'_>) -> Result<()> {
        self.facts(writer)?;
        self.catalog(writer)?;
        self.reports(writer)?;
        let last_seen = fleet::time(self.row, "last_seen").unwrap_or_else(Timestamp::now);
        let mut node = writer.node_or_new(self.name, last_seen)?;
        node.set_time("last_seen", last_seen);
        // The node still speaks of its latest report when that has been dropped.
        let latest = self
            .row
            .get("latest_report")
            .map_or(Cell::Null, Cell::of)
            .decoded()?;
        if let Some(mut summary) = latest.as_hash().cloned()
            && latest.get("hash") != Some(node.get("latest_report_hash"))
        {
            let end = fleet::time(&latest, "end_time").map(Timestamp::as_millisecond);
            for key in ["end_time", "receive_time", "producer_timestamp"] {
                summary.insert(key, end);
            }
            summary.insert("outcome", Health::of_report(&latest).name());
            node.set_latest_report(&summary);
        }
        for column in ["deactivated", "expired"] {
            if let Some(time) = fleet::time(self.row, column) {
                writer.retire(&mut node, column, time)?;
            }
        }
        writer.save(node)
    }

    fn facts(&self, writer: &mut Writer<'_>) -> Result<()> {
        let Some(time) = fleet::time(self.row, "facts_timestamp") else {
            return Ok(());
        };
        let statement = "SELECT name, value FROM old_facts WHERE certname = $1";
        let facts = writer
            .connection
            .all(statement, &[Cell::Text(self.name)], |cells| {
                Ok((cells[0].value(), cells[1].decoded()?))
            })?;
        let payload = hash! {
            "environment" => self.row.get("facts_environment").cloned(),
            "values" => Hash::from_iter(facts),
        };
        writer.carry_out(&self.command(Action::ReplaceFacts, payload, time))
    }

    fn catalog(&self, writer: &mut Writer<'_>) -> Result<()> {
        let Some(time) = fleet::time(self.row, "catalog_timestamp") else {
            return Ok(());
        };
        let name = [Cell::Text(self.name)];
        let statement = "SELECT data FROM old_resources WHERE certname = $1";
        let payload = hash! {
            "environment" => self.row.get("catalog_environment").cloned(),
            "resources" => writer.connection.all(statement, &name, |cells| cells[0].decoded())?,
        };
        let mut command = self.command(Action::ReplaceCatalog, payload, time);
        if self.has_secrets {
            let statement =
                "SELECT type, title, data FROM old_whole_parameters WHERE certname = $1";
            let secrets = writer.connection.all(statement, &name, |cells| {
                Ok(Value::from(vec![
                    cells[0].value(),
                    cells[1].value(),
                    cells[2].decoded()?,
                ]))
            })?;
            command.extras.insert("secrets", secrets);
        }
        writer.carry_out(&command)
    }

    fn reports(&self, writer: &mut Writer<'_>) -> Result<()> {
        let statement = "SELECT hash, receive_time, data FROM old_reports WHERE certname = $1 \
                         ORDER BY receive_time";
        let reports = writer
            .connection
            .all(statement, &[Cell::Text(self.name)], |cells| {
                let time = cells[1].text().parse::<Timestamp>().unwrap_or_default();
                Ok((cells[0].value(), time, Str::from(cells[2].text())))
            })?;
        for (hash, received, data) in reports {
            let report = Cell::Text(&data).decoded()?;
            let start = fleet::time(&report, "start_time").unwrap_or(received);
            let statuses = list(&report, "resource_statuses").iter();
            let mut payload = report.as_hash().cloned().unwrap_or_default();
            payload.insert("resources", wire::resources(statuses, start));
            let mut command = self.command(Action::StoreReport, payload, received);
            command.extras.insert("hash", hash);
            writer.carry_out(&command)?;
        }
        Ok(())
    }
}
