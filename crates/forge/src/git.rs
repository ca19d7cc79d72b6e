//! Modules from git repositories, through the machine's own `git` and its credentials.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Str, bail, error};
use bunraku_http::without_login;
use bunraku_system::{Command, Environment, Isolation, Streams};

/// A hook of another repository has these set, and they would lead git there.
const LOCAL_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];

pub(crate) const ALL_BRANCHES: &str = "+refs/heads/*:refs/heads/*";
pub(crate) const ALL_TAGS: &str = "+refs/tags/*:refs/tags/*";

/// A module comes as one archive on standard output.
const OUTPUT_LIMIT: usize = 2 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitSource {
    pub url: Str,
    /// Branches, tags or commits. The first that exists is taken; without any, the default branch.
    pub references: Vec<Str>,
}

pub(crate) fn git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    // It keeps the user's configuration and terminal, where ssh may ask for a passphrase.
    let mut command = Command::new("git")
        .environment(Environment::Inherited)
        .isolation(Isolation::None)
        .streams(Streams::Separate)
        .output_limit(OUTPUT_LIMIT)
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("LC_ALL", "C")
        .arg("-C")
        .arg(folder)
        .args(["-c", "protocol.ext.allow=never"])
        .args(arguments);
    for name in LOCAL_VARIABLES {
        command = command.env_remove(name);
    }
    let output = command
        .try_execute()
        .map_err(|cause| error!("cannot run git: {cause}").hint("install git"))?;
    if !output.is_success() {
        let complaint = output.error_text();
        bail!(
            "git failed: {}",
            complaint.lines().next().unwrap_or_default()
        );
    }
    Ok(output.stdout)
}

pub(crate) fn line(folder: &Path, arguments: &[&str]) -> Result<Str> {
    git(folder, arguments).map(|output| String::from_utf8_lossy(&output).trim().into())
}

pub(crate) fn hide_login(error: &Diagnostic, url: &str) -> Diagnostic {
    Diagnostic::new(error.message().replace(url, &without_login(url)))
}

/// Makes `git archive` give what a checkout would hold.
pub(crate) fn archive_as_checked_out(repository: &Path) -> Result<()> {
    let attributes = repository.join("info/attributes");
    std::fs::create_dir_all(repository.join("info"))
        .and_then(|()| std::fs::write(&attributes, "* -export-ignore -export-subst\n"))
        .map_err(|cause| Diagnostic::io("write", &attributes, &cause))
}

/// The files that git tracks in the checkout at `folder`.
pub fn tracked_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = git(
        folder,
        &["--git-dir=.git", "--work-tree=.", "ls-files", "-z"],
    )?;
    let names = listing
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty());
    Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
}

/// The branch that is checked out at `folder`.
pub(crate) fn current_branch(folder: &Path) -> Option<Str> {
    line(folder, &["symbolic-ref", "--quiet", "--short", "HEAD"]).ok()
}

impl GitSource {
    /// Whether `text` can only be meant as a repository.
    pub fn is_address(text: &str) -> bool {
        text.trim_end_matches('/').ends_with(".git")
            || ["git@", "git://", "ssh://"]
                .iter()
                .any(|start| text.starts_with(start))
    }

    /// Whether `folder` is a clone of this repository, and is at the first reference if there is one.
    pub fn is_checked_out_at(&self, folder: &Path) -> bool {
        let ask = |words: &[&str]| line(folder, &[&["--git-dir=.git"], words].concat()).ok();
        let commit = |name: &str| {
            let name = format!("{name}^{{commit}}");
            ask(&[
                "rev-parse",
                "--quiet",
                "--verify",
                "--end-of-options",
                &name,
            ])
        };
        let is_head = |name: &Str| commit(name).is_some_and(|found| Some(found) == commit("HEAD"));
        let real = |url: &str| std::fs::canonicalize(url).unwrap_or_else(|_| url.into());
        let origin = ask(&["config", "remote.origin.url"]);
        origin.is_some_and(|origin| real(&origin) == real(&self.url))
            && self.references.first().is_none_or(is_head)
    }

    /// The repository's own name.
    pub(crate) fn name(&self) -> &str {
        self.url
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or_default()
    }

    /// The commit that was found, and its files as a tar archive.
    pub(crate) fn fetch(&self) -> Result<(Str, Vec<u8>)> {
        if let Some(bad) = self
            .references
            .iter()
            .find(|name| name.starts_with(['-', '+']) || name.contains([':', '*']))
        {
            bail!("'{bad}' is not the name of a branch, a tag or a commit");
        }
        let scratch = tempfile::tempdir()
            .map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
        let repository = scratch.path();
        git(repository, &["init", "--quiet", "--bare", "--template="])?;
        let commit = self
            .find_commit(repository)
            .map_err(|error| hide_login(&error, &self.url))?;
        archive_as_checked_out(repository)?;
        git(repository, &["archive", "--format=tar", &commit]).map(|archive| (commit, archive))
    }

    fn find_commit(&self, repository: &Path) -> Result<Str> {
        let local = std::fs::canonicalize(self.url.as_str())
            .map(|path| path.to_string_lossy().into_owned());
        let url = local.as_deref().unwrap_or(&self.url);
        let commit = |name: &str| {
            line(
                repository,
                &[
                    "rev-parse",
                    "--quiet",
                    "--verify",
                    &format!("{name}^{{commit}}"),
                ],
            )
        };
        let first = self.references.first().map_or("HEAD", Str::as_str);
        let shallow = ["fetch", "--quiet", "--depth=1", "--", url, first];
        if git(repository, &shallow).is_ok() {
            return commit("FETCH_HEAD");
        }
        // Not every server hands out a single commit, and none knows a shortened one.
        git(
            repository,
            &["fetch", "--quiet", "--", url, ALL_BRANCHES, ALL_TAGS],
        )?;
        let mut names = self
            .references
            .iter()
            .flat_map(|name| [name.as_str(), name.trim_start_matches("origin/")]);
        names
            .find_map(|name| commit(name).ok())
            .ok_or_else(|| error!("the repository has no branch, tag or commit '{first}'"))
    }
}
