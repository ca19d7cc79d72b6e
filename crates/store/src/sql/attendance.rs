//! The servers' own downtime, which must not pass for the silence of their nodes.

use std::time::Duration;

use bunraku_base::Result;
use jiff::Timestamp;

use super::moment;
use super::pool::{Cell, Connection};

/// See [`Store::attend`](crate::Store::attend).
pub(super) fn attend(
    connection: &mut dyn Connection,
    now: Timestamp,
    pause: Duration,
) -> Result<()> {
    // Where no server has noted a time yet, one was there at the last word of any node.
    let statement =
        "SELECT COALESCE((SELECT MAX(attended) FROM attendance), MAX(last_seen)) FROM nodes";
    let attended = connection.number(statement, &[])?.map_or(now, moment);
    let gap = now.duration_since(attended);
    let now = Cell::Int(now.as_millisecond());
    if gap.is_positive() && gap.unsigned_abs() > pause {
        // Each active node's last word moves forward. No query shows that time.
        let statement = "UPDATE nodes \
                         SET last_seen = CASE WHEN last_seen + $1 < $2 THEN last_seen + $1 ELSE $2 END \
                         WHERE node_state = 'active' AND last_seen < $2";
        connection.execute(statement, &[Cell::Int(gap.as_millis() as i64), now])?;
    }
    connection.execute("DELETE FROM attendance", &[])?;
    connection.execute("INSERT INTO attendance VALUES ($1)", &[now])
}
