//! The summaries, and the commands that feed them.

use super::*;
use crate::fleet::ChangeKind;

const MINUTE: Duration = Duration::from_secs(60);
const BROKEN: &str =
    "'status': 'failed', 'resources': [{'resource_type': 'Exec', 'resource_title': 'migrate',
    'file': '/db.pp', 'line': 4, 'events': [{'status': 'failure', 'message': 'NODE says no'}]}]";
const CACHED: &str = "'status': 'unchanged', 'cached_catalog_status': 'on_failure', 'resources': [], 'logs': [{'level': 'err',
    'message': 'Could not retrieve catalog from remote server: Error 500 on SERVER: Server Error: No class x (file: /site.pp, line: 2, column: 1) on node NODE'}]";
const IDLE: &str = "'status': 'unchanged', 'resources': []";

pub(super) fn changing(is_corrective: bool) -> String {
    format!(
        "'status': 'changed', 'resources': [{{'resource_type': 'File', 'resource_title': '/motd',
        'events': [{{'status': 'success', 'property': 'content', 'corrective_change': {is_corrective}}}]}}]"
    )
}

fn submit(store: &dyn Store, name: &str, version: i64, node: &str, age: u32, fields: &str) {
    let time = timestamp_text(Timestamp::now() - MINUTE * age);
    let times =
        ["producer_timestamp", "start_time", "end_time"].map(|key| format!("'{key}': '{time}'"));
    let fields = fields.replace("NODE", node);
    let payload = data(&format!(
        "{{'certname': '{node}', {}, {fields}}}",
        times.join(", ")
    ));
    let command = Command::parse(name, version, payload).unwrap().backdated();
    store.own().unwrap().submit(&[command]).unwrap();
}

pub(super) fn report(store: &dyn Store, node: &str, age: u32, fields: &str) {
    submit(store, "store_report", 8, node, age, fields);
}

pub(super) fn facts(store: &dyn Store, node: &str, age: u32, values: &str) {
    submit(
        store,
        "replace facts",
        5,
        node,
        age,
        &format!("'values': {values}"),
    );
}

fn healths(store: &dyn Store) -> String {
    let status = store.fleet().unwrap().status(5).unwrap();
    let present = status.counts.iter().filter(|(_, count)| *count > 0);
    let words = present.map(|(health, count)| format!("{count} {}", health.name()));
    Vec::from_iter(words).join(", ")
}

fn changes(store: &dyn Store, age: u32) -> Vec<(ChangeKind, usize)> {
    let found = store
        .fleet()
        .unwrap()
        .changes(Timestamp::now() - MINUTE * age, 10);
    found
        .unwrap()
        .iter()
        .map(|change| (change.kind, change.count))
        .collect()
}

fn sums_up(store: &dyn Store) {
    let fleet = store.fleet().unwrap();
    for node in ["a.test", "b.test"] {
        report(store, node, 2, BROKEN);
        // An older report that comes later is not the latest.
        report(store, node, 60, &changing(false));
        facts(
            store,
            node,
            2,
            "{'os': {'name': 'Debian'}, 'disks': [1, 2]}",
        );
    }
    report(store, "c.test", 40, &changing(true));
    report(store, "c.test", 20, &changing(true));
    report(store, "c.test", 1, CACHED);
    report(store, "quiet", 200, IDLE);
    report(store, "held", 200, IDLE);
    store
        .own()
        .unwrap()
        .submit(&[Command::disabled("held", "moving")])
        .unwrap();
    facts(store, "new", 1, "{'os': {'name': 'Rocky'}}");
    facts(store, "new", 9, "{'os': {'name': 'Outdated'}}");
    assert_eq!(
        healths(store),
        "2 failed, 1 cached, 1 disabled, 1 silent, 1 unreported"
    );
    assert_eq!(ask(store, "nodes[certname] { health = 'silent' }"), "quiet");

    let failures = fleet.failures(5).unwrap();
    let causes = failures
        .iter()
        .map(|each| (each.count, each.cause.message.as_str(), each.cause.line));
    assert_eq!(
        Vec::from_iter(causes),
        [(2, "<node> says no", Some(4)), (1, "No class x", Some(2))]
    );
    assert_eq!(
        fleet.failing_nodes(&failures[0].id, 1, 5).unwrap(),
        ["b.test"]
    );

    assert_eq!(
        changes(store, 61),
        [(ChangeKind::Drift, 1), (ChangeKind::Intended, 2)]
    );
    assert_eq!(changes(store, 59), [(ChangeKind::Drift, 1)]);
    assert_eq!(changes(store, 19), []);
    for width in [MINUTE * 30, MINUTE * 31] {
        let runs = fleet.runs(Timestamp::now(), width, 4).unwrap();
        let totals = runs.iter().fold([0; 3], |[a, b, c], span| {
            [a + span.failed, b + span.changed, c + span.unchanged]
        });
        assert_eq!(totals, [2, 4, 0]);
    }

    let spread = |path| {
        let spread = fleet.spread(data(path).as_slice(), 1).unwrap();
        format!(
            "{} {} {} {}",
            spread.values[0].0, spread.values[0].1, spread.others, spread.missing
        )
    };
    assert_eq!(spread("['os', 'name']"), "Debian 2 1 3");
    assert_eq!(spread("['disks']"), "[1, 2] 2 0 4");

    store.deactivate("a.test").unwrap();
    assert_eq!(spread("['disks', 0]"), "1 1 0 4");
    assert_eq!(
        fleet.failing_nodes(&failures[0].id, 0, 5).unwrap(),
        ["b.test"]
    );
    assert_eq!(ask(store, "reports[count()] {}"), "7");
    facts(store, "a.test", 1, "{}");
    assert_eq!(
        ask(store, "nodes[count()] {}"),
        "5",
        "what is older does not make it active"
    );
    report(store, "held", 0, IDLE);
    report(store, "b.test", 0, IDLE);
    assert_eq!(
        healths(store),
        "1 cached, 1 silent, 1 unreported, 2 unchanged"
    );
    assert_eq!(fleet.node("b.test").unwrap().unwrap().runs.len(), 3);
}

#[test]
fn sqlite_sums_up_and_forgets_without_a_trace() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("store");
    let store = Database::sqlite(file.clone(), IfMissing::Create, options()).unwrap();
    sums_up(&store);
    fill(&store);
    let nodes = store.query(&"nodes { node_state = 'any' }".into()).unwrap();
    for node in nodes.as_slice() {
        assert!(
            store
                .forget(&node.get("certname").unwrap().to_string())
                .unwrap()
        );
    }
    assert!(!store.forget("db").unwrap());
    let connection = rusqlite::Connection::open(file).unwrap();
    let statement =
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'bunraku_schema'";
    let mut tables = connection.prepare(statement).unwrap();
    for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap() {
        let statement = format!("SELECT COUNT(*) FROM {}", table.unwrap());
        let count: i64 = connection
            .query_row(&statement, [], |row| row.get(0))
            .unwrap();
        assert_eq!(count, 0, "{statement}");
    }
}

#[test]
#[ignore = "needs an empty database in BUNRAKU_TEST_POSTGRES, as .ci/postgres makes"]
fn postgres_sums_up() {
    let store = postgres("");
    sums_up(&store);
    assert!(store.forget("c.test").unwrap());
    assert_eq!(changes(&store, 59), []);
}

#[test]
fn an_archive_is_imported_once_and_a_cut_one_is_refused() {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in [
        ("export-metadata.json", "{'command_versions': {'store_report': 8}}"),
        (
            "reports/web-0.json",
            "{'certname': 'web', 'status': 'changed', 'resources': [], 'start_time': '2020-01-01T00:00:00Z',
              'end_time': '2020-01-01T00:00:09Z', 'producer_timestamp': '2020-01-01T00:00:10Z'}",
        ),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        let content = content.replace('\'', "\"");
        archive.append_data(&mut header, format!("puppetdb-bak/{path}"), content.as_bytes()).unwrap();
    }
    let archive = archive.into_inner().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let store =
        Database::sqlite(folder.path().join("store"), IfMissing::Create, options()).unwrap();
    assert!(import::from_archive(&store, &archive[..1600]).is_err());
    assert!(import::from_archive(&store, &[][..]).is_err());
    for _ in 0..2 {
        assert_eq!(
            import::from_archive(&store, &archive[..]).unwrap().reports,
            1
        );
    }
    assert_eq!(
        ask(&store, "reports[receive_time] {}"),
        "2020-01-01T00:00:10.000Z"
    );
}
