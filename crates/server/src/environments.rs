//! The environments that are in memory.
//!
//! With an `environment_timeout` of zero, each compile first has the environment's code checked, and
//! gets its successor if that has changed. With any other, the code stays for so long after its last
//! use.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::{Map, Result, Str};
use bunraku_compiler::{Environment, EnvironmentOptions};
use bunraku_settings::{Settings, keys};
use bunraku_site::environments;
use parking_lot::Mutex;

use crate::http::Lane;

/// How long one without a timeout stays unused. It outlasts the usual pause between two runs.
const IDLE_LIMIT: Duration = Duration::from_secs(2 * 3600);

#[derive(Default)]
pub(crate) struct Environments(Mutex<Map<Str, Loaded>>);

#[derive(Clone)]
struct Loaded {
    environment: Arc<Environment>,
    used: Instant,
}

impl Loaded {
    fn follows_code(&self) -> bool {
        self.environment.follows_code()
    }

    fn has_lapsed(&self) -> bool {
        let limit = match self.environment.timeout() {
            Ok(timeout) if !timeout.is_zero() => timeout,
            _ => IDLE_LIMIT,
        };
        let folder = &self.environment.options.folder;
        // `production` needs no folder, and its compiles look for that in any case.
        let is_gone = !folder.is_dir()
            && (!self.follows_code() || self.environment.name() != environments::PRODUCTION);
        self.used.elapsed() >= limit || is_gone
    }

    fn is_usable(&self, settings: &Settings) -> bool {
        let environment = &self.environment;
        if !self.follows_code() {
            return !self.has_lapsed() && environment.is_at_its_release();
        }
        let folder = environments::folder(settings, environment.name());
        folder.is_ok_and(|folder| folder == environment.options.folder) && environment.is_current()
    }
}

impl Environments {
    /// For a compile. `None` if there is no such environment.
    pub fn get(&self, name: &str, settings: &Settings) -> Result<Option<Arc<Environment>>> {
        loop {
            // The check takes some milliseconds, so it happens outside the lock.
            let checked = self.0.lock().get(name).cloned();
            let is_usable = checked
                .as_ref()
                .is_some_and(|loaded| loaded.is_usable(settings));
            // Under the lock, no flush can come between loading and keeping.
            let mut all = self.0.lock();
            let address = |loaded: &Loaded| Arc::as_ptr(&loaded.environment);
            if all.get(name).map(address) != checked.as_ref().map(address) {
                continue;
            }
            if is_usable && let Some(loaded) = all.get_mut(name) {
                loaded.used = Instant::now();
                return Ok(Some(loaded.environment.clone()));
            }
            // Freeing an environment ends its Ruby, so `checked` holds it until the lock is gone.
            all.remove(name);
            let Some(new) = load(name, settings, checked.as_ref())? else {
                return Ok(None);
            };
            all.insert(name.into(), new.clone());
            return Ok(Some(new.environment));
        }
    }

    /// For its settings and its list of modules alone, which are read sooner than all code is checked.
    pub fn outline(&self, name: &str, settings: &Settings) -> Result<Option<Arc<Environment>>> {
        let has_timeout = self
            .0
            .lock()
            .get(name)
            .is_some_and(|loaded| !loaded.follows_code());
        if !has_timeout {
            match environments::find(settings, name)? {
                Some(found) if !found.timeout()?.is_zero() => {}
                found => return Ok(found),
            }
        }
        self.get(name, settings)
    }

    /// Drops one, or all.
    pub fn flush(&self, only: Option<&str>) {
        self.drop_where(|name, _| only.is_none_or(|only| name == only));
    }

    /// Brings environments and Ruby processes within their limits. The longest unused go first.
    pub fn trim(&self, settings: &Settings) {
        let mut all: Vec<_> = self.0.lock().values().cloned().collect();
        all.sort_by_key(|loaded| Reverse(loaded.used));
        let room = settings.get(keys::MAX_ENVIRONMENTS).max(1);
        let mut room_for_hosts = match settings.get(keys::MAX_IDLE_RUBIES) {
            0 => 2 * Lane::Compile.thread_count(settings),
            count => count,
        };
        for (rank, loaded) in all.iter().enumerate() {
            if rank >= room || loaded.has_lapsed() {
                let name = loaded.environment.name();
                self.drop_where(|other, now| other == name && now.used == loaded.used);
                continue;
            }
            loaded.environment.keep_idle_hosts(room_for_hosts);
            room_for_hosts = room_for_hosts.saturating_sub(loaded.environment.idle_hosts());
        }
    }

    /// They are freed outside the lock.
    fn drop_where(&self, goes: impl Fn(&str, &Loaded) -> bool) {
        let gone: Vec<_> = self
            .0
            .lock()
            .extract_if(|name, loaded| goes(name, loaded))
            .collect();
        drop(gone);
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }

    pub fn idle_hosts(&self) -> usize {
        let all = self.0.lock();
        all.values()
            .map(|loaded| loaded.environment.idle_hosts())
            .sum()
    }
}

fn load(name: &str, settings: &Settings, earlier: Option<&Loaded>) -> Result<Option<Loaded>> {
    if !environments::exists(settings, name) {
        return Ok(None);
    }
    let options = EnvironmentOptions {
        is_served: true,
        // A host must load each type itself, so that its files are watched.
        plugin_cache: None,
        ..environments::options(settings, name, None)?
    };
    let environment = match earlier {
        Some(earlier) if earlier.follows_code() => earlier.environment.successor(options)?,
        _ => Environment::new(options)?,
    };
    // A timeout that can't be read is refused here, once.
    environment.timeout()?;
    Ok(Some(Loaded {
        environment,
        used: Instant::now(),
    }))
}
