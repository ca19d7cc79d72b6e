//! Runs shell scripts on a target, here or over SSH, as the login user or another.

pub(crate) mod archive;
mod process;
mod script;
mod ssh;

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Map, Str};
use bunraku_value::{Hash, Value};

pub(crate) use process::Output;
pub(crate) use script::{Script, quote};

use crate::failure::INTERRUPTED;
use crate::{Failure, Fallible};

const CONNECT_ERROR: &str = "puppetlabs.tasks/connect-error";

pub(crate) struct Connection {
    pub options: Hash,
    /// Absent for the local transport.
    ssh: Option<ssh::Ssh>,
    is_shared: bool,
    /// Where Bunraku's binary is on the target, for each user that has needed it.
    pub binaries: Mutex<Map<Option<Str>, String>>,
}

impl Connection {
    pub fn new(options: Hash, stem: &Path, is_shared: bool) -> Fallible<Self> {
        let ssh = match options.get_str("transport").and_then(Value::as_str) {
            Some("local") => None,
            Some("ssh") => Some(
                ssh::Ssh::new(&options, stem, is_shared)
                    .map_err(|error| Failure::of(CONNECT_ERROR, error))?,
            ),
            other => {
                let message = format!(
                    "the transport '{}' is not supported: only ssh and local are",
                    other.unwrap_or_default()
                );
                return Err(Failure::new("bolt/unknown-transport", message));
            }
        };
        Ok(Self {
            options,
            ssh,
            is_shared,
            binaries: Mutex::default(),
        })
    }

    pub fn is_local(&self) -> bool {
        self.ssh.is_none()
    }

    pub fn option(&self, name: &str) -> Option<Str> {
        self.options
            .get_str(name)
            .filter(|value| !value.is_undef())
            .map(|value| value.unwrapped().to_string().into())
    }

    /// The user to become: `wanted`, or the target's `run-as`, unless that is the login user.
    pub fn user(&self, wanted: Option<&Str>) -> Option<Str> {
        let is_login = |user: &Str| match self.is_local() {
            true => user == "root" && rustix::process::geteuid().is_root(),
            false => self.option("user").as_ref() == Some(user),
        };
        wanted
            .cloned()
            .or_else(|| self.option("run-as"))
            .filter(|user| !user.is_empty() && !is_login(user))
    }

    /// Runs `script` with `input` after it. Fails only if the script could not start.
    pub fn run(
        &self,
        script: &Script,
        input: &[u8],
        run_as: Option<&Str>,
        stop: &AtomicBool,
    ) -> Fallible<Output> {
        let runner = format!("sh -c {}", quote(script::RUNNER));
        let line = script.line()?;
        let Some(user) = self.user(run_as) else {
            return self.start(&runner, [line.as_bytes(), input].concat(), None, stop);
        };
        let (wrapper, password) = self.escalation(&user, stop)?;
        let password = password
            .map(|password| format!("{password}\n"))
            .unwrap_or_default();
        self.start(
            &format!("{wrapper} {runner}"),
            [password.as_bytes(), line.as_bytes(), input].concat(),
            Some(&user),
            stop,
        )
    }

    /// The words that make a command run as `user`, and the password that they will read first.
    fn escalation(&self, user: &str, stop: &AtomicBool) -> Fallible<(String, Option<Str>)> {
        if let Some(words) = self.options.get_str("run-as-command") {
            let words: Vec<_> = words
                .flattened()
                .iter()
                .map(|word| quote(&word.to_string()))
                .collect();
            return Ok((format!("{} {}", words.join(" "), quote(user)), None));
        }
        let sudo = |flags| {
            format!(
                "{} {flags} -H -u {} --",
                quote(
                    &self
                        .option("sudo-executable")
                        .unwrap_or_else(|| "sudo".into())
                ),
                quote(user)
            )
        };
        let Some(password) = self
            .option("sudo-password")
            .or_else(|| self.option("password"))
        else {
            return Ok((sudo("-n"), None));
        };
        // A password that sudo does not ask for would reach the script.
        let probe = self.run(
            &Script::default().then(format!("{} true", sudo("-k -n"))),
            &[],
            Some(&Str::new()),
            stop,
        )?;
        Ok(if probe.status == 0 {
            (sudo("-n"), None)
        } else {
            (sudo("-k -S -p ''"), Some(password))
        })
    }

    fn start(
        &self,
        line: &str,
        input: Vec<u8>,
        user: Option<&str>,
        stop: &AtomicBool,
    ) -> Fallible<Output> {
        let line = format!("printf {}; exec {line}", script::CONNECTED);
        let mut command = self
            .ssh
            .as_ref()
            .map_or_else(|| Command::new("/bin/sh"), |ssh| ssh.command(&[]));
        command.args(self.is_local().then_some("-c")).arg(line);
        let mut output =
            process::run(&mut command, input, stop).map_err(|cause| match cause.kind() {
                std::io::ErrorKind::Interrupted => Failure::new(INTERRUPTED, "interrupted"),
                _ => Failure::new(
                    CONNECT_ERROR,
                    format!("cannot run {}: {cause}", command.get_program().display()),
                ),
            })?;
        let cause = || String::from_utf8_lossy(&output.stderr).trim().to_owned();
        if find(&output.stdout, script::CONNECTED.as_bytes()).is_none() {
            let host = self.option("host").unwrap_or_default();
            return Err(Failure::new(
                CONNECT_ERROR,
                format!("cannot connect to {host}: {}", cause()),
            )
            .with_code("CONNECT_ERROR"));
        }
        if find(&output.stdout, script::RUNS).is_none() {
            let message = format!(
                "cannot run a shell as {}: {}",
                user.unwrap_or("the login user"),
                cause()
            );
            return Err(
                Failure::new("puppetlabs.tasks/escalate-error", message).with_code("SUDO_DENIED")
            );
        }
        for stream in [&mut output.stdout, &mut output.merged] {
            stream.drain(..find(stream, script::RUNS).map_or(0, |at| at + script::RUNS.len()));
        }
        Ok(output)
    }

    /// Starts to end a shared connection.
    pub fn close(&self) -> Option<std::process::Child> {
        let mut command = self
            .ssh
            .as_ref()
            .filter(|_| self.is_shared)?
            .command(&["-O", "exit"]);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok()
    }
}

fn find(bytes: &[u8], marker: &[u8]) -> Option<usize> {
    bytes
        .windows(marker.len())
        .position(|window| window == marker)
}
