//! The crates depend on each other as `ARCHITECTURE.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The crates in the order of the page's first table.
fn listed_crates() -> Vec<String> {
    let page = fs::read_to_string(Path::new(ROOT).join("ARCHITECTURE.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `"));
    rows.map(|row| row.split('`').next().unwrap().to_owned())
        .collect()
}

/// Each crate with those of ours that its manifest names, for its tests too.
fn dependencies() -> BTreeMap<String, BTreeSet<String>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(Path::new(ROOT).join("crates")).unwrap() {
        let entry = entry.unwrap();
        let manifest = fs::read_to_string(entry.path().join("Cargo.toml")).unwrap();
        let ours = manifest
            .lines()
            .filter_map(|line| line.strip_prefix("bunraku-")?.split(['.', ' ']).next());
        let name = entry.file_name().into_string().unwrap();
        all.insert(name, ours.map(String::from).collect());
    }
    all
}

#[test]
fn each_crate_depends_only_on_those_above_it() {
    let mut dependencies = dependencies();
    let mut above = BTreeSet::new();
    for name in listed_crates() {
        let needed = dependencies.remove(&name).unwrap();
        assert!(needed.is_subset(&above), "{name} needs {needed:?}");
        above.insert(name);
    }
    assert!(dependencies.is_empty(), "not listed: {dependencies:?}");
}

#[test]
fn what_only_serves_or_fetches_links_no_provider() {
    let dependencies = dependencies();
    assert!(dependencies["run"].contains("apply"));
    for name in ["store", "forge", "server", "plan"] {
        let mut open = vec![name];
        while let Some(next) = open.pop() {
            assert!(!["agent", "apply"].contains(&next), "{name} needs {next}");
            open.extend(dependencies[next].iter().map(String::as_str));
        }
    }
}
