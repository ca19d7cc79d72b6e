//! Plans and inventories that ask the server's own PuppetDB API.

use std::net::TcpListener;

use super::Server;

const PLAN: &str = "plan site {
    $payload = {certname => db, environment => production, values => {zone => south},
        producer => bolt, producer_timestamp => '2030-01-01T00:00:00Z'}
    $id = puppetdb_command('replace_facts', 5, $payload)
    run_plan('puppetdb_fact', db)
    return [$id.length, get_target(db).facts['zone'], puppetdb_fact([web, none]).keys]
}";

const INVENTORY: &str = "config: {transport: local}
groups:
  - name: north
    targets:
      _plugin: puppetdb
      query: 'inventory[certname] { facts.zone = \"north\" }'
      target_mapping: {name: certname, vars: {disk: facts.disks.1}}";

#[test]
fn targets_and_facts_come_from_the_store() {
    let free = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = free.local_addr().unwrap().port();
    drop(free);
    let project = format!(
        "name: site\npuppetdb: {{server_urls: ['https://localhost:{port}'], cacert: ssl/certs/ca.pem, \
         cert: ssl/certs/localhost.pem, key: ssl/private_keys/localhost.pem}}"
    );
    let server = Server::start(
        &format!("storeconfigs = true\npuppetdb_port = {port}"),
        &[
            ("bolt-project.yaml", &project),
            ("inventory.yaml", INVENTORY),
            ("plans/init.pp", PLAN),
        ],
    );
    let facts = r#"{"zone": "north", "disks": ["sda", "sdb"]}"#;
    server.node("web").catalog(facts).says(200, "");
    let sandbox = &server.sandbox;
    let bolt = |arguments: &[&str]| {
        sandbox.finish(&mut sandbox.program("bolt", &[arguments, &["--format", "json"]].concat()))
    };

    bolt(&["inventory", "show", "--detail", "-t", "north"]).says(0, &[r#""vars":{"disk":"sdb"}"#]);
    assert_eq!(
        bolt(&["plan", "run", "site"]).ok(),
        "[36,\"south\",[\"web\"]]\n"
    );
    let query = "nodes[certname] { certname ~ \"^d\" }";
    bolt(&["command", "run", "true", "--query", query])
        .says(0, &[r#""target":"db""#, r#""target_count":1"#]);
    bolt(&["command", "run", "true", "--query", "environments {}"]).says(1, &["'certname'"]);
}
