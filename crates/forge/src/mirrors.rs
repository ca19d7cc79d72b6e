//! Copies of git repositories that last from one deploy to the next. Each is fetched once at most.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Log, OrderedMap, Result, Str, bail, error};
use bunraku_http::without_login;
use sha2::Digest;

use crate::archive::{self, Layout, Modes};
use crate::git::{ALL_BRANCHES, ALL_TAGS, archive_as_checked_out, git, hide_login, line};
use crate::parallel::Once;
use crate::staging::scratch_in;

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";

/// The commit of each branch and tag, by its whole name.
type References = Arc<OrderedMap<Str, Str>>;
/// Gives git's settings for an address, each as `name=value`.
pub type GitSettings<'a> = &'a (dyn Fn(&str) -> Vec<String> + Sync);

/// Whoever makes this must keep other processes out of its folder.
pub struct Mirrors<'a> {
    folder: PathBuf,
    settings: GitSettings<'a>,
    stored: Once<References>,
    fetched: Once<References>,
}

impl<'a> Mirrors<'a> {
    pub fn new(folder: &Path, settings: GitSettings<'a>) -> Self {
        Self {
            folder: folder.into(),
            settings,
            stored: Once::default(),
            fetched: Once::default(),
        }
    }

    pub fn repository(&self, url: &str) -> PathBuf {
        let digest = hex::encode(&sha2::Sha256::digest(url)[..8]);
        let name = url
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or_default();
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        self.folder.join(format!("bunraku-{name}-{digest}"))
    }

    fn list(&self, url: &str) -> Result<References> {
        let repository = self.repository(url);
        if !repository.exists() {
            return Ok(References::default());
        }
        // An annotated tag has its commit in the last field.
        let listing = line(
            &repository,
            &[
                "for-each-ref",
                "--format=%(refname) %(objectname) %(*objectname)",
            ],
        )?;
        let entry = |line: &str| {
            let mut fields = line.split_ascii_whitespace();
            Some((fields.next()?.into(), fields.next_back()?.into()))
        };
        Ok(Arc::new(listing.lines().filter_map(entry).collect()))
    }

    /// As they were at the last deploy.
    fn stored(&self, url: &str) -> Result<References> {
        self.stored.get(url, || self.list(url))
    }

    fn fetched(&self, url: &str) -> Result<References> {
        self.fetched.get(url, || {
            self.fetch(url)
                .map_err(|error| hide_login(&error, url).context(without_login(url)))?;
            self.list(url)
        })
    }

    fn fetch(&self, url: &str) -> Result<()> {
        let settings = (self.settings)(url);
        let run = |folder: &Path, words: &[&str]| {
            let before = settings.iter().flat_map(|setting| ["-c", setting]);
            git(folder, &Vec::from_iter(before.chain(words.iter().copied())))
        };
        let repository = self.repository(url);
        if repository.exists() {
            remove_stale_locks(&repository);
            // Packing in the background would outlast the lock on the folder.
            let fetch = ["-c", "gc.autoDetach=false", "fetch", "--quiet", "--prune"];
            let what = ["--", url, ALL_BRANCHES, ALL_TAGS];
            run(&repository, &[&fetch[..], &what].concat())?;
            return Ok(());
        }
        let scratch = scratch_in(&self.folder)?;
        run(
            scratch.path(),
            &[
                "clone",
                "--quiet",
                "--bare",
                "--template=",
                "--",
                url,
                "new",
            ],
        )?;
        let new = scratch.path().join("new");
        // Its address may hold a password, and the server's user may read the repository.
        git(&new, &["config", "--remove-section", "remote.origin"])?;
        archive_as_checked_out(&new)?;
        std::fs::rename(new, &repository)
            .map_err(|cause| Diagnostic::io("create", &repository, &cause))
    }

    /// Each with its commit.
    pub fn branches(&self, url: &str, fetches: bool) -> Result<Vec<(Str, Str)>> {
        let references = if fetches {
            self.fetched(url)?
        } else {
            self.stored(url)?
        };
        let branch = |(name, commit): (&Str, &Str)| {
            Some((name.strip_prefix(BRANCHES)?.into(), commit.clone()))
        };
        Ok(references.iter().filter_map(branch).collect())
    }

    /// The first of these branches, tags or commits that exists, with its commit. A tag or a commit
    /// that is here already is not asked for again.
    pub(crate) fn resolve(&self, url: &str, names: &[Str]) -> Result<(Str, Str)> {
        let repository = self.repository(url);
        let commit = |name: &str| {
            line(
                &repository,
                &[
                    "rev-parse",
                    "--quiet",
                    "--verify",
                    "--end-of-options",
                    &format!("{name}^{{commit}}"),
                ],
            )
            .ok()
        };
        let is_whole_digest =
            |name: &str| name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let Some(first) = names.first() else {
            bail!("no branch, tag or commit is named");
        };
        let pinned = match self.stored(url)?.get(format!("{TAGS}{first}").as_str()) {
            None if is_whole_digest(first) => commit(first),
            tag => tag.cloned(),
        };
        if let Some(commit) = pinned {
            return Ok((first.clone(), commit));
        }
        let references = self.fetched(url)?;
        let find = |name: &Str| {
            let whole = [
                format!("{TAGS}{name}"),
                format!("{BRANCHES}{}", name.trim_start_matches("origin/")),
                name.into(),
            ];
            let listed = whole
                .iter()
                .find_map(|name| references.get(name.as_str()))
                .cloned();
            Some((name.clone(), listed.or_else(|| commit(name))?))
        };
        names.iter().find_map(find).ok_or_else(|| {
            error!(
                "{} has no branch, tag or commit '{}'",
                without_login(url),
                names.join("' or '")
            )
        })
    }

    /// Writes a commit's files to `folder`, which it makes.
    pub fn check_out(&self, url: &str, commit: &str, folder: &Path, log: &dyn Log) -> Result<()> {
        let archive = git(
            &self.repository(url),
            &["archive", "--format=tar", "--end-of-options", commit],
        )?;
        archive::unpack(&archive, folder, Layout::Checkout, Modes::ByUmask, log)?;
        Ok(())
    }
}

/// A git that was killed leaves these, and no other runs here now.
fn remove_stale_locks(repository: &Path) {
    let references = walkdir::WalkDir::new(repository.join("refs")).into_iter();
    let files = references
        .chain(walkdir::WalkDir::new(repository).max_depth(1))
        .flatten();
    for lock in files.filter(|file| file.path().extension().is_some_and(|end| end == "lock")) {
        let _ = std::fs::remove_file(lock.path());
    }
}
