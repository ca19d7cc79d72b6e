//! What lies in a live environment and came from neither its commit nor its Puppetfile, such as keys
//! or generated types. As under r10k it stays, unless a level of purging removes it.

use std::io;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Set, error};
use bunraku_forge::Puppetfile;
use bunraku_system::{accounts, create_link};
use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use crate::config::PurgeLevel;
use crate::record::{Module, RECORD, Record};
use crate::{Deployment, Modules};

/// Each file and link, from `live`.
fn find(live: &Path, old: Option<&Record>) -> Result<Vec<PathBuf>> {
    let mut known: Set<PathBuf> = match old.and_then(|old| old.bunraku.as_ref()) {
        Some(own) => own.files.iter().map(PathBuf::from).collect(),
        None if live.join(".git").exists() => {
            bunraku_forge::tracked_files(live)?.into_iter().collect()
        }
        // Nothing tells its code from the rest. It stays whole, as the release before.
        None => return Ok(Vec::new()),
    };
    known.extend(
        old.into_iter()
            .flat_map(Record::shelved)
            .map(|module| module.path.clone()),
    );
    known.extend([".git", RECORD].map(PathBuf::from));
    let inner = |entry: &walkdir::DirEntry| {
        entry
            .path()
            .strip_prefix(live)
            .unwrap_or(entry.path())
            .to_owned()
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(live)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| !known.contains(&inner(entry)))
    {
        let entry = entry.map_err(|cause| error!("cannot list {}: {cause}", live.display()))?;
        if entry.file_type().is_file() || entry.file_type().is_symlink() {
            found.push(inner(&entry));
        }
    }
    Ok(found)
}

/// What decides which of them go.
pub(crate) struct Purging<'a> {
    pub deployment: &'a Deployment<'a>,
    /// If all modules follow it.
    pub puppetfile: Option<&'a Puppetfile>,
    pub modules: &'a [Module],
}

impl Purging<'_> {
    fn removes(&self, path: &Path) -> bool {
        let is_dropped =
            |puppetfile: &Puppetfile| path.ancestors().any(|above| puppetfile.has_dropped(above));
        if self.puppetfile.is_some_and(is_dropped) {
            return true;
        }
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let is_allowed = |pattern: &String| {
            let pattern = Pattern::new(pattern.trim_end_matches('/'));
            pattern.is_ok_and(|pattern| {
                path.ancestors()
                    .any(|above| pattern.matches_path_with(above, options))
            })
        };
        let is_beside = |module: &Module| {
            let folder = module.path.parent();
            folder.is_some_and(|folder| !folder.as_os_str().is_empty() && path.starts_with(folder))
        };
        let config = self.deployment.config;
        !matches!(self.deployment.modules, Modules::Only(_))
            && config.purges(PurgeLevel::Environment)
            && !config.deploy.purge_allowlist.iter().any(is_allowed)
            && !self.modules.iter().any(is_beside)
    }

    pub fn removes_any(&self, live: &Path, old: &Record) -> Result<bool> {
        Ok(find(live, Some(old))?.iter().any(|path| self.removes(path)))
    }
}

/// Copies those that stay into `release`, unless that has something of its own in their place.
pub(crate) fn carry_over(
    live: &Path,
    old: Option<&Record>,
    release: &Path,
    purging: &Purging<'_>,
) -> Result<()> {
    // What r10k has installed is no stray, even if this deploy leaves modules as they are.
    let is_r10ks_module = |path: &Path| {
        let mut modules = old.iter().flat_map(|old| &old.module_deploys);
        purging.puppetfile.is_none()
            && modules.any(|module| path.iter().any(|part| *part == *module.name))
    };
    for path in find(live, old)? {
        let is_occupied = |above: &Path| {
            release
                .join(above)
                .symlink_metadata()
                .is_ok_and(|found| above == path || !found.is_dir())
        };
        if path.ancestors().any(is_occupied) || (purging.removes(&path) && !is_r10ks_module(&path))
        {
            continue;
        }
        for part in Vec::from_iter(path.ancestors()).into_iter().rev() {
            let copy = release.join(part);
            if copy.symlink_metadata().is_err() {
                copy_one(&live.join(part), &copy)
                    .map_err(|cause| Diagnostic::io("write", &copy, &cause))?;
            }
        }
    }
    Ok(())
}

/// With its owner and its mode. A folder comes without what is in it.
fn copy_one(original: &Path, copy: &Path) -> io::Result<()> {
    let status = original.symlink_metadata()?;
    if status.is_symlink() {
        create_link(&original.read_link()?, copy)?;
    } else if status.is_dir() {
        std::fs::create_dir(copy)?;
        std::fs::set_permissions(copy, status.permissions())?;
    } else {
        std::fs::copy(original, copy)?;
    }
    if accounts::is_root() {
        lchown(copy, Some(status.uid()), Some(status.gid()))?;
    }
    Ok(())
}
