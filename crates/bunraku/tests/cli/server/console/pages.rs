//! What each page shows of a small fleet.

use std::collections::BTreeSet;

use bunraku_pki::{KeyKind, PrivateKey, Request, RequestDetails};
use serde_json::{Value, json};

use super::super::SITE;
use super::super::client::Client;
use super::{Server, Visitor};

/// What a node may send in any text. It must show, and never as markup.
const MARKUP: &str = r#"<img src=x>"'"#;
const CODE: &str = "class web($port = 80) { file { '/etc/motd': content => $facts['note'] } }\n\
    include web";

/// A report with one event, of this status and for this resource.
fn report(node: &Client, status: &str, title: &str, is_corrective: bool) {
    let time = jiff::Timestamp::now().to_string();
    let resource = format!("File[{title}]");
    let source = format!("/Stage[main]/Web/{resource}/content");
    let report: Value = json!({
        "host": node.name,
        "time": time,
        "status": if status == "failure" { "failed" } else { "changed" },
        "environment": "production",
        "configuration_version": MARKUP,
        "cached_catalog_status": "not_used",
        "corrective_change": is_corrective,
        "logs": [
            {"level": "notice", "source": source, "message": format!("\n--- a\n+++ b\n-old\n+{MARKUP}")},
            {"level": "warning", "source": MARKUP, "message": format!("careful {MARKUP}")},
        ],
        "metrics": {"time": {"values": [["total", "Total", 2.5], ["file", "File", 1.5]]}},
        "resource_statuses": {&resource: {
            "resource": resource,
            "resource_type": "File",
            "title": title,
            "file": "/code/environments/production/web.pp",
            "line": 12,
            "time": time,
            "evaluation_time": 1.25,
            "containment_path": ["Stage[main]", "Web", resource],
            "events": [{
                "property": "content",
                "status": status,
                "message": format!("it said {MARKUP}"),
                "corrective_change": is_corrective,
                "time": time,
            }],
        }},
    });
    let line = format!("PUT report/{}", node.name);
    node.ask(&line, &report.to_string()).says(200, "");
}

fn fleet() -> (Server, Visitor) {
    fleet_with("")
}

/// `web1` and `web2` had one change, `web3` drifted, and `db1` and `db2` fail alike.
fn fleet_with(settings: &str) -> (Server, Visitor) {
    let settings = format!("storeconfigs = true\n{settings}");
    let server = Server::start(&settings, &[(SITE, CODE)]);
    for (name, family, processors, status, title) in [
        ("web1", "Debian", 2, "success", "/etc/motd"),
        ("web2", "Debian", 16, "success", "/etc/motd"),
        ("web3", "Debian", 4, "success", "/etc/drifted"),
        ("db1", "RedHat", 16, "failure", MARKUP),
        ("db2", "RedHat", 4, "failure", MARKUP),
    ] {
        let node = server.node(name);
        let facts = json!({
            "os": {"family": family, "name": MARKUP},
            "processors": {"count": processors},
            "mounts": {"/a.b": {"options": ["rw"]}},
            "note": format!("={MARKUP}"),
            MARKUP: true,
        });
        node.catalog(&facts.to_string()).json();
        report(&node, status, title, name == "web3");
    }
    let visitor = server.visitor();
    (server, visitor)
}

/// The addresses that a page links to, as paths.
fn links(page: &str) -> Vec<String> {
    let address =
        |rest: &str| format!("/{}", rest.split('"').next().unwrap().replace("&#38;", "&"));
    page.split("<a ")
        .filter_map(|tag| Some(address(tag.split('>').next()?.split_once("href=\"./")?.1)))
        .collect()
}

impl Visitor {
    /// The first link of a page that starts so.
    #[track_caller]
    fn link(&self, path: &str, start: &str) -> String {
        let page = self.get(path).body;
        let found = links(&page)
            .into_iter()
            .find(|link| link.starts_with(start));
        assert!(found.is_some(), "no link to {start} in {page}");
        found.unwrap()
    }

    /// The nodes that a page links to, in its order.
    #[track_caller]
    fn nodes(&self, path: &str) -> String {
        let answer = self.get(path);
        answer.says(200, "");
        let links = links(&answer.body);
        let names = links
            .iter()
            .filter_map(|link| link.strip_prefix("/node?name="));
        names.collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn sees(&self, path: &str, parts: &[&str]) {
        let answer = self.get(path);
        for part in parts {
            answer.says(200, part);
        }
    }
}

#[test]
fn every_link_leads_to_a_page_in_which_nodes_words_stay_text() {
    let (_server, visitor) = fleet();
    follow_every_link(&visitor);
}

#[test]
#[ignore = "needs an empty database in BUNRAKU_TEST_POSTGRES, as .ci/postgres makes"]
fn every_page_shows_from_postgres() {
    let url = std::env::var("BUNRAKU_TEST_POSTGRES").unwrap();
    let (_server, visitor) = fleet_with(&format!("store_url = {url}"));
    follow_every_link(&visitor);
}

fn follow_every_link(visitor: &Visitor) {
    let mut seen = BTreeSet::from(["/".to_owned()]);
    let mut open = vec!["/".to_owned()];
    let mut with_markup = BTreeSet::new();
    while let Some(path) = open.pop() {
        let answer = visitor.get(&path);
        assert_eq!(answer.status, 200, "{path}: {}", answer.body);
        assert!(
            answer
                .head
                .contains("content-security-policy: default-src 'none';")
        );
        if path.contains(".csv") {
            continue;
        }
        for forbidden in ["<img src=x", " style=", "=\"http", "=\"//"] {
            assert!(!answer.body.contains(forbidden), "{path}: {forbidden}");
        }
        if answer.body.contains("&#60;img src=x&#62;") {
            with_markup.insert(path.split('?').next().unwrap().to_owned());
        }
        // Filters combine into very many addresses.
        let is_simple =
            |link: &String| link.matches('&').count() <= usize::from(!link.starts_with("/nodes"));
        let links = links(&answer.body).into_iter().filter(is_simple);
        open.extend(links.filter(|link| seen.insert(link.clone())));
    }
    assert_eq!(
        Vec::from_iter(with_markup).join(" "),
        "/ /change /changes /fact /facts /failure /failures /node /nodes /query /run"
    );
}

#[test]
fn failures_and_changes_are_grouped() {
    let (_server, visitor) = fleet();
    visitor.sees("/", &["2 of 5 nodes need attention", "2 failed, 3 changed"]);
    visitor.sees("/failures", &["<b>2</b> nodes", ">production/web.pp:12<"]);
    assert_eq!(
        visitor.nodes(&visitor.link("/failures", "/failure?")),
        "db1 db2"
    );

    assert_eq!(visitor.get("/changes").body.matches("data-row").count(), 2);
    assert_eq!(visitor.nodes("/changes?kind=drift"), "web3");
    assert_eq!(visitor.nodes("/changes?q=MOTD"), "web2 web1");
    let change = visitor.link("/changes?kind=intended", "/change?");
    visitor.sees(&change, &["File[/etc/motd]", "<del>-old</del>"]);
    visitor
        .get("/changes?since=soon")
        .says(400, "Write it as 12h");
}

#[test]
fn nodes_are_found_by_any_fact() {
    let (_server, visitor) = fleet();
    for (query, expected) in [
        ("", "db1 db2 web1 web2 web3"),
        ("q=WEB", "web1 web2 web3"),
        ("q=w.b", ""),
        ("health=failed", "db1 db2"),
        ("order=newest&q=web", "web3 web2 web1"),
        ("q=os.family%3DDebian+processors.count%3E2", "web2 web3"),
        ("q=os.family!%3DDebian+processors.count%3D16", "db1"),
        ("q=os.family~^Red", "db1 db2"),
        ("q=mounts.%22/a.b%22.options[0]%3Drw+1", "db1 web1"),
        ("q=class%3Dweb+environment%3Dproduction+db", "db1 db2"),
        ("q=class%3Dother", ""),
        ("page=99999999999999999999", "db1 db2 web1 web2 web3"),
    ] {
        assert_eq!(
            visitor.nodes(&format!("/nodes?{query}")),
            expected,
            "{query}"
        );
    }
    visitor.get("/nodes?q=a%3Eb").says(400, "needs a number");
    visitor.get("/nodes?q=a~(").says(400, "can't be answered");

    visitor.sees("/fact?name=os.family", &["On 5 nodes", "60%", "40%"]);
    let commonest = visitor.link("/fact?name=os.family", "/nodes?q=");
    assert_eq!(visitor.nodes(&commonest), "web1 web2 web3");
    let quoted = visitor.link("/fact?name=note", "/nodes?q=");
    assert_eq!(visitor.nodes(&quoted), "db1 db2 web1 web2 web3");
    visitor.sees("/fact?name=os", &["2 parts", "RedHat"]);
    visitor.sees("/facts?q=count", &["1 fact", "processors.count"]);
}

#[test]
fn a_node_and_its_run_show_all_their_parts() {
    let (server, visitor) = fleet();
    visitor.sees(
        "/node?name=db1",
        &["failed in its last run", "web.pp:12", "2.5 s"],
    );
    visitor.sees(
        "/node?name=db1&tab=facts&q=redhat",
        &["<code>os.family</code>"],
    );
    visitor.sees(
        "/node?name=db1&tab=classes",
        &[">web<", "<dt>port</dt><dd>80</dd>"],
    );
    visitor.sees("/node?name=db1&tab=resources", &["File[/etc/motd]"]);

    let run = visitor.link("/node?name=web3", "/run?");
    visitor.sees(&run, &["Drift", "<del>-old</del>"]);
    visitor.sees(&format!("{run}&tab=time"), &["File[/etc/drifted]", "1.5 s"]);
    let warnings = visitor.get(&format!("{run}&tab=log&level=warning"));
    warnings.says(200, "careful");
    assert!(!warnings.body.contains("-old"));

    server.sandbox.run_line("node deactivate web3").ok();
    visitor.sees("/node?name=web3", &["was deactivated", "2.5 s"]);
    visitor.sees(&run, &["Drift"]);
    for path in [
        "/node?name=x",
        "/run?id=x",
        "/fact?name=x",
        "/change?id=x",
        "/failure",
        "/x/y",
    ] {
        assert_eq!(visitor.get(path).status, 404, "{path}");
    }
}

#[test]
fn long_lists_come_in_pages_that_leave_nothing_out() {
    let server = Server::start("", &[]);
    let names: Vec<_> = (10..65).map(|number| format!("web{number}")).collect();
    for name in &names {
        report(&server.node(name), "success", &format!("/{name}"), false);
    }
    let visitor = server.visitor();
    let both_pages = |path: &str| {
        let second = visitor.nodes(&format!("{path}&page=2"));
        format!("{} {second}", visitor.nodes(path))
    };
    assert_eq!(both_pages("/nodes?"), names.join(" "));
    assert_eq!(both_pages("/nodes?q=web"), names.join(" "));
    visitor.sees("/nodes?q=web", &["More than 50 nodes", "rel=\"next\""]);
    visitor.sees("/nodes?q=web&count=all", &["1–50 of 55"]);
    let newest_first: Vec<_> = names.into_iter().rev().collect();
    assert_eq!(both_pages("/changes?"), newest_first.join(" "));
}

#[test]
fn without_storeconfigs_no_list_of_resources_passes_for_empty() {
    let server = Server::start("", &[(SITE, CODE)]);
    server.node("web1").catalog(r#"{"note": ""}"#).json();
    let visitor = server.visitor();
    visitor.sees(
        "/node?name=web1&tab=classes&q=web",
        &["No report", "storeconfigs = true"],
    );
    visitor
        .get("/nodes?q=class%3Dweb")
        .says(400, "storeconfigs");
}

#[test]
fn queries_are_paged_and_exported_as_text() {
    let (_server, visitor) = fleet();
    let query = "q=inventory[certname,facts.note]{order+by+certname+limit+2}";
    assert_eq!(visitor.nodes(&format!("/query?{query}")), "db1 db2");
    let cell = r#""'=<img src=x>""'""#;
    assert_eq!(
        visitor.get(&format!("/query.csv?{query}")).body,
        format!("\u{feff}\"certname\",\"facts.note\"\r\n\"db1\",{cell}\r\n\"db2\",{cell}\r\n")
    );
    visitor.sees("/nodes.csv?q=db1+%2Bnote", &["\"db1\",\"failed\",", cell]);
    visitor.get("/query?q=nodez{}").says(400, "nodez");
    visitor.sees(
        &format!("/query?{query}&page=2"),
        &["No rows", "rel=\"prev\""],
    );
}

#[test]
fn an_empty_fleet_says_what_to_do_and_shows_what_waits() {
    let server = Server::start("autosign = false\nca_ttl = 20d", &[]);
    let visitor = server.visitor();
    visitor.sees("/", &["No node has reported yet", "--server localhost"]);
    for path in ["/failures", "/changes", "/nodes", "/facts"] {
        visitor.sees(path, &["class=\"empty\""]);
    }

    let pem = PrivateKey::generate(KeyKind::Elliptic {
        curve: "prime256v1",
    })
    .unwrap();
    let details = RequestDetails {
        name: "new1".into(),
        ..RequestDetails::default()
    };
    let request = Request::new(&details, &PrivateKey::from_pem(&pem).unwrap()).unwrap();
    let line = "PUT /puppet-ca/v1/certificate_request/new1";
    server
        .client(None)
        .ask(line, &request.to_pem())
        .says(200, "");
    visitor.wait_for("/certificates", "bunraku ca sign --certname new1");
    visitor.sees("/", &["1 certificate request to sign"]);

    server.sandbox.run_line("ca sign --certname new1").ok();
    let signed = visitor.wait_for("/certificates", "Waiting (0)");
    let (_, row) = signed.body.split_once(">new1<").unwrap();
    assert!(row.split("</tr>").next().unwrap().contains("Expires soon"));
}
