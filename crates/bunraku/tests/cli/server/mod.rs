//! The server as a process on loopback.

mod backups;
mod catalogs;
mod client;
mod console;
mod faults;
mod files;
mod freshness;
mod health;
mod load;
mod plans;
mod safety;
mod stores;
mod takeover;

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use bunraku_pki::{
    Certificate, Identity, KeyKind, PrivateKey, Request, RequestDetails, Revocation, Trust,
};
use rustix::process::{Pid, Signal, kill_process};

use self::client::Client;
use crate::sandbox::Sandbox;

const SITE: &str = "environments/production/manifests/site.pp";
const CONF: &str = "certname = localhost\nkey_type = ec\ncadir = ROOT/ca\n\
    bindaddress = 127.0.0.1\nlisten_port = 0\nconsole_port = 0\nautosign = true\n";

struct Server {
    sandbox: Sandbox,
    process: Child,
    port: u16,
}

#[track_caller]
fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Gives the server's process, and the port that it chose.
fn launch(sandbox: &Sandbox) -> (Child, u16) {
    launch_with(sandbox, &[])
}

fn launch_with(sandbox: &Sandbox, variables: &[(&str, &str)]) -> (Child, u16) {
    let usual = sandbox.command(&["server"]);
    // The load test is worth most on a release build.
    let program = std::env::var_os("BUNRAKU_TEST_SERVER").unwrap_or(usual.get_program().into());
    let log = std::fs::File::create(sandbox.path("log")).unwrap();
    let mut process = Command::new(program)
        .args(usual.get_args())
        .current_dir(sandbox.path(""))
        .env("no_proxy", "*")
        .env("BUNRAKU_NO_CLOUD_FACTS", "1")
        .envs(variables.iter().copied())
        .stderr(log)
        .spawn()
        .unwrap();
    let port = wait_for("the server", || {
        let has_ended = process.try_wait().unwrap().is_some();
        let log = sandbox.read("log");
        assert!(!has_ended, "{log}");
        let (_, rest) = log.split_once("on 127.0.0.1:")?;
        let (port, _) = rest.split_once('\n')?;
        port.parse().ok()
    });
    (process, port)
}

/// An `auth.conf` of one rule. `who` and `path` are HOCON.
fn one_rule(who: &str, path: &str) -> String {
    format!(
        "authorization.rules: [{{ name: a, sort-order: 1, {who}, match-request: {{ {path} }} }}]"
    )
}

impl Server {
    fn start(settings: &str, files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new(files);
        sandbox.write("etc/puppet.conf", &format!("{CONF}[server]\n{settings}\n"));
        let (process, port) = launch(&sandbox);
        Self {
            sandbox,
            process,
            port,
        }
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    fn restart(&mut self) {
        self.process.wait().unwrap();
        (self.process, self.port) = launch(&self.sandbox);
    }

    fn wait_for_log(&self, part: &str) {
        wait_until(part, || self.sandbox.read("log").contains(part));
    }

    fn client(&self, identity: Option<&Identity>) -> Client {
        let authorities =
            Certificate::all_from_pem(&self.sandbox.read("ssl/certs/ca.pem")).unwrap();
        let trust = Trust {
            authorities,
            lists: Vec::new(),
            revocation: Revocation::Off,
        };
        Client::new(self.port, &trust, identity)
    }

    /// With the server's own certificate.
    fn administrator(&self) -> Client {
        let certificate = self.sandbox.read("ssl/certs/localhost.pem");
        let key = self.sandbox.read("ssl/private_keys/localhost.pem");
        self.client(Some(&Identity {
            certificate: Certificate::from_pem(&certificate).unwrap(),
            key: PrivateKey::from_pem(&key).unwrap(),
        }))
    }

    fn node(&self, name: &str) -> Client {
        self.client(Some(&enrol(&self.client(None), name).unwrap()))
    }
}

/// Gives nothing if the server does not answer, or does not sign.
fn enrol(stranger: &Client, name: &str) -> Option<Identity> {
    let pem = PrivateKey::generate(KeyKind::Elliptic {
        curve: "prime256v1",
    })
    .unwrap();
    let key = PrivateKey::from_pem(&pem).unwrap();
    let details = RequestDetails {
        name: name.into(),
        ..RequestDetails::default()
    };
    let request = Request::new(&details, &key).unwrap().to_pem();
    let mut connection = stranger.connect().ok()?;
    connection.ask(
        &format!("PUT /puppet-ca/v1/certificate_request/{name}"),
        &request,
    );
    let answer = connection.ask(&format!("GET /puppet-ca/v1/certificate/{name}"), "");
    let certificate = Certificate::from_pem(&answer.body).ok()?;
    Some(Identity { certificate, key })
}

impl Drop for Server {
    fn drop(&mut self) {
        // The test may have ended it already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
