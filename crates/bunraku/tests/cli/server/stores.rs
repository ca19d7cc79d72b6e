//! Exported resources and queries, in each kind of store.

use super::{Client, SITE, Server, wait_until};
use crate::mock_server::MockServer;

const EXPORTS: &str = "
    if $facts[port] {
      @@notify { \"port ${facts[port]}\": tag => pool, message => Sensitive('hunter2') }
      @@notify { $trusted[certname]: }
    } else {
      Notify <<| tag == 'Pool' and title != 'port 3' |>> { loglevel => debug }
      $rows = puppetdb_query('inventory[certname] { facts.port > 1 }')
      notify { String($rows.map |$row| { $row[certname] }): }
    }";

/// `one` is the CA. The nodes export through it, and the balancer collects through `other`.
fn exports_are_collected(one: &Server, other: &Server) {
    let export = |name, port| {
        one.node(name)
            .catalog(&format!("{{\"port\": {port}}}"))
            .says(200, "")
    };
    export("a", 1);
    export("b", 2);
    export("c", 3);
    let balancer = other.node("lb");
    assert_eq!(
        balancer.catalog("{}").notes(),
        ["['b', 'c']", "port 1", "port 2"]
    );
    balancer.catalog("{}").says(
        200,
        r#""message":"hunter2","loglevel":"debug"},"sensitive_parameters":["message"]"#,
    );
    let queried = other
        .sandbox
        .run_line("query resources{exported=true}")
        .ok();
    assert!(queried.contains("port 1") && !queried.contains("hunter2"));
    export("twin", 2);
    balancer
        .catalog("{}")
        .says(500, "Notify[port 2] is exported by both b and twin");
    other
        .sandbox
        .run_line("node deactivate b twin typo")
        .says(1, &["Deactivated twin", "no node 'typo'"]);
    assert_eq!(balancer.catalog("{}").notes(), ["['c']", "port 1"]);
    other
        .sandbox
        .run_line("node list --all")
        .says(0, &["twin  never     unreported, deactivated  production"]);
}

/// A second server, whose certificate for `localhost` comes from `authority`.
fn beside(authority: &Server, settings: &str) -> Server {
    let own = format!(
        "certname = second\ndns_alt_names = localhost\nca_server = localhost\nca_port = {}\n\
         {settings}",
        authority.port
    );
    Server::start(&own, &[(SITE, EXPORTS)])
}

#[test]
fn exports_are_collected_from_sqlite() {
    let server = Server::start("storeconfigs = true", &[(SITE, EXPORTS)]);
    exports_are_collected(&server, &server);
    server
        .sandbox
        .write("next/manifests/site.pp", &EXPORTS.replace("debug", "info"));
    let diff = server
        .sandbox
        .run_line("diff --from environments/production --to next --format json");
    diff.says(2, &["Notify[port 1]", "loglevel"]);
    assert!(!diff.stdout.contains("hunter2"));
}

#[test]
fn a_collector_gets_a_deferred_value_whole_and_no_query_does() {
    let site = "$value = { k => Deferred('upcase', [Sensitive('hush')]) }
        node web { @@notify { a: message => $value } }
        node own { notify { a: message => $value } }
        node lb { Notify <<| |>> }";
    let server = Server::start("storeconfigs = true", &[(SITE, site)]);
    let parameters = |name: &str| {
        let node = server.node(name);
        let form = node.catalog_form("{}");
        let request = format!(
            "POST /puppet/v3/catalog/{name}?environment=production HTTP/1.1\r\nHost: a\r\n\
             Accept: application/vnd.puppet.rich+json\r\nContent-Length: {}\r\n\
             Content-Type: application/x-www-form-urlencoded\r\n\r\n{form}",
            form.len()
        );
        let catalog = node.connect().unwrap().send(&request).json();
        let resources = catalog.get("resources").unwrap().as_slice();
        resources.last().unwrap().get("parameters").cloned()
    };
    parameters("web");
    let queried = server
        .sandbox
        .run_line("query resources{exported=true}")
        .ok();
    assert!(queried.contains("Notify") && !queried.contains("upcase"));
    assert_eq!(parameters("lb"), parameters("own"));
}

#[test]
fn a_sites_own_puppetdb_query_comes_first() {
    let own =
        "Puppet::Functions.create_function(:puppetdb_query) { def puppetdb_query(_) = 'own' }";
    let files = [
        (SITE, "notify { puppetdb_query('nodes {}'): }"),
        ("modules/m/lib/puppet/functions/puppetdb_query.rb", own),
    ];
    assert_eq!(
        Server::start("", &files).node("web").catalog("{}").notes(),
        ["own"]
    );
}

#[test]
#[ignore = "needs an empty database in BUNRAKU_TEST_POSTGRES, as .ci/postgres makes"]
fn two_servers_share_postgres() {
    let settings = format!(
        "storeconfigs = true\nstore_url = {}",
        std::env::var("BUNRAKU_TEST_POSTGRES").unwrap()
    );
    let first = Server::start(
        &format!("allow_subject_alt_names = true\n{settings}"),
        &[(SITE, EXPORTS)],
    );
    exports_are_collected(&first, &beside(&first, &settings));
}

#[test]
fn a_second_server_passes_enrolment_on_and_learns_of_revocations() {
    let first = Server::start("allow_subject_alt_names = true", &[]);
    let second = beside(&first, "");
    let node = second.node("web");
    assert!(!second.sandbox.path("ca").exists());
    node.get("node/web").says(200, "");
    node.ask("POST /puppet-ca/v1/certificate_renewal", "")
        .says(404, "not the CA");
    first.sandbox.run_line("ca clean --certname web").ok();
    wait_until("the revocation", || node.get("node/web").status == 0);
    let enrolled_at_the_first = Client {
        port: second.port,
        ..first.node("db")
    };
    enrolled_at_the_first.get("node/db").says(200, "");
}

#[test]
fn an_existing_puppetdb_takes_the_place_of_our_store() {
    let puppetdb = MockServer::start_checking(false);
    puppetdb.answer("/pdb/cmd/v1", "200 OK", "{}");
    puppetdb.answer(
        "/pdb/query/v4",
        "200 OK",
        r#"[{"certname": "far", "title": "from afar", "parameters": {}}]"#,
    );
    let server = Server::start(
        "storeconfigs = true\nreports = puppetdb",
        &[
            (SITE, "@@notify { mine: } Notify <<| tag == x |>>"),
            (
                "etc/puppetdb.conf",
                &format!(
                    "[main]\r\nserver_urls = https://localhost:{}\r\n",
                    puppetdb.port
                ),
            ),
        ],
    );
    let node = server.node("web");
    node.catalog("{}").says(500, "no PuppetDB answered");
    server
        .sandbox
        .write("ssl/certs/ca.pem", &puppetdb.authority.pem);
    assert_eq!(node.catalog(r#"{"a": 1}"#).notes(), ["from afar"]);
    node.ask("PUT report/web", &node.report_body())
        .says(200, "");
    server.sandbox.run_line("node deactivate web").ok();
    let table = [
        (
            "command=replace_facts&version=5&certname=web",
            r#""values":{"a":1,"trusted":{"authenticated":"remote""#,
        ),
        (
            "/pdb/query/v4",
            r#"["=","exported",true],["not",["=","certname","web"]],["=","tag","x"]]]"#,
        ),
        (
            "command=replace_catalog&version=9",
            r#""title":"mine","exported":true"#,
        ),
        (
            "command=store_report&version=8",
            r#""start_time":"2030-01-01T00:00:00.000Z""#,
        ),
        ("command=deactivate_node&version=3", r#""certname":"web""#),
    ];
    for (request, part) in table {
        let body = puppetdb.last(request).unwrap().body;
        assert!(body.contains(part), "{body}");
    }
    let our_store = server.sandbox.path("var/server_data/store.sqlite3");
    assert!(!our_store.exists());
}
