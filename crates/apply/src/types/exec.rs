//! The `exec` type.

use std::path::Path;
use std::time::Duration;

use bunraku_base::{Level, Result, Str, bail, error};
use bunraku_system::{Command, Environment, Output, is_executable, which};
use bunraku_value::Value;

use super::provided;
use crate::context::KnownTypes;
use crate::execute::Execute;
use crate::resource::autorequire;
use crate::values::text_of;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, ForeignProvider, Instance,
    Property, Refreshes,
};

#[derive(Clone)]
enum Script {
    Line(Str),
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
    /// `None` logs the output of a failure.
    logs_output: Option<bool>,
    path: Option<String>,
    environment: Vec<(String, String)>,
    /// All but the words.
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

    /// The programs that are named by their path, at the start of a line.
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
    let parse = |text: Str| Duration::try_from_secs_f64(text.parse::<f64>().ok()?.max(0.0)).ok();
    declared
        .text(name)?
        .map(|text| parse(text).ok_or_else(|| declared.invalid(name, "a number of seconds")))
        .transpose()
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
    let timeout = seconds(declared, "timeout")?.unwrap_or(Duration::from_secs(300));
    Ok(template.timeout(Some(timeout).filter(|limit| !limit.is_zero())))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let script = |name: &str, value: &Value| {
        Script::new(value).ok_or_else(|| declared.invalid(name, "a string or an array of strings"))
    };
    let guards = |name: &str| -> Result<Vec<_>> {
        declared
            .get(name)
            .map_or(&[][..], Value::as_slice)
            .iter()
            .map(|value| script(name, value))
            .collect()
    };
    let setting = |text: &Str| {
        text.split_once('=')
            .filter(|(name, _)| !name.is_empty())
            .map(|(name, value)| (name.into(), value.into()))
    };
    let environment = declared
        .texts("environment")?
        .iter()
        .map(setting)
        .collect::<Option<_>>();
    let command = declared.get("command").or(declared.get("name"));
    let exec = Exec {
        command: command.map_or_else(
            || Ok(Script::Line(declared.title().clone())),
            |value| script("command", value),
        )?,
        refresh: declared
            .get("refresh")
            .map(|value| script("refresh", value))
            .transpose()?,
        onlyif: guards("onlyif")?,
        unless: guards("unless")?,
        creates: declared.texts("creates")?,
        refresh_only: declared.is_set("refreshonly")?,
        returns: Some(declared.texts("returns")?)
            .filter(|codes| !codes.is_empty())
            .unwrap_or_else(|| vec!["0".into()]),
        tries: Some(declared.integer("tries")?.unwrap_or(1))
            .filter(|tries| *tries > 0)
            .ok_or_else(|| declared.invalid("tries", "1 or more"))?,
        try_sleep: seconds(declared, "try_sleep")?.unwrap_or_default(),
        logs_output: declared
            .choice("logoutput", &["true", "false", "on_failure"])?
            .and_then(|choice| choice.parse().ok()),
        path: declared
            .has("path")
            .then(|| declared.texts("path").map(|folders| folders.join(":")))
            .transpose()?,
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
        let mut scripts = [&exec.command]
            .into_iter()
            .chain(&exec.refresh)
            .chain(&exec.onlyif)
            .chain(&exec.unless);
        if let Some(script) = scripts.find(|script| !script.program().starts_with('/')) {
            let shown = if exec.template.is_secret() {
                "[command redacted]".into()
            } else {
                script.value().to_string()
            };
            return Err(error!("'{shown}' names its program without a path")
                .hint("write the program's full path, or set the path attribute"));
        }
    }
    Ok(Box::new(exec))
}

impl Exec {
    fn command(&self, script: &Script, cx: &Context) -> Command {
        let words = match script {
            Script::Line(line) if self.uses_shell => Command::shell(line),
            Script::Line(line) => Command::line(line),
            Script::Words(words) => Command::of(words),
        };
        let mut command = self.template.clone().running(words);
        // Puppet sets this for itself once it has a package to manage, and commands that call apt rely on it.
        if cx.with_cache(|known: &mut KnownTypes| known.0.contains_key("package")) {
            command = command.env("DEBIAN_FRONTEND", "noninteractive");
        }
        command = self
            .path
            .iter()
            .fold(command, |command, path| command.env("PATH", path));
        self.environment
            .iter()
            .fold(command, |command, (name, value)| command.env(name, value))
    }

    fn run(&mut self, script: &Script, is_guard: bool, cx: &Context) -> Result<Output> {
        if let Some(provider) = &mut self.foreign {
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
        let program = script.program();
        let path = self.path.as_ref().unwrap_or(&cx.options.path);
        let shown = if self.template.is_secret() {
            "[command redacted]"
        } else {
            program
        };
        match program.starts_with('/') {
            _ if self.uses_shell => {}
            true if !Path::new(program).exists() => bail!("the program {shown} does not exist"),
            true if !is_executable(Path::new(program)) => {
                bail!("{shown} is not an executable file")
            }
            false if which(program, path).is_none() => {
                bail!("the program '{shown}' is not in {path}")
            }
            _ => {}
        }
        let command = self.command(script, cx);
        let output = command.run(cx)?;
        // The shell's status for a program that it can't find is never an answer, not even from a guard.
        if output.status() == Some(127) {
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
        let text = cx
            .declaration()
            .map_or_else(|| output.text(), |declared| declared.redact(output.text()));
        text.lines()
            .for_each(|line| cx.say(level, format_args!("{line}")));
    }

    fn is_due(&mut self, cx: &Context) -> Result<bool> {
        if self
            .creates
            .iter()
            .any(|path| Path::new(path.as_str()).exists())
        {
            return Ok(false);
        }
        for (guards, must_succeed) in [(self.unless.clone(), false), (self.onlyif.clone(), true)] {
            for guard in guards {
                let output = self.run(&guard, true, cx)?;
                self.log(&output, Level::Debug, cx);
                if output.is_success() != must_succeed {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn execute(&mut self, cx: &Context) -> Result<()> {
        let script = self.command.clone();
        let mut tries = self.tries;
        loop {
            let output = self.run(&script, false, cx)?;
            let is_good = output
                .status()
                .is_some_and(|status| self.returns.contains(&status.to_string().into()));
            tries -= 1;
            if !is_good && tries > 0 {
                std::thread::sleep(self.try_sleep);
                continue;
            }
            if self.logs_output.unwrap_or(!is_good) {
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
        Some(self.foreign.as_ref().map_or(
            if self.uses_shell { "shell" } else { "posix" },
            |provider| provider.name(),
        ))
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        let scripts = [&self.command]
            .into_iter()
            .chain(&self.onlyif)
            .chain(&self.unless);
        let files = self
            .cwd
            .as_deref()
            .into_iter()
            .chain(scripts.flat_map(Script::files));
        let user = self.user.iter().filter(|name| name.parse::<u32>().is_err());
        Ok(files
            .map(|path| autorequire("File", path))
            .chain(user.map(|name| autorequire("User", name)))
            .collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        self.foreign
            .as_mut()
            .map_or(Ok(None), |provider| provider.why_unsuitable(cx))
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
        let output = self.run(&script, false, cx)?;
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
