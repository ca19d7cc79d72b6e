//! Version 3: one hierarchy, searched by each backend in turn.

use std::path::PathBuf;

use bunraku_base::{Result, Str, str_format};

use super::{Config, Entry, Locations, Section, options_of};
use crate::backend::{Backend, Format};
use crate::{Merge, Setup};

pub(super) fn read(top: &Section, setup: &Setup, config: &mut Config) -> Result<()> {
    config.version = 3;
    // In this version, a relative `datadir` starts at the working directory.
    config.root = PathBuf::new();
    let paths = top
        .texts("hierarchy")?
        .unwrap_or_else(|| vec!["nodes/%{::trusted.certname}".into(), "common".into()]);
    let default_datadir = str_format!(
        "{}/environments/%{{::environment}}/hieradata",
        setup.codedir.display()
    );
    let backends = top
        .texts("backends")?
        .unwrap_or_else(|| vec!["yaml".into()]);
    for name in backends {
        if config.levels.iter().any(|entry| entry.name == name) {
            return Err(top.fault("backends", format!("the backend '{name}' is listed twice")));
        }
        let settings = top.section(&name)?;
        let (backend, extension) = backend(top, "backends", &name)?;
        config.levels.push(Entry {
            backend,
            datadir: settings
                .text_if_given("datadir")?
                .unwrap_or_else(|| default_datadir.clone()),
            locations: Locations::Paths(paths.clone()),
            extension: settings
                .text_if_given("extension")?
                .map_or(extension, |extension| str_format!(".{extension}")),
            options: options_of(top.get(&name)),
            name,
        });
    }
    config.hash_merge = hash_merge(top)?;
    Ok(())
}

/// The merge that `merge_behavior` asks `hiera_hash` to use. `None` for the usual one.
fn hash_merge(top: &Section) -> Result<Option<Merge>> {
    let strategy = match top.text_if_given("merge_behavior")?.as_deref() {
        None | Some("native") => return Ok(None),
        Some("deep") => "reverse_deep",
        Some("deeper") => "unconstrained_deep",
        Some(_) => {
            return Err(top.fault(
                "merge_behavior",
                "merge_behavior takes native, deep or deeper",
            ));
        }
    };
    let mut options = options_of(top.get("deep_merge_options"));
    options.insert("strategy", strategy);
    Merge::from_value(&options.into())
        .map_err(|error| top.fault("deep_merge_options", error.message()))
}

/// A backend by its old name, with the extension of its files.
pub(super) fn backend(section: &Section, key: &str, name: &str) -> Result<(Backend, Str)> {
    let (backend, extension) = match name {
        "yaml" => (Backend::File(Format::Yaml), ".yaml"),
        "json" => (Backend::File(Format::Json), ".json"),
        "hocon" => (Backend::File(Format::Hocon), ".conf"),
        "eyaml" => (Backend::Eyaml, ".eyaml"),
        _ => {
            let error = section.fault(
                key,
                format!("the Hiera 3 backend '{name}' is not supported"),
            );
            let error = error.of_kind(bunraku_base::DiagnosticKind::Unsupported);
            return Err(error.hint(
                "use a version 5 backend: a function named by data_hash, lookup_key or data_dig",
            ));
        }
    };
    Ok((backend, extension.into()))
}
