//! Puppet's settings. A value comes from a flag, or else from the command's section of
//! `puppet.conf`, then from `[main]`, then from the default.
//!
//! [`keys`] is the table. Each of its rows is a typed [`Key`], so a wrong name does not compile,
//! and `settings.get(keys::NOOP)` is a `bool`. Only the command line, `$settings` and Ruby's
//! `Puppet[:name]` ask by a name in text, through [`Settings::value`].

mod file;
mod ignored;
mod key;
pub mod keys;
pub mod kind;
mod layout;
mod manual;
mod ownership;
mod plugin_environment;
mod puppetdb;
mod puppetserver;
mod resolve;
mod routes;
mod secrets;
#[cfg(test)]
mod testing;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bunraku_base::{Diagnostic, Location, Map, Result, Str, error};
use bunraku_value::Value;

pub use file::{ConfigFile, Section};
pub use key::{Key, Setting};
use kind::Kind;
pub use manual::help;

/// The names of all settings, honoured or not, sorted.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = Setting::all().map(|setting| setting.name).collect();
    names.sort_unstable();
    names
}

/// The error for a name that is no setting.
pub fn unknown(name: &str) -> Diagnostic {
    error!("there is no setting '{name}'").suggest(name, names())
}

/// Whether `text` may be written to `puppet.conf` as the setting `name`. The file may hold names
/// that only other programs know.
pub fn check(name: &str, text: &str) -> Result<()> {
    if name.is_empty() || !name.bytes().all(is_name_byte) {
        return Err(unknown(name));
    }
    // What a reference stands for is known only when the file is read.
    if let Some(setting) = Setting::named(name)
        && !text.contains('$')
    {
        setting.parse(text)?;
    }
    Ok(())
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The settings of one command. [`Self::load`] checks all that was given, so a read cannot fail.
#[derive(Clone)]
pub struct Settings {
    pub section: Section,
    command: &'static str,
    flags: Map<&'static str, Str>,
    /// What a server takes from Puppet Server's own files. `None` until they have been read.
    inherited: Option<Map<&'static str, Str>>,
    legacy: Legacy,
    /// Whether Ruby gets only a few of this process's environment variables.
    hides_environment: bool,
    configured: Map<&'static str, file::Entry>,
    layout: OnceLock<layout::Layout>,
    /// Shared by all copies, since the look-up may ask DNS.
    fqdn: Arc<OnceLock<Str>>,
}

/// What the files of Puppet Server and PuppetDB say beyond settings.
#[derive(Clone, Default)]
struct Legacy {
    /// Environment variables for Ruby. They often hold tokens, so no setting shows them.
    variables: Vec<(Str, Str)>,
    routes_to_puppetdb: bool,
    puppetdb: puppetdb::Found,
}

impl Settings {
    /// Only the defaults, until flags are set and the file is loaded.
    pub fn new(command: &'static str, section: Section) -> Self {
        Self {
            section,
            command,
            flags: Map::default(),
            inherited: None,
            legacy: Legacy::default(),
            hides_environment: false,
            configured: Map::default(),
            layout: OnceLock::new(),
            fqdn: Arc::default(),
        }
    }

    /// Reads `puppet.conf`, again if it was read before, and returns warnings. After an error, the
    /// settings are as they were.
    pub fn load(&mut self) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        let mut loaded = self.without_file();
        for entry in ConfigFile::read(&self.config_path())?.entries(self.section)? {
            let Some(setting) = Setting::named(&entry.name) else {
                // Old files are full of settings that Puppet has dropped, so only a typo is named.
                if bunraku_base::names::nearest(&entry.name, names()).is_some() {
                    warnings.push(unknown(&entry.name).at(entry.location));
                }
                continue;
            };
            if entry.value.contains(" #") {
                let name = setting.name;
                let warning =
                    error!("what follows '#' is part of the setting '{name}', not a comment");
                warnings.push(
                    warning
                        .at(entry.location.clone())
                        .hint("put a comment on a line of its own"),
                );
            }
            loaded.configured.insert(setting.name, entry);
        }
        for (name, place) in loaded.unhonoured()? {
            warnings.push(error!("the setting '{name}' has no effect in Bunraku").at(place));
        }
        *self = loaded;
        Ok(warnings)
    }

    /// Those that are given and have no effect, each with its place. Fails on a value of the wrong
    /// kind.
    pub fn unhonoured(&self) -> Result<Vec<(&'static str, Option<Location>)>> {
        let mut found = Vec::new();
        for setting in Setting::all() {
            let place = match self.configured.get(setting.name) {
                _ if self.flags.contains_key(setting.name) => None,
                Some(entry) => Some(entry.location.clone()),
                None => continue,
            };
            let value = self
                .resolve(setting)
                .map_err(|error| error.at(place.clone()))?;
            if !setting.is_honoured() && setting.parse(setting.default).ok() != Some(value) {
                found.push((setting.name, place));
            }
        }
        Ok(found)
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        let differs = |setting| self.resolve(setting).ok() != other.resolve(setting).ok();
        self.legacy.variables != other.legacy.variables || Setting::all().any(differs)
    }

    fn without_file(&self) -> Self {
        Self {
            inherited: None,
            legacy: Legacy::default(),
            configured: Map::default(),
            ..self.clone()
        }
    }

    /// The same flags, over another section of `puppet.conf`.
    pub fn of_section(&self, name: &str) -> Result<Self> {
        let mut settings = self.clone();
        settings.section = Section::named(name)?;
        settings.load()?;
        Ok(settings)
    }

    /// The settings that flags have set.
    pub fn flag_names(&self) -> impl Iterator<Item = &'static str> {
        self.flags.keys().copied()
    }

    /// Only flags can change this path: `puppet.conf` cannot say where `puppet.conf` is.
    pub fn config_path(&self) -> PathBuf {
        self.without_file().get(keys::CONFIG)
    }

    /// Sets it as a flag would.
    pub fn set<K>(&mut self, key: Key<K>, text: &str) {
        self.set_flag(key.setting, text);
    }

    /// Like [`Self::set`], for a setting that was found by its name.
    pub fn set_flag(&mut self, setting: &Setting, text: &str) {
        self.flags.insert(setting.name, text.into());
    }

    pub fn get<K: Kind>(&self, key: Key<K>) -> K::Value {
        K::read(self.resolve(key.setting).unwrap_or_default())
    }

    /// A time that limits something. `None` if it is zero or `unlimited`.
    pub fn limit<K: Kind<Value = Duration>>(&self, key: Key<K>) -> Option<Duration> {
        Some(self.get(key)).filter(|limit| !limit.is_zero() && *limit != Duration::MAX)
    }

    pub fn port(&self, key: Key<kind::Port>) -> Result<u16> {
        self.get(key)
            .ok_or_else(|| error!("the setting {} must be a port, up to 65535", key.name()))
    }

    /// Whether the command line gives it.
    pub fn is_flag<K>(&self, key: Key<K>) -> bool {
        self.flags.contains_key(key.name())
    }

    /// Whether the command line or the file gives it.
    pub fn is_set<K>(&self, key: Key<K>) -> bool {
        self.is_given(key.setting)
    }

    /// Its text as it was given, or that of its default.
    pub fn written<K>(&self, key: Key<K>) -> Str {
        let given = self.given(key.setting).cloned();
        given.unwrap_or_else(|| self.default_of(key.setting))
    }

    fn is_given(&self, setting: &Setting) -> bool {
        self.given(setting).is_some()
    }

    fn given(&self, setting: &Setting) -> Option<&Str> {
        let inherited = || self.inherited.as_ref()?.get(setting.name);
        let configured = || self.configured.get(setting.name).map(|entry| &entry.value);
        self.flags
            .get(setting.name)
            .or_else(inherited)
            .or_else(configured)
    }

    fn inherit(&mut self, setting: &Setting, text: &str) {
        let inherited = self.inherited.get_or_insert_default();
        inherited.insert(setting.name, text.into());
    }

    /// `None` if there is no such setting.
    pub fn value(&self, name: &str) -> Option<Value> {
        Some(self.resolve(Setting::named(name)?).unwrap_or_default())
    }
}
