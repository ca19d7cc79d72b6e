//! The server as a process on loopback.

mod catalogs;
mod client;
mod faults;
mod files;
mod load;
mod safety;
mod stores;

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use bunraku_pki::{
    Certificate, Identity, KeyKind, PrivateKey, Request, RequestDetails, Revocation, Trust,
};
use rustix::process::{Pid, Signal, kill_process};

use self::client::Client;
use crate::sandbox::Sandbox;

const SITE: &str = "environments/production/manifests/site.pp";
const CONF: &str = "certname = localhost\nkey_type = ec\ncadir = ROOT/ca\nbindaddress = 127.0.0.1\nlisten_port = 0\nautosign = true\n";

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

fn launch(sandbox: &Sandbox) -> (Child, u16) {
    let usual = sandbox.command(&["server"]);
    // The load test is worth most on a release build.
    let mut command =
        Command::new(std::env::var_os("BUNRAKU_TEST_SERVER").unwrap_or(usual.get_program().into()));
    command
        .args(usual.get_args())
        .current_dir(sandbox.path(""))
        .env("no_proxy", "*");
    let mut process = command
        .stderr(std::fs::File::create(sandbox.path("log")).unwrap())
        .spawn()
        .unwrap();
    let port = wait_for("the server", || {
        assert!(
            process.try_wait().unwrap().is_none(),
            "{}",
            sandbox.read("log")
        );
        sandbox
            .read("log")
            .split_once("on 127.0.0.1:")?
            .1
            .split_once('\n')?
            .0
            .parse()
            .ok()
    });
    (process, port)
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
        wait_for(part, || {
            self.sandbox.read("log").contains(part).then_some(())
        });
    }

    fn client(&self, identity: Option<&Identity>) -> Client {
        let authorities =
            Certificate::all_from_pem(&self.sandbox.read("ssl/certs/ca.pem")).unwrap();
        Client::new(
            self.port,
            &Trust {
                authorities,
                lists: Vec::new(),
                revocation: Revocation::Off,
            },
            identity,
        )
    }

    /// With the server's own certificate.
    fn administrator(&self) -> Client {
        let key =
            PrivateKey::from_pem(&self.sandbox.read("ssl/private_keys/localhost.pem")).unwrap();
        self.client(Some(&Identity {
            certificate: Certificate::from_pem(&self.sandbox.read("ssl/certs/localhost.pem"))
                .unwrap(),
            key,
        }))
    }

    fn node(&self, name: &str) -> Client {
        self.client(Some(&enrol(&self.client(None), name).unwrap()))
    }
}

fn enrol(stranger: &Client, name: &str) -> Option<Identity> {
    let key = PrivateKey::from_pem(
        &PrivateKey::generate(KeyKind::Elliptic {
            curve: "prime256v1",
        })
        .unwrap(),
    )
    .unwrap();
    let request = Request::new(
        &RequestDetails {
            name: name.into(),
            ..RequestDetails::default()
        },
        &key,
    )
    .unwrap();
    let mut connection = stranger.connect().ok()?;
    connection.ask(
        &format!("PUT /puppet-ca/v1/certificate_request/{name}"),
        &request.to_pem(),
    );
    Some(Identity {
        certificate: Certificate::from_pem(
            &connection
                .ask(&format!("GET /puppet-ca/v1/certificate/{name}"), "")
                .body,
        )
        .ok()?,
        key,
    })
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
