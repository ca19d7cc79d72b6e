//! `config print`, `config set` and `config delete`.

use bunraku_base::{Level, Log, Result, bail};
use bunraku_value::{Hash, Value};
use clap::{Arg, ArgMatches};

use super::{Command, Run, option, text, texts};
use crate::output::{self, Format};
use crate::settings::{self, ConfigFile, Section, Settings};

pub const COMMAND: Command = Command {
    name: "config",
    about: "Show and change settings",
    section: Section::Main,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let action = |name, about| clap::Command::new(name).about(about);
    let name = Arg::new("NAME").required(true);
    let value = Arg::new("VALUE")
        .required(true)
        .allow_negative_numbers(true);
    command
        .subcommand_required(true)
        .arg(option("section", "SECTION", "main, agent, server or user").global(true))
        .arg(Format::argument())
        .subcommand(
            action("print", "Print these settings, or all").arg(Arg::new("NAME").num_args(0..)),
        )
        .subcommand(action("set", "Write a setting to puppet.conf").args([name.clone(), value]))
        .subcommand(action("delete", "Take a setting out of puppet.conf").arg(name))
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((action, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    let section = Section::named(text(matches, "section").unwrap_or("main"))?;
    if action == "print" {
        run.settings.section = section;
        run.settings.load()?;
        return print(
            &run.settings,
            &texts(matches, "NAME"),
            Format::chosen(matches).unwrap_or(Format::Console),
        );
    }
    let name = text(matches, "NAME").unwrap_or_default();
    let mut file = ConfigFile::read(&run.settings.config_path())?;
    if action == "set" {
        let value = text(matches, "VALUE").unwrap_or_default();
        if value.contains(['\n', '\r']) {
            bail!("the value of a setting must be on one line");
        }
        settings::check(name, value)?;
        file.set(section, name, value);
    } else if !file.delete(section, name) {
        run.log.say(
            Level::Warning,
            format_args!("[{}] does not set '{name}'", section.name()),
        );
        return Ok(0);
    }
    file.save().map(|()| 0)
}

pub fn print(settings: &Settings, names: &[impl AsRef<str>], format: Format) -> Result<u8> {
    let mut names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    if names.is_empty() || names == ["all"] {
        names = settings::names().collect();
    }
    names.sort_unstable();
    let values = names.iter().map(|name| {
        Ok((
            *name,
            settings
                .value(name)
                .ok_or_else(|| settings::unknown(name))?,
        ))
    });
    let values: Hash = values.collect::<Result<_>>()?;
    let line = |(name, value): (&Value, &Value)| match names.len() {
        1 => format!("{}\n", value.to_s()),
        _ => format!("{name} = {}\n", value.to_s()),
    };
    match format {
        Format::Console | Format::Text => {
            output::print(&values.iter().map(line).collect::<String>())?
        }
        _ => format.print(&values.into())?,
    }
    Ok(0)
}
