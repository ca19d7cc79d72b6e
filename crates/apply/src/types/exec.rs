//! The `exec` type.
//!
//! Its one property, `returns`, is out of sync whenever the guards (`creates`, `unless` and
//! `onlyif`) say that the command is due, and syncing it runs the command.

use std::path::Path;
use std::time::Duration;

use bunraku_base::{Level, Result, Str, bail, error};
use bunraku_system::{
    Command, Environment, ExecutionError, Output, accounts, is_executable, which,
};
use bunraku_types::builtin::exec::{self, Script, Scripts};
use bunraku_value::Value;

use super::provided;
use crate::context::KnownTypes;
use crate::excerpt::{close_gap, excerpt};
use crate::resource::autorequire;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, ForeignProvider, Instance,
    Property, Refreshes,
};

/// How much of a command's output is held. It is only logged, and shortened further for that.
const OUTPUT_LIMIT: usize = 4 << 20;
/// What Puppet makes of a command that can't be started, such as one for a user who is not there.
const NOT_STARTED: i32 = 1;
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

struct Exec {
    scripts: Scripts,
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

fn template(declared: &Declaration) -> Result<Command> {
    let mut template = Command::default()
        .secret(exec::is_secret(declared))
        .environment(Environment::SanitizedWithLocale)
        .credentials(given(declared, "user")?, given(declared, "group")?)
        .umask(declared.get("umask").and_then(exec::umask))
        .output_limit(OUTPUT_LIMIT)
        .drop_excess_output();
    if let Some(directory) = declared.text("cwd")? {
        template = template.directory(directory.as_str());
    }
    let timeout = exec::duration(declared, "timeout")?;
    // A timeout of 0 means none.
    Ok(template.timeout(Some(timeout).filter(|limit| !limit.is_zero())))
}

/// An account, for which `false` means none.
fn given(declared: &Declaration, name: &str) -> Result<Option<Str>> {
    match declared.get(name) {
        Some(Value::Bool(false)) => Ok(None),
        _ => declared.text(name),
    }
}

fn variables(declared: &Declaration, cx: &Context) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for setting in declared.texts("environment")? {
        match exec::variable(&setting) {
            Some((name, value)) => variables.push((name.into(), value.into())),
            None => {
                let name = setting.split('=').next().unwrap_or_default();
                cx.say(
                    Level::Warning,
                    format_args!("'{name}' is no name for a variable, so it is not set"),
                );
            }
        }
    }
    Ok(variables)
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let user = given(declared, "user")?;
    if let Some(name) = &user
        && !accounts::is_root()
        && accounts::user_id(name).ok() != Some(accounts::effective_user())
    {
        bail!("only root can run a command as another user");
    }
    let returns = Property::declared(declared, "returns")?;
    let statuses = returns.map(|returns| returns.desired).unwrap_or_default();
    Ok(Box::new(Exec {
        scripts: Scripts::new(declared)?,
        creates: declared.texts("creates")?,
        refresh_only: declared.is_set("refreshonly")?,
        returns: statuses
            .as_slice()
            .iter()
            .filter_map(Value::as_str)
            .map(Str::from)
            .collect(),
        tries: declared.integer("tries")?.unwrap_or_default(),
        try_sleep: exec::duration(declared, "try_sleep")?,
        log_output: match declared.word("logoutput")? {
            Some("true") => LogOutput::Always,
            Some("false") => LogOutput::Never,
            _ => LogOutput::OnFailure,
        },
        path: if declared.has("path") {
            Some(declared.texts("path")?.join(":"))
        } else {
            None
        },
        environment: variables(declared, cx)?,
        template: template(declared)?,
        cwd: declared.text("cwd")?,
        user,
        uses_shell: declared.text("provider")?.as_deref() == Some("shell"),
        foreign: provided::foreign(declared, cx)?,
    }))
}

impl Exec {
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
            // As in Puppet, the first is the script, and the others are its `$0`, `$1` and so on.
            Script::Words(words) if self.uses_shell => Command::of(["/bin/sh", "-c"]).args(words),
            Script::Words(words) => Command::of(words),
        };
        let mut command = self
            .template
            .clone()
            .running(words)
            .search_path(&cx.options.path);
        // Puppet sets these for itself once it has a package to manage, or stdlib's facts have
        // looked for the provider of one. Commands that call apt rely on them.
        if cx.with_cache(|known: &mut KnownTypes| known.0.contains_key("package"))
            || !cx.fact("package_provider").is_empty()
        {
            command = command
                .env("DEBIAN_FRONTEND", "noninteractive")
                .env("APT_LISTBUGS_FRONTEND", "none")
                .env("APT_LISTCHANGES_FRONTEND", "none");
        }
        if let Some(path) = &self.path {
            command = command.env("PATH", path);
        }
        for (name, value) in &self.environment {
            command = command.env(name, value);
        }
        command
    }

    /// `None` for a guard that was stopped at its timeout.
    fn run(&mut self, script: &Script, purpose: Purpose, cx: &Context) -> Result<Option<Output>> {
        if let Some(provider) = &mut self.foreign {
            let is_guard = purpose == Purpose::Guard;
            let answer = provider.call("run", &[script.value(), is_guard.into()], cx)?;
            let [output, status] = answer.as_slice() else {
                bail!("the provider's run gave no output and status")
            };
            let status = status.as_int().and_then(|status| status.try_into().ok());
            return Ok(Some(Output::new(
                status,
                output.as_bytes().unwrap_or_default().into(),
            )));
        }
        if !self.uses_shell {
            self.require_program(script.program(), cx)?;
        }
        if let Some(folder) = &self.cwd
            && !Path::new(folder.as_str()).is_dir()
        {
            bail!("the working directory {folder} does not exist");
        }
        let command = self.command(script, cx);
        let shown = command.shown();
        cx.say(Level::Debug, format_args!("running '{shown}'"));
        let mut output = match command.try_execute() {
            Ok(output) => output,
            Err(ExecutionError::TimedOut(_)) if purpose == Purpose::Guard => return Ok(None),
            Err(ExecutionError::Io(cause)) => {
                // In noop, the user may be one that an earlier resource would have made.
                let level = if cx.is_noop() {
                    Level::Info
                } else {
                    Level::Warning
                };
                cx.say(
                    level,
                    format_args!(
                        "cannot start '{shown}', which counts as exit {NOT_STARTED}: {cause}"
                    ),
                );
                Output::new(Some(NOT_STARTED), Vec::new())
            }
            Err(cause) => return Err(error!("cannot run '{shown}': {cause}")),
        };
        close_gap(&mut output, cx);
        // A missing program is an error even in a guard, where it might pass for a "no".
        if output.status() == Some(NOT_FOUND) {
            Err(command.failure(&output))
        } else {
            Ok(Some(output))
        }
    }

    /// Runs the command, or what stands in for it on a refresh.
    fn run_change(&mut self, script: &Script, cx: &Context) -> Result<Output> {
        let output = self.run(script, Purpose::Change, cx)?;
        output.ok_or_else(|| error!("the command was stopped at its timeout"))
    }

    fn log(&self, output: &Output, level: Level, cx: &Context) {
        if self.template.is_secret() {
            return cx.say(level, format_args!("[output redacted]"));
        }
        // The whole is redacted first, as a secret may span lines.
        for line in excerpt(output.text(), cx).lines() {
            cx.say(level, format_args!("{line}"));
        }
    }

    /// `None` if it gave no answer in time. The command then does not run, and nothing fails.
    fn guard_succeeds(&mut self, guard: &Script, cx: &Context) -> Result<Option<bool>> {
        let Some(output) = self.run(guard, Purpose::Guard, cx)? else {
            let shown = self.command(guard, cx).shown();
            cx.say(
                Level::Error,
                format_args!("the guard '{shown}' was stopped at its timeout"),
            );
            return Ok(None);
        };
        if cx.services.log.enabled(Level::Debug) {
            self.log(&output, Level::Debug, cx);
        }
        Ok(Some(output.is_success()))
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
        for guard in self.scripts.unless.clone() {
            if self.guard_succeeds(&guard, cx)? != Some(false) {
                return Ok(false);
            }
        }
        for guard in self.scripts.onlyif.clone() {
            if self.guard_succeeds(&guard, cx)? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs the command until its status is one of `returns`, at most `tries` times.
    fn execute(&mut self, cx: &Context) -> Result<()> {
        let script = self.scripts.command.clone();
        let mut tries = self.tries;
        loop {
            let output = self.run_change(&script, cx)?;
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
        let mut relations = Vec::new();
        if let Some(cwd) = &self.cwd {
            relations.push(autorequire("File", cwd));
        }
        for path in self.scripts.files() {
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

    /// With an empty `returns`, Puppet has nothing to bring about.
    fn in_sync(&mut self, change: Change, _cx: &Context) -> Result<bool> {
        Ok(self.returns.is_empty() || change.current == change.desired)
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
        let Some(script) = self.scripts.refresh.clone() else {
            return self.execute(cx);
        };
        let output = self.run_change(&script, cx)?;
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
