//! Puppet's settings: a flag, then the command's section of `puppet.conf`, then `[main]`, then the default.

mod file;
mod flags;
mod for_agent;
mod kind;
mod layout;
mod manual;
mod table;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use bunraku_base::{Diagnostic, Location, Map, Result, Str, bail, error};
use bunraku_system::HostName;
use bunraku_value::Value;

pub use file::{ConfigFile, Section};
pub use flags::Flags;
use kind::Kind;
use layout::Layout;
pub use manual::help;
use table::{Setting, TABLE};

/// How many settings may refer to each other in a row.
const REFERENCE_LIMIT: usize = 16;
const LENGTH_LIMIT: usize = 1 << 20;

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|setting| setting.name)
}

fn find(name: &str) -> Option<&'static Setting> {
    TABLE
        .binary_search_by_key(&name, |setting| setting.name)
        .ok()
        .map(|index| &TABLE[index])
}

pub fn unknown(name: &str) -> Diagnostic {
    error!("there is no setting '{name}'").suggest(name, names())
}

/// Whether `text` may be written to a file as the setting `name`.
pub fn check(name: &str, text: &str) -> Result<()> {
    match find(name) {
        Some(setting) if !text.contains('$') => setting.read(text).map(drop),
        None if name.is_empty() || !name.bytes().all(is_name_byte) => Err(unknown(name)),
        _ => Ok(()),
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// All that was given is checked by [`Self::load`], so reading a setting cannot fail.
#[derive(Clone)]
pub struct Settings {
    pub section: Section,
    command: &'static str,
    flags: Map<&'static str, Str>,
    configured: Map<&'static str, (Str, Location)>,
    layout: OnceLock<Layout>,
    fqdn: OnceLock<Str>,
}

impl Settings {
    pub fn new(command: &'static str, section: Section, flags: Map<&'static str, Str>) -> Self {
        Self {
            section,
            command,
            flags,
            configured: Map::default(),
            layout: OnceLock::new(),
            fqdn: OnceLock::new(),
        }
    }

    /// Reads `puppet.conf`, again if it was read before, and returns warnings.
    pub fn load(&mut self) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        let mut loaded = Self {
            configured: Map::default(),
            ..self.clone()
        };
        for entry in ConfigFile::read(&self.config_path())?.entries(self.section)? {
            if entry.value.contains(" #") && find(&entry.name).is_some() {
                let warning = error!(
                    "what follows '#' is part of the setting '{}', not a comment",
                    entry.name
                );
                warnings.push(
                    warning
                        .at(entry.location.clone())
                        .hint("put a comment on a line of its own"),
                );
            }
            match find(&entry.name) {
                Some(setting) => {
                    _ = loaded
                        .configured
                        .insert(setting.name, (entry.value, entry.location))
                }
                // Old files are full of settings that Puppet has dropped, so only a likely slip is named.
                None if bunraku_base::names::nearest(&entry.name, names()).is_some() => {
                    warnings.push(unknown(&entry.name).at(entry.location));
                }
                None => {}
            }
        }
        for setting in TABLE.iter().filter(|setting| loaded.is_set(setting.name)) {
            let place = loaded
                .configured
                .get(setting.name)
                .filter(|_| !loaded.is_flag(setting.name));
            let place = place.map(|(_, location)| location.clone());
            let value = loaded
                .resolve(setting, 0)
                .map_err(|error| error.at(place.clone()))?;
            if !setting.honoured && setting.read(setting.default).ok() != Some(value) {
                warnings.push(
                    error!("the setting '{}' has no effect in Bunraku", setting.name).at(place),
                );
            }
        }
        *self = loaded;
        Ok(warnings)
    }

    /// The file cannot move itself, so only flags count here.
    pub fn config_path(&self) -> PathBuf {
        Self {
            configured: Map::default(),
            ..self.clone()
        }
        .path("config")
    }

    /// Sets it as a flag would.
    pub fn set(&mut self, name: &'static str, text: &str) {
        self.flags.insert(name, text.into());
    }

    pub fn is_flag(&self, name: &str) -> bool {
        self.flags.contains_key(name)
    }

    /// Whether a flag or the file gives it.
    pub fn is_set(&self, name: &str) -> bool {
        self.is_flag(name) || self.configured.contains_key(name)
    }

    /// As `$settings::name` has it. None if there is no such setting.
    pub fn value(&self, name: &str) -> Option<Value> {
        find(name).map(|setting| self.resolve(setting, 0).unwrap_or_default())
    }

    fn known(&self, name: &str) -> Value {
        debug_assert!(find(name).is_some(), "no setting {name}");
        self.value(name).unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> Str {
        self.known(name).to_string().into()
    }

    /// None if it is empty or `none`.
    pub fn optional(&self, name: &str) -> Option<Str> {
        Some(self.text(name)).filter(|text| !text.is_empty() && text != "none")
    }

    pub fn flag(&self, name: &str) -> bool {
        self.known(name) == Value::Bool(true)
    }

    /// `Duration::MAX` for `unlimited`.
    pub fn duration(&self, name: &str) -> Duration {
        self.known(name).as_int().map_or(Duration::MAX, |seconds| {
            Duration::from_secs(seconds.unsigned_abs())
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.text(name).as_str().into()
    }

    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        self.text(name)
            .split(':')
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .collect()
    }

    /// The parts between commas.
    pub fn list(&self, name: &str) -> Vec<Str> {
        self.known(name)
            .as_slice()
            .iter()
            .flat_map(|part| kind::split(&part.to_string()))
            .collect()
    }

    fn resolve(&self, setting: &Setting, depth: usize) -> Result<Value> {
        let name = setting.name;
        let given = self
            .flags
            .get(name)
            .or_else(|| self.configured.get(name).map(|(text, _)| text));
        let text = given
            .cloned()
            .or_else(|| self.computed_default(name))
            .unwrap_or(setting.default.into());
        if setting.kind == Kind::Verbatim {
            setting.read(&text)
        } else {
            setting.read(&self.expand(&text, name, depth)?)
        }
    }

    fn computed_default(&self, name: &str) -> Option<Str> {
        let fqdn = || {
            self.fqdn.get_or_init(|| {
                HostName::find()
                    .fqdn()
                    .trim_end_matches('.')
                    .to_lowercase()
                    .into()
            })
        };
        match name {
            "name" => Some(self.command.into()),
            "certname" => Some(fqdn().clone()),
            "srv_domain" => Some(
                fqdn()
                    .split_once('.')
                    .map_or("", |(_, domain)| domain)
                    .into(),
            ),
            _ => Layout::NAMES
                .contains(&name)
                .then(|| self.layout.get_or_init(Layout::of_this_machine).get(name))?,
        }
    }

    /// Replaces `$name` and `${name}`.
    fn expand(&self, text: &str, owner: &str, depth: usize) -> Result<String> {
        let mut out = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let word = after.split_at(after.bytes().take_while(|&byte| is_name_byte(byte)).count());
            let name;
            (name, rest) = after
                .strip_prefix('{')
                .and_then(|braced| braced.split_once('}'))
                .unwrap_or(word);
            if depth > REFERENCE_LIMIT || out.len() > LENGTH_LIMIT {
                bail!("the setting '{owner}' refers to itself, or is past the limit of references");
            }
            match (name, find(name)) {
                ("", _) => out.push('$'),
                ("run_mode", _) => out.push_str(self.section.name()),
                // Whoever loads an environment knows better which one that is.
                ("environment", _) => out.push_str("$environment"),
                (_, Some(other)) => out.push_str(&self.resolve(other, depth + 1)?.to_string()),
                (_, None) => {
                    return Err(error!(
                        "the setting '{owner}' refers to ${name}, which is no setting"
                    )
                    .suggest(name, names()));
                }
            }
        }
        Ok(out + rest)
    }
}
