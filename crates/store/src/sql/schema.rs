//! The tables. Times are milliseconds since 1970, and true and false are 1 and 0.

use bunraku_base::Result;

use super::pool::{Connection, Dialect};

/// A release never changes a version: it adds one, and a way there in `migration`.
pub(super) const VERSION: i64 = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnType {
    Integer,
    Text,
    Bytes,
}

use ColumnType::*;

/// The first index of the table `nodes`, which is on `certname`.
pub(super) const NODES_BY_NAME: &str = "nodes_index_0";
/// Its indexes that give an order in time, each after its column.
pub(super) const NODES_BY_TIME: [(&str, &str); 3] = [
    ("n.report_timestamp", "nodes_index_2"),
    ("n.facts_timestamp", "nodes_index_4"),
    ("n.catalog_timestamp", "nodes_index_5"),
];

pub(super) struct Table {
    pub name: &'static str,
    pub columns: &'static [(&'static str, ColumnType)],
    /// The columns of its primary key.
    key: &'static str,
    /// The columns of each other index.
    indexes: &'static [&'static str],
}

/// `node_state` is `active` or `inactive`. What is said of the latest report outlasts that report.
/// `causes` is why it failed, as JSON, and `health` leaves silence aside.
#[rustfmt::skip]
pub(super) const NODES: Table = Table {
    name: "nodes",
    columns: &[
        ("id", Integer), ("certname", Text), ("node_state", Text), ("latest_report", Integer),
        ("facts_environment", Text), ("catalog_environment", Text), ("report_environment", Text),
        ("health", Text), ("last_seen", Integer), ("deactivated", Integer), ("expired", Integer),
        ("facts_timestamp", Integer), ("catalog_timestamp", Integer),
        ("report_timestamp", Integer), ("report_received", Integer), ("report_produced", Integer),
        ("latest_report_hash", Text), ("latest_report_status", Text),
        ("latest_report_noop", Integer), ("latest_report_noop_pending", Integer),
        ("latest_report_corrective_change", Integer), ("latest_report_job_id", Text),
        ("cached_catalog_status", Text), ("disabled_message", Text),
        ("facts_produced", Integer), ("facts_producer", Text), ("facts_hash", Text),
        ("catalog_produced", Integer), ("catalog_producer", Text), ("catalog_hash", Text),
        ("catalog_version", Text), ("transaction_uuid", Text), ("catalog_uuid", Text),
        ("code_id", Text), ("job_id", Text), ("resource_count", Integer),
        ("inputs_produced", Integer), ("inputs_uuid", Text),
        ("expires_facts", Integer), ("expires_facts_updated", Integer), ("causes", Text),
    ],
    key: "id",
    indexes: &[
        "certname", "health, certname", "report_timestamp", "report_received, node_state, health",
        "facts_timestamp", "catalog_timestamp",
    ],
};

/// `outcome` is a health, and `ran` the end of the run by a clock that is not ahead of ours.
/// `body` is packed: the logs, the metrics and the slowest resources.
#[rustfmt::skip]
pub(super) const REPORTS: Table = Table {
    name: "reports",
    columns: &[
        ("id", Integer), ("node", Integer), ("hash", Text), ("outcome", Text), ("ran", Integer),
        ("receive_time", Integer), ("producer_timestamp", Integer), ("producer", Text),
        ("start_time", Integer), ("end_time", Integer), ("environment", Text), ("status", Text),
        ("noop", Integer), ("noop_pending", Integer), ("corrective_change", Integer),
        ("puppet_version", Text), ("report_format", Integer), ("configuration_version", Text),
        ("transaction_uuid", Text), ("catalog_uuid", Text), ("code_id", Text), ("job_id", Text),
        ("cached_catalog_status", Text), ("body", Bytes),
    ],
    key: "id",
    indexes: &[
        "hash", "node, end_time", "receive_time", "start_time", "end_time",
        "producer_timestamp, environment, status",
    ],
};

/// What an event says, kept once for all runs that say the same. Values and paths are JSON.
#[rustfmt::skip]
pub(super) const EVENT_TEXTS: Table = Table {
    name: "event_texts",
    columns: &[
        ("id", Integer), ("digest", Text), ("status", Text), ("resource_type", Text),
        ("containing_class", Text), ("corrective_change", Integer), ("resource_title", Text),
        ("property", Text), ("name", Text), ("file", Text), ("line", Integer),
        ("containment_path", Text), ("old_value", Text), ("new_value", Text), ("message", Text),
    ],
    key: "id",
    indexes: &["digest", "status"],
};

/// Every table but `bunraku_schema`, which has a row with the `version` as text.
#[rustfmt::skip]
pub(super) const TABLES: &[Table] = &[
    NODES,
    REPORTS,
    EVENT_TEXTS,
    // See `parts`. `holders` counts the rows of `holdings`. No holder's name comes before
    // `first_holder`, though that node may have let go since.
    Table {
        name: "parts",
        columns: &[
            ("id", Integer), ("kind", Integer), ("holders", Integer), ("digest", Text),
            ("name", Text), ("title", Text), ("first_holder", Text), ("data", Text),
        ],
        key: "id",
        indexes: &["digest", "kind, name, title", "title"],
    },
    Table {
        name: "holdings",
        columns: &[("node", Integer), ("slot", Integer), ("part", Integer)],
        key: "node, slot, part",
        indexes: &["part, node"],
    },
    Table {
        name: "tags",
        columns: &[("tag", Text), ("part", Integer)],
        key: "tag, part",
        indexes: &[],
    },
    // Packed: all edges of a node's catalog.
    Table {
        name: "edges",
        columns: &[("id", Integer), ("body", Bytes)],
        key: "id",
        indexes: &[],
    },
    // The secrets of exports, which no query shows.
    Table {
        name: "secrets",
        columns: &[("node", Integer), ("resource", Text), ("data", Text)],
        key: "node, resource",
        indexes: &[],
    },
    Table {
        name: "events",
        columns: &[
            ("report", Integer), ("place", Integer), ("said", Integer), ("happened", Integer),
        ],
        key: "report, place",
        indexes: &["said", "happened"],
    },
    // The last time that each node had each change.
    Table {
        name: "changes",
        columns: &[
            ("node", Integer), ("change", Text), ("ran", Integer), ("report", Integer),
            ("said", Integer),
        ],
        key: "node, change",
        indexes: &["change, ran", "ran"],
    },
    // Why active nodes failed in their latest runs.
    Table {
        name: "failures",
        columns: &[("cause", Text), ("certname", Text)],
        key: "cause, certname",
        indexes: &[],
    },
    // See `tallies`. `whole` is the item, if it is too long for an index.
    Table {
        name: "tallies",
        columns: &[("topic", Text), ("item", Text), ("total", Integer), ("whole", Text)],
        key: "topic, item",
        indexes: &["topic, total"],
    },
    Table {
        name: "attendance",
        columns: &[("attended", Integer)],
        key: "attended",
        indexes: &[],
    },
];

impl Table {
    /// Its columns, for a statement.
    pub fn column_list(&self) -> String {
        let names: Vec<_> = self.columns.iter().map(|(name, _)| *name).collect();
        names.join(", ")
    }
}

pub(super) fn create(connection: &mut dyn Connection, dialect: Dialect) -> Result<()> {
    let column = |(name, kind): &(&str, ColumnType)| {
        let kind = match (kind, dialect) {
            (Integer, Dialect::Sqlite) => "INTEGER",
            (Text, Dialect::Sqlite) => "TEXT",
            (Bytes, Dialect::Sqlite) => "BLOB",
            (Integer, Dialect::Postgres) => "BIGINT",
            // Both must sort by bytes, so that they give rows in one order.
            (Text, Dialect::Postgres) => "TEXT COLLATE \"C\"",
            (Bytes, Dialect::Postgres) => "BYTEA",
        };
        format!("{name} {kind}")
    };
    for Table {
        name,
        columns,
        key,
        indexes,
    } in TABLES
    {
        let columns = Vec::from_iter(columns.iter().map(column)).join(", ");
        let is_clustered = dialect == Dialect::Sqlite && *key != "id";
        let manner = if is_clustered { "WITHOUT ROWID" } else { "" };
        let statement = format!("CREATE TABLE {name} ({columns}, PRIMARY KEY ({key})) {manner}");
        connection.execute(&statement, &[])?;
        for (number, columns) in indexes.iter().enumerate() {
            let statement = format!("CREATE INDEX {name}_index_{number} ON {name} ({columns})");
            connection.execute(&statement, &[])?;
        }
    }
    Ok(())
}
