//! What a node or a stranger must not get from the server.

use bunraku_pki::{Certificate, Identity};

use super::{SITE, Server, enrol, one_rule};

#[test]
fn a_node_is_who_its_certificate_says() {
    let server = Server::start(
        "",
        &[(
            SITE,
            "node web { notify { $trusted[certname]: } } node db { notify { secret: } }",
        )],
    );
    let web = server.node("web");
    let db = server.node("db");
    assert_eq!(
        web.catalog(r#"{"clientcert": "db", "fqdn": "db", "trusted": {"certname": "db"}}"#)
            .notes(),
        ["web"]
    );
    server
        .sandbox
        .run_line("query inventory[trusted.certname]{}")
        .says(0, &["\"web\""]);
    web.ask("POST catalog/db", &db.catalog_form("{}"))
        .says(403, "does not let web");
    web.ask("POST catalog/web", &db.catalog_form("{}"))
        .says(400, "its facts are not");
    web.ask("PUT facts/web", r#"{"name": "db", "values": {}}"#)
        .says(400, "its facts are not");
    web.ask("PUT report/web", &db.report_body())
        .says(400, "'host'");
    let claim = "GET /puppet/v3/node/db?environment=production HTTP/1.1\r\nX-Client-DN: CN=db\r\n\
        X-Client-Verify: SUCCESS\r\n\r\n";
    server
        .client(None)
        .connect()
        .unwrap()
        .send(claim)
        .says(403, "without a certificate");
}

#[test]
fn data_from_the_wire_builds_no_objects() {
    let server = Server::start(
        "",
        &[(
            SITE,
            "notify { String($facts[a] =~ Hash[String, String]): }",
        )],
    );
    let node = server.node("web");
    assert_eq!(
        node.catalog(r#"{"a": {"__ptype": "Deferred", "name": "generate"}}"#)
            .notes(),
        ["true"]
    );
    node.ask(
        "POST catalog/web",
        "facts_format=yaml&facts=---+!ruby/object:Object+{}",
    )
    .says(400, "facts_format");
    let yaml = "PUT /puppet/v3/report/web?environment=production HTTP/1.1\r\n\
        Content-Type: text/yaml\r\nContent-Length: 3\r\n\r\n---";
    node.connect()
        .unwrap()
        .send(yaml)
        .says(415, "application/json");
}

#[test]
fn a_revocation_holds_at_once_even_on_an_open_connection() {
    let server = Server::start(
        "allow_auto_renewal = true\ncertificate_revocation = false",
        &[],
    );
    let identity = enrol(&server.client(None), "web").unwrap();
    let old = server.client(Some(&identity));
    let certificate =
        Certificate::from_pem(&old.ask("POST /puppet-ca/v1/certificate_renewal", "").body).unwrap();
    assert_ne!(certificate.serial, identity.certificate.serial);
    let new = server.client(Some(&Identity {
        certificate,
        ..identity
    }));
    let mut open = old.connect().unwrap();
    open.ask("GET node/web", "").says(200, "");
    new.get("node/web").says(200, "");
    server.sandbox.run_line("ca revoke --certname web").ok();
    open.ask("GET node/web", "").says(403, "revoked");
    assert_eq!(old.get("node/web").status, 0);
    assert_eq!(new.get("node/web").status, 0);
    server
        .administrator()
        .get("/puppet-ca/v1/certificate_status/web")
        .says(200, r#""state":"revoked""#);
}

#[test]
fn requests_past_a_limit_are_refused() {
    let server = Server::start("max_request_size = 1", &[]);
    let node = server.node("web");
    let stranger = server.client(None);
    let announce = |client: &super::Client, address: &str, length: u64| {
        client.connect().unwrap().send(&format!(
            "PUT {address} HTTP/1.1\r\nContent-Length: {length}\r\n\r\n"
        ))
    };
    announce(&node, "/puppet/v3/report/web", 1 << 40).says(413, "limit");
    announce(&stranger, "/puppet-ca/v1/certificate_request/x", 1 << 19).says(413, "limit");
    announce(&stranger, "/puppet/v3/report/web", 1 << 40).says(403, "");
    let chunks = format!("10000\r\n{}\r\n", "x".repeat(1 << 16)).repeat(17);
    node.connect()
        .unwrap()
        .send(&format!(
            "PUT /puppet/v3/report/web HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}"
        ))
        .says(413, "limit");
    node.get(&format!("file_content/modules/{}", "a".repeat(5000)))
        .says(400, "limit");
    node.get(&format!("node/web?{}", "a=1&".repeat(2000)))
        .says(400, "limit");
    node.connect()
        .unwrap()
        .send(&format!(
            "GET / HTTP/1.1\r\nA: {}\r\n\r\n",
            "a".repeat(100_000)
        ))
        .says(431, "");
    node.catalog(&format!("{{\"a\": {}", "[".repeat(10_000)))
        .says(400, "limit");
    node.get("node/web").says(200, "");
}

#[test]
fn a_pattern_cannot_be_made_to_run_for_ever() {
    let rules = one_rule(
        "allow-unauthenticated: true",
        r#"path: "/(a+)+\\1b$", type: regex"#,
    );
    let server = Server::start("", &[("etc/auth.conf", &rules)]);
    server
        .client(None)
        .get(&format!("file_content/{}!b", "a".repeat(100)))
        .says(403, "limit");
}

#[test]
fn metrics_need_authorization() {
    let server = Server::start("", &[]);
    let node = server.node("web");
    node.ask("PUT report/web", &node.report_body())
        .says(200, "");
    node.get("/metrics").says(403, "");
    server.client(None).get("/metrics").says(403, "");
    let metrics = server.administrator().get("/metrics");
    metrics.says(200, "bunraku_reports_total{status=\"changed\"} 1");
    metrics.says(
        200,
        "bunraku_requests_total{route=\"/puppet/v3/report/\",status=\"200\"} 1",
    );
}

#[test]
fn keys_reports_and_the_store_are_private() {
    let server = Server::start("reports = store,log", &[]);
    let node = server.node("web");
    node.catalog("{}").says(200, "");
    node.ask("PUT report/web", &node.report_body())
        .says(200, "");
    let folders = [
        "ssl/private_keys",
        "var/reports/web",
        "var/server_data",
        "var/server_data/facts",
    ];
    let files = folders
        .iter()
        .flat_map(|folder| server.sandbox.path(folder).read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    for file in files.chain([server.sandbox.path("ca/ca_key.pem")]) {
        assert_eq!(server.sandbox.mode(&file) & 0o027, 0, "{file:?}");
    }
    server.wait_for_log("//web/Puppet: one two");
}
