//! What the files of Puppet Server and PuppetDB say still holds.

use super::{CONF, SITE, Server, enrol, launch_with};
use crate::sandbox::Sandbox;

const WEBSERVER: &str = "etc/puppetserver/conf.d/webserver.conf";

#[test]
fn where_a_certificate_is_needed_no_stranger_is_signed() {
    let server = Server::start("", &[(WEBSERVER, "webserver.client-auth: need")]);
    assert!(enrol(&server.client(None), "web").is_none());
    assert!(!server.sandbox.path("ca/signed/web.pem").exists());
    assert_eq!(server.client(None).get("/status/v1/simple").status, 0);
    server.administrator().get("node/localhost").says(200, "");
}

#[test]
fn where_none_is_asked_for_none_counts() {
    let server = Server::start("", &[(WEBSERVER, "webserver.client-auth: none")]);
    let answer = server.administrator().get("node/localhost");
    answer.says(403, "without a certificate");
}

#[test]
fn a_server_that_would_let_in_or_lose_more_does_not_start() {
    let left_behind = "https://puppetdb:8081";
    let table = [
        (
            WEBSERVER,
            "webserver.ssl-crl-path: /other.pem",
            "",
            "ssl-crl-path",
        ),
        (
            WEBSERVER,
            "webserver.ssl-protocols: [TLSv1]",
            "",
            "no cipher suite",
        ),
        (WEBSERVER, "", "storeconfigs = true", left_behind),
        (
            "unused",
            "",
            "storeconfigs = true\nstoreconfigs_backend = puppetdb",
            left_behind,
        ),
        (
            "etc/routes.yaml",
            "server: {facts: {terminus: puppetdb}}",
            "",
            left_behind,
        ),
        (
            "puppetdb/conf.d/a.ini",
            "[database]\nnode-ttl = soon",
            "",
            "node-ttl",
        ),
    ];
    for (file, text, settings, cause) in table {
        let sandbox = Sandbox::new(&[(file, text)]);
        sandbox.write("etc/puppet.conf", &format!("{CONF}{settings}\n"));
        sandbox.run_line("server").says(1, &[cause]);
    }
}

#[test]
fn our_store_serves_puppets_settings_once_it_is_chosen_or_made() {
    let settings = "storeconfigs = true\nstoreconfigs_backend = puppetdb";
    let chosen = format!("{settings}\nstore_file = $server_datadir/store.sqlite3");
    let server = Server::start(&chosen, &[(SITE, "")]);
    server.node("web").catalog("{}").says(200, "");
    let sandbox = &server.sandbox;
    sandbox.write("etc/puppet.conf", &format!("{CONF}{settings}\n"));
    sandbox.run_line("node list").says(0, &["web"]);
}

#[test]
fn the_facts_that_puppetdb_blocked_are_compiled_with_and_not_stored() {
    let ini = "[database]\nfacts-blocklist = key.*, other\nfacts-blocklist-type = regex";
    let files = [
        ("puppetdb/conf.d/database.ini", ini),
        (SITE, "notify { $facts[keys]: }"),
    ];
    let server = Server::start("", &files);
    let answer = server
        .node("web")
        .catalog(r#"{"keys": "hush", "monkey": "loud"}"#);
    assert_eq!(answer.notes(), ["hush"]);
    let stored = server.sandbox.run_line("query facts{}").ok();
    assert!(
        stored.contains("loud") && !stored.contains("hush"),
        "{stored}"
    );
    let copy = server
        .sandbox
        .read("var/server_data/puppetdb_settings.json");
    assert!(copy.contains("key.*"));
}

#[test]
fn a_template_sees_only_the_variables_that_are_meant_for_it() {
    let sandbox = Sandbox::new(&[
        (WEBSERVER, "jruby-puppet.environment-vars { GIVEN: a }"),
        (
            SITE,
            r#"notify { inline_template('<%= ENV.values_at(*%w[GIVEN CHOSEN PGPASSWORD no_proxy]).join("|") %>'): }"#,
        ),
    ]);
    sandbox.write(
        "etc/puppet.conf",
        &format!("{CONF}plugin_environment = CHOSEN\n"),
    );
    let (process, port) = launch_with(&sandbox, &[("CHOSEN", "b"), ("PGPASSWORD", "hush")]);
    let server = Server {
        sandbox,
        process,
        port,
    };
    assert_eq!(server.node("web").catalog("{}").notes(), ["a|b||*"]);
}

#[test]
fn a_report_is_answered_with_the_processors_that_ran() {
    let server = Server::start("", &[("var/reports/kept", "")]);
    let node = server.node("web");
    node.ask("PUT report/web", &node.report_body())
        .says(200, r#"["store"]"#);
}

#[test]
fn an_apply_that_could_have_reached_a_puppetdb_gets_no_new_store() {
    let apply = |sandbox: &Sandbox, flags: &str| {
        sandbox.write("site.pp", "Notify <<| |>>");
        let line = format!("apply site.pp --storeconfigs --hostcert own.pem {flags}");
        sandbox.run_line(&line.replace("own.pem", sandbox.path("own.pem").to_str().unwrap()))
    };
    let certified = Sandbox::new(&[("own.pem", "")]);
    apply(&certified, "").says(1, &["https://puppetdb:8081", "set store_file"]);
    let chosen = certified.path("chosen.db");
    apply(&certified, &format!("--store_file {}", chosen.display())).ok();
    apply(&Sandbox::new(&[]), "").ok();
}
