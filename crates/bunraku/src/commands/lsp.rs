//! `lsp`.

use std::io::BufReader;

use bunraku_base::Result;
use clap::ArgMatches;

use super::{Command, Run, check, switch};
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "lsp",
    about: "Serve an editor: findings, definitions, hovers and completion",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define: |command| {
        command.arg(switch(
            "stdio",
            "Talk over standard input and output, which is the only way",
        ))
    },
    run,
};

fn run(_: &ArgMatches, run: &mut Run) -> Result<u8> {
    let setup = check::setup(&run.settings)?;
    let left_in_order =
        bunraku_analysis::lsp::serve(setup, BufReader::new(std::io::stdin()), std::io::stdout())?;
    Ok(u8::from(!left_in_order))
}
