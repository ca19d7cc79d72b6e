//! `generate types`, which deploy tools call.

use bunraku_base::{Level, Log, Result};
use clap::ArgMatches;

use super::{Command, Run, option, switch};
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "generate",
    about: "Does nothing, for r10k: each environment has its own types already",
    section: Section::User,
    prints_data: false,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let types = clap::Command::new("types").about("Does nothing");
    command.subcommand_required(true).subcommand(types.args([
        switch("force", "Has no effect"),
        option("format", "FORMAT", "Has no effect"),
    ]))
}

fn run(_: &ArgMatches, run: &mut Run) -> Result<u8> {
    run.log.say(
        Level::Notice,
        format_args!("Nothing to generate: each environment's types are kept apart already"),
    );
    Ok(0)
}
