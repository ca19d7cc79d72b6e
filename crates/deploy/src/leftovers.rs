//! What lies in a live environment and came from neither its commit nor its Puppetfile, such as keys
//! or generated types. As under r10k it stays, unless a level of purging removes it.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Set, error};
use bunraku_forge::{Shelf, tracked_files};
use walkdir::WalkDir;

use crate::access::copy_one;
use crate::purging::Purging;
use crate::record::{Module, RECORD, Record};

/// Each file and link below `top` that is not `known`, from `live`.
fn walk(live: &Path, top: &Path, known: &Set<PathBuf>) -> Result<Vec<PathBuf>> {
    let inner = |entry: &walkdir::DirEntry| {
        entry
            .path()
            .strip_prefix(live)
            .unwrap_or(entry.path())
            .to_owned()
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(top)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| !known.contains(&inner(entry)))
    {
        let entry = entry.map_err(|cause| error!("cannot list {}: {cause}", live.display()))?;
        let kind = entry.file_type();
        // Git knows no clone without this folder, which may be empty.
        if kind.is_file() || kind.is_symlink() || entry.path().ends_with(".git/refs") {
            found.push(inner(&entry));
        }
    }
    Ok(found)
}

/// Each file and link, but for those in the modules that are links to the shelf.
pub(crate) fn find(live: &Path, old: Option<&Record>) -> Result<Vec<PathBuf>> {
    let mut known: Set<PathBuf> = match old.and_then(|old| old.bunraku.as_ref()) {
        Some(own) => own
            .files
            .iter()
            .chain(&own.copied)
            .map(PathBuf::from)
            .collect(),
        None if live.join(".git").exists() => tracked_files(live)?.into_iter().collect(),
        // Nothing tells its code from the rest. It stays whole, as the release before.
        None => return Ok(Vec::new()),
    };
    let modules = old
        .into_iter()
        .flat_map(Record::shelved)
        .map(|module| module.path.clone());
    known.extend(modules.filter(|path| live.join(path).is_symlink()));
    known.extend([".git", RECORD].map(PathBuf::from));
    walk(live, live, &known)
}

/// The step from a live environment to its next release.
pub(crate) struct Succession<'a> {
    pub live: &'a Path,
    pub old: Option<&'a Record>,
    pub modules: &'a [Module],
    pub shelf: &'a Shelf<'a>,
    pub purging: &'a Purging<'a>,
}

impl Succession<'_> {
    /// Those that the next release is to have, unless it has something of its own in their place.
    pub fn staying(&self) -> Result<Vec<PathBuf>> {
        let old_modules = self.old.map_or(&[][..], Record::shelved);
        let mut found = find(self.live, self.old)?;
        for old in old_modules {
            let root = self.live.join(&old.path);
            let is_succeeded = self.modules.iter().any(|next| next.path == old.path);
            if is_succeeded && root.is_symlink() {
                let survey = self.shelf.survey(&old.place)?;
                found.extend(survey.added.iter().map(|name| old.path.join(name)));
            } else if !is_succeeded && self.purging.tracked.occupies(&old.path) && root.exists() {
                // It has moved into the repository, whose files r10k writes over the module's.
                found.extend(walk(self.live, &root, &Set::default())?);
            }
        }
        let mut staying = Vec::new();
        for next in self.modules {
            let inside = Vec::from_iter(found.extract_if(.., |path| path.starts_with(&next.path)));
            if !inside.is_empty() {
                let old = old_modules.iter().find(|old| old.path == next.path);
                staying.extend(self.staying_in(next, old, inside)?);
            }
        }
        found.retain(|path| !self.purging.removes(path));
        staying.extend(found);
        Ok(staying)
    }

    /// r10k updates a clone in place, and replaces any other module whole once its release changes.
    fn staying_in(
        &self,
        next: &Module,
        old: Option<&Module>,
        mut found: Vec<PathBuf>,
    ) -> Result<Vec<PathBuf>> {
        let root = self.live.join(&next.path);
        let pristine = self.shelf.root(&next.place);
        let metadata = |root: &Path| std::fs::read(root.join("metadata.json")).ok();
        let is_clone = root.join(".git").is_dir();
        let is_kept = match old {
            Some(old) => {
                old.source == next.source && (next.is_from_git || old.version == next.version)
            }
            None if is_clone => next.is_from_git,
            None => {
                !next.is_from_git
                    && metadata(&root).is_some_and(|own| Some(own) == metadata(&pristine))
            }
        };
        if !is_kept {
            return Ok(Vec::new());
        }
        let mut its_own = Set::default();
        if old.is_none() && is_clone {
            its_own.extend(tracked_files(&root)?);
        }
        let survey = self.shelf.survey(&next.place)?;
        found.retain(|path| {
            let name = path.strip_prefix(&next.path).unwrap_or(path);
            let is_removed =
                name.starts_with(".git") || (next.excludes_spec && name.starts_with("spec"));
            let is_replaced =
                pristine.join(name).symlink_metadata().is_ok() && !survey.added.contains(name);
            !is_removed && !is_replaced && !its_own.contains(name)
        });
        Ok(found)
    }
}

/// Copies these into `release`, unless that has something of its own in their place.
pub(crate) fn carry_over(paths: &[PathBuf], live: &Path, release: &Path) -> Result<()> {
    for path in paths {
        let is_occupied = |above: &Path| {
            release
                .join(above)
                .symlink_metadata()
                .is_ok_and(|found| above == path || !found.is_dir())
        };
        if path.ancestors().any(is_occupied) {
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
