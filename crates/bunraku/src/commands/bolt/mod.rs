//! Bolt's commands: through a link named `bolt`, or as `bunraku plan …`, `bunraku task …` and so
//! on.
//!
//! `arguments` is the command line. This file opens the project and its session, `run` and `show`
//! do the work in that session, and `console` tells what happens.

mod arguments;
mod console;
mod run;
mod show;
mod values;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Log, Result, error};
use bunraku_http::WebClient;
use bunraku_plan::{Fallible, Operator, Project, Session, SessionOptions};
use bunraku_settings::keys;
use bunraku_site::environments::{self, PRODUCTION};
use bunraku_system::signals::{self, SecondSignal};
use bunraku_value::{Hash, Value, hash};

pub use self::arguments::Bolt;
use self::arguments::{Family, ModuleAction, ModuleInstall, Options, ProjectAction, SessionFamily};
use self::console::{Console, Style};
use super::{Invocation, Subcommand, module};
use crate::input::{absolute, absolute_if_given};
use crate::output::{self, Format};

/// As a shell reports a program that SIGINT ended.
const INTERRUPTED_STATUS: u8 = 130;

/// Whether a line that does not start with `bolt` is meant for it.
pub fn claims(words: &[&str]) -> bool {
    let is_bolts_own = |word: &&str| word.starts_with("--targets") || *word == "--plan-hierarchy";
    match words.first().copied() {
        Some(
            "plan" | "task" | "command" | "script" | "file" | "inventory" | "group" | "project",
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
        cx.settings
            .set(keys::COLOR, if options.no_color { "false" } else { "ansi" });
        cx.terminal.configure(&cx.settings, Some(options.level()))?;
        match &self.family {
            Family::Project(ProjectAction::Init { name }) => {
                let folder = absolute(options.project.as_deref().unwrap_or("."))?;
                Project::create(&folder, name.as_deref())?;
                output::print_line(&format!("Made a project in {}", folder.display()))?;
                Ok(0)
            }
            Family::Module(ModuleAction::Install(install)) => {
                install_modules(install, options, cx)?;
                Ok(0)
            }
            Family::InSession(family) => in_session(family, options, cx),
        }
    }
}

fn find_project(options: &Options, cx: &Invocation) -> Result<Project> {
    let given = match &options.project {
        Some(folder) => Some(PathBuf::from(folder)),
        None => std::env::var_os("BOLT_PROJECT").map(PathBuf::from),
    };
    Project::find(given.as_deref(), cx.log())
}

fn install_modules(install: &ModuleInstall, options: &Options, cx: &Invocation) -> Result<()> {
    let folder = find_project(options, cx)?.folder;
    let web = WebClient::new(&cx.settings, cx.log());
    let forge_options = bunraku_forge::Options {
        force: install.force,
        ..Default::default()
    };
    let installer = module::installer(&web, forge_options, cx);
    let changes = if install.no_resolve {
        let target = folder.join(".modules");
        module::follow_puppetfile(&folder.join("Puppetfile"), Some(&target), &installer, cx)?
    } else {
        installer.install_project(&folder)?
    };
    let format = match options.format.as_deref() {
        Some("json") => Some(Format::Json),
        _ => None,
    };
    module::print_changes(&changes, format)
}

fn in_session(family: &SessionFamily, options: &Options, cx: &Invocation) -> Result<u8> {
    let project = find_project(options, cx)?;
    let configured_format = project.settings.get_str("format").and_then(Value::as_str);
    let style = Style {
        is_json: options.format.as_deref().or(configured_format) == Some("json"),
        is_plan: matches!(family, SessionFamily::Plan(_)),
        is_verbose: options.verbose,
    };
    let console = Arc::new(Console::new(cx.terminal.clone(), style));
    let status = open(family, options, project, &console, cx).and_then(|session| {
        let runner = run::Runner {
            options,
            session: &session,
            console: &console,
        };
        let status = runner.run(family);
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
        project,
        environment: environments::options(&cx.settings, PRODUCTION, None)?,
        modulepath,
        inventory: absolute_if_given(options.inventoryfile.as_deref())?,
        hiera_config: absolute_if_given(options.hiera_config.as_deref())?,
        config,
        concurrency: options.concurrency,
        // Only these go to a target more than once.
        keeps_connections: matches!(family, SessionFamily::Plan(_) | SessionFamily::Apply(_)),
        stop,
        operator: console.clone(),
        log: cx.terminal.clone(),
    })
}

/// What the command line says of transports, in the form of an inventory's `config`.
fn target_config(options: &Options, console: &Console) -> Result<Hash> {
    let mut transport = Hash::default();
    for (name, given) in [
        ("user", &options.user),
        ("password", &options.password),
        ("private-key", &options.private_key),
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
    if options.no_host_key_check {
        transport.insert("host-key-check", false);
    }
    let mut config = hash! { "ssh" => transport.clone(), "local" => transport };
    if let Some(name) = &options.transport {
        config.insert("transport", name.as_str());
    }
    Ok(config)
}
