//! A folder of environments, each a link to one of its releases.
//!
//! ```text
//! production -> .bunraku/releases/production/7
//! .bunraku/releases/production/7/modules/stdlib -> ../../../../modules/stdlib-DIGEST/stdlib
//! ```
//!
//! Only the swap of a link makes anything live, so a deploy may die at any moment. The next one
//! removes what it has left.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Set, error};
use bunraku_forge::Shelf;
use bunraku_system::{
    FolderLock, create_folders, create_link, exchange, remove_if_present, sync_folder,
};

use crate::record::Record;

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

/// The server's user must pass through, whatever the umask is.
pub(crate) fn make_open_folders(folder: &Path) -> Result<()> {
    let missing = Vec::from_iter(folder.ancestors().take_while(|above| !above.exists()));
    create_folders(folder, 0o755)?;
    for made in missing {
        std::fs::set_permissions(made, PermissionsExt::from_mode(0o755))
            .map_err(|cause| Diagnostic::io("create", made, &cause))?;
    }
    Ok(())
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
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
        make_open_folders(&folder.join(OWN).join("modules"))?;
        Ok(Self {
            folder: folder.into(),
            _lock: FolderLock::take(&folder.join(OWN))?,
        })
    }

    pub fn shelf(&self) -> PathBuf {
        self.folder.join(OWN).join("modules")
    }

    fn releases(environment: &str) -> PathBuf {
        Path::new(OWN).join("releases").join(environment)
    }

    pub fn release(&self, environment: &str, number: u64) -> PathBuf {
        self.folder
            .join(Self::releases(environment))
            .join(number.to_string())
    }

    /// What a link at `path` in a release must hold, to lead to `place` on the shelf.
    pub fn way_to_shelf(path: &Path, place: &Path) -> PathBuf {
        let ups = path.components().count() + 2;
        PathBuf::from_iter(std::iter::repeat_n("..", ups))
            .join("modules")
            .join(place)
    }

    /// `None` for an environment that is missing, or that something else has made.
    pub fn current(&self, environment: &str) -> Option<u64> {
        let target = self.folder.join(environment).read_link().ok()?;
        target
            .strip_prefix(Self::releases(environment))
            .ok()?
            .to_str()?
            .parse()
            .ok()
    }

    pub fn next_numbers(&self, environment: &str) -> Result<Numbers> {
        let releases = self.folder.join(Self::releases(environment));
        make_open_folders(&releases)?;
        let numbers = names_in(&releases)
            .into_iter()
            .filter_map(|name| name.parse::<u64>().ok());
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
        let target = Self::releases(environment).join(number.to_string());
        let swapped = match previous.filter(|_| self.current(environment).is_none()) {
            Some(previous) => adopt(&live, &target, &self.release(environment, previous)),
            None => {
                let link = self.folder.join(OWN).join("link");
                remove_if_present(&link)?;
                create_link(&target, &link).and_then(|()| std::fs::rename(link, &live))
            }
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

    pub fn environments(&self) -> Vec<String> {
        let mut names = names_in(&self.folder);
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// It leaves in one step. [`Self::tidy`] frees its room.
    pub fn remove(&self, environment: &str) -> Result<()> {
        let live = self.folder.join(environment);
        let number = self.next_numbers(environment)?.new;
        std::fs::rename(&live, self.release(environment, number))
            .map_err(|cause| Diagnostic::io("remove", &live, &cause))
    }

    /// Removes the releases that are old or never went live, and the modules that none uses.
    pub fn tidy(&self) -> Result<()> {
        let mut used = Set::default();
        for environment in names_in(&self.folder.join(Self::releases(""))) {
            let releases = self.folder.join(Self::releases(&environment));
            let kept = Vec::from_iter(self.history(&environment).map(|number| number.to_string()));
            for name in names_in(&releases) {
                let release = releases.join(&name);
                if !kept.contains(&name) {
                    remove_all(&release)?;
                } else if let Some(record) = Record::read(&release) {
                    let places = record.shelved().iter().map(|module| &module.place);
                    used.extend(
                        places
                            .filter_map(|place| place.parent())
                            .map(Path::to_owned),
                    );
                } else if self.current(&environment) == name.parse().ok() {
                    // Without its record, nothing tells which modules a live release needs.
                    return Ok(());
                }
            }
            if kept.is_empty() {
                remove_all(&releases)?;
            }
        }
        for name in names_in(&self.shelf())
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
    if live.is_symlink() {
        // Its own target may be relative, and would lead nowhere from the new place.
        create_link(&live.canonicalize().unwrap_or_else(|_| live.into()), aside)?;
        let link = aside.with_extension("new");
        return create_link(target, &link).and_then(|()| std::fs::rename(link, live));
    }
    create_link(target, aside)?;
    if exchange(aside, live).is_ok() {
        return Ok(());
    }
    // Some file systems, such as NFS, can't do that in one step.
    std::fs::remove_file(aside)?;
    std::fs::rename(live, aside)?;
    create_link(target, live)
}
