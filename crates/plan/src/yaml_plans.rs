//! Plans in YAML, which are translated to the language and then run as any other. `plan convert`
//! prints the translation, so it is written for people to read.

use std::sync::Arc;

use bunraku_base::{Result, Source, Str, bail, error, with_stack};
use bunraku_value::yaml::{self, Quoting};
use bunraku_value::{Hash, Value};

use crate::hashes::shallow_merge;

const PLAN_KEYS: [&str; 6] = [
    "version",
    "description",
    "private",
    "parameters",
    "steps",
    "return",
];
const STEP_KEYS: [&str; 13] = [
    "name",
    "description",
    "targets",
    "parameters",
    "arguments",
    "destination",
    "catch_errors",
    "run_as",
    "env_vars",
    "noop",
    "pwsh_params",
    "source",
    "target",
];
const ACTIONS: [&str; 10] = [
    "command",
    "script",
    "task",
    "plan",
    "upload",
    "download",
    "eval",
    "message",
    "verbose",
    "resources",
];

const BLOCK_START: &str = "with() || {";

/// How a string is written says whether it is code. Code is kept as a symbol.
fn classify(quoting: Quoting, text: Str) -> Value {
    match quoting {
        Quoting::Plain if is_variable(&text) => Value::Symbol(text),
        Quoting::Plain if text.starts_with('$') => Value::Symbol(format!("({text})").into()),
        Quoting::Literal => Value::Symbol(block(&text).into()),
        Quoting::Double if text.contains('$') && !text.contains(['"', '\\']) => {
            Value::Symbol(format!("\"{text}\"").into())
        }
        Quoting::Double if text.contains('$') => {
            // A heredoc interpolates as double quotes do, and needs no escapes.
            let tag = (0..)
                .map(|number| format!("END{number}"))
                .find(|tag| !text.contains(tag.as_str()))
                .unwrap_or_default();
            Value::Symbol(format!("@(\"{tag}\")\n{text}\n-{tag}\n").into())
        }
        _ => text.into(),
    }
}

/// Whether code is a variable, perhaps with methods after it, and so needs no parentheses.
fn is_variable(code: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.".contains(letter);
    code.strip_prefix('$')
        .is_some_and(|rest| rest.chars().all(is_plain))
}

/// Statements as one expression, with a scope of their own. Later lines are not indented, since
/// they may be inside a string.
fn block(statements: &str) -> String {
    format!(
        "{BLOCK_START}\n    {}\n  }}",
        statements.trim_end_matches('\n')
    )
}

/// A value as an expression of the language.
fn code(value: &Value) -> String {
    let list = |parts: Vec<String>| parts.join(", ");
    with_stack(|| match value {
        Value::Symbol(code) => code.to_string(),
        Value::Str(text) => format!(
            "'{}'",
            text.as_str().replace('\\', r"\\").replace('\'', r"\'")
        ),
        Value::Array(array) => format!("[{}]", list(array.iter().map(code).collect())),
        Value::Hash(hash) => {
            let entry = |(key, value)| format!("{} => {}", code(key), code(value));
            format!("{{{}}}", list(hash.iter().map(entry).collect()))
        }
        other => other.code().to_string(),
    })
}

fn check_keys(hash: &Hash, known: &[&[&str]]) -> Result<()> {
    let known = known.concat();
    let is_known = |key: &Value| key.as_str().is_some_and(|key| known.contains(&key));
    match hash.keys().find(|key| !is_known(key)) {
        Some(key) => Err(error!("unknown key '{key}'").suggest(&key.to_string(), &known)),
        None => Ok(()),
    }
}

/// Text as it can stand in a comment.
fn one_line(text: Option<&Value>) -> String {
    let text = text.map(Value::to_string).unwrap_or_default();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A name with its `$`. It is checked, since it goes into code as it is.
fn variable(name: &Value) -> Result<String> {
    let is_valid = |name: &&str| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    name.as_str()
        .filter(is_valid)
        .map(|name| format!("${name}"))
        .ok_or_else(|| error!("{} is not a valid name", name.code()))
}

/// The plan as Puppet code, with its descriptions in the comment above it.
pub(crate) fn translate(name: &str, source: &Source) -> Result<Arc<Source>> {
    let plan = yaml::parse_by_quoting(source.text(), source.name(), classify)?;
    // Descriptions, types and defaults are never code, however they are quoted.
    let prose = yaml::parse(source.text(), source.name())?;
    check_keys(
        plan.as_hash()
            .ok_or_else(|| error!("a plan must be a hash"))?,
        &[&PLAN_KEYS],
    )?;

    let mut comment = String::new();
    let description = one_line(prose.get("description"));
    if !description.is_empty() {
        comment += &format!("# {description}\n");
    }
    if one_line(prose.get("private")) == "true" {
        comment += "# @api private\n";
    }
    let mut parameters = String::new();
    let declared = plan.get("parameters").and_then(Value::as_hash);
    for parameter in declared.into_iter().flat_map(|all| all.keys()) {
        let as_written = |key| {
            prose
                .get("parameters")
                .and_then(|all| all.get(parameter.as_str()?)?.get(key))
        };
        let default = as_written("default")
            .map(|default| format!(" = {}", code(default)))
            .unwrap_or_default();
        let data_type = one_line(as_written("type"));
        let declaration = format!("{data_type} {}{default}", variable(parameter)?);
        parameters += &format!("  {},\n", declaration.trim_start());
        let tag = format!(
            "# @param {parameter} {}",
            one_line(as_written("description"))
        );
        comment += &format!("{}\n", tag.trim_end());
    }
    let steps = plan
        .get("steps")
        .and_then(Value::as_array)
        .ok_or_else(|| error!("a plan needs a list of 'steps'"))?;
    let steps = steps.iter().zip(1..).map(|(each, number)| {
        step(each).map_err(|error| error.context(format_args!("step {number}")))
    });
    let body = steps.collect::<Result<String>>()?;
    let result = plan.get("return").map_or("undef".into(), code);
    if !parameters.is_empty() {
        parameters = format!(" (\n{parameters})");
    }
    let text = format!("{comment}plan {name}{parameters} {{\n{body}  return({result})\n}}\n");
    Ok(Source::inline(
        format!("{} (as Puppet code)", source.name()),
        text,
    ))
}

/// One statement.
fn step(step: &Value) -> Result<String> {
    let keys = step
        .as_hash()
        .ok_or_else(|| error!("a step must be a hash"))?;
    check_keys(keys, &[&STEP_KEYS, &ACTIONS])?;
    let actions: Vec<_> = ACTIONS
        .iter()
        .filter_map(|&action| Some((action, step.get(action)?)))
        .collect();
    let [(action, subject)] = actions[..] else {
        bail!("a step needs exactly one of {}", ACTIONS.join(", "))
    };
    let call = call(step, action, subject)?;
    Ok(match step.get("name") {
        Some(name) => format!("  {} = {call}\n", variable(name)?),
        None => format!("  {call}\n"),
    })
}

/// The hash of options for the function that a step calls.
fn options(step: &Value) -> Hash {
    let mut options = Hash::default();
    for key in ["catch_errors", "run_as", "env_vars", "noop"] {
        if let Some(value) = step.get(key) {
            options.insert(format!("_{key}"), value.clone());
        }
    }
    if let Some(arguments) = step.get("arguments") {
        options.insert("arguments", arguments.clone());
    }
    options
}

/// A function's call. An argument that is empty, or an empty hash of options, is left out.
fn function(name: &str, arguments: &[&str], options: &str) -> String {
    let mut arguments = arguments.to_vec();
    if options != "{}" {
        arguments.push(options);
    }
    arguments.retain(|argument| !argument.is_empty());
    format!("{name}({})", arguments.join(", "))
}

/// The hash of a task's or a plan's parameters, with the options among them.
fn parameters(step: &Value) -> String {
    let options = options(step);
    match step.get("parameters") {
        None | Some(Value::Undef) => code(&options.into()),
        Some(Value::Hash(given)) => code(&shallow_merge(given, &options).into()),
        Some(expression) => format!("{} + {}", code(expression), code(&options.into())),
    }
}

/// The expression for a step, whose key `action` has the value `subject`.
fn call(step: &Value, action: &str, subject: &Value) -> Result<String> {
    let needed = |key| {
        step.get(key)
            .map(code)
            .ok_or_else(|| error!("a step with '{action}' needs '{key}'"))
    };
    let targets = || needed("targets").or_else(|missing| needed("target").map_err(|_| missing));
    let description = step.get("description").map(code).unwrap_or_default();
    let mut options = options(step);
    let what = code(subject);
    Ok(match action {
        "command" | "script" => function(
            &format!("run_{action}"),
            &[&what, &targets()?, &description],
            &code(&options.into()),
        ),
        "task" => function(
            "run_task",
            &[&what, &targets()?, &description],
            &parameters(step),
        ),
        "plan" => function(
            "run_plan",
            &[&what, &targets().unwrap_or_default()],
            &parameters(step),
        ),
        "upload" | "download" => function(
            &format!("{action}_file"),
            &[&what, &needed("destination")?, &targets()?, &description],
            &code(&options.into()),
        ),
        "message" | "verbose" => format!("out::{action}({what})"),
        "resources" => {
            if let Some(text) = step.get("description") {
                options.insert("_description", text.clone());
            }
            format!(
                "with({}) |$_targets| {{\n    apply_prep($_targets)\n    {} {{\n      {}\n    }}\n  }}",
                targets()?,
                function("apply", &["$_targets"], &code(&options.into())),
                resources(subject)?
            )
        }
        _ if what.starts_with(BLOCK_START) => what,
        // The block gives an assignment a scope, and lets a value stand where it has no effect.
        _ => format!("{BLOCK_START} {what} }}"),
    })
}

/// Declarations, chained in their order.
fn resources(list: &Value) -> Result<String> {
    let declaration = |resource: &Value| {
        let short = resource.as_hash().and_then(|keys| {
            keys.iter()
                .find(|(key, _)| key.as_str() != Some("parameters"))
        });
        let (kind, title) = resource
            .get("type")
            .zip(resource.get("title"))
            .or(short)
            .ok_or_else(|| error!("a resource needs a type and a title"))?;
        Ok(format!(
            "Resource[{}] {{ {}: * => {} }}",
            code(kind),
            code(title),
            resource.get("parameters").map_or("{}".into(), code)
        ))
    };
    Ok(list
        .as_slice()
        .iter()
        .map(declaration)
        .collect::<Result<Vec<_>>>()?
        .join("\n      -> "))
}
