//! Takes a backup.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Level, Log, Result, Set, bail, error};
use bunraku_settings::{Settings, keys};
use bunraku_store::dump;
use bunraku_system::{FolderLock, Kind, Place, Replacement, Status, sync_folder};

use crate::archive::{self, STORE, Writer};
use crate::check_no_restore_is_unfinished;
use crate::parts::{self, Subject};

/// How the files begin that a [`Replacement`] has not finished.
const UNFINISHED: &str = ".bunraku-";

/// Writes the backup to `path`, for its owner alone. An earlier one there stays until the new one
/// is whole and on the disk.
pub fn save(settings: &Settings, path: &Path, log: &dyn Log) -> Result<()> {
    check_no_restore_is_unfinished(settings)?;
    if !settings.get(keys::CACERT).exists() && !settings.get(keys::HOSTCERT).exists() {
        let error = error!(
            "there is no CA in {}, and no certificate of a server",
            settings.get(keys::CADIR).display()
        );
        return Err(
            error.hint("run this as the server's user or root, with the server's --confdir")
        );
    }
    let place = Place::open(path)?.follow()?;
    let place = place.ok_or_else(|| error!("{} is a link to nowhere", path.display()))?;
    if let Some(old) = place.status()?
        && (old.kind != Kind::File || (old.size > 0 && !archive::is_backup(place.reader()?)))
    {
        bail!(
            "{} exists and is no backup, so it is not replaced",
            path.display()
        );
    }
    let mut replacement = Replacement::beside(&place)?;
    let mut writer = Writer::new(replacement.file(), path)?;
    save_files(settings, path, &mut writer)?;
    if bunraku_store::is_puppetdb(settings) {
        log.warn(error!("PuppetDB's data is not in the backup").hint("'pg_dump' saves it"));
    } else if !bunraku_store::is_unmade(settings) {
        save_store(settings, &mut writer)?;
    }
    writer.finish()?;
    replacement.install(&place)?;
    sync_folder(place.path().parent().unwrap_or(path))?;
    log.say(Level::Notice, format_args!("Wrote {}", path.display()));
    Ok(())
}

/// With all links followed. `None` if nothing is there.
fn real_path(path: &Path) -> Result<Option<PathBuf>> {
    match path.canonicalize() {
        Ok(real) => Ok(Some(real)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Diagnostic::io("read", path, &cause)),
    }
}

fn save_files(settings: &Settings, target: &Path, writer: &mut Writer<'_>) -> Result<()> {
    let mut parts = parts::all(settings);
    parts.retain(|part| !part.is_implied);
    let mut elsewhere = parts::left_out(settings);
    elsewhere.push(target.into());
    elsewhere.extend(parts.iter().map(|part| part.path.clone()));
    let mut walk = Walk {
        writer,
        passed_over: elsewhere
            .iter()
            .flat_map(|path| path.canonicalize())
            .collect(),
    };
    let cadir = settings.get(keys::CADIR);
    for subject in [Subject::Settings, Subject::Keys, Subject::Bucket] {
        let _lock = match subject {
            Subject::Keys if cadir.exists() => Some(FolderLock::take(&cadir)?),
            _ => None,
        };
        for part in parts.iter().filter(|part| part.subject == subject) {
            if let Some(real) = real_path(&part.path)? {
                walk.add(&real, part.name.as_ref())?;
            }
        }
    }
    Ok(())
}

/// Follows links, since a key behind one must not be lost with its machine.
struct Walk<'a, 'w> {
    writer: &'a mut Writer<'w>,
    /// Other parts, what is left out, and the folders that the walk is inside.
    passed_over: Set<PathBuf>,
}

impl Walk<'_, '_> {
    fn add(&mut self, path: &Path, name: &Path) -> Result<()> {
        let Some(status) = Status::of(path)? else {
            return Ok(());
        };
        match status.kind {
            Kind::Directory => self.add_folder(path, name, &status),
            Kind::File => self.add_file(path, name, status),
            _ => Ok(()),
        }
    }

    fn add_folder(&mut self, path: &Path, name: &Path, status: &Status) -> Result<()> {
        self.writer.add(name, status, io::empty())?;
        let is_newly_entered = self.passed_over.insert(path.into());
        for child in Place::open(path)?.names()? {
            if !child.to_string_lossy().starts_with(UNFINISHED)
                && let Some(real) = real_path(&path.join(&child))?
                && !self.passed_over.contains(&real)
            {
                self.add(&real, &name.join(child))?;
            }
        }
        if is_newly_entered {
            self.passed_over.remove(path);
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, name: &Path, mut status: Status) -> Result<()> {
        let failed = |cause| Diagnostic::io("read", path, &cause);
        let file = File::open(path).map_err(failed)?;
        // The server may have replaced it since.
        status.size = file.metadata().map_err(failed)?.len();
        let mut content = file.take(status.size);
        self.writer.add(name, &status, &mut content)?;
        if content.limit() > 0 {
            return Err(error!("{} changed while it was read", path.display()).hint("try again"));
        }
        Ok(())
    }
}

fn save_store(settings: &Settings, writer: &mut Writer<'_>) -> Result<()> {
    // Whoever owns these may use the store.
    let mut owned = None;
    for key in [keys::STORE_FILE, keys::SSLDIR, keys::CADIR] {
        owned = owned.or(Status::of(settings.get(key))?);
    }
    let model = owned.ok_or_else(|| error!("the server has no ssldir"))?;
    let mut count = 0;
    dump::write(settings, &mut |chunk| {
        count += 1;
        let status = Status {
            kind: Kind::File,
            mode: 0o600,
            size: chunk.len() as u64,
            ..model
        };
        writer.add(format!("{STORE}/{count}").as_ref(), &status, chunk)
    })
}
