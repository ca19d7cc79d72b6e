//! Commands, scripts and tasks.

use std::path::Path;

use bunraku_base::{Result, Str};
use bunraku_value::{Hash, Value, hash, json};

use super::{Job, text};
use crate::tasks::unwrapped;
use crate::transport::archive::{Archive, file_error};
use crate::transport::{Output, Script, quote};
use crate::{Failure, Fallible, Task};

impl Job<'_> {
    fn with_variables(&self, script: Script) -> Result<Script> {
        exporting(script, "", &self.options.variables)
    }

    /// Over SSH it runs in the user's own shell.
    pub(super) fn command(&self, command: &str) -> Fallible<Hash> {
        let is_login = !self.connection.is_local()
            && self.connection.user(self.options.run_as.as_ref()).is_none();
        let shell = if is_login { r#""${SHELL:-sh}""# } else { "sh" };
        let script = self
            .with_variables(Script::default())?
            .followed_by(format!("exec {shell} -c {} </dev/null", quote(command)));
        Ok(command_value(&self.execute(&script, &[])?))
    }

    pub(super) fn script(&self, path: &Path, arguments: &[Str]) -> Fallible<Hash> {
        let mut archive = Archive::new();
        let program = self.add_program(
            &mut archive,
            &path.file_name().unwrap_or_default().to_string_lossy(),
            path,
        )?;
        let arguments: String = arguments
            .iter()
            .map(|argument| format!(" {}", quote(argument)))
            .collect();
        let script = self
            .with_variables(self.with_files())?
            .followed_by(format!("{program}{arguments} </dev/null"));
        Ok(command_value(&self.execute(&script, &archive.finish()?)?))
    }

    /// Packs a program as `name`, and gives the words that run it.
    fn add_program(&self, archive: &mut Archive, name: &str, path: &Path) -> Fallible<String> {
        let bytes = std::fs::read(path).map_err(|cause| file_error("read", path, &cause))?;
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let interpreters = self.connection.options.get_str("interpreters");
        let interpreter =
            interpreters.and_then(|all| all.get(&format!(".{extension}")).or(all.get(&extension)));
        if interpreter.is_none()
            && let Some(fault) = fault_in_first_line(&bytes)
        {
            let message = format!(
                "{} cannot start, because it {fault}: save it as plain text with LF line ends",
                path.display()
            );
            return Err(Failure::new("puppetlabs.tasks/task_file_error", message));
        }
        archive.bytes(name, &bytes, 0o755)?;
        let words: String = interpreter
            .map(Value::flattened)
            .unwrap_or_default()
            .iter()
            .map(|word| quote(&word.to_string()) + " ")
            .collect();
        Ok(format!(r#"{words}"$work/files/"{}"#, quote(name)))
    }

    /// A task gets its parameters as `PT_` variables, as JSON on its input, or both.
    pub(super) fn task(&self, task: &Task, parameters: &Hash) -> Fallible<Hash> {
        let implementation = task.implementation(&self.target.data().features)?;
        let mut parameters = parameters
            .get_str(&self.target.name)
            .or(parameters.get(&Value::Undef))
            .and_then(Value::as_hash)
            .cloned()
            .unwrap_or_default();
        parameters.insert("_task", &task.name);
        if self.options.noop {
            parameters.insert("_noop", true);
        }
        let mut archive = Archive::new();
        for (name, path) in &implementation.files {
            archive.path(name, path)?;
        }
        let program = self.add_program(&mut archive, &implementation.name, &implementation.path)?;
        let mut script = self.with_variables(self.with_files())?;
        let has_files = !implementation.files.is_empty();
        if implementation.input_method != "stdin" {
            script = exporting(script, "PT_", &parameters)?;
            if has_files {
                script = script.followed_by(r#"export PT__installdir="$work/files""#);
            }
        }
        let json = json::to_string(&unwrapped(&parameters.into()))?;
        let input = match (implementation.input_method.as_str(), has_files) {
            ("environment", _) => "''".into(),
            (_, false) => quote(&json),
            // Only the target knows the folder.
            (_, true) => format!(
                r#"'{{"_installdir":"'"$work/files"'",'{}"#,
                quote(&json[1..])
            ),
        };
        let script = script.followed_by(format!("printf %s {input} | {program}"));
        Ok(task_value(&self.execute(&script, &archive.finish()?)?))
    }
}

/// What an editor on Windows does to a `#!` line, which the shell would report in riddles.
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

fn command_value(output: &Output) -> Hash {
    let status = output.status;
    let mut value = hash! {
        "stdout" => text(&output.stdout),
        "stderr" => text(&output.stderr),
        "merged_output" => text(&output.merged),
        "exit_code" => status,
    };
    if status != 0 {
        let message = format!("the command ended with exit code {status}");
        let kind = "puppetlabs.tasks/command-error";
        value.insert(
            "_error",
            exit_failure(kind, "COMMAND_ERROR", message, status),
        );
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
fn task_value(output: &Output) -> Hash {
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
