//! Every short way to a page or a count must give what the whole answer has.

use super::fleet::{changing, facts, report};
use super::*;

const SIZE: u32 = 240;

/// Roles go with names, as in a real fleet. One node stands apart from its role, and some are gone.
fn fill(store: &dyn Store) {
    for step in 0..SIZE {
        let number = step * 7 % SIZE;
        let role = ["app", "db", "web"][number as usize % 3];
        let node = if number == 2 {
            "a".into()
        } else {
            format!("{role}{number}")
        };
        let long = "z".repeat(600);
        let values = format!(
            "{{'own': {number}, 'role': '{role}', 'k': 'k{}', '{long}': 1}}",
            number % 2
        );
        facts(store, &node, number % 5, &values);
        report(store, &node, number % 9 + 10, &changing(false));
        report(store, &node, number % 9, &changing(true));
        let resources = format!(
            "[{{'type': 'Class', 'title': '{role}', 'tags': ['{role}'], 'parameters': {{'port': {}}}}},
              {{'type': 'Host', 'title': '{node}', 'tags': ['{role}'], 'exported': true}},
              {{'type': 'File', 'title': '/motd'}}]",
            number % 4
        );
        save_catalog(store, &node, &resources);
        if number % 50 == 5 {
            store.deactivate(&node).unwrap();
        }
    }
}

const PAGED: &str = "
    facts { name in ['own', 'k']
    facts { name = 'k' and value = 'k1'
    facts { name = 'role' and value = 'db' order by certname
    facts[certname, value] { order by name desc
    facts { name in ['own', 'k'] order by name, value desc, certname
    facts { name = 'role' and certname ~ '7' order by value
    fact_contents { value > 200
    inventory[certname] { facts.role = 'db'
    inventory[certname] { facts.role = 'web' order by timestamp desc
    nodes[certname] { certname ~ '1' order by report_timestamp desc
    nodes[certname] { certname ~ '^db1' order by facts_timestamp
    nodes[certname] { facts { value = 'k0' } order by report_timestamp desc
    nodes[certname] { resources { title = 'Web' }
    nodes[certname] { resources { title = 'Db' } and facts { value = 'k1' }
    nodes[certname] { resources { title = 'Db' } or certname = 'app3'
    nodes[certname] { !(resources { title = 'App' })
    facts { name = 'own' and !(inventory { facts.own < 225 })
    nodes[certname] { certname in facts[certname] { name = 'own' order by value limit 30 }
    resources[certname, title] { tag = 'web' order by certname
    resources[certname] { type = 'Class' and title = 'Web' order by certname
    resources[certname, title] { order by type, title desc
    resources[certname, title] { tag = 'db' order by parameters.port
    reports[hash] { order by status
    reports[hash] { certname ~ '3' order by certname
    reports[certname] { latest_report? = true order by end_time desc
    events[certname] { latest_report? = true order by timestamp desc
    events[certname] { certname ~ '4$'";

const COUNTED: &str = "
    facts {}
    facts { name = 'own' }
    facts { name = 'own' and name = 'k' }
    facts { name = 'own' and value > 100 }
    facts { name = 'none' }
    fact_contents { name = 'role' }
    resources { type = 'Class' }
    resources { exported = true }
    resources { tag = 'web' and parameters.port = 1 }";

fn adds_up(store: &dyn Store) {
    fill(store);
    for start in PAGED.trim().lines().map(str::trim) {
        let whole = store.query(&format!("{start} }}").into()).unwrap();
        let rows = whole.as_slice();
        assert!(rows.len() > 10, "{start}");
        for (limit, offset) in [
            (1, 1),
            (3, 0),
            (2, 4),
            (11, 22),
            (40, 60),
            (9, rows.len() - 4),
        ] {
            let page = store.query(&format!("{start} limit {limit} offset {offset} }}").into());
            let wanted: Value = rows.iter().skip(offset).take(limit).cloned().collect();
            assert_eq!(page.unwrap(), wanted, "{start}: {limit} from {offset}");
        }
    }
    for query in COUNTED.trim().lines().map(str::trim) {
        let rows = store.query(&query.into()).unwrap();
        let count = ask(store, &query.replacen(' ', "[count()] ", 1));
        assert_eq!(count, rows.as_slice().len().to_string(), "{query}");
    }
    let by_role = "facts[value, count()] { name = 'role' group by value order by value }";
    assert_eq!(ask(store, by_role), "app 79; db 78; web 78");
    assert_eq!(ask(store, "nodes[count()] { certname ~ '^db1' }"), "39");
}

#[test]
fn sqlite_pages_and_counts_agree_with_the_whole() {
    let folder = tempfile::tempdir().unwrap();
    adds_up(&Database::sqlite(folder.path().join("store"), IfMissing::Create, options()).unwrap());
}

#[test]
#[ignore = "needs an empty database in BUNRAKU_TEST_POSTGRES, as .ci/postgres makes"]
fn postgres_pages_and_counts_agree_with_the_whole() {
    adds_up(&postgres(""));
}
