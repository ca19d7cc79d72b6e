//! The agent, against a mock server.

use std::time::SystemTime;

use serde_json::json;

use crate::mock_server::MockServer;
use crate::sandbox::{Outcome, Sandbox, words};

const CACHE: &str = "var/client_data/catalog/node.json";
/// The SHA-256 of `a=1`.
const DIGEST: &str = "c22fea5d7428e5cf47ef6354c97c9223c95d6dcdc3e0d2300ff79056b1ff3d85";

struct Node {
    sandbox: Sandbox,
    server: MockServer,
}

impl Node {
    fn new() -> Self {
        let server = MockServer::start();
        let conf = format!(
            "certname = node\nserver = 127.0.0.1\nserverport = {}\nkey_type = ec\n",
            server.port
        );
        let node = Self {
            sandbox: Sandbox::new(&[("etc/puppet.conf", &conf)]),
            server,
        };
        node.serve_catalog("node", "production", json!({"content": "first"}));
        node
    }

    fn serve_catalog(&self, name: &str, environment: &str, parameters: serde_json::Value) {
        let file =
            json!({"type": "File", "title": self.sandbox.path("out"), "parameters": parameters});
        let catalog = json!({"name": name, "environment": environment, "resources": [file]});
        self.server
            .answer("/catalog/", "200 OK", &catalog.to_string());
    }

    fn command(&self, line: &str) -> Outcome {
        let mut command = self.sandbox.command(&words(line));
        self.sandbox.finish(command.env("no_proxy", "*"))
    }

    fn run(&self, flags: &str) -> Outcome {
        self.command(&format!(
            "agent --onetime --no-daemonize --detailed-exitcodes {flags}"
        ))
    }

    fn age_revocation_list(&self) {
        std::fs::File::open(self.sandbox.path("ssl/crl.pem"))
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
    }
}

#[test]
fn a_new_node_enrols_and_converges_and_keeps_its_files_private() {
    let node = Node::new();
    node.run("--ca_fingerprint 00").says(1, &["ca_fingerprint"]);
    node.run("").says(2, &[]);
    node.run("").says(0, &[]);
    assert_eq!(node.sandbox.read("out"), "first");
    let report = node.server.last("/report/node").unwrap();
    assert!(report.body.contains(r#""status":"unchanged""#));
    let table = [
        "ssl/private_keys",
        "ssl/private_keys/node.pem",
        CACHE,
        "var/state/last_run_report.yaml",
    ];
    for file in table {
        assert_eq!(node.sandbox.mode(file) & 0o027, 0, "{file}");
    }
    node.command("ssl show").says(0, &["CN=node"]);
    node.command("agent --disable repairs").ok();
    node.run("").says(1, &["repairs"]);
    node.command("ssl clean").ok();
    node.command("ssl verify").says(1, &["ssl bootstrap"]);
}

#[test]
fn a_bad_or_foreign_catalog_harms_neither_the_machine_nor_the_cache() {
    let node = Node::new();
    node.run("").says(2, &[]);
    let cached = node.sandbox.read(CACHE);
    node.serve_catalog("other", "production", json!({"content": "second"}));
    node.run("--no-usecacheonfailure")
        .says(1, &["the catalog of \"other\""]);
    node.serve_catalog(
        "node",
        "production",
        json!({"content": "second", "colour": "red"}),
    );
    node.run("").says(1, &["colour"]);
    node.server
        .answer("/catalog/", "200 OK", r#"{"resources": ["#);
    node.sandbox.write("out", "drift");
    node.run("")
        .says(2, &["POST https://127.0.0.1:", "Using cached catalog"]);
    assert_eq!(node.sandbox.read("out"), "first");
    assert_eq!(node.sandbox.read(CACHE), cached);
}

#[test]
fn plugins_follow_the_environment_and_stay_in_their_folder() {
    let node = Node::new();
    let listing = |name: &str| {
        let checksum = json!({"value": format!("{{sha256}}{DIGEST}")});
        json!([{"path": "/", "relative_path": name, "type": "file", "checksum": checksum}])
            .to_string()
    };
    node.serve_catalog("node", "blue", json!({"content": "blue"}));
    node.sandbox.write("var/facts.d/stale.txt", "b=2");
    node.server
        .answer("file_metadatas/pluginfacts", "200 OK", &listing("a.txt"));
    node.server.answer("file_content/", "200 OK", "a=1");
    node.run("").says(2, &["'blue'"]);
    let request = node
        .server
        .last("catalog/node?environment=blue")
        .unwrap()
        .body;
    assert!(request.contains("%2522a%2522%253A%25221"), "{request}");
    assert!(!request.contains("%2522b%2522"), "{request}");
    node.server.answer(
        "file_metadatas/pluginfacts",
        "200 OK",
        &listing("../escaped"),
    );
    node.run("--no-usecacheonfailure")
        .says(1, &["leads out of its folder"]);
    assert!(!node.sandbox.path("var/escaped").exists());
}

#[test]
fn a_revocation_list_is_taken_only_from_a_verified_server_and_then_holds() {
    let node = Node::new();
    let stranger = MockServer::start();
    node.run("").says(2, &[]);
    let original = node.sandbox.read("ssl/crl.pem");
    node.age_revocation_list();
    node.run(&format!(
        "--ca_server 127.0.0.1 --ca_port {}",
        stranger.port
    ))
    .says(0, &["Keeping the old"]);
    assert!(stranger.last("GET").is_none());
    for (list, fault) in [
        (stranger.authority.revocations(2021, false), "not signed"),
        (node.server.authority.revocations(2019, false), "older"),
    ] {
        node.server
            .answer("certificate_revocation_list", "200 OK", &list);
        node.run("").says(0, &[fault]);
    }
    assert_eq!(node.sandbox.read("ssl/crl.pem"), original);
    node.server.answer(
        "certificate_revocation_list",
        "200 OK",
        &node.server.authority.revocations(2021, true),
    );
    node.run("--no-usecacheonfailure").says(1, &["is revoked"]);
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_host() {
    let node = Node::new();
    for (host, keeps_them) in [("127.0.0.1", true), ("localhost", false)] {
        let moved = format!(
            "307 Moved\r\nLocation: https://{host}:{}/elsewhere",
            node.server.port
        );
        node.server.answer("/report/", &moved, "");
        node.run("--noop --http_extra_headers token:hush").ok();
        let seen = node.server.last("/elsewhere").unwrap();
        assert_eq!(seen.had_certificate, keeps_them, "{host}");
        assert_eq!(seen.head.contains("hush"), keeps_them, "{host}");

        node.server.answer("/source", &moved, "");
        node.server.answer("GET /elsewhere", "200 OK", "text");
        let manifest = format!(
            "file {{ 'ROOT/{host}': source => 'https://me:hush@127.0.0.1:{}/source' }}",
            node.server.port
        );
        node.server.answer("HEAD /elsewhere", "200 OK", "");
        let mut apply = node.sandbox.command(&["apply", "-e", &manifest]);
        node.sandbox.finish(apply.env("no_proxy", "*")).ok();
        let seen = node.server.last("GET /elsewhere").unwrap();
        assert_eq!(seen.head.contains("authorization: Basic"), keeps_them);
    }
}

#[test]
fn a_certificate_near_its_end_is_offered_for_renewal() {
    let node = Node::new();
    node.command("ssl bootstrap").ok();
    node.server.answer(
        "certificate_renewal",
        "200 OK",
        &(node.sandbox.read("ssl/certs/node.pem") + "\n"),
    );
    node.run("--noop --hostcert_renewal_interval 3000y").ok();
    let renewal = node.server.last("POST /puppet-ca/v1/certificate_renewal");
    assert!(renewal.unwrap().had_certificate);
    assert!(node.sandbox.read("ssl/certs/node.pem").ends_with("\n\n"));
}

#[test]
fn jobs_run_side_by_side() {
    let node = Node::new();
    // Each ends only once the other has begun.
    let meet = |own: &str, other: &str| {
        let own = node.sandbox.path(own).display().to_string();
        let other = node.sandbox.path(other).display().to_string();
        let parameters = json!({"provider": "shell", "path": "/usr/bin:/bin", "timeout": 60});
        let command = format!("touch {own}; until [ -e {other} ]; do sleep 0.01; done");
        json!({"type": "Exec", "title": command, "parameters": parameters})
    };
    let resources = [meet("a", "b"), meet("b", "a")];
    let catalog = json!({"name": "node", "environment": "production", "resources": resources});
    node.server
        .answer("/catalog/", "200 OK", &catalog.to_string());
    node.run("--jobs 2").says(2, &["2 changed"]);
}
