//! The servers' own downtime, which must not pass for the silence of their nodes.

use std::time::Duration;

use bunraku_base::Result;
use jiff::{SignedDuration, Timestamp};

use super::pool::Connection;
use crate::timestamp_text;

/// See [`Store::attend`](crate::Store::attend).
pub(super) fn attend(
    connection: &mut dyn Connection,
    now: Timestamp,
    pause: Duration,
) -> Result<()> {
    // Where no server has noted a time yet, one was there at the last word of any node.
    let statement =
        "SELECT COALESCE((SELECT MAX(attended) FROM attendance), MAX(last_seen)) FROM nodes";
    let mut attended = now;
    connection.query(statement, &[], &mut |cells| {
        attended = cells[0].and_then(|text| text.parse().ok()).unwrap_or(now);
        Ok(())
    })?;
    let gap = now.duration_since(attended);
    if gap.is_positive() && gap.unsigned_abs() > pause {
        excuse(connection, gap, now)?;
    }
    connection.execute("DELETE FROM attendance", &[])?;
    connection.execute(
        "INSERT INTO attendance VALUES ($1)",
        &[Some(&timestamp_text(now))],
    )
}

/// Moves each active node's last word forward. No query shows that time.
fn excuse(connection: &mut dyn Connection, gap: SignedDuration, now: Timestamp) -> Result<()> {
    let statement = "SELECT certname, last_seen FROM nodes \
                     WHERE deactivated IS NULL AND expired IS NULL ORDER BY certname";
    let mut nodes = Vec::new();
    connection.query(statement, &[], &mut |cells| {
        if let [Some(node), Some(text)] = cells
            && let Ok(last_seen) = text.parse::<Timestamp>()
        {
            let excused = last_seen.checked_add(gap).unwrap_or(now).min(now);
            nodes.push((node.to_string(), timestamp_text(excused)));
        }
        Ok(())
    })?;
    let statement = "UPDATE nodes SET last_seen = $1 WHERE certname = $2 AND last_seen < $1";
    for (node, excused) in &nodes {
        connection.execute(statement, &[Some(excused), Some(node)])?;
    }
    Ok(())
}
