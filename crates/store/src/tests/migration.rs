//! Stores of earlier and later releases.

use super::*;

const VERSION_1: &str = include_str!("version_1.sql");
const VERSION_2: &str = include_str!("version_2.sql");

const IN_BOTH: &str = "
    facts[value, environment] {} => 4 production
    resources[parameters.ip, environment] { tag = 'host' and exported = true } => 192.0.2.1 production
    reports[hash, status, receive_time] { certname = 'web' } => 0a changed 2026-01-01T00:00:00.000Z
    nodes[latest_report_status, facts_timestamp] { certname = 'web' } => changed 2026-01-01T00:00:00.000Z";

const IN_VERSION_2: &str = "
    events[certname, report, resource_title, old_value, containing_class, timestamp] {} => db 1a migrate notrun Db 2026-01-01T00:00:03.000Z
    reports[logs] { hash = '1a' } => {data => [{level => err, message => It broke}], href => /pdb/query/v4/reports/1a/logs}
    nodes[certname, deactivated, latest_report_hash, report_timestamp] { node_state = 'inactive' } => old 2025-12-24T00:00:00.000Z 2a 2025-12-01T00:00:05.000Z
    inventory[facts.os.family] { node_state = 'inactive' } => Debian
    nodes[count()] {} => 2";

fn opened(statements: &str) -> (tempfile::TempDir, Result<Database>) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("store");
    let connection = rusqlite::Connection::open(&file).unwrap();
    connection.execute_batch(statements).unwrap();
    drop(connection);
    (folder, Database::sqlite(file, IfMissing::Fail, options()))
}

fn holds_version_2(store: &dyn Store) {
    answers(store, IN_BOTH);
    answers(store, IN_VERSION_2);
    let rows = store
        .exported(&"Host".into(), &"resources {}".into())
        .unwrap();
    assert!(rows.to_string().contains("hush"));
    assert!(!ask(store, "resources {}").contains("hush"));
    let failures = store.fleet().unwrap().failures(5).unwrap();
    assert_eq!(failures[0].cause.message, "It broke");
}

#[test]
fn a_store_of_version_1_opens_whole() {
    answers(&opened(VERSION_1).1.unwrap(), IN_BOTH);
}

#[test]
fn a_store_of_version_2_opens_whole() {
    let (_folder, store) = opened(&[VERSION_1, VERSION_2].concat());
    holds_version_2(&store.unwrap());
}

#[test]
#[ignore = "needs an empty database in BUNRAKU_TEST_POSTGRES, as .ci/postgres makes"]
fn postgres_of_version_2_opens_whole() {
    holds_version_2(&postgres(&[VERSION_1, VERSION_2].concat()));
}

#[test]
fn an_upgrade_that_fails_changes_nothing() {
    let (folder, store) = opened(&format!("{VERSION_1} UPDATE reports SET data = '{{';"));
    assert!(store.err().unwrap().to_string().contains("the node web"));
    let connection = rusqlite::Connection::open(folder.path().join("store")).unwrap();
    let value = connection.query_row("SELECT value FROM facts", [], |row| row.get::<_, String>(0));
    assert_eq!(value.unwrap(), "4");
}

#[test]
fn a_store_of_a_later_release_is_left_alone() {
    let (_folder, store) = opened(&format!(
        "{VERSION_1} INSERT INTO bunraku_schema VALUES ('99');"
    ));
    assert!(store.err().unwrap().to_string().contains("version 99"));
}

#[test]
fn a_dump_leaves_an_old_store_alone_and_is_upgraded_where_it_is_loaded() {
    for later in ["", VERSION_2] {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        let settings_for = |file: &std::path::Path| {
            let mut settings = Settings::new("backup", bunraku_settings::Section::Server);
            settings.set(keys::STORE_FILE, file.to_str().unwrap());
            settings
        };
        let connection = rusqlite::Connection::open(&old).unwrap();
        connection.execute_batch(VERSION_1).unwrap();
        connection.execute_batch(later).unwrap();
        let access = bunraku_system::Access::mode(0o600);
        let mut feed = |take: dump::Take<'_>| dump::write(&settings_for(&old), take);
        dump::load(&settings_for(&new), access, &mut feed).unwrap();

        assert!(connection.prepare("SELECT value FROM facts").is_ok());
        let store = Database::sqlite(new, IfMissing::Fail, options()).unwrap();
        answers(&store, IN_BOTH);
        if later == VERSION_2 {
            holds_version_2(&store);
        }
    }
}
