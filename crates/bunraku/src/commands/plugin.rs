//! `plugin download`.

use bunraku_base::Result;
use bunraku_settings::Section;

use super::{Invocation, Subcommand};

#[derive(clap::Args)]
pub struct Plugin {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Fetch the plugins and external facts of the environment, without a run
    Download,
}

impl Subcommand for Plugin {
    const NAME: &str = "plugin";
    const ABOUT: &str = "Fetch this node's plugins from its server";
    const SECTION: Section = Section::Agent;
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let Action::Download = self.action;
        bunraku_run::agent::download_plugins(&cx.for_run())?;
        Ok(0)
    }
}
