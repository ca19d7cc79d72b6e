//! Runs shell scripts on a target: here, over SSH or in a container, as the login user or another.
//!
//! Every action becomes one [`Script`], perhaps with an `archive` of files as its input. A
//! [`Connection`] starts a shell that reads both from its standard input, through `ssh` and `sudo`
//! where needed. The shell prints a marker at each stage, which tells a failed connection from a
//! failed `sudo`, and both from a script that failed.

pub(crate) mod archive;
mod container;
pub(crate) mod download;
mod lines;
pub(crate) mod options;
mod script;
mod ssh;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use bunraku_base::{Map, Str};
use bunraku_system::{
    Child, Command, Environment, ExecutionError, Isolation, Stdio, Streams, accounts,
};
use bunraku_value::{Hash, Value};
use parking_lot::Mutex;

pub(crate) use lines::Listener;
pub use lines::Stream;
pub(crate) use script::{Script, quote};

use crate::failure::INTERRUPTED;
use crate::{Failure, Fallible, Project};

const CONNECT_ERROR: &str = "puppetlabs.tasks/connect-error";

const ESCALATE_ERROR: &str = "puppetlabs.tasks/escalate-error";
/// What `sudo` says under `requiretty`.
const NO_TERMINAL: &str = "must have a tty";

const SHELL: &str = "/bin/sh";

/// As the user to run as, it stands for the login user, whatever the target's `run-as` says.
pub(crate) const LOGIN_USER: Str = Str::new();
/// A download comes as output, so this is the largest one too.
pub(crate) const OUTPUT_LIMIT: usize = 1 << 30;

/// What a script printed, and how it ended.
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Both, in the order in which they came.
    pub merged: Vec<u8>,
    /// As a shell gives it.
    pub status: i32,
}

/// What can end a script, and who is told its output while it runs.
#[derive(Clone, Copy)]
pub(crate) struct Supervision<'a> {
    /// The script is ended when this is set.
    pub stop: &'a AtomicBool,
    pub listener: Option<Listener<'a>>,
}

impl<'a> Supervision<'a> {
    pub fn silent(stop: &'a AtomicBool) -> Self {
        Self {
            stop,
            listener: None,
        }
    }
}

/// What starts a shell on the target.
enum Transport {
    Local,
    Ssh(ssh::Ssh),
    Container(container::Container),
}

/// How one target is reached, with one set of options.
pub(crate) struct Connection {
    pub options: Hash,
    transport: Transport,
    /// All scripts go over one SSH connection, which must be closed.
    is_shared: bool,
    /// `sudo` there has `requiretty`.
    sudo_needs_terminal: AtomicBool,
    /// Where Bunraku's binary is on the target, for each user that has needed it.
    pub binaries: Mutex<Map<Option<Str>, String>>,
}

impl Connection {
    /// `stem` starts the names of its files, in a private folder. A relative path among the options
    /// starts at the `project`.
    pub fn new(options: Hash, stem: &Path, project: &Project, is_shared: bool) -> Fallible<Self> {
        let name = options.get_str("transport").and_then(Value::as_str);
        let transport = match name.unwrap_or_default() {
            "local" => Ok(Transport::Local),
            "ssh" => ssh::Ssh::new(&options, stem, project, is_shared).map(Transport::Ssh),
            engine @ ("docker" | "podman" | "lxd") => {
                container::Container::new(engine, &options).map(Transport::Container)
            }
            other => {
                let message = format!(
                    "the transport '{other}' is not supported: only ssh, local, docker, podman, \
                     lxd and remote are"
                );
                return Err(Failure::new("bolt/unknown-transport", message));
            }
        };
        Ok(Self {
            transport: transport.map_err(|error| Failure::of(CONNECT_ERROR, error))?,
            options,
            is_shared,
            sudo_needs_terminal: AtomicBool::new(false),
            binaries: Mutex::default(),
        })
    }

    pub fn is_local(&self) -> bool {
        matches!(self.transport, Transport::Local)
    }

    pub fn is_ssh(&self) -> bool {
        matches!(self.transport, Transport::Ssh(_))
    }

    /// Nothing if the option is not set.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.options.get_str(name)?.as_bool()
    }

    /// Whether the user's programs are to run on a terminal.
    pub fn has_tty(&self) -> bool {
        !self.is_local() && self.switch("tty") == Some(true)
    }

    pub fn option(&self, name: &str) -> Option<Str> {
        options::text(&self.options, name).map(Str::from)
    }

    /// The user to become: `wanted`, or the target's `run-as`, unless that is the login user.
    pub fn user(&self, wanted: Option<&Str>) -> Option<Str> {
        let is_login = |user: &Str| match self.transport {
            Transport::Local => {
                accounts::user_name(accounts::effective_user()).as_deref() == Some(user)
            }
            Transport::Ssh(_) => self.option("user").as_ref() == Some(user),
            Transport::Container(_) => false,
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
        supervision: Supervision<'_>,
    ) -> Fallible<Output> {
        let line = script.line()?;
        let Some(user) = self.user(run_as) else {
            return self.start(
                &runner(),
                [line.as_bytes(), input].concat(),
                None,
                supervision,
            );
        };
        let outcome = self.run_as(&user, &line, input, supervision);
        // The script has not started then, so it is safe to try again.
        if let Err(failure) = &outcome
            && failure.kind == ESCALATE_ERROR
            && failure.diagnostic.message().contains(NO_TERMINAL)
        {
            self.sudo_needs_terminal.store(true, Ordering::Relaxed);
            return self.run_as(&user, &line, input, supervision);
        }
        outcome
    }

    fn run_as(
        &self,
        user: &str,
        line: &str,
        input: &[u8],
        supervision: Supervision<'_>,
    ) -> Fallible<Output> {
        let (wrapper, password) = self.escalation(user, supervision.stop)?;
        let mut command = self.with_terminal_for_sudo(format!("{wrapper} {}", runner()));
        // A container often runs as root, and has no sudo.
        if matches!(self.transport, Transport::Container(_)) && password.is_none() {
            let choice = format!(
                r#"[ "$(id -un)" != {} ] || exec {}; exec {command}"#,
                quote(user),
                runner()
            );
            command = format!("sh -c {}", quote(&choice));
        }
        let password = password.map_or(String::new(), |password| format!("{password}\n"));
        // As in Bolt, the other user starts at their own home, except on this machine.
        let start = if self.is_local() {
            ""
        } else {
            "cd 2>/dev/null; "
        };
        let input = [
            password.as_bytes(),
            start.as_bytes(),
            line.as_bytes(),
            input,
        ]
        .concat();
        self.start(&command, input, Some(user), supervision)
    }

    fn with_terminal_for_sudo(&self, command: String) -> String {
        if self.has_tty() || self.sudo_needs_terminal.load(Ordering::Relaxed) {
            script::with_controlling_terminal(&command)
        } else {
            command
        }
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
        let probe = self.with_terminal_for_sudo(format!("{} true", sudo("-k -n")));
        let probe = Script::default().followed_by(probe);
        let probe = self.run(&probe, &[], Some(&LOGIN_USER), Supervision::silent(stop))?;
        Ok(if probe.status == 0 {
            (sudo("-n"), None)
        } else {
            (sudo("-k -S -p ''"), Some(password))
        })
    }

    /// Runs a command line in a process group of its own, so that all of it can be ended.
    fn execute(
        &self,
        line: &str,
        input: Vec<u8>,
        supervision: Supervision<'_>,
    ) -> Fallible<Output> {
        let (command, program) = match &self.transport {
            Transport::Local => (Command::of([SHELL, "-c"]), SHELL),
            Transport::Ssh(ssh) => (ssh.command(&[]), ssh.program()),
            Transport::Container(container) => (container.command(), container.program()),
        };
        let isolation = match &self.transport {
            Transport::Ssh(ssh) => ssh.isolation(),
            _ => Isolation::ProcessGroup,
        };
        let mut lines = supervision.listener.map(lines::Lines::new);
        let outcome = command
            .arg(line)
            .input(input)
            .environment(Environment::Inherited)
            .isolation(isolation)
            .streams(Streams::SeparateAndInterleaved)
            .output_limit(OUTPUT_LIMIT)
            .execute_watched(&mut |output| {
                if let Some(lines) = &mut lines {
                    lines.follow(&output.stdout, &output.stderr, false);
                }
                supervision.stop.load(Ordering::Relaxed)
            });
        if let (Some(lines), Ok(output)) = (&mut lines, &outcome) {
            lines.follow(&output.stdout, &output.stderr, true);
        }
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
        supervision: Supervision<'_>,
    ) -> Fallible<Output> {
        let line = format!("printf {}; exec {line}", script::CONNECTED);
        let mut output = self.execute(&line, input, supervision)?;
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
            return Err(Failure::new(ESCALATE_ERROR, message).with_code("SUDO_DENIED"));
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
        let Transport::Ssh(ssh) = &self.transport else {
            return None;
        };
        if !self.is_shared {
            return None;
        }
        ssh.command(&["-O", "exit"])
            .environment(Environment::Inherited)
            .isolation(Isolation::None)
            .spawn(Stdio::null(), Stdio::null(), Stdio::null())
            .ok()
    }
}

fn runner() -> String {
    format!("sh -c {}", quote(script::RUNNER))
}

fn find(bytes: &[u8], marker: &[u8]) -> Option<usize> {
    bytes
        .windows(marker.len())
        .position(|window| window == marker)
}
