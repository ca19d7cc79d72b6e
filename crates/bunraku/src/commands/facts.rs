//! `facts show` and `facts find`.

use bunraku_base::Result;
use bunraku_value::{Value, hash};
use clap::{Arg, ArgMatches};

use super::{Command, Run, facter, option, switch, text, texts};
use crate::output::Format;
use crate::settings::Section;
use crate::{code, facts};

pub const COMMAND: Command = Command {
    name: "facts",
    about: "Print this machine's facts, with those of Puppet and its modules",
    section: Section::Agent,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let show_arguments = |command: clap::Command| {
        command.args(facter::folder_arguments()).args([
            Arg::new("QUERY")
                .num_args(0..)
                .help("Facts to print, such as os.release.major; by default all"),
            option("config-file", "FILE", "Read this facter.conf"),
            switch("value-only", "Print the value of one fact without its name"),
        ])
    };
    show_arguments(command)
        .arg(Format::argument())
        .subcommand(show_arguments(
            clap::Command::new("show").about("Print facts; this is the default"),
        ))
        .subcommand(
            clap::Command::new("find")
                .about("Print the facts as a server gets them")
                .arg(Arg::new("NODE")),
        )
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let (action, matches) = matches.subcommand().unwrap_or(("show", matches));
    // An agent may be set to an environment that only its server has.
    let roots = code::environment(&run.settings, None)
        .map(|found| facts::module_roots(&found))
        .unwrap_or_default();
    let result = if action == "find" {
        let name = text(matches, "NODE").map_or_else(|| run.settings.text("certname"), Into::into);
        let now = format!("{:.9}", jiff::Timestamp::now());
        hash! { "name" => name, "values" => facts::gather(run, &roots)?, "timestamp" => now }.into()
    } else {
        let config = facter::configuration(matches, text(matches, "config-file"), &*run.log)?;
        let chosen = facter::select(
            &facts::for_puppet(&run.settings, &roots, config),
            &texts(matches, "QUERY"),
            &*run.log,
        );
        match chosen.first() {
            Some((_, value)) if chosen.len() == 1 && matches.get_flag("value-only") => {
                value.clone()
            }
            _ => Value::Hash(chosen),
        }
    };
    Format::chosen(matches)
        .unwrap_or(Format::Console)
        .print(&result)
        .map(|()| 0)
}
