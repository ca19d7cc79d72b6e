//! The CA's files. A change needs a [`Turn`], and is on the disk when its call returns.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use bunraku_agent::Settings;
use bunraku_base::{Diagnostic, Result, Source, error, names};
use bunraku_pki::{Certificate, Request};
use bunraku_system::{Access, edit_file};

use super::time_text;

pub(super) const PUBLIC: u32 = 0o644;
pub(super) const PRIVATE: u32 = 0o640;

#[derive(Clone, Copy)]
pub(super) struct Files<'a>(pub &'a dyn Settings);

/// The lock on the `cadir`, which ends with its holder.
pub(super) struct Turn<'a> {
    files: Files<'a>,
    _lock: File,
}

impl<'a> Files<'a> {
    /// None for a name that could not be in the folder.
    fn path(self, folder: &str, name: &str) -> Option<PathBuf> {
        names::is_fit_for_a_file(name).then(|| self.0.path(folder).join(format!("{name}.pem")))
    }

    fn existing(self, folder: &str, name: &str) -> Result<Option<PathBuf>> {
        let Some(path) = self.path(folder, name) else {
            return Ok(None);
        };
        Ok(path
            .try_exists()
            .map_err(|cause| Diagnostic::io("read", &path, &cause))?
            .then_some(path))
    }

    pub fn certificate(self, name: &str) -> Result<Option<Certificate>> {
        self.existing("signeddir", name)?
            .map(|path| Source::read_with(&path, Certificate::from_pem))
            .transpose()
    }

    /// A request that is no newer than its certificate is left from a signing that was cut short.
    pub fn request(self, name: &str) -> Result<Option<Request>> {
        let written = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let signed = self
            .existing("signeddir", name)?
            .and_then(|path| written(&path));
        let waiting = self
            .existing("csrdir", name)?
            .filter(|path| written(path) > signed);
        waiting
            .map(|path| Source::read_with(&path, Request::from_pem))
            .transpose()
    }

    pub fn names(self, folder: &str) -> Result<Vec<String>> {
        let folder = self.0.path(folder);
        let entries = match folder.read_dir() {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|cause| Diagnostic::io("list", &folder, &cause))?,
        };
        Ok(entries
            .flatten()
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".pem")?.into()))
            .collect())
    }

    /// The serial numbers of all that was issued to a name, with the end of each as text.
    pub fn issued_to(self, name: &str) -> Result<Vec<(u128, String)>> {
        let path = self.0.path("cert_inventory");
        let inventory = path.exists().then(|| Source::read(&path)).transpose()?;
        let entry = |line: &str| {
            let [serial, _, end, subject] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let serial = u128::from_str_radix(serial.trim_start_matches("0x"), 16).ok()?;
            subject
                .split('/')
                .any(|part| part.strip_prefix("CN=") == Some(name))
                .then(|| (serial, end.into()))
        };
        Ok(inventory
            .iter()
            .flat_map(|source| source.text().lines())
            .filter_map(entry)
            .collect())
    }

    pub fn take_turn(self) -> Result<Turn<'a>> {
        let folder = self.0.path("cadir");
        make_folder(&folder, 0o755)?;
        let lock = File::open(&folder).and_then(|lock| lock.lock().map(|()| lock));
        Ok(Turn {
            files: self,
            _lock: lock.map_err(|cause| Diagnostic::io("lock", &folder, &cause))?,
        })
    }
}

/// What root makes belongs to the owner of its folder, so that a server of that user can go on with it.
fn inherited(folder: &Path, mode: u32) -> Access {
    let held = folder
        .metadata()
        .ok()
        .filter(|_| rustix::process::geteuid().is_root());
    Access {
        owner: held.as_ref().map(MetadataExt::uid),
        group: held.as_ref().map(MetadataExt::gid),
        ..Access::mode(mode)
    }
}

fn make_folder(folder: &Path, mode: u32) -> Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.exists()) else {
        return Ok(());
    };
    make_folder(parent, 0o755)?;
    let Access { owner, group, .. } = inherited(parent, mode);
    let made = DirBuilder::new()
        .recursive(true)
        .mode(mode)
        .create(folder)
        .and_then(|()| std::os::unix::fs::lchown(folder, owner, group));
    made.map_err(|cause| Diagnostic::io("create", folder, &cause))
}

fn sync(folder: &Path) -> Result<()> {
    File::open(folder)
        .and_then(|folder| folder.sync_all())
        .map_err(|cause| Diagnostic::io("write to", folder, &cause))
}

impl Turn<'_> {
    pub fn write(&self, path: &Path, text: &str, mode: u32) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        make_folder(folder, if mode == PRIVATE { 0o750 } else { 0o755 })?;
        edit_file(path, text.as_bytes(), inherited(folder, mode))?;
        sync(folder)
    }

    pub fn write_setting(&self, setting: &str, text: &str, mode: u32) -> Result<()> {
        self.write(&self.files.0.path(setting), text, mode)
    }

    pub fn make_folder(&self, setting: &str) -> Result<()> {
        make_folder(&self.files.0.path(setting), 0o755)
    }

    fn save(&self, folder: &str, name: &str, pem: &str) -> Result<()> {
        let path = self
            .files
            .path(folder, name)
            .ok_or_else(|| error!("'{}' cannot name a file", name.escape_debug()))?;
        self.write(&path, pem, PUBLIC)
    }

    pub fn save_request(&self, name: &str, request: &Request) -> Result<()> {
        self.save("csrdir", name, &request.to_pem())
    }

    pub fn save_certificate(&self, certificate: &Certificate) -> Result<()> {
        self.save("signeddir", &certificate.name, &certificate.to_pem())
    }

    /// Says whether it was there.
    pub fn remove(&self, folder: &str, name: &str) -> Result<bool> {
        let Some(path) = self.files.existing(folder, name)? else {
            return Ok(false);
        };
        std::fs::remove_file(&path).map_err(|cause| Diagnostic::io("remove", &path, &cause))?;
        sync(&self.files.0.path(folder)).map(|()| true)
    }

    pub fn take_serial(&self) -> Result<u128> {
        let serial = Source::read_with(&self.files.0.path("serial"), |text| {
            let hint = "write a number there, in hexadecimal, above every one in inventory.txt";
            let number = u128::from_str_radix(text.trim(), 16)
                .ok()
                .filter(|number| *number < u128::MAX);
            number.ok_or_else(|| error!("this is not a serial number").hint(hint))
        })?;
        self.write_setting("serial", &format!("{:04X}", serial + 1), PUBLIC)
            .map(|()| serial)
    }

    pub fn add_to_inventory(&self, serial: u128, certificate: &Certificate) -> Result<()> {
        let path = self.files.0.path("cert_inventory");
        if !path.exists() {
            self.write(&path, "", PUBLIC)?;
        }
        let Certificate {
            not_before,
            not_after,
            name,
            ..
        } = certificate;
        let line = format!(
            "0x{serial:04X} {} {} /CN={name}\n",
            time_text(*not_before),
            time_text(*not_after)
        );
        let append = || -> std::io::Result<()> {
            let mut file = File::options().read(true).append(true).open(&path)?;
            let mut last = [b'\n'];
            // The last line may lack its end, after an edit or a full disk.
            file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
            file.write_all(
                [if last == [b'\n'] { "" } else { "\n" }, &line]
                    .concat()
                    .as_bytes(),
            )?;
            file.sync_data()
        };
        append().map_err(|cause| Diagnostic::io("add to", &path, &cause))
    }
}
