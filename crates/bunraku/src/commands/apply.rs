//! `apply`: compiles a manifest, or reads a catalog, and applies it to this machine.

use std::path::Path;

use bunraku_base::{Level, Log, Result, Source, bail, error};
use bunraku_compiler::Manifest;
use bunraku_run::apply::Input;
use bunraku_settings::keys;

use super::{Invocation, Subcommand};
use crate::input::{absolute, standard_input};

#[derive(clap::Args)]
pub struct Apply {
    /// A file, or a folder of them; by default standard input
    #[arg(value_name = "MANIFEST")]
    manifests: Vec<String>,
    /// Apply this code
    #[arg(short, long, value_name = "CODE")]
    execute: Option<String>,
    /// Apply a compiled catalog in JSON; - is standard input
    #[arg(short, long, value_name = "FILE")]
    catalog: Option<String>,
    /// Exit with 2 after changes, 4 after failures and 6 after both
    #[arg(long)]
    detailed_exitcodes: bool,
    /// As --verbose --show_diff --detailed-exitcodes
    #[arg(short, long)]
    test: bool,
    /// Also include the classes that the agent last applied
    #[arg(short = 'L', long)]
    loadclasses: bool,
    /// Puppet takes it, and does nothing with it
    #[arg(long, hide = true)]
    use_nodes: bool,
}

impl Subcommand for Apply {
    const NAME: &str = "apply";
    const ABOUT: &str = "Apply a manifest to this machine";
    const PRINTS_DATA: bool = false;
    const USUAL_FLAGS: &[&str] = &[
        "--noop",
        "--show_diff",
        "--tags",
        "--skip_tags",
        "--jobs",
        "--modulepath",
        "--hiera_config",
    ];

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        if self.test {
            cx.settings.set(keys::SHOW_DIFF, "true");
            cx.terminal.show(Level::Info);
        }
        if let [_, others @ ..] = &self.manifests[..]
            && !others.is_empty()
        {
            let warning = error!(
                "only one manifest is applied, so {} is left out",
                others.join(", ")
            );
            cx.terminal
                .warn(warning.hint("name a folder to apply several"));
        }
        let input = match self.catalog.as_deref() {
            Some("-") => Input::Catalog(standard_input()?),
            Some(file) => Input::Catalog(Source::read(Path::new(file))?),
            None => Input::Manifest {
                manifest: self.manifest()?,
                loads_classes: self.loadclasses,
            },
        };
        let outcome = bunraku_run::apply::run(&cx.for_run(), input)?;
        Ok(outcome.exit_status(self.test || self.detailed_exitcodes))
    }
}

impl Apply {
    fn manifest(&self) -> Result<Manifest> {
        if let Some(code) = &self.execute {
            return Ok(Manifest::Text(Source::inline("-e", code.as_str())));
        }
        let Some(file) = self.manifests.first() else {
            return Ok(Manifest::Text(standard_input()?));
        };
        if !Path::new(file).exists() {
            bail!("the manifest {file} does not exist");
        }
        Ok(Manifest::Path(absolute(file)?))
    }
}
