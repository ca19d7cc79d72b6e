//! From the arguments to a command with its settings and its log.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Level, Log, PUPPET_VERSION, Result, error};
use bunraku_settings::{Section, Settings, keys};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches};

use crate::commands::puppetserver::SAME_COMMANDS;
use crate::commands::{self, Command, Invocation};
use crate::flags::Flags;
use crate::output::{self, Format, Terminal};
use crate::unsupported;

/// Returns the exit status.
pub fn run(mut arguments: Vec<OsString>) -> u8 {
    let link = arguments
        .first()
        .and_then(|path| Path::new(path).file_name()?.to_str());
    let program = if link == Some("puppet") {
        "puppet"
    } else {
        "bunraku"
    };
    if let Some(name) = implied_command(link, &words(&arguments)) {
        arguments.insert(1, name.into());
    }
    if let ["puppetserver", action, ..] = words(&arguments)[..]
        && let Some((_, same)) = SAME_COMMANDS.iter().find(|(name, _)| *name == action)
    {
        arguments.splice(1..3, [same.into()]);
    }
    if words(&arguments).first() == Some(&"r10k") {
        commands::deploy::r10k::spell_out_verbose(&mut arguments);
    }
    if words(&arguments).first() == Some(&"test") {
        commands::test::separate_rspec_arguments(&mut arguments);
    }
    let words = words(&arguments);
    let terminal = Arc::new(Terminal::default());
    if let Some(refusal) = unsupported::refusal(&words) {
        terminal.error(refusal);
        return 1;
    }
    let first_command = words.first().and_then(|word| Command::named(word));
    let takes_settings = !first_command.is_some_and(|command| command.is_program);
    let mut parser = parser(program, &words, takes_settings);
    let mut flags = Flags::default();
    if takes_settings {
        flags = Flags::among(&words);
        if let Some(running) = running_command(&parser, &words, &flags) {
            flags.yield_to(running);
        }
        parser = parser.args(flags.arguments());
    }

    // As in Puppet, a command's other arguments do not matter then.
    if let [_, "--version" | "-V"] = words[..]
        && takes_settings
        && first_command.is_some()
    {
        arguments.remove(1);
        return run(arguments);
    }
    let matches = match parser.try_get_matches_from_mut(&arguments) {
        Ok(matches) => matches,
        Err(error) => {
            // Not clap's own status of 2, which means "changed" with `--detailed-exitcodes`.
            let is_wanted = matches!(
                error.kind(),
                ErrorKind::DisplayHelp | ErrorKind::DisplayVersion
            );
            let is_printed = explain_usage(error).print().is_ok();
            return u8::from(!(is_wanted && is_printed));
        }
    };
    let status = match dispatch(&mut parser, &matches, &flags, &terminal) {
        Ok(status) => status,
        Err(error) => {
            terminal.error(error);
            1
        }
    };
    terminal.close();
    status
}

/// Without the program's name. A word that is not UTF-8 names no command and no setting.
fn words(arguments: &[OsString]) -> Vec<&str> {
    arguments
        .iter()
        .skip(1)
        .filter_map(|argument| argument.to_str())
        .collect()
}

/// The command that the name of a link stands for, or that the line may leave out.
fn implied_command(link: Option<&str>, words: &[&str]) -> Option<&'static str> {
    match link.and_then(Command::named) {
        Some(command) if command.is_program => Some(command.name),
        _ if link != Some("puppet") && commands::bolt::claims(words) => Some("bolt"),
        _ => None,
    }
}

/// The first word that names a command. A later one may happen to name another, and so may the
/// value of a setting.
fn running_command<'p>(
    parser: &'p clap::Command,
    words: &[&str],
    flags: &Flags,
) -> Option<&'p clap::Command> {
    let mut previous = "";
    for word in words {
        if let Some(command) = parser.find_subcommand(word)
            && !flags.takes_value(previous)
        {
            return Some(command);
        }
        previous = word;
    }
    None
}

fn asks_for_help(words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| matches!(*word, "help" | "--help" | "-h"))
}

/// Only the commands that the line names get their arguments, since start-up time counts.
fn parser(program: &'static str, words: &[&str], takes_settings: bool) -> clap::Command {
    let mut parser = clap::Command::new(program)
        .bin_name(program)
        .about("Configures machines from Puppet code")
        .after_help(
            "Each setting is also a flag, such as --noop or --environment NAME. \
                     'config --help' lists them.",
        )
        .args_override_self(true)
        .infer_long_args(true)
        .arg(switch("version", 'V', "Print the version"));
    if takes_settings {
        parser = parser.args(log_switches());
    }
    for command in commands::ALL {
        let mut subcommand = if words.contains(&command.name) {
            as_puppet_parses(command.parser())
        } else {
            clap::Command::new(command.name).about(command.about)
        };
        if command.name == "config" && asks_for_help(words) {
            subcommand = subcommand.after_help(bunraku_settings::help());
        }
        parser = parser.subcommand(subcommand);
    }
    parser
}

/// Every command, each with the settings that are most often given as flags. For completions and
/// manual pages.
pub fn whole_parser() -> clap::Command {
    parser("bunraku", &[], false).mut_subcommands(|bare| {
        let Some(command) = Command::named(bare.get_name()) else {
            return bare;
        };
        if command.is_program {
            return command.parser();
        }
        let usual = [command.usual_flags, &["--confdir", "--environment"]].concat();
        command
            .parser()
            .args(log_switches())
            .args(Flags::among(&usual).arguments())
    })
}

fn switch(name: &'static str, short: char, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .short(short)
        .help(help)
        .action(ArgAction::SetTrue)
}

fn log_switches() -> [Arg; 2] {
    [
        switch("verbose", 'v', "Also show information").global(true),
        switch("debug", 'd', "Also show details for debugging").global(true),
    ]
}

/// Puppet takes `-` and `_` alike in the name of an option, and any next word as its value.
fn as_puppet_parses(command: clap::Command) -> clap::Command {
    command
        .mut_subcommands(as_puppet_parses)
        .mut_args(|mut argument| {
            let Some(long) = argument.get_long().map(String::from) else {
                return argument;
            };
            let value_is_optional = argument
                .get_num_args()
                .is_some_and(|count| count.min_values() == 0);
            if argument.get_action().takes_values() && !value_is_optional {
                argument = argument.allow_hyphen_values(true);
            }
            if long.contains('-') {
                argument.alias(long.replace('-', "_"))
            } else if long.contains('_') {
                argument.alias(long.replace('_', "-"))
            } else {
                argument
            }
        })
}

/// The parser knows only the settings on the line, so it cannot suggest one by itself.
fn explain_usage(mut error: clap::Error) -> clap::Error {
    if error.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg)
        && let Some(name) =
            bunraku_base::names::nearest(word.trim_start_matches('-'), bunraku_settings::names())
    {
        error.insert(
            ContextKind::SuggestedArg,
            ContextValue::String(format!("--{name}")),
        );
    }
    error
}

fn dispatch(
    parser: &mut clap::Command,
    matches: &ArgMatches,
    flags: &Flags,
    terminal: &Arc<Terminal>,
) -> Result<u8> {
    if matches.get_flag("version") {
        output::print_line(&match parser.get_name() {
            "puppet" => PUPPET_VERSION.into(),
            _ => format!(
                "bunraku {} (Puppet {PUPPET_VERSION})",
                env!("CARGO_PKG_VERSION")
            ),
        })?;
        return Ok(0);
    }
    if let Some((name, matches)) = matches.subcommand()
        && let Some(command) = Command::named(name)
    {
        return start(command, matches, flags, terminal);
    }
    output::print(&parser.render_help().to_string())?;
    Ok(0)
}

fn start(
    command: &Command,
    matches: &ArgMatches,
    flags: &Flags,
    terminal: &Arc<Terminal>,
) -> Result<u8> {
    // Global flags reach the innermost subcommand, wherever they stood.
    let mut innermost = matches;
    while let Some((_, inner)) = innermost.subcommand() {
        innermost = inner;
    }
    let mut settings = Settings::new(command.name, command.section);
    flags.apply(innermost, &mut settings);
    if command.prints_data {
        terminal.keep_off_stdout();
    }
    if !command.is_program {
        let warnings = match settings.load() {
            // `config` must be able to mend the file.
            Err(_) if command.name == "config" => Vec::new(),
            loaded => loaded?,
        };
        terminal.configure(&settings, chosen_level(innermost))?;
        if command.section == Section::Server {
            settings = settings.of_server(&**terminal)?;
        }
        set_priority(&settings)?;
        bunraku_system::process::set_search_path(bunraku_run::search_path(&settings));
        for warning in warnings {
            terminal.warn(warning);
        }
        if settings.get(keys::GENMANIFEST) {
            return Err(error!("'--genmanifest' is not supported")
                .hint("Bunraku makes its folders at need"));
        }
        if settings.get(keys::GENCONFIG) {
            output::print(&settings.as_config_file())?;
            return Ok(0);
        }
        let to_print = settings.get(keys::CONFIGPRINT);
        if !to_print.is_empty() {
            commands::config::print(&settings, &to_print, Format::Console)?;
            return Ok(0);
        }
    }
    command.run(
        matches,
        &mut Invocation {
            settings,
            terminal: terminal.clone(),
        },
    )
}

fn chosen_level(matches: &ArgMatches) -> Option<Level> {
    if matches.get_flag("debug") {
        Some(Level::Debug)
    } else if matches.get_flag("verbose") {
        Some(Level::Info)
    } else {
        None
    }
}

fn set_priority(settings: &Settings) -> Result<()> {
    let Some(wanted) = settings.get(keys::PRIORITY) else {
        return Ok(());
    };
    let niceness = match wanted.as_str() {
        "high" => -10,
        "normal" => 0,
        "low" => 10,
        "idle" => 19,
        number => number.parse().map_err(|_| {
            error!("the setting priority takes a number, high, normal, low or idle")
        })?,
    };
    bunraku_system::process::set_niceness(niceness)
        .map_err(|cause| error!("cannot set the priority {wanted}: {cause}"))
}
