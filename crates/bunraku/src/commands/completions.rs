//! `completions`: a script that lets a shell complete our commands and options.

use bunraku_base::Result;
use clap_complete::Shell;

use super::{Invocation, Subcommand};
use crate::{cli, output};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
    /// The link to complete, instead of bunraku
    #[arg(long = "for", value_parser = ["puppet", "facter", "puppetserver", "bolt", "eyaml"])]
    program: Option<String>,
}

impl Subcommand for Completions {
    const NAME: &str = "completions";
    const ABOUT: &str = "Print a script with which a shell completes commands and options";

    fn run(self, _cx: &mut Invocation) -> Result<u8> {
        let program = self.program.as_deref().unwrap_or("bunraku");
        let whole = cli::whole_parser();
        // `facter` and `bolt` are commands of ours, while `puppet` is the whole program.
        let mut parser = whole.find_subcommand(program).unwrap_or(&whole).clone();
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut parser, program, &mut script);
        output::print(&script)?;
        Ok(0)
    }
}
