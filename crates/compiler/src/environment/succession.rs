//! A server's environment after a change: a new snapshot, with what the old one has that still holds.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Result, Str, error};
use bunraku_settings::keys;
use bunraku_syntax::ast::Template;
use bunraku_system::{Kept, Presence, Release, Watch};
use bunraku_value::Value;

use super::{Environment, EnvironmentOptions, Memo, Unit};
use crate::erb::ErbFile;

/// What was parsed, each with its text, so that any snapshot of the folder can use it.
pub(crate) struct Heritage {
    /// By namespace and path.
    pub units: Memo<Str, Arc<Unit>>,
    /// Large files that functions load.
    pub data_files: Memo<Str, (Str, Value)>,
    /// Of the paths that Hiera backends ask about.
    presences: Kept<Presence>,
}

impl Default for Heritage {
    fn default() -> Self {
        Self {
            units: Memo::default(),
            data_files: Memo::default(),
            presences: Kept::new(&Watch::new(Release::default())),
        }
    }
}

/// These are no part of a snapshot: a server checks each when it is used.
pub(crate) struct Templates {
    pub epp: Kept<Result<Arc<Template>>>,
    pub erb: Kept<Result<Arc<ErbFile>>>,
}

impl Templates {
    pub fn new(model: &Watch) -> Self {
        Self {
            epp: Kept::new(model),
            erb: Kept::new(model),
        }
    }
}

impl Environment {
    /// How long a server may use it without a look at its code. `Duration::MAX` is `unlimited`.
    pub fn timeout(&self) -> Result<Duration> {
        match self.own_setting(keys::ENVIRONMENT_TIMEOUT.name()) {
            None => Ok(self.options.settings.get(keys::ENVIRONMENT_TIMEOUT)),
            Some("unlimited") => Ok(Duration::MAX),
            Some(text) => bunraku_base::duration(text).ok_or_else(|| {
                let name = self.name();
                error!(
                    "environment.conf of '{name}': environment_timeout takes a time such as 5m, \
                     or unlimited"
                )
            }),
        }
    }

    /// Whether each compile must be as that of a new process.
    pub fn follows_code(&self) -> bool {
        self.options.is_served && self.timeout().is_ok_and(|time| time.is_zero())
    }

    /// What is at `path` now. A server asks about the same paths in every compile, and the kernel
    /// can tell it sooner that nothing has changed.
    pub(crate) fn presence_of_data(&self, path: &Path) -> Presence {
        match path.to_str() {
            Some(text) if self.options.is_served => {
                let presences = &self.heritage.presences;
                presences.get(text, |watch| watch.presence(path))
            }
            _ => Presence::of(path),
        }
    }

    /// Whether its folder still leads to the release that it reads.
    pub fn is_at_its_release(&self) -> bool {
        Release::of(&self.options.folder) == *self.release()
    }

    /// Whether all the code that its compiles have read, or have looked for in vain, is as it was.
    pub fn is_current(&self) -> bool {
        self.is_at_its_release() && self.files.holds() && self.hosts.watch.holds()
    }

    /// As [`Self::new`], and keeps what has not changed.
    pub fn successor(&self, options: EnvironmentOptions) -> Result<Arc<Self>> {
        let mut next = Self::unread(options)?;
        if next.options.folder == self.options.folder {
            next.heritage = self.heritage.clone();
            if next.release() == self.release() {
                next.templates = self.templates.clone();
                if next.hiera.setup == self.hiera.setup {
                    next.hiera = self.hiera.clone();
                }
            }
        }
        if let Some(hosts) = self.hosts_for(&next) {
            next.hosts = hosts;
        }
        Ok(Arc::new(next))
    }
}
