//! `run_container`, through Docker's client on this machine.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::CompileCall;
use bunraku_system::{Command, Environment, Isolation, Streams};
use bunraku_value::{Hash, Value, hash, json};

use super::Usable::InPlan;
use super::{Context, PlanFunction};
use crate::results::unwrapped;
use crate::transport::OUTPUT_LIMIT;
use crate::{ContainerResult, Event, Failure, Fallible, Session};

pub(super) const FUNCTIONS: &[PlanFunction] = &[PlanFunction {
    name: "run_container",
    signatures: &["(String[1] $image, Hash[String[1], Any] $options = {})"],
    doc: "Runs a container with Docker on this machine, and gives a `ContainerResult`. The options \
          are `cmd`, `env_vars`, `ports`, `volumes`, `workdir` and `rm`.",
    run: InPlan(run_container),
}];

const OPTIONS: [&str; 7] = [
    "catch_errors",
    "cmd",
    "env_vars",
    "ports",
    "rm",
    "volumes",
    "workdir",
];

fn run_container(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let session = &context.session;
    let image = call.str(0)?;
    let options = options(call.argument(1), session);
    let mut words =
        arguments(image, &options).map_err(|error| Failure::of("bolt/validation-error", error))?;
    words.extend(shell_words(text(&options, "cmd")?.unwrap_or_default())?);
    let result = |value| ContainerResult {
        image: Some(image.into()),
        value,
    };
    if session.noop {
        session.note_left_out(format!("container {image}"));
        let value = hash! { "stdout" => "", "stderr" => "", "exit_code" => 0, "_noop" => true };
        return Ok(Value::Opaque(Arc::new(result(value))));
    }

    make_volumes(&options)?;
    if !context.is_quiet {
        session.operator.tell(Event::ContainerStarted(image));
    }
    let result = result(docker(image, &words, session)?);
    session.finished.lock().push(format!("container {image}"));
    if !context.is_quiet {
        session.operator.tell(Event::ContainerFinished(&result));
    }
    if result.is_ok() || is_on(&options, "catch_errors") {
        return Ok(Value::Opaque(Arc::new(result)));
    }
    Err(result.into_failure().into())
}

/// Each may be written with or without a leading `_`.
fn options(given: &Value, session: &Session) -> Hash {
    let mut options = Hash::default();
    for (name, value) in given.as_hash().into_iter().flat_map(|all| all.iter()) {
        let written = name.to_string();
        let name = written.strip_prefix('_').unwrap_or(&written);
        if !OPTIONS.contains(&name) {
            let warning = error!("the option '{written}' of run_container has no effect");
            session.warn_once(warning.suggest(name, OPTIONS));
        }
        options.insert(name, value.clone());
    }
    options
}

fn is_on(options: &Hash, name: &str) -> bool {
    options.get_str(name).is_some_and(Value::is_truthy)
}

fn text<'a>(options: &'a Hash, name: &str) -> Result<Option<&'a str>> {
    match options.get_str(name) {
        None => Ok(None),
        Some(Value::Str(text)) => Ok(Some(text)),
        Some(other) => bail!("'{name}' must be a String, not {}", other.described()),
    }
}

fn pairs<'a>(options: &'a Hash, name: &str) -> Result<Vec<(&'a Value, &'a Value)>> {
    match options.get_str(name) {
        None => Ok(Vec::new()),
        Some(Value::Hash(pairs)) => Ok(pairs.iter().collect()),
        Some(other) => bail!("'{name}' must be a Hash, not {}", other.described()),
    }
}

/// Those of `docker`, up to the image. It checks all options.
fn arguments(image: &str, options: &Hash) -> Result<Vec<String>> {
    let mut words = vec!["run".to_owned()];
    for (name, value) in pairs(options, "env_vars")? {
        if name.as_str().is_none() {
            bail!("the keys of 'env_vars' must be strings");
        }
        words.extend(["--env".into(), format!("{name}={}", variable(name, value)?)]);
    }
    for pair in pairs(options, "volumes")? {
        let (Value::Str(outer), Value::Str(inner)) = pair else {
            bail!("the keys and values of 'volumes' must be strings");
        };
        words.extend(["-v".into(), format!("{outer}:{inner}")]);
    }
    for pair in pairs(options, "ports")? {
        let (Value::Int(outer), Value::Int(inner)) = pair else {
            bail!("the keys and values of 'ports' must be integers");
        };
        words.extend(["-p".into(), format!("{outer}:{inner}")]);
    }
    if is_on(options, "rm") {
        words.push("--rm".into());
    }
    if let Some(folder) = text(options, "workdir")? {
        words.extend(["-w".into(), folder.into()]);
    }
    // Only its type is checked here.
    text(options, "cmd")?;
    if image.starts_with('-') {
        bail!("'{image}' is not a valid name for an image");
    }
    words.push(image.into());
    Ok(words)
}

/// An array or a hash goes as JSON.
fn variable(name: &Value, value: &Value) -> Result<String> {
    if unwrapped(value) != *value {
        return Err(error!(
            "'{name}' of 'env_vars' is Sensitive, and would show in a list of processes"
        )
        .hint("put it in a file of a volume, or unwrap it"));
    }
    match value {
        Value::Array(_) | Value::Hash(_) => json::to_string(value),
        other => Ok(other.to_string()),
    }
}

/// As Ruby's `Shellwords.split`. Unlike a shell, and the crates for this, it knows no comments.
fn shell_words(line: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut current: Option<String> = None;
    let mut quote = None;
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        if quote.is_none() && matches!(letter, ' ' | '\t'..='\r') {
            words.extend(current.take());
            continue;
        }
        let word = current.get_or_insert_default();
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            (None, '\\') => match letters.next() {
                Some('\n') => word.push_str("\\\n"),
                escaped => word.push(escaped.unwrap_or(letter)),
            },
            (Some('"'), '\\') => {
                let escaped = letters.next_if(|next| "$`\"\\\n".contains(*next));
                word.push(escaped.unwrap_or(letter));
            }
            _ => word.push(letter),
        }
    }
    if let Some(open) = quote {
        bail!("a {open} in 'cmd' is not closed");
    }
    words.extend(current);
    Ok(words)
}

/// Docker would make a missing folder as root.
fn make_volumes(options: &Hash) -> Fallible<()> {
    for (folder, _) in pairs(options, "volumes")? {
        let folder = Path::new(folder.as_str().unwrap_or_default());
        std::fs::create_dir_all(folder).map_err(|cause| {
            Failure::of("bolt/file-error", Diagnostic::io("create", folder, &cause))
        })?;
    }
    Ok(())
}

/// Gives the value of the result.
fn docker(image: &str, words: &[String], session: &Session) -> Fallible<Hash> {
    let outcome = Command::new("docker")
        .args(words)
        .environment(Environment::Inherited)
        .isolation(Isolation::ProcessGroup)
        .streams(Streams::Separate)
        .output_limit(OUTPUT_LIMIT)
        .execute_until(&|| session.is_stopped());
    session.check_not_stopped()?;
    let output = outcome.map_err(|cause| error!("cannot run docker: {cause}"))?;
    let status = output.shell_status();
    if status == 0 {
        return Ok(hash! {
            "stdout" => Value::from_bytes(output.stdout),
            "stderr" => Value::from_bytes(output.stderr),
            "exit_code" => status,
        });
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let message = format!("the container '{image}' ended with exit code {status}: {stderr}");
    let failure = Failure::new(
        "puppetlabs.tasks/container-error",
        message.trim_end().trim_end_matches(':'),
    )
    .with_code("CONTAINER_ERROR")
    .with_details(hash! { "exit_code" => status });
    Ok(hash! { "_error" => failure.to_data() })
}
