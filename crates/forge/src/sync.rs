//! Installing all the modules of a Puppetfile, side by side, and removing those that it has
//! dropped. No dependency is installed.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, OrderedSet, Result, Str, error};
use bunraku_system::normalized;

use crate::installed::{Installed, write_record};
use crate::metadata::Need;
use crate::puppetfile::{CONTROL_BRANCH, Declared, LATEST, Puppetfile};
use crate::staging::{self, Change, Staged};
use crate::{GitSource, Installer, Wanted, git, parallel};

#[derive(Clone, Copy, PartialEq)]
pub enum Purge {
    /// As r10k does.
    Everything,
    /// Nobody's work is lost.
    WhatWeInstalled,
}

/// A path that a project's file gives is from that file's folder.
pub(crate) fn anchored(location: &Str, base: &Path) -> Str {
    let local = base.join(location.as_str());
    if local.exists() {
        local.to_string_lossy().as_ref().into()
    } else {
        location.clone()
    }
}

/// What lies in `folder`, is not hidden, and neither is nor holds one of `listed`.
pub(crate) fn unlisted(folder: &Path, listed: &[PathBuf]) -> Result<Vec<Installed>> {
    let unreadable = |cause| Diagnostic::io("list", folder, &cause);
    if !folder.try_exists().map_err(unreadable)? {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for entry in folder.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && !listed.iter().any(|one| one.starts_with(&path)) {
            found.extend(Installed::at(path));
        }
    }
    Ok(found)
}

impl<'a> Installer<'a> {
    /// For the Forge that a project's file names, unless that is ours or the public one, which ours
    /// stands for.
    pub(crate) fn for_forge(
        &self,
        url: Option<&str>,
        authorization: Option<&str>,
    ) -> Option<Installer<'a>> {
        let is_public = |url: &str| {
            let host = url
                .rsplit("://")
                .next()
                .unwrap_or_default()
                .trim_end_matches('/');
            let domain = host
                .strip_prefix("forgeapi.")
                .or(host.strip_prefix("forge."));
            matches!(domain, Some("puppet.com" | "puppetlabs.com"))
        };
        let is_ours =
            |url: &str| authorization.is_none() && (is_public(url) || self.forge.has_address(url));
        let url = url.filter(|url| !self.options.keeps_forge && !is_ours(url))?;
        Some(Installer {
            forge: self.forge.other(url, authorization),
            options: self.options,
            log: self.log,
        })
    }

    /// `base` is the folder that the Puppetfile's paths start from.
    pub fn install_puppetfile(&self, puppetfile: &Puppetfile, base: &Path) -> Result<Vec<Change>> {
        let other = self.for_forge(puppetfile.forge.as_deref(), None);
        let installer = other.as_ref().unwrap_or(self);
        let stage =
            |module: &Declared| installer.stage_declared(module, base, &base.join(&module.folder));
        let staged = parallel::map(&puppetfile.modules, stage)?;
        self.commit(&Vec::from_iter(staged.into_iter().flatten()))
    }

    /// Removes what lies among the Puppetfile's modules and is none of them.
    pub fn purge(&self, puppetfile: &Puppetfile, base: &Path, purge: Purge) -> Result<Vec<Change>> {
        // One folder may be spelt in two ways.
        let listed = Vec::from_iter(puppetfile.listed().map(|path| normalized(&base.join(path))));
        let mut folders = OrderedSet::from_iter(listed.iter().filter_map(|path| path.parent()));
        folders.shift_remove(normalized(base).as_path());
        let mut changes = Vec::new();
        for folder in folders {
            for module in unlisted(folder, &listed)? {
                if purge == Purge::Everything || module.is_as_we_installed_it() {
                    changes.push(staging::remove(&module)?);
                }
            }
        }
        Ok(changes)
    }

    /// The module in `folder`, unless `--force` is to undo someone's changes to it.
    pub(crate) fn keepable(&self, folder: &Path, name: &str) -> Option<Installed> {
        let is_pristine = |module: &Installed| matches!(module.local_changes(), Ok(None));
        Installed::at(folder.join(name)).filter(|module| !self.options.force || is_pristine(module))
    }

    /// `None` if it is already as declared.
    fn stage_declared(
        &self,
        module: &Declared,
        base: &Path,
        folder: &Path,
    ) -> Result<Option<Staged>> {
        let old = self.keepable(folder, &module.name);
        let revision = old.as_ref().and_then(Installed::revision);
        let staged = match &module.wanted {
            Wanted::Forge { name, versions } => {
                // One with a revision came from an archive or git, so it does not count.
                let old = if revision.is_none() { old } else { None };
                self.stage_from_forge(name, versions.as_deref(), old, folder)?
            }
            Wanted::Archive { sha256, .. } if revision.is_some() && *sha256 == revision => None,
            Wanted::Archive { location, sha256 } => {
                Some(self.stage_archive(&anchored(location, base), sha256.as_deref(), folder)?)
            }
            Wanted::Git(source)
                if revision.is_some() && source.references.first() == revision.as_ref() =>
            {
                None
            }
            Wanted::Git(GitSource { url, references }) => {
                let real = |name: &Str| {
                    if name == CONTROL_BRANCH {
                        git::current_branch(base)
                    } else {
                        Some(name.clone())
                    }
                };
                let source = GitSource {
                    url: anchored(url, base),
                    references: references.iter().filter_map(real).collect(),
                };
                if source.references.is_empty() && !references.is_empty() {
                    return Err(error!(
                        "{}: the Puppetfile is on no branch to follow",
                        module.name
                    )
                    .hint("give it a default_branch"));
                }
                Some(self.stage_git(&source, folder)?)
            }
        };
        let Some(staged) = staged else {
            return Ok(None);
        };
        let new_revision = staged.revision();
        if revision.is_some() && new_revision == revision {
            return Ok(None);
        }
        let spec = staged.root.join("spec");
        if module.excludes_spec == Some(true) && spec.is_dir() {
            std::fs::remove_dir_all(&spec)
                .map_err(|cause| Diagnostic::io("remove", &spec, &cause))?;
            write_record(&staged.root, new_revision.as_deref())?;
        }
        Ok(Some(staged.named(&module.name)))
    }

    fn stage_from_forge(
        &self,
        name: &str,
        versions: Option<&str>,
        old: Option<Installed>,
        folder: &Path,
    ) -> Result<Option<Staged>> {
        let need = Need::new(name, versions.filter(|versions| *versions != LATEST))?;
        let old = old
            .and_then(|old| old.metadata)
            .filter(|old| old.name == need.name)
            .map(|old| old.version);
        if versions != Some(LATEST) && old.as_ref().is_some_and(|old| need.versions.includes(old)) {
            return Ok(None);
        }
        let release = self.forge.newest(&need, versions)?;
        if Some(&release.metadata.version) == old.as_ref() {
            return Ok(None);
        }
        self.stage_release(&release, folder).map(Some)
    }
}
