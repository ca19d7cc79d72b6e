//! Functions for output, prompts, and the files and environment of this machine.

use std::path::Path;

use bunraku_base::{Diagnostic, Level, Result, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::{CompileCall, PureCall};
use bunraku_value::{Value, json, yaml};

use super::Usable::{Anywhere, InPlan};
use super::{Context, PlanFunction, is_on, option};
use crate::{Event, Failure, to_data};

/// A function that logs at one level.
macro_rules! logger {
    ($name:literal, $level:ident) => {
        PlanFunction {
            name: $name,
            signatures: &["($value)"],
            doc: "Logs a value at this level.",
            run: Anywhere(|call, context| log(call, context, Level::$level)),
        }
    };
}

const PATH: &[&str] = &["(String[1] $path)"];

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "out::message",
        signatures: &["($value)"],
        doc: "Shows a value.",
        run: Anywhere(|call, context| show(call, context, |text| Event::Message(text))),
    },
    PlanFunction {
        name: "out::verbose",
        signatures: &["($value)"],
        doc: "Shows a value with `--verbose`.",
        run: Anywhere(|call, context| show(call, context, |text| Event::VerboseMessage(text))),
    },
    logger!("log::trace", Debug),
    logger!("log::debug", Debug),
    logger!("log::info", Info),
    logger!("log::warn", Warning),
    logger!("log::error", Error),
    logger!("log::fatal", Critical),
    PlanFunction {
        name: "prompt",
        signatures: &["(String $prompt, Hash[String[1], Any] $options = {})"],
        doc: "Asks for a line, with the options `sensitive` and `default`.",
        run: InPlan(prompt),
    },
    PlanFunction {
        name: "prompt::menu",
        signatures: &[
            "(String $prompt, Variant[Array[Any, 1], Hash[String[1], Any, 1]] $choices, \
             Hash[String[1], Any] $options = {})",
        ],
        doc: "Asks for one of several choices, with the option `default`.",
        run: InPlan(menu),
    },
    PlanFunction {
        name: "file::read",
        signatures: PATH,
        doc: "The content of a file of this machine or of a module.",
        run: Anywhere(|call, context| {
            let path = context
                .session
                .existing_file(call.str(0)?)
                .map_err(|failure| failure.diagnostic)?;
            Ok(Value::from_bytes(bunraku_base::read_bounded(&path)?))
        }),
    },
    PlanFunction {
        name: "file::exists",
        signatures: PATH,
        doc: "Whether a file exists.",
        run: Anywhere(|call, context| {
            Ok(context.session.find_file(call.str(0)?)?.is_some().into())
        }),
    },
    PlanFunction {
        name: "file::readable",
        signatures: PATH,
        doc: "Whether a file can be read.",
        run: Anywhere(|call, context| {
            let path = context.session.find_file(call.str(0)?)?;
            let is_readable = path.is_some_and(|path| std::fs::File::open(path).is_ok());
            Ok(is_readable.into())
        }),
    },
    PlanFunction {
        name: "file::write",
        signatures: &["(String[1] $path, String $content)"],
        doc: "Writes a file on this machine.",
        run: Anywhere(|call, context| {
            change_file(call, context, "write", |path| {
                std::fs::write(path, call.argument(1).as_bytes().unwrap_or_default())
            })
        }),
    },
    PlanFunction {
        name: "file::delete",
        signatures: PATH,
        doc: "Deletes a file on this machine.",
        run: Anywhere(|call, context| {
            change_file(call, context, "delete", |path| std::fs::remove_file(path))
        }),
    },
    PlanFunction {
        name: "file::join",
        signatures: &["(String $part, String *$more)"],
        doc: "Joins parts of a path with `/`.",
        run: Anywhere(|call, _| {
            let parts = call.arguments.iter().map(Value::to_string);
            Ok(parts.reduce(join_path).into())
        }),
    },
    PlanFunction {
        name: "dir::children",
        signatures: PATH,
        doc: "The names in a folder of this machine or of a module, sorted.",
        run: Anywhere(children),
    },
    PlanFunction {
        name: "bunraku::parse_yaml",
        signatures: &["(String $text)"],
        doc: "For the bundled plans, which can't count on stdlib: the value of YAML or JSON.",
        run: Anywhere(|call, _| Ok(yaml::parse(call.str(0)?, "the output")?)),
    },
    PlanFunction {
        name: "system::env",
        signatures: &["(String $name)"],
        doc: "An environment variable of this process, or `undef`.",
        run: Anywhere(|call, _| Ok(std::env::var(call.str(0)?).ok().into())),
    },
];

fn join_path(path: String, part: String) -> String {
    let path = path.trim_end_matches('/');
    let part = part.trim_start_matches('/');
    format!("{path}/{part}")
}

/// Text as it is, and anything else as indented JSON.
fn readable(value: &Value) -> Result<String> {
    match to_data(value) {
        data @ (Value::Array(_) | Value::Hash(_)) => json::to_pretty(&data),
        other => Ok(other.to_string()),
    }
}

fn log(call: &PureCall<'_>, context: &Context, level: Level) -> Flow<Value> {
    let text = readable(call.argument(0))?;
    context.session.log.say(level, format_args!("{text}"));
    Ok(Value::Undef)
}

fn show(call: &PureCall<'_>, context: &Context, event: fn(&str) -> Event<'_>) -> Flow<Value> {
    let text = readable(call.argument(0))?;
    context.session.operator.tell(event(&text));
    Ok(Value::Undef)
}

/// `action` is the verb for the error.
fn change_file(
    call: &PureCall<'_>,
    context: &Context,
    action: &str,
    work: impl FnOnce(&Path) -> std::io::Result<()>,
) -> Flow<Value> {
    let path = Path::new(call.str(0)?);
    if context.session.noop {
        context
            .session
            .note_left_out(format!("{action} {} on this machine", path.display()));
        return Ok(Value::Undef);
    }
    work(path).map_err(|cause| Diagnostic::io(action, path, &cause))?;
    Ok(Value::Undef)
}

fn children(call: &mut CompileCall<'_>, _: &Context) -> Flow<Value> {
    let name = call.str(0)?;
    let (module, inner) = name.split_once('/').unwrap_or((name, ""));
    let folder = call
        .compile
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

/// The default counts for an empty line, and where there is no terminal.
fn prompt(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let is_secret = is_on(call, "sensitive");
    let default = option(call, "default");
    let shown = match default {
        Some(default) if !is_secret => format!(" [{default}]"),
        _ => String::new(),
    };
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

/// Asks until the answer is one of the keys. The choices of an array are numbered from 1.
fn menu(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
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
        let is_blank = typed.as_deref().is_none_or(str::is_empty);
        let chosen = if is_blank { chosen.or(default) } else { chosen };
        match chosen {
            Some((_, value)) => return Ok((*value).clone()),
            None if typed.is_none() => return Err(no_terminal().into()),
            None => context.session.check_not_stopped()?,
        }
    }
}
