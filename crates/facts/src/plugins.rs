//! Custom facts: Ruby files, or the native twins of those that are known.

use std::path::{Path, PathBuf};

use bunraku_base::{Log, OrderedSet, error};
use bunraku_ruby::{check_not_world_writable, find_ruby};
use bunraku_value::Hash;

use crate::machine::Machine;
use crate::{Facts, Options, custom, twins};

/// Those that outweigh the core fact of their name, and the one in `given`, which are the external facts.
pub(crate) fn resolve(
    machine: &Machine,
    options: &Options,
    core: &Facts,
    given: &Hash,
    log: &dyn Log,
) -> Hash {
    let mut known = core.legacy.clone();
    known.make_mut().extend(
        core.values
            .iter()
            .chain(given.iter())
            .map(|(name, value)| (name.clone(), value.clone())),
    );
    let mut facts = Hash::default();
    let mut in_ruby = Vec::new();
    for path in ruby_files(options) {
        match twins::find(&path).filter(|_| options.native) {
            Some(twin) => facts.make_mut().extend(
                twin(&twins::Known {
                    machine,
                    facts: &known,
                    options,
                })
                .into_map(),
            ),
            None => match check_not_world_writable(&path) {
                Ok(()) => in_ruby.push(path),
                Err(refusal) => log.warn(refusal),
            },
        }
    }
    facts
        .make_mut()
        .retain(|name, value| !value.is_undef() && !known.contains_key(name));
    if in_ruby.is_empty() {
        return facts;
    }
    if find_ruby(options.ruby.as_deref()).is_none() {
        let owners: OrderedSet<_> = in_ruby.iter().map(|path| owner(path)).collect();
        let warning = error!(
            "without Ruby, the custom facts of {} are left out",
            Vec::from_iter(owners).join(", ")
        );
        log.warn(warning.hint("install Ruby 3.1 or later to have them"));
        return facts;
    }
    known.make_mut().extend(
        facts
            .iter()
            .map(|(name, value)| (name.clone(), value.clone())),
    );
    match custom::resolve(in_ruby, &known, given, options, log) {
        Ok(custom) => facts.make_mut().extend(custom.into_map()),
        Err(error) => log.warn(error.context("custom facts are left out")),
    }
    facts
}

fn ruby_files(options: &Options) -> Vec<PathBuf> {
    let from_environment = std::env::var_os("FACTERLIB").unwrap_or_default();
    let from_environment =
        std::env::split_paths(&from_environment).filter(|folder| folder.is_absolute());
    let folders: OrderedSet<_> = from_environment
        .chain(
            options
                .config
                .custom_dirs
                .iter()
                .chain(&options.custom_dirs)
                .cloned(),
        )
        .collect();
    let files = folders.iter().flat_map(|folder| {
        let paths = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut paths: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|kind| kind == "rb"))
            .collect();
        paths.sort();
        paths
    });
    files.collect()
}

/// The module of a file in `MODULE/lib/facter`, or else its folder.
fn owner(path: &Path) -> String {
    let folder = path.parent().unwrap_or(path);
    let module = folder
        .ancestors()
        .nth(2)
        .filter(|_| folder.ends_with("lib/facter"))
        .and_then(Path::file_name);
    module
        .unwrap_or(folder.as_os_str())
        .to_string_lossy()
        .into_owned()
}
