//! `query`: asks the server's store, as `puppetdb_query()` does.

use bunraku_base::Result;
use clap::{Arg, ArgMatches};

use super::{Command, Run, text};
use crate::output::Format;
use crate::settings::Section;
use crate::store;

pub const COMMAND: Command = Command {
    name: "query",
    about: "Ask a server's store about nodes, facts and resources",
    section: Section::Server,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command
        .args([
            Arg::new("QUERY")
                .required(true)
                .help("In PQL, or as a tree in JSON"),
            Format::argument(),
        ])
        .after_help("Example: bunraku query 'inventory[certname] { facts.os.family = \"Debian\" }'")
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let rows = store::open(run)?.query(&text(matches, "QUERY").into())?;
    let plainest = if rows.as_slice().is_empty() {
        Format::Json
    } else {
        Format::Console
    };
    Format::chosen(matches)
        .unwrap_or(plainest)
        .print(&rows)
        .map(|()| 0)
}
