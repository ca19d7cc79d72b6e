//! Programs that hang, and a status that tells the truth.

use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use rustix::process::Signal;

use super::{CONF, SITE, Server, wait_for, wait_until};
use crate::sandbox::Sandbox;

/// It ignores `TERM`, and has one child in its group and one outside.
const HANG: (&str, &str) = (
    "hang",
    "#!/bin/sh\ntrap '' TERM\nsleep 600 & echo $! >>ROOT/pids\nsetsid sleep 600 & echo $! >>ROOT/pids\nwait",
);

fn has_ended(pid: &str) -> bool {
    let status = std::fs::read_to_string(Path::new("/proc").join(pid).join("stat"));
    status.map_or(true, |status| status.contains(") Z "))
}

#[test]
fn a_program_that_hangs_ends_with_its_compile_and_its_children() {
    let function =
        "Puppet::Functions.create_function(:hang) { def hang; system('ROOT/hang'); end }";
    let server = Server::start(
        "compile_timeout = 2\nmax_compiles = 6\nnode_terminus = exec\nexternal_nodes = ROOT/enc",
        &[
            HANG,
            (
                SITE,
                "node program { generate('ROOT/hang') } node ruby { hang() } node default {}",
            ),
            ("modules/m/lib/puppet/functions/hang.rb", function),
            (
                "environments/versioned/environment.conf",
                "config_version = ROOT/hang",
            ),
            (
                "enc",
                "#!/bin/sh\n[ $1 != classifier ] || exec ROOT/hang\n[ $1 != version ] || echo 'environment: versioned'",
            ),
        ],
    );
    std::thread::scope(|scope| {
        for node in ["program", "ruby", "classifier", "version"].map(|name| server.node(name)) {
            scope.spawn(move || node.catalog("{}").says(500, " of 2s"));
        }
    });
    let pids = server.sandbox.read("pids");
    assert_eq!(pids.lines().count(), 8);
    wait_until("their end", || pids.lines().all(has_ended));
    server.node("web").catalog("{}").says(200, "");
}

#[test]
fn a_stop_ends_a_compile_that_nobody_waits_for() {
    let mut server = Server::start("", &[HANG, (SITE, "generate('ROOT/hang')")]);
    let node = server.node("web");
    let mut connection = node.connect().unwrap();
    let socket = &connection.0.get_ref().sock;
    socket
        .set_read_timeout(Some(Duration::from_secs(1)))
        .unwrap();
    connection.ask("POST catalog/web", &node.catalog_form("{}"));
    let pids = wait_for("the program", || {
        let pids = std::fs::read_to_string(server.sandbox.path("pids")).ok()?;
        (pids.lines().count() == 2).then_some(pids)
    });
    drop(connection);
    server.signal(Signal::TERM);
    assert!(server.process.wait().unwrap().success());
    wait_until("their end", || pids.lines().all(has_ended));
    assert!(
        !server
            .sandbox
            .path("var/server_data/store.sqlite3-wal")
            .exists()
    );
}

#[test]
fn the_status_tells_of_compiles_that_are_stuck() {
    let server = Server::start(
        "compile_timeout = 1\nmax_compiles = 1",
        &[(SITE, "file('ROOT/pipe')")],
    );
    let sandbox = &server.sandbox;
    sandbox.finish(sandbox.tool("mkfifo").arg("pipe")).ok();
    let stranger = server.client(None);
    let status = || stranger.get("/status/v1/simple");
    status().says(200, "running");
    server.node("web").catalog("{}").says(500, "limit");
    wait_until("the status", || status().status == 503);
    stranger
        .get("/status/v1/services")
        .says(503, "every compile is stuck");
    stranger.get("/status/v1/simple/ca").says(200, "running");
    server
        .administrator()
        .get("/metrics")
        .says(200, "bunraku_healthy{part=\"compiles\"} 0");
    sandbox.write("pipe", "");
    wait_until("the recovery", || status().status == 200);
}

#[test]
fn a_database_that_is_late_is_waited_for() {
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let conf = format!("{CONF}store_url = postgres://me@127.0.0.1:{port}/a\n");
    let sandbox = Sandbox::new(&[("etc/puppet.conf", &conf)]);
    let log = std::fs::File::create(sandbox.path("log")).unwrap();
    let process = sandbox.command(&["server"]).stderr(log).spawn().unwrap();
    let mut server = Server {
        sandbox,
        process,
        port,
    };
    server.wait_for_log("Waiting: the store 'a' in PostgreSQL");
    TcpListener::bind(("127.0.0.1", port))
        .unwrap()
        .accept()
        .unwrap();
    assert!(server.process.try_wait().unwrap().is_none());
}

#[test]
fn the_metrics_name_the_sites_own_code() {
    let files = [
        (
            SITE,
            "generate('/bin/echo') generate('/bin/echo') template('m/t.erb')",
        ),
        (
            "environments/production/modules/m/templates/t.erb",
            "<%= Process.pid %>",
        ),
    ];
    let server = Server::start("", &files);
    server.node("web").catalog("{}").says(200, "");
    let metrics = server.administrator().get("/metrics");
    for line in [
        "site_code_calls_total{kind=\"program\",name=\"/bin/echo\"} 2\n",
        "site_code_seconds_total{kind=\"template\",name=\"modules/m/templates/t.erb\"} ",
    ] {
        metrics.says(200, line);
    }
}
