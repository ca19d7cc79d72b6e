//! `parser validate`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Log, Record, Result, Source, error};
use bunraku_compiler::{Environment, Manifest, manifests_under};
use bunraku_syntax::{Options, check_module_file, parse_manifest};
use clap::{Arg, ArgMatches};
use rayon::prelude::*;

use super::{Command, Run, texts};
use crate::code;
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "parser",
    about: "Check the syntax of manifests",
    section: Section::User,
    prints_data: false,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let paths = Arg::new("PATH")
        .num_args(0..)
        .help("Files or folders; by default standard input, or else the main manifest");
    command.subcommand_required(true).subcommand(
        clap::Command::new("validate")
            .about("Report the first mistake of each file")
            .arg(paths),
    )
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((_, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    let environment = code::environment(&run.settings, None)?;
    let options = Options {
        strict: code::strictness(&run.settings),
        tasks: run.settings.flag("tasks"),
    };
    let mut paths: Vec<PathBuf> = texts(matches, "PATH")
        .into_iter()
        .map(PathBuf::from)
        .collect();
    if paths.is_empty() && !std::io::stdin().is_terminal() {
        return Ok(report(
            run,
            [parse_manifest(&standard_input()?, options).map(|parsed| parsed.warnings)],
        ));
    }
    if let (Manifest::Path(main), true) = (&environment.manifest, paths.is_empty()) {
        paths.push(main.clone());
    }
    let outcomes: Vec<_> = paths
        .par_iter()
        .flat_map(|path| {
            if path.is_dir() {
                manifests_under(path).map_or_else(
                    |error| vec![Err(error)],
                    |files| files.into_iter().map(Ok).collect(),
                )
            } else {
                vec![Ok(path.clone())]
            }
        })
        .map(|file| validate(file?, options, &environment))
        .collect();
    Ok(report(run, outcomes))
}

/// Gives the warnings.
fn validate(file: PathBuf, options: Options, environment: &Environment) -> Result<Vec<Diagnostic>> {
    let parsed = parse_manifest(&Source::read(&file)?, options)?;
    if let Some(namespace) = environment.namespace_of(&file) {
        check_module_file(&parsed.tree, &namespace)?;
    }
    Ok(parsed.warnings)
}

pub fn standard_input() -> Result<Arc<Source>> {
    let text = std::io::read_to_string(std::io::stdin())
        .map_err(|cause| error!("cannot read standard input: {cause}"))?;
    Ok(Source::inline(
        "standard input",
        text.trim_start_matches('\u{feff}'),
    ))
}

/// Logs each file's warnings or its error, in order, and gives the exit status.
pub fn report(run: &Run, outcomes: impl IntoIterator<Item = Result<Vec<Diagnostic>>>) -> u8 {
    let mut status = 0;
    for outcome in outcomes {
        match outcome {
            Ok(warnings) => warnings
                .into_iter()
                .for_each(|warning| run.log.warn(warning)),
            Err(error) => {
                run.log.write(Record::new(Level::Error, error));
                status = 1;
            }
        }
    }
    status
}
