//! Functions for output, prompts, and the files and environment of this machine.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Level, Result, error};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Value, json};

use super::{Context, in_plan, option};
use crate::{Event, Failure, Fallible, to_data};

macro_rules! logger {
    ($name:literal, $level:ident) => {
        Builtin {
            name: $name,
            signatures: &["($value)"],
            doc: "Logs a value at this level.",
            run: |call| {
                Context::of(call.compiler)?.session.log.say(
                    Level::$level,
                    format_args!("{}", readable(call.argument(0))?),
                );
                Ok(Value::Undef)
            },
        }
    };
}

const PATH: &[&str] = &["(String[1] $path)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "out::message",
        signatures: &["($value)"],
        doc: "Shows a value.",
        run: |call| show(call, false),
    },
    Builtin {
        name: "out::verbose",
        signatures: &["($value)"],
        doc: "Shows a value with `--verbose`.",
        run: |call| show(call, true),
    },
    logger!("log::trace", Debug),
    logger!("log::debug", Debug),
    logger!("log::info", Info),
    logger!("log::warn", Warning),
    logger!("log::error", Error),
    logger!("log::fatal", Critical),
    Builtin {
        name: "prompt",
        signatures: &["(String $prompt, Hash[String[1], Any] $options = {})"],
        doc: "Asks for a line, with the options `sensitive` and `default`.",
        run: |call| in_plan(call, prompt),
    },
    Builtin {
        name: "prompt::menu",
        signatures: &[
            "(String $prompt, Variant[Array[Any, 1], Hash[String[1], Any, 1]] $choices, Hash[String[1], Any] $options = {})",
        ],
        doc: "Asks for one of several choices, with the option `default`.",
        run: |call| in_plan(call, menu),
    },
    Builtin {
        name: "file::read",
        signatures: PATH,
        doc: "The content of a file of this machine or of a module.",
        run: |call| {
            let path = Context::of(call.compiler)?
                .session
                .existing_file(call.str(0)?)
                .map_err(|failure| failure.diagnostic)?;
            bunraku_base::read_bounded(&path).map(Value::from_bytes)
        },
    },
    Builtin {
        name: "file::exists",
        signatures: PATH,
        doc: "Whether a file exists.",
        run: |call| Ok(find(call)?.is_some().into()),
    },
    Builtin {
        name: "file::readable",
        signatures: PATH,
        doc: "Whether a file can be read.",
        run: |call| {
            Ok(find(call)?
                .is_some_and(|path| std::fs::File::open(path).is_ok())
                .into())
        },
    },
    Builtin {
        name: "file::write",
        signatures: &["(String[1] $path, String $content)"],
        doc: "Writes a file on this machine.",
        run: |call| {
            on_file(call, "write", |path| {
                std::fs::write(path, call.argument(1).as_bytes().unwrap_or_default())
            })
        },
    },
    Builtin {
        name: "file::delete",
        signatures: PATH,
        doc: "Deletes a file on this machine.",
        run: |call| on_file(call, "delete", |path| std::fs::remove_file(path)),
    },
    Builtin {
        name: "file::join",
        signatures: &["(String $part, String *$more)"],
        doc: "Joins parts of a path with `/`.",
        run: |call| {
            let parts = call.arguments.iter().map(Value::to_string);
            Ok(parts
                .reduce(|path, part| {
                    format!(
                        "{}/{}",
                        path.trim_end_matches('/'),
                        part.trim_start_matches('/')
                    )
                })
                .into())
        },
    },
    Builtin {
        name: "dir::children",
        signatures: PATH,
        doc: "The names in a folder of this machine or of a module, sorted.",
        run: children,
    },
    Builtin {
        name: "system::env",
        signatures: &["(String $name)"],
        doc: "An environment variable of this process, or `undef`.",
        run: |call| Ok(std::env::var(call.str(0)?).ok().into()),
    },
];

/// Text as it is, and anything else as indented JSON.
fn readable(value: &Value) -> Result<String> {
    match to_data(value) {
        data @ (Value::Array(_) | Value::Hash(_)) => json::to_pretty(&data),
        other => Ok(other.to_string()),
    }
}

fn show(call: &mut Call<'_>, is_verbose: bool) -> Result<Value> {
    Context::of(call.compiler)?
        .session
        .operator
        .tell(Event::Message(&readable(call.argument(0))?, is_verbose));
    Ok(Value::Undef)
}

fn find(call: &Call<'_>) -> Result<Option<PathBuf>> {
    Context::of(call.compiler)?.session.find_file(call.str(0)?)
}

fn on_file(
    call: &Call<'_>,
    action: &str,
    work: impl FnOnce(&Path) -> std::io::Result<()>,
) -> Result<Value> {
    let path = Path::new(call.str(0)?);
    work(path)
        .map(|()| Value::Undef)
        .map_err(|cause| Diagnostic::io(action, path, &cause))
}

fn children(call: &mut Call<'_>) -> Result<Value> {
    let name = call.str(0)?;
    let (module, inner) = name.split_once('/').unwrap_or((name, ""));
    let folder = call
        .compiler
        .environment()
        .modules()
        .root(module)
        .map_or_else(|| name.into(), |root| root.join(inner));
    let names = folder.read_dir().and_then(|entries| {
        entries
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    });
    let mut names: Vec<String> = names.map_err(|cause| Diagnostic::io("list", &folder, &cause))?;
    names.sort();
    Ok(names.into_iter().collect())
}

fn no_terminal() -> Failure {
    Failure::of(
        "bolt/no-tty-error",
        error!("cannot ask for input: there is no terminal").hint("give the option 'default'"),
    )
}

fn prompt(call: &mut Call<'_>, context: &Context) -> Fallible<Value> {
    let is_secret = option(call, "sensitive").is_some_and(Value::is_truthy);
    let default = option(call, "default");
    let shown = default
        .filter(|_| !is_secret)
        .map(|default| format!(" [{default}]"))
        .unwrap_or_default();
    let typed = context
        .session
        .operator
        .ask(&format!("{}{shown}", call.str(0)?), is_secret)?;
    let answer = match (typed, default) {
        (Some(typed), default) if !typed.is_empty() || default.is_none() => typed.into(),
        (_, default) => default.cloned().ok_or_else(no_terminal)?,
    };
    Ok(if is_secret {
        Value::sensitive(answer)
    } else {
        answer
    })
}

fn menu(call: &mut Call<'_>, context: &Context) -> Fallible<Value> {
    let choices: Vec<(String, &Value)> = match call.argument(1) {
        Value::Hash(choices) => choices
            .iter()
            .map(|(key, value)| (key.to_string(), value))
            .collect(),
        choices => choices
            .as_slice()
            .iter()
            .zip(1..)
            .map(|(value, number)| (number.to_string(), value))
            .collect(),
    };
    let default = call.argument(2).get("default").and_then(|default| {
        choices
            .iter()
            .find(|(key, value)| *value == default || default.as_str() == Some(key))
    });
    let listing: String = choices
        .iter()
        .map(|(key, value)| format!("({key}) {value}\n"))
        .collect();
    loop {
        let typed = context
            .session
            .operator
            .ask(&format!("{listing}{}", call.str(0)?), false)?;
        let chosen = choices
            .iter()
            .find(|(key, _)| typed.as_deref().map(str::trim) == Some(key));
        match chosen.or(default.filter(|_| typed.as_deref().is_none_or(str::is_empty))) {
            Some((_, value)) => return Ok((*value).clone()),
            None if typed.is_none() => return Err(no_terminal()),
            None => context.session.check_not_stopped()?,
        }
    }
}
