//! The server's store, as commands reach it.

use std::sync::Arc;

use bunraku_base::Result;
use bunraku_compiler::Compiled;
use bunraku_store::{CatalogRecord, Store, warn_of_lost_exports};

use crate::commands::Run;
use crate::settings::{Section, Settings};

/// Adds what Puppet Server's `conf.d` says to the settings.
pub fn inherit_settings(settings: &mut Settings, log: &dyn bunraku_base::Log) -> Result<()> {
    for (name, text) in bunraku_server::inherited_settings(settings, log)? {
        crate::settings::check(name, &text)
            .map_err(|error| error.context("Puppet Server's conf.d"))?;
        settings.set(name, &text);
    }
    Ok(())
}

/// Those of a server with this `puppet.conf`.
pub fn server_settings(run: &Run) -> Result<Settings> {
    let mut settings = run.settings.clone();
    if std::mem::replace(&mut settings.section, Section::Server) != Section::Server {
        settings.load()?;
    }
    inherit_settings(&mut settings, &*run.log).map(|()| settings)
}

/// The one that such a server has made.
pub fn open(run: &Run) -> Result<Arc<dyn Store>> {
    bunraku_store::open(&server_settings(run)?, run.log.clone(), false)
}

/// For a compile without a server, with the setting storeconfigs. It is opened once.
pub fn open_to_write(run: &Run) -> Result<Arc<dyn Store>> {
    run.store
        .get_or_init(|| bunraku_store::open(&run.settings, run.log.clone(), true))
        .clone()
}

/// Stores what `apply` has compiled, if the setting storeconfigs says so.
pub fn export(run: &Run, compiled: &Compiled) -> Result<()> {
    if !run.settings.flag("storeconfigs") {
        return Ok(());
    }
    warn_of_lost_exports(compiled, &*run.log);
    open_to_write(run)?.save_catalog(&CatalogRecord {
        compiled,
        transaction_uuid: None,
        job_id: None,
    })
}
