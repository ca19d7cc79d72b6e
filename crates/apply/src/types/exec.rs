//! The `exec` type.
//!
//! Its one property, `returns`, is out of sync whenever the guards (`creates`, `unless` and
//! `onlyif`) say that the command is due, and syncing it runs the command.

use std::path::Path;
use std::time::Duration;

use bunraku_base::{Level, Result, Str, bail, error};
use bunraku_system::{Command, Environment, Output, is_executable, which};
use bunraku_types::values::text_of;
use bunraku_value::Value;

use super::provided;
use crate::context::KnownTypes;
use crate::execute::Execute;
use crate::resource::autorequire;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, ForeignProvider, Instance,
    Property, Refreshes,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// The shell's status for a program that it can't find.
const NOT_FOUND: i32 = 127;
const REDACTED: &str = "[command redacted]";

/// What a script is run for. A module's provider is told.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Guard,
    Change,
}

#[derive(Clone, Copy)]
enum LogOutput {
    Always,
    Never,
    OnFailure,
}

/// A command as the manifest gives it.
#[derive(Clone)]
enum Script {
    Line(Str),
    /// A program and its arguments, which no shell reads.
    Words(Vec<Str>),
}

struct Exec {
    command: Script,
    refresh: Option<Script>,
    onlyif: Vec<Script>,
    unless: Vec<Script>,
    creates: Vec<Str>,
    refresh_only: bool,
    returns: Vec<Str>,
    tries: i64,
    try_sleep: Duration,
    log_output: LogOutput,
    path: Option<String>,
    environment: Vec<(String, String)>,
    /// The user, folder, umask and timeout, which all of its scripts share.
    template: Command,
    cwd: Option<Str>,
    user: Option<Str>,
    uses_shell: bool,
    foreign: Option<Box<dyn ForeignProvider>>,
}

impl Script {
    fn new(value: &Value) -> Option<Self> {
        match value.unwrapped() {
            Value::Array(words) if !words.is_empty() => words
                .iter()
                .map(text_of)
                .collect::<Option<_>>()
                .map(Self::Words),
            Value::Str(line) => Some(Self::Line(line.clone())),
            _ => None,
        }
    }

    /// The first word, without its quotes.
    fn program(&self) -> &str {
        match self {
            Self::Words(words) => words.first().map_or("", Str::as_str),
            Self::Line(line) => {
                let quoted = ['"', '\'']
                    .into_iter()
                    .find_map(|quote| Some(line.strip_prefix(quote)?.split_once(quote)?.0));
                quoted
                    .or_else(|| line.split(' ').next())
                    .unwrap_or_default()
            }
        }
    }

    /// The files to autorequire: the programs named by their path at the start of a line.
    fn files(&self) -> Vec<&str> {
        let Self::Line(text) = self else {
            return vec![self.program()];
        };
        let first = |line| match str::strip_prefix(line, '"') {
            Some(rest) => rest.split('"').next(),
            None => line.split(char::is_whitespace).next(),
        };
        text.lines()
            .filter_map(first)
            .filter(|word| word.starts_with('/'))
            .collect()
    }

    fn value(&self) -> Value {
        match self {
            Self::Line(line) => line.into(),
            Self::Words(words) => words.iter().collect(),
        }
    }
}

fn seconds(declared: &Declaration, name: &str) -> Result<Option<Duration>> {
    let Some(text) = declared.text(name)? else {
        return Ok(None);
    };
    if let Ok(seconds) = text.parse::<f64>()
        && let Ok(duration) = Duration::try_from_secs_f64(seconds.max(0.0))
    {
        return Ok(Some(duration));
    }
    Err(declared.invalid(name, "a number of seconds"))
}

fn template(declared: &Declaration) -> Result<Command> {
    let umask = |text: Str| {
        u32::from_str_radix(&text, 8)
            .ok()
            .filter(|bits| *bits <= 0o7777)
    };
    let is_secret = ["command", "refresh", "onlyif", "unless"]
        .iter()
        .any(|name| declared.is_sensitive(name));
    let mut template = Command::default()
        .secret(is_secret)
        .environment(Environment::SanitizedWithLocale);
    if let Some(directory) = declared.absolute_path("cwd")? {
        template = template.directory(directory.as_str());
    }
    template = template.credentials(declared.text("user")?, declared.text("group")?);
    if let Some(text) = declared.text("umask")? {
        let bits = umask(text).ok_or_else(|| declared.invalid("umask", "octal, like '022'"))?;
        template = template.umask(Some(bits));
    }
    let timeout = seconds(declared, "timeout")?.unwrap_or(DEFAULT_TIMEOUT);
    // A timeout of 0 means none.
    Ok(template.timeout(Some(timeout).filter(|limit| !limit.is_zero())))
}

fn script(declared: &Declaration, name: &str, value: &Value) -> Result<Script> {
    Script::new(value).ok_or_else(|| declared.invalid(name, "a string or an array of strings"))
}

fn guards(declared: &Declaration, name: &str) -> Result<Vec<Script>> {
    let values = declared.get(name).map(Value::as_slice).unwrap_or_default();
    values
        .iter()
        .map(|value| script(declared, name, value))
        .collect()
}

fn returns(declared: &Declaration) -> Result<Vec<Str>> {
    let mut statuses = declared.texts("returns")?;
    if statuses.is_empty() {
        statuses.push("0".into());
    }
    Ok(statuses)
}

fn tries(declared: &Declaration) -> Result<i64> {
    match declared.integer("tries")?.unwrap_or(1) {
        tries @ 1.. => Ok(tries),
        _ => Err(declared.invalid("tries", "1 or more")),
    }
}

/// Splits each `NAME=value`. `None` if one has another form.
fn variables(settings: &[Str]) -> Option<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for setting in settings {
        let (name, value) = setting.split_once('=')?;
        if name.is_empty() {
            return None;
        }
        variables.push((name.into(), value.into()));
    }
    Some(variables)
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let environment = variables(&declared.texts("environment")?);
    let exec = Exec {
        command: match declared.get("command").or(declared.get("name")) {
            Some(value) => script(declared, "command", value)?,
            None => Script::Line(declared.title().clone()),
        },
        refresh: match declared.get("refresh") {
            Some(value) => Some(script(declared, "refresh", value)?),
            None => None,
        },
        onlyif: guards(declared, "onlyif")?,
        unless: guards(declared, "unless")?,
        creates: declared.texts("creates")?,
        refresh_only: declared.is_set("refreshonly")?,
        returns: returns(declared)?,
        tries: tries(declared)?,
        try_sleep: seconds(declared, "try_sleep")?.unwrap_or_default(),
        log_output: match declared.choice("logoutput", &["true", "false", "on_failure"])? {
            Some("true") => LogOutput::Always,
            Some("false") => LogOutput::Never,
            _ => LogOutput::OnFailure,
        },
        path: if declared.has("path") {
            Some(declared.texts("path")?.join(":"))
        } else {
            None
        },
        environment: environment
            .ok_or_else(|| declared.invalid("environment", "of the form NAME=value"))?,
        template: template(declared)?,
        cwd: declared.absolute_path("cwd")?,
        user: declared.text("user")?,
        uses_shell: declared.text("provider")?.as_deref() == Some("shell"),
        foreign: provided::foreign(declared, cx)?,
    };
    if exec.creates.iter().any(|path| !path.starts_with('/')) {
        return Err(declared.invalid("creates", "an absolute path"));
    }
    if exec.path.is_none() && !exec.uses_shell && exec.foreign.is_none() && declared.is_complete() {
        exec.require_full_paths()?;
    }
    Ok(Box::new(exec))
}

impl Exec {
    fn require_full_paths(&self) -> Result<()> {
        let mut scripts = [&self.command]
            .into_iter()
            .chain(&self.refresh)
            .chain(&self.onlyif)
            .chain(&self.unless);
        let Some(script) = scripts.find(|script| !script.program().starts_with('/')) else {
            return Ok(());
        };
        let shown = if self.template.is_secret() {
            REDACTED.into()
        } else {
            script.value().to_string()
        };
        Err(error!("'{shown}' names its program without a path")
            .hint("write the program's full path, or set the path attribute"))
    }

    fn require_program(&self, program: &str, cx: &Context) -> Result<()> {
        let shown = if self.template.is_secret() {
            REDACTED
        } else {
            program
        };
        if !program.starts_with('/') {
            let path = self.path.as_ref().unwrap_or(&cx.options.path);
            if which(program, path).is_none() {
                bail!("the program '{shown}' is not in {path}");
            }
        } else if !Path::new(program).exists() {
            bail!("the program {shown} does not exist");
        } else if !is_executable(Path::new(program)) {
            bail!("{shown} is not an executable file");
        }
        Ok(())
    }

    fn command(&self, script: &Script, cx: &Context) -> Command {
        let words = match script {
            Script::Line(line) if self.uses_shell => Command::shell(line),
            Script::Line(line) => Command::line(line),
            Script::Words(words) => Command::of(words),
        };
        let mut command = self.template.clone().running(words);
        // Puppet sets this for itself once it has a package to manage, and commands that call
        // apt rely on it.
        if cx.with_cache(|known: &mut KnownTypes| known.0.contains_key("package")) {
            command = command.env("DEBIAN_FRONTEND", "noninteractive");
        }
        if let Some(path) = &self.path {
            command = command.env("PATH", path);
        }
        for (name, value) in &self.environment {
            command = command.env(name, value);
        }
        command
    }

    fn run(&mut self, script: &Script, purpose: Purpose, cx: &Context) -> Result<Output> {
        if let Some(provider) = &mut self.foreign {
            let is_guard = purpose == Purpose::Guard;
            let answer = provider.call("run", &[script.value(), is_guard.into()], cx)?;
            let [output, status] = answer.as_slice() else {
                bail!("the provider's run gave no output and status")
            };
            let status = status.as_int().and_then(|status| status.try_into().ok());
            return Ok(Output::new(
                status,
                output.as_bytes().unwrap_or_default().into(),
            ));
        }
        if !self.uses_shell {
            self.require_program(script.program(), cx)?;
        }
        let command = self.command(script, cx);
        let output = command.run(cx)?;
        // A missing program is an error even in a guard, where it might pass for a "no".
        if output.status() == Some(NOT_FOUND) {
            Err(command.failure(&output))
        } else {
            Ok(output)
        }
    }

    fn log(&self, output: &Output, level: Level, cx: &Context) {
        if self.template.is_secret() {
            return cx.say(level, format_args!("[output redacted]"));
        }
        // The whole is redacted first, as a secret may span lines.
        let mut text = output.text();
        if let Some(declared) = cx.declaration() {
            text = declared.redact(text);
        }
        for line in text.lines() {
            cx.say(level, format_args!("{line}"));
        }
    }

    fn guard_succeeds(&mut self, guard: &Script, cx: &Context) -> Result<bool> {
        let output = self.run(guard, Purpose::Guard, cx)?;
        self.log(&output, Level::Debug, cx);
        Ok(output.is_success())
    }

    /// Whether `creates`, `unless` and `onlyif` all let the command run.
    fn is_due(&mut self, cx: &Context) -> Result<bool> {
        if self
            .creates
            .iter()
            .any(|path| Path::new(path.as_str()).exists())
        {
            return Ok(false);
        }
        for guard in self.unless.clone() {
            if self.guard_succeeds(&guard, cx)? {
                return Ok(false);
            }
        }
        for guard in self.onlyif.clone() {
            if !self.guard_succeeds(&guard, cx)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs the command until its status is one of `returns`, at most `tries` times.
    fn execute(&mut self, cx: &Context) -> Result<()> {
        let script = self.command.clone();
        let mut tries = self.tries;
        loop {
            let output = self.run(&script, Purpose::Change, cx)?;
            let is_good = output
                .status()
                .is_some_and(|status| self.returns.contains(&status.to_string().into()));
            tries -= 1;
            if !is_good && tries > 0 {
                std::thread::sleep(self.try_sleep);
                continue;
            }
            let is_logged = match self.log_output {
                LogOutput::Always => true,
                LogOutput::Never => false,
                LogOutput::OnFailure => !is_good,
            };
            if is_logged {
                self.log(&output, cx.level(), cx);
            }
            if is_good {
                return Ok(());
            }
            bail!(
                "'{}' {}, instead of {}",
                self.command(&script, cx).shown(),
                output.ending(),
                self.returns.join(" or ")
            );
        }
    }
}

impl Instance for Exec {
    fn claim(&self) -> Claim {
        if self.foreign.is_some() {
            Claim::Everything
        } else {
            Claim::Nothing
        }
    }

    fn provider(&self) -> Option<&str> {
        Some(match &self.foreign {
            Some(provider) => provider.name(),
            None if self.uses_shell => "shell",
            None => "posix",
        })
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        let scripts = [&self.command]
            .into_iter()
            .chain(&self.onlyif)
            .chain(&self.unless);
        let mut relations = Vec::new();
        if let Some(cwd) = &self.cwd {
            relations.push(autorequire("File", cwd));
        }
        for path in scripts.flat_map(Script::files) {
            relations.push(autorequire("File", path));
        }
        if let Some(user) = &self.user
            && user.parse::<u32>().is_err()
        {
            relations.push(autorequire("User", user));
        }
        Ok(relations)
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        match &mut self.foreign {
            Some(provider) => provider.why_unsuitable(cx),
            None => Ok(None),
        }
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(vec![Property::new(
            "returns",
            self.returns.iter().collect::<Value>(),
        )])
    }

    fn retrieve(&mut self, _property: &str, cx: &Context) -> Result<Value> {
        Ok(if !self.refresh_only && self.is_due(cx)? {
            "notrun".into()
        } else {
            self.returns.iter().collect()
        })
    }

    fn announce(&mut self, _change: Change, _cx: &Context) -> Result<Announcement> {
        Ok(Announcement {
            event_name: Some("executed_command".into()),
            message: Some("ran successfully".into()),
            ..Announcement::default()
        })
    }

    fn sync(&mut self, _change: Change, cx: &Context) -> Result<()> {
        self.execute(cx)
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if !self.is_due(cx)? {
            return Ok(());
        }
        let Some(script) = self.refresh.clone() else {
            return self.execute(cx);
        };
        let output = self.run(&script, Purpose::Change, cx)?;
        if !output.is_success() {
            cx.say(
                Level::Warning,
                format_args!(
                    "the refresh command {}, which does not count as a failure",
                    output.ending()
                ),
            );
        }
        Ok(())
    }
}
