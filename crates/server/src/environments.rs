//! The environments that are in memory. Each stays for `environment_timeout` after its last use.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bunraku_base::{Map, Result, Str, error};
use bunraku_compiler::Environment;
use bunraku_settings::{Settings, keys};
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct Environments(Mutex<Map<Str, Kept>>);

struct Kept {
    environment: Arc<Environment>,
    timeout: Duration,
    used: Instant,
}

impl Kept {
    fn is_fresh(&self) -> bool {
        self.used.elapsed() < self.timeout && self.environment.options.folder.is_dir()
    }
}

/// The environment's own, or else the server's. `Duration::MAX` is `unlimited`.
pub(crate) fn timeout(environment: &Environment, settings: &Settings) -> Result<Duration> {
    match environment.own_setting(keys::ENVIRONMENT_TIMEOUT.name()) {
        None => Ok(settings.get(keys::ENVIRONMENT_TIMEOUT)),
        Some("unlimited") => Ok(Duration::MAX),
        Some(text) => bunraku_base::duration(text).ok_or_else(|| {
            let name = environment.name();
            error!(
                "environment.conf of '{name}': environment_timeout takes a time such as 5m, \
                    or unlimited"
            )
        }),
    }
}

impl Environments {
    /// `None` if there is no such environment.
    pub fn get(&self, name: &str, settings: &Settings) -> Result<Option<Arc<Environment>>> {
        // Loading reads one small file. Under the lock, no flush can come between that and keeping
        // the result.
        let mut kept = self.0.lock();
        if let Some(known) = kept.get_mut(name)
            && known.is_fresh()
        {
            known.used = Instant::now();
            return Ok(Some(known.environment.clone()));
        }
        let stale = kept.remove(name);
        let loaded = bunraku_site::environments::find(settings, name)?;
        if let Some(environment) = loaded.clone() {
            let timeout = timeout(&environment, settings)?;
            if !timeout.is_zero() {
                kept.insert(
                    name.into(),
                    Kept {
                        environment,
                        timeout,
                        used: Instant::now(),
                    },
                );
            }
        }
        // Freeing an environment ends its Ruby processes, so that happens outside the lock.
        drop(kept);
        drop(stale);
        Ok(loaded)
    }

    /// Drops one, or all.
    pub fn flush(&self, only: Option<&str>) {
        self.drop_where(|name, _| only.is_none_or(|only| name == only));
    }

    pub fn drop_stale(&self) {
        self.drop_where(|_, kept| !kept.is_fresh());
    }

    /// They are freed outside the lock.
    fn drop_where(&self, goes: impl Fn(&str, &Kept) -> bool) {
        let gone: Vec<_> = self
            .0
            .lock()
            .extract_if(|name, kept| goes(name, kept))
            .collect();
        drop(gone);
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }
}
