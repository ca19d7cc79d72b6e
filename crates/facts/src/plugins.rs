//! Custom facts: Ruby files, or the native twins of those that are known.

use std::path::{Path, PathBuf};
use std::thread::Scope;

use bunraku_base::{Log, OrderedSet, Result};
use bunraku_ruby::{Host, check_not_world_writable};
use bunraku_value::Hash;

use crate::machine::Machine;
use crate::{Facts, Options, custom, external, twins};

/// The files of custom facts.
#[derive(Default)]
pub(crate) struct Plugins {
    twins: Vec<fn(&twins::Known<'_>) -> Hash>,
    in_ruby: Vec<PathBuf>,
}

impl Plugins {
    pub fn find(options: &Options, log: &dyn Log) -> Self {
        let mut found = Self::default();
        if options.config.no_custom_facts {
            return found;
        }
        for path in ruby_files(options) {
            if options.native
                && let Some(twin) = twins::find(&path)
            {
                found.twins.push(twin);
            } else if let Err(refusal) = check_not_world_writable(&path) {
                log.warn(refusal);
            } else {
                found.in_ruby.push(path);
            }
        }
        found
    }

    /// A run's Ruby can start while the core facts are gathered.
    pub fn start_ruby<'s>(&self, scope: &'s Scope<'s, '_>, options: &Options, log: &'s dyn Log) {
        if let Some(setup) = options
            .run_setup
            .clone()
            .filter(|_| !self.in_ruby.is_empty())
        {
            // If it fails, so does the next start, which says why.
            scope.spawn(move || drop(Host::start(setup, "a custom fact", log)));
        }
    }

    /// Gives the custom facts that count: those that outweigh the core fact of their name, and the
    /// external one in `given`. It fails only if Ruby does not run at all.
    pub fn resolve(
        self,
        machine: &Machine,
        options: &Options,
        core: &Facts,
        given: &Hash,
        log: &dyn Log,
    ) -> Result<Hash> {
        let mut known = core.legacy.clone();
        add(&mut known, &core.values);
        add(&mut known, given);
        let mut facts = Hash::default();
        for twin in self.twins {
            let known = twins::Known {
                machine,
                facts: &known,
                options,
            };
            add(&mut facts, &twin(&known));
        }
        facts
            .make_mut()
            .retain(|name, value| !value.is_undef() && !known.contains_key(name));
        if self.in_ruby.is_empty() {
            return Ok(facts);
        }
        let owners: OrderedSet<_> = self.in_ruby.iter().map(|path| owner(path)).collect();
        add(&mut known, &facts);
        let custom =
            custom::resolve(self.in_ruby, &known, given, options, log).map_err(|problem| {
                let owners = Vec::from_iter(owners).join(", ");
                problem.context(format!("the custom facts of {owners} can't be gathered"))
            })?;
        add(&mut facts, &custom);
        Ok(facts)
    }
}

fn add(facts: &mut Hash, more: &Hash) {
    for (name, value) in more.iter() {
        facts.insert(name.clone(), value.clone());
    }
}

/// In the order in which they load: those of `FACTERLIB`, of Facter's configuration, then ours.
fn ruby_files(options: &Options) -> Vec<PathBuf> {
    let facterlib = std::env::var_os("FACTERLIB").unwrap_or_default();
    let mut folders: OrderedSet<_> = std::env::split_paths(&facterlib)
        .filter(|folder| folder.is_absolute())
        .collect();
    folders.extend(options.config.custom_dirs.iter().cloned());
    folders.extend(options.custom_dirs.iter().cloned());
    folders
        .iter()
        .flat_map(|folder| ruby_files_in(folder))
        .collect()
}

fn ruby_files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = external::sorted_paths(folder);
    files.retain(|path| path.extension().is_some_and(|kind| kind == "rb"));
    files
}

/// The module of a file in `MODULE/lib/facter`, or else its folder.
fn owner(path: &Path) -> String {
    let folder = path.parent().unwrap_or(path);
    let name = match folder.ancestors().nth(2).and_then(Path::file_name) {
        Some(module) if folder.ends_with("lib/facter") => module,
        _ => folder.as_os_str(),
    };
    name.to_string_lossy().into_owned()
}
