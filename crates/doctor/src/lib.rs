//! Whether this machine can switch from Puppet to Bunraku. It changes nothing, and knows nothing of
//! the terminal.
//!
//! Each file is one check. Those of a node hold Bunraku against the `installed` Puppet, and
//! `catalogs` holds it against a Puppet Server or PuppetDB. They note what they find in a
//! [`Verdict`], each finding with its cure.

mod catalogs;
mod certificates;
mod facts;
mod installed;
mod noop;
mod own_resources;
mod plugins;
mod settings;
mod verdict;

use std::path::Path;

use bunraku_base::{CollectedLog, Regex, Result};
use bunraku_settings::{Settings, keys};

use crate::installed::Puppet;
pub use crate::verdict::{Finding, Severity, Verdict};

pub struct Doctor<'a> {
    /// Those of the agent.
    pub settings: &'a Settings,
    /// The real Puppet, if it is not in a usual place.
    pub puppet: Option<&'a Path>,
    /// The nodes that a server compiles.
    pub nodes: &'a Regex,
    /// Is told how many steps of how many are done, and what comes next.
    pub progress: &'a (dyn Fn(usize, usize, &str) + Sync),
}

impl Doctor<'_> {
    pub fn examine(&self) -> Result<Verdict> {
        let mut agent = self.settings.clone();
        agent.set(keys::PLUGIN_CACHE, "");
        let verdict = Verdict::default();
        let puppet = Puppet::find(self.puppet, &agent)?;
        let server = settings::of_server(&agent, &verdict);

        settings::check(&agent, puppet.as_ref(), &verdict);
        certificates::check(server.as_ref().unwrap_or(&agent), &verdict);
        plugins::check_agents_ruby(&agent, &verdict);
        match &puppet {
            Some(puppet) => {
                (self.progress)(0, 2, "facts");
                facts::check(&agent, puppet, &verdict);
                (self.progress)(1, 2, "the cached catalog");
                noop::check(&agent, puppet, &verdict);
            }
            None if server.is_some() => {}
            None => verdict.check("puppet").unsafe_since(
                "no Puppet is installed here, so there is nothing to compare with",
                "run this before you remove Puppet, or name its program with --puppet",
            ),
        }
        if let Some(server) = &server {
            settings::check(server, puppet.as_ref(), &verdict);
            plugins::check_servers_ruby(server, &verdict);
            catalogs::check(server, self, &verdict);
        }
        Ok(verdict)
    }
}

/// What the work logs on its way is no finding.
fn unread_log() -> std::sync::Arc<CollectedLog> {
    Default::default()
}
