//! With `--jobs`, resources are applied side by side. Each claims what it touches, and two whose
//! claims clash never run at the same time.

use std::path::{Path, PathBuf};

use bunraku_base::Str;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It touches nothing, so it can run beside any resource.
    Nothing,
    /// Packages and accounts are one claim, since the scripts of packages make accounts.
    PackagesAndAccounts,
    Crontab(Str),
    File(PathBuf),
    /// What it touches is not known, so it runs only beside resources that claim nothing.
    Everything,
}

impl Claim {
    /// Symbolic links are followed, so that two paths to one file give one claim, even if the
    /// file does not exist yet.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let real = path
            .canonicalize()
            .ok()
            .or_else(in_folder)
            .unwrap_or_else(|| path.into());
        let holds_accounts =
            ["/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"].map(Path::new);
        if holds_accounts.contains(&real.as_path()) {
            Self::PackagesAndAccounts
        } else {
            Self::File(real)
        }
    }

    /// Whether the two must not run at the same time.
    pub fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nothing, _) | (_, Self::Nothing) => false,
            (Self::Everything, _) | (_, Self::Everything) => true,
            _ => self == other,
        }
    }
}
