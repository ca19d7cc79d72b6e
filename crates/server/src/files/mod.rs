//! The file server: what a `puppet:///` path stands for, and its metadata.

mod digests;
mod mounts;

use std::path::{Path, PathBuf};

use bunraku_base::{Result, Set, bail};
use bunraku_catalog::FileMetadata;
use bunraku_compiler::Environment;
use bunraku_fileserving::{FileQuery, local};

pub(crate) use self::digests::Digests;
use crate::Server;

pub(crate) struct Files<'a> {
    pub server: &'a Server,
    pub environment: &'a Environment,
    /// The name in the certificate, for `%H` in a mount's path.
    pub node: Option<&'a str>,
}

/// What the first name of a path stands for.
enum Mount<'a> {
    /// This folder of every module, as one tree.
    Merged(&'static str),
    /// This folder of the module that the second name names.
    OfModule(&'static str),
    /// One of `fileserver.conf`.
    Custom(&'a str),
}

impl<'a> Mount<'a> {
    fn named(name: &'a str) -> Self {
        match name {
            "plugins" => Self::Merged("lib"),
            "pluginfacts" => Self::Merged("facts.d"),
            "locales" => Self::Merged("locales"),
            "modules" => Self::OfModule("files"),
            "tasks" => Self::OfModule("tasks"),
            "scripts" => Self::OfModule("scripts"),
            _ => Self::Custom(name),
        }
    }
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
        let roots = match Mount::named(names.next().unwrap_or_default()) {
            Mount::Merged(folder) => self
                .deployed_modules()
                .map(|root| root.join(folder))
                .collect(),
            Mount::OfModule(folder) => {
                let module = names
                    .next()
                    .and_then(|name| self.environment.modules().root(name));
                Vec::from_iter(module.map(|root| root.join(folder)))
            }
            Mount::Custom(name) => vec![mounts::folder(&self.server.settings, name, self.node)?],
        };
        // The code is trusted, and so are the links that lead to it.
        let mut places: Vec<_> = roots
            .iter()
            .filter_map(|root| self.environment.locate(root).canonicalize().ok())
            .collect();
        for place in &mut places {
            place.extend(names.clone());
        }
        Ok(places)
    }

    /// Without the modules that came with Puppet, of which each agent has its own.
    fn deployed_modules(&self) -> impl Iterator<Item = &Path> {
        let modulepath = &self.environment.modulepath;
        let roots = self.environment.modules().iter().map(|(_, root)| root);
        roots.filter(|root| modulepath.iter().any(|folder| root.starts_with(folder)))
    }

    pub fn find(&self, path: &str) -> Result<Option<PathBuf>> {
        let mut places = self.places(path)?.into_iter();
        Ok(places.find(|place| place.symlink_metadata().is_ok()))
    }

    pub fn metadata(&self, path: &str, query: &FileQuery) -> Result<Option<FileMetadata>> {
        let Some(place) = self.find(path)? else {
            return Ok(None);
        };
        let Some(metadata) = local::metadata(&place, &without_digests(query))? else {
            return Ok(None);
        };
        self.server.digests.complete(metadata, query).map(Some)
    }

    /// Of files with one relative path, the first module's counts.
    pub fn tree(&self, path: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>> {
        let mut plain_query = without_digests(query);
        let mut seen = Set::default();
        let mut found = Vec::new();
        for place in self.places(path)? {
            for metadata in local::tree(&place, &plain_query)?.unwrap_or_default() {
                if seen.insert(metadata.relative_path.clone()) {
                    found.push(self.server.digests.complete(metadata, query)?);
                }
            }
        }
        if !found.is_empty() {
            return Ok(Some(found));
        }
        if let Mount::Merged(_) = Mount::named(path) {
            // An agent must hear of an empty folder, to remove the plugins that it has.
            plain_query.recurse_limit = Some(0);
            return local::tree(Path::new("/"), &plain_query);
        }
        Ok(None)
    }
}

/// The checksums come from [`Digests`] afterwards.
fn without_digests(query: &FileQuery) -> FileQuery {
    FileQuery {
        checksum_type: "none".into(),
        ..query.clone()
    }
}

/// The path of an entry of the tree at `root`.
pub(crate) fn join_relative(root: &Path, entry: &FileMetadata) -> PathBuf {
    match entry.relative_path.as_deref() {
        None | Some(".") => root.into(),
        Some(relative) => root.join(relative),
    }
}
