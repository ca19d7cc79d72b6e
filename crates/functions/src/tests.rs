//! Compiles the expressions of `cases/`, each followed by what Puppet 8.10 gives for it.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{CollectedLog, Result, Source};
use bunraku_compiler::function::Library;
use bunraku_compiler::{
    Compiler, Environment, EnvironmentOptions, Manifest, Node, Settings, Strictness,
};
use bunraku_value::{Hash, Value, json};

use crate::{LIBRARY, twins};

const FACTS: &str = r#"{"networking": {"fqdn": "a.example.test", "interfaces": {"lo": {"ip": "127.0.0.1"}}},
    "os": {"name": "Debian", "release": {"major": "13"}}, "l": [1, 2]}"#;

struct NoSettings;

impl Settings for NoSettings {
    fn get(&self, _: &str) -> Option<Value> {
        None
    }

    fn all(&self) -> Hash {
        Hash::default()
    }
}

/// A case is an expression, perhaps after statements and ` ;; `.
fn evaluate(folder: &Path, case: &str) -> Result<String> {
    let (statements, expression) = case.rsplit_once(" ;; ").unwrap_or(("", case));
    let code =
        format!("{statements}\n$r = {expression}\nnotify {{ 'r': message => String($r, '%p') }}");
    let environment = Environment::new(EnvironmentOptions {
        name: "production".into(),
        folder: folder.join("production"),
        modulepath: Some(vec![folder.into()]),
        basemodulepath: Vec::new(),
        vendored_modules: None,
        manifest: Some(Manifest::Text(Source::inline("case", code))),
        default_manifest: "manifests".into(),
        hiera_config: None,
        strict: Strictness::Error,
        strict_variables: true,
        native: true,
        ruby: Some(folder.join("no-ruby")),
        plugin_timeout: None,
        libraries: Vec::new(),
        plugin_cache: None,
        call_results: None,
        project: None,
        tasks: false,
        library: Library {
            twin: |_, file| twins::named(str::from_utf8(file).ok()?),
            ..LIBRARY
        },
        settings: Arc::new(NoSettings),
    })?;
    let node = Node::local("n", json::parse(FACTS, "")?.as_hash().unwrap().clone());
    let catalog = Compiler::new(environment, node, Arc::new(CollectedLog::default()))?
        .compile()?
        .catalog;
    Ok(catalog
        .resources
        .iter()
        .find(|resource| resource.reference.title == "r")
        .unwrap()
        .parameters["message"]
        .to_string())
}

/// In place of each function's Ruby stands the name of its twin for the latest release.
fn modules() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for [_, function, twin, _] in twins::known_files() {
        let module = function
            .split_once("::")
            .map_or("stdlib", |(module, _)| module);
        let path = folder.path().join(format!(
            "{module}/lib/puppet/functions/{}.rb",
            function.replace("::", "/")
        ));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, twin).unwrap();
    }
    folder
}

fn check(cases: &str) {
    let folder = modules();
    let lines = cases.lines().collect::<Vec<_>>();
    let wrong = lines.chunks(2).filter_map(|pair| {
        let result = evaluate(folder.path(), pair[0]);
        let given = result
            .as_ref()
            .map_or("refused".into(), |text| text.replace('\n', "⏎"));
        (pair[1].strip_prefix("  => ") != Some(&given))
            .then(|| format!("{}\n{}\n  but {result:?}\n", pair[0], pair[1]))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn functions_give_what_puppet_gives() {
    check(include_str!("cases/functions.txt"));
}

#[test]
fn types_and_operators_give_what_puppet_gives() {
    check(include_str!("cases/types.txt"));
}

#[test]
fn twins_give_what_the_ruby_gives() {
    check(include_str!("cases/twins.txt"));
}
