//! What can be done on a target.
//!
//! [`Session::run`] makes a [`Job`] for each target. Its methods, in the modules here, each write a
//! shell script, and turn its output into the value of a result.

mod apply;
mod binary;
mod files;
mod programs;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::Str;
use bunraku_compiler::Portable;
use bunraku_value::{Hash, hash};

use crate::transport::{Connection, LOGIN_USER, Output, Script};
use crate::{Failure, Fallible, Outcome, ResultSet, Session, Target, Task};

/// One step of a plan, or what one command asks for.
pub enum Action {
    Command(Str),
    Script {
        path: PathBuf,
        arguments: Vec<Str>,
    },
    /// With the parameters for each target by its name, or for all of them under `undef`.
    Task {
        task: Task,
        parameters: Hash,
    },
    Upload {
        source: PathBuf,
        destination: Str,
    },
    Write {
        content: Vec<u8>,
        destination: Str,
    },
    /// Into a folder of each target's name.
    Download {
        source: Str,
        folder: PathBuf,
    },
    Wait {
        limit: Duration,
        interval: Duration,
    },
    /// Makes sure that Bunraku runs there, and gathers facts.
    Prepare,
    Apply(Portable),
}

#[derive(Clone, Default)]
pub struct ActionOptions {
    pub description: Option<Str>,
    pub run_as: Option<Str>,
    /// For the environment of a command, script or task.
    pub variables: Hash,
    pub noop: bool,
    /// The start and the end of the step go unsaid.
    pub is_quiet: bool,
}

/// An action on one target.
struct Job<'a> {
    session: &'a Arc<Session>,
    target: &'a Arc<Target>,
    connection: Arc<Connection>,
    options: &'a ActionOptions,
}

impl Action {
    /// As a result's `action` has it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Command(_) => "command",
            Self::Script { .. } => "script",
            Self::Task { .. } | Self::Prepare => "task",
            Self::Upload { .. } | Self::Write { .. } => "upload",
            Self::Download { .. } => "download",
            Self::Wait { .. } => "wait_until_available",
            Self::Apply(_) => "apply",
        }
    }

    /// As a result's `object` has it.
    pub fn object(&self) -> Option<Str> {
        match self {
            Self::Command(text)
            | Self::Download { source: text, .. }
            | Self::Write {
                destination: text, ..
            } => Some(text.clone()),
            Self::Script { path, .. } | Self::Upload { source: path, .. } => {
                Some(path.to_string_lossy().as_ref().into())
            }
            Self::Task { task, .. } => Some(task.name.clone()),
            Self::Prepare => Some("apply_prep".into()),
            Self::Wait { .. } | Self::Apply(_) => None,
        }
    }

    fn description(&self) -> String {
        match (self, self.object()) {
            (Self::Prepare, _) => "install Bunraku and gather facts".into(),
            (Self::Apply(_), _) => "apply catalog".into(),
            (Self::Command(command), _) => format!("command '{command}'"),
            (_, Some(object)) => format!("{} {object}", self.name()),
            (_, None) => self.name().replace('_', " "),
        }
    }
}

impl Session {
    /// Does an action on all the targets at once. A failure is in the result of its target.
    pub fn run(
        self: &Arc<Self>,
        action: &Action,
        targets: &[Arc<Target>],
        options: &ActionOptions,
    ) -> ResultSet {
        let description = options
            .description
            .as_ref()
            .map_or_else(|| action.description(), Str::to_string);
        self.on_each(&description, targets, options.is_quiet, &|target| {
            let work = || {
                self.check_not_stopped()?;
                let connection = self.connection(target)?;
                let job = Job {
                    session: self,
                    target,
                    connection,
                    options,
                };
                job.run(action)
            };
            let value = work().unwrap_or_else(|failure| hash! { "_error" => failure.to_data() });
            Outcome {
                target: target.clone(),
                action: action.name(),
                object: action.object(),
                value,
            }
        })
    }
}

impl Job<'_> {
    fn run(&self, action: &Action) -> Fallible<Hash> {
        match action {
            Action::Command(command) => self.command(command),
            Action::Script { path, arguments } => self.script(path, arguments),
            Action::Task { task, parameters } => self.task(task, parameters),
            Action::Upload {
                source,
                destination,
            } => self.upload(source, destination),
            Action::Write {
                content,
                destination,
            } => self.write(content, destination),
            Action::Download { source, folder } => self.download(source, folder),
            Action::Wait { limit, interval } => self.wait(*limit, *interval),
            Action::Prepare => self.prepare(),
            Action::Apply(code) => self.apply(code),
        }
    }

    fn execute(&self, script: &Script, input: &[u8]) -> Fallible<Output> {
        self.connection.run(
            script,
            input,
            self.options.run_as.as_ref(),
            &self.session.stop,
        )
    }

    /// A script whose input is unpacked in `$work/files`.
    fn with_files(&self) -> Script {
        Script::default().with_files(self.connection.option("tmpdir").as_deref())
    }

    /// Tries to run an empty script until that works.
    fn wait(&self, limit: Duration, interval: Duration) -> Fallible<Hash> {
        let start = Instant::now();
        loop {
            let Err(failure) = self.connection.run(
                &Script::default(),
                &[],
                Some(&LOGIN_USER),
                &self.session.stop,
            ) else {
                return Ok(Hash::default());
            };
            if start.elapsed() >= limit {
                let message = format!(
                    "the target is not available after {} s: {}",
                    limit.as_secs_f64(),
                    failure.diagnostic.message()
                );
                return Err(Failure::new("puppetlabs.tasks/exception-error", message));
            }
            self.session.sleep(interval)?;
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
