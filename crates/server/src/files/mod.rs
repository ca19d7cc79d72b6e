//! The file server: what a `puppet:///` path stands for, and its metadata.

mod digests;
mod mounts;

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use bunraku_apply::{FileQuery, local};
use bunraku_base::{Diagnostic, Result, Set, bail};
use bunraku_catalog::FileMetadata;
use bunraku_compiler::Environment;

pub(crate) use self::digests::Digests;
use crate::Server;

/// The mounts that merge one folder of every module.
const MERGED: [(&str, &str); 3] = [
    ("plugins", "lib"),
    ("pluginfacts", "facts.d"),
    ("locales", "locales"),
];
/// The mounts whose first name is a module, each with that one's folder.
const OF_A_MODULE: [(&str, &str); 3] = [
    ("modules", "files"),
    ("tasks", "tasks"),
    ("scripts", "scripts"),
];

pub(crate) struct Files<'a> {
    pub server: &'a Server,
    pub environment: &'a Environment,
    /// The name in the certificate, for `%H` in a mount's path.
    pub node: Option<&'a str>,
}

pub(crate) fn make_private_folder(folder: &Path) -> Result<()> {
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o750)
        .create(folder)
        .map_err(|cause| Diagnostic::io("create", folder, &cause))
}

impl Files<'_> {
    /// The places where `MOUNT/PATH` may be, best first.
    fn places(&self, path: &str) -> Result<Vec<PathBuf>> {
        let mut names = path
            .split('/')
            .filter(|name| !name.is_empty() && *name != ".");
        if names.clone().any(|name| name == "..") {
            bail!("the path '{path}' has '..' in it");
        }
        let mount = names.next().unwrap_or_default();
        let modules = self.environment.modules();
        let folder_of = |mounts: [(&str, &'static str); 3]| {
            mounts
                .into_iter()
                .find(|(name, _)| *name == mount)
                .map(|(_, folder)| folder)
        };
        let roots: Vec<_> = match (folder_of(MERGED), folder_of(OF_A_MODULE)) {
            // Those that came with Puppet are not synced: each agent has its own.
            (Some(folder), _) => {
                let is_deployed = |root: &&Path| {
                    self.environment
                        .modulepath
                        .iter()
                        .any(|path| root.starts_with(path))
                };
                modules
                    .iter()
                    .map(|(_, root)| root)
                    .filter(is_deployed)
                    .map(|root| root.join(folder))
                    .collect()
            }
            (_, Some(folder)) => names
                .next()
                .and_then(|name| modules.root(name))
                .map(|root| root.join(folder))
                .into_iter()
                .collect(),
            _ => vec![mounts::folder(self.server.settings(), mount, self.node)?],
        };
        // The code is trusted, and so are the links that lead to it.
        let roots = roots.iter().filter_map(|root| root.canonicalize().ok());
        Ok(roots
            .map(|root| names.clone().fold(root, |path, name| path.join(name)))
            .collect())
    }

    pub fn find(&self, path: &str) -> Result<Option<PathBuf>> {
        Ok(self
            .places(path)?
            .into_iter()
            .find(|place| place.symlink_metadata().is_ok()))
    }

    pub fn metadata(&self, path: &str, query: &FileQuery) -> Result<Option<FileMetadata>> {
        let found = self
            .find(path)?
            .map(|place| local::metadata(&place, &without_digests(query)))
            .transpose()?
            .flatten();
        found
            .map(|metadata| self.server.digests.complete(metadata, query))
            .transpose()
    }

    /// Of files with one relative path, the first module's counts.
    pub fn tree(&self, path: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>> {
        let plain = without_digests(query);
        let mut seen = Set::default();
        let mut found = Vec::new();
        for place in self.places(path)? {
            for metadata in local::tree(&place, &plain)?
                .into_iter()
                .flatten()
                .filter(|each| seen.insert(each.relative_path.clone()))
            {
                found.push(self.server.digests.complete(metadata, query)?);
            }
        }
        if found.is_empty() && MERGED.iter().any(|(mount, _)| *mount == path) {
            // An agent must hear of an empty folder, to remove the plugins that it has.
            return local::tree(
                Path::new("/"),
                &FileQuery {
                    recurse_limit: Some(0),
                    ..plain
                },
            );
        }
        Ok(Some(found).filter(|found| !found.is_empty()))
    }
}

fn without_digests(query: &FileQuery) -> FileQuery {
    FileQuery {
        checksum_type: "none".into(),
        ..query.clone()
    }
}
