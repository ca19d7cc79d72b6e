//! `lsp`.

use std::io::{BufReader, stdin, stdout};

use bunraku_base::Result;

use super::{Invocation, Subcommand, check};

#[derive(clap::Args)]
pub struct Lsp {
    /// Talk over standard input and output, which is the only way
    #[arg(long)]
    stdio: bool,
}

impl Subcommand for Lsp {
    const NAME: &str = "lsp";
    const ABOUT: &str = "Serve an editor: findings, definitions, hovers and completion";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let setup = check::setup(&cx.settings)?;
        let was_shut_down = bunraku_analysis::lsp::serve(setup, BufReader::new(stdin()), stdout())?;
        Ok(if was_shut_down { 0 } else { 1 })
    }
}
