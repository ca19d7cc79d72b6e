//! `console`: prints a link to the web console of this machine's server.

use std::io::IsTerminal;

use bunraku_base::Result;
use bunraku_console::{LINK_MINUTES, login_link};
use bunraku_settings::Section;

use super::{Invocation, Subcommand};
use crate::output::print_line;

const HELP: &str = "\
Run it on the server, as root or as the server's user. The link works once.

The console listens on the server's loopback. To reach it from your own machine:
  ssh -L 8180:127.0.0.1:8180 SERVER";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Console {}

impl Subcommand for Console {
    const NAME: &str = "console";
    const ABOUT: &str = "Print a link that signs you in to the server's web console";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let link = login_link(&cx.settings.of_server(cx.log())?)?;
        if std::io::stdout().is_terminal() {
            cx.notice(format_args!(
                "This link works once, within {LINK_MINUTES} minutes:"
            ));
        }
        print_line(&link)?;
        Ok(0)
    }
}
