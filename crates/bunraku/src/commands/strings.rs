//! `strings generate`, also called `docs`.

use std::path::{Path, PathBuf};

use bunraku_analysis::reference::Reference;
use bunraku_base::{Diagnostic, Level, Log, Record, Result, bail};
use clap::{Arg, ArgMatches};

use super::{Command, Run, option, text, texts};
use crate::output;
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "strings",
    about: "Write a module's reference, as HTML, Markdown or JSON",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

pub const DOCS: Command = Command {
    name: "docs",
    about: "The same as 'strings generate'",
    ..COMMAND
};

fn define(command: clap::Command) -> clap::Command {
    let words = Arg::new("WORD")
        .num_args(0..)
        .value_name("generate] [MODULE] [PATTERN");
    let format =
        option("format", "FORMAT", "What to write").value_parser(["html", "markdown", "json"]);
    command
        .arg(words.help(
            "The module's folder, by default this one; and globs of its files, by default all that document something",
        ))
        .arg(format.ignore_case(true).default_value("html"))
        .arg(option("out", "PATH", "Where to write: by default doc/, REFERENCE.md or, for JSON, standard output ('-')"))
        .arg(option("markup", "FORMAT", "What comments are written in").value_parser(["markdown"]))
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let words = texts(matches, "WORD");
    let words = match &words[..] {
        [action @ ("server" | "describe"), ..] if !Path::new(action).exists() => {
            bail!(
                "'strings {action}' is not supported: use 'strings generate', whose site needs no server, or 'describe'"
            )
        }
        ["generate", rest @ ..] | rest => rest,
    };
    let is_module = |folder: &str| {
        [
            "metadata.json",
            "manifests",
            "lib",
            "functions",
            "types",
            "tasks",
            "plans",
        ]
        .iter()
        .any(|part| Path::new(folder).join(part).exists())
    };
    let (folder, patterns) = match words {
        [folder, patterns @ ..] if is_module(folder) => (Path::new(folder), patterns),
        patterns => (Path::new("."), patterns),
    };
    let reference = Reference::read(folder, patterns)?;
    let out =
        |default: &str| text(matches, "out").map_or_else(|| folder.join(default), PathBuf::from);
    match (
        text(matches, "format")
            .unwrap_or_default()
            .to_lowercase()
            .as_str(),
        text(matches, "out"),
    ) {
        ("json", None | Some("-")) => output::print(&reference.to_json())?,
        ("json", Some(path)) => write(Path::new(path), &reference.to_json())?,
        ("markdown", Some("-")) => output::print(&reference.to_markdown())?,
        ("markdown", _) => write(&out("REFERENCE.md"), &reference.to_markdown())?,
        (_, Some("-")) => bail!("a site is many files: give --out a folder"),
        _ => {
            reference
                .to_html()
                .iter()
                .try_for_each(|(path, text)| write(&out("doc").join(path), text))?;
            run.log.say(
                Level::Notice,
                format_args!(
                    "The reference starts at {}",
                    out("doc").join("index.html").display()
                ),
            );
        }
    }
    let status = u8::from(!reference.faults.is_empty());
    for fault in reference.faults {
        run.log.write(Record::new(
            Level::Error,
            fault.hint("this file is left out of the reference"),
        ));
    }
    Ok(status)
}

fn write(path: &Path, text: &str) -> Result<()> {
    let written = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, text));
    written.map_err(|cause| Diagnostic::io("write", path, &cause))
}
