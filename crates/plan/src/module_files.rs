//! Finds files in the modules of a run, and names the tasks and plans among them.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, Str, bail};

use crate::{Failure, Fallible, Session};

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|each| own == *each))
}

impl Session {
    /// An absolute path, `module/path` under the module's `files`, or `module/files/path` or
    /// `module/scripts/path`.
    pub fn find_file(&self, name: &str) -> Result<Option<PathBuf>> {
        let modules = self.for_plans.modules();
        if name.split('/').any(|part| part == "..") && !name.starts_with('/') {
            bail!("'{name}' would leave its module");
        }
        let from_root = name
            .split_once('/')
            .and_then(|(module, inner)| Some(modules.root(module)?.join(inner)));
        Ok([modules.file("files", name)?, from_root]
            .into_iter()
            .flatten()
            .find(|path| path.exists()))
    }

    pub fn existing_file(&self, name: &str) -> Fallible<PathBuf> {
        self.find_file(name)?.ok_or_else(|| {
            Failure::new(
                "bolt/file-error",
                format!("cannot find '{name}': give module/path, or an absolute path"),
            )
        })
    }

    /// The full names of what `list` finds in each module's folder, sorted. `init` has the module's
    /// own name.
    pub(crate) fn names_in_modules(&self, list: impl Fn(&Path) -> Vec<String>) -> Vec<Str> {
        let mut names = Vec::new();
        for (module, root) in self.for_plans.modules().iter() {
            for inner in list(root) {
                names.push(if inner == "init" {
                    module.clone()
                } else {
                    format!("{module}::{inner}").into()
                });
            }
        }
        names.sort();
        names.dedup();
        names
    }
}
