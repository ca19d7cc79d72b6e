//! `catalog compile`.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::{Level, Log, Result};
use bunraku_compiler::{Environment, Node};
use bunraku_value::json;
use clap::{Arg, ArgMatches};

use super::{Command, Run, option, text};
use crate::code;
use crate::output::{self, Format};
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "catalog",
    about: "Compile a node's catalog and print it",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let compile = clap::Command::new("compile")
        .about("Compile the main manifest of the environment for a node")
        .arg(Arg::new("NODE").help("The node's name; by default the setting certname"))
        .arg(option(
            "facts",
            "FILE",
            "The node's facts, as JSON or YAML; by default this machine's",
        ))
        .arg(
            option(
                "repeat",
                "COUNT",
                "Then compile it this many times more, as a server would, and say what each takes",
            )
            .value_parser(clap::value_parser!(u32).range(1..)),
        );
    command
        .subcommand_required(true)
        .arg(Format::argument())
        .subcommand(compile)
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((_, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    let name = text(matches, "NODE").map_or_else(|| run.settings.text("certname"), Into::into);
    run.settings.set("certname", &name);
    let environment = code::environment(&run.settings, None)?;
    let facts = match text(matches, "facts") {
        Some(file) => code::read_facts(Path::new(file))?,
        None => crate::facts::gather(run, &crate::facts::module_roots(&environment))?,
    };
    let node = code::local_node(&run.settings, &name, facts)?;
    let (compiler, compiled) = code::compile(run, environment, node.clone())?;
    let text = compiled.catalog.to_json()?;
    match Format::chosen(matches) {
        Some(Format::Json) => output::print_line(&text)?,
        other => other
            .unwrap_or(Format::Console)
            .print(&json::parse(&text, "the catalog")?)?,
    }
    match matches.get_one::<u32>("repeat") {
        Some(&count) => {
            let environment = compiler.environment().clone();
            drop((compiler, compiled));
            repeat(run, &environment, &node, count)?;
        }
        // The process is about to end, and freeing every value would take a tenth of the time.
        None => std::mem::forget((compiler, compiled)),
    }
    Ok(0)
}

/// Each time covers the compile, its JSON, and freeing both.
fn repeat(run: &Run, environment: &Arc<Environment>, node: &Node, count: u32) -> Result<()> {
    let once = |_| {
        let start = Instant::now();
        code::compile(run, environment.clone(), node.clone())?
            .1
            .catalog
            .to_json()?;
        Ok(start.elapsed())
    };
    let mut times = (0..count).map(once).collect::<Result<Vec<_>>>()?;
    times.sort();
    let [best, median] = [0, times.len() / 2].map(|place| times[place].as_secs_f64() * 1000.0);
    run.log.say(
        Level::Notice,
        format_args!("{count} warm compiles: best {best:.1} ms, median {median:.1} ms"),
    );
    Ok(())
}
