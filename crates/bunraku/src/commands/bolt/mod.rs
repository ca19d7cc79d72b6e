//! Bolt's commands: through a link named `bolt`, or as `bunraku plan …`, `bunraku task …` and so
//! on.
//!
//! `arguments` is the command line. This file opens the project and its session, `run` and `show`
//! do the work in that session, and `console` tells what happens.

mod arguments;
mod console;
mod logs;
mod modules;
mod run;
mod show;
mod values;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Level, Log, Result, error};
use bunraku_plan::{
    BOLT_VERSION, Failure, Fallible, Operator, Project, Session, SessionOptions, TrustedData,
};
use bunraku_settings::keys;
use bunraku_site::environments::{self, PRODUCTION};
use bunraku_system::signals::{self, SecondSignal};
use bunraku_value::{Hash, Value};

pub use self::arguments::Bolt;
use self::arguments::{
    Family, Options, PlanAction, PolicyAction, ProjectAction, SessionFamily, switch,
};
use self::console::{Console, Style};
use self::logs::Logs;
use super::{Invocation, Subcommand};
use crate::input::{absolute, absolute_if_given};
use crate::output;

/// As a shell reports a program that SIGINT ended.
const INTERRUPTED_STATUS: u8 = 130;

/// Whether a line that does not start with `bolt` is meant for it.
pub fn claims(words: &[&str]) -> bool {
    let is_bolts_own = |word: &&str| {
        ["--targets", "--query", "--rerun", "--plan-hierarchy"]
            .iter()
            .any(|flag| word.starts_with(flag))
    };
    match words.first().copied() {
        Some(
            "plan" | "task" | "command" | "script" | "file" | "inventory" | "group" | "project"
            | "secret" | "policy",
        ) => true,
        // Puppet has these two as well.
        Some("apply" | "lookup") => words.iter().any(is_bolts_own),
        _ => false,
    }
}

impl Subcommand for Bolt {
    const NAME: &str = "bolt";
    const ABOUT: &str = "Run plans, tasks, commands and scripts on targets; 'bolt' may be left out, \
                         as in 'plan run'";
    const IS_PROGRAM: bool = true;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let options = &self.options;
        if self.version {
            output::print_line(BOLT_VERSION)?;
            return Ok(0);
        }
        let Some(family) = &self.family else {
            return Err(error!("name a command").hint("'bolt --help' lists them"));
        };
        configure_terminal(
            options.no_color,
            options.log_level.map_or(Level::Warning, Level::from),
            cx,
        )?;
        match family {
            Family::Project(ProjectAction::Init { name }) => {
                let folder = absolute(options.project.as_deref().unwrap_or("."))?;
                Project::create(&folder, name.as_deref())?;
                output::print_line(&format!("Made a project in {}", folder.display()))?;
                Ok(0)
            }
            Family::InSession(family) => in_session(family, options, cx),
        }
    }
}

/// Colour is for a terminal only, unless it is turned off.
fn configure_terminal(is_plain: bool, level: Level, cx: &mut Invocation) -> Result<()> {
    if is_plain {
        cx.settings.set(keys::COLOR, "false");
    }
    cx.terminal.configure(&cx.settings, Some(level))
}

fn find_project(options: &Options, cx: &Invocation) -> Result<Project> {
    let from_environment = std::env::var_os("BOLT_PROJECT").map(PathBuf::from);
    let given = options.project.as_ref().map(PathBuf::from);
    // Bolt follows the variable, and whoever typed the flag expects otherwise.
    if let (Some(one), Some(other)) = (&given, &from_environment)
        && one.canonicalize().ok() != other.canonicalize().ok()
    {
        return Err(
            error!("--project and BOLT_PROJECT name different projects").hint("give only one")
        );
    }
    let mut project = Project::find(given.or(from_environment).as_deref(), cx.log())?;
    if let Some(instance) = &options.puppetdb {
        project
            .settings
            .insert("default-puppetdb", instance.as_str());
    }
    if options.clear_cache {
        project.clear_plugin_cache()?;
    }
    Ok(project)
}

fn in_session(family: &SessionFamily, options: &Options, cx: &mut Invocation) -> Result<u8> {
    let project = find_project(options, cx)?;
    let level = match options.log_level {
        Some(level) => level.into(),
        None => logs::console_level(&project)?,
    };
    let color = switch(options.color, options.no_color).or(project.switch("color"));
    configure_terminal(color == Some(false), level, cx)?;
    let cx = &*cx;
    let logs = Arc::new(Logs::open(&project, cx.terminal.clone())?);
    let configured_format = project.settings.get_str("format").and_then(Value::as_str);
    let style = Style {
        is_json: options.format.as_deref().or(configured_format) == Some("json"),
        is_plan: matches!(family, SessionFamily::Plan(_)),
        has_bare_errors: matches!(family, SessionFamily::Plan(_) | SessionFamily::Policy(_)),
        is_verbose: options.verbose,
    };
    let console = Arc::new(Console::new(cx.terminal.clone(), logs, style));
    let status = open(family, options, project, &console, cx).and_then(|session| {
        let runner = run::Runner {
            options,
            session: &session,
            console: &console,
            cx,
        };
        let status = runner.run(family).map_err(|failure| Failure {
            diagnostic: session.explain_unknown_name(failure.diagnostic),
            ..failure
        });
        session.close();
        if session.is_stopped() {
            warn_of_interruption(&session, cx.log());
            return Ok(INTERRUPTED_STATUS);
        }
        status
    });
    status.or_else(|failure| {
        console.failure(&failure)?;
        Ok(1)
    })
}

fn warn_of_interruption(session: &Session, log: &dyn Log) {
    let steps = session.finished_steps();
    let mut warning = error!("interrupted; {} steps had finished", steps.len());
    for step in &steps {
        warning = warning.hint(step);
    }
    log.warn(warning);
}

fn open(
    family: &SessionFamily,
    options: &Options,
    project: Project,
    console: &Arc<Console>,
    cx: &Invocation,
) -> Fallible<Arc<Session>> {
    let config = target_config(options, console)?;
    let stop = Arc::new(AtomicBool::new(false));
    signals::flag_stop(&stop, SecondSignal::Kills)?;
    let modulepath = match &options.modulepath {
        Some(folders) => Some(folders.split(':').map(absolute).collect::<Result<_>>()?),
        None => None,
    };
    Session::new(SessionOptions {
        streams: options.stream || project.switch("stream") == Some(true),
        noop: matches!(
            family,
            SessionFamily::Plan(PlanAction::Run { noop: true, .. })
        ),
        reads_inventory: family.needs_targets(),
        trusted_data: trusted_data(&project, cx),
        project,
        environment: environments::options(&cx.settings, PRODUCTION, None)?,
        modulepath,
        inventory: absolute_if_given(options.inventoryfile.as_deref())?,
        hiera_config: absolute_if_given(options.hiera_config.as_deref())?,
        config,
        concurrency: options.concurrency,
        // Only these go to a target more than once.
        keeps_connections: matches!(
            family,
            SessionFamily::Plan(_)
                | SessionFamily::Apply(_)
                | SessionFamily::Policy(PolicyAction::Apply { .. })
        ),
        stop,
        operator: console.clone(),
        log: console.logs.clone(),
    })
}

/// From the project's `trusted-external-command`.
fn trusted_data(project: &Project, cx: &Invocation) -> Option<TrustedData> {
    let command = project
        .settings
        .get_str("trusted-external-command")?
        .as_str()?;
    let mut settings = cx.settings.clone();
    settings.set(
        keys::TRUSTED_EXTERNAL_COMMAND,
        &project.locate(command).to_string_lossy(),
    );
    Some(Box::new(move |target| {
        bunraku_site::nodes::trusted_external(&settings, target)
    }))
}

/// What the command line says of transports, in the form of an inventory's `config`.
fn target_config(options: &Options, console: &Console) -> Result<Hash> {
    let mut transport = Hash::default();
    for (name, given) in [
        ("user", &options.user),
        ("password", &options.password),
        ("sudo-executable", &options.sudo_executable),
        ("ssh-command", &options.ssh_command),
        ("connect-timeout", &options.connect_timeout),
        ("run-as", &options.run_as),
        ("sudo-password", &options.sudo_password),
        ("tmpdir", &options.tmpdir),
    ] {
        if let Some(value) = given {
            transport.insert(name, value.as_str());
        }
    }
    for (name, is_asked_for) in [
        ("password", options.password_prompt),
        ("sudo-password", options.sudo_password_prompt),
    ] {
        if is_asked_for {
            let answer = console.ask(&name.replace('-', " "), true)?;
            let answer =
                answer.ok_or_else(|| error!("cannot ask for the {name}: there is no terminal"))?;
            transport.insert(name, answer);
        }
    }
    // One on the command line starts at the current folder, not at the project.
    if let Some(key) = &options.private_key {
        let key = if key.starts_with("~/") {
            key.into()
        } else {
            absolute(key)?
        };
        transport.insert("private-key", key.to_string_lossy().as_ref());
    }
    for (name, given) in [
        (
            "host-key-check",
            switch(options.host_key_check, options.no_host_key_check),
        ),
        ("tty", switch(options.tty, options.no_tty)),
        ("cleanup", switch(options.cleanup, options.no_cleanup)),
    ] {
        if let Some(is_on) = given {
            transport.insert(name, is_on);
        }
    }
    let mut config = bunraku_plan::config_for_all_transports(&transport);
    if let Some(name) = &options.transport {
        config.insert("transport", name.as_str());
    }
    Ok(config)
}
