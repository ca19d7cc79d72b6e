//! `completions`: a script that lets a shell complete our commands and options.

use bunraku_base::Result;
use clap::{Arg, ArgMatches};
use clap_complete::Shell;

use super::{Command, Run, option, text};
use crate::settings::Section;
use crate::{cli, output};

pub const COMMAND: Command = Command {
    name: "completions",
    about: "Print a script with which a shell completes commands and options",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command.args([
        Arg::new("SHELL")
            .required(true)
            .value_parser(clap::value_parser!(Shell))
            .help("The shell"),
        option("for", "PROGRAM", "The link to complete, instead of bunraku")
            .value_parser(["puppet", "facter", "bolt"]),
    ])
}

fn run(matches: &ArgMatches, _run: &mut Run) -> Result<u8> {
    let name = text(matches, "for").unwrap_or("bunraku");
    let whole = cli::whole_parser();
    let mut script = Vec::new();
    let mut parser = whole.find_subcommand(name).unwrap_or(&whole).clone();
    let shell = matches.get_one("SHELL").copied().unwrap_or(Shell::Bash);
    clap_complete::generate(shell, &mut parser, name, &mut script);
    output::print(&script).map(|()| 0)
}
