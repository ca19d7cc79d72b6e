//! What counts in a catalog or an error. `conformance/harness` compares in the same way, so change
//! both together.

use std::path::Path;
use std::process::Output;

use serde_json::{Map, Value, json};

use super::cases::Case;

const RESOURCE_KEYS: [&str; 6] = ["type", "title", "kind", "exported", "file", "line"];

/// The error says how the output differs from Puppet's result.
pub fn check(case: &Case, output: &Output, root: &Path) -> Result<(), String> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    if case.expected.is_null() {
        return Err("it has no recorded result: use `conformance/run record`".into());
    }
    if let Some(error) = case.expected.get("error") {
        if output.status.code() != Some(1) {
            return Err(format!(
                "{}, but Puppet refuses this: {error}",
                output.status
            ));
        }
        return check_error(case, &stderr);
    }
    if !output.status.success() {
        return Err(format!("{}\n{stderr}", output.status));
    }
    let stdout = String::from_utf8_lossy(&output.stdout).replace(root.to_str().unwrap(), "<root>");
    let catalog = serde_json::from_str(&stdout).map_err(|error| format!("no catalog: {error}"))?;
    check_same_text(&case.expected, &comparable(&catalog))
}

fn check_error(case: &Case, stderr: &str) -> Result<(), String> {
    if let Some(line) = case.expected["line"].as_u64() {
        let file = case.expected["file"].as_str().unwrap();
        let name = file.rsplit('/').next().unwrap();
        let places = [format!("{name}:{line}"), format!("{name}, line: {line}")];
        if !places.iter().any(|place| holds_whole(stderr, place)) {
            return Err(format!(
                "the error does not point at {file}:{line}\n{stderr}"
            ));
        }
    }
    let cause = case.option("fails").unwrap();
    if !stderr.to_lowercase().contains(&cause.to_lowercase()) {
        return Err(format!("the error does not mention {cause:?}\n{stderr}"));
    }
    Ok(())
}

/// So that `site.pp:1` is not found in `site.pp:12`.
fn holds_whole(text: &str, place: &str) -> bool {
    let mut what_follows = text.split(place).skip(1);
    what_follows.any(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'))
}

/// As text, the order of a hash's keys counts, and 1 is not 1.0.
fn check_same_text(expected: &Value, actual: &Value) -> Result<(), String> {
    let expected = format!("{expected:#}");
    let actual = format!("{actual:#}");
    if expected == actual {
        return Ok(());
    }
    let pairs = expected.lines().zip(actual.lines());
    let equal_lines = pairs
        .take_while(|(expected, actual)| expected == actual)
        .count();
    let excerpt = |text: &str| {
        let lines: Vec<_> = text
            .lines()
            .skip(equal_lines.saturating_sub(5))
            .take(8)
            .collect();
        lines.join("\n")
    };
    Err(format!(
        "expected\n{}\nbut got\n{}",
        excerpt(&expected),
        excerpt(&actual)
    ))
}

fn elements(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn sorted(strings: &Value) -> Vec<&str> {
    let mut strings: Vec<_> = elements(strings)
        .map(|string| string.as_str().unwrap())
        .collect();
    strings.sort_unstable();
    strings
}

/// The parts of a catalog that have a meaning. Order counts for resources and inside values.
fn comparable(catalog: &Value) -> Value {
    let edge_text = |edge: &Value| {
        let source = edge["source"].as_str().unwrap();
        let target = edge["target"].as_str().unwrap();
        format!("{source} > {target}")
    };
    let mut edges: Vec<_> = elements(&catalog["edges"]).map(edge_text).collect();
    edges.sort_unstable();
    let resources: Vec<_> = elements(&catalog["resources"])
        .map(comparable_resource)
        .collect();
    json!({
        "classes": sorted(&catalog["classes"]),
        "tags": sorted(&catalog["tags"]).join(" "),
        "resources": resources,
        "edges": edges,
    })
}

fn comparable_resource(resource: &Value) -> Value {
    let not_given = [Value::Null, json!(false), json!(0), json!("")];
    let mut kept = Map::new();
    for key in RESOURCE_KEYS {
        if !not_given.contains(&resource[key]) {
            kept.insert(key.into(), resource[key].clone());
        }
    }
    kept.insert("tags".into(), sorted(&resource["tags"]).join(" ").into());
    let mut parameters = resource["parameters"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    parameters.sort_keys();
    kept.insert("parameters".into(), parameters.into());
    let sensitive = sorted(&resource["sensitive_parameters"]);
    if !sensitive.is_empty() {
        kept.insert("sensitive".into(), sensitive.into());
    }
    kept.into()
}

#[test]
fn order_and_the_kind_of_a_number_count() {
    let value = json!({"a": 1, "b": 2});
    assert!(check_same_text(&value, &json!({"a": 1, "b": 2})).is_ok());
    assert!(check_same_text(&value, &json!({"b": 2, "a": 1})).is_err());
    assert!(check_same_text(&value, &json!({"a": 1.0, "b": 2})).is_err());
}

#[test]
fn a_line_is_not_found_in_a_longer_number() {
    assert!(holds_whole("at site.pp:12 and site.pp:1:5", "site.pp:1"));
    assert!(!holds_whole("at site.pp:12", "site.pp:1"));
}
