//! A folder that is reached through a link, which a deploy may swap at any moment.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::Result;

/// Where a folder's links led at one moment. Paths keep the folder's name, and files are read from
/// there. The default leaves every path as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Release(Option<Arc<Link>>);

#[derive(Debug, PartialEq)]
struct Link {
    folder: PathBuf,
    target: PathBuf,
}

impl Release {
    pub fn of(folder: &Path) -> Self {
        let target = folder.canonicalize().ok().filter(|target| target != folder);
        let folder = folder.to_owned();
        Self(target.map(|target| Arc::new(Link { folder, target })))
    }

    pub fn is_behind_a_link(&self) -> bool {
        self.0.is_some()
    }

    /// The path to open for `path`.
    pub fn locate<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        match &self.0 {
            Some(link) => moved(path, &link.folder, &link.target),
            None => path.into(),
        }
    }

    /// Undoes [`Self::locate`].
    pub fn name(&self, located: PathBuf) -> PathBuf {
        match &self.0 {
            Some(link) => moved(&located, &link.target, &link.folder).into_owned(),
            None => located,
        }
    }

    /// As [`glob`](super::glob), within this release.
    pub fn glob(&self, pattern: &str) -> Result<Vec<PathBuf>> {
        if let Some(link) = &self.0
            && let Some(rest) = pattern.strip_prefix(&format!("{}/", link.folder.display()))
        {
            let start = escaped(&link.target.to_string_lossy());
            let found = super::glob(&format!("{start}/{rest}"))?;
            return Ok(found.into_iter().map(|path| self.name(path)).collect());
        }
        super::glob(pattern)
    }
}

/// The same place below `to`, if `path` is below `from`.
pub fn moved<'p>(path: &'p Path, from: &Path, to: &Path) -> Cow<'p, Path> {
    match path.strip_prefix(from) {
        Ok(inner) if inner.as_os_str().is_empty() => to.to_owned().into(),
        Ok(inner) => to.join(inner).into(),
        Err(_) => path.into(),
    }
}

fn escaped(text: &str) -> String {
    let mut pattern = String::new();
    for letter in text.chars() {
        if r"\*?[]{}".contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}
