//! `server`: serves agents, in the foreground.

use bunraku_base::{Diagnostic, Result, error};
use bunraku_server::Ending;
use bunraku_settings::Section;
use bunraku_system::process;

use super::{Invocation, Subcommand};

const HELP: &str = "\
It runs in the foreground, and makes a CA if there is none. SIGHUP reads its settings and auth.conf again; \
SIGTERM stops it.

Settings that matter first, as flags or in the [server] section of puppet.conf:
  --confdir DIR                    Where puppet.conf is
  --listen_port PORT               8140 by default
  --autosign true|FILE             Which nodes get a certificate without 'ca sign'
  --storeconfigs                   Export and collect resources
  --user puppet                    Give up root, even on folders that are root's
  --store_url postgres://...       Share the store with other servers";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Server {}

impl Subcommand for Server {
    const NAME: &str = "server";
    const ABOUT: &str = "Serve catalogs, files and certificates to agents";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        bunraku_backup::check_no_restore_is_unfinished(&cx.settings)?;
        // Before an upgrade can replace the file.
        let program = std::env::current_exe()
            .map_err(|cause| error!("cannot find this program's own file: {cause}"))?;
        let server = bunraku_server::Server::start(cx.settings.clone(), cx.terminal.clone())?;
        if bunraku_server::serve(server)? == Ending::Stopped {
            return Ok(0);
        }
        cx.notice(format_args!(
            "Starting again, since the settings have changed"
        ));
        let cause = process::start_again(&program);
        Err(Diagnostic::io("start", &program, &cause))
    }
}
