//! The plugins `env_var`, `prompt`, `yaml`, `task` and `puppet_connect_data`.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Result, Source, bail, error};
use bunraku_value::{Hash, Value, json};

use super::needed;
use crate::project::read_hash;
use crate::{Session, Task};

pub(super) fn env_var(_: &Arc<Session>, options: &Hash) -> Result<Value> {
    let name = needed(options, "var")?;
    let is_set = |key| options.get_str(key).is_some_and(Value::is_truthy);
    let text = std::env::var_os(&name).map(|text| Value::from_bytes(text.into_encoded_bytes()));
    match (text, options.get_str("default")) {
        // The parser's own message might show a secret.
        (Some(text), _) if is_set("json") => json::parse(&text.to_string(), &name)
            .map_err(|_| error!("the environment variable {name} does not hold JSON")),
        (Some(text), _) => Ok(text),
        (None, Some(default)) => Ok(default.clone()),
        (None, None) if is_set("optional") => Ok(Value::Undef),
        (None, None) => bail!("the environment variable {name} is not set"),
    }
}

pub(super) fn prompt(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    let message = needed(options, "message")?;
    match session.operator.ask(&message, true)? {
        Some(answer) => Ok(answer.into()),
        None => bail!("cannot ask '{message}': there is no terminal"),
    }
}

pub(super) fn yaml(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    let source = Source::read(&session.project.locate(&needed(options, "filepath")?))?;
    bunraku_value::yaml::parse(source.text(), source.name())
}

pub(super) fn task(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    let (task, parameters) = task_to_run(session, options)?;
    session.value_of_task(task, parameters)
}

/// From the options `task` and `parameters`.
pub(super) fn task_to_run(session: &Arc<Session>, options: &Hash) -> Result<(Task, Hash)> {
    let task = session.task(&needed(options, "task")?);
    let task = task.map_err(|failure| failure.diagnostic)?;
    let given = match options.get_str("parameters") {
        None | Some(Value::Undef) => Hash::default(),
        Some(Value::Hash(given)) => given.clone(),
        Some(other) => bail!("'parameters' must be a hash, not {}", other.described()),
    };
    let parameters = session.checked_for(&task, &given)?;
    Ok((task, parameters))
}

/// A file that the variable names must have every key.
pub(super) fn connect_data(session: &Arc<Session>, options: &Hash) -> Result<Value> {
    let key = needed(options, "key")?;
    let Some(file) = std::env::var_os("PUPPET_CONNECT_INPUT_DATA").map(PathBuf::from) else {
        let data = read_hash(&session.project.locate("puppet_connect_data.yaml"))?;
        return Ok(data.get_str(&key).cloned().into());
    };
    let value = read_hash(&file)?.get_str(&key).cloned();
    value.ok_or_else(|| error!("{} has no '{key}'", file.display()))
}
