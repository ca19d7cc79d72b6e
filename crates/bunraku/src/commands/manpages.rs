//! `manpages`: a manual page for each command, from the same definitions as `--help`.

use std::path::Path;

use bunraku_base::{Diagnostic, Result};
use clap::{Arg, ArgMatches};

use super::{Command, Run, text};
use crate::cli;
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "manpages",
    about: "Write a manual page for each command",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define: |command| command.arg(Arg::new("FOLDER").required(true).help("Where the pages go")),
    run,
};

fn run(matches: &ArgMatches, _run: &mut Run) -> Result<u8> {
    let folder = Path::new(text(matches, "FOLDER").unwrap_or_default());
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(cli::whole_parser(), folder))
        .map_err(|cause| Diagnostic::io("write in", folder, &cause))?;
    Ok(0)
}
