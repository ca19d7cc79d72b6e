//! The environments that are in memory. Each stays for `environment_timeout` after its last use.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bunraku_base::{Map, Result, Str, error, names};
use bunraku_compiler::Environment;

use crate::Site;

#[derive(Default)]
pub(crate) struct Environments(Mutex<Map<Str, Kept>>);

struct Kept {
    environment: Arc<Environment>,
    timeout: Duration,
    used: Instant,
}

impl Kept {
    fn is_fresh(&self) -> bool {
        self.used.elapsed() < self.timeout
    }
}

/// Its own, or the server's. `Duration::MAX` is `unlimited`.
pub(crate) fn timeout(environment: &Environment, site: &dyn Site) -> Result<Duration> {
    let Some(text) = environment.own_setting("environment_timeout") else {
        return Ok(site.settings().duration("environment_timeout"));
    };
    let wrong = || {
        error!(
            "environment.conf of '{}': environment_timeout takes a time such as 5m, or unlimited",
            environment.name()
        )
    };
    if text == "unlimited" {
        Ok(Duration::MAX)
    } else {
        bunraku_base::duration(text).ok_or_else(wrong)
    }
}

impl Environments {
    fn kept(&self) -> MutexGuard<'_, Map<Str, Kept>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// None if there is no such environment.
    pub fn get(&self, name: &str, site: &dyn Site) -> Result<Option<Arc<Environment>>> {
        // Loading reads one small file. Under the lock, no flush can fall between that and keeping it.
        let mut kept = self.kept();
        if let Some(known) = kept
            .get_mut(name)
            .filter(|known| known.is_fresh() && known.environment.options.folder.is_dir())
        {
            known.used = Instant::now();
            return Ok(Some(known.environment.clone()));
        }
        let stale = kept.remove(name);
        let loaded = names::is_environment_name(name)
            .then(|| site.environment(name))
            .transpose()?
            .flatten();
        if let Some(environment) = &loaded {
            let fresh = Kept {
                environment: environment.clone(),
                timeout: timeout(environment, site)?,
                used: Instant::now(),
            };
            kept.extend(Some((name.into(), fresh)).filter(|(_, fresh)| !fresh.timeout.is_zero()));
        }
        drop((kept, stale));
        Ok(loaded)
    }

    /// One, or all.
    pub fn flush(&self, only: Option<&str>) {
        self.drop_where(|name, _| only.is_none_or(|only| name == only));
    }

    pub fn drop_stale(&self) {
        self.drop_where(|_, kept| !kept.is_fresh() || !kept.environment.options.folder.is_dir());
    }

    /// Freeing an environment ends its Ruby processes, so that happens outside the lock.
    fn drop_where(&self, goes: impl Fn(&str, &Kept) -> bool) {
        let gone: Vec<_> = self
            .kept()
            .extract_if(|name, kept| goes(name, kept))
            .collect();
        drop(gone);
    }

    pub fn count(&self) -> usize {
        self.kept().len()
    }
}
