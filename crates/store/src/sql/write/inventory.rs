//! What a node has only the latest of: its facts, its catalog, and that catalog's inputs.

use bunraku_base::{Result, Set, with_stack};
use bunraku_value::{Hash, Value, json};

use super::{Node, Writer};
use crate::Command;
use crate::query::each_leaf;
use crate::report::{list, picked};
use crate::sql::parts::{self, Part, PartKind};
use crate::sql::pool::Cell;
use crate::sql::{packing, tallies};

fn text<'v>(source: &'v Value, key: &str) -> &'v str {
    source.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn resource_part(sent: &Value) -> Result<Part> {
    let is_exported = sent.get("exported").is_some_and(Value::is_truthy);
    let parameters = sent.get("parameters").and_then(Value::as_hash);
    let mut data = picked(sent, &["type", "title", "exported", "tags", "file", "line"]);
    data.insert("exported", is_exported);
    data.insert("tags", list(sent, "tags").to_vec());
    data.insert("parameters", parameters.cloned().unwrap_or_default());
    let kind = if is_exported {
        PartKind::Export
    } else {
        PartKind::Resource
    };
    Part::new(
        kind,
        text(sent, "type"),
        Some(text(sent, "title")),
        data.into(),
    )
}

/// Parts from tuples, the first of whose values is a part's name.
fn tuple_parts(kind: PartKind, fields: &[&str], tuples: &[Value]) -> Result<Vec<Part>> {
    let part = |tuple: &Value| {
        let values = tuple.as_slice();
        let data: Hash = fields.iter().copied().zip(values.iter().cloned()).collect();
        let name = values.first().and_then(Value::as_str).unwrap_or_default();
        Part::new(kind, name, None, data.into())
    };
    tuples.iter().map(part).collect()
}

/// The values of the fields of `edges`, in their order.
fn edge_tuple(edge: &Value) -> Value {
    let mut tuple = vec![text(edge, "relationship")];
    for end in ["source", "target"]
        .into_iter()
        .filter_map(|end| edge.get(end))
    {
        tuple.extend([text(end, "type"), text(end, "title")]);
    }
    tuple.into_iter().collect()
}

/// PuppetDB's name for the type of a fact's leaf.
fn leaf_type(leaf: &Value) -> &'static str {
    match leaf {
        Value::Undef => "null",
        Value::Bool(_) => "boolean",
        Value::Int(_) | Value::BigInt(_) => "integer",
        Value::Float(_) => "float",
        _ => "string",
    }
}

impl Writer<'_> {
    /// Adds a pair of a fact's name and value to the tallies, or takes it from them.
    pub(super) fn count_fact(&mut self, node: &Node, fact: &Value, sign: i64) -> Result<()> {
        let [name, value] = fact.as_slice() else {
            return Ok(());
        };
        let pending = &mut self.tallies;
        pending.add(tallies::FACT_NAMES, &json::to_string(name)?, sign);
        let is_active = node.is_active();
        each_leaf(&mut vec![name.clone()], value, &mut |path, leaf| {
            let path = json::to_string(&path.to_vec().into())?;
            pending.add(
                tallies::FACT_PATHS,
                &format!("[{path},\"{}\"]", leaf_type(leaf)),
                sign,
            );
            if is_active {
                pending.add(tallies::ACTIVE_PATHS, &path, sign);
                pending.add(&tallies::values_at(&path), &json::to_string(leaf)?, sign);
            }
            Ok(())
        })
    }

    pub(super) fn hold_facts(&mut self, node: &Node, facts: &[Part]) -> Result<()> {
        let turnover = parts::replace(self.connection, node, &[PartKind::Fact], facts)?;
        for fact in &turnover.lost {
            self.count_fact(node, fact, -1)?;
        }
        for fact in &turnover.gained {
            self.count_fact(node, fact, 1)?;
        }
        Ok(())
    }

    pub(super) fn replace_facts(&mut self, node: &mut Node, command: &Command) -> Result<()> {
        if !node.is_older("facts_produced", command) {
            return Ok(());
        }
        let values = command.get("values");
        let mut facts = Vec::new();
        for (name, value) in values
            .as_hash()
            .into_iter()
            .flat_map(|values| values.iter())
        {
            let mut fact = Part::fact(&name.to_string(), value)?;
            // Tallies must see a value as they will when it is taken from them.
            if !is_plain(value) {
                fact.value = json::parse(&json::to_string(&fact.value)?, "a fact")?;
            }
            facts.push(fact);
        }
        self.hold_facts(node, &facts)?;
        let fields = ["package_name", "version", "provider"];
        let packages = list(&command.payload, "package_inventory");
        let packages = tuple_parts(PartKind::Package, &fields, packages)?;
        parts::replace(self.connection, node, &[PartKind::Package], &packages)?;
        node.set("facts_hash", parts::digest_of_all(&facts, &command.node));
        node.set("facts_environment", command.get("environment"));
        node.set("facts_producer", command.get("producer"));
        node.set_time("facts_timestamp", command.received);
        node.set_time("facts_produced", command.produced);
        Ok(())
    }

    pub(super) fn replace_catalog(&mut self, node: &mut Node, command: &Command) -> Result<()> {
        if !node.is_older("catalog_produced", command) {
            return Ok(());
        }
        let resources = list(&command.payload, "resources")
            .iter()
            .map(resource_part);
        let resources = resources.collect::<Result<Vec<_>>>()?;
        let edges: Value = list(&command.payload, "edges")
            .iter()
            .map(edge_tuple)
            .collect();
        let hash = parts::digest_of_all(&resources, &json::to_string(&edges)?);
        if node.get("catalog_hash").as_str() != Some(&hash) {
            parts::replace(self.connection, node, parts::RESOURCES, &resources)?;
            let packed = packing::pack(&edges)?;
            let row = [Cell::Int(node.id), Cell::Bytes(&packed)];
            let ending = "ON CONFLICT (id) DO UPDATE SET body = excluded.body";
            self.connection.insert("edges", &[row], ending)?;
        }
        self.replace_secrets(node, command)?;
        let distinct: Set<_> = resources.iter().map(|part| &part.digest).collect();
        node.set("resource_count", distinct.len());
        node.set("catalog_hash", hash);
        node.set("catalog_environment", command.get("environment"));
        node.set("catalog_producer", command.get("producer"));
        let version = command
            .payload
            .get("version")
            .filter(|version| !version.is_undef());
        node.set("catalog_version", version.map(Value::to_string));
        for column in ["transaction_uuid", "catalog_uuid", "code_id", "job_id"] {
            node.set(column, command.get(column));
        }
        node.set_time("catalog_timestamp", command.received);
        node.set_time("catalog_produced", command.produced);
        Ok(())
    }

    fn replace_secrets(&mut self, node: &Node, command: &Command) -> Result<()> {
        let id = Cell::Int(node.id);
        self.connection
            .execute("DELETE FROM secrets WHERE node = $1", &[id])?;
        let secrets = command.extras.get_str("secrets");
        for secret in secrets.map_or(&[][..], Value::as_slice) {
            if let [type_name, title, whole] = secret.as_slice() {
                let key = parts::secret_key(type_name, title);
                let data = json::to_string(whole)?;
                let row = [id, Cell::Text(&key), Cell::Text(&data)];
                self.connection
                    .insert("secrets", &[row], "ON CONFLICT DO NOTHING")?;
            }
        }
        Ok(())
    }

    pub(super) fn replace_inputs(&mut self, node: &mut Node, command: &Command) -> Result<()> {
        if !node.is_older("inputs_produced", command) {
            return Ok(());
        }
        let inputs = list(&command.payload, "inputs");
        let inputs = tuple_parts(PartKind::Input, &["type", "name"], inputs)?;
        parts::replace(self.connection, node, &[PartKind::Input], &inputs)?;
        node.set("inputs_uuid", command.get("catalog_uuid"));
        node.set_time("inputs_produced", command.produced);
        Ok(())
    }
}

/// Whether it would come back from JSON as it is.
fn is_plain(value: &Value) -> bool {
    with_stack(|| match value {
        Value::Array(items) => items.iter().all(is_plain),
        Value::Hash(entries) => entries
            .iter()
            .all(|(key, value)| key.as_str().is_some() && is_plain(value)),
        Value::Undef | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_) => true,
        _ => false,
    })
}
