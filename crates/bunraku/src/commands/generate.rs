//! `generate types`, which deploy tools call.

use bunraku_base::Result;

use super::{Invocation, Subcommand};

#[derive(clap::Args)]
pub struct Generate {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Does nothing
    Types {
        /// Has no effect
        #[arg(long)]
        force: bool,
        /// Has no effect
        #[arg(long)]
        format: Option<String>,
    },
}

impl Subcommand for Generate {
    const NAME: &str = "generate";
    const ABOUT: &str = "Does nothing, for r10k: each environment has its own types already";
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        cx.notice(format_args!(
            "Nothing to generate: each environment's types are kept apart already"
        ));
        Ok(0)
    }
}
