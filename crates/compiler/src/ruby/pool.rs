//! The Ruby hosts of an environment. A compile has one to itself, and leaves it for the next.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bunraku_base::{Log, Result, Set, Str};
use bunraku_ruby::{Host, Request, RunProcess, Setup, Sharing};
use bunraku_system::{Watch, moved};
use parking_lot::Mutex;

use crate::{Environment, Interruption};

/// The hosts that no compile is using. They have loaded this environment's plugins.
#[derive(Default)]
pub(crate) struct HostPool {
    /// The one that was used last is last.
    idle: Mutex<Vec<Arc<Host>>>,
    /// Set if the environment serves one node's run.
    sharing: Mutex<Sharing>,
    /// What its hosts have loaded, or have looked for.
    pub watch: Arc<Watch>,
    /// In a server, the load path that its hosts have. It is set when the first one starts.
    libraries: OnceLock<Vec<PathBuf>>,
    /// What a plugin has first redefined of Ruby's own methods.
    pub patch: OnceLock<String>,
    /// The Ruby functions that a template has called.
    pub called_by_templates: Mutex<Set<Str>>,
}

impl HostPool {
    pub fn new(watch: Watch) -> Self {
        Self {
            watch: watch.into(),
            ..Self::default()
        }
    }

    /// Those that have ended meanwhile are dropped.
    fn take(&self) -> Option<Arc<Host>> {
        std::iter::from_fn(|| self.idle.lock().pop()).find(|host| host.is_fit())
    }
}

/// One compile's hold on a host. It takes one at first need, and gives it back when dropped.
pub(crate) struct Lease {
    environment: Arc<Environment>,
    log: Arc<dyn Log>,
    interruption: Arc<Interruption>,
    held: Option<Arc<Host>>,
}

impl Lease {
    pub fn new(
        environment: Arc<Environment>,
        log: Arc<dyn Log>,
        interruption: Arc<Interruption>,
    ) -> Self {
        Self {
            environment,
            log,
            interruption,
            held: None,
        }
    }

    /// One that an earlier compile left, or a new one. `purpose` names what needs it.
    pub fn host(&mut self, purpose: fmt::Arguments<'_>) -> Result<Arc<Host>> {
        if let Some(host) = &self.held {
            return Ok(host.clone());
        }
        let (environment, log) = (&self.environment, &*self.log);
        let host = match environment.hosts.take() {
            Some(idle) if Arc::ptr_eq(&idle.setup().watch, &environment.hosts.watch) => idle,
            Some(inherited) => inherited.moved(environment.ruby_setup(), log)?.into(),
            None => environment.start_host(&purpose.to_string(), log)?.into(),
        };
        self.interruption.cover(Some(host.hangup()?));
        Ok(self.held.insert(host).clone())
    }

    /// Whether there is a host without starting one.
    pub fn has_host(&self) -> bool {
        self.held.is_some() || self.environment.idle_hosts() > 0
    }
}

impl Drop for Lease {
    /// Keeps the host, once it has forgotten this compile.
    fn drop(&mut self) {
        let Some(host) = self.held.take() else { return };
        let environment = &self.environment;
        let unloads_functions = environment.follows_code();
        let request = Request::EndWork { unloads_functions };
        let is_fit = host.is_fit() && host.call_alone(request, &*self.log).unwrap_or(false);
        self.interruption.cover(None);
        if is_fit && self.interruption.reason().is_none() {
            environment.hosts.idle.lock().push(host);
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
            watch: self.hosts.watch.clone(),
            isolation: self.isolation(),
        }
    }

    pub fn idle_hosts(&self) -> usize {
        self.hosts.idle.lock().len()
    }

    /// Ends those that have been idle longest, until at most `count` are left.
    pub fn keep_idle_hosts(&self, count: usize) {
        let mut idle = self.hosts.idle.lock();
        let surplus = idle.len().saturating_sub(count);
        let ending = Vec::from_iter(idle.drain(..surplus));
        // Ending takes a moment, so that happens outside the lock.
        drop(idle);
        drop(ending);
    }

    /// The folders on Ruby's load path that exist, each as it is opened.
    fn libraries(&self) -> Vec<PathBuf> {
        let setup = self.ruby_setup();
        setup
            .load_path()
            .filter(|folder| self.files.is_folder(folder))
            .collect()
    }

    /// Its hosts for the next snapshot, unless a file that they may have loaded is different there.
    pub(crate) fn hosts_for(&self, next: &Self) -> Option<Arc<HostPool>> {
        let [from, to] = [self, next].map(|each| each.locate(&each.options.folder).into_owned());
        let libraries = next.libraries();
        let known = self.hosts.libraries.get()?.iter();
        let followed = known.map(|folder| moved(folder, &from, &to).into_owned());
        if !followed.eq(libraries.iter().cloned()) {
            return None;
        }
        if from == to && self.modules().iter().eq(next.modules().iter()) {
            return self.hosts.watch.holds().then(|| self.hosts.clone());
        }
        // Busy hosts stay behind, and may load more. So the idle ones are taken first.
        let idle = std::mem::take(&mut *self.hosts.idle.lock());
        let Some(watch) = self.hosts.watch.moved(&from, &to, next.release().clone()) else {
            self.hosts.idle.lock().extend(idle);
            return None;
        };
        Some(Arc::new(HostPool {
            idle: idle.into(),
            libraries: libraries.into(),
            patch: self.hosts.patch.clone(),
            ..HostPool::new(watch)
        }))
    }

    /// From now on, all its plugins run in this process.
    pub fn run_plugins_in(&self, process: &RunProcess) {
        *self.hosts.sharing.lock() = process.sharing();
    }

    fn start_host(&self, purpose: &str, log: &dyn Log) -> Result<Host> {
        if self.options.is_served {
            self.hosts.libraries.get_or_init(|| self.libraries());
        }
        let host = Host::start(self.ruby_setup(), purpose, log)?;
        if self.options.native {
            host.call_alone::<()>(Request::WatchPatches, log)?;
        }
        self.load_spared_types(&host, log)?;
        Ok(host)
    }
}
