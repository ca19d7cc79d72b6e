//! `node clean`: retires nodes whole.

use bunraku_base::{Log, Result, bail, error, names};
use bunraku_server::ca::{Authority, Refusal};
use bunraku_settings::keys;
use bunraku_system::{Place, remove_if_present};

use super::Invocation;

#[derive(clap::Args)]
pub struct Clean {
    /// The names of their certificates
    #[arg(value_name = "NODE", required = true)]
    names: Vec<String>,
}

impl Clean {
    /// Goes on after a failure. A node that is gone already is none.
    pub fn run(self, cx: &Invocation) -> u8 {
        let mut status = 0;
        for name in &self.names {
            let name = name.to_lowercase();
            let shown = name.escape_debug();
            match clean(&name, cx) {
                Ok(true) => cx.notice(format_args!("Cleaned {shown}")),
                Ok(false) => cx
                    .terminal
                    .warn(error!("nothing is known of '{shown}' here")),
                Err(error) => {
                    cx.terminal.error(error);
                    status = 1;
                }
            }
        }
        status
    }
}

/// Says whether there was anything. The certificate goes first, so that the node sends no more.
fn clean(name: &str, cx: &Invocation) -> Result<bool> {
    if !names::is_fit_for_a_file(name) {
        bail!("'{}' cannot be the name of a node", name.escape_debug());
    }
    let had_certificate = clean_certificate(name, cx)?;
    let had_files = clean_files(name, cx)?;
    let had_records = clean_store(name, cx)?;
    Ok(had_certificate || had_files || had_records)
}

fn clean_certificate(name: &str, cx: &Invocation) -> Result<bool> {
    let authority = Authority::new(&cx.settings, cx.log());
    if !authority.exists() {
        let warning = error!("the CA is not here, so a certificate of {name} stays valid");
        let cure = format!("on the CA, run 'bunraku ca clean --certname {name}'");
        cx.terminal.warn(warning.hint(cure));
        return Ok(false);
    }
    match authority.clean(name) {
        Ok(_) => Ok(true),
        Err(Refusal::Unknown(_)) => Ok(false),
        Err(other) => Err(other.into()),
    }
}

fn clean_files(name: &str, cx: &Invocation) -> Result<bool> {
    let mut had_any = false;
    for (root, extension) in [(keys::SERVER_DATADIR, "json"), (keys::YAMLDIR, "yaml")] {
        // Puppet Server may have cached the node's classification too.
        for kind in ["facts", "node"] {
            let file = cx
                .settings
                .get(root)
                .join(format!("{kind}/{name}.{extension}"));
            had_any |= remove_if_present(&file)?;
        }
    }
    let reports = cx.settings.get(keys::REPORTDIR).join(name);
    if reports.is_symlink() {
        had_any |= remove_if_present(&reports)?;
    } else if reports.is_dir() {
        Place::open(&reports)?.remove_tree()?;
        had_any = true;
    }
    Ok(had_any)
}

fn clean_store(name: &str, cx: &Invocation) -> Result<bool> {
    if bunraku_store::is_unmade(&cx.settings) {
        return Ok(false);
    }
    cx.server_store()?.forget(name)
}
