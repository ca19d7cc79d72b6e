//! What r10k's levels of purging remove from an environment.

use std::path::{Path, PathBuf};

use bunraku_base::{Set, Str};
use bunraku_forge::Puppetfile;
use bunraku_system::Patterns;

use crate::config::PurgeLevel;
use crate::{Deployment, Modules};

/// The files of a commit, and the folders that hold them.
pub(crate) struct Tracked {
    files: Set<PathBuf>,
    folders: Set<PathBuf>,
}

impl Tracked {
    pub fn new(files: &[String]) -> Self {
        let folders = files
            .iter()
            .flat_map(|file| Path::new(file).ancestors().skip(1));
        Self {
            files: files.iter().map(PathBuf::from).collect(),
            folders: Set::from_iter(folders)
                .into_iter()
                .map(PathBuf::from)
                .collect(),
        }
    }

    /// Whether the commit has something at `path`, or a file on the way there.
    pub fn occupies(&self, path: &Path) -> bool {
        self.folders.contains(path) || path.ancestors().any(|above| self.files.contains(above))
    }
}

pub(crate) struct Purging<'a> {
    pub deployment: &'a Deployment<'a>,
    /// Empty if there is none, or if this deploy has no need to read it.
    pub puppetfile: Puppetfile,
    /// Whether all modules follow the Puppetfile in this deploy.
    pub follows_puppetfile: bool,
    pub tracked: Tracked,
}

impl Purging<'_> {
    /// For a path that is neither in the commit nor in the Puppetfile.
    pub fn removes(&self, path: &Path) -> bool {
        if matches!(self.deployment.modules, Modules::Only(_)) {
            return false;
        }
        let config = self.deployment.config;
        let is_dropped =
            |above: &Path| self.puppetfile.has_dropped(above) && !self.tracked.occupies(above);
        if self.follows_puppetfile
            && config.purges(PurgeLevel::Puppetfile)
            && path.ancestors().any(is_dropped)
        {
            return true;
        }
        let mut allowed = config.deploy.purge_allowlist.iter();
        config.purges(PurgeLevel::Environment)
            && !self.puppetfile.covers(path)
            && !allowed.any(|pattern| spares(pattern, path))
    }
}

/// Whether a pattern of `purge_allowlist` matches `path` or a folder above it. It starts at the
/// environment, even with a `/` in front.
fn spares(pattern: &str, path: &Path) -> bool {
    let names = Vec::from_iter(path.iter().map(|name| name.to_string_lossy()));
    let parts = Vec::from_iter(pattern.split('/').filter(|part| !part.is_empty()));
    if parts.is_empty() {
        return false;
    }
    if path.starts_with(parts.join("/")) {
        return true;
    }
    // How many of the names the parts so far may have taken, from the fewest up.
    let mut taken = vec![0];
    for (place, part) in parts.iter().enumerate() {
        let Some(&fewest) = taken.first() else {
            return false;
        };
        if *part == "**" && place + 1 < parts.len() {
            taken = (fewest..names.len()).collect();
            continue;
        }
        let wildcards = Patterns::new(&[Str::from(*part)]).matching_dots();
        taken.retain(|count| {
            names
                .get(*count)
                .is_some_and(|name| wildcards.matches(name))
        });
        for count in &mut taken {
            *count += 1;
        }
    }
    !taken.is_empty()
}

#[cfg(test)]
mod tests {
    use super::spares;

    #[test]
    fn a_pattern_spares_what_it_does_in_r10k() {
        for (pattern, path, expected) in [
            ("/keys", "keys/a.pem", true),
            ("//site/*.pem", "site/.a.pem", true),
            ("*.pem", "site/a.pem", false),
            ("**/*.pem", "a.pem", true),
            ("site/**/k", "site/a/b/k/c", true),
            ("**.pem", "a.pem", true),
            ("**.pem", "site/a.pem", false),
            ("[^a]x", "bx", true),
            ("[^a]x", "ax", false),
            ("a\\*", "a*", true),
            ("a[1]", "a[1]", true),
            ("/", "a", false),
        ] {
            assert_eq!(spares(pattern, path.as_ref()), expected, "{pattern} {path}");
        }
    }
}
