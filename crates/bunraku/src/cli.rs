//! From the arguments to a command with its settings and its log.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Level, Log, PUPPET_VERSION, Record, Result, Str, error};
use clap::{Arg, ArgMatches};

use crate::commands::{self, Command, Run};
use crate::output::{self, Terminal};
use crate::settings::{self, Flags, Settings};

/// Returns the exit status.
pub fn run(mut arguments: Vec<OsString>) -> u8 {
    let link = arguments
        .first()
        .and_then(|path| Path::new(path).file_name())
        .and_then(|name| name.to_str());
    let program = if link == Some("puppet") {
        "puppet"
    } else {
        "bunraku"
    };
    let linked = commands::ALL
        .iter()
        .find(|command| command.is_program && link == Some(command.name));
    let given: Vec<_> = arguments
        .iter()
        .skip(1)
        .filter_map(|argument| argument.to_str())
        .collect();
    let implied = (program == "bunraku" && commands::bolt::claims(&given))
        .then_some(&commands::bolt::COMMAND);
    if let Some(name) = linked.or(implied).map(|command| command.name) {
        arguments.insert(1, name.into());
    }
    let words: Vec<_> = arguments
        .iter()
        .skip(1)
        .filter_map(|argument| argument.to_str())
        .collect();
    let is_program = commands::ALL
        .iter()
        .any(|command| command.is_program && words.first() == Some(&command.name));
    let mut flags = if is_program {
        Flags::default()
    } else {
        Flags::among(&words)
    };
    let mut parser = parser(program, &words, &mut flags, is_program);
    let matches = match parser.try_get_matches_from_mut(&arguments) {
        Ok(matches) => matches,
        // Not clap's own status of 2, which means "changed" to callers of `--detailed-exitcodes`.
        Err(error) => {
            return u8::from(explain_usage(error).print().is_err() || !asks_for_help(&words));
        }
    };
    let chosen = matches
        .subcommand()
        .and_then(|(name, own)| Some((commands::ALL.iter().find(|c| c.name == name)?, own)));
    let log = Arc::new(Terminal::default());
    let status = match chosen {
        _ if matches.get_flag("version") => output::print_line(&version(program)).map(|()| 0),
        Some((command, own)) => start(command, own, &flags, &log),
        None => output::print(&parser.render_help().to_string()).map(|()| 0),
    };
    let status = status.unwrap_or_else(|error| {
        log.write(Record::new(Level::Error, error));
        1
    });
    log.close();
    status
}

fn version(program: &str) -> String {
    match program {
        "puppet" => PUPPET_VERSION.into(),
        _ => format!(
            "bunraku {} (Puppet {PUPPET_VERSION})",
            env!("CARGO_PKG_VERSION")
        ),
    }
}

fn asks_for_help(words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| matches!(*word, "help" | "--help" | "-h"))
}

/// Holds only the commands and settings that the line names, since start-up time counts.
fn parser(
    program: &'static str,
    words: &[&str],
    flags: &mut Flags,
    is_program: bool,
) -> clap::Command {
    let mut parser = clap::Command::new(program)
        .bin_name(program)
        .about("Configures machines from Puppet code")
        .after_help("Each setting is also a flag, such as --noop or --environment NAME. 'config --help' lists them.")
        .args_override_self(true)
        .infer_long_args(true)
        .arg(commands::switch("version", "Print the version").short('V'));
    if !is_program {
        parser = parser.args(log_switches());
    }
    parser = parser.subcommands(commands::ALL.iter().map(|command| {
        let bare = clap::Command::new(command.name).about(command.about);
        if !words.contains(&command.name) {
            return bare;
        }
        let defined = with_both_spellings((command.define)(bare));
        if command.name == "config" && asks_for_help(words) {
            defined.after_help(settings::help())
        } else {
            defined
        }
    }));
    // Only the command that runs: a later word may happen to be the name of another.
    let running = words.iter().enumerate().find_map(|(index, word)| {
        parser.find_subcommand(word).filter(|_| {
            !words[..index]
                .last()
                .is_some_and(|before| flags.takes_value(before))
        })
    });
    running
        .into_iter()
        .for_each(|command| flags.yield_to(command));
    parser.args(flags.arguments())
}

/// Every command, each with the settings that are most often given as flags. For completions and manual pages.
pub fn whole_parser() -> clap::Command {
    let root = parser("bunraku", &[], &mut Flags::default(), true);
    root.mut_subcommands(|bare| {
        let Some(command) = commands::ALL.iter().find(|command| command.name == bare.get_name()) else { return bare };
        let usual = match command.name {
            _ if command.is_program => return (command.define)(bare),
            "agent" => "--noop --no-noop --show_diff --tags --skip_tags --jobs --server --onetime --no-daemonize",
            "apply" => "--noop --show_diff --tags --skip_tags --jobs --modulepath --hiera_config",
            _ => "",
        };
        let usual: Vec<_> = usual.split(' ').chain(["--confdir", "--environment"]).collect();
        (command.define)(bare).args(log_switches()).args(Flags::among(&usual).arguments())
    })
}

fn log_switches() -> [Arg; 2] {
    [
        ("verbose", 'v', "Also show information"),
        ("debug", 'd', "Also show details for debugging"),
    ]
    .map(|(name, short, help)| commands::switch(name, help).short(short).global(true))
}

/// Puppet takes `-` and `_` alike in the names of options.
fn with_both_spellings(command: clap::Command) -> clap::Command {
    command
        .mut_subcommands(with_both_spellings)
        .mut_args(|argument| match argument.get_long() {
            Some(long) if long.contains('-') => argument.clone().alias(long.replace('-', "_")),
            Some(long) if long.contains('_') => argument.clone().alias(long.replace('_', "-")),
            _ => argument,
        })
}

/// The parser knows only the settings on the line, so it cannot suggest one by itself.
fn explain_usage(mut error: clap::Error) -> clap::Error {
    use clap::error::{ContextKind, ContextValue, ErrorKind};
    if error.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg)
        && let Some(name) =
            bunraku_base::names::nearest(word.trim_start_matches('-'), settings::names())
    {
        error.insert(
            ContextKind::SuggestedArg,
            ContextValue::String(format!("--{name}")),
        );
    }
    error
}

fn start(
    command: &Command,
    matches: &ArgMatches,
    flags: &Flags,
    log: &Arc<Terminal>,
) -> Result<u8> {
    let innermost = std::iter::successors(Some(matches), |outer| Some(outer.subcommand()?.1))
        .last()
        .unwrap_or(matches);
    let mut settings = Settings::new(command.name, command.section, flags.values(innermost));
    if command.prints_data {
        log.keep_off_stdout();
    }
    if !command.is_program {
        let warnings = match settings.load() {
            // `config` must be able to mend the file.
            Err(_) if command.name == "config" => Vec::new(),
            loaded => loaded?,
        };
        let chosen = [("debug", Level::Debug), ("verbose", Level::Info)]
            .into_iter()
            .find(|(id, _)| innermost.get_flag(id));
        log.configure(&settings, chosen.map(|(_, level)| level))?;
        set_priority(&settings)?;
        warnings.into_iter().for_each(|warning| log.warn(warning));
        if !settings.text("configprint").is_empty() {
            let names: Vec<Str> = settings.list("configprint");
            return commands::config::print(&settings, &names, output::Format::Console);
        }
    }
    (command.run)(
        matches,
        &mut Run {
            settings,
            log: log.clone(),
            store: Default::default(),
        },
    )
}

fn set_priority(settings: &Settings) -> Result<()> {
    let Some(wanted) = settings.optional("priority") else {
        return Ok(());
    };
    let named = [("high", -10), ("normal", 0), ("low", 10), ("idle", 19)]
        .into_iter()
        .find(|(name, _)| wanted == *name);
    let niceness = named
        .map(|(_, niceness)| niceness)
        .or_else(|| wanted.parse().ok());
    let niceness = niceness
        .ok_or_else(|| error!("the setting priority takes a number, high, normal, low or idle"))?;
    rustix::process::setpriority_process(None, niceness)
        .map_err(|cause| error!("cannot set the priority {wanted}: {cause}"))
}
