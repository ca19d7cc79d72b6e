//! Plans in YAML, which are translated to the language and then run as any other.

use std::sync::Arc;

use bunraku_base::{Result, Source, Str, bail, error, with_stack};
use bunraku_value::yaml::{self, Quoting};
use bunraku_value::{Hash, Value};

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

/// How a string is written says whether it is code. Code is kept as a symbol.
fn classify(quoting: Quoting, text: Str) -> Value {
    match quoting {
        Quoting::Plain if text.starts_with('$') => Value::Symbol(format!("({text})").into()),
        Quoting::Literal => Value::Symbol(format!("with() || {{ {text}\n}}").into()),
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
        Value::Hash(hash) => format!(
            "{{{}}}",
            list(
                hash.iter()
                    .map(|(key, value)| format!("{} => {}", code(key), code(value)))
                    .collect()
            )
        ),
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

    let mut comment = format!(
        "# {}\n# @private {}\n",
        one_line(prose.get("description")),
        one_line(prose.get("private"))
    );
    let mut parameters = Vec::new();
    for parameter in plan
        .get("parameters")
        .and_then(Value::as_hash)
        .into_iter()
        .flat_map(|all| all.keys())
    {
        let as_written = |key| {
            prose
                .get("parameters")
                .and_then(|all| all.get(parameter.as_str()?)?.get(key))
        };
        let default = as_written("default")
            .map(|default| format!(" = {}", code(default)))
            .unwrap_or_default();
        parameters.push(format!(
            "{} {}{default}",
            one_line(as_written("type")),
            variable(parameter)?
        ));
        comment += &format!(
            "# @param {parameter} {}\n",
            one_line(as_written("description"))
        );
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
    let text = format!(
        "{comment}plan {name}({}) {{\n{body}  return({result})\n}}\n",
        parameters.join(", ")
    );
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
fn options(step: &Value) -> String {
    let mut options = Hash::default();
    for key in ["catch_errors", "run_as", "env_vars", "noop"] {
        if let Some(value) = step.get(key) {
            options.insert(format!("_{key}"), value.clone());
        }
    }
    if let Some(arguments) = step.get("arguments") {
        options.insert("arguments", arguments.clone());
    }
    code(&options.into())
}

/// The expression for a step, whose key `action` has the value `subject`.
fn call(step: &Value, action: &str, subject: &Value) -> Result<String> {
    let needed = |key| {
        step.get(key)
            .map(code)
            .ok_or_else(|| error!("a step with '{action}' needs '{key}'"))
    };
    let targets = || needed("targets").or_else(|missing| needed("target").map_err(|_| missing));
    let description = step
        .get("description")
        .map(|text| format!("{}, ", code(text)))
        .unwrap_or_default();
    let options = options(step);
    let parameters = format!(
        "{} + {options}",
        step.get("parameters")
            .filter(|given| !given.is_undef())
            .map_or("{}".into(), code)
    );
    Ok(match action {
        "command" | "script" => format!(
            "run_{action}({}, {}, {description}{options})",
            code(subject),
            targets()?
        ),
        "task" => format!(
            "run_task({}, {}, {description}{parameters})",
            code(subject),
            targets()?
        ),
        "plan" => format!(
            "run_plan({}, {}{parameters})",
            code(subject),
            targets().map(|targets| targets + ", ").unwrap_or_default()
        ),
        "upload" | "download" => format!(
            "{action}_file({}, {}, {}, {description}{options})",
            code(subject),
            needed("destination")?,
            targets()?
        ),
        "message" | "verbose" => format!("out::{action}({})", code(subject)),
        "resources" => {
            let labelled = step.get("description").map_or(String::new(), |text| {
                format!(" + {{'_description' => {}}}", code(text))
            });
            format!(
                "with({}) |$_targets| {{ apply_prep($_targets) apply($_targets, \
                 {options}{labelled}) {{ {} }} }}",
                targets()?,
                resources(subject)?
            )
        }
        _ => format!("with() || {{ {} }}", code(subject)),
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
            "{} {{ {}: * => {} }}",
            format_args!("Resource[{}]", code(kind)),
            code(title),
            resource.get("parameters").map_or("{}".into(), code)
        ))
    };
    Ok(list
        .as_slice()
        .iter()
        .map(declaration)
        .collect::<Result<Vec<_>>>()?
        .join(" -> "))
}
