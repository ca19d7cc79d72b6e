//! The files of the `ssldir`, in Puppet's layout.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Source, error};
use bunraku_pki::{Certificate, Identity, PrivateKey, Request, Revocation, RevocationList, Trust};
use bunraku_settings::kind::File;
use bunraku_settings::{Key, Settings, keys};
use bunraku_system::{Access, create_folders, edit_file, remove_if_present, sync_folder};

/// Each file goes by its setting. A reader gives `None` if its file does not exist.
#[derive(Clone, Copy)]
pub struct SslDir<'a>(pub &'a Settings);

impl SslDir<'_> {
    fn read<T>(&self, file: Key<File>, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let path = self.0.get(file);
        // A key that merely cannot be read must not pass for missing, or it would be replaced.
        if !path
            .try_exists()
            .map_err(|cause| Diagnostic::io("read", &path, &cause))?
        {
            return Ok(None);
        }
        Source::read_with(&path, parse).map(Some)
    }

    /// Writes a file that all may read.
    pub(crate) fn write(&self, file: Key<File>, pem: &str) -> Result<()> {
        write(&self.0.get(file), pem, 0o755, 0o644)
    }

    pub(crate) fn write_key(&self, pem: &str) -> Result<()> {
        write(&self.0.get(keys::HOSTPRIVKEY), pem, 0o750, 0o600)
    }

    pub fn authorities(&self) -> Result<Option<Vec<Certificate>>> {
        self.read(keys::LOCALCACERT, Certificate::all_from_pem)
    }

    pub(crate) fn lists(&self) -> Result<Option<Vec<RevocationList>>> {
        self.read(keys::HOSTCRL, RevocationList::all_from_pem)
    }

    pub(crate) fn key(&self) -> Result<Option<PrivateKey>> {
        self.read(keys::HOSTPRIVKEY, PrivateKey::from_pem)
    }

    pub fn certificate(&self) -> Result<Option<Certificate>> {
        self.read(keys::HOSTCERT, Certificate::from_pem)
    }

    pub fn request(&self) -> Result<Option<Request>> {
        self.read(keys::HOSTCSR, Request::from_pem)
    }

    pub fn revocation(&self) -> Revocation {
        match self.0.get(keys::CERTIFICATE_REVOCATION).as_str() {
            "false" => Revocation::Off,
            "leaf" => Revocation::Leaf,
            _ => Revocation::Chain,
        }
    }

    /// The error for a file that an enrolled node would have.
    pub fn missing(&self, file: Key<File>) -> Diagnostic {
        error!("there is no {}", self.0.get(file).display())
            .hint("'ssl bootstrap' enrols this node")
    }

    /// What an enrolled node has, checked. Nothing is fetched.
    pub fn credentials(&self) -> Result<(Trust, Identity)> {
        let authorities = self
            .authorities()?
            .ok_or_else(|| self.missing(keys::LOCALCACERT))?;
        let revocation = self.revocation();
        let lists = match revocation {
            Revocation::Off => Vec::new(),
            _ => self.lists()?.ok_or_else(|| self.missing(keys::HOSTCRL))?,
        };
        let key = self.key()?.ok_or_else(|| self.missing(keys::HOSTPRIVKEY))?;
        let certificate = self
            .certificate()?
            .ok_or_else(|| self.missing(keys::HOSTCERT))?;
        let identity = Identity { key, certificate };
        let trust = Trust {
            authorities,
            lists,
            revocation,
        };
        trust.verify(&identity)?;
        Ok((trust, identity))
    }

    /// Removes this node's own files, and with `with_authority` the CA's too. Gives those that
    /// there were.
    pub fn clean(&self, with_authority: bool) -> Result<Vec<PathBuf>> {
        let mut files = vec![
            keys::HOSTPRIVKEY,
            keys::HOSTPUBKEY,
            keys::PASSFILE,
            keys::HOSTCSR,
            keys::HOSTCERT,
        ];
        if with_authority {
            files.extend([keys::LOCALCACERT, keys::HOSTCRL]);
        }
        let mut removed = Vec::new();
        for file in files {
            let path = self.0.get(file);
            if remove_if_present(&path)? {
                removed.push(path);
            }
        }
        Ok(removed)
    }
}

/// Only the file's own folder gets `folder_mode`. Those above it hold public files too.
fn write(path: &Path, pem: &str, folder_mode: u32, mode: u32) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_folders(folder.parent().unwrap_or(folder), 0o777)?;
    create_folders(folder, folder_mode)?;
    // A certificate may be issued for a key at once, so the key must outlast a power cut.
    edit_file(path, pem.as_bytes(), Access::mode(mode))?;
    for holder in folder.ancestors().take(2) {
        sync_folder(holder)?;
    }
    Ok(())
}
