//! `import`: copies a PuppetDB into our own store.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::time::Duration;

use bunraku_base::{Diagnostic, Result, error};
use bunraku_http::PuppetDb;
use bunraku_settings::{Section, Settings};
use bunraku_store::archive::{self, Imported};
use bunraku_store::{Command, OwnStore};
use bunraku_value::{Value, hash};

use super::{Invocation, Subcommand};

const EXAMPLE: &str = "Example: bunraku import https://puppetdb.example.com:8081";
/// A PuppetDB may be silent for long while it gathers its reports.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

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
            Some(archive) => archive::import(store.own()?, archive)?,
            None => copy(&client(&settings, self.source), store.own()?)?,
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
    let mut client = bunraku_store::client(settings, vec![url], PATIENCE);
    if is_plain {
        client.cacert = None;
        client.identity = None;
    }
    client
}

/// Inactive nodes are marked first, so that their exports are never seen.
fn copy(source: &PuppetDb, store: &dyn OwnStore) -> Result<Imported> {
    let query = "nodes[certname, deactivated, expired] { node_state = 'any' }";
    let mut deactivations = Vec::new();
    for node in source.query(&query.into())?.as_slice() {
        let times = ["deactivated", "expired"]
            .into_iter()
            .filter_map(|key| node.get(key));
        if let Some(time) = times.filter_map(Value::as_str).max() {
            let payload = hash! {
                "certname" => node.get("certname").cloned(),
                "producer_timestamp" => time,
            };
            deactivations.push(Command::parse("deactivate node", 3, payload.into())?);
        }
    }
    let failed = |cause| error!("cannot keep the download in a temporary file: {cause}");
    let mut download = tempfile::tempfile().map_err(failed)?;
    source.export(&mut download)?;
    download.rewind().map_err(failed)?;
    store.submit(&deactivations)?;
    archive::import(store, download)
}
