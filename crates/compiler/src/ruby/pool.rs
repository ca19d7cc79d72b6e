//! The Ruby hosts of an environment. A compile has one to itself, and leaves it for the next.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Log, Result};
use bunraku_ruby::{Host, Request, RunProcess, Setup, Sharing};
use parking_lot::Mutex;

use crate::Environment;

/// The hosts that no compile is using. They have loaded this environment's plugins.
#[derive(Default)]
pub(crate) struct HostPool {
    idle: Mutex<Vec<Arc<Host>>>,
    /// Set if the environment serves one node's run.
    sharing: Mutex<Sharing>,
}

impl HostPool {
    /// The host that was used last. Those that have ended meanwhile are dropped.
    fn take(&self) -> Option<Arc<Host>> {
        let mut idle = self.idle.lock();
        std::iter::from_fn(|| idle.pop()).find(|host| host.is_fit())
    }

    /// Keeps a host, once it has forgotten the compile that had it.
    fn give_back(&self, host: Arc<Host>, log: &dyn Log) {
        if host.is_fit() && host.call_alone::<()>(Request::EndWork, log).is_ok() {
            self.idle.lock().push(host);
        }
    }
}

/// One compile's hold on a host. It takes one at first need, and gives it back when dropped.
pub(crate) struct Lease {
    environment: Arc<Environment>,
    log: Arc<dyn Log>,
    held: Option<Arc<Host>>,
}

impl Lease {
    pub fn new(environment: Arc<Environment>, log: Arc<dyn Log>) -> Self {
        Self {
            environment,
            log,
            held: None,
        }
    }

    /// One that an earlier compile left, or a new one. `purpose` names what needs it.
    pub fn host(&mut self, purpose: fmt::Arguments<'_>) -> Result<Arc<Host>> {
        if let Some(host) = self.running() {
            return Ok(host.clone());
        }
        let host = Arc::new(
            self.environment
                .start_host(&purpose.to_string(), &*self.log)?,
        );
        self.held = Some(host.clone());
        Ok(host)
    }

    /// Whether there is a host without starting one.
    pub fn has_host(&mut self) -> bool {
        self.running().is_some()
    }

    fn running(&mut self) -> Option<&Arc<Host>> {
        if self.held.is_none() {
            self.held = self.environment.hosts.take();
        }
        self.held.as_ref()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(host) = self.held.take() {
            self.environment.hosts.give_back(host, &*self.log);
        }
    }
}

impl Environment {
    /// The folders of plugins that come before those of the modules.
    pub(super) fn own_libraries(&self) -> impl Iterator<Item = PathBuf> {
        let synced = self.options.libraries.iter().cloned();
        synced.chain([self.options.folder.join("lib")])
    }

    /// How to start a host for this environment's plugins.
    pub fn ruby_setup(&self) -> Setup {
        let modules = self.modules().iter();
        Setup {
            program: self.options.ruby.clone(),
            timeout: self.options.plugin_timeout,
            environment: self.name().clone(),
            modules: modules
                .map(|(name, root)| (name.clone(), root.to_owned()))
                .collect(),
            libraries: self.own_libraries().collect(),
            settings: Some(self.options.settings.clone()),
            sharing: self.hosts.sharing.lock().clone(),
        }
    }

    /// From now on, all its plugins run in this process.
    pub fn run_plugins_in(&self, process: &RunProcess) {
        *self.hosts.sharing.lock() = process.sharing();
    }

    fn start_host(&self, purpose: &str, log: &dyn Log) -> Result<Host> {
        let host = Host::start(self.ruby_setup(), purpose, log)?;
        if self.options.native {
            host.call_alone::<()>(Request::WatchPatches, log)?;
        }
        self.load_spared_types(&host, log)?;
        Ok(host)
    }
}
