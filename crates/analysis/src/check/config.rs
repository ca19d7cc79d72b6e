//! `.bunraku-check.yaml`, in which a site turns rules off and names what its checkout lacks.

use std::path::{Path, PathBuf};

use bunraku_base::{Location, Result, Set, Source, Str, bail, error};
use bunraku_value::{Value, yaml};

use super::Rule;

const FILE_NAME: &str = ".bunraku-check.yaml";
const KEYS: [&str; 4] = ["disable", "exclude", "variables", "modules"];

#[derive(Default)]
pub(crate) struct Config {
    pub disabled: Set<&'static str>,
    /// Top-scope variables that come from a classifier or from external facts.
    pub variables: Set<Str>,
    /// Modules that the servers have and the checkout has not.
    pub modules: Set<Str>,
    excluded: Vec<glob::Pattern>,
    /// The file's folder, which the patterns are relative to.
    folder: PathBuf,
}

impl Config {
    /// Reads the nearest file at or above `path`.
    pub fn find(path: &Path) -> Result<Self> {
        let Some(folder) = path
            .ancestors()
            .find(|folder| folder.join(FILE_NAME).is_file())
        else {
            return Ok(Self::default());
        };
        let source = Source::read(&folder.join(FILE_NAME))?;
        let document = yaml::parse_document(source.text(), source.name())?;
        let mut config = Self {
            folder: folder.to_owned(),
            ..Self::default()
        };
        let entries = match &document.value {
            Value::Hash(entries) => entries,
            Value::Undef => return Ok(config),
            _ => bail!(
                "{} must hold a hash with the keys {}",
                source.name(),
                KEYS.join(", ")
            ),
        };
        for (key, value) in entries.iter() {
            let place = document.line(entries, key).map(|line| Location::Line {
                file: source.name().clone(),
                line,
            });
            config
                .set(&key.to_string(), value)
                .map_err(|error| error.at(place))?;
        }
        Ok(config)
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        if !KEYS.contains(&key) {
            return Err(error!("unknown key '{key}'")
                .suggest(key, KEYS)
                .hint(format!("the keys are {}", KEYS.join(", "))));
        }
        for entry in value.as_slice().iter().filter(|entry| !entry.is_undef()) {
            let text = entry
                .as_str()
                .ok_or_else(|| error!("'{key}' must be a list of strings"))?;
            match key {
                "disable" => {
                    self.disabled.insert(Rule::named(text)?.code);
                }
                "variables" => {
                    self.variables
                        .insert(text.trim_start_matches(['$', ':']).into());
                }
                "modules" => {
                    self.modules.insert(text.into());
                }
                _ => {
                    let pattern =
                        glob::Pattern::new(text.trim_start_matches("./").trim_matches('/'))
                            .map_err(|cause| {
                                error!("'{text}' is not a valid pattern: {}", cause.msg)
                            })?;
                    self.excluded.push(pattern);
                }
            }
        }
        Ok(())
    }

    pub fn excludes(&self, path: &Path) -> bool {
        let matches = |part: &Path| {
            self.excluded
                .iter()
                .any(|pattern| pattern.matches_path(part))
        };
        path.strip_prefix(&self.folder)
            .is_ok_and(|inside| inside.ancestors().any(matches))
    }
}
