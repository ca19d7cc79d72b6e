//! Agents in numbers, each with its own certificate and connection.
#![allow(clippy::print_stdout)]

use std::time::{Duration, Instant};

use super::{Client, SITE, Server, one_rule};

const CODE: &str = "
    Integer[1, 200].each |$n| {
      file { \"/srv/${n}\": content => inline_epp('<%= $n %> <%= $facts[serial] %>', { n => $n }) }
    }
    @@host { $trusted[certname]: ip => '192.0.2.1', tag => \"rack${fqdn_rand(50)}\" }
    notify { \"run ${facts[serial]} of ${trusted[certname]}\": }";

fn megabytes(server: &Server, field: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    let (_, rest) = status.split_once(field).unwrap();
    let kilobytes: usize = rest.split_whitespace().next().unwrap().parse().unwrap();
    kilobytes / 1024
}

/// The CPU time of the server's threads that are alive.
fn processor_time(server: &Server) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{}/task", server.process.id()))
        .unwrap()
        .flatten();
    let times =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")).ok());
    let nanoseconds = times.map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap());
    Duration::from_nanos(nanoseconds.sum())
}

/// Asks what an agent asks in one run. Gives whether each answer was the right one.
fn run(node: &Client, serial: usize) -> bool {
    let facts: String = (0..200)
        .map(|number| format!(r#", "fact{number}": "{}""#, "x".repeat(40)))
        .collect();
    let form = node.catalog_form(&format!(
        r#"{{"serial": {serial}, "networking": {{"fqdn": "{}"}}{facts}}}"#,
        node.name
    ));
    let Ok(mut connection) = node.connect() else {
        return false;
    };
    let mut ask = |line: &str, body: &str, expected: &str| {
        let answer = connection.ask(line, body);
        answer.status == 200 && answer.body.contains(expected)
    };
    let name = &node.name;
    ask(&format!("GET node/{name}"), "", name)
        && ask("GET file_metadatas/plugins?recurse=true", "", "facter/a.rb")
        && ask(
            &format!("POST catalog/{name}"),
            &form,
            &format!("run {serial} of {name}\""),
        )
        && ask("GET file_content/modules/m/a", "", "content")
        && ask(&format!("PUT report/{name}"), &node.report_body(), "")
}

/// All agents run at the same moment, `rounds` times. Gives the peak megabytes after each round.
fn load(agents: usize, rounds: usize) -> Vec<usize> {
    let files = [
        (SITE, CODE),
        ("modules/m/files/a", "content"),
        ("modules/m/lib/facter/a.rb", ""),
    ];
    let server = Server::start(
        "storeconfigs = true\nenvironment_timeout = unlimited",
        &files,
    );
    let nodes: Vec<_> = (0..agents)
        .map(|number| server.node(&format!("agent{number}")))
        .collect();
    let round = |serial| {
        let start = Instant::now();
        let failures = std::thread::scope(|scope| {
            let threads: Vec<_> = nodes
                .iter()
                .map(|node| scope.spawn(move || run(node, serial)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .filter(|is_right| !is_right)
                .count()
        });
        let now = megabytes(&server, "VmRSS:");
        let peak = megabytes(&server, "VmHWM:");
        println!(
            "round {serial}: {agents} runs in {:.1?}, {failures} failed, \
             {now} MB resident, {peak} MB at most",
            start.elapsed()
        );
        assert_eq!(failures, 0, "{}", server.sandbox.read("log"));
        peak
    };
    let peaks = (1..=rounds).map(round).collect();
    server
        .sandbox
        .run_line("query resources[count()]{exported=true}")
        .says(0, &[&format!("\"count\": {agents}\n")]);
    peaks
}

#[test]
fn agents_side_by_side_each_get_their_own_catalog() {
    assert_eq!(load(12, 2).len(), 2);
}

#[test]
#[ignore = "a benchmark: see docs/performance.md"]
fn a_thousand_agents() {
    let peaks = load(1000, 10);
    assert!(
        peaks[9] * 100 <= peaks[2] * 115,
        "the memory grows: {peaks:?}"
    );
}

#[test]
#[ignore = "a benchmark: see docs/performance.md"]
fn ten_thousand_exporters() {
    let site = "
        node collector { Host <<| tag == all |>> -> notify { done: } }
        node default {
          Integer[1, 50].each |$n| { notify { \"own $n\": } }
          @@host { $trusted[certname]: ip => '192.0.2.1', tag => all }
        }";
    let rules = one_rule(r#"allow: "*""#, r#"path: "/", type: path"#);
    let server = Server::start(
        "storeconfigs = true\nenvironment_timeout = unlimited",
        &[(SITE, site), ("etc/auth.conf", &rules)],
    );
    let mut connection = server.administrator().connect().unwrap();
    let mut exporters = 0;
    // Gives the CPU time, and how many hosts the catalog has.
    let mut compile = |name: &str| {
        let rest = r#""environment": "production", "facts": {"values": {}},
            "persistence": {"facts": true, "catalog": true}"#;
        let before = processor_time(&server);
        let answer = connection.ask(
            "POST /puppet/v4/catalog",
            &format!(r#"{{"certname": "{name}", {rest}}}"#),
        );
        answer.says(200, "");
        (
            processor_time(&server) - before,
            answer.body.matches(r#""type":"Host""#).count(),
        )
    };
    for count in [100, 1000, 10_000] {
        let export = (exporters..count)
            .map(|number| compile(&format!("node{number}")).0)
            .sum::<Duration>()
            / (count - exporters) as u32;
        let (collection, collected) = (0..5).map(|_| compile("collector")).min().unwrap();
        println!(
            "{count} nodes: {export:.1?} of CPU to export, {collection:.1?} to collect, \
             {} MB at most",
            megabytes(&server, "VmHWM:")
        );
        assert_eq!(collected, count);
        exporters = count;
    }
}
