//! `server`: serves agents, in the foreground.

use std::sync::Arc;

use bunraku_base::{Result, error};
use bunraku_compiler::{Classification, Environment};
use bunraku_server::{Server, Site};
use bunraku_system::accounts;
use bunraku_value::{Hash, Value};
use clap::ArgMatches;

use super::{Command, Run};
use crate::output::Terminal;
use crate::settings::{Section, Settings};
use crate::{code, store};

pub const COMMAND: Command = Command {
    name: "server",
    about: "Serve catalogs, files and certificates to agents",
    section: Section::Server,
    prints_data: true,
    is_program: false,
    define: |command| command.after_help(HELP),
    run,
};

const HELP: &str = "\
It runs in the foreground, and makes a CA if there is none. SIGHUP reads auth.conf again; SIGTERM stops it.

Settings that matter first, as flags or in the [server] section of puppet.conf:
  --confdir DIR                    Where puppet.conf is
  --listen_port PORT               8140 by default
  --autosign true|FILE             Which nodes get a certificate without 'ca sign'
  --storeconfigs                   Export and collect resources
  --environment_timeout unlimited  Keep the code in memory until it is flushed
  --store_url postgres://...       Share the store with other servers";

struct Configured {
    settings: Settings,
    log: Arc<Terminal>,
    facts: Hash,
}

impl Site for Configured {
    fn settings(&self) -> &dyn bunraku_agent::Settings {
        &self.settings
    }

    fn environment(&self, name: &str) -> Result<Option<Arc<Environment>>> {
        code::has_environment(&self.settings, name)
            .then(|| code::named_environment(&self.settings, name, None))
            .transpose()
    }

    fn classify(&self, node: &str) -> Result<Classification> {
        code::classify(&self.settings, node)
    }

    fn trusted_external(&self, node: &str) -> Result<Value> {
        code::trusted_external(&self.settings, node)
    }

    fn server_facts(&self) -> Hash {
        self.facts.clone()
    }

    fn reopen_logs(&self) -> Result<()> {
        self.log.open_destinations(&self.settings)
    }
}

/// With all its groups, and none of root's.
fn become_user(settings: &Settings) -> Result<()> {
    let name = settings.text("user");
    let user = accounts::user(&name)?
        .ok_or_else(|| error!("the setting user names '{name}', and there is no such user"))?;
    let group = settings.is_set("group").then(|| settings.text("group"));
    let group = group
        .map(|name| accounts::group(&name)?.ok_or_else(|| error!("there is no group '{name}'")))
        .transpose()?;
    let gid = group.map_or(user.gid, |group| group.gid);
    accounts::become_user(&user, gid)
}

fn run(_: &ArgMatches, run: &mut Run) -> Result<u8> {
    store::inherit_settings(&mut run.settings, &*run.log)?;
    let settings = run.settings.clone();
    let log = run.log.clone();
    // Looks the machine's name up once, and not in each copy of the settings.
    settings.text("certname");
    if settings.is_set("user") && accounts::is_root() {
        become_user(&settings)?;
    }
    let facts = code::server_facts(&bunraku_facts::networking(
        settings.duration("fact_timeout"),
    ));
    bunraku_server::serve(Server::new(
        Box::new(Configured {
            settings,
            log: log.clone(),
            facts,
        }),
        log,
    )?)
    .map(|()| 0)
}
