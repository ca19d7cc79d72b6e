//! From the report of a catalog to the value of an `ApplyResult`.

use bunraku_catalog::Catalog;
use bunraku_value::{Hash, Value, hash};

use crate::Failure;
use crate::hashes::deep_merge;

/// A run adds these to a catalog that lacks them. In Bolt it does not, so they are not counted.
const DEFAULT_RESOURCES: [(&str, &str); 7] = [
    ("Filebucket", "puppet"),
    ("Schedule", "puppet"),
    ("Schedule", "hourly"),
    ("Schedule", "daily"),
    ("Schedule", "weekly"),
    ("Schedule", "monthly"),
    ("Schedule", "never"),
];

fn without_default_resources(report: Hash, catalog: &Catalog) -> Hash {
    let is_declared = |(kind, title): (&str, &str)| {
        let mut references = catalog.resources.iter().map(|resource| &resource.reference);
        references.any(|reference| reference.type_name == kind && reference.title == title)
    };
    let added = DEFAULT_RESOURCES
        .into_iter()
        .filter(|default| !is_declared(*default));
    let added = added.count() as i64;
    let lessened = |figure: &Value| match figure.as_slice() {
        [name, label, Value::Int(count)] if name.as_str() == Some("total") => Value::from(vec![
            name.clone(),
            label.clone(),
            (count - added).max(0).into(),
        ]),
        _ => figure.clone(),
    };
    let values: Value = figures(&report).iter().map(lessened).collect();
    let metrics = hash! { "metrics" => hash! { "resources" => hash! { "values" => values } } };
    deep_merge(&report, &metrics)
}

/// The report's counts of resources, each of which is a name, a label and a number.
fn figures(report: &Hash) -> &[Value] {
    let metrics = report.get_str("metrics");
    let values = metrics.and_then(|all| all.get("resources")?.get("values"));
    values.map_or(&[], Value::as_slice)
}

/// The value of an `ApplyResult`.
pub(super) fn summarized(report: Hash, catalog: &Catalog) -> Hash {
    let report = without_default_resources(report, catalog);
    let count = |name| resource_count(&report, name).unwrap_or(0);
    let changed = count("changed");
    let failed = count("failed");
    let skipped = count("skipped");
    let noop = (count("out_of_sync") - changed - failed).max(0);
    let unchanged = count("total") - changed - failed - skipped;
    // Bolt has no comma before `skipped`.
    let summary = format!(
        "changed: {changed}, failed: {failed}, unchanged: {unchanged} skipped: {skipped}, noop: \
         {noop}"
    );
    let mut value = hash! { "report" => report.clone(), "_output" => summary };
    if report.get_str("status").and_then(Value::as_str) == Some("failed") {
        value.insert("_error", resource_failure(&report).to_data());
    }
    value
}

fn resource_count(report: &Hash, wanted: &str) -> Option<i64> {
    figures(report)
        .iter()
        .find_map(|figure| match figure.as_slice() {
            [Value::Str(name), _, count, ..] if name == wanted => count.as_int(),
            _ => None,
        })
}

fn resource_failure(report: &Hash) -> Failure {
    let mut message = String::from("resources failed:");
    let statuses = report.get_str("resource_statuses").and_then(Value::as_hash);
    for (name, status) in statuses.into_iter().flat_map(|all| all.iter()) {
        for event in status.get("events").map_or(&[][..], Value::as_slice) {
            if event.get("status").and_then(Value::as_str) == Some("failure") {
                let text = event.get("message").unwrap_or(&Value::Undef);
                message += &format!("\n  {name}: {text}");
            }
        }
    }
    Failure::new("bolt/resource-failure", message)
}
