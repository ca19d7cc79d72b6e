//! `diff`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Diagnostic, Log, Regex, Result, Str, bail, error};
use bunraku_compiler::EnvironmentOptions;
use bunraku_diff::{Fleet, open_sides, render};
use bunraku_settings::{Section, Settings, keys};
use bunraku_site::environments::{self, PRODUCTION};
use bunraku_site::known_nodes::KnownNodes;
use bunraku_site::nodes;
use bunraku_system::signals::{self, SecondSignal};

use super::{Invocation, Subcommand};
use crate::output::{self, TextOrJson};

const BAR_WIDTH: usize = 24;

#[derive(clap::Args)]
#[command(after_help = "The exit status is 0 for no change, 2 for changes and 1 for failures.")]
pub struct Diff {
    /// The code before: an environment's folder, or a git revision
    #[arg(long, value_name = "CODE")]
    from: String,
    /// The code after; by default the working tree
    #[arg(long, value_name = "CODE")]
    to: Option<String>,
    /// A folder with NODE.json or NODE.yaml for each node; by default the server's store
    #[arg(long, value_name = "DIR")]
    facts: Option<PathBuf>,
    /// Only the nodes whose names match
    #[arg(long, value_name = "REGEX")]
    nodes: Option<String>,
    /// The form of the output
    #[arg(long)]
    format: Option<TextOrJson>,
    /// Also write a page that needs no other file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// How many nodes are compiled at once; by default one for each core
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
}

impl Subcommand for Diff {
    const NAME: &str = "diff";
    const ABOUT: &str = "Show what a change of code does to every node";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let (known, store) = match &self.facts {
            Some(folder) => (KnownNodes::in_folder(folder)?, None),
            None => {
                let hint = |error: Diagnostic| {
                    error.hint("without a server, name a folder of facts with --facts")
                };

                let store = bunraku_store::open(&cx.settings, cx.terminal.clone()).map_err(hint)?;
                let known = KnownNodes::in_store(&store).map_err(hint)?;
                (known, Some(store as _))
            }
        };
        let names = self.chosen_names(&known)?;
        let options = environment_options(&cx.settings)?;
        let here = std::env::current_dir()
            .map_err(|cause| error!("cannot tell the current folder: {cause}"))?;
        // The first signal lets the temporary folders be removed.
        let stop = Arc::new(AtomicBool::new(false));
        signals::flag_stop(&stop, SecondSignal::ExitsWith(1))?;
        let sides = open_sides(&self.from, self.to.as_deref(), &here, &options, cx.log())?;
        for side in &sides {
            if !side.has_manifest() {
                cx.terminal.warn(error!(
                    "{} has no main manifest: is it an environment?",
                    side.label
                ));
            }
        }

        let show_progress = |done: usize, total: usize, last: &str| {
            let bar = "█".repeat(BAR_WIDTH * done / total);
            cx.terminal
                .progress(done, total, &format_args!("{bar:░<BAR_WIDTH$} {last}"));
        };
        show_progress(0, names.len(), "");
        let server_facts = nodes::facts_of_server(&cx.settings);
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let fleet = Fleet {
            names: &names,
            node: &|name| known.node(&cx.settings, &server_facts, name),
            // Without a server, nothing says that the site has no use for its exports.
            collects: store.is_none() || cx.settings.get(keys::STORECONFIGS),
            store,
            progress: &show_progress,
            stop: &stop,
            threads: self.threads.map_or_else(cores, usize::from),
        };
        let report = fleet.diff(&sides)?;
        if report.has_lacked_key {
            let warning = error!(
                "there is no private key for some values of eyaml, so stand-ins took their place"
            );
            cx.terminal.warn(warning.hint(
                "code that decides by the text of such a value may do otherwise on the server",
            ));
        }

        match self.format {
            Some(TextOrJson::Json) => output::print_line(&render::json(&report)?)?,
            _ => output::print(&render::text(&report, cx.terminal.colors_stdout()))?,
        }
        if let Some(file) = &self.html {
            std::fs::write(file, render::html(&report))
                .map_err(|cause| Diagnostic::io("write", file, &cause))?;
        }
        Ok(report.exit_status())
    }
}

impl Diff {
    fn chosen_names(&self, known: &KnownNodes) -> Result<Vec<Str>> {
        let wanted = Regex::new(self.nodes.as_deref().unwrap_or_default())?;
        let names: Vec<_> = known
            .names()
            .filter(|name| wanted.is_match(name).unwrap_or(true))
            .cloned()
            .collect();
        if names.is_empty() {
            bail!("no node's name matches {wanted:?}");
        }
        Ok(names)
    }
}

/// The environment need not be installed: only its name counts, which both sides share.
pub fn environment_options(settings: &Settings) -> Result<EnvironmentOptions> {
    let mut options = environments::options(settings, PRODUCTION, None)?;
    options.name = settings.get(keys::ENVIRONMENT);
    options.folder.set_file_name(options.name.as_str());
    Ok(options)
}
