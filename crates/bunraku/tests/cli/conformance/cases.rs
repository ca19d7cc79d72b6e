//! Reads `*.cases` files, and Puppet's results beside them.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

#[derive(Default)]
pub struct Case {
    /// `suite/name`.
    pub label: String,
    pub options: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
    /// Puppet's catalog or error. It is null for a case that needs Debian's modules.
    pub expected: Value,
}

impl Case {
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    pub fn facts(&self) -> Value {
        let name = self.option("facts").unwrap_or("debian-13");
        let mut facts = read_json(&super::conformance_folder().join(format!("facts/{name}.json")));
        if let Some(text) = self.files.get("facts.json") {
            let own: serde_json::Map<_, _> = serde_json::from_str(text).unwrap();
            facts.as_object_mut().unwrap().extend(own);
        }
        facts
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The cases of every suite in the folder, at any depth.
pub fn below(folder: &Path) -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            cases.extend(below(&path));
        } else if path
            .extension()
            .is_some_and(|extension| extension == "cases")
        {
            cases.extend(read_suite(&path));
        }
    }
    cases
}

/// The path in a line such as `--- data/common.yaml`. YAML's own `--- |` is none.
fn file_heading(line: &str) -> Option<&str> {
    let path = line.strip_prefix("--- ")?;
    let may_start = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
    let may_follow = |letter: char| may_start(letter) || "/@+-".contains(letter);
    (path.starts_with(may_start) && path.chars().all(may_follow)).then_some(path)
}

fn read_suite(path: &Path) -> Vec<Case> {
    let suite = path.file_stem().unwrap().display();
    let results_file = path.with_added_extension("json");
    let results = if results_file.exists() {
        read_json(&results_file)
    } else {
        Value::Null
    };
    let text = std::fs::read_to_string(path).unwrap();
    let mut cases = Vec::new();
    let mut current_file = "";
    // `lines` would drop the carriage returns that some cases hold on purpose.
    for line in text.split_terminator('\n') {
        if let Some(name) = line.strip_prefix("=== ").map(str::trim) {
            cases.push(Case {
                label: format!("{suite}/{name}"),
                expected: results[name].clone(),
                ..Case::default()
            });
            current_file = "manifests/site.pp";
            continue;
        }
        let Some(case) = cases.last_mut() else {
            continue;
        };
        if let Some(option) = line.strip_prefix("@ ")
            && case.files.is_empty()
        {
            let (name, value) = option.split_once(' ').unwrap_or((option, ""));
            case.options.insert(name.into(), value.trim().into());
        } else if let Some(file) = file_heading(line) {
            current_file = file;
            case.files.insert(file.into(), String::new());
        } else {
            let content = case.files.entry(current_file.into()).or_default();
            content.push_str(line);
            content.push('\n');
        }
    }
    cases
}
