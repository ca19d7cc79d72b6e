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
use rayon::prelude::*;

pub(crate) use html::Html;
pub(crate) use model::{Item, Kind};
pub(crate) use read::{of_definition, of_ruby};

use crate::project::layout::{extension, files_under, module_name, normalized};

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
        let mut paths = Vec::new();
        let wanted = if patterns.is_empty() {
            &PATTERNS
        } else {
            patterns
        };
        for pattern in wanted {
            let matched = matching(&folder, pattern)?;
            if matched.is_empty() && !patterns.is_empty() {
                bail!("no file matches '{pattern}'");
            }
            paths.extend(matched);
        }
        paths.sort();
        paths.dedup();
        if paths.is_empty() && !folder.join("metadata.json").exists() {
            return Err(
                error!("there is nothing to document in {}", folder.display())
                    .hint("run this in a module's folder, or name one"),
            );
        }
        let name = module_name(&folder).to_string();
        let read = |path: &PathBuf| {
            let file = path.strip_prefix(&folder).unwrap_or(path).to_string_lossy();
            let source = Source::file(&*file, Source::read(path)?.text().replace("\r\n", "\n"));
            read::items(&source, extension(path), &name)
        };
        let mut items = Vec::new();
        let mut faults = Vec::new();
        for outcome in paths.par_iter().map(read).collect::<Vec<_>>() {
            match outcome {
                Ok(found) => items.extend(found),
                Err(fault) => faults.push(fault),
            }
        }
        let readme = ["README.md", "README.markdown"]
            .iter()
            .find_map(|file| Source::read(&folder.join(file)).ok());
        Ok(Self {
            name,
            readme: readme.map(|source| source.text().to_owned()),
            items: read::joined(items),
            faults,
        })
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

fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let matches = glob::glob(&whole.to_string_lossy())
        .map_err(|cause| error!("'{pattern}' is not a valid pattern: {}", cause.msg))?;
    Ok(matches
        .flatten()
        .flat_map(|path| files_under(&normalized(&path)))
        .collect())
}
