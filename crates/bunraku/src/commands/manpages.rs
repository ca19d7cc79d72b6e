//! `manpages`: a manual page for each command, from the same definitions as `--help`.

use std::path::PathBuf;

use bunraku_base::{Diagnostic, Result};

use super::{Invocation, Subcommand};
use crate::cli;

#[derive(clap::Args)]
pub struct Manpages {
    /// Where the pages go
    folder: PathBuf,
}

impl Subcommand for Manpages {
    const NAME: &str = "manpages";
    const ABOUT: &str = "Write a manual page for each command";

    fn run(self, _cx: &mut Invocation) -> Result<u8> {
        let failed = |cause| Diagnostic::io("write in", &self.folder, &cause);
        std::fs::create_dir_all(&self.folder).map_err(failed)?;
        clap_mangen::generate_to(cli::whole_parser(), &self.folder).map_err(failed)?;
        Ok(0)
    }
}
