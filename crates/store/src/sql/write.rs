//! Changes to our own store. Each touches only the rows that differ.

use std::time::Duration;

use bunraku_base::{Map, Result, Str};
use bunraku_system::checksum;
use bunraku_value::{Hash, Value, json};
use jiff::Timestamp;

use super::pool::Connection;
use super::{Database, attendance, placeholders};
use crate::record::{queried_value, whole_parameters};
use crate::report::AgentReport;
use crate::{CatalogRecord, Retention, Store, timestamp_text};

const ROWS_AT_ONCE: usize = 200;

fn digest(text: &str) -> Str {
    checksum::split(&checksum::of_bytes("sha1", text.as_bytes()))
        .1
        .into()
}

/// Marks the node as active and seen now, and sets these columns of its row.
/// It comes first in a transaction: the node's row is the lock on all its other rows.
fn touch(connection: &mut dyn Connection, node: &str, columns: &[(&str, &str)]) -> Result<()> {
    let now = timestamp_text(Timestamp::now());
    let (names, values): (Vec<_>, Vec<_>) = [("certname", node), ("last_seen", &now)]
        .iter()
        .chain(columns)
        .map(|&(name, value)| (name, Some(value)))
        .unzip();
    let updates: String = names[1..]
        .iter()
        .map(|name| format!(", {name} = excluded.{name}"))
        .collect();
    let statement = format!(
        "INSERT INTO nodes ({}) VALUES ({}) ON CONFLICT (certname) \
 DO UPDATE SET deactivated = NULL, expired = NULL{updates}",
        names.join(", "),
        placeholders(0, names.len()),
    );
    connection.execute(&statement, &values)
}

fn insert<const WIDTH: usize>(
    connection: &mut dyn Connection,
    table: &str,
    rows: &[[&str; WIDTH]],
) -> Result<()> {
    for rows in rows.chunks(ROWS_AT_ONCE) {
        let tuples: Vec<_> = (0..rows.len())
            .map(|row| format!("({})", placeholders(row * WIDTH, WIDTH)))
            .collect();
        let cells: Vec<_> = rows.iter().flatten().copied().map(Some).collect();
        let tuples = tuples.join(", ");
        let statement = format!("INSERT INTO {table} VALUES {tuples} ON CONFLICT DO NOTHING");
        connection.execute(&statement, &cells)?;
    }
    Ok(())
}

fn delete(
    connection: &mut dyn Connection,
    table: &str,
    key: &str,
    node: &str,
    keys: &[String],
) -> Result<()> {
    for keys in keys.chunks(ROWS_AT_ONCE) {
        let statement = format!(
            "DELETE FROM {table} WHERE certname = $1 AND {key} IN ({})",
            placeholders(1, keys.len())
        );
        let cells: Vec<_> = std::iter::once(node)
            .chain(keys.iter().map(String::as_str))
            .map(Some)
            .collect();
        connection.execute(&statement, &cells)?;
    }
    Ok(())
}

impl Store for Database {
    fn save_facts(&self, node: &str, environment: &str, facts: &Hash) -> Result<()> {
        let encoded = facts
            .iter()
            .map(|(name, value)| Ok((name.to_string(), json::to_string(value)?)));
        let mut fresh = encoded.collect::<Result<Map<_, _>>>()?;
        let now = timestamp_text(Timestamp::now());
        self.pool.write(|connection| {
            touch(
                connection,
                node,
                &[
                    ("facts_environment", environment),
                    ("facts_timestamp", &now),
                ],
            )?;
            let mut stale = Vec::new();
            connection.query(
                "SELECT name, value FROM facts WHERE certname = $1",
                &[Some(node)],
                &mut |cells| {
                    let name = cells[0].unwrap_or_default();
                    if fresh.get(name).map(String::as_str) == cells[1] {
                        fresh.remove(name);
                    } else {
                        stale.push(name.into());
                    }
                    Ok(())
                },
            )?;
            delete(connection, "facts", "name", node, &stale)?;
            insert(
                connection,
                "facts",
                &Vec::from_iter(fresh.iter().map(|(name, value)| [node, name, value])),
            )
        })
    }

    fn save_catalog(&self, record: &CatalogRecord<'_>) -> Result<()> {
        let catalog = &record.compiled.catalog;
        let encoded = record.resources().map(|resource| {
            let data = json::to_string(&queried_value(resource).into())?;
            Ok((digest(&data), (resource, data)))
        });
        let mut fresh = encoded.collect::<Result<Map<_, _>>>()?;
        let node = catalog.name.as_str();
        let mut wholes = Vec::new();
        for resource in &record.compiled.exported {
            if let Some(whole) = whole_parameters(resource) {
                wholes.push((&resource.reference, json::to_string(&whole)?));
            }
        }
        let now = timestamp_text(Timestamp::now());
        self.pool.write(|connection| {
            touch(
                connection,
                node,
                &[
                    ("catalog_environment", &catalog.environment),
                    ("catalog_timestamp", &now),
                ],
            )?;
            let mut stale = Vec::new();
            connection.query(
                "SELECT digest FROM resources WHERE certname = $1",
                &[Some(node)],
                &mut |cells| {
                    if let Some(digest) = cells[0]
                        && fresh.remove(digest).is_none()
                    {
                        stale.push(digest.into());
                    }
                    Ok(())
                },
            )?;
            delete(connection, "resources", "digest", node, &stale)?;
            let rows = fresh.iter().map(|(digest, (resource, data))| {
                let exported = if resource.exported { "true" } else { "false" };
                [
                    node,
                    digest,
                    &resource.reference.type_name,
                    &resource.reference.title,
                    exported,
                    data,
                ]
            });
            insert(connection, "resources", &Vec::from_iter(rows))?;
            connection.execute(
                "DELETE FROM whole_parameters WHERE certname = $1",
                &[Some(node)],
            )?;
            let rows = wholes
                .iter()
                .map(|(reference, data)| [node, &reference.type_name, &reference.title, data]);
            insert(connection, "whole_parameters", &Vec::from_iter(rows))
        })
    }

    fn save_report(&self, node: &str, report: &Value) -> Result<()> {
        let sent = AgentReport::new(report)?;
        let mut summary = sent.summary();
        let mut whole = summary.clone();
        whole.insert("logs", sent.logs());
        whole.insert("metrics", sent.metrics());
        whole.insert(
            "resource_statuses",
            sent.eventful_resources().cloned().collect::<Value>(),
        );
        let data = json::to_string(&whole.into())?;
        let hash = digest(&data);
        let now = timestamp_text(Timestamp::now());
        summary.insert("hash", &hash);
        let summary = json::to_string(&summary.into())?;
        self.pool.write(|connection| {
            touch(connection, node, &[("latest_report", &summary)])?;
            insert(connection, "reports", &[[node, &hash, &now, &data]])
        })
    }

    fn deactivate(&self, node: &str) -> Result<bool> {
        let now = timestamp_text(Timestamp::now());
        let mut is_known = false;
        let statement = "UPDATE nodes SET deactivated = COALESCE(deactivated, $1) \
 WHERE certname = $2 RETURNING certname";
        self.pool.write(|connection| {
            connection.query(statement, &[Some(&now), Some(node)], &mut |_| {
                is_known = true;
                Ok(())
            })
        })?;
        Ok(is_known)
    }

    fn tidy(&self, retention: &Retention, now: Timestamp) -> Result<()> {
        let before = |age: Option<Duration>| {
            age.and_then(|age| now.checked_sub(age).ok())
                .map(timestamp_text)
        };
        if let Some(limit) = before(retention.reports) {
            self.pool.write(|connection| {
                connection.execute(
                    "DELETE FROM reports WHERE receive_time < $1",
                    &[Some(&limit)],
                )
            })?;
        }
        if let Some(limit) = before(retention.silent_nodes) {
            let statement = "UPDATE nodes SET expired = $1 \
 WHERE last_seen < $2 AND expired IS NULL AND deactivated IS NULL";
            self.pool.write(|connection| {
                connection.execute(statement, &[Some(&timestamp_text(now)), Some(&limit)])
            })?;
        }
        let Some(limit) = before(retention.inactive_nodes) else {
            return Ok(());
        };
        self.pool.write(|connection| {
            let mut gone = Vec::new();
            let statement =
                "DELETE FROM nodes WHERE COALESCE(deactivated, expired) < $1 RETURNING certname";
            connection.query(statement, &[Some(&limit)], &mut |cells| {
                gone.extend(cells[0].map(String::from));
                Ok(())
            })?;
            for table in ["facts", "resources", "whole_parameters", "reports"] {
                let statement = format!("DELETE FROM {table} WHERE certname = $1");
                for node in &gone {
                    connection.execute(&statement, &[Some(node)])?;
                }
            }
            Ok(())
        })
    }

    fn attend(&self, now: Timestamp, pause: Duration) -> Result<()> {
        self.pool
            .write(|connection| attendance::attend(connection, now, pause))
    }

    /// It changes no row, and yet needs the right to write.
    fn check(&self) -> Result<()> {
        let statement = "UPDATE bunraku_schema SET version = version WHERE 1 = 0";
        self.pool
            .write(|connection| connection.execute(statement, &[]))
    }

    fn close(&self) -> Result<()> {
        self.pool.close()
    }
}
