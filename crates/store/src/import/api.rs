//! Imports by queries, a few nodes at a time.
//!
//! PuppetDB's archive would be one request. But it lacks which nodes are inactive, and can end
//! early without a sign.

use bunraku_base::Result;
use bunraku_http::PuppetDb;
use bunraku_value::{Hash, Value, hash};

use super::Imported;
use crate::fleet::time;
use crate::report::{list, picked};
use crate::{Command, OwnStore};

const NODES_AT_ONCE: usize = 5;

/// Turns a row into the command that would have made it.
type Convert = fn(&Value) -> Result<Command>;

/// All nodes, active or not.
pub fn from_api(store: &dyn OwnStore, source: &PuppetDb) -> Result<Imported> {
    let any_state = Value::from_iter(["=", "node_state", "any"]);
    let options = hash! { "query" => any_state.clone(), "include_facts_expiration" => true };
    let nodes = source.rows_at("nodes", options)?;
    let mut imported = Imported::default();
    for nodes in nodes.as_slice().chunks(NODES_AT_ONCE) {
        // In one transaction with its catalog, so that an inactive node's exports are never seen.
        let mut commands = Vec::new();
        for node in nodes {
            commands.extend(of_node(node)?);
        }
        let names = nodes
            .iter()
            .filter_map(|node| node.get("certname").cloned());
        let names = vec!["array".into(), names.collect()];
        let is_among = vec!["in".into(), "certname".into(), names.into()];
        let query = Value::from(vec!["and".into(), is_among.into(), any_state.clone()]);
        let mut read = |route, convert: Convert| -> Result<usize> {
            let mut options = hash! { "query" => query.clone() };
            if route == "factsets" {
                options.insert("include_package_inventory", true);
            }
            let rows = source.rows_at(route, options)?;
            for row in rows.as_slice() {
                commands.push(convert(row)?);
            }
            Ok(rows.as_slice().len())
        };
        imported.factsets += read("factsets", facts)?;
        imported.catalogs += read("catalogs", catalog)?;
        imported.reports += read("reports", report)?;
        read("catalog-inputs", inputs)?;
        store.submit(&commands)?;
    }
    Ok(imported)
}

/// That it is inactive, and that it must not expire.
fn of_node(node: &Value) -> Result<Vec<Command>> {
    let payload_at = |key| {
        let mut payload = picked(node, &["certname"]);
        payload.insert("producer_timestamp", node.get(key)?.as_str()?);
        Some(payload)
    };
    let mut commands = Vec::new();
    if let Some(payload) = payload_at("deactivated").or_else(|| payload_at("expired")) {
        commands.push(Command::parse("deactivate node", 3, payload.into())?.backdated());
    }
    if let Some(mut payload) = payload_at("expires_facts_updated") {
        payload.insert(
            "expire",
            hash! { "facts" => node.get("expires_facts").cloned() },
        );
        commands.push(Command::parse("configure expiration", 1, payload.into())?.backdated());
    }
    Ok(commands)
}

/// The rows inside a field.
fn data<'r>(row: &'r Value, field: &str) -> &'r [Value] {
    row.get(field).map_or(&[], |linked| list(linked, "data"))
}

/// The row with some fields replaced, as a command that came at the time in `received`.
fn command(
    name: &str,
    version: i64,
    row: &Value,
    replaced: Hash,
    received: &str,
) -> Result<Command> {
    let mut payload = row.as_hash().cloned().unwrap_or_default();
    payload.make_mut().extend(replaced.into_map());
    let mut command = Command::parse(name, version, payload.into())?.backdated();
    command.received = time(row, received).unwrap_or(command.received);
    Ok(command)
}

fn facts(row: &Value) -> Result<Command> {
    let pair = |fact: &Value| Some((fact.get("name")?.clone(), fact.get("value")?.clone()));
    let values: Hash = data(row, "facts").iter().filter_map(pair).collect();
    command(
        "replace facts",
        5,
        row,
        hash! { "values" => values },
        "timestamp",
    )
}

fn catalog(row: &Value) -> Result<Command> {
    let edge = |edge: &Value| {
        let mut sent = picked(edge, &["relationship"]);
        for end in ["source", "target"] {
            let part = |name| edge.get(&format!("{end}_{name}")).cloned();
            sent.insert(
                end,
                hash! { "type" => part("type"), "title" => part("title") },
            );
        }
        sent
    };
    let replaced = hash! {
        "resources" => data(row, "resources").to_vec(),
        "edges" => data(row, "edges").iter().map(edge).collect::<Value>(),
    };
    command("replace catalog", 9, row, replaced, "timestamp")
}

fn inputs(row: &Value) -> Result<Command> {
    command(
        "replace catalog inputs",
        1,
        row,
        Hash::default(),
        "timestamp",
    )
}

/// It keeps its hash, so that links to it still hold.
fn report(row: &Value) -> Result<Command> {
    // An event has the fields of its resource.
    let resource = |event: &Value| {
        let mut resource = event.as_hash().cloned().unwrap_or_default();
        resource.insert("events", vec![event.clone()]);
        resource
    };
    let replaced = hash! {
        "logs" => data(row, "logs").to_vec(),
        "metrics" => data(row, "metrics").to_vec(),
        "resources" => data(row, "resource_events").iter().map(resource).collect::<Value>(),
    };
    let mut command = command("store report", 8, row, replaced, "receive_time")?;
    command.extras.insert("hash", row.get("hash").cloned());
    Ok(command)
}
