//! What can be done on a target.
//!
//! [`Session::run`] makes a [`Job`] for each target. Its methods, in the modules here, each write a
//! shell script, and turn its output into the value of a result.

mod apply;
mod binary;
mod files;
mod glibc;
mod noop;
mod programs;
mod report;
mod resources;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::Str;
use bunraku_compiler::Portable;
use bunraku_value::{Hash, Value, hash};

pub(crate) use binary::Binary;
pub(crate) use glibc::Glibc;
pub(crate) use programs::{command_error, task_value};

use crate::transport::archive::Archive;
use crate::transport::{Connection, LOGIN_USER, Listener, Output, Script, Supervision};
use crate::{Failure, Fallible, Outcome, ResultSet, Session, Target, Task, TaskParameters};

/// One step of a plan, or what one command asks for.
pub enum Action {
    Command(Str),
    Script {
        path: PathBuf,
        arguments: Vec<Str>,
    },
    Task {
        task: Task,
        parameters: TaskParameters,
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
    /// Reads resources: all of a `Type`, or one `Type[title]`.
    Resources(Vec<Str>),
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
    /// Neither output nor changes are shown as they come. A plugin's output may be a secret.
    pub is_private: bool,
    /// For `apply` and `apply_prep`: the only modules whose plugins are sent. Empty for all.
    pub required_modules: Vec<Str>,
}

/// An action on one target.
struct Job<'a> {
    session: &'a Arc<Session>,
    target: &'a Arc<Target>,
    /// Where the programs run: the target itself, unless its transport is `remote`.
    host: Arc<Target>,
    connection: Arc<Connection>,
    options: &'a ActionOptions,
}

impl Action {
    /// As a result's `action` has it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Command(_) => "command",
            Self::Script { .. } => "script",
            Self::Task { .. } | Self::Prepare | Self::Resources(_) => "task",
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
            Self::Resources(_) => Some("apply_helpers::query_resources".into()),
            Self::Wait { .. } | Self::Apply(_) => None,
        }
    }

    fn outcome(&self, target: &Arc<Target>, value: Hash) -> Outcome {
        Outcome {
            target: target.clone(),
            action: self.name().into(),
            object: self.object(),
            value,
        }
    }

    fn description(&self) -> String {
        match (self, self.object()) {
            (Self::Prepare, _) => "install Bunraku and gather facts".into(),
            (Self::Apply(_), _) => "apply catalog".into(),
            (Self::Resources(_), _) => "gather resources".into(),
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
        if self.noop && !action.supports_noop() {
            return self.leave_out(action, targets, &description);
        }
        let options = ActionOptions {
            noop: options.noop || self.noop,
            ..options.clone()
        };
        self.on_each(&description, targets, options.is_quiet, &|target| {
            let value = self.run_on(target, action, &options);
            let value = value.unwrap_or_else(|failure| hash! { "_error" => failure.to_data() });
            action.outcome(target, value)
        })
    }

    /// Gives the value of the result. The operator is not told that it starts or ends.
    pub(crate) fn run_on(
        self: &Arc<Self>,
        target: &Arc<Target>,
        action: &Action,
        options: &ActionOptions,
    ) -> Fallible<Hash> {
        self.check_not_stopped()?;
        let host = self.host_of(target, action)?;
        let job = Job {
            session: self,
            target,
            connection: self.connection(&host)?,
            host,
            options,
        };
        job.run(action)
    }

    /// A remote target has no shell. Its tasks run on the target that `run-on` names.
    fn host_of(&self, target: &Arc<Target>, action: &Action) -> Fallible<Arc<Target>> {
        if !target.is_remote() {
            return Ok(target.clone());
        }
        let refuse = |message: String| Err(Failure::new("bolt/invalid-remote-target", message));
        if !matches!(action, Action::Task { .. }) {
            return refuse(format!(
                "the transport of {target} is 'remote', which runs only tasks"
            ));
        }
        let name = target.options().get_str("run-on").cloned();
        let name = name.unwrap_or_else(|| Value::from("localhost"));
        match self.targets(&name)?.into_iter().next() {
            Some(host) if !host.is_remote() => Ok(host),
            _ => refuse(format!(
                "'run-on' of {target} must name a target that is not remote"
            )),
        }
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
            Action::Resources(wanted) => self.resources(wanted),
        }
    }

    fn execute(&self, script: &Script, input: &[u8]) -> Fallible<Output> {
        self.execute_with_listener(script, input, None)
    }

    fn execute_with_listener(
        &self,
        script: &Script,
        input: &[u8],
        listener: Option<Listener<'_>>,
    ) -> Fallible<Output> {
        let stop = &self.session.stop;
        let run_as = self.options.run_as.as_ref();
        self.connection
            .run(script, input, run_as, Supervision { stop, listener })
    }

    /// Runs a script for which `files` are unpacked in `$work/files`.
    fn execute_with_files(
        &self,
        files: Archive,
        script: &Script,
        listener: Option<Listener<'_>>,
    ) -> Fallible<Output> {
        let files = files.finish()?;
        let tmpdir = self.connection.option("tmpdir");
        let cleans = self.connection.switch("cleanup").unwrap_or(true);
        let whole = Script::unpacking(&files, tmpdir.as_deref(), cleans).before(script);
        self.execute_with_listener(&whole, &files.bytes, listener)
    }

    /// Tries to run an empty script until that works.
    fn wait(&self, limit: Duration, interval: Duration) -> Fallible<Hash> {
        let start = Instant::now();
        loop {
            let Err(failure) = self.connection.run(
                &Script::default(),
                &[],
                Some(&LOGIN_USER),
                Supervision::silent(&self.session.stop),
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
