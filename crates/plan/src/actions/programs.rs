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
        self.options
            .variables
            .iter()
            .try_fold(script, |script, (name, value)| {
                script.export(&name.to_string(), &variable_text(value)?)
            })
    }

    /// Over SSH it runs in the user's own shell.
    pub(super) fn command(&self, command: &str) -> Fallible<Hash> {
        let is_login = !self.connection.is_local()
            && self.connection.user(self.options.run_as.as_ref()).is_none();
        let shell = if is_login { r#""${SHELL:-sh}""# } else { "sh" };
        let script = self
            .with_variables(Script::default())?
            .then(format!("exec {shell} -c {} </dev/null", quote(command)));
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
            .then(format!("{program}{arguments} </dev/null"));
        Ok(command_value(&self.execute(&script, &archive.finish()?)?))
    }

    /// Packs a program as `name`, and gives the words that run it.
    fn add_program(&self, archive: &mut Archive, name: &str, path: &Path) -> Fallible<String> {
        let bytes = std::fs::read(path).map_err(|cause| file_error("read", path, &cause))?;
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let interpreters = self.connection.options.get_str("interpreters");
        let interpreter =
            interpreters.and_then(|all| all.get(&format!(".{extension}")).or(all.get(&extension)));
        let first_line = bytes
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let has_mark = first_line.starts_with("\u{feff}#!".as_bytes());
        if interpreter.is_none()
            && (has_mark || (first_line.starts_with(b"#!") && first_line.ends_with(b"\r")))
        {
            let fault = if has_mark {
                "starts with a byte order mark"
            } else {
                "has CRLF line ends"
            };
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

    pub(super) fn task(&self, task: &Task, parameters: &Hash) -> Fallible<Hash> {
        let implementation = task.implementation(&self.target.data().features)?;
        let mut parameters = parameters
            .get_str(&self.target.name)
            .or(parameters.get(&Value::Undef))
            .and_then(Value::as_hash)
            .cloned()
            .unwrap_or_default();
        parameters.insert("_task", &task.name);
        parameters
            .make_mut()
            .extend(self.options.noop.then(|| ("_noop".into(), true.into())));
        let mut archive = Archive::new();
        for (name, path) in &implementation.files {
            archive.path(name, path)?;
        }
        let program = self.add_program(&mut archive, &implementation.name, &implementation.path)?;
        let mut script = self.with_variables(self.with_files())?;
        let has_files = !implementation.files.is_empty();
        if implementation.input_method != "stdin" {
            script = parameters
                .iter()
                .try_fold(script, |script, (name, value)| {
                    script.export(&format!("PT_{name}"), &variable_text(value)?)
                })?;
            script = if has_files {
                script.then(r#"export PT__installdir="$work/files""#)
            } else {
                script
            };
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
        Ok(task_value(&self.execute(
            &script.then(format!("printf %s {input} | {program}")),
            &archive.finish()?,
        )?))
    }
}

/// A string as it is, and anything else as JSON.
fn variable_text(value: &Value) -> Result<String> {
    let value = unwrapped(value);
    value
        .as_str()
        .map_or_else(|| json::to_string(&value), |text| Ok(text.to_owned()))
}

fn exit_failure(kind: &str, issue_code: &str, message: String, status: i32) -> Hash {
    Failure::new(kind, message)
        .with_code(issue_code)
        .with_details(hash! { "exit_code" => status })
        .to_data()
}

fn command_value(output: &Output) -> Hash {
    let status = output.status;
    let mut value = hash! { "stdout" => text(&output.stdout), "stderr" => text(&output.stderr), "merged_output" => text(&output.merged), "exit_code" => status };
    if status != 0 {
        value.insert(
            "_error",
            exit_failure(
                "puppetlabs.tasks/command-error",
                "COMMAND_ERROR",
                format!("the command ended with exit code {status}"),
                status,
            ),
        );
    }
    value
}

fn task_value(output: &Output) -> Hash {
    let stdout = text(&output.stdout);
    let status = output.status;
    let mut value = json::parse(&stdout, "")
        .ok()
        .and_then(|parsed| parsed.as_hash().cloned())
        .unwrap_or_else(|| hash! { "_output" => stdout });
    let error = match value.get_str("_error") {
        Some(Value::Hash(error)) if error.get_str("msg").is_some() => {
            Some(Failure::from_data(error).to_data())
        }
        Some(other) => {
            let details = hash! { "original_error" => other.clone() };
            Some(
                Failure::new(
                    "bolt/invalid-task-error",
                    "the task's _error is not a hash with a 'msg'",
                )
                .with_details(details)
                .to_data(),
            )
        }
        None => (status != 0).then(|| {
            let message = format!(
                "the task ended with exit code {status}: {}",
                text(&output.stderr).trim()
            );
            exit_failure(
                "puppetlabs.tasks/task-error",
                "TASK_ERROR",
                message.trim_end_matches(": ").to_owned(),
                status,
            )
        }),
    };
    value
        .make_mut()
        .extend(error.map(|error| ("_error".into(), error.into())));
    if let Some(secret) = value.make_mut().get_mut(&Value::from("_sensitive")) {
        *secret = Value::sensitive(std::mem::take(secret));
    }
    value
}
