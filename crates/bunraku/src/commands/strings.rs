//! `strings generate`, also called `docs`.

use std::path::{Path, PathBuf};

use bunraku_analysis::reference::Reference;
use bunraku_base::{Diagnostic, Result, bail};

use super::{Invocation, Subcommand};
use crate::output;

/// A folder with one of these is a module.
const MODULE_PARTS: [&str; 7] = [
    "metadata.json",
    "manifests",
    "lib",
    "functions",
    "types",
    "tasks",
    "plans",
];

#[derive(clap::Args)]
pub struct Strings {
    /// The folder of a module or a control repository, by default this one; and globs of its files, by default all that
    /// document something
    #[arg(value_name = "generate] [MODULE] [PATTERN")]
    words: Vec<String>,
    /// What to write
    #[arg(long, ignore_case = true, default_value = "html")]
    format: Format,
    /// Where to write: by default doc/, REFERENCE.md or, for JSON, standard output ('-')
    #[arg(long, value_name = "PATH")]
    out: Option<String>,
    /// What comments are written in
    #[arg(long, value_name = "FORMAT", value_parser = ["markdown"])]
    markup: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Html,
    Markdown,
    Json,
}

impl Subcommand for Strings {
    const NAME: &str = "strings";
    const ABOUT: &str = "Write a module's reference, as HTML, Markdown or JSON";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let operands = match &words[..] {
            [action @ ("server" | "describe"), ..] if !Path::new(action).exists() => {
                bail!(
                    "'strings {action}' is not supported: use 'strings generate', whose site needs \
                       no server, or 'describe'"
                )
            }
            ["generate", rest @ ..] | rest => rest,
        };
        let (folder, patterns) = match operands {
            [folder, patterns @ ..]
                if is_module(Path::new(folder)) || Reference::is_environment(Path::new(folder)) =>
            {
                (Path::new(folder), patterns)
            }
            patterns => (Path::new("."), patterns),
        };
        let reference = if patterns.is_empty() && Reference::is_environment(folder) {
            Reference::read_environment(folder, &super::check::setup(&cx.settings)?)?
        } else {
            Reference::read(folder, patterns)?
        };
        self.write(&reference, folder, cx)?;
        let status = u8::from(!reference.faults.is_empty());
        for fault in reference.faults {
            cx.terminal
                .error(fault.hint("this file is left out of the reference"));
        }
        Ok(status)
    }
}

impl Strings {
    fn write(&self, reference: &Reference, module: &Path, cx: &Invocation) -> Result<()> {
        let out_or = |default: &str| match &self.out {
            Some(path) => PathBuf::from(path),
            None => module.join(default),
        };
        match (self.format, self.out.as_deref()) {
            (Format::Json, None | Some("-")) => output::print(&reference.to_json()),
            (Format::Json, Some(path)) => write_file(Path::new(path), &reference.to_json()),
            (Format::Markdown, Some("-")) => output::print(&reference.to_markdown()),
            (Format::Markdown, _) => write_file(&out_or("REFERENCE.md"), &reference.to_markdown()),
            (Format::Html, Some("-")) => bail!("a site is many files: give --out a folder"),
            (Format::Html, _) => {
                let site = out_or("doc");
                for (path, text) in reference.to_html() {
                    write_file(&site.join(path), &text)?;
                }
                let start = site.join("index.html");
                cx.notice(format_args!("The reference starts at {}", start.display()));
                Ok(())
            }
        }
    }
}

fn is_module(folder: &Path) -> bool {
    MODULE_PARTS.iter().any(|part| folder.join(part).exists())
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    let failed = |cause| Diagnostic::io("write", path, &cause);
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(failed)?;
    }
    std::fs::write(path, text).map_err(failed)
}
