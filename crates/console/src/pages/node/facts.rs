//! A node's facts, with a row for each part of a structured one.

use askama::Template;
use bunraku_value::Value;

use crate::address::{self, Address};
use crate::fact_path::FactPath;
use crate::pages::{Visit, facts};
use crate::paging::{Pager, Window};
use crate::show::{clipped, plain};

const VALUE_LIMIT: usize = 4000;

#[derive(Template)]
#[template(path = "node_facts.html")]
pub(super) struct Facts {
    facts: Vec<Fact>,
    pager: Pager,
}

struct Fact {
    path: String,
    value: String,
    /// The nodes that have the same value.
    alike: Option<Address>,
}

/// Every part that has no parts itself, with hashes in the order of their keys.
fn leaves(facts: &Value) -> Vec<(FactPath, &Value)> {
    let mut leaves = Vec::new();
    let mut open = vec![(FactPath(Vec::new()), facts)];
    while let Some((path, value)) = open.pop() {
        let mut parts = Vec::new();
        if let Some(hash) = value.as_hash() {
            parts.extend(hash.iter().map(|(key, part)| (key.clone(), part)));
            parts.sort_by_cached_key(|(key, _)| key.to_string());
        } else if let Some(array) = value.as_array() {
            parts.extend(array.iter().enumerate().map(|(at, part)| (at.into(), part)));
        }
        if parts.is_empty() && !path.0.is_empty() {
            leaves.push((path, value));
            continue;
        }
        let last_first = parts.into_iter().rev();
        open.extend(last_first.map(|(step, part)| (path.child(step), part)));
    }
    leaves
}

pub(super) fn tab(visit: &Visit<'_>, facts: &Value) -> Facts {
    let filter = visit.address.get("q").trim().to_lowercase();
    let mut leaves = leaves(facts);
    if !filter.is_empty() {
        leaves.retain(|(path, value)| format!("{path} {value}").to_lowercase().contains(&filter));
    }
    let (shown, pager) = Window::of(&visit.address, 200).cut(leaves);
    let fact = |(path, value): (FactPath, &Value)| Fact {
        alike: facts::nodes_with(&path, value),
        path: path.to_string(),
        value: clipped(&plain(value), VALUE_LIMIT),
    };
    Facts {
        facts: shown.into_iter().map(fact).collect(),
        pager,
    }
}
