//! The kinds of row, and their fields.

use bunraku_base::{Result, error};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entity {
    Nodes,
    Facts,
    FactContents,
    Inventory,
    Resources,
    Reports,
}

const NAMES: [(&str, Entity); 6] = [
    ("nodes", Entity::Nodes),
    ("facts", Entity::Facts),
    ("fact_contents", Entity::FactContents),
    ("inventory", Entity::Inventory),
    ("resources", Entity::Resources),
    ("reports", Entity::Reports),
];

impl Entity {
    pub fn named(name: &str) -> Result<Self> {
        let found = NAMES
            .iter()
            .find(|(known, _)| *known == name.replace('-', "_"));
        found.map(|(_, entity)| *entity).ok_or_else(|| {
            let known = NAMES.map(|(name, _)| name).join(", ");
            error!(
                "queries on '{name}' are not supported by Bunraku's own store, which has {known}"
            )
            .suggest(name, NAMES.map(|(name, _)| name))
        })
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].0
    }

    pub fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Nodes => &[
                "certname",
                "deactivated",
                "expired",
                "facts_environment",
                "facts_timestamp",
                "catalog_environment",
                "catalog_timestamp",
                "report_environment",
                "report_timestamp",
                "latest_report_hash",
                "latest_report_status",
                "latest_report_noop",
                "latest_report_noop_pending",
                "latest_report_corrective_change",
                "latest_report_job_id",
                "cached_catalog_status",
            ],
            Self::Facts => &["certname", "environment", "name", "value"],
            Self::FactContents => &["certname", "environment", "path", "name", "value"],
            Self::Inventory => &["certname", "timestamp", "environment", "facts", "trusted"],
            Self::Resources => &[
                "certname",
                "environment",
                "resource",
                "type",
                "title",
                "exported",
                "tags",
                "file",
                "line",
                "parameters",
            ],
            Self::Reports => &[
                "certname",
                "hash",
                "receive_time",
                "environment",
                "status",
                "noop",
                "noop_pending",
                "corrective_change",
                "start_time",
                "end_time",
                "puppet_version",
                "configuration_version",
                "transaction_uuid",
                "catalog_uuid",
                "code_id",
                "job_id",
                "cached_catalog_status",
                "logs",
                "metrics",
                "resource_statuses",
            ],
        }
    }

    /// Fields that only a filter can use.
    pub fn filter_fields(self) -> &'static [&'static str] {
        match self {
            Self::Resources => &["node_state", "tag"],
            Self::Reports => &["node_state", "latest_report?"],
            _ => &["node_state"],
        }
    }
}
