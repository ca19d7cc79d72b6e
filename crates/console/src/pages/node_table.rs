//! Nodes with their health and some facts, for every page that lists them.

use std::borrow::Borrow;

use askama::Template;
use askama::filters::HtmlSafe;
use bunraku_base::{Map, Result, Str};
use bunraku_settings::keys;
use bunraku_store::fleet::{Health, NodeSummary};
use bunraku_value::Value;

use super::Visit;
use crate::select::{Row, Select, clause};
use crate::show::{clipped, plain};
use crate::{address, parts};

/// What shows where a search names no fact.
pub(super) const USUAL_COLUMNS: [&str; 2] = ["os.name", "os.release.full"];
const CELL_LIMIT: usize = 80;
/// So many nodes are named in one query.
const BATCH: usize = 500;
const PUPPETDB_FIELDS: &str = "certname, deactivated, expired, report_environment, \
    report_timestamp, latest_report_hash, latest_report_status, latest_report_noop, \
    latest_report_noop_pending, cached_catalog_status";

#[derive(Template)]
#[template(path = "parts/nodes.html")]
pub(super) struct NodeTable {
    /// Paths of facts.
    columns: Vec<String>,
    rows: Vec<(NodeSummary, Vec<String>)>,
}

impl HtmlSafe for NodeTable {}

impl NodeTable {
    pub fn new(visit: &Visit<'_>, nodes: Vec<NodeSummary>, columns: Vec<String>) -> Result<Self> {
        let cell = |value: &Value| clipped(&plain(value), CELL_LIMIT);
        let facts = facts_of(visit, &nodes, &columns)?;
        let cells = facts.iter().map(|row| row.iter().map(cell).collect());
        Ok(Self {
            rows: nodes.into_iter().zip(cells).collect(),
            columns,
        })
    }

    pub fn of_names(visit: &Visit<'_>, names: &[Str]) -> Result<Self> {
        let named = Select::from("nodes").when(is_among(names.iter()));
        let nodes = summaries(visit, &named.ascending("certname"), 0, names.len().max(1))?;
        Self::new(visit, nodes, USUAL_COLUMNS.map(String::from).to_vec())
    }

    /// A fact that no node has, has no page.
    fn has_values(&self, column: impl Borrow<usize>) -> bool {
        self.rows
            .iter()
            .any(|(_, cells)| !cells[*column.borrow()].is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

fn is_among<'n>(names: impl Iterator<Item = &'n Str>) -> Value {
    clause!["in", "certname", clause!["array", names.collect::<Value>()]]
}

/// For each node, its value of each of these facts.
pub(super) fn facts_of(
    visit: &Visit<'_>,
    nodes: &[NodeSummary],
    paths: &[String],
) -> Result<Vec<Vec<Value>>> {
    let fields: Vec<_> = paths.iter().map(|path| format!("facts.{path}")).collect();
    let mut asked = vec!["certname"];
    asked.extend(fields.iter().map(String::as_str));
    let mut found = Map::default();
    for batch in nodes.chunks(BATCH) {
        let names = batch.iter().map(|node| &node.name);
        let inventory = Select::from("inventory").when(is_among(names));
        for row in inventory.rows_of(visit.store, &asked, 0, BATCH)? {
            found.insert(row.text("certname"), row);
        }
    }
    let values = |node: &NodeSummary| {
        let row = found.remove(node.name.as_str()).unwrap_or_default();
        fields
            .iter()
            .map(|field| row.field(field).clone())
            .collect()
    };
    Ok(nodes.iter().map(values).collect())
}

/// A page of a query on `nodes`.
pub(super) fn summaries(
    visit: &Visit<'_>,
    nodes: &Select,
    offset: usize,
    limit: usize,
) -> Result<Vec<NodeSummary>> {
    if !visit.store.is_puppetdb() {
        let rows = nodes.rows(visit.store, NodeSummary::FIELDS, offset, limit)?;
        return Ok(rows.iter().map(NodeSummary::from_row).collect());
    }
    let rows = nodes.rows(visit.store, PUPPETDB_FIELDS, offset, limit)?;
    let summary = |row: &Value| NodeSummary {
        health: Health::of_node(row, visit.settings.get(keys::NODE_SILENCE)),
        ..NodeSummary::from_row(row)
    };
    Ok(rows.iter().map(summary).collect())
}
