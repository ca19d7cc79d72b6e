//! Commands, scripts and tasks.

use std::cell::Cell;
use std::path::Path;

use bunraku_base::{Result, Str};
use bunraku_value::{Hash, Value, hash, json};

use super::{Job, text};
use crate::inventory::{AGENT_RUBY, Agent};
use crate::results::unwrapped;
use crate::transport::archive::{Archive, file_error};
use crate::transport::{Listener, Output, Script, quote};
use crate::{Event, Failure, Fallible, Stream, Task, TaskParameters};

/// A program on the target, and what it needs first.
struct Program {
    preparation: Script,
    /// The words that run it.
    line: String,
}

impl Job<'_> {
    /// Runs the user's program. `input` is a word of the shell.
    fn run_program(
        &self,
        files: Option<Archive>,
        program: Program,
        input: Option<&str>,
    ) -> Fallible<Output> {
        let script = exporting(program.preparation, "", &self.options.variables)?;
        let script = if self.connection.has_tty() {
            script.running_on_terminal(&program.line, input)
        } else {
            script.running(&program.line, input)
        };
        let has_seen_secret = Cell::new(false);
        let tell = |stream, line: &str| {
            if stream == Stream::Stdout {
                // What follows this key of a task's result is a secret.
                has_seen_secret.set(has_seen_secret.get() || line.contains("\"_sensitive\""));
                if has_seen_secret.get() {
                    return;
                }
            }
            self.session
                .operator
                .tell(Event::Output(self.target, stream, line));
        };
        let streams = self.session.streams && !self.options.is_private;
        let listener: Option<Listener<'_>> = if streams { Some(&tell) } else { None };
        match files {
            Some(files) => self.execute_with_files(files, &script, listener),
            None => self.execute_with_listener(&script, &[], listener),
        }
    }

    /// Over SSH it runs in the user's own shell.
    pub(super) fn command(&self, command: &str) -> Fallible<Hash> {
        let is_login = self.connection.is_ssh()
            && self.connection.user(self.options.run_as.as_ref()).is_none();
        let shell = if is_login { r#""${SHELL:-sh}""# } else { "sh" };
        let program = Program {
            preparation: Script::default(),
            line: format!("exec {shell} -c {}", quote(command)),
        };
        Ok(command_value(&self.run_program(None, program, None)?))
    }

    pub(super) fn script(&self, path: &Path, arguments: &[Str]) -> Fallible<Hash> {
        let mut archive = Archive::new();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut program = self.add_program(&mut archive, &name, path)?;
        for argument in arguments {
            program.line += &format!(" {}", quote(argument));
        }
        let output = self.run_program(Some(archive), program, None)?;
        Ok(command_value(&output))
    }

    /// The words of the option `interpreters` for a file. On this machine, Ruby has a default.
    fn interpreter(&self, path: &Path) -> Option<Vec<Value>> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let interpreters = self.connection.options.get_str("interpreters");
        let configured =
            interpreters.and_then(|all| all.get(&format!(".{extension}")).or(all.get(&extension)));
        if let Some(words) = configured {
            return Some(words.flattened());
        }
        if extension != "rb" {
            return None;
        }
        let ruby = self.session.ruby_for(&self.connection.options)?;
        Some(vec![ruby.to_string_lossy().as_ref().into()])
    }

    /// Packs a program as `name`.
    fn add_program(&self, archive: &mut Archive, name: &str, path: &Path) -> Fallible<Program> {
        let bytes = std::fs::read(path).map_err(|cause| file_error("read", path, &cause))?;
        archive.bytes(name, &bytes, 0o755)?;
        let mut preparation = Script::default();
        let mut line = String::new();
        if let Some(words) = self.interpreter(path) {
            line.extend(words.iter().map(|word| quote(&word.to_string()) + " "));
        } else if let Some(fault) = fault_in_first_line(&bytes) {
            let message = format!(
                "{} cannot start, because it {fault}: save it as plain text with LF line ends",
                path.display()
            );
            return Err(Failure::new("puppetlabs.tasks/task_file_error", message));
        } else if bytes.starts_with(format!("#!{AGENT_RUBY}\n").as_bytes()) {
            // `apply_prep` installs no agent, so the target's own Ruby stands in for the agent's.
            let lack = quote(&format!(
                "{name} needs Ruby, or a Puppet agent, on the target"
            ));
            preparation = preparation.followed_by(format!(
                "BUNRAKU_RUBY=$(command -v {AGENT_RUBY} || command -v ruby) || \
                 {{ echo {lack} >&2; exit 127; }}; export BUNRAKU_RUBY"
            ));
            line += r#""$BUNRAKU_RUBY" "#;
        }
        line += &format!(r#""$work/files/"{}"#, quote(name));
        Ok(Program { preparation, line })
    }

    /// The target's own parameters, with those that every task gets.
    fn task_parameters(&self, task: &Task, given: &TaskParameters) -> Fallible<Hash> {
        let mut parameters = given.of(self.target)?;
        if self.options.noop {
            parameters.insert("_noop", true);
        }
        parameters.insert("_task", &task.name);
        if self.target.is_remote() {
            parameters.insert("_target", self.target.connection_details());
        }
        Ok(parameters)
    }

    /// A task gets its parameters as `PT_` variables, as JSON on its input, or both.
    pub(super) fn task(&self, task: &Task, given: &TaskParameters) -> Fallible<Hash> {
        let implementation = task.implementation(&self.host, self.target.is_remote())?;
        let parameters = self.task_parameters(task, given)?;
        let mut archive = Archive::new();
        for (name, path) in &implementation.files {
            archive.path(name, path)?;
        }
        let Program {
            preparation: mut script,
            line,
        } = self.add_program(&mut archive, &implementation.name, &implementation.path)?;
        // The bundled tasks use Bunraku where those of Bolt would use an agent.
        if task.is_bundled && (self.sees_our_files() || self.host.state().agent == Agent::Pretended)
        {
            script = script.export("BUNRAKU_PROGRAM", &self.binary()?)?;
        }
        let has_files = !implementation.files.is_empty();
        if implementation.input_method != "stdin" {
            script = exporting(script, "PT_", &parameters)?;
            if has_files {
                script = script.followed_by(r#"export PT__installdir="$work/files""#);
            }
        }
        let json = json::to_string(&unwrapped(&parameters.into()))?;
        let input = match (implementation.input_method.as_str(), has_files) {
            ("environment", _) => None,
            (_, false) => Some(quote(&json)),
            // Only the target knows `_installdir`, so its shell puts that in after the `{`.
            (_, true) => Some(format!(
                r#"'{{"_installdir":"'"$work/files"'",'{}"#,
                quote(&json[1..])
            )),
        };
        let program = Program {
            preparation: script,
            line,
        };
        let output = self.run_program(Some(archive), program, input.as_deref())?;
        Ok(task_value(&output))
    }
}

/// What an editor on Windows does to a `#!` line, for which the shell's own error is obscure.
fn fault_in_first_line(program: &[u8]) -> Option<&'static str> {
    let first_line = program.split(|&byte| byte == b'\n').next()?;
    if first_line.starts_with("\u{feff}#!".as_bytes()) {
        Some("starts with a byte order mark")
    } else if first_line.starts_with(b"#!") && first_line.ends_with(b"\r") {
        Some("has CRLF line ends")
    } else {
        None
    }
}

/// Makes a variable of each entry: a string as it is, and anything else as JSON.
fn exporting(mut script: Script, prefix: &str, variables: &Hash) -> Result<Script> {
    for (name, value) in variables.iter() {
        let text = match unwrapped(value) {
            Value::Str(text) => text.into(),
            other => json::to_string(&other)?,
        };
        script = script.export(&format!("{prefix}{name}"), &text)?;
    }
    Ok(script)
}

/// The `_error` for a program that did not exit with 0.
fn exit_failure(kind: &str, issue_code: &str, message: String, status: i32) -> Hash {
    Failure::new(kind, message)
        .with_code(issue_code)
        .with_details(hash! { "exit_code" => status })
        .to_data()
}

pub(crate) fn command_error(status: i32) -> Option<Hash> {
    if status == 0 {
        return None;
    }
    let message = format!("the command ended with exit code {status}");
    let kind = "puppetlabs.tasks/command-error";
    Some(exit_failure(kind, "COMMAND_ERROR", message, status))
}

fn command_value(output: &Output) -> Hash {
    let status = output.status;
    let mut value = hash! {
        "stdout" => Value::from_bytes(output.stdout.clone()),
        "stderr" => Value::from_bytes(output.stderr.clone()),
        "merged_output" => Value::from_bytes(output.merged.clone()),
        "exit_code" => status,
    };
    if let Some(error) = command_error(status) {
        value.insert("_error", error);
    }
    value
}

/// The task's own `_error`, or else one for its exit status.
fn task_error(value: &Hash, output: &Output) -> Option<Hash> {
    let status = output.status;
    match value.get_str("_error") {
        Some(Value::Hash(error)) if error.get_str("msg").is_some() => {
            Some(Failure::from_data(error).to_data())
        }
        Some(other) => {
            let message = "the task's _error is not a hash with a 'msg'";
            let failure = Failure::new("bolt/invalid-task-error", message);
            let details = hash! { "original_error" => other.clone() };
            Some(failure.with_details(details).to_data())
        }
        None if status == 0 => None,
        None => {
            let stderr = text(&output.stderr);
            let message = format!("the task ended with exit code {status}: {}", stderr.trim());
            let message = message.trim_end_matches(": ").to_owned();
            Some(exit_failure(
                "puppetlabs.tasks/task-error",
                "TASK_ERROR",
                message,
                status,
            ))
        }
    }
}

/// The JSON object that the task printed, or else its text under `_output`.
pub(crate) fn task_value(output: &Output) -> Hash {
    let stdout = text(&output.stdout);
    let mut value = match json::parse(&stdout, "") {
        Ok(Value::Hash(object)) => object,
        _ => hash! { "_output" => stdout },
    };
    if let Some(error) = task_error(&value, output) {
        value.insert("_error", error);
    }
    if let Some(secret) = value.make_mut().get_mut(&Value::from("_sensitive")) {
        *secret = Value::sensitive(std::mem::take(secret));
    }
    value
}
