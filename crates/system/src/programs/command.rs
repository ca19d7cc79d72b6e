//! The description of a program to run.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use bunraku_base::{Diagnostic, Result, Str, error};

use super::{Child, ExecutionError, Output, collect, start};
use crate::signals::Signal;

/// How many bytes of each stream are kept, unless the command has a limit of its own.
pub const OUTPUT_LIMIT: usize = 64 << 20;

/// A line with one of these needs a shell.
const SHELL_SYNTAX: &str = "*?{}[]<>()~&|\\$;'`\"\n#";
/// So does a line that starts with one of these.
const SHELL_WORDS: &str = "! . : alias bg break case cd command continue do done elif else esac \
    eval exec exit export fc fg fi for getopts hash if in jobs read readonly return set shift \
    then times trap type ulimit umask unalias unset until wait while";

/// Which of our environment's variables a program gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Environment {
    /// As in Puppet's `execute`: without `HOME`, `USER` and `LOGNAME`, and in the C locale, so that
    /// the output can be parsed.
    #[default]
    Sanitized,
    /// The same, in our own locale.
    SanitizedWithLocale,
    /// All of them, for tools that read the user's configuration, such as `git` and `ssh`.
    Inherited,
}

/// How far a program stands from this process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// A session of its own, without our terminal, as in Puppet's `execute`.
    #[default]
    Session,
    /// A process group of its own. That is enough to stop it with its children, and a large process
    /// starts it sooner, since no `fork` is needed.
    ProcessGroup,
    /// Our own process group: it may ask questions on the terminal, and Ctrl-C reaches it.
    None,
}

/// Where in [`Output`] a program's standard error goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Streams {
    /// Into `stdout`, as on a terminal.
    #[default]
    Combined,
    /// Into `stderr`.
    Separate,
    /// Into `stderr`, while `interleaved` gets both streams.
    SeparateAndInterleaved,
}

/// A program with its arguments, which reach it as they are. Only [`Command::line`] and
/// [`Command::shell`] involve a shell.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub(super) words: Vec<OsString>,
    pub(super) arg0: Option<OsString>,
    pub(super) environment: Environment,
    /// Applied in order, on top of `environment`. `None` removes the variable.
    pub(super) variables: Vec<(OsString, Option<OsString>)>,
    pub(super) input: Option<Vec<u8>>,
    pub(super) directory: Option<PathBuf>,
    pub(super) user: Option<Str>,
    pub(super) group: Option<Str>,
    pub(super) umask: Option<u32>,
    pub(super) isolation: Isolation,
    pub(super) streams: Streams,
    pub(super) timeout: Option<Duration>,
    pub(super) stop_signal: Option<Signal>,
    pub(super) output_limit: Option<usize>,
    pub(super) drops_excess_output: bool,
    pub(super) waits_for_end_of_output: bool,
    is_secret: bool,
    /// The line as its author wrote it, for messages.
    line: Option<String>,
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self::default().arg(program)
    }

    /// A program and its arguments.
    pub fn of(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::default().args(words)
    }

    /// A command line that an operator wrote. As in Ruby, only shell syntax brings in the shell.
    pub fn line(line: &str) -> Self {
        let words = || line.split([' ', '\t']).filter(|word| !word.is_empty());
        let first = words().next().unwrap_or_default();
        let sets_variable = first
            .split('/')
            .next()
            .is_some_and(|start| start.contains('='));
        let needs_shell = line.contains(|letter| SHELL_SYNTAX.contains(letter))
            || sets_variable
            || SHELL_WORDS.split(' ').any(|word| word == first);
        if needs_shell {
            return Self::shell(line);
        }
        Self {
            line: Some(line.into()),
            ..Self::of(words())
        }
    }

    pub fn shell(line: &str) -> Self {
        Self {
            line: Some(line.into()),
            ..Self::of(["/bin/sh", "-c", line])
        }
    }

    /// `text` as one word of a shell command.
    pub fn quote(text: &str) -> String {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
        if !text.is_empty() && text.chars().all(is_plain) {
            text.into()
        } else {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
    }

    /// Keeps all options, and takes the program and arguments of `other`.
    pub fn running(mut self, other: Self) -> Self {
        self.words = other.words;
        self.line = other.line;
        self
    }

    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.words.push(word.as_ref().into());
        self
    }

    pub fn args(mut self, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.words
            .extend(words.into_iter().map(|word| word.as_ref().into()));
        self
    }

    /// The name that the program sees as its own.
    pub fn arg0(mut self, name: impl Into<OsString>) -> Self {
        self.arg0 = Some(name.into());
        self
    }

    pub fn environment(mut self, environment: Environment) -> Self {
        self.environment = environment;
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.into(), Some(value.as_ref().into())));
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.variables.push((name.into(), None));
        self
    }

    /// Sets `PATH`, unless [`Self::env`] does.
    pub fn search_path(mut self, path: &str) -> Self {
        self.variables.insert(0, ("PATH".into(), Some(path.into())));
        self
    }

    /// Its standard input, through a pipe. The program need not read it all.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub fn directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directory = Some(directory.into());
        self
    }

    /// Runs it as another user, in another group, or both. Each is a name or a number.
    pub fn credentials(mut self, user: Option<Str>, group: Option<Str>) -> Self {
        self.user = user;
        self.group = group;
        self
    }

    pub fn umask(mut self, umask: Option<u32>) -> Self {
        self.umask = umask;
        self
    }

    pub fn isolation(mut self, isolation: Isolation) -> Self {
        self.isolation = isolation;
        self
    }

    pub fn streams(mut self, streams: Streams) -> Self {
        self.streams = streams;
        self
    }

    pub fn timeout(mut self, timeout: Option<Duration>) -> Self {
        self.timeout = timeout;
        self
    }

    /// What stops the program and its children at a limit. The default is `Terminate`.
    pub fn stop_signal(mut self, signal: Signal) -> Self {
        self.stop_signal = Some(signal);
        self
    }

    /// In place of [`OUTPUT_LIMIT`].
    pub fn output_limit(mut self, bytes: usize) -> Self {
        self.output_limit = Some(bytes);
        self
    }

    /// Lets the program go on past the output limit, where it would be stopped. The start and the
    /// end are kept. Only for output that is shown and never parsed.
    pub fn drop_excess_output(mut self) -> Self {
        self.drops_excess_output = true;
        self
    }

    /// Also waits for what the program's children print after it has ended, as Facter does. A
    /// daemon would hold that up for ever, so the command needs a timeout.
    pub fn wait_for_end_of_output(mut self) -> Self {
        self.waits_for_end_of_output = true;
        self
    }

    /// Keeps the words and the output out of every message.
    pub fn secret(mut self, is_secret: bool) -> Self {
        self.is_secret = is_secret;
        self
    }

    pub fn is_secret(&self) -> bool {
        self.is_secret
    }

    /// The command as messages show it.
    pub fn shown(&self) -> String {
        if self.is_secret {
            return "[command redacted]".into();
        }
        if let Some(line) = &self.line {
            return line.clone();
        }
        let words: Vec<_> = self
            .words
            .iter()
            .map(|word| word.to_string_lossy())
            .collect();
        words.join(" ")
    }

    /// Runs the program to its end. Any exit status is a result; an error means that there is none.
    pub fn execute(&self) -> Result<Output> {
        self.try_execute()
            .map_err(|cause| error!("cannot run '{}': {cause}", self.shown()))
    }

    /// Like [`Self::execute`], for a caller that tells the causes apart.
    pub fn try_execute(&self) -> Result<Output, ExecutionError> {
        collect::run(self, None)
    }

    /// Like [`Self::try_execute`], and the program is stopped as soon as `stop` says so.
    pub fn execute_until(&self, stop: &dyn Fn() -> bool) -> Result<Output, ExecutionError> {
        self.execute_watched(&mut |_| stop())
    }

    /// Like [`Self::execute_until`], and `stop` sees the output so far. What the program prints
    /// last is only in the result.
    pub fn execute_watched(
        &self,
        stop: &mut dyn FnMut(&Output) -> bool,
    ) -> Result<Output, ExecutionError> {
        collect::run(self, Some(stop))
    }

    /// Starts a program that runs beside this one. Its streams and its end are the caller's care.
    pub fn spawn(&self, stdin: Stdio, stdout: Stdio, stderr: Stdio) -> std::io::Result<Child> {
        start::start(self, stdin, stdout, stderr)
    }

    /// The text of `output`, or [`Self::failure`] if the program did not exit with 0.
    pub fn require_success(&self, output: Output) -> Result<String> {
        if output.is_success() {
            Ok(output.text())
        } else {
            Err(self.failure(&output))
        }
    }

    /// Says how the program ended, and what it printed.
    pub fn failure(&self, output: &Output) -> Diagnostic {
        let printed = [output.stdout.as_slice(), &output.stderr].concat();
        let printed = if self.is_secret {
            "[output redacted]".into()
        } else {
            String::from_utf8_lossy(&printed)
        };
        match printed.trim() {
            "" => error!("'{}' {}", self.shown(), output.ending()),
            printed => error!("'{}' {}: {printed}", self.shown(), output.ending()),
        }
    }
}
