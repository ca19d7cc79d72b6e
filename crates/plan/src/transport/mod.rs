//! Runs shell scripts on a target, here or over SSH, as the login user or another.
//!
//! Every action becomes one [`Script`], perhaps with an `archive` of files as its input. A
//! [`Connection`] starts a shell that reads both from its standard input, through `ssh` and `sudo`
//! where needed. The shell prints a marker at each stage, which tells a failed connection from a
//! failed `sudo`, and both from a script that failed.

pub(crate) mod archive;

mod script;
mod ssh;

use std::path::Path;

use std::sync::atomic::AtomicBool;

use bunraku_base::{Map, Str};
use bunraku_system::{
    Child, Command, Environment, ExecutionError, Isolation, Stdio, Streams, accounts,
};
use bunraku_value::{Hash, Value};
use parking_lot::Mutex;

pub(crate) use script::{Script, quote};

use crate::failure::INTERRUPTED;
use crate::{Failure, Fallible};

const CONNECT_ERROR: &str = "puppetlabs.tasks/connect-error";

const SHELL: &str = "/bin/sh";

/// As the user to run as, it stands for the login user, whatever the target's `run-as` says.
pub(crate) const LOGIN_USER: Str = Str::new();
/// A download comes as output, so this is the largest one too.
const OUTPUT_LIMIT: usize = 1 << 30;

/// What a script printed, and how it ended.
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Both, in the order in which they came.
    pub merged: Vec<u8>,
    /// As a shell gives it.
    pub status: i32,
}

/// The way to one target, with one set of options.
pub(crate) struct Connection {
    pub options: Hash,
    /// Absent for the local transport.
    ssh: Option<ssh::Ssh>,
    /// All scripts go over one SSH connection, which must be closed.
    is_shared: bool,
    /// Where Bunraku's binary is on the target, for each user that has needed it.
    pub binaries: Mutex<Map<Option<Str>, String>>,
}

impl Connection {
    /// `stem` starts the names of its files, in a private folder.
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
        let is_login = |user: &Str| {
            if self.is_local() {
                user == "root" && accounts::is_root()
            } else {
                self.option("user").as_ref() == Some(user)
            }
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
        let password = password.map_or(String::new(), |password| format!("{password}\n"));
        let input = [password.as_bytes(), line.as_bytes(), input].concat();
        self.start(&format!("{wrapper} {runner}"), input, Some(&user), stop)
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
        let program = self
            .option("sudo-executable")
            .unwrap_or_else(|| "sudo".into());
        let sudo = |flags| format!("{} {flags} -H -u {} --", quote(&program), quote(user));
        let Some(password) = self
            .option("sudo-password")
            .or_else(|| self.option("password"))
        else {
            return Ok((sudo("-n"), None));
        };
        // A password that sudo does not ask for would reach the script.
        let probe = Script::default().followed_by(format!("{} true", sudo("-k -n")));
        let probe = self.run(&probe, &[], Some(&LOGIN_USER), stop)?;
        Ok(if probe.status == 0 {
            (sudo("-n"), None)
        } else {
            (sudo("-k -S -p ''"), Some(password))
        })
    }

    /// Runs a command line in a process group of its own, which is ended when `stop` is set.
    fn execute(&self, line: &str, input: Vec<u8>, stop: &AtomicBool) -> Fallible<Output> {
        let (command, program) = match &self.ssh {
            Some(ssh) => (ssh.command(&[]), ssh.program()),
            None => (Command::of([SHELL, "-c"]), SHELL),
        };
        let outcome = command
            .arg(line)
            .input(input)
            .environment(Environment::Inherited)
            .isolation(Isolation::ProcessGroup)
            .streams(Streams::SeparateAndInterleaved)
            .output_limit(OUTPUT_LIMIT)
            .execute_until(&|| stop.load(std::sync::atomic::Ordering::Relaxed));
        match outcome {
            Ok(output) => Ok(Output {
                status: output.shell_status(),
                stdout: output.stdout,
                stderr: output.stderr,
                merged: output.interleaved,
            }),
            Err(ExecutionError::Interrupted) => Err(Failure::new(INTERRUPTED, "interrupted")),
            Err(cause) => Err(Failure::new(
                CONNECT_ERROR,
                format!("cannot run {program}: {cause}"),
            )),
        }
    }

    /// Runs `line`, which starts the runner as `user`, and takes the markers out of the output.
    fn start(
        &self,
        line: &str,
        input: Vec<u8>,
        user: Option<&str>,
        stop: &AtomicBool,
    ) -> Fallible<Output> {
        let line = format!("printf {}; exec {line}", script::CONNECTED);
        let mut output = self.execute(&line, input, stop)?;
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
            if let Some(at) = find(stream, script::RUNS) {
                stream.drain(..at + script::RUNS.len());
            }
        }
        Ok(output)
    }

    /// Starts to end a shared connection.
    pub fn close(&self) -> Option<Child> {
        if !self.is_shared {
            return None;
        }
        let ssh = self.ssh.as_ref()?;
        ssh.command(&["-O", "exit"])
            .environment(Environment::Inherited)
            .isolation(Isolation::None)
            .spawn(Stdio::null(), Stdio::null(), Stdio::null())
            .ok()
    }
}

fn find(bytes: &[u8], marker: &[u8]) -> Option<usize> {
    bytes
        .windows(marker.len())
        .position(|window| window == marker)
}
