//! The `exec` type.

use std::time::Duration;

use bunraku_base::{Result, Str, error};
use bunraku_value::Value;

use crate::description::{Description, namevar, parameter, property};
use crate::values::text_of;
use crate::{Accepts, Declaration, Matching};

pub const DESCRIPTION: Description = Description {
    name: "exec",
    summary: "Runs a command, unless a guard says that there is no need.",
    isomorphic: false,
    providers: &["posix", "shell"],
    attributes: &[
        namevar(
            "command",
            "A command line, or an array of a program and its arguments.",
        ),
        property("returns", "The exit statuses that mean success.")
            .matching(Matching::List)
            .default("0"),
        parameter("path", "The folders in which programs are looked for.").accepts(
            Accepts::Tested {
                expectation: "a string or an array of strings",
                test: |value| value.flattened().iter().all(Value::is_string),
            },
        ),
        parameter("user", "Who runs the command."),
        parameter("group", "The group that it runs with."),
        parameter("cwd", "The folder that it runs in.").accepts(Accepts::ABSOLUTE_PATH),
        parameter(
            "logoutput",
            "When its output is logged: true, false or on_failure.",
        )
        .words(&["true", "false", "on_failure"])
        .default("on_failure"),
        parameter(
            "refresh",
            "What to run on a refresh, instead of the command.",
        ),
        parameter("environment", "Variables to set, each as NAME=value.").accepts(
            Accepts::Tested {
                expectation: "of the form NAME=value",
                test: has_assignment,
            },
        ),
        parameter("umask", "The umask, in octal.").accepts(Accepts::Tested {
            expectation: "a string in octal, such as '022'",
            test: |value| umask(value).is_some(),
        }),
        parameter(
            "timeout",
            "Seconds after which the command is stopped. 0 waits for ever.",
        )
        .accepts(Accepts::Tested {
            expectation: "a number of seconds",
            test: |value| number(value).is_some(),
        })
        .default("300"),
        parameter("tries", "How often a failing command is tried.")
            .accepts(Accepts::Tested {
                expectation: "1 or more",
                test: |value| {
                    text_of(value).is_some_and(|text| matches!(text.parse(), Ok(1_u64..)))
                },
            })
            .default("1"),
        parameter("try_sleep", "Seconds between tries.")
            .accepts(Accepts::Tested {
                expectation: "0 or more seconds",
                test: |value| number(value).is_some_and(|seconds| seconds >= 0.0),
            })
            .default("0"),
        parameter("refreshonly", "true runs the command only on a refresh.")
            .accepts(Accepts::TRUE_OR_FALSE),
        parameter(
            "creates",
            "Paths. If one of them exists, the command does not run.",
        )
        .accepts(Accepts::ABSOLUTE_PATH),
        parameter(
            "unless",
            "Commands. If one of them succeeds, the command does not run.",
        ),
        parameter(
            "onlyif",
            "Commands that must all succeed for the command to run.",
        ),
        parameter(
            "provider",
            "posix needs a program as the first word; shell takes any shell code.",
        ),
    ],
    rules: check,
    ..Description::PLAIN
};

/// A command as the manifest gives it.
#[derive(Clone, Debug)]
pub enum Script {
    Line(Str),
    /// A program and its arguments, which no shell reads.
    Words(Vec<Str>),
}

/// All that an `exec` may run.
#[derive(Clone, Debug)]
pub struct Scripts {
    pub command: Script,
    pub refresh: Option<Script>,
    pub onlyif: Vec<Script>,
    pub unless: Vec<Script>,
}

impl Script {
    fn new(value: &Value) -> Option<Self> {
        match value.unwrapped() {
            Value::Str(line) => Some(Self::Line(line.clone())),
            words @ Value::Array(_) => {
                let words: Option<_> = words.flattened().iter().map(text_of).collect();
                words.map(Self::Words)
            }
            _ => None,
        }
    }

    /// The first word, without its quotes. As in Puppet, a quoted word wins at the start of any line.
    pub fn program(&self) -> &str {
        match self {
            Self::Words(words) => words.first().map_or("", Str::as_str),
            Self::Line(line) => {
                let later = line.match_indices('\n').map(|(at, _)| at + 1);
                let quoted = [0]
                    .into_iter()
                    .chain(later)
                    .find_map(|at| quoted_start(&line[at..]));
                quoted
                    .or_else(|| line.split(' ').next())
                    .unwrap_or_default()
            }
        }
    }

    fn lines(&self) -> std::str::Lines<'_> {
        match self {
            Self::Line(text) => text.lines(),
            Self::Words(_) => self.program().lines(),
        }
    }

    /// As a Ruby provider gets it.
    pub fn value(&self) -> Value {
        match self {
            Self::Line(line) => line.into(),
            Self::Words(words) => words.iter().collect(),
        }
    }
}

impl Scripts {
    pub fn new(declared: &Declaration) -> Result<Self> {
        let script = |name: &str, value: &Value| {
            Script::new(value)
                .ok_or_else(|| declared.invalid(name, "a string or an array of strings"))
        };
        let guards = |name: &str| -> Result<Vec<Script>> {
            let values = declared.get(name).map(Value::as_slice).unwrap_or_default();
            values.iter().map(|value| script(name, value)).collect()
        };
        Ok(Self {
            command: match declared.get("command").or(declared.get("name")) {
                Some(value) => script("command", value)?,
                None => Script::Line(declared.title().clone()),
            },
            refresh: match declared.get("refresh") {
                Some(value) => Some(script("refresh", value)?),
                None => None,
            },
            onlyif: guards("onlyif")?,
            unless: guards("unless")?,
        })
    }

    fn command_and_guards(&self) -> impl Iterator<Item = &Script> {
        [&self.command]
            .into_iter()
            .chain(&self.onlyif)
            .chain(&self.unless)
    }

    /// The files to autorequire: the programs named by their path at the start of a line. Only in
    /// the command may that be in double quotes.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let lines = self.command_and_guards().flat_map(Script::lines);
        let bare = lines.filter_map(|line| line.split(char::is_whitespace).next());
        let quoted = self
            .command
            .lines()
            .filter_map(|line| line.strip_prefix('"')?.split('"').next());
        bare.filter(|word| word.starts_with('/')).chain(quoted)
    }
}

/// Whether the commands and their output must stay out of messages.
pub fn is_secret(declared: &Declaration) -> bool {
    ["command", "refresh", "onlyif", "unless"]
        .iter()
        .any(|name| declared.is_sensitive(name))
}

/// `timeout` or `try_sleep`. A negative number counts as 0.
pub fn duration(declared: &Declaration, name: &str) -> Result<Duration> {
    let seconds = declared.text(name)?.and_then(|text| number(&text.into()));
    Ok(Duration::try_from_secs_f64(seconds.unwrap_or(0.0).max(0.0)).unwrap_or(Duration::MAX))
}

/// The bits of a value of `umask`.
pub fn umask(value: &Value) -> Option<u32> {
    let digits = value.as_str().filter(|text| !text.starts_with('+'))?;
    u32::from_str_radix(digits, 8)
        .ok()
        .filter(|bits| *bits <= 0o7777)
}

/// The name and the value in an element of `environment`. `None` for one such as `export A=1`,
/// which Puppet accepts and then passes over.
pub fn variable(setting: &str) -> Option<(&str, &str)> {
    let (name, value) = setting.split_once('=')?;
    (!name.is_empty() && name.chars().all(is_word_letter)).then_some((name, value))
}

/// What stands in quotes at the start of `text`.
fn quoted_start(text: &str) -> Option<&str> {
    let quote = text
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))?;
    let (inner, _) = text[1..].split_once(quote)?;
    (!inner.is_empty()).then_some(inner)
}

fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn has_assignment(value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    text.match_indices('=')
        .any(|(at, _)| text[..at].ends_with(is_word_letter))
}

fn number(value: &Value) -> Option<f64> {
    text_of(value)?
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

fn check(declared: &Declaration) -> Result<()> {
    let scripts = Scripts::new(declared)?;
    if declared
        .get("cwd")
        .is_some_and(|cwd| cwd.as_array().is_some())
    {
        return Err(declared.invalid("cwd", "one path"));
    }
    let is_posix = declared
        .text("provider")?
        .is_none_or(|name| name == "posix");
    if !is_posix {
        return Ok(());
    }
    check_programs(declared, &scripts, |program| program.starts_with('/'))
}

/// Without a `path`, each program must be named by an absolute one.
pub(crate) fn check_programs(
    declared: &Declaration,
    scripts: &Scripts,
    is_absolute: fn(&str) -> bool,
) -> Result<()> {
    if declared.has("path") || !declared.is_complete() {
        return Ok(());
    }
    let mut all = scripts.command_and_guards().chain(&scripts.refresh);
    let Some(script) = all.find(|script| !is_absolute(script.program())) else {
        return Ok(());
    };
    let shown = if is_secret(declared) {
        "[command redacted]".into()
    } else {
        script.value().to_string()
    };
    Err(error!("'{shown}' names its program without a path")
.phrased(format_args!("'{shown}' is not qualified and no path was specified. Please qualify the command or specify a path."))
        .hint("write the program's full path, or set the path attribute"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::refusal;

    #[test]
    fn only_what_puppet_refuses_is_refused() {
        let exec = |name, value: Value| refusal(&DESCRIPTION, "/bin/true", &[(name, value)]);
        assert!(exec("unless", "true".into()).contains("without a path"));
        assert!(exec("umask", 22.into()).contains("octal"));
        assert!(exec("try_sleep", (-1).into()).contains("0 or more"));
        assert!(exec("environment", "=1".into()).contains("NAME=value"));
        assert_eq!(exec("environment", "export A=1".into()), "");
        assert_eq!(exec("timeout", (-1).into()), "");
        assert_eq!(variable("export A=1"), None);
    }

    #[test]
    fn a_quoted_program_is_required_only_by_the_command() {
        let declared = Declaration::new("exec", "\"/a b\" x\n/c y")
            .with("unless", "\"/d\"")
            .with("onlyif", "/e z");
        let scripts = Scripts::new(&declared).unwrap();
        assert_eq!(Vec::from_iter(scripts.files()), ["/c", "/e", "/a b"]);
    }
}
