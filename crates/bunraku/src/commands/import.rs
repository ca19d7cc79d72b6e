//! `import`: copies a PuppetDB into our own store.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use bunraku_base::{Diagnostic, Result, error};
use bunraku_http::PuppetDb;
use bunraku_settings::{Section, Settings};
use bunraku_store::import::{self, Imported};

use super::{Invocation, Subcommand};

const EXAMPLE: &str = "Example: bunraku import https://puppetdb.example.com:8081";
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Import {
    /// The URL of a PuppetDB, a file that it has exported, or - for such a file on stdin
    source: String,
}

impl Subcommand for Import {
    const NAME: &str = "import";
    const ABOUT: &str = "Copy a PuppetDB's nodes, facts, catalogs and reports into the store";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let settings = cx.settings.of_server(cx.log())?;
        let is_url = self.source.starts_with("https://") || self.source.starts_with("http://");
        let archive: Option<Box<dyn Read>> = match Path::new(&self.source) {
            _ if is_url => None,
            _ if self.source == "-" => Some(Box::new(std::io::stdin())),
            path => {
                let file =
                    File::open(path).map_err(|cause| Diagnostic::io("read", path, &cause))?;
                Some(Box::new(file))
            }
        };
        // A store that this makes must belong to the server's user.
        bunraku_server::give_up_root(&settings, cx.log())?;
        let store = bunraku_store::open_own(&settings)?;
        let imported = match archive {
            Some(archive) => import::from_archive(store.own()?, archive)?,
            None => import::from_api(store.own()?, &client(&settings, self.source))?,
        };
        let Imported {
            factsets,
            catalogs,
            reports,
        } = imported;
        cx.notice(format_args!(
            "Imported the facts of {factsets} nodes, {catalogs} catalogs and {reports} reports"
        ));
        if !is_url {
            let warning = error!("An exported file does not say which nodes were deactivated");
            cx.log()
                .warn(warning.hint("deactivate them again, or import from PuppetDB's URL"));
        }
        if bunraku_store::is_puppetdb(&settings) {
            let warning = error!("The server will go on using the PuppetDB in its puppetdb.conf");
            cx.log()
                .warn(warning.hint("remove that file, and start the server again"));
        }
        Ok(0)
    }
}

/// On its plain port, a PuppetDB needs no certificate.
fn client(settings: &Settings, url: String) -> PuppetDb {
    let is_plain = url.starts_with("http://");
    let mut client = bunraku_store::client(settings, vec![url], TIMEOUT);
    if is_plain {
        client.cacert = None;
        client.identity = None;
    }
    client
}
