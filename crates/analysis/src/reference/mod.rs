//! A module's reference, from its code and comments, in the forms that puppet-strings writes.
//!
//! `read` turns each file into the items of the `model`, and `markdown`, `json` and `html` write
//! those out.

mod html;
mod json;
mod markdown;
mod model;
mod read;

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Source, bail, error};
use bunraku_system::normalized;
use rayon::prelude::*;

pub(crate) use html::Html;
pub(crate) use model::{Attribute, Item, Kind};
pub(crate) use read::{of_definition, of_ruby};

use crate::Setup;
use crate::project::layout::{extension, files_under, is_environment, module_name};
use crate::project::{self, Root, installed_modules};

/// The files that are read unless others are named.
const PATTERNS: [&str; 7] = [
    "manifests/**/*.pp",
    "functions/**/*.pp",
    "types/**/*.pp",
    "lib/**/*.rb",
    "tasks/*.json",
    "plans/**/*.pp",
    "plans/**/*.yaml",
];

pub struct Reference {
    name: String,
    readme: Option<String>,
    /// Sorted by kind and name.
    items: Vec<Item>,
    /// The errors of the files that could not be read, and so are left out.
    pub faults: Vec<Diagnostic>,
}

impl Reference {
    /// Reads the module in `folder`. `patterns` are globs below it, and replace the usual ones.
    pub fn read(folder: &Path, patterns: &[&str]) -> Result<Self> {
        let folder = normalized(folder);
        let paths = files_matching(&folder, patterns)?;
        if paths.is_empty() && !folder.join("metadata.json").exists() {
            return Err(
                error!("there is nothing to document in {}", folder.display())
                    .hint("run this in a module's folder, or name one"),
            );
        }
        let mut reference = Self::empty(&folder);
        reference.items =
            read::joined(reference.read_files(&folder, &paths, &module_name(&folder)));
        Ok(reference)
    }

    /// Whether the folder is a control repository or another environment, and not one module.
    pub fn is_environment(folder: &Path) -> bool {
        let is_module = ["metadata.json", "manifests/init.pp"]
            .iter()
            .any(|name| folder.join(name).exists());
        !is_module && is_environment(folder)
    }

    /// Reads an environment with its own modules: those in it that its Puppetfile does not install.
    pub fn read_environment(folder: &Path, setup: &Setup) -> Result<Self> {
        let top = normalized(folder);
        let environment = project::environment(&Root::Environment(top.clone()), setup)?;
        let installed = installed_modules(&top);
        let mut reference = Self::empty(&top);
        reference.name = top.file_name().unwrap_or_default().to_string_lossy().into();
        let project_name = environment
            .options
            .project
            .as_ref()
            .map(|(name, _)| name.clone());
        let own_name = project_name.unwrap_or_else(|| module_name(&top));
        let mut items = reference.read_files(&top, &files_matching(&top, &[])?, &own_name);
        for (name, root) in environment.modules().iter() {
            let root = normalized(root);
            let inside = match root.strip_prefix(&top) {
                Ok(inside) if root != top && !installed.contains(&root) => inside,
                _ => continue,
            };
            let known_faults = reference.faults.len();
            for mut item in reference.read_files(&root, &files_matching(&root, &[])?, name) {
                item.file = inside.join(&item.file).to_string_lossy().into();
                // Within one module, a task goes by the name of its file.
                item.name = match (item.kind, item.name.as_str()) {
                    (Kind::Task, "init") => name.to_string(),
                    (Kind::Task, task) => format!("{name}::{task}"),
                    _ => item.name,
                };
                items.push(item);
            }
            for fault in &mut reference.faults[known_faults..] {
                *fault = fault.clone().context(inside.display());
            }
        }
        if items.is_empty() && reference.faults.is_empty() {
            let error = error!("there is nothing to document in {}", top.display());
            return Err(error.hint(
                "the modules that a Puppetfile installs are left out: name one to document it",
            ));
        }
        reference.items = read::joined(items);
        Ok(reference)
    }

    /// With the name and the README of what is in `folder`.
    fn empty(folder: &Path) -> Self {
        let readme = ["README.md", "README.markdown"]
            .iter()
            .find_map(|file| Source::read(&folder.join(file)).ok());
        Self {
            name: module_name(folder).to_string(),
            readme: readme.map(|source| source.text().to_owned()),
            items: Vec::new(),
            faults: Vec::new(),
        }
    }

    /// The items in these files of a module. Each file that can't be read adds a fault.
    fn read_files(&mut self, folder: &Path, paths: &[PathBuf], module: &str) -> Vec<Item> {
        let read = |path: &PathBuf| {
            let file = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
            let source = Source::file(&*file, Source::read(path)?.text().replace("\r\n", "\n"));
            read::items(&source, extension(path), module)
        };
        let mut items = Vec::new();
        for outcome in paths.par_iter().map(read).collect::<Vec<_>>() {
            match outcome {
                Ok(found) => items.extend(found),
                Err(fault) => self.faults.push(fault),
            }
        }
        items
    }

    fn of_kinds<'r>(&'r self, kinds: &'r [Kind]) -> impl Iterator<Item = &'r Item> {
        self.items.iter().filter(|item| kinds.contains(&item.kind))
    }

    /// The providers of a resource type. Any other item has none.
    fn providers_of<'r>(&'r self, item: &'r Item) -> impl Iterator<Item = &'r Item> {
        self.of_kinds(&[Kind::Provider]).filter(|provider| {
            item.kind == Kind::ResourceType && provider.base.as_ref() == Some(&item.name)
        })
    }
}

/// Sorted. Without `patterns`, the usual ones count.
fn files_matching(folder: &Path, patterns: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    let wanted = if patterns.is_empty() {
        &PATTERNS
    } else {
        patterns
    };
    for pattern in wanted {
        let matched = matching(folder, pattern)?;
        if matched.is_empty() && !patterns.is_empty() {
            bail!("no file matches '{pattern}'");
        }
        paths.extend(matched);
    }
    paths.sort();
    paths.dedup();
    Ok(paths)
}

fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let matches = glob::glob(&whole.to_string_lossy())
        .map_err(|cause| error!("'{pattern}' is not a valid pattern: {}", cause.msg))?;
    Ok(matches
        .flatten()
        .flat_map(|path| files_under(&normalized(&path)))
        .collect())
}
