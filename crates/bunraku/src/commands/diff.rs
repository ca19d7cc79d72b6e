//! `diff`.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Diagnostic, Log, Regex, Result, Str, bail, error};
use bunraku_compiler::{CallResults, Node, Purity};
use bunraku_diff::{Fleet, open_sides, render};
use bunraku_store::{Store, StoredFacts, stored_facts};
use bunraku_value::Value;
use clap::ArgMatches;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Command, Run, option, switch, text};
use crate::settings::{Section, Settings};
use crate::{code, output, store};

const BAR_WIDTH: usize = 24;

pub const COMMAND: Command = Command {
    name: "diff",
    about: "Show what a change of code does to every node",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command
        .after_help("The exit status is 0 for no change, 2 for changes and 1 for failures.")
        .args([
            option(
                "from",
                "CODE",
                "The code before: an environment's folder, or a git revision",
            )
            .required(true),
            option("to", "CODE", "The code after; by default the working tree"),
            option(
                "facts",
                "DIR",
                "A folder with NODE.json or NODE.yaml for each node; by default the server's store",
            ),
            option("nodes", "REGEX", "Only the nodes whose names match"),
            option("format", "FORMAT", "The form of the output").value_parser(["text", "json"]),
            option("html", "FILE", "Also write a page that needs no other file"),
            option(
                "threads",
                "COUNT",
                "How many nodes are compiled at once; by default one for each core",
            )
            .value_parser(clap::value_parser!(u16).range(1..)),
            switch(
                "no-reuse",
                "Run every call of Ruby and of generate(), even if an identical one has run",
            ),
        ])
}

enum Facts {
    File(PathBuf),
    Stored(Arc<dyn Store>),
}

/// Each active node that the server has facts of.
fn stored_nodes(store: &Arc<dyn Store>) -> Result<BTreeMap<Str, Facts>> {
    let rows = store.query(&"inventory[certname] {}".into())?;
    let names = rows
        .as_slice()
        .iter()
        .filter_map(|row| row.get("certname")?.as_str());
    let nodes: BTreeMap<_, _> = names
        .map(|name| (name.into(), Facts::Stored(store.clone())))
        .collect();
    if nodes.is_empty() {
        Err(error!("the store has no nodes"))
    } else {
        Ok(nodes)
    }
}

fn fact_files(folder: &Path) -> Result<BTreeMap<Str, Facts>> {
    let unreadable = |cause| Diagnostic::io("list", folder, &cause);
    let mut nodes = BTreeMap::new();
    for entry in folder.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let file = entry.file_name().to_string_lossy().into_owned();
        let Some((name, "json" | "yaml" | "yml")) =
            file.rsplit_once('.').filter(|_| !file.starts_with('.'))
        else {
            continue;
        };
        if nodes
            .insert(name.into(), Facts::File(entry.path()))
            .is_some()
        {
            bail!(
                "{} has two files of facts for the node '{name}'",
                folder.display()
            );
        }
    }
    if nodes.is_empty() {
        return Err(error!("{} has no facts", folder.display())
            .hint("it needs NODE.json or NODE.yaml for each node"));
    }
    Ok(nodes)
}

fn node(settings: &Settings, name: &str, facts: &Facts) -> Result<Node> {
    let mut facts = match facts {
        Facts::File(path) => code::read_facts(path)?,
        Facts::Stored(store) => {
            let stored = stored_facts(&**store, Some(name))?.pop();
            let StoredFacts {
                mut facts, trusted, ..
            } = stored.ok_or_else(|| error!("{name} has left the store"))?;
            facts.insert("trusted", trusted);
            facts
        }
    };
    // PuppetDB keeps what the node's certificate said among its facts.
    let trusted = facts.make_mut().shift_remove(&Value::from("trusted"));
    let mut node = code::local_node(settings, name, facts)?;
    let known = trusted
        .iter()
        .filter_map(Value::as_hash)
        .flat_map(|trusted| trusted.iter());
    node.trusted
        .make_mut()
        .extend(known.map(|(key, value)| (key.clone(), value.clone())));
    Ok(node)
}

/// The first signal lets the temporary folders be removed, and the second ends the process.
fn stop_on_signals() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 1, stop.clone())
            .and_then(|_| signal_hook::flag::register(signal, stop.clone()))
            .map_err(|cause| error!("cannot handle signals: {cause}"))?;
    }
    Ok(stop)
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Run { settings, log, .. } = &*run;
    let (facts, store) = match text(matches, "facts") {
        Some(folder) => (fact_files(Path::new(folder))?, None),
        None => {
            let hint = |error: Diagnostic| {
                error.hint("without a server, name a folder of facts with --facts")
            };
            let of_server = store::server_settings(run)?;
            let store = bunraku_store::open(&of_server, log.clone(), false).map_err(hint)?;
            (
                stored_nodes(&store).map_err(hint)?,
                Some((store as _, of_server.flag("storeconfigs"))),
            )
        }
    };
    let wanted = Regex::new(text(matches, "nodes").unwrap_or_default())?;
    let names: Vec<_> = facts
        .keys()
        .filter(|name| wanted.is_match(name).unwrap_or(true))
        .cloned()
        .collect();
    if names.is_empty() {
        bail!("no node's name matches {wanted:?}");
    }

    // The environment need not be installed: only its name counts, and that is the same on both sides.
    let mut options = code::environment_options(settings, "production", None)?;
    options.name = settings.text("environment");
    options.folder.set_file_name(options.name.as_str());
    options.call_results =
        (!matches.get_flag("no-reuse")).then(|| Arc::new(CallResults::new(Purity::Observed)));
    let here = std::env::current_dir()
        .map_err(|cause| error!("cannot tell the current folder: {cause}"))?;
    let stop = stop_on_signals()?;
    let mut sides = open_sides(
        text(matches, "from").unwrap_or_default(),
        text(matches, "to"),
        &here,
        &options,
        &**log,
    )?;
    sides
        .iter_mut()
        .for_each(|side| side.store.clone_from(&store));
    for side in sides.iter().filter(|side| !side.has_manifest()) {
        log.warn(error!(
            "{} has no main manifest: is it an environment?",
            side.label
        ));
    }

    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let fleet = Fleet {
        names: &names,
        node: &|name| node(settings, name, &facts[name]),
        progress: &|done, last| {
            let bar = "█".repeat(BAR_WIDTH * done / names.len());
            log.progress(
                done,
                names.len(),
                &format_args!("{bar:░<BAR_WIDTH$} {last}"),
            );
        },
        stop: &stop,
        threads: matches
            .get_one::<u16>("threads")
            .map_or_else(cores, |&count| count.into()),
    };
    (fleet.progress)(0, "");
    let report = fleet.diff(&sides)?;

    match text(matches, "format") {
        Some("json") => output::print_line(&render::json(&report)?)?,
        _ => {
            let by_default =
                || std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
            let has_color = if settings.is_set("color") {
                settings.text("color") != "false"
            } else {
                by_default()
            };
            output::print(&render::text(&report, has_color))?;
        }
    }
    if let Some(file) = text(matches, "html").map(Path::new) {
        std::fs::write(file, render::html(&report))
            .map_err(|cause| Diagnostic::io("write", file, &cause))?;
    }
    Ok(report.exit_status())
}
