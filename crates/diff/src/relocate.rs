//! Settings and the global `hiera.yaml` may name places inside the code. Each side must read its own copy of those.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Source, with_stack};
use bunraku_compiler::{EnvironmentOptions, Manifest};
use bunraku_value::{Hash, Value, hash, yaml};

pub(crate) struct Move<'a> {
    /// The folders that stand for the code.
    pub homes: &'a [PathBuf],
    pub folder: &'a Path,
}

impl Move<'_> {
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
        let manifest = if let Some(Manifest::Path(path)) = &mut options.manifest {
            Some(path)
        } else {
            None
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
        options.folder = self.folder.to_owned();
        let Some(config) = options
            .hiera_config
            .as_mut()
            .filter(|config| config.is_file())
        else {
            return Ok(());
        };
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

/// With every `datadir` absolute, so that the file means the same in another folder.
fn anchored(config: &Value, folder: &Path) -> Value {
    let Some(mut config) = config
        .as_hash()
        .filter(|_| config.get("version").is_some())
        .cloned()
    else {
        return config.clone();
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
