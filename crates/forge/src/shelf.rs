//! Each release of a module, unpacked once for all the environments that use it.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Str, error};
use bunraku_http::without_login;
use bunraku_value::SemVer;
use sha2::Digest;

use crate::metadata::Need;
use crate::parallel::Once;
use crate::puppetfile::{CONTROL_BRANCH, Declared, LATEST};
use crate::staging::{scratch_in, swap};
use crate::{Installer, Mirrors, Wanted};

/// Whoever makes this must keep other processes out of its folder.
pub struct Shelf<'a> {
    folder: PathBuf,
    installer: &'a Installer<'a>,
    mirrors: &'a Mirrors<'a>,
    stocked: Once<()>,
    chosen: Once<Str>,
}

/// What an environment adds to a module's own declaration.
pub struct Circumstances<'a> {
    /// The one that the Puppetfile names, if that is to count.
    pub forge: Option<&'a str>,
    pub control_branch: &'a Str,
    /// Is tried before a module's `default_branch`.
    pub branch_override: Option<&'a Str>,
    /// Is tried last.
    pub default_reference: Option<Str>,
    pub excludes_spec: bool,
    /// The version that the environment has now.
    pub present: Option<&'a str>,
}

pub struct Shelved {
    /// Below the shelf's folder.
    pub place: PathBuf,
    pub source: String,
    /// A Forge's version, or the branch or tag.
    pub version: Str,
    /// A commit, or an archive's digest.
    pub revision: Option<Str>,
}

impl<'a> Shelf<'a> {
    /// An empty file beside each module, which is written last. Whatever is newer has been edited.
    pub const MARK: &'static str = ".complete";

    pub fn new(folder: PathBuf, installer: &'a Installer<'a>, mirrors: &'a Mirrors<'a>) -> Self {
        Self {
            folder,
            installer,
            mirrors,
            stocked: Once::default(),
            chosen: Once::default(),
        }
    }

    pub fn provide(&self, module: &Declared, circumstances: &Circumstances<'_>) -> Result<Shelved> {
        let slot = Slot {
            shelf: self,
            name: &module.name,
            excludes_spec: module.excludes_spec.unwrap_or(circumstances.excludes_spec),
        };
        let shelved = match &module.wanted {
            Wanted::Forge { name, versions } => {
                slot.of_forge(name, versions.as_deref(), circumstances)
            }
            Wanted::Archive { location, sha256 } => slot.of_archive(location, sha256.as_ref()),
            Wanted::Git(source) => slot.of_git(&source.url, &source.references, circumstances),
        };
        shelved.map_err(|error| error.context(format_args!("the module {}", module.name)))
    }
}

struct Slot<'s> {
    shelf: &'s Shelf<'s>,
    name: &'s str,
    excludes_spec: bool,
}

impl Slot<'_> {
    fn of_git(
        &self,
        url: &str,
        references: &[Str],
        circumstances: &Circumstances<'_>,
    ) -> Result<Shelved> {
        let real = |name: &Str| match name.as_str() {
            CONTROL_BRANCH => circumstances.control_branch.clone(),
            _ => name.clone(),
        };
        let mut names: Vec<_> = references.iter().map(real).collect();
        if let Some(branch) = circumstances.branch_override {
            names.insert(names.len().min(1), branch.clone());
        }
        names.extend(circumstances.default_reference.clone());
        let mirrors = self.shelf.mirrors;
        let (version, commit) = mirrors.resolve(url, &names)?;
        let place = self.stock(&commit, |root| {
            mirrors.check_out(url, &commit, root, self.shelf.installer.log)
        })?;
        Ok(Shelved {
            place,
            source: without_login(url),
            version,
            revision: Some(commit),
        })
    }

    fn of_forge(
        &self,
        name: &str,
        versions: Option<&str>,
        circumstances: &Circumstances<'_>,
    ) -> Result<Shelved> {
        let other = self.shelf.installer.for_forge(circumstances.forge, None);
        let installer = other.as_ref().unwrap_or(self.shelf.installer);
        let need = Need::new(name, versions.filter(|versions| *versions != LATEST))?;
        let source = format!("{}/{}", installer.forge.shown(), need.name);
        let will_do =
            |text: &&str| SemVer::parse(text).is_ok_and(|version| need.versions.includes(&version));
        let present = circumstances.present.filter(|_| versions != Some(LATEST));
        let version = match versions.filter(will_do).or(present.filter(will_do)) {
            Some(known) => known.into(),
            None => {
                let key = format!("{source} {}", need.versions);
                self.shelf.chosen.get(&key, || {
                    let newest = installer.forge.newest(&need, None)?;
                    Ok(newest.metadata.version.to_string().into())
                })?
            }
        };
        let place = self.stock(&format!("{source} {version}"), |root| {
            let release = installer
                .forge
                .newest(&Need::new(name, Some(&version))?, Some(&version))?;
            let staged = installer.stage_release(&release, &self.shelf.folder)?;
            move_to(&staged.root, root)
        })?;
        Ok(Shelved {
            place,
            source,
            version,
            revision: None,
        })
    }

    fn of_archive(&self, location: &str, sha256: Option<&Str>) -> Result<Shelved> {
        let stage = || {
            self.shelf.installer.stage_archive(
                location,
                sha256.map(Str::as_str),
                &self.shelf.folder,
            )
        };
        // Without a digest, only a download tells whether it has changed.
        let staged = if sha256.is_none() {
            Some(stage()?)
        } else {
            None
        };
        let found = || staged.as_ref()?.revision();
        let digest = sha256
            .cloned()
            .or_else(found)
            .ok_or_else(|| error!("its digest is not known"))?;
        let place = self.stock(&digest, |root| {
            move_to(&staged.map_or_else(stage, Ok)?.root, root)
        })?;
        Ok(Shelved {
            place,
            source: without_login(location),
            version: digest.clone(),
            revision: Some(digest),
        })
    }

    /// Has `fill` make the module, unless it is there untouched.
    fn stock(&self, identity: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let digest = sha2::Sha256::digest(format!("{identity} {}", self.excludes_spec));
        let key = format!("{}-{}", self.name, hex::encode(&digest[..10]));
        let holder = self.shelf.folder.join(&key);
        self.shelf.stocked.get(&key, || {
            if is_untouched(&holder) {
                return Ok(());
            }
            let scratch = scratch_in(&self.shelf.folder)?;
            let new = scratch.path().join("new");
            let root = new.join(self.name);
            fill(&root)?;
            self.complete(&new)
                .and_then(|()| swap(&new, &holder, scratch.path()))
                .map_err(|cause| Diagnostic::io("write", &holder, &cause))
        })?;
        Ok(Path::new(&key).join(self.name))
    }

    fn complete(&self, new: &Path) -> std::io::Result<()> {
        let spec = new.join(self.name).join("spec");
        if self.excludes_spec && spec.symlink_metadata().is_ok_and(|spec| !spec.is_file()) {
            std::fs::remove_dir_all(spec)?;
        }
        std::fs::write(new.join(Shelf::MARK), "")?;
        std::fs::set_permissions(new, std::os::unix::fs::PermissionsExt::from_mode(0o755))
    }
}

fn move_to(staged: &Path, root: &Path) -> Result<()> {
    std::fs::create_dir_all(root)
        .and_then(|()| std::fs::rename(staged, root))
        .map_err(|cause| Diagnostic::io("write", root, &cause))
}

fn is_untouched(holder: &Path) -> bool {
    let Ok(completed) = holder
        .join(Shelf::MARK)
        .metadata()
        .and_then(|mark| mark.modified())
    else {
        return false;
    };
    let modified =
        |entry: walkdir::Result<walkdir::DirEntry>| entry.ok()?.metadata().ok()?.modified().ok();
    let mut entries = walkdir::WalkDir::new(holder).min_depth(1).into_iter();
    entries.all(|entry| modified(entry).is_some_and(|time| time <= completed))
}
