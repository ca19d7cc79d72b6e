//! `parser validate`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Source};
use bunraku_compiler::{Environment, Manifest, manifests_under};
use bunraku_settings::keys;
use bunraku_site::environments;
use bunraku_syntax::{Options, check_module_file, parse_manifest};
use rayon::prelude::*;

use super::{Invocation, Subcommand};
use crate::input::standard_input;

#[derive(clap::Args)]
pub struct Parser {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Report the first mistake of each file
    Validate {
        /// Files or folders; by default standard input, or else the main manifest
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

impl Subcommand for Parser {
    const NAME: &str = "parser";
    const ABOUT: &str = "Check the syntax of manifests";
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let Action::Validate { mut paths } = self.action;
        let environment = environments::current(&cx.settings, None)?;
        let options = Options {
            strict: environments::strictness(&cx.settings),
            tasks: cx.settings.get(keys::TASKS),
        };
        if paths.is_empty() {
            if !std::io::stdin().is_terminal() {
                let parsed = parse_manifest(&standard_input()?, options);
                return Ok(log_outcome(cx, parsed.map(|parsed| parsed.warnings)));
            }
            if let Manifest::Path(main) = &environment.manifest {
                paths.push(main.clone());
            }
        }
        let outcomes: Vec<_> = paths
            .par_iter()
            .flat_map(|path| files_at(path))
            .map(|file| validate(&file?, options, &environment))
            .collect();
        let mut status = 0;
        for outcome in outcomes {
            status = status.max(log_outcome(cx, outcome));
        }
        Ok(status)
    }
}

/// The file itself, or the manifests below a folder. A folder that can't be listed gives its error.
fn files_at(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    match manifests_under(path) {
        Ok(files) => files.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }
}

/// Gives the warnings.
fn validate(file: &Path, options: Options, environment: &Environment) -> Result<Vec<Diagnostic>> {
    let parsed = parse_manifest(&Source::read(file)?, options)?;
    if let Some(namespace) = environment.namespace_of(file) {
        check_module_file(&parsed.tree, &namespace)?;
    }
    Ok(parsed.warnings)
}

/// Logs a file's warnings or its error, and gives the exit status for it.
pub fn log_outcome(cx: &Invocation, outcome: Result<Vec<Diagnostic>>) -> u8 {
    match outcome {
        Ok(warnings) => {
            for warning in warnings {
                cx.terminal.warn(warning);
            }
            0
        }
        Err(error) => {
            cx.terminal.error(error);
            1
        }
    }
}
