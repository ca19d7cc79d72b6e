//! Catalogs and reports in the form of PuppetDB's commands.

use bunraku_base::{Map, OrderedSet, Result};
use bunraku_catalog::{Reference, Resource};
use bunraku_compiler::Compiled;
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use crate::report::{AgentReport, list, picked, time_of};
use crate::{CatalogRecord, timestamp_text};

/// Each attribute, PuppetDB's name for it, and whether the resource that has it comes first.
const RELATIONSHIPS: [(&str, &str, bool); 4] = [
    ("before", "before", true),
    ("require", "required-by", false),
    ("notify", "notifies", true),
    ("subscribe", "subscription-of", false),
];

/// `shown` gives a resource as its store keeps it.
pub(crate) fn catalog(
    record: &CatalogRecord<'_>,
    shown: fn(&Resource) -> Hash,
    has_edges: bool,
) -> Hash {
    let catalog = &record.compiled.catalog;
    let resource = |resource: &Resource| {
        let mut data = shown(resource);
        data.make_mut().retain(|_, value| !value.is_undef());
        data
    };
    let end = |reference: &Reference| {
        hash! { "type" => &reference.type_name, "title" => &reference.title }
    };
    let edge = |edge: Edge| {
        hash! {
            "source" => end(edge.source),
            "target" => end(edge.target),
            "relationship" => edge.relationship,
        }
    };
    let edges = if has_edges {
        edges(record.compiled)
    } else {
        OrderedSet::default()
    };
    hash! {
        "version" => catalog.version.to_string(),
        "environment" => &catalog.environment,
        "transaction_uuid" => record.transaction_uuid,
        "catalog_uuid" => catalog.uuid.as_ref(),
        "code_id" => catalog.code_id.as_ref(),
        "job_id" => record.job_id,
        "resources" => record.resources().map(resource).collect::<Value>(),
        "edges" => edges.into_iter().map(edge).collect::<Value>(),
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Edge<'c> {
    source: &'c Reference,
    target: &'c Reference,
    /// PuppetDB's word, such as `contains`.
    relationship: &'static str,
}

/// Each resource by its title, and by its other names where no title is the same.
fn by_any_name(resources: &[Resource]) -> Map<Reference, &Reference> {
    let mut known = Map::default();
    for resource in resources {
        let own = &resource.reference;
        let attributes = ["alias", "name", "path"].into_iter();
        let values = attributes.filter_map(|name| resource.parameters.get(name));
        for name in values.flat_map(Value::flattened) {
            known.insert(Reference::new(&own.type_name, &name.to_string()), own);
        }
    }
    for resource in resources {
        known.insert(resource.reference.clone(), &resource.reference);
    }
    known
}

fn edges(compiled: &Compiled) -> OrderedSet<Edge<'_>> {
    let resources = &compiled.catalog.resources;
    let mut edges = OrderedSet::default();
    let mut add = |source, target, relationship| {
        edges.insert(Edge {
            source,
            target,
            relationship,
        });
    };
    for &(outer, inner) in &compiled.catalog.edges {
        if let Some((outer, inner)) = resources.get(outer).zip(resources.get(inner)) {
            add(&outer.reference, &inner.reference, "contains");
        }
    }
    for (outer, inner) in &compiled.export_edges {
        add(outer, inner, "contains");
    }
    let known = by_any_name(resources);
    let find = |written: Value| known.get(&Reference::parse(written.as_str()?)?).copied();
    for resource in resources {
        for (attribute, relationship, is_first) in RELATIONSHIPS {
            let written = resource.parameters.get(attribute).into_iter();
            for other in written.flat_map(Value::flattened).filter_map(find) {
                if is_first {
                    add(&resource.reference, other, relationship);
                } else {
                    add(other, &resource.reference, relationship);
                }
            }
        }
    }
    edges
}

pub(crate) fn report(report: &Value) -> Result<Hash> {
    let sent = AgentReport::new(report)?;
    let mut payload = sent.summary();
    payload.insert("report_format", report.get("report_format").cloned());
    payload.insert("logs", sent.logs());
    payload.insert("metrics", sent.metrics());
    payload.insert(
        "resources",
        resources(sent.eventful_resources(), sent.start),
    );
    Ok(payload)
}

/// A report's resources, from their statuses as an agent sends them in a run that began at `start`.
pub(crate) fn resources<'v>(statuses: impl Iterator<Item = &'v Value>, start: Timestamp) -> Value {
    let time_text = |part: &Value| timestamp_text(time_of(part).unwrap_or(start));
    let text = |source: &Value, key| {
        source
            .get(key)
            .map(|value| value.to_s().to_string())
            .unwrap_or_default()
    };
    let event = |event: &Value| {
        let mut data = picked(
            event,
            &["status", "name", "property", "message", "corrective_change"],
        );
        data.insert("timestamp", time_text(event));
        data.insert("old_value", text(event, "previous_value"));
        data.insert("new_value", text(event, "desired_value"));
        data
    };
    let resource = |status: &Value| {
        let mut data = picked(
            status,
            &[
                "skipped",
                "resource_type",
                "file",
                "line",
                "containment_path",
                "corrective_change",
            ],
        );
        data.insert("timestamp", time_text(status));
        data.insert("resource_title", text(status, "title"));
        data.insert(
            "events",
            list(status, "events").iter().map(event).collect::<Value>(),
        );
        data
    };
    statuses.map(resource).collect()
}
