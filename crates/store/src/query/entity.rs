//! The kinds of row, their fields, and how one kind relates to another.

use bunraku_base::{Result, error};
use bunraku_value::Value;

use super::Field;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entity {
    Nodes,
    Facts,
    FactContents,
    FactNames,
    FactPaths,
    Factsets,
    Inventory,
    Catalogs,
    Resources,
    Edges,
    Reports,
    Events,
    Environments,
    Producers,
    Packages,
    PackageInventory,
    CatalogInputs,
    CatalogInputContents,
}

/// What a field holds, which decides how it can be tested.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Text,
    Number,
    Flag,
    /// As [`timestamp_text`](crate::timestamp_text) writes it.
    Time,
    /// A test holds if it does for any element.
    List,
    /// The keys and indexes that lead into a fact.
    Path,
    /// Any value.
    Data,
    /// A hash whose parts are fields too: `facts.os.family`.
    Structure,
    /// Rows of another kind. It can only be shown, and is read once the page is known.
    Expanded,
}

use Kind::*;

type Fields = &'static [(&'static str, Kind)];

/// In the order of [`Entity`]: the name, the fields, and how many at their end a query must name
/// to get them.
#[rustfmt::skip]
const ALL: [(Entity, &str, Fields, usize); 18] = [
    (Entity::Nodes, "nodes", &[
        ("certname", Text), ("deactivated", Time), ("expired", Time),
        ("facts_environment", Text), ("facts_timestamp", Time),
        ("catalog_environment", Text), ("catalog_timestamp", Time),
        ("report_environment", Text), ("report_timestamp", Time),
        ("latest_report_hash", Text), ("latest_report_status", Text),
        ("latest_report_noop", Flag), ("latest_report_noop_pending", Flag),
        ("latest_report_corrective_change", Flag), ("latest_report_job_id", Text),
        ("cached_catalog_status", Text),
        ("node_state", Text), ("expires_facts", Flag), ("expires_facts_updated", Time),
        ("health", Text), ("disabled_message", Text),
    ], 5),
    (Entity::Facts, "facts", &[
        ("certname", Text), ("environment", Text), ("name", Text), ("value", Data),
        ("node_state", Text),
    ], 1),
    (Entity::FactContents, "fact_contents", &[
        ("certname", Text), ("environment", Text), ("path", Path), ("name", Text),
        ("value", Data), ("node_state", Text),
    ], 1),
    (Entity::FactNames, "fact_names", &[("name", Text)], 0),
    (Entity::FactPaths, "fact_paths", &[
        ("name", Text), ("path", Path), ("type", Text), ("depth", Number),
    ], 1),
    (Entity::Factsets, "factsets", &[
        ("certname", Text), ("environment", Text), ("timestamp", Time),
        ("producer_timestamp", Time), ("producer", Text), ("hash", Text), ("facts", Expanded),
        ("node_state", Text), ("package_inventory", Expanded),
    ], 2),
    (Entity::Inventory, "inventory", &[
        ("certname", Text), ("timestamp", Time), ("environment", Text), ("facts", Structure),
        ("trusted", Structure), ("node_state", Text),
    ], 1),
    (Entity::Catalogs, "catalogs", &[
        ("certname", Text), ("environment", Text), ("version", Text), ("hash", Text),
        ("transaction_uuid", Text), ("catalog_uuid", Text), ("code_id", Text), ("job_id", Text),
        ("producer_timestamp", Time), ("producer", Text), ("resources", Expanded),
        ("edges", Expanded), ("node_state", Text),
    ], 1),
    (Entity::Resources, "resources", &[
        ("certname", Text), ("environment", Text), ("resource", Text), ("type", Text),
        ("title", Text), ("exported", Flag), ("tags", List), ("file", Text), ("line", Number),
        ("parameters", Structure), ("node_state", Text),
    ], 1),
    (Entity::Edges, "edges", &[
        ("certname", Text), ("relationship", Text), ("source_type", Text),
        ("source_title", Text), ("target_type", Text), ("target_title", Text),
        ("node_state", Text),
    ], 1),
    (Entity::Reports, "reports", &[
        ("certname", Text), ("hash", Text), ("environment", Text), ("status", Text),
        ("noop", Flag), ("noop_pending", Flag), ("corrective_change", Flag),
        ("start_time", Time), ("end_time", Time), ("receive_time", Time),
        ("producer_timestamp", Time), ("producer", Text), ("type", Text),
        ("puppet_version", Text), ("report_format", Number), ("configuration_version", Text),
        ("transaction_uuid", Text), ("catalog_uuid", Text), ("code_id", Text), ("job_id", Text),
        ("cached_catalog_status", Text), ("logs", Expanded), ("metrics", Expanded),
        ("resource_events", Expanded), ("node_state", Text), ("latest_report?", Flag),
    ], 2),
    (Entity::Events, "events", &[
        ("certname", Text), ("report", Text), ("environment", Text),
        ("configuration_version", Text), ("run_start_time", Time), ("run_end_time", Time),
        ("report_receive_time", Time), ("timestamp", Time), ("status", Text),
        ("resource_type", Text), ("resource_title", Text), ("property", Text), ("name", Text),
        ("old_value", Data), ("new_value", Data), ("message", Text), ("file", Text),
        ("line", Number), ("containment_path", List), ("containing_class", Text),
        ("corrective_change", Flag), ("node_state", Text), ("latest_report?", Flag),
    ], 2),
    (Entity::Environments, "environments", &[("name", Text)], 0),
    (Entity::Producers, "producers", &[("name", Text)], 0),
    (Entity::Packages, "packages", &[
        ("package_name", Text), ("version", Text), ("provider", Text),
    ], 0),
    (Entity::PackageInventory, "package_inventory", &[
        ("certname", Text), ("package_name", Text), ("version", Text), ("provider", Text),
        ("node_state", Text),
    ], 1),
    (Entity::CatalogInputs, "catalog_inputs", &[
        ("certname", Text), ("producer_timestamp", Time), ("catalog_uuid", Text),
        ("inputs", Expanded), ("node_state", Text),
    ], 1),
    (Entity::CatalogInputContents, "catalog_input_contents", &[
        ("certname", Text), ("producer_timestamp", Time), ("catalog_uuid", Text),
        ("type", Text), ("name", Text), ("node_state", Text),
    ], 1),
];

impl Entity {
    pub fn named(name: &str) -> Result<Self> {
        let wanted = name.replace('-', "_");
        match ALL.iter().find(|(_, known, ..)| *known == wanted) {
            Some((entity, ..)) => Ok(*entity),
            None => Err(
                error!("'{name}' is no kind of row that a query can ask for")
                    .suggest(name, ALL.map(|(_, name, ..)| name)),
            ),
        }
    }

    pub fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    pub fn fields(self) -> Fields {
        ALL[self as usize].2
    }

    /// Those that a query gets if it names none.
    pub fn usual_fields(self) -> Fields {
        let (_, _, fields, extra) = ALL[self as usize];
        &fields[..fields.len() - extra]
    }

    /// Where a row has this field.
    pub fn place(self, name: &str) -> Option<usize> {
        self.fields().iter().position(|(known, _)| *known == name)
    }

    pub fn field(self, name: &str) -> Option<Field> {
        let place = self.place(name)?;
        let (name, kind) = self.fields()[place];
        Some(Field::whole(name, place, kind))
    }

    /// A row in which every field is undefined.
    pub fn blank_row(self) -> Vec<Value> {
        vec![Value::Undef; self.fields().len()]
    }

    /// Fills in a field of `row`, if the entity has it.
    pub fn set(self, row: &mut [Value], name: &str, value: impl Into<Value>) {
        if let Some(place) = self.place(name) {
            row[place] = value.into();
        }
    }

    /// The fields, of this entity and of the other, that a subquery without `in` joins on.
    pub fn relation(
        self,
        other: Self,
    ) -> Result<(&'static [&'static str], &'static [&'static str])> {
        use Entity::*;
        let has = |entity: Self, name| entity.place(name).is_some();
        Ok(match (self, other) {
            (Facts, FactContents) | (FactContents, Facts) => {
                (&["certname", "name"], &["certname", "name"])
            }
            (Reports, Events) => (&["hash"], &["report"]),
            (Events, Reports) => (&["report"], &["hash"]),
            (FactPaths, Facts) => (&["name"], &["name"]),
            (FactPaths, FactContents) => (&["path"], &["path"]),
            (Environments, _) if has(other, "environment") => (&["name"], &["environment"]),
            (_, Environments) if has(self, "environment") => (&["environment"], &["name"]),
            (Producers, _) if has(other, "producer") => (&["name"], &["producer"]),
            (_, Producers) if has(self, "producer") => (&["producer"], &["name"]),
            _ if has(self, "certname") && has(other, "certname") => (&["certname"], &["certname"]),
            _ => {
                let error = error!(
                    "{} and {} have no field in common",
                    self.name(),
                    other.name()
                );
                return Err(error.hint("join them with 'in'"));
            }
        })
    }
}
