//! Holds the functions, types and twins against Puppet 8.10's answers in `cases/*.txt`.
//!
//! A case is one line: an expression, perhaps after statements and ` ;; `. Its answer follows:
//!
//! ```text
//! ceiling('1e2')
//!   => 100
//! 1 / 0
//!   refused: a phrase of our error that names the cause
//!   puppet: Puppet's error, which shows that the cause is the same
//! ```
//!
//! A file may start with `@ stdlib VERSION`, which brings in the twins of that release and of the
//! first listed one of each other module, with such a line for another module, and
//! with `@ strict warning`. `conformance/record functions` writes all the answers
//! but the phrase after `refused:`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{CollectedLog, Result, Source};
use bunraku_compiler::function::{Library, Twin};
use bunraku_compiler::{Compiler, Environment, EnvironmentOptions, Manifest, Node, Strictness};
use bunraku_settings::{Section, Settings};
use bunraku_value::json;
use tempfile::TempDir;

use crate::{LIBRARY, twins};

const FACTS: &str = include_str!("cases/facts.json");

/// A shorter phrase could be found in an error of another cause.
const SHORTEST_CAUSE: usize = 12;

thread_local! {
    /// The twins that the running case has loaded.
    static LOADED_TWINS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

enum Answer<'a> {
    Value(&'a str),
    Refusal { cause: &'a str },
}

struct Case<'a> {
    code: &'a str,
    answer: Answer<'a>,
}

struct Suite<'a> {
    /// Each chosen module, with its version.
    releases: Vec<(&'a str, &'a str)>,
    strict: Strictness,
    cases: Vec<Case<'a>>,
}

impl<'a> Suite<'a> {
    fn parse(text: &'a str) -> Self {
        let mut suite = Self {
            releases: Vec::new(),
            strict: Strictness::Error,
            cases: Vec::new(),
        };
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if line == "@ strict warning" {
                suite.strict = Strictness::Warning;
            } else if let Some(release) = line.strip_prefix("@ ") {
                suite.releases.extend(release.split_once(' '));
            } else {
                let Some(answer) = Answer::parse(&mut lines) else {
                    panic!("`{line}` needs a value, or a refusal with Puppet's error");
                };
                suite.cases.push(Case { code: line, answer });
            }
        }
        suite
    }
}

impl<'a> Answer<'a> {
    fn parse(lines: &mut impl Iterator<Item = &'a str>) -> Option<Self> {
        let first = lines.next()?;
        if let Some(value) = first.strip_prefix("  => ") {
            return Some(Self::Value(value));
        }
        let cause = first.strip_prefix("  refused:")?.trim();
        let has_puppets_error = lines.next()?.starts_with("  puppet: ");
        has_puppets_error.then_some(Self::Refusal { cause })
    }

    fn is_met_by(&self, result: &Result<String>) -> bool {
        match (self, result) {
            (Self::Value(expected), Ok(value)) => value.replace('\n', "⏎") == *expected,
            (Self::Refusal { cause }, Err(error)) => {
                cause.len() >= SHORTEST_CAUSE && error.message().contains(cause)
            }
            _ => false,
        }
    }
}

fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/cases")
}

/// Whether `version` is one of `9.2.0..9.7.0`, or is `12.2.0`.
fn is_among(version: &str, versions: &str) -> bool {
    let numbers = |version: &str| -> Vec<u32> {
        version
            .split(['.', '-'])
            .map_while(|number| number.parse().ok())
            .collect()
    };
    let (first, last) = versions.split_once("..").unwrap_or((versions, versions));
    (numbers(first)..=numbers(last)).contains(&numbers(version))
}

/// Modules in which each function's file holds the name of its twin, in place of Ruby.
fn stand_in_modules(chosen: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for [_, function, twin, releases] in twins::known_files() {
        let (owner, versions) = releases.split_once('-').unwrap();
        let version = chosen.iter().find(|(name, _)| *name == owner);
        if chosen.is_empty() || version.is_some_and(|(_, version)| !is_among(version, versions)) {
            continue;
        }
        let module = function
            .split_once("::")
            .map_or("stdlib", |(module, _)| module);
        let file = format!(
            "{module}/lib/puppet/functions/{}.rb",
            function.replace("::", "/")
        );
        let path = folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        if !path.exists() {
            std::fs::write(path, twin).unwrap();
        }
    }
    folder
}

fn twin_named_in(
    _function: &str,
    file: &[u8],
    _: bunraku_compiler::function::ReadHelper<'_>,
) -> Option<&'static Twin> {
    let twin = twins::named(str::from_utf8(file).ok()?)?;
    LOADED_TWINS.with_borrow_mut(|loaded| loaded.push(twin.name));
    Some(twin)
}

/// It has no Ruby, so a twin that declines its arguments fails the case.
fn environment(folder: &Path, strict: Strictness, code: String) -> Result<Arc<Environment>> {
    Environment::new(EnvironmentOptions {
        name: "production".into(),
        folder: folder.join("production"),
        modulepath: Some(vec![folder.into(), cases_folder().join("modules")]),
        basemodulepath: Vec::new(),
        vendored_modules: None,
        manifest: Some(Manifest::Text(Source::inline("case", code))),
        default_manifest: "manifests".into(),
        hiera_config: None,
        strict,
        strict_variables: true,
        native: true,
        ruby: Some(folder.join("no-ruby")),
        plugin_timeout: None,
        libraries: Vec::new(),
        plugin_cache: None,
        call_results: None,
        project: None,
        tasks: false,
        is_served: false,
        runs_specs: false,
        reported_folder: None,
        library: Library {
            twin: twin_named_in,
            ..LIBRARY
        },
        settings: Arc::new(Settings::new("apply", Section::User)),
    })
}

fn evaluate(folder: &Path, strict: Strictness, case: &str) -> Result<String> {
    let (statements, expression) = case.rsplit_once(" ;; ").unwrap_or(("", case));
    let code =
        format!("{statements}\n$r = {expression}\nnotify {{ 'r': message => String($r, '%p') }}");
    message_of(folder, strict, code)
}

/// That of the `Notify[r]` which `code` declares.
fn message_of(folder: &Path, strict: Strictness, code: String) -> Result<String> {
    let environment = environment(folder, strict, code)?;
    let node = Node::local("n", json::parse(FACTS, "")?.as_hash().unwrap().clone());
    let log = Arc::new(CollectedLog::default());
    let catalog = Compiler::new(environment, node, log)?.compile()?.catalog;
    let notify = catalog
        .resources
        .iter()
        .find(|resource| resource.reference.title == "r");
    Ok(notify
        .unwrap()
        .parameters
        .get("message")
        .unwrap()
        .to_string())
}

/// Asserts every case of the file, and returns the twins that took part in a value.
fn check(file: &str) -> BTreeSet<&'static str> {
    let text = std::fs::read_to_string(cases_folder().join(file)).unwrap();
    let suite = Suite::parse(&text);
    let modules = stand_in_modules(&suite.releases);
    let mut proven_twins = BTreeSet::new();
    let mut wrong = String::new();
    for case in &suite.cases {
        let result = evaluate(modules.path(), suite.strict, case.code);
        let loaded_twins = LOADED_TWINS.take();
        if result.is_ok() {
            proven_twins.extend(loaded_twins);
        }
        if !case.answer.is_met_by(&result) {
            let given = match &result {
                Ok(value) => format!("=> {}", value.replace('\n', "⏎")),
                Err(error) => format!("refused: {}", error.message()),
            };
            wrong += &format!("{}\n  {given}\n", case.code);
        }
    }
    assert!(wrong.is_empty(), "these differ from {file}:\n{wrong}");
    proven_twins
}

#[test]
fn functions_give_what_puppet_gives() {
    check("functions.txt");
}

#[test]
fn types_and_operators_give_what_puppet_gives() {
    check("types.txt");
}

#[test]
fn every_twin_has_a_case_and_gives_what_the_ruby_gives() {
    let files = [
        "twins.txt",
        "twins_stdlib_8.0.txt",
        "twins_stdlib_9.0.txt",
        "twins_stdlib_9.2.txt",
        "twins_icinga2.txt",
        "twins_latest.txt",
    ];
    let proven: BTreeSet<_> = files.into_iter().flat_map(check).collect();
    let listed: BTreeSet<_> = twins::known_files().map(|[_, _, twin, _]| twin).collect();
    let unproven: Vec<_> = listed.difference(&proven).collect();
    assert!(
        unproven.is_empty(),
        "no case gives a value through {unproven:?}"
    );
}

#[test]
fn a_role_gets_its_own_verifier_whatever_was_guessed_for_it() {
    let case = "
        define postgresql::server::role ($password_hash, $salt = undef, $real_salt = $salt) {
          $made = postgresql::postgresql_password($title, $password_hash, false, 'scram-sha-256', $real_salt)
          if $title == 'last' { notify { 'r': message => $made } }
        }
        Integer[1, 5].each |$n| { postgresql::server::role { \"r${n}\": password_hash => \"p${n}\" } }";
    let modules = stand_in_modules(&[("stdlib", "9.4.1")]);
    for attributes in ["salt => pepper", "salt => wrong, real_salt => pepper"] {
        let last =
            format!("postgresql::server::role {{ last: password_hash => secret, {attributes} }}");
        let message = message_of(modules.path(), Strictness::Error, format!("{case}\n{last}"));
        let expected = "SCRAM-SHA-256$4096:cGVwcGVy$U+pRAC5BfPhfxm2xlnuNuquuY+rL0lcc66xFS7j4r2M=:pb\
                        yNq5ErXpSZCiZskVHEygmTw6LMou34I+tSiPliF8A=";
        assert_eq!(message.unwrap(), expected);
    }
}

#[test]
fn a_refusal_must_name_its_cause() {
    let result = evaluate(
        Path::new("/nonexistent"),
        Strictness::Error,
        "fail('a telling phrase')",
    );
    let is_met = |cause| Answer::Refusal { cause }.is_met_by(&result);
    assert!(is_met("a telling phrase"));
    assert!(!is_met("another telling phrase"));
    assert!(!is_met("a"));
    assert!(!is_met(""));
}
