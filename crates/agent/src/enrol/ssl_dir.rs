//! The files of the `ssldir`, in Puppet's layout.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Source, error};
use bunraku_pki::{Certificate, Identity, PrivateKey, Request, Revocation, RevocationList, Trust};
use bunraku_system::write_private;

use crate::Settings;

/// Each file goes by the name of its setting.
#[derive(Clone, Copy)]
pub struct SslDir<'a>(pub &'a dyn Settings);

impl SslDir<'_> {
    fn read<T>(&self, setting: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let path = self.0.path(setting);
        // A key that merely cannot be read must not be replaced.
        if !path
            .try_exists()
            .map_err(|cause| Diagnostic::io("read", &path, &cause))?
        {
            return Ok(None);
        }
        Source::read_with(&path, parse).map(Some)
    }

    pub(super) fn write(&self, setting: &str, text: &str) -> Result<()> {
        let path = self.0.path(setting);
        let is_secret = setting == "hostprivkey";
        let folder = path.parent().unwrap_or(&path);
        let made = std::fs::create_dir_all(folder.parent().unwrap_or(folder)).and_then(|()| {
            std::fs::DirBuilder::new()
                .recursive(true)
                .mode(if is_secret { 0o750 } else { 0o755 })
                .create(folder)
        });
        made.map_err(|cause| Diagnostic::io("make", folder, &cause))?;
        write_private(
            &path,
            text.as_bytes(),
            if is_secret { 0o600 } else { 0o644 },
        )
    }

    pub fn authorities(&self) -> Result<Option<Vec<Certificate>>> {
        self.read("localcacert", Certificate::all_from_pem)
    }

    pub(super) fn lists(&self) -> Result<Option<Vec<RevocationList>>> {
        self.read("hostcrl", RevocationList::all_from_pem)
    }

    pub(super) fn key(&self) -> Result<Option<PrivateKey>> {
        self.read("hostprivkey", PrivateKey::from_pem)
    }

    pub fn certificate(&self) -> Result<Option<Certificate>> {
        self.read("hostcert", Certificate::from_pem)
    }

    pub fn request(&self) -> Result<Option<Request>> {
        self.read("hostcsr", Request::from_pem)
    }

    pub(super) fn revocation(&self) -> Revocation {
        match self.0.text("certificate_revocation").as_str() {
            "false" => Revocation::Off,
            "leaf" => Revocation::Leaf,
            _ => Revocation::Chain,
        }
    }

    pub fn missing(&self, setting: &str) -> Diagnostic {
        error!("there is no {}", self.0.path(setting).display())
            .hint("'ssl bootstrap' enrols this node")
    }

    /// What an enrolled node has, checked. Nothing is fetched.
    pub fn credentials(&self) -> Result<(Trust, Identity)> {
        let authorities = self
            .authorities()?
            .ok_or_else(|| self.missing("localcacert"))?;
        let revocation = self.revocation();
        let lists = if revocation == Revocation::Off {
            Vec::new()
        } else {
            self.lists()?.ok_or_else(|| self.missing("hostcrl"))?
        };
        let key = self.key()?.ok_or_else(|| self.missing("hostprivkey"))?;
        let identity = Identity {
            key,
            certificate: self
                .certificate()?
                .ok_or_else(|| self.missing("hostcert"))?,
        };
        let trust = Trust {
            authorities,
            lists,
            revocation,
        };
        trust.verify(&identity).map(|()| (trust, identity))
    }

    /// Removes this node's own files, with `with_authority` also the CA's, and tells which there were.
    pub fn clean(&self, with_authority: bool) -> Result<Vec<PathBuf>> {
        let own = [
            "hostprivkey",
            "hostpubkey",
            "passfile",
            "hostcsr",
            "hostcert",
        ];
        let settings = own.into_iter().chain(
            ["localcacert", "hostcrl"]
                .into_iter()
                .filter(|_| with_authority),
        );
        let removed = settings
            .map(|setting| self.0.path(setting))
            .map(|path| Ok(remove(&path)?.then_some(path)));
        removed.filter_map(Result::transpose).collect()
    }
}

/// Whether it was there.
pub(crate) fn remove(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(Diagnostic::io("remove", path, &cause)),
    }
}
