//! `catalog compile`.

use std::path::Path;

use bunraku_base::Result;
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
        .arg(option("facts", "FILE", "The node's facts, as JSON or YAML; by default this machine's"));
    command.subcommand_required(true).arg(Format::argument()).subcommand(compile)
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((_, matches)) = matches.subcommand() else { return Ok(1) };
    let name = text(matches, "NODE").map_or_else(|| run.settings.text("certname"), Into::into);
    run.settings.set("certname", &name);
    let environment = code::environment(&run.settings, None)?;
    let facts = match text(matches, "facts") {
        Some(file) => code::read_facts(Path::new(file))?,
        None => crate::facts::gather(run, &crate::facts::module_roots(&environment))?,
    };
    let compiled = code::compile(run, environment, code::local_node(&run.settings, &name, facts)?)?;
    let text = compiled.1.catalog.to_json()?;
    match Format::chosen(matches) {
        Some(Format::Json) => output::print_line(&text)?,
        other => other.unwrap_or(Format::Console).print(&json::parse(&text, "the catalog")?)?,
    }
    // The process is about to end, and freeing every value would take a tenth of the time.
    std::mem::forget(compiled);
    Ok(0)
}
