//! What a release says of itself: `.r10k-deploy.json`, with more fields than r10k's.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result};
use serde::{Deserialize, Serialize};

pub(crate) const RECORD: &str = ".r10k-deploy.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub name: String,
    /// The commit.
    pub signature: String,
    pub started_at: String,
    pub finished_at: String,
    pub deploy_success: bool,
    pub module_deploys: Vec<Module>,
    /// r10k's own has none.
    pub(crate) bunraku: Option<Own>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Module {
    pub name: String,
    pub version: Option<String>,
    pub sha: Option<String>,
    pub source: String,
    /// In the environment, and on the shelf.
    pub path: PathBuf,
    pub(crate) place: PathBuf,
    pub(crate) is_from_git: bool,
    pub(crate) excludes_spec: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Own {
    /// The number of the release that this one followed.
    pub previous: Option<u64>,
    /// Those of the commit.
    pub files: Vec<String>,
    /// Those of the modules that are copies, and not links. Any other file is someone's own.
    #[serde(default)]
    pub copied: Vec<String>,
}

/// As Ruby writes a time.
pub(crate) fn now() -> String {
    jiff::ZonedDateTime::now().strftime("%F %T %z").to_string()
}

impl Record {
    /// `None` if there is none that can be read.
    pub fn read(release: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(release.join(RECORD)).ok()?).ok()
    }

    pub(crate) fn write(&self, release: &Path) -> Result<()> {
        let path = release.join(RECORD);
        // The commit may have brought something of this name, even a link.
        bunraku_system::remove_if_present(&path)?;
        let text = serde_json::to_string_pretty(self).map_err(std::io::Error::other);
        text.and_then(|text| std::fs::write(&path, text + "\n"))
            .map_err(|cause| Diagnostic::io("write", &path, &cause))
    }

    /// Those that lie on the shelf.
    pub(crate) fn shelved(&self) -> &[Module] {
        if self.bunraku.is_some() {
            &self.module_deploys
        } else {
            &[]
        }
    }

    /// Whether no file of the commit has been edited or removed by hand.
    pub(crate) fn is_intact(&self, release: &Path) -> bool {
        let modified = |name: &Path| release.join(name).symlink_metadata().ok()?.modified().ok();
        let completed = modified(RECORD.as_ref());
        let Some(own) = &self.bunraku else {
            return false;
        };
        let links = self.module_deploys.iter().map(|module| &*module.path);
        let mut paths = own
            .files
            .iter()
            .chain(&own.copied)
            .map(Path::new)
            .chain(links);
        paths.all(|path| modified(path).is_some_and(|time| Some(time) <= completed))
    }
}
