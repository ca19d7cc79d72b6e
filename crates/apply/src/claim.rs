//! What a resource needs for itself while others are applied beside it.

use std::path::{Path, PathBuf};

use bunraku_base::Str;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It goes beside anything.
    Nothing,
    /// Packages and accounts are one claim, since the scripts of packages make accounts.
    PackagesAndAccounts,
    Crontab(Str),
    File(PathBuf),
    /// What it touches is not known, so it goes only beside those that claim nothing.
    Everything,
}

impl Claim {
    /// The same for each path that leads to the file, whether or not that exists yet.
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

    pub fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nothing, _) | (_, Self::Nothing) => false,
            (Self::Everything, _) | (_, Self::Everything) => true,
            _ => self == other,
        }
    }
}
