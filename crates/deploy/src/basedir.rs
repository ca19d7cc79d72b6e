//! A folder of environments, each a link to one of its releases.
//!
//! ```text
//! production -> .bunraku-production-7
//! .bunraku-production-7/modules/stdlib -> ../../.bunraku/modules/stdlib-DIGEST/stdlib
//! ```
//!
//! A release lies beside its link, so that `..` leads where it would from a plain folder.
//!
//! Only the swap of a link makes anything live, so a deploy may die at any moment. The next one
//! removes what it has left.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Set, error};
use bunraku_forge::Shelf;
use bunraku_system::{
    FolderLock, create_folders, create_link, exchange, remove_if_present, sorted_names, sync_folder,
};

use crate::access::SETGID;
use crate::record::{RECORD, Record};

const OWN: &str = ".bunraku";
/// How many releases of an environment stay, for going back.
const KEPT_RELEASES: usize = 5;

pub(crate) struct Basedir {
    pub folder: PathBuf,
    _lock: FolderLock,
}

/// Those of a new release, and of the one that it will follow.
pub(crate) struct Numbers {
    pub new: u64,
    pub previous: Option<u64>,
}

/// The server's user must pass through, whatever the umask is. What lies inside has its own mode.
fn make_open_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        return Ok(());
    }
    create_folders(folder, 0o755)?;
    let open = |status: std::fs::Metadata| {
        let mode = status.permissions().mode();
        // A group that is handed down is the server's, and a change of the mode may end that.
        if mode & SETGID != 0 && mode & 0o010 != 0 {
            return Ok(());
        }
        std::fs::set_permissions(folder, PermissionsExt::from_mode(mode | 0o755))
    };
    folder
        .metadata()
        .and_then(open)
        .map_err(|cause| Diagnostic::io("create", folder, &cause))
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let names = sorted_names(folder).map_err(|cause| Diagnostic::io("list", folder, &cause))?;
    let texts = names.into_iter().filter_map(|name| name.into_string().ok());
    Ok(texts.collect())
}

fn release_name(environment: &str, number: u64) -> String {
    format!("{OWN}-{environment}-{number}")
}

/// The environment and the number in the name of a release.
fn parse_release(name: &str) -> Option<(&str, u64)> {
    let (environment, number) = name
        .strip_prefix(OWN)?
        .strip_prefix('-')?
        .rsplit_once('-')?;
    let number = number.parse().ok()?;
    (release_name(environment, number) == name).then_some((environment, number))
}

fn remove_all(path: &Path) -> Result<()> {
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    let removed = if is_folder {
        std::fs::remove_dir_all(path)
    } else {
        std::fs::remove_file(path)
    };
    removed.map_err(|cause| Diagnostic::io("remove", path, &cause))
}

impl Basedir {
    /// Waits until no other deploy has it.
    pub fn lock(folder: &Path) -> Result<Self> {
        create_folders(folder, 0o777)?;
        make_open_folder(&folder.join(OWN))?;
        make_open_folder(&folder.join(OWN).join("modules"))?;
        Ok(Self {
            folder: folder.into(),
            _lock: FolderLock::take(&folder.join(OWN))?,
        })
    }

    pub fn shelf(&self) -> PathBuf {
        self.folder.join(OWN).join("modules")
    }

    pub fn release(&self, environment: &str, number: u64) -> PathBuf {
        self.folder.join(release_name(environment, number))
    }

    /// What a link at `path` in a release must hold, to lead to `place` on the shelf.
    pub fn way_to_shelf(path: &Path, place: &Path) -> PathBuf {
        PathBuf::from_iter(path.components().map(|_| ".."))
            .join(OWN)
            .join("modules")
            .join(place)
    }

    /// `None` for an environment that is missing, or that something else has made.
    pub fn current(&self, environment: &str) -> Option<u64> {
        let target = self.folder.join(environment).read_link().ok()?;
        let (owner, number) = parse_release(target.to_str()?)?;
        (owner == environment).then_some(number)
    }

    /// The numbers of each environment's releases.
    fn releases(&self) -> Result<BTreeMap<String, Vec<u64>>> {
        let mut releases = BTreeMap::<_, Vec<_>>::new();
        for name in names_in(&self.folder)? {
            if let Some((environment, number)) = parse_release(&name) {
                releases.entry(environment.into()).or_default().push(number);
            }
        }
        Ok(releases)
    }

    pub fn next_numbers(&self, environment: &str) -> Result<Numbers> {
        let numbers = self.releases()?.remove(environment).into_iter().flatten();
        let next = numbers.max().unwrap_or(0).saturating_add(1);
        let current = self.current(environment);
        if current.is_none() && self.folder.join(environment).symlink_metadata().is_ok() {
            // What something else has made there becomes a release too.
            return Ok(Numbers {
                new: next.saturating_add(1),
                previous: Some(next),
            });
        }
        Ok(Numbers {
            new: next,
            previous: current,
        })
    }

    /// Makes a release the live one. `previous` is where an environment goes that is not ours yet.
    pub fn swap(&self, environment: &str, number: u64, previous: Option<u64>) -> Result<()> {
        let live = self.folder.join(environment);
        let target = PathBuf::from(release_name(environment, number));
        let spare = self.folder.join(OWN).join("link");
        remove_if_present(&spare)?;
        let relink = || create_link(&target, &spare).and_then(|()| std::fs::rename(&spare, &live));
        let swapped = match previous.filter(|_| self.current(environment).is_none()) {
            Some(previous) if live.is_symlink() => live
                .read_link()
                .and_then(|other| create_link(&other, &self.release(environment, previous)))
                .and_then(|()| relink()),
            Some(previous) => adopt(&live, &target, &self.release(environment, previous)),
            None => relink(),
        };
        swapped.map_err(|cause| Diagnostic::io("replace", &live, &cause))?;
        sync_folder(&self.folder)
    }

    pub fn roll_back(&self, environment: &str) -> Result<()> {
        let previous = self
            .history(environment)
            .nth(1)
            .filter(|number| self.release(environment, *number).exists());
        let previous = previous
            .ok_or_else(|| error!("the environment {environment} has no earlier release"))?;
        self.swap(environment, previous, None)
    }

    /// The live release, the one before it, and so on.
    fn history(&self, environment: &str) -> impl Iterator<Item = u64> {
        let previous = move |number: &u64| {
            Record::read(&self.release(environment, *number))?
                .bunraku?
                .previous
        };
        std::iter::successors(self.current(environment), previous).take(KEPT_RELEASES)
    }

    pub fn environments(&self) -> Result<Vec<String>> {
        let mut names = names_in(&self.folder)?;
        names.retain(|name| !name.starts_with('.'));
        Ok(names)
    }

    /// It leaves in one step. [`Self::tidy`] frees its room.
    pub fn remove(&self, environment: &str) -> Result<()> {
        let live = self.folder.join(environment);
        let number = self.next_numbers(environment)?.new;
        std::fs::rename(&live, self.release(environment, number))
            .map_err(|cause| Diagnostic::io("remove", &live, &cause))
    }

    /// Removes the releases that are old or never went live, and the modules that none uses. If it
    /// can't tell which those are, it removes nothing.
    pub fn tidy(&self) -> Result<()> {
        let mut kept = Vec::from_iter(
            self.environments()?
                .iter()
                .map(|name| self.folder.join(name)),
        );
        let mut stale = Vec::new();
        for (environment, numbers) in self.releases()? {
            let history = Vec::from_iter(self.history(&environment));
            for number in numbers {
                let release = self.release(&environment, number);
                if !history.contains(&number) {
                    stale.push(release);
                } else if Record::read(&release).is_some() {
                    kept.push(release);
                } else if history.first() == Some(&number) || release.join(RECORD).exists() {
                    let record = release.join(RECORD);
                    return Err(error!(
                        "no old release is removed, since {} can't be read",
                        record.display()
                    ));
                }
            }
        }
        let mut used = Set::default();
        for record in kept.iter().filter_map(|release| Record::read(release)) {
            let holders = record
                .shelved()
                .iter()
                .filter_map(|module| module.place.parent());
            used.extend(holders.map(Path::to_owned));
        }
        for release in &stale {
            remove_all(release)?;
        }
        for name in names_in(&self.shelf())?
            .iter()
            .filter(|name| !used.contains(Path::new(name)))
        {
            let holder = self.shelf().join(name);
            // Half a module must not pass for a whole one.
            let _ = std::fs::remove_file(holder.join(Shelf::MARK));
            remove_all(&holder)?;
        }
        Ok(())
    }
}

/// Puts a link to `target` at `live`, and what was there at `aside`.
fn adopt(live: &Path, target: &Path, aside: &Path) -> io::Result<()> {
    create_link(target, aside)?;
    if exchange(aside, live).is_ok() {
        return Ok(());
    }
    // Some file systems, such as NFS, can't do that in one step.
    std::fs::remove_file(aside)?;
    std::fs::rename(live, aside)?;
    create_link(target, live)
}
