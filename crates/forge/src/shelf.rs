//! Each release of a module, unpacked once for all the environments that use it.
//!
//! A module lies in a holder, beside the list of its files. A holder is never written again: if
//! someone has changed its module, the next deploy gets another holder.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Set, Str, error};
use bunraku_http::without_login;
use bunraku_system::accounts;
use bunraku_value::SemVer;
use sha2::Digest;
use walkdir::WalkDir;

use crate::archive::stays_inside;
use crate::metadata::Need;
use crate::parallel::Once;
use crate::puppetfile::{Declared, LATEST};
use crate::staging::scratch_in;
use crate::{GitSource, Installer, Mirrors, Wanted};

/// Whoever makes this must keep other processes out of its folder.
pub struct Shelf<'a> {
    folder: PathBuf,
    installer: &'a Installer<'a>,
    mirrors: &'a Mirrors<'a>,
    stocked: Once<PathBuf>,
    surveys: Once<Arc<Survey>>,
    folder_mode: Once<u32>,
    chosen: Once<Str>,
}

/// What an environment adds to a module's own declaration.
pub struct Circumstances<'a> {
    /// The one that the Puppetfile names, if that is to count.
    pub forge: Option<&'a str>,
    pub control_branch: &'a Str,
    /// Is tried before a module's `default_branch`.
    pub branch_override: Option<&'a Str>,
    /// Stands in for a missing `default_branch`.
    pub default_reference: Option<&'a str>,
    pub excludes_spec: bool,
    /// The version that the environment has now.
    pub present: Option<&'a str>,
    /// Where that one lies.
    pub present_place: Option<&'a Path>,
    pub guard: Option<Guard>,
}

/// The access of a folder that keeps other users from a module in its environment. The shelf is
/// another way to the module, so its holder gets the same.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
}

impl Guard {
    fn put_on(self, folder: &Path) -> io::Result<()> {
        let owner = accounts::is_root().then_some(self.owner);
        chown(folder, owner, Some(self.group))?;
        std::fs::set_permissions(folder, Permissions::from_mode(self.mode | 0o700))
    }
}

/// How a module on the shelf is now.
#[derive(Default)]
pub struct Survey {
    is_untouched: bool,
    /// The files and links that it did not come with.
    pub added: Set<PathBuf>,
    /// The targets of its relative links that may lead out of it.
    pub outer_links: Vec<PathBuf>,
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
    /// The list of a module's files, which is written last. Whatever is newer has been edited.
    pub const MARK: &'static str = ".complete";

    pub fn new(folder: PathBuf, installer: &'a Installer<'a>, mirrors: &'a Mirrors<'a>) -> Self {
        Self {
            folder,
            installer,
            mirrors,
            stocked: Once::default(),
            surveys: Once::default(),
            folder_mode: Once::default(),
            chosen: Once::default(),
        }
    }

    pub fn provide(&self, module: &Declared, circumstances: &Circumstances<'_>) -> Result<Shelved> {
        let slot = Slot {
            shelf: self,
            name: &module.name,
            excludes_spec: module.excludes_spec.unwrap_or(circumstances.excludes_spec),
            circumstances,
        };
        let from_git = module.source_for_r10k(
            Some(circumstances.control_branch),
            circumstances.branch_override,
            circumstances.default_reference,
        )?;
        let shelved = match &module.wanted {
            Wanted::Forge { name, versions } => slot.of_forge(name, versions.as_deref()),
            Wanted::Archive { location, sha256 } => slot.of_archive(location, sha256.as_ref()),
            Wanted::Git(source) => slot.of_git(from_git.as_ref().unwrap_or(source)),
        };
        shelved.map_err(|error| error.context(format_args!("the module {}", module.name)))
    }

    pub fn root(&self, place: &Path) -> PathBuf {
        self.folder.join(place)
    }

    /// Each module is looked through once in a deploy.
    pub fn survey(&self, place: &Path) -> Result<Arc<Survey>> {
        let root = self.root(place);
        // This answer is not kept, since the module may be stocked later.
        if matches!(root.try_exists(), Ok(false)) {
            return Ok(Arc::default());
        }
        self.surveys.get(&place.to_string_lossy(), || {
            survey(&root)
                .map(Arc::new)
                .map_err(|cause| Diagnostic::io("list", &root, &cause))
        })
    }

    /// What the umask leaves of a new folder's mode.
    fn folder_mode(&self) -> Result<u32> {
        self.folder_mode.get("", || {
            let scratch = scratch_in(&self.folder)?;
            let probe = scratch.path().join("probe");
            let status = std::fs::create_dir(&probe).and_then(|()| probe.metadata());
            status
                .map(|status| status.mode())
                .map_err(|cause| Diagnostic::io("write in", &self.folder, &cause))
        })
    }
}

struct Slot<'s> {
    shelf: &'s Shelf<'s>,
    name: &'s str,
    excludes_spec: bool,
    circumstances: &'s Circumstances<'s>,
}

impl Slot<'_> {
    fn of_git(&self, GitSource { url, references }: &GitSource) -> Result<Shelved> {
        let mirrors = self.shelf.mirrors;
        let (version, commit) = mirrors.resolve(url, references)?;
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

    fn of_forge(&self, name: &str, versions: Option<&str>) -> Result<Shelved> {
        let circumstances = self.circumstances;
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
        let digest = |text: String, bytes: usize| hex::encode(&sha2::Sha256::digest(text)[..bytes]);
        let content = digest(format!("{identity} {}", self.excludes_spec), 10);
        let content = format!("{}-{content}", self.name);
        // As under r10k, a module that stays the same keeps its modes, whatever the umask is now.
        if let Some(present) = self.circumstances.present_place
            && present.to_string_lossy().starts_with(&content)
            && self.is_guarded(present)
            && self.shelf.survey(present)?.is_untouched
        {
            return Ok(present.into());
        }
        let access = format!(
            "{} {:?}",
            self.shelf.folder_mode()?,
            self.circumstances.guard
        );
        let key = format!("{content}-{}", digest(access, 4));
        self.shelf.stocked.get(&key, || {
            let mut holder = key.clone();
            for number in 2_u64.. {
                let place = Path::new(&holder).join(self.name);
                if !self.shelf.folder.join(&holder).exists() {
                    break;
                } else if self.shelf.survey(&place)?.is_untouched {
                    return Ok(place);
                }
                holder = format!("{key}-{number}");
            }
            self.fill_holder(&self.shelf.folder.join(&holder), fill)?;
            Ok(Path::new(&holder).join(self.name))
        })
    }

    /// Whether the holder of `place` keeps other users out, if the environment does.
    fn is_guarded(&self, place: &Path) -> bool {
        let is_closed = |mode: u32| mode & 0o001 == 0;
        let holder = self.shelf.root(place.parent().unwrap_or(place));
        self.circumstances
            .guard
            .is_none_or(|guard| !is_closed(guard.mode))
            || holder
                .metadata()
                .is_ok_and(|status| is_closed(status.mode()))
    }

    fn fill_holder(&self, holder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let unwritten = |cause| Diagnostic::io("write", holder, &cause);
        let scratch = scratch_in(&self.shelf.folder)?;
        let new = scratch.path().join("new");
        std::fs::create_dir(&new).map_err(unwritten)?;
        let guard = self.circumstances.guard;
        // What is unpacked gets the group that the guard hands down.
        if let Some(guard) = guard
            && new.metadata().map_err(unwritten)?.gid() != guard.group
        {
            guard.put_on(&new).map_err(unwritten)?;
        }
        fill(&new.join(self.name))?;
        self.complete(&new).map_err(unwritten)?;
        if let Some(guard) = guard {
            guard.put_on(&new).map_err(unwritten)?;
        }
        std::fs::rename(&new, holder).map_err(unwritten)
    }

    fn complete(&self, new: &Path) -> io::Result<()> {
        let root = new.join(self.name);
        let spec = root.join("spec");
        if self.excludes_spec && spec.symlink_metadata().is_ok_and(|spec| !spec.is_file()) {
            std::fs::remove_dir_all(spec)?;
        }
        let mut list = Vec::new();
        for entry in WalkDir::new(&root) {
            let entry = entry?;
            let name = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            list.extend(name.as_os_str().as_bytes());
            list.push(0);
        }
        std::fs::write(new.join(Shelf::MARK), list)
    }
}

fn move_to(staged: &Path, root: &Path) -> Result<()> {
    std::fs::create_dir_all(root)
        .and_then(|()| std::fs::rename(staged, root))
        .map_err(|cause| Diagnostic::io("write", root, &cause))
}

fn survey(root: &Path) -> io::Result<Survey> {
    let mut survey = Survey::default();
    let mark = root.with_file_name(Shelf::MARK);
    let mut list = Vec::new();
    let mut completed = None;
    if mark.try_exists()? {
        list = std::fs::read(&mark)?;
        completed = Some(mark.metadata()?.modified()?);
    }
    let own = Set::from_iter(list.split(|byte| *byte == 0).map(OsStr::from_bytes));
    survey.is_untouched = !list.is_empty();
    for entry in WalkDir::new(root) {
        let entry = entry?;
        let kind = entry.file_type();
        let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
        // Without the list, nothing tells an added file from the others.
        let is_added = !list.is_empty() && !own.contains(name.as_os_str());
        if is_added || Some(entry.metadata()?.modified()?) > completed {
            survey.is_untouched = false;
        }
        if is_added && (kind.is_file() || kind.is_symlink()) {
            survey.added.insert(name.into());
        } else if kind.is_symlink() {
            let target = entry.path().read_link()?;
            if target.is_relative() && !stays_inside(entry.path(), &target, root) {
                survey.outer_links.push(target);
            }
        }
    }
    Ok(survey)
}
