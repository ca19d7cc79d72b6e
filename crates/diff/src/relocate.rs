//! Points a side's settings at its own copy of the code.
//!
//! Settings and the global `hiera.yaml` may name places inside the code, such as a `modulepath`.
//! Left alone, both sides would read the same files there, and a change would not show.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Source, with_stack};
use bunraku_compiler::{EnvironmentOptions, Manifest};
use bunraku_value::{Hash, Value, hash, yaml};

pub(crate) struct Relocation<'a> {
    /// The folders by which settings may name the code.
    pub homes: &'a [PathBuf],
    /// Where this side's code is.
    pub folder: &'a Path,
}

impl Relocation<'_> {
    /// Where `path` is on this side, if it lies inside the code.
    fn path(&self, path: &Path) -> Option<PathBuf> {
        // One side may lie inside the other, so the nearest counts.
        let inside = self
            .homes
            .iter()
            .filter_map(|home| path.strip_prefix(home).ok());
        let inside = inside.min_by_key(|inside| inside.as_os_str().len())?;
        Some(self.folder.join(inside).components().collect())
    }

    /// `scratch` is a path for a changed copy of `hiera.yaml`.
    pub fn apply(&self, options: &mut EnvironmentOptions, scratch: &Path) -> Result<()> {
        let manifest = match &mut options.manifest {
            Some(Manifest::Path(path)) => Some(path),
            _ => None,
        };
        let modules = options
            .modulepath
            .iter_mut()
            .flatten()
            .chain(&mut options.basemodulepath);
        for path in modules.chain(manifest).chain(&mut options.hiera_config) {
            if let Some(moved) = self.path(path) {
                *path = moved;
            }
        }

        match &mut options.hiera_config {
            Some(config) if config.is_file() => self.hiera_config(config, scratch),
            _ => Ok(()),
        }
    }

    /// If the file at `config` names places inside the code, points `config` at a changed copy.
    fn hiera_config(&self, config: &mut PathBuf, scratch: &Path) -> Result<()> {
        let source = Source::read(config)?;
        // A file that can't be read stays as it is, for Hiera to say what is wrong with it.
        let Ok(written) = yaml::parse(source.text(), source.name()) else {
            return Ok(());
        };
        let anchored = anchored(&written, config.parent().unwrap_or(config));
        let moved = self.value(&anchored);
        if moved != anchored {
            std::fs::write(scratch, yaml::to_string(&moved)?)
                .map_err(|cause| Diagnostic::io("write", scratch, &cause))?;
            *config = scratch.to_owned();
        }
        Ok(())
    }

    fn value(&self, value: &Value) -> Value {
        crate::secrets::map_texts(value, &|text| match self.path(Path::new(text)) {
            Some(moved) => moved.to_string_lossy().as_ref().into(),
            None => text.into(),
        })
    }
}

/// The configuration with every `datadir` absolute, so that it means the same in another folder.
fn anchored(config: &Value, folder: &Path) -> Value {
    let mut config = match config {
        Value::Hash(hash) if hash.get_str("version").is_some() => hash.clone(),
        other => return other.clone(),
    };
    let mut defaults = config
        .get_str("defaults")
        .and_then(Value::as_hash)
        .cloned()
        .unwrap_or_else(|| hash! { "data_hash" => "yaml_data" });
    defaults
        .make_mut()
        .entry("datadir".into())
        .or_insert("data".into());
    config.insert("defaults", defaults);
    anchor_parts(&config.into(), folder)
}

fn anchor_parts(value: &Value, folder: &Path) -> Value {
    let entry = |(key, part): (&Value, &Value)| match (key.as_str(), part.as_str()) {
        (Some("options"), _) => (key.clone(), part.clone()),
        (Some("datadir"), Some(path)) if !path.starts_with("%{") => (
            key.clone(),
            folder.join(path).to_string_lossy().as_ref().into(),
        ),
        _ => (key.clone(), anchor_parts(part, folder)),
    };
    with_stack(|| match value {
        Value::Hash(hash) => hash.iter().map(entry).collect::<Hash>().into(),
        Value::Array(array) => array
            .iter()
            .map(|part| anchor_parts(part, folder))
            .collect(),
        other => other.clone(),
    })
}
