//! The server under overload, endless compiles, stops and kills.

use std::collections::BTreeSet;
use std::time::Duration;

use bunraku_pki::Certificate;
use rustix::process::Signal;

use super::{SITE, Server, enrol, wait_until};

/// Says that it has begun, then waits until the test lets it go.
const GATE: (&str, &str) = (
    "gate",
    "#!/bin/sh\ntouch ROOT/begun\nwhile [ ! -e ROOT/go ] && [ -e ROOT/gate ]; do sleep 0.02; done",
);

fn wait_at_gate(server: &Server) {
    wait_until("the compile", || server.sandbox.path("begun").exists());
}

#[test]
fn an_endless_compile_harms_no_other() {
    let site = "
        node endless { Integer[1, 100000].each |$a| { Integer[1, 100000].each |$b| { } } }
        node template { inline_template('<% a = Array.new(0); 3000.times { |i| a << i }; \
          a.each { a.each { a.each { 1 } } } %>') }
        node default { notify { fine: } }";
    let server = Server::start(
        "compile_timeout = 3\nplugin_timeout = 2\nmax_compiles = 4",
        &[(SITE, site)],
    );
    let [endless, template, other] = ["endless", "template", "other"].map(|name| server.node(name));
    std::thread::scope(|scope| {
        for node in [&endless, &endless, &endless, &endless, &template] {
            scope.spawn(|| node.catalog("{}").says(500, "past the limit of"));
        }
        assert_eq!(other.catalog("{}").notes(), ["fine"]);
    });
}

#[test]
fn a_greedy_compile_is_ended() {
    let site = "$a = Integer[1, 20].reduce('x') |$text, $n| { \"$text$text\" } \
        Integer[1, 5000].map |$n| { \"$n$a\" }";
    let server = Server::start("compile_memory_limit = 20", &[(SITE, site)]);
    server
        .node("web")
        .catalog("{}")
        .says(500, "more memory than the limit of 20 MB");
}

#[test]
fn overload_is_told_to_come_back() {
    let server = Server::start(
        "max_compiles = 1\nmax_queued_requests = 1",
        &[(SITE, "generate('ROOT/gate')"), GATE],
    );
    let [first, second, third] = ["a", "b", "c"].map(|name| server.node(name));
    std::thread::scope(|scope| {
        scope.spawn(|| first.catalog("{}").says(200, ""));
        wait_at_gate(&server);
        scope.spawn(|| second.catalog("{}").says(200, ""));
        wait_until("the queue", || {
            let metrics = server.administrator().get("/metrics");
            metrics.body.contains("lane=\"compile\"} 1")
        });
        let refused = third.catalog("{}");
        server.sandbox.write("go", "");
        assert_eq!(refused.status, 503, "{refused:?}");
        assert!(refused.head.contains("retry-after: "), "{refused:?}");
    });
    third.catalog("{}").says(200, "");
}

#[test]
fn connections_past_the_limit_are_told_to_come_back() {
    let server = Server::start("max_connections = 1", &[]);
    let stranger = server.client(None);
    let line = "GET /status/v1/simple";
    let mut held = stranger.connect().unwrap();
    held.ask(line, "").says(200, "running");
    stranger.ask(line, "").says(503, "connections");
}

#[test]
fn a_stop_waits_for_the_requests_under_way() {
    let mut server = Server::start(
        "",
        &[(SITE, "generate('ROOT/gate') notify { whole: }"), GATE],
    );
    let node = server.node("web");
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(node.catalog("{}").notes(), ["whole"]));
        wait_at_gate(&server);
        server.signal(Signal::TERM);
        server.wait_for_log("Stopping");
        server.sandbox.write("go", "");
    });
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn a_kill_loses_nothing_that_was_acknowledged() {
    let mut server = Server::start(
        "storeconfigs = true",
        &[(SITE, "@@notify { $trusted[certname]: }")],
    );
    let mut issued = Vec::new();
    let mut exporters = Vec::new();
    for round in 0..6 {
        let (progress, has_progress) = std::sync::mpsc::channel();
        // Enrols nodes and compiles for them until the server is gone.
        let work = |thread| {
            let mut certificates = Vec::new();
            let mut names = Vec::new();
            while let Some(identity) = enrol(
                &server.client(None),
                &format!("n{round}-{thread}-{}", certificates.len()),
            ) {
                let node = server.client(Some(&identity));
                if node.catalog("{}").status == 200 {
                    names.push(node.name);
                }
                certificates.push(identity.certificate);
                progress.send(()).unwrap();
            }
            (certificates, names)
        };
        let done = std::thread::scope(|scope| {
            let threads = [0, 1, 2].map(|thread| scope.spawn(move || work(thread)));
            has_progress.recv().unwrap();
            std::thread::sleep(Duration::from_millis(7 * round));
            server.signal(Signal::KILL);
            threads.map(|thread| thread.join().unwrap())
        });
        for (certificates, names) in done {
            issued.extend(certificates);
            exporters.extend(names);
        }
        server.restart();
    }
    let stranger = server.client(None);
    let inventory = server.sandbox.read("ca/inventory.txt");
    for Certificate { name, der, .. } in &issued {
        let answer = stranger.get(&format!("/puppet-ca/v1/certificate/{name}"));
        assert_eq!(&Certificate::from_pem(&answer.body).unwrap().der, der);
        assert!(inventory.contains(&format!("/CN={name}\n")));
    }
    let serials: BTreeSet<_> = inventory
        .lines()
        .map(|line| line.split(' ').next())
        .collect();
    assert_eq!(serials.len(), inventory.lines().count());
    let stored = server
        .sandbox
        .run_line("query resources[title]{exported=true}")
        .ok();
    assert!(exporters.len() >= 6);
    for name in exporters {
        assert!(stored.contains(&format!("\"{name}\"")), "{name}");
    }
}
