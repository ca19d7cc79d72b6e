//! Brings a backup back.

use std::fs::File;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, bail, error};
use bunraku_settings::{Settings, keys};
use bunraku_store::dump;
use bunraku_system::{
    Access, FolderLock, Place, Status, accounts, checksum, create_folders, read_file,
};

use crate::archive::{self, Entry, STORE};
use crate::journal::{Journal, Stage};
use crate::made::Made;
use crate::parts::{self, Part, Subject};

/// The CA skips so many serial numbers, which it may have given out after the backup.
const SERIAL_GAP: u128 = 0x10_0000;

#[derive(Clone, Copy, PartialEq)]
pub enum StoreChoice {
    Restore,
    /// For a database that has outlived its server.
    Leave,
}

/// A backup that has been read to its end and found sound.
pub struct Restore<'a> {
    file: File,
    digest: String,
    has_store: bool,
    log: &'a dyn Log,
}

impl<'a> Restore<'a> {
    /// Writes nothing.
    pub fn check(path: &Path, settings: &Settings, log: &'a dyn Log) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Diagnostic::io("read", path, &cause))?;
        let parts = parts::all(settings);
        let mut has_store = false;
        archive::read(&file, &mut |mut entry| {
            if entry.part == STORE && !has_store {
                dump::check_start(&entry.bytes()?)?;
                has_store = true;
            }
            let is_known = [STORE, keys::AUTOSIGN.name()].contains(&entry.part.as_str())
                || parts.iter().any(|part| part.name == entry.part);
            if !is_known {
                bail!("it has the unknown part {:?}", entry.part);
            }
            Ok(true)
        })
        .map_err(|error| error.context(path.display()))?;
        let real = path
            .canonicalize()
            .map_err(|cause| Diagnostic::io("read", path, &cause))?;
        let digest = checksum::of_place("sha256", &Place::open(real)?)?.unwrap_or_default();
        Ok(Self {
            file,
            digest: digest.to_string(),
            has_store,
            log,
        })
    }

    /// After a failure, all is as it was. After a kill, the next call goes on.
    pub fn run(&self, settings: &Settings, store: StoreChoice) -> Result<()> {
        let config = settings.config_path();
        let confdir = config.parent().unwrap_or(&config);
        create_folders(confdir, 0o755)?;
        let _lock = FolderLock::take(confdir)?;
        let mut work = Work {
            backup: self,
            settings: settings.clone(),
            restores_store: self.has_store && store == StoreChoice::Restore,
            journal: Journal::open(settings, &self.digest)?,
            made: Made::default(),
        };
        work.check_is_vacant()?;
        let first_stage = work.journal.stage;
        if let Err(error) = work.write_all() {
            if work.made.undo() {
                work.journal.set(first_stage)?;
            }
            return Err(error);
        }
        work.journal.set(None)
    }
}

struct Work<'a> {
    backup: &'a Restore<'a>,
    /// They change as the files of settings arrive.
    settings: Settings,
    restores_store: bool,
    journal: Journal,
    made: Made,
}

fn occupied(what: &str) -> Diagnostic {
    error!("{what} already, and a restore writes over none")
}

impl Work<'_> {
    fn write_all(&mut self) -> Result<()> {
        self.journal.reach(Stage::Settings)?;
        self.write_settings()?;
        self.check_is_vacant()?;
        self.journal.reach(Stage::Files)?;
        self.write_other_files()?;
        self.made.sync()?;
        if self.restores_store {
            // It is last, since what a database has taken is not taken away again.
            self.write_store()?;
        }
        Ok(())
    }

    /// PostgreSQL is asked later, since that may take the certificates of the backup.
    fn check_is_vacant(&self) -> Result<()> {
        let settings = &self.settings;
        let has_authority = [keys::CACERT, keys::CAKEY]
            .iter()
            .any(|key| settings.get(*key).exists());
        if has_authority && !self.journal.has_reached(Stage::Files) {
            let error = occupied(&format!(
                "{} holds a CA",
                settings.get(keys::CADIR).display()
            ));
            return Err(error.hint("stop the server, and move its cadir, ssldir and store away"));
        }
        if self.restores_store && settings.get(keys::STORE_URL).is_none() {
            self.is_store_restored()?;
        }
        Ok(())
    }

    /// Fails if there is a store that is not the backup's.
    fn is_store_restored(&self) -> Result<bool> {
        let Some(store) = dump::existing_store(&self.settings)? else {
            return Ok(false);
        };
        if self.journal.has_reached(Stage::Store) {
            return Ok(true);
        }
        let error = occupied(&format!("there is a store in {store}"));
        Err(error.hint("move it away or name another, or keep it with --without-store"))
    }

    fn write_settings(&mut self) -> Result<()> {
        let backup = self.backup;
        archive::read(&backup.file, &mut |mut entry| {
            let parts = parts::all(&self.settings);
            let Some(part) = parts.iter().find(|part| part.name == entry.part) else {
                if entry.part == keys::AUTOSIGN.name() {
                    backup.log.warn(error!(
                        "autosign names no file here, so the backup's is left out"
                    ));
                }
                return Ok(entry.part != STORE);
            };
            if part.subject != Subject::Settings {
                return Ok(false);
            }
            self.write_entry(&mut entry, part)?;
            if part.name == keys::CONFIG.name() {
                self.settings.load()?;
            }
            Ok(true)
        })?;
        self.settings.load()?;
        self.settings = self.settings.of_server(backup.log)?;
        Ok(())
    }

    fn write_other_files(&mut self) -> Result<()> {
        let mut parts = parts::all(&self.settings);
        parts.retain(|part| part.subject != Subject::Settings);
        archive::read(&self.backup.file, &mut |mut entry| {
            if let Some(part) = parts.iter().find(|part| part.name == entry.part) {
                self.write_entry(&mut entry, part)?;
            }
            Ok(entry.part != STORE)
        })
    }

    fn write_entry(&mut self, entry: &mut Entry<'_>, part: &Part) -> Result<()> {
        let path: PathBuf = part.path.iter().chain(&entry.inner).collect();
        self.made.parents_of(&path)?;
        let access = access_for(entry, &path, part.subject)?;
        if entry.is_folder {
            return self.made.folder(&path, access);
        }
        let old = read_file(&path)?;
        let is_serial = path == self.settings.get(keys::SERIAL);
        if old.is_none() && !is_serial {
            return self.made.file(&path, entry.content, access, entry.modified);
        }
        let mut new = entry.bytes()?;
        if is_serial {
            new = later_serial(&new).unwrap_or(new);
        }
        match (old, part.subject) {
            (None, _) => self.made.file(&path, &mut &new[..], access, entry.modified),
            (Some(old), _) if old == new => Ok(()),
            // The same content has come from other paths here.
            (Some(_), Subject::Bucket) => Ok(()),
            (Some(_), Subject::Keys) => {
                let error = occupied(&format!("there is another {}", path.display()));
                Err(error.hint("move its folder away"))
            }
            (Some(old), Subject::Settings) if says_nothing(&old) => {
                self.made.rewrite(&path, old, &new, access)
            }
            (Some(_), Subject::Settings) => {
                let beside = path.with_added_extension("restored");
                let warning = error!("{} differs from the backup's, and stays", path.display());
                self.backup
                    .log
                    .warn(warning.hint(format!("compare it with {}", beside.display())));
                self.made
                    .file(&beside, &mut &new[..], access, entry.modified)
            }
        }
    }

    fn write_store(&mut self) -> Result<()> {
        if self.is_store_restored()? {
            return Ok(());
        }
        self.journal.reach(Stage::Store)?;
        let file = self.settings.get(keys::STORE_FILE);
        let mut access = None;
        archive::read(&self.backup.file, &mut |entry| {
            if entry.part == STORE {
                access = Some(access_for(&entry, &file, Subject::Keys)?);
            }
            Ok(access.is_none())
        })?;
        let access = access.unwrap_or(Access::mode(0o600));
        if self.settings.get(keys::STORE_URL).is_none() {
            let folder = file.parent().unwrap_or(&file);
            self.made.folder(
                folder,
                Access {
                    mode: 0o750,
                    ..access
                },
            )?;
            self.made.sync()?;
        }
        dump::load(&self.settings, access, &mut |take| {
            archive::read(&self.backup.file, &mut |mut entry| {
                if entry.part == STORE {
                    take(&entry.bytes()?)?;
                }
                Ok(true)
            })
        })
    }
}

/// Only root gives files away. Data that was root's, or an unknown user's, goes to the owner of its
/// folder, as whom the server runs here.
fn access_for(entry: &Entry<'_>, path: &Path, subject: Subject) -> Result<Access> {
    let mut access = Access::mode(entry.mode);
    if !accounts::is_root() {
        return Ok(access);
    }
    access.owner = entry.owner();
    access.group = entry.group();
    if subject != Subject::Settings
        && access.owner.is_none_or(|owner| owner == 0)
        && let Some(holder) = path.ancestors().skip(1).find(|above| above.exists())
        && let Some(holder) = Status::of(holder)?.filter(|holder| holder.owner != 0)
    {
        access.owner = Some(holder.owner);
        access.group = Some(holder.group);
    }
    Ok(access)
}

/// Whether a file has only comments and names of sections, as one that a package has brought.
fn says_nothing(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    let is_idle = |line: &str| {
        line.is_empty() || line.starts_with('#') || (line.starts_with('[') && line.ends_with(']'))
    };
    text.lines().map(str::trim).all(is_idle)
}

fn later_serial(content: &[u8]) -> Option<Vec<u8>> {
    let serial = u128::from_str_radix(std::str::from_utf8(content).ok()?.trim(), 16).ok()?;
    Some(format!("{:04X}", serial.checked_add(SERIAL_GAP)?).into_bytes())
}
