//! Drops old reports, and nodes that are gone.

use std::time::Duration;

use bunraku_base::{Result, Str};
use jiff::Timestamp;

use super::{Node, Writer};
use crate::Retention;
use crate::sql::parts::{self, PartKind};
use crate::sql::pool::Cell;
use crate::sql::{Database, number_list, tallies};

/// In one transaction, so that agents never wait long for theirs.
const REPORTS_AT_ONCE: usize = 1000;

/// See [`Store::tidy`](crate::Store::tidy).
pub(super) fn tidy(database: &Database, retention: &Retention, now: Timestamp) -> Result<()> {
    let before = |age: Option<Duration>| Some(now.checked_sub(age?).ok()?.as_millisecond());
    if let Some(limit) = before(retention.reports) {
        database.change(|writer| writer.drop_changes("ran < $1", limit))?;
        while database.change(|writer| writer.drop_reports("r.receive_time < $1", limit))? {}
    }
    if let Some(limit) = before(retention.silent_nodes) {
        let is_silent =
            "last_seen < $1 AND node_state = 'active' AND COALESCE(expires_facts, 1) = 1";
        each_node(database, is_silent, limit, |writer, mut node| {
            writer.retire(&mut node, "expired", now)?;
            writer.save(node)
        })?;
    }
    if let Some(limit) = before(retention.inactive_nodes) {
        let is_gone = "COALESCE(deactivated, expired) < $1";
        each_node(database, is_gone, limit, |writer, node| writer.forget(node))?;
    }
    Ok(())
}

/// Gives each node that meets a condition to `work`, in a transaction of its own.
fn each_node(
    database: &Database,
    condition: &str,
    limit: i64,
    work: impl Fn(&mut Writer<'_>, Node) -> Result<()>,
) -> Result<()> {
    let statement = format!("SELECT certname FROM nodes WHERE {condition}");
    let names = database.pool.read(|connection| {
        connection.all(&statement, &[Cell::Int(limit)], |cells| {
            Ok(Str::from(cells[0].text()))
        })
    })?;
    // The node may have run meanwhile.
    let statement = format!("SELECT id FROM nodes WHERE {condition} AND certname = $2");
    for name in names {
        database.change(|writer| {
            let cells = [Cell::Int(limit), Cell::Text(&name)];
            if writer.connection.number(&statement, &cells)?.is_none() {
                return Ok(());
            }
            match writer.node(&name)? {
                Some(node) => work(writer, node),
                None => Ok(()),
            }
        })?;
    }
    Ok(())
}

impl Writer<'_> {
    pub(super) fn forget(&mut self, node: Node) -> Result<()> {
        self.drop_changes("node = $1", node.id)?;
        while self.drop_reports("r.node = $1", node.id)? {}
        self.hold_facts(&node, &[])?;
        let others = [
            PartKind::Resource,
            PartKind::Export,
            PartKind::Package,
            PartKind::Input,
        ];
        parts::replace(self.connection, &node, &others, &[])?;
        for statement in [
            "DELETE FROM edges WHERE id = $1",
            "DELETE FROM secrets WHERE node = $1",
        ] {
            self.connection.execute(statement, &[Cell::Int(node.id)])?;
        }
        self.delete(&node)
    }

    fn drop_changes(&mut self, condition: &str, parameter: i64) -> Result<()> {
        let statement = format!("DELETE FROM changes WHERE {condition} RETURNING ran, change");
        self.connection
            .query(&statement, &[Cell::Int(parameter)], &mut |cells| {
                let item = tallies::timed(cells[0].int(), cells[1].text());
                self.tallies.add(tallies::CHANGES, &item, -1);
                Ok(())
            })
    }

    /// Drops some of those that meet the condition. False if there was none.
    fn drop_reports(&mut self, condition: &str, parameter: i64) -> Result<bool> {
        let statement = format!(
            "SELECT r.id, r.node, r.ran, r.outcome, {} FROM reports r CROSS JOIN nodes n \
             WHERE n.id = r.node AND {condition} LIMIT {REPORTS_AT_ONCE}",
            tallies::REPORTS.fields.join(", ")
        );
        let dropped = self
            .connection
            .all(&statement, &[Cell::Int(parameter)], |cells| {
                let item = tallies::timed(cells[2].int(), cells[3].text());
                self.tallies.add(tallies::RUNS, &item, -1);
                let group = cells[4..].iter().map(|cell| cell.value()).collect();
                self.tallies.add_row(&tallies::REPORTS, group, -1)?;
                Ok((cells[0].int(), cells[1].int()))
            })?;
        if dropped.is_empty() {
            return Ok(false);
        }
        let ids = number_list(dropped.iter().map(|(id, _)| *id));
        let nodes = number_list(dropped.iter().map(|(_, node)| *node));
        let statement = format!("DELETE FROM events WHERE report IN ({ids}) RETURNING said");
        let mut texts = self
            .connection
            .all(&statement, &[], |cells| Ok(cells[0].int()))?;
        // SQL has no empty list, and no row has the id 0.
        texts.push(0);
        texts.sort_unstable();
        texts.dedup();
        let texts = number_list(texts);
        for statement in [
            format!("DELETE FROM reports WHERE id IN ({ids})"),
            format!(
                "UPDATE nodes SET latest_report = NULL \
                 WHERE id IN ({nodes}) AND latest_report IN ({ids})"
            ),
            format!(
                "DELETE FROM event_texts WHERE id IN ({texts}) \
                 AND NOT EXISTS (SELECT 1 FROM events WHERE said = event_texts.id)"
            ),
        ] {
            self.connection.execute(&statement, &[])?;
        }
        Ok(true)
    }
}
