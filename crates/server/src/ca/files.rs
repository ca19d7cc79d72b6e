//! The CA's files. Anyone may read them through [`Files`]. A change needs a [`Writer`], and is on
//! the disk when its call returns.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Source, error, names};
use bunraku_pki::{Certificate, Request};
use bunraku_settings::{Key, Settings, keys, kind};
use bunraku_system::{Access, FolderLock, Place, accounts, create_folders, edit_file, sync_folder};

use super::time_text;

const PUBLIC_FOLDER: u32 = 0o755;
const PUBLIC_FILE: u32 = 0o644;
const PRIVATE_FOLDER: u32 = 0o750;
const PRIVATE_FILE: u32 = 0o640;

/// A setting that names a file or a folder.
type PathKey = Key<kind::File>;

#[derive(Clone, Copy)]
pub(super) struct Files<'a>(pub &'a Settings);

/// Holds the lock on the `cadir`, so that the server and `bunraku ca` never write at once.
pub(super) struct Writer<'a> {
    files: Files<'a>,
    _lock: FolderLock,
}

/// A line of the inventory.
pub(super) struct Issued {
    pub name: String,
    pub serial: u128,
    /// As [`time_text`] writes it, which compares as time does.
    pub end: String,
}

impl<'a> Files<'a> {
    /// `None` for a name that could not be in the folder.
    fn path(self, folder: PathKey, name: &str) -> Option<PathBuf> {
        if !names::is_fit_for_a_file(name) {
            return None;
        }
        Some(self.0.get(folder).join(format!("{name}.pem")))
    }

    fn existing(self, folder: PathKey, name: &str) -> Result<Option<PathBuf>> {
        let Some(path) = self.path(folder, name) else {
            return Ok(None);
        };
        match path.try_exists() {
            Ok(true) => Ok(Some(path)),
            Ok(false) => Ok(None),
            Err(cause) => Err(Diagnostic::io("read", &path, &cause)),
        }
    }

    pub fn certificate(self, name: &str) -> Result<Option<Certificate>> {
        let Some(path) = self.existing(keys::SIGNEDDIR, name)? else {
            return Ok(None);
        };
        Source::read_with(&path, Certificate::from_pem).map(Some)
    }

    /// The request that waits under this name.
    pub fn request(self, name: &str) -> Result<Option<Request>> {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let signed = self
            .existing(keys::SIGNEDDIR, name)?
            .and_then(|path| modified(&path));
        match self.existing(keys::CSRDIR, name)? {
            // One that is no newer than its certificate is left from a signing that was cut short.
            Some(path) if modified(&path) > signed => {
                Source::read_with(&path, Request::from_pem).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Of the certificates or requests in a folder.
    pub fn names(self, folder: PathKey) -> Result<Vec<String>> {
        let folder = self.0.get(folder);
        let entries = match folder.read_dir() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|cause| Diagnostic::io("list", &folder, &cause))?,
        };
        let name = |entry: std::fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_suffix(".pem")?.into())
        };
        Ok(entries.flatten().filter_map(name).collect())
    }

    /// All that the inventory lists.
    pub fn inventory(self) -> Result<Vec<Issued>> {
        let path = self.0.get(keys::CERT_INVENTORY);
        if !path.exists() {
            return Ok(Vec::new());
        }
        let entry = |line: &str| {
            let fields: Vec<_> = line.splitn(4, ' ').collect();
            let [serial, _start, end, subject] = fields[..] else {
                return None;
            };
            let name = subject
                .split('/')
                .find_map(|part| part.strip_prefix("CN="))?;
            let serial = u128::from_str_radix(serial.trim_start_matches("0x"), 16).ok()?;
            Some(Issued {
                name: name.into(),
                serial,
                end: end.into(),
            })
        };
        Ok(Source::read(&path)?
            .text()
            .lines()
            .filter_map(entry)
            .collect())
    }

    /// Waits for the lock.
    pub fn writer(self) -> Result<Writer<'a>> {
        let folder = self.0.get(keys::CADIR);
        make_folder(&folder, PUBLIC_FOLDER)?;
        Ok(Writer {
            files: self,
            _lock: FolderLock::take(&folder)?,
        })
    }
}

/// What root makes belongs to the owner of its folder, so that a server of that user can go on
/// with it.
fn access_in(folder: &Path, mode: u32) -> Access {
    let mut access = Access::mode(mode);
    if accounts::is_root()
        && let Ok(folder) = folder.metadata()
    {
        access.owner = Some(folder.uid());
        access.group = Some(folder.gid());
    }
    access
}

fn make_folder(folder: &Path, mode: u32) -> Result<()> {
    let Some(parent) = folder.parent() else {
        return Ok(());
    };
    if folder.exists() {
        return Ok(());
    }
    make_folder(parent, PUBLIC_FOLDER)?;
    create_folders(folder, mode)?;
    let access = access_in(parent, mode);
    Place::open(folder)?.set_owner(access.owner, access.group)?;
    sync_folder(parent)
}

fn write(path: &Path, text: &str, folder_mode: u32, mode: u32) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    make_folder(folder, folder_mode)?;
    edit_file(path, text.as_bytes(), access_in(folder, mode))?;
    sync_folder(folder)
}

impl Writer<'_> {
    fn path_of(&self, key: PathKey) -> PathBuf {
        self.files.0.get(key)
    }

    pub fn write_key(&self, path: &Path, pem: &str) -> Result<()> {
        write(path, pem, PRIVATE_FOLDER, PRIVATE_FILE)
    }

    pub fn write_public(&self, path: &Path, text: &str) -> Result<()> {
        write(path, text, PUBLIC_FOLDER, PUBLIC_FILE)
    }

    /// Writes the public file that a setting names.
    pub fn write(&self, file: PathKey, text: &str) -> Result<()> {
        self.write_public(&self.path_of(file), text)
    }

    pub fn make_folder(&self, folder: PathKey) -> Result<()> {
        make_folder(&self.path_of(folder), PUBLIC_FOLDER)
    }

    fn save(&self, folder: PathKey, name: &str, pem: &str) -> Result<()> {
        let path = self
            .files
            .path(folder, name)
            .ok_or_else(|| error!("'{}' cannot name a file", name.escape_debug()))?;
        self.write_public(&path, pem)
    }

    pub fn save_request(&self, name: &str, request: &Request) -> Result<()> {
        self.save(keys::CSRDIR, name, &request.to_pem())
    }

    pub fn save_certificate(&self, certificate: &Certificate) -> Result<()> {
        self.save(keys::SIGNEDDIR, &certificate.name, &certificate.to_pem())
    }

    /// Answers whether it was there.
    pub fn remove(&self, folder: PathKey, name: &str) -> Result<bool> {
        let Some(path) = self.files.existing(folder, name)? else {
            return Ok(false);
        };
        std::fs::remove_file(&path).map_err(|cause| Diagnostic::io("remove", &path, &cause))?;
        sync_folder(&self.path_of(folder))?;
        Ok(true)
    }

    /// A serial number that will never be given again.
    pub fn take_serial(&self) -> Result<u128> {
        let serial =
            Source::read_with(
                &self.path_of(keys::SERIAL),
                |text| match u128::from_str_radix(text.trim(), 16) {
                    Ok(number) if number < u128::MAX => Ok(number),
                    _ => Err(error!("this is not a serial number").hint(
                        "write a number there, in hexadecimal, above every one in inventory.txt",
                    )),
                },
            )?;
        self.write(keys::SERIAL, &format!("{:04X}", serial + 1))?;
        Ok(serial)
    }

    pub fn add_to_inventory(&self, serial: u128, certificate: &Certificate) -> Result<()> {
        let path = self.path_of(keys::CERT_INVENTORY);
        if !path.exists() {
            self.write_public(&path, "")?;
        }
        let start = time_text(certificate.not_before);
        let end = time_text(certificate.not_after);
        let line = format!("0x{serial:04X} {start} {end} /CN={}\n", certificate.name);
        append_line(&path, line).map_err(|cause| Diagnostic::io("add to", &path, &cause))
    }
}

fn append_line(path: &Path, mut line: String) -> io::Result<()> {
    let mut file = File::options().read(true).append(true).open(path)?;
    // The last line may lack its end, after an edit or a full disk.
    let mut last = [b'\n'];
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    if last != [b'\n'] {
        line.insert(0, '\n');
    }
    file.write_all(line.as_bytes())?;
    file.sync_data()
}
