//! From Bolt's command line to a session, and from its results to an exit status.

mod console;
mod show;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use bunraku_base::{Level, Log, Result, Source, bail, error};
use bunraku_compiler::{Compiler, Portable};
use bunraku_plan::{
    Action, ActionOptions, Failure, Fallible, Operator, Project, Session, SessionOptions, Target,
};
use bunraku_value::{Hash, Type, TypeKind, Value, hash, json};
use clap::ArgMatches;

use crate::commands::parser::standard_input;
use crate::commands::{Run, text, texts};
use crate::{code, output};
use console::Console;

/// As a shell reports a program that SIGINT ended.
const INTERRUPTED_STATUS: u8 = 130;

pub fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((family, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    let (action, matches) = matches.subcommand().unwrap_or(("", matches));
    run.settings.set(
        "color",
        if matches.get_flag("no-color") {
            "false"
        } else {
            "ansi"
        },
    );
    let level = match text(matches, "log-level") {
        Some("trace" | "debug") => Level::Debug,
        Some("info") => Level::Info,
        Some("error" | "fatal") => Level::Error,
        _ => Level::Warning,
    };
    run.log.configure(&run.settings, Some(level))?;
    if family == "project" {
        let folder = absolute(text(matches, "project").unwrap_or("."))?;
        return Project::create(&folder, text(matches, "NAME"))
            .and_then(|()| output::print_line(&format!("Made a project in {}", folder.display())))
            .map(|()| 0);
    }
    let given = text(matches, "project")
        .map(PathBuf::from)
        .or_else(|| std::env::var_os("BOLT_PROJECT").map(PathBuf::from));
    let project = Project::find(given.as_deref(), &*run.log)?;
    if family == "module" {
        return crate::commands::module::install_for_bolt(matches, &project.folder, run)
            .map(|()| 0);
    }
    let format =
        text(matches, "format").or(project.settings.get_str("format").and_then(Value::as_str));
    let console = Arc::new(Console::new(
        run.log.clone(),
        format == Some("json"),
        family == "plan",
        matches.get_flag("verbose"),
    ));
    let outcome = open(
        matches,
        run,
        project,
        &console,
        matches!(family, "plan" | "apply"),
    )
    .and_then(|session| {
        let outcome = dispatch((family, action), matches, &session, &console);
        session.close();
        if session.is_stopped() {
            let steps = session.finished_steps();
            run.log.warn(steps.iter().fold(
                error!("interrupted; {} steps had finished", steps.len()),
                |error, step| error.hint(step),
            ));
            return Ok(INTERRUPTED_STATUS);
        }
        outcome
    });
    outcome.or_else(|failure| console.failure(&failure).map(|()| 1))
}

fn absolute(path: &str) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| error!("'{path}' is not a path: {cause}"))
}

fn open(
    matches: &ArgMatches,
    run: &Run,
    project: Project,
    console: &Arc<Console>,
    keeps_connections: bool,
) -> Fallible<Arc<Session>> {
    let names = [
        "user",
        "password",
        "private-key",
        "connect-timeout",
        "run-as",
        "sudo-password",
        "tmpdir",
    ];
    let mut options: Hash = names
        .into_iter()
        .filter_map(|name| Some((name, text(matches, name)?)))
        .collect();
    for name in ["password", "sudo-password"]
        .into_iter()
        .filter(|name| matches.get_flag(&format!("{name}-prompt")))
    {
        options.insert(
            name,
            console
                .ask(&name.replace('-', " "), true)?
                .ok_or_else(|| error!("cannot ask for the {name}: there is no terminal"))?,
        );
    }
    options.make_mut().extend(
        matches
            .get_flag("no-host-key-check")
            .then(|| ("host-key-check".into(), false.into())),
    );
    let mut config = hash! { "ssh" => options.clone(), "local" => options };
    config
        .make_mut()
        .extend(text(matches, "transport").map(|name| ("transport".into(), name.into())));
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        // A second signal ends the program at once.
        let registered = signal_hook::flag::register_conditional_default(signal, stop.clone())
            .and_then(|_| signal_hook::flag::register(signal, stop.clone()));
        registered.map_err(|cause| error!("cannot handle signals: {cause}"))?;
    }
    let path = |name| text(matches, name).map(absolute).transpose();
    Session::new(SessionOptions {
        project,
        environment: code::environment_options(&run.settings, "production", None)?,
        modulepath: text(matches, "modulepath")
            .map(|folders| folders.split(':').map(absolute).collect())
            .transpose()?,
        inventory: path("inventoryfile")?,
        hiera_config: path("hiera-config")?,
        config,
        concurrency: matches.get_one("concurrency").copied(),
        keeps_connections,
        stop,
        operator: console.clone(),
        log: run.log.clone(),
    })
}

/// `@FILE` is that file's text, and `-` is standard input.
fn contents(argument: &str) -> Result<String> {
    Ok(match argument.strip_prefix('@') {
        Some(file) => Source::read(Path::new(file))?.text().to_owned(),
        None if argument == "-" => standard_input()?.text().to_owned(),
        None => argument.to_owned(),
    })
}

fn named_targets(matches: &ArgMatches) -> Result<Option<Value>> {
    let words = texts(matches, "targets")
        .into_iter()
        .map(contents)
        .collect::<Result<Vec<_>>>()?;
    Ok((!words.is_empty()).then(|| words.iter().map(|word| word.trim()).collect()))
}

fn targets(matches: &ArgMatches, session: &Session) -> Fallible<Vec<Arc<Target>>> {
    session.targets(
        &named_targets(matches)?
            .ok_or_else(|| Failure::new("bolt/cli-error", "name the targets with --targets"))?,
    )
}

fn pairs<'a>(matches: &'a ArgMatches, id: &str) -> Result<Vec<(&'a str, &'a str)>> {
    texts(matches, id)
        .into_iter()
        .map(|word| {
            word.split_once('=')
                .ok_or_else(|| error!("'{word}' is not of the form name=value"))
        })
        .collect()
}

/// A value is read as JSON if that gives what the parameter's type takes, and is text otherwise.
fn parameters(
    matches: &ArgMatches,
    mut type_of: impl FnMut(&str) -> Result<Option<Type>>,
) -> Result<Hash> {
    let words = pairs(matches, "PARAMETER")?;
    let whole = text(matches, "params")
        .map(|argument| json::parse(&contents(argument)?, "--params"))
        .transpose()?;
    let mut given = match whole {
        Some(_) if !words.is_empty() => {
            bail!("give parameters as name=value or with --params, not both")
        }
        Some(whole) => whole
            .as_hash()
            .cloned()
            .ok_or_else(|| error!("--params must be a JSON object"))?,
        None => words.iter().copied().collect(),
    };
    for (name, value) in given.make_mut() {
        let wanted = type_of(&name.to_string())?;
        let fits = |value: &Value| {
            wanted
                .as_ref()
                .is_none_or(|wanted| wanted.is_instance(value))
        };
        let parsed = value
            .as_str()
            .filter(|_| !words.is_empty())
            .and_then(|text| json::parse(text, "").ok());
        let readings: Vec<_> = parsed.into_iter().chain([value.clone()]).collect();
        let secret = readings.iter().cloned().map(Value::sensitive).filter(|_| {
            wanted
                .as_ref()
                .is_some_and(|wanted| !matches!(wanted.kind(), TypeKind::Any))
        });
        let fitting = readings.iter().cloned().chain(secret).find(fits);
        *value = fitting.unwrap_or_else(|| value.clone());
    }
    Ok(given)
}

fn dispatch(
    command: (&str, &str),
    matches: &ArgMatches,
    session: &Arc<Session>,
    console: &Console,
) -> Fallible<u8> {
    let word = |id| text(matches, id).unwrap_or_default();
    // On the command line, a path that exists comes before a module's file.
    let file = |id| {
        if Path::new(word(id)).exists() {
            Ok(absolute(word(id))?)
        } else {
            session.existing_file(word(id))
        }
    };
    let mut options = ActionOptions {
        is_quiet: true,
        noop: matches!(command, ("task", "run") | ("apply", _)) && matches.get_flag("noop"),
        ..ActionOptions::default()
    };
    if matches!(command.0, "command" | "script") {
        options.variables = pairs(matches, "env-var")?.into_iter().collect();
    }
    let action = match command {
        ("plan", "run") => return run_plan(matches, session, console),
        ("lookup", _) => return look_up(matches, session, console),
        (family, "show") => return show::show(family, matches, session, console).map(|()| 0),
        ("command", _) => Action::Command(contents(word("COMMAND"))?.into()),
        ("script", _) => Action::Script {
            path: file("SCRIPT")?,
            arguments: texts(matches, "ARGUMENT")
                .into_iter()
                .map(Into::into)
                .collect(),
        },
        ("file", "upload") => Action::Upload {
            source: file("SOURCE")?,
            destination: word("DESTINATION").into(),
        },
        ("file", _) => Action::Download {
            source: word("SOURCE").into(),
            folder: absolute(word("DESTINATION"))?,
        },
        ("task", _) => {
            let task = session.task(word("NAME"))?;
            let mut compiler = session.compiler()?;
            let given = parameters(matches, |name| task.parameter_type(name, &mut compiler))?;
            Action::Task {
                parameters: hash! { Value::Undef => task.checked(&given, options.noop, &mut compiler)? },
                task,
            }
        }
        _ => {
            let source = text(matches, "execute").map_or_else(
                || Source::read(Path::new(word("MANIFEST"))),
                |code| Ok(Source::inline("-e", code)),
            )?;
            Action::Apply(Portable::manifest(&source)?)
        }
    };
    let mut targets = targets(matches, session)?;
    let start = Instant::now();
    let mut results = Vec::new();
    if matches!(action, Action::Apply(_)) {
        let prepared = console.unseen(|| session.run(&Action::Prepare, &targets, &options));
        targets = prepared
            .part(true)
            .0
            .iter()
            .map(|outcome| outcome.target.clone())
            .collect();
        results = prepared.part(false).0;
        results.iter().for_each(|outcome| console.outcome(outcome));
    }
    results.extend(session.run(&action, &targets, &options).0);
    let results = bunraku_plan::ResultSet(results);
    console.summary(&results, start.elapsed())?;
    Ok(u8::from(!results.is_ok()))
}

fn run_plan(matches: &ArgMatches, session: &Arc<Session>, console: &Console) -> Fallible<u8> {
    let plan = session.plan(text(matches, "NAME").unwrap_or_default())?;
    let mut compiler = session.compiler()?;
    let mut arguments = parameters(matches, |name| plan.parameter_type(name, &mut compiler))?;
    named_targets(matches)?.map_or(Ok(()), |targets| plan.pass_targets(targets, &mut arguments))?;
    console.plan_result(&session.run_plan(&plan, &mut compiler, &arguments)?)?;
    Ok(0)
}

fn look_up(matches: &ArgMatches, session: &Arc<Session>, console: &Console) -> Fallible<u8> {
    let variables: Hash = pairs(matches, "PARAMETER")?.into_iter().collect();
    let ask =
        |mut compiler: Compiler| compiler.call("lookup", &[text(matches, "KEY").into()], None);
    if matches.get_flag("plan-hierarchy") {
        let mut compiler = session.compiler()?;
        variables.iter().try_for_each(|(name, value)| {
            compiler.assign(&name.to_string().into(), value.clone())
        })?;
        return Ok(console.plan_result(&ask(compiler)?).map(|()| 0)?);
    }
    let outcomes = targets(matches, session)?.into_iter().map(|target| {
        let value = session.compiler_for(&target, &variables).and_then(ask);
        let value = value.map_or_else(
            |error| hash! { "_error" => Failure::from(error).to_data() },
            |value| hash! { "value" => value },
        );
        Arc::new(bunraku_plan::Outcome {
            target,
            action: "lookup",
            object: text(matches, "KEY").map(Into::into),
            value,
        })
    });
    let start = Instant::now();
    let results = bunraku_plan::ResultSet(outcomes.collect());
    results
        .0
        .iter()
        .for_each(|outcome| console.outcome(outcome));
    console.summary(&results, start.elapsed())?;
    Ok(u8::from(!results.is_ok()))
}
