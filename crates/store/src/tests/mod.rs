mod fleet;
mod migration;
mod paging;

use std::os::unix::fs::PermissionsExt;

use bunraku_catalog::Catalog;
use bunraku_compiler::Compiled;
use bunraku_value::json;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::sql::Database;

const DAY: Duration = Duration::from_secs(86_400);

fn options() -> sql::Options {
    sql::Options {
        has_resources: true,
        silence: Duration::from_secs(5400),
        producer: "server".into(),
        blocklist: Default::default(),
    }
}

/// The store in the tests' database, after these statements have run there.
fn postgres(statements: &str) -> Database {
    let url = std::env::var("BUNRAKU_TEST_POSTGRES").unwrap();
    let mut psql = std::process::Command::new("psql");
    let status = psql.args([&url, "-qc", statements]).status();
    assert!(status.unwrap().success());
    Database::postgres(&url, &[], options()).unwrap()
}

fn data(text: &str) -> Value {
    json::parse(&text.replace('\'', "\""), "").unwrap()
}

fn save_catalog(store: &dyn Store, node: &str, resources: &str) {
    let mut catalog = Catalog::from_value(&data(&format!(
        "{{'name': '{node}', 'environment': 'production', 'resources': {resources}}}"
    )))
    .unwrap();
    let exported = catalog
        .resources
        .extract_if(.., |resource| resource.exported)
        .collect();
    store
        .save_catalog(&CatalogRecord {
            compiled: &Compiled {
                catalog,
                exported,
                export_edges: Vec::new(),
            },
            transaction_uuid: None,
            job_id: None,
        })
        .unwrap();
}

fn fill(store: &dyn Store) {
    for (node, facts) in [
        (
            "web1",
            "{'os': {'family': 'Debian', 'release': {'major': '12'}}, 'cpus': 4, 'disks': ['a', 'b'], 'trusted': {'extensions': {'pp_role': 'web'}}}",
        ),
        (
            "web2",
            "{'os': {'family': 'RedHat'}, 'cpus': 8, 'a.b': 'it\\u0027s', 'empty': null}",
        ),
        ("db", "{'cpus': 'many', 'gone': 1}"),
        ("db", "{'os': {'family': 'Debian'}, 'cpus': 16}"),
    ] {
        store
            .save_facts(node, "production", data(facts).as_hash().unwrap())
            .unwrap();
    }
    save_catalog(store, "web1", "[{'type': 'Class', 'title': 'Old'}]");
    let web = "[{'type': 'Class', 'title': 'Web', 'parameters': {'port': 80, 'key': 'hunter2'}, 'sensitive_parameters': ['key']},
        {'type': 'Host', 'title': 'w', 'exported': true, 'tags': ['pool'], 'parameters': {'tag': ['b', 'a']}}]";
    save_catalog(store, "web1", web);
    save_catalog(store, "db", "[{'type': 'Class', 'title': 'Db'}]");
    let report = "{'time': '2030-01-01T01:00:00.5+01:00', 'status': 'failed', 'environment': 'test', 'noop': false,
        'metrics': {'time': {'values': [['total', 'Total', 2.0]]}}}";
    store.save_report("db", &data(report)).unwrap();
}

/// The values of each row, or the error.
fn ask(store: &dyn Store, query: &str) -> String {
    let row = |row: &Value| {
        row.as_hash()
            .unwrap()
            .values()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    };
    store.query(&query.into()).map_or_else(
        |error| error.to_string(),
        |rows| {
            rows.as_slice()
                .iter()
                .map(row)
                .collect::<Vec<_>>()
                .join("; ")
        },
    )
}

const ANSWERS: &str = r#"
    nodes[certname] {} => db; web1; web2
    nodes[certname] { certname ~ '^web\d' order by certname desc limit 1 } => web2
    nodes[certname] { limit 1 offset 1 } => web1
    nodes[certname, latest_report_status, report_timestamp] { report_timestamp is not null } => db failed 2030-01-01T00:00:02.500Z
    nodes[certname] { report_timestamp > "2030-01-01T00:30:00+01:00" } => db
    nodes[certname] { resources { type = 'Class' and title = 'Web' } } => web1
    nodes[certname] { certname in ['db', 'none'] or facts { name = 'cpus' and value = 8 } } => db; web2
    nodes[certname] { certname in facts[certname] { name = 'none' } } =>
    nodes[count()] { certname = 'none' } => 0
    facts[certname, value] { name = 'cpus' and value >= 8 } => db 16; web2 8
    facts[name] { certname = 'db' } => cpus; os
    facts[sum(value), avg(value), max(value)] { name = 'cpus' and certname != 'db' } => 12 6.0 8
    facts[certname] { name = "a.b" and value = 'it\'s' } => web2
    facts[certname] { value = "'; DROP TABLE nodes; --" or name = "'" } =>
    fact_contents[certname, value] { path = ['os', 'release', 'major'] } => web1 12
    fact_contents[value] { path ~> ['disks', '\d'] } => a; b
    inventory[certname] { facts.os.family = 'Debian' and !(facts.cpus < 10) } => db
    inventory[certname, facts.disks[1]] { trusted.extensions.pp_role = 'web' } => web1 b
    inventory[certname] { facts."a.b" ~ 'it' } => web2
    inventory[certname] { facts.disks != 'x' } => db; web1; web2
    inventory[certname] { facts.empty is null } => web2
    inventory[facts.os.family, count()] { group by facts.os.family order by count } => RedHat 1; Debian 2
    inventory[facts.cpus] { certname in resources[certname] { title = 'Db' } } => 16
    resources[title] { type = 'Class' } => Db; Web
    resources[parameters] { title = 'Web' } => {port => 80}
    resources[certname, parameters.tag] { exported = true and tag = 'POOL' } => web1 [a, b]
    resources[title] { [certname, type] in resources[certname, type] { parameters.port = 80 } } => Web
    reports[certname, status] { latest_report? = true } => db failed
    nodes[certname] { latest_report_status != 'changed' } => db
    nodes[certname] { order by report_timestamp desc, certname desc } => web2; web1; db
    inventory[certname] { facts.match("o.").release.match("ma.*") = '12' } => web1
    nodes[certname] { certname ~ "^web\\d$" and certname ~ "\d" and certname != "\u0077eb1" } => web2
    facts[certname] { value ~ '^{"family": "RedHat"}$' } => web2
    inventory[certname] { !(facts.disks[1] = 'a') } => web1
    fact_contents[value] { path ~> ['isk', 1] } => b
    inventory[certname] { facts.disks = ['b'] } => web1
    reports[count(), to_string(end_time, 'YYYY')] { group by to_string(end_time, 'YYYY') } => 2030 1
    reports[producer, type] { type = 'any' } => server agent
    environments { } => production; test
    environments { reports { status = 'failed' } } => test
    fact_paths[path, type] { name = 'disks' } => [disks, 0] string; [disks, 1] string
    factsets[certname] { producer = 'server' limit 1 } => db
    catalogs[certname, environment] { } => db production; web1 production
    resources[count(), type] { group by type order by count desc } => Class 2; Host 1
    resources[count()] { environment = 'production' } => 3
    ["from", "nodes", ["extract", "certname", ["=", ["fact", "cpus"], 4]]] => web1
    ["from", "resources", ["extract", ["title"], ["and", ["=", ["parameter", "port"], 80], ["=", ["node", "active"], true]]]] => Web
    ["from", "nodes", ["extract", "certname", ["in", "certname", ["extract", "certname", ["select_fact_contents", ["=", "path", ["disks", 0]]]]]]] => web1
    ["from", "facts", ["extract", [["function", "count"], "name"], ["=", "name", "os"], ["group_by", "name"]]] => os 3"#;

const REFUSALS: &str = r#"
    nodes { certnam = 'a' } => did you mean 'certname'
    nodes[to_string(certname, 'x')] {} => supported for times
    reports { logs ~ 'a' } => can only be shown
    reports { noop = 'yes' } => cannot be compared
    nodes { node_state = 'gone' } => never 'gone'
    nodes { certname ~ '*a' } => nothing to repeat
    node {} => did you mean 'nodes'
    nodes { certname == 'a' } => not with '=='
    nodes { certname = web } => at character 20
    nodes { certname = 'a' => ends where
    facts { value > 'a' } => compares numbers and times
    nodes[certname, count()] {} => group by
    ["from", "nodes", ["like", "certname", "a"]] => no operator 'like'
    ["=", "certname", "a"] => must start with 'from'"#;

fn cases(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table
        .lines()
        .filter_map(|line| line.split_once(" =>"))
        .map(|(query, expected)| (query.trim(), expected.trim()))
}

fn answers(store: &dyn Store, table: &str) {
    for (query, expected) in cases(table) {
        assert_eq!(ask(store, query), expected, "{query}");
    }
}

fn behaves(store: &dyn Store) {
    fill(store);
    answers(store, ANSWERS);
    cases(REFUSALS).for_each(|(query, expected)| {
        assert!(
            ask(store, query).contains(expected),
            "{query}: {}",
            ask(store, query)
        )
    });
    assert!(ask(store, &format!("nodes {{ {} }}", "(".repeat(100_000))).contains("limit"));

    assert_eq!(
        (
            store.deactivate("web1").unwrap(),
            store.deactivate("none").unwrap()
        ),
        (true, false)
    );
    assert_eq!(ask(store, "resources[title] {}"), "Db");
    assert_eq!(
        ask(store, "nodes[certname] { node_state = 'inactive' }"),
        "web1"
    );
    let query = "resources[title] { certname in nodes[certname] { node_state = 'inactive' } }";
    assert_eq!(ask(store, query), "Web; w");
    store
        .save_facts("web1", "production", &Hash::default())
        .unwrap();
    assert_eq!(ask(store, "resources[title] {}"), "Db; Web; w");

    let retention = Retention {
        reports: Some(DAY),
        silent_nodes: Some(DAY * 3),
        inactive_nodes: Some(DAY * 2),
    };
    let counts = |days| {
        store
            .tidy(&retention, Timestamp::now() + DAY * days)
            .unwrap();
        [
            "reports[count()] {}",
            "nodes[count()] {}",
            "facts[count()] { node_state = 'any' and name = 'os' }",
        ]
        .map(|query| ask(store, query))
    };
    assert_eq!(counts(0), ["1", "3", "2"]);
    // No server listens for a week. After that, one does each day.
    store
        .attend(Timestamp::now() + DAY * 7, Duration::ZERO)
        .unwrap();
    store.attend(Timestamp::now() + DAY * 8, DAY * 2).unwrap();
    assert_eq!(
        [9, 11, 14].map(counts),
        [["0", "3", "2"], ["0", "0", "2"], ["0", "0", "0"]]
    );
}

#[test]
fn sqlite_keeps_and_answers() {
    let folder = tempfile::tempdir().unwrap();
    let store = Database::sqlite(
        folder.path().join("data/store"),
        IfMissing::Create,
        options(),
    )
    .unwrap();
    behaves(&store);
    for file in folder.path().join("data").read_dir().unwrap() {
        assert_eq!(
            file.unwrap().metadata().unwrap().permissions().mode() & 0o077,
            0
        );
    }
}

#[test]
#[ignore = "needs an empty database in BUNRAKU_TEST_POSTGRES, as .ci/postgres makes"]
fn postgres_keeps_and_answers() {
    behaves(&postgres(""));
}

#[test]
fn without_storeconfigs_a_query_on_resources_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let options = sql::Options {
        has_resources: false,
        ..options()
    };
    let store = Database::sqlite(folder.path().join("store"), IfMissing::Create, options).unwrap();
    assert!(ask(&store, "nodes { resources {} }").contains("storeconfigs"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_query_is_read_or_refused(case in 0..cases(ANSWERS).count(), place: prop::sample::Index, length in 0..6usize, text in "[\\[\\]{}()'\".,!é\\\\ a1-]{0,3}") {
        let mut letters: Vec<_> = cases(ANSWERS).nth(case).unwrap().0.chars().collect();
        let start = place.index(letters.len());
        letters.splice(start..letters.len().min(start + length), text.chars());
        let outcome = query::Query::parse(&String::from_iter(letters).into(), &|_| Ok(Vec::new()));
        prop_assert!(outcome.err().is_none_or(|error| !error.message().is_empty()));
    }
}
