//! Catalogs from the server: for agents, for tools, and after a deploy.

use rustix::process::Signal;

use super::{SITE, Server, one_rule};
use crate::sandbox::Sandbox;

#[test]
fn an_agent_is_signed_by_hand_and_converges() {
    let processor = "Puppet::Reports.register_report(:mine) do
      def process = File.write('ROOT/processed', [host, status].join(' '))
    end";
    let server = Server::start(
        "autosign = false\nreports = store,mine,log\naccess_log = ROOT/access",
        &[
            (
                SITE,
                "file { $facts['target']: source => 'puppet:///modules/m/motd' }",
            ),
            ("modules/m/files/motd", "welcome"),
            ("modules/m/lib/puppet/reports/mine.rb", processor),
        ],
    );
    let conf = format!(
        "certname = web\nserver = localhost\nserverport = {}\nkey_type = ec\n",
        server.port
    );
    let agent = Sandbox::new(&[("etc/puppet.conf", &conf)]);
    let run = |flags: &[&str]| {
        let mut command = agent.command(&["agent", "--test"]);
        command
            .args(flags)
            .env("no_proxy", "*")
            .env("FACTER_target", agent.path("motd"));
        agent.finish(&mut command)
    };
    let on_server = |line| server.sandbox.run_line(line);
    run(&[]).says(1, &["bunraku ca sign --certname web"]);
    on_server("ca list").says(0, &["Requested Certificates:\n    web   (SHA256)"]);
    on_server("ca sign --certname web,unknown").says(
        1,
        &["Signed a certificate for web", "no request for 'unknown'"],
    );
    run(&[]).says(2, &["Applied catalog"]);
    assert_eq!(agent.read("motd"), "welcome");
    assert_eq!(server.sandbox.read("processed"), "web changed");
    assert!(agent.path("var/lib/puppet/reports/mine.rb").exists());
    let reports = server.sandbox.path("var/reports/web").read_dir().unwrap();
    assert_eq!(reports.count(), 1);
    on_server("node list").says(0, &["web  ", "UTC  changed  production"]);
    on_server("query inventory[facts.clientcert]{}").says(0, &["\"facts.clientcert\": \"web\""]);
    on_server("generate types --environment production").says(0, &["Nothing to generate"]);
    server.wait_for_log("//web/Puppet: Applied catalog");
    let access_log = server.sandbox.read("access");
    assert!(access_log.contains(r#""node":"web","method":"POST","path":"/puppet/v3/catalog/web""#));

    run(&["--server", "127.0.0.1"]).says(
        1,
        &["not valid for 127.0.0.1, only for \"puppet\", \"localhost\""],
    );
    on_server("ca revoke --certname web").ok();
    run(&[]).says(
        1,
        &["/catalog/web: the server refuses this node's certificate"],
    );
}

#[test]
fn a_deploy_is_seen_as_the_timeout_says() {
    let server = Server::start("", &[(SITE, "notify { one: }")]);
    let node = server.node("web");
    let after = |file, text| {
        server.sandbox.write(file, text);
        node.catalog("{}").notes().concat()
    };
    assert_eq!(after(SITE, "notify { one: }"), "one");
    assert_eq!(after(SITE, "notify { two: }"), "two");
    assert_eq!(
        after(
            "environments/production/environment.conf",
            "environment_timeout = unlimited"
        ),
        "two"
    );
    assert_eq!(after(SITE, "notify { three: }"), "two");
    let flush = |name| {
        server.administrator().ask(
            &format!("DELETE /puppet-admin-api/v1/environment-cache?environment={name}"),
            "",
        )
    };
    flush("other").says(204, "");
    assert_eq!(node.catalog("{}").notes(), ["two"]);
    flush("production").says(204, "");
    assert_eq!(node.catalog("{}").notes(), ["three"]);
}

#[test]
fn the_classifier_gives_classes_and_the_environment() {
    let server = Server::start(
        "node_terminus = exec\nexternal_nodes = ROOT/enc",
        &[
            (
                "enc",
                "#!/bin/sh\n[ $1 = web ] || exit 3\n\
                 echo '{environment: test, classes: {a: {x: 1}}}'",
            ),
            (
                "environments/test/manifests/site.pp",
                "class a($x) { notify { \"x is $x in $environment\": } }",
            ),
        ],
    );
    let node = server.node("web");
    assert_eq!(node.catalog("{}").notes(), ["x is 1 in test"]);
    node.get("node/web")
        .says(200, r#""environment":"test","classes":{"a":{"x":1}}"#);
    node.ask(
        "POST catalog/web?check_environment=true",
        &node.catalog_form("{}"),
    )
    .says(200, r#""environment":"test","resources":[]"#);
    server
        .node("lost")
        .catalog("{}")
        .says(500, "external_nodes");
}

#[test]
fn new_rules_open_the_routes_for_services() {
    let server = Server::start(
        "storeconfigs = true",
        &[
            (
                SITE,
                "warning('mind') notify { \"${trusted[certname]} ${facts[a]}\": }",
            ),
            (
                "modules/m/manifests/init.pp",
                "class m(Integer $a = 1, $b = \"$a\") {}",
            ),
        ],
    );
    let node = server.node("web");
    let tool = server.node("tool");
    node.catalog(r#"{"a": "stored"}"#).says(200, "");
    let ask = |more: &str| {
        let which = r#""certname": "web", "environment": "production""#;
        let persistence = r#""persistence": {"facts": false, "catalog": false}"#;
        let body = format!("{{{which}, {persistence}{more}}}");
        tool.ask("POST /puppet/v4/catalog", &body)
    };
    ask("").says(403, "");
    let rules = one_rule("allow: tool", r#"path: "/", type: path"#);
    server.sandbox.write("etc/auth.conf", &rules);
    server.signal(Signal::HUP);
    server.wait_for_log("Read the rules again");
    ask("").says(200, r#""title":"web stored""#);
    let given = ask(r#", "facts": {"values": {"a": "given"}}, "options": {"capture_logs": true}"#);
    given.says(200, r#""title":"web given""#);
    given.says(200, r#""logs":[{"level":"warning","message":"mind""#);
    server
        .sandbox
        .run_line("query resources[title]{type='Notify'}")
        .says(0, &["web stored"]);
    let classes = concat!(
        r#""params":[{"name":"a","type":"Integer","default_source":"1","default_literal":1},"#,
        r#"{"name":"b","default_source":"\"$a\""}]"#
    );
    tool.get("environment_classes").says(200, classes);
}

#[test]
fn a_static_catalog_pins_the_environments_own_files() {
    let site = "file { '/a': source => ['puppet:///modules/m/none', 'puppet:///modules/m/d/a b'] ;
        '/d': source => 'puppet:///modules/m/d', recurse => true; \
          '/g': source => 'puppet:///modules/g/a' }";
    let server = Server::start(
        "code_id_command = ROOT/id\ncode_content_command = ROOT/content",
        &[
            (SITE, site),
            ("environments/production/modules/m/files/d/a b", "a"),
            ("modules/g/files/a", "a"),
            ("id", "#!/bin/sh\necho $1-7"),
            ("content", "#!/bin/sh\nprintf '%s|' \"$@\""),
        ],
    );
    let node = server.node("web");
    let catalog = bunraku_catalog::Catalog::from_value(&node.catalog("{}").json()).unwrap();
    assert_eq!(catalog.code_id.as_deref(), Some("production-7"));
    assert_eq!(catalog.files.single.len(), 1);
    let uri = Some("puppet:///modules/m/files/d/a%20b");
    assert_eq!(catalog.files.single["/a"].content_uri.as_deref(), uri);
    let tree = &catalog.files.recursive["/d"]["puppet:///modules/m/d"];
    assert_eq!(tree[1].content_uri.as_deref(), uri);
    node.get("static_file_content/modules/m/files/d/a%20b?code_id=x")
        .says(200, "production|x|modules/m/files/d/a b|");
    node.get("static_file_content/manifests/site.pp?code_id=x")
        .says(403, "");
    node.get("static_file_content/modules/m/files/a?code_id=--help")
        .says(400, "code_id");
}
