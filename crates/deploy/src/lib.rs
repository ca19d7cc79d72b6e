//! Makes the branches of control repositories into environments, by an `r10k.yaml`. It knows
//! nothing of compiling, or of the terminal.
//!
//! `sources` says which environments there should be. For each, `release` builds the next release
//! beside the live one, with its `record`, the `leftovers` that `purging` spares, and the `access`
//! that the live one has. Once the caller has approved it, `basedir` swaps a link.

mod access;
mod afterwards;
mod basedir;
mod config;
mod leftovers;
mod purging;
mod record;
mod release;
mod sources;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Str, bail, error};
use bunraku_forge::{Installer, Mirrors, Shelf, parallel};
use bunraku_system::{FolderLock, create_folders, sync_file_system};

use crate::basedir::Basedir;
pub use crate::config::Config;
use crate::config::PurgeLevel;
pub use crate::record::{Module, Record};
use crate::release::Builder;
pub use crate::sources::{Branch, Source, corrected};

pub struct Deployment<'a> {
    pub config: &'a Config,
    pub installer: &'a Installer<'a>,
    /// For a Puppetfile that needs one.
    pub ruby: Option<&'a Path>,
    pub log: &'a dyn Log,
    /// Empty is all.
    pub environments: Vec<String>,
    pub modules: Modules,
    pub branch_override: Option<Str>,
}

#[derive(PartialEq)]
pub enum Modules {
    All,
    /// Only a new environment gets its modules.
    AsTheyAre,
    /// These, or all if none is named. The environments stay at their commits.
    Only(Vec<String>),
}

/// A change that is about to go live.
pub struct Proposal<'a> {
    pub environment: &'a str,
    pub live: Option<&'a Path>,
    /// `None` if the environment is to go.
    pub next: Option<&'a Path>,
}

/// Says whether to go ahead. An error is a refusal, and counts as a failure.
pub type Approve<'a> = &'a dyn Fn(&Proposal<'_>) -> Result<bool>;

pub struct Deployed {
    pub environment: String,
    pub commit: String,
}

#[derive(Default)]
pub struct Outcome {
    pub deployed: Vec<Deployed>,
    pub unchanged: Vec<String>,
    pub removed: Vec<String>,
    /// The environments of these are as they were.
    pub failures: Vec<Diagnostic>,
}

impl Outcome {
    pub fn deployed_names(&self) -> Vec<&str> {
        self.deployed
            .iter()
            .map(|one| one.environment.as_str())
            .collect()
    }
}

impl Deployment<'_> {
    fn is_wanted(&self, environment: &str) -> bool {
        self.environments.is_empty() || self.environments.iter().any(|name| name == environment)
    }

    /// An error means that nothing has changed.
    pub fn run(&self, approve: Approve<'_>) -> Result<Outcome> {
        let sources = self.config.sources()?;
        let cache = self.config.cache_folder()?;
        let _cache_lock = lock_cache(&cache)?;
        let basedirs = lock_basedirs(&sources)?;
        let git_settings = |url: &str| self.config.git_settings(url);
        let mirrors = Mirrors::new(&cache, &git_settings);
        let branches = branches(&sources, &mirrors, true, self.log)?;

        let mut outcome = Outcome::default();
        for name in &self.environments {
            if !branches.iter().any(|branch| branch.environment == *name) {
                let known = branches.iter().map(|branch| &branch.environment);
                outcome.failures.push(
                    error!("no source has a branch for the environment '{name}'")
                        .suggest(name, known),
                );
            }
        }
        for basedir in basedirs.values() {
            let own = Vec::from_iter(
                branches
                    .iter()
                    .filter(|branch| branch.source.basedir == basedir.folder),
            );
            self.deploy_in(basedir, &own, &mirrors, approve, &mut outcome)?;
            if self.config.purges(PurgeLevel::Deployment)
                && !matches!(self.modules, Modules::Only(_))
            {
                purge(basedir, &own, approve, &mut outcome);
            }
            if let Err(error) = basedir.tidy() {
                self.log.warn(error);
            }
        }
        Ok(outcome)
    }

    fn deploy_in(
        &self,
        basedir: &Basedir,
        branches: &[&Branch<'_>],
        mirrors: &Mirrors<'_>,
        approve: Approve<'_>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let shelf = Shelf::new(basedir.shelf(), self.installer, mirrors);
        let wanted = Vec::from_iter(
            branches
                .iter()
                .copied()
                .filter(|branch| self.is_wanted(&branch.environment)),
        );
        let built = parallel::map(&wanted, |branch| {
            Ok(Builder {
                deployment: self,
                mirrors,
                basedir,
                shelf: &shelf,
                branch,
            }
            .build())
        })?;
        // Once for all, and a failure counts for all: a second try would not tell of lost writes.
        let synced = LazyCell::new(|| sync_file_system(&basedir.folder));
        for (branch, built) in wanted.iter().zip(built) {
            let name = &branch.environment;
            let mut go_live = |candidate: release::Candidate| {
                let live = basedir.folder.join(name);
                let proposal = Proposal {
                    environment: name,
                    live: live.exists().then_some(&live),
                    next: Some(&candidate.folder),
                };
                if approve(&proposal)? {
                    // After a power cut, no link may lead to a release that was not written.
                    synced.clone()?;
                    basedir.swap(name, candidate.number, candidate.previous)?;
                    outcome.deployed.push(Deployed {
                        environment: name.clone(),
                        commit: candidate.commit,
                    });
                }
                Ok(())
            };
            let result = match built {
                Ok(Some(candidate)) => go_live(candidate),
                Ok(None) => {
                    outcome.unchanged.push(name.clone());
                    Ok(())
                }
                Err(error) => Err(error),
            };
            if let Err(error) = result {
                let source = &branch.source.name;
                outcome.failures.push(error.context(format_args!(
                    "the branch {} of the source {source}",
                    branch.name
                )));
            }
        }
        Ok(())
    }
}

fn purge(basedir: &Basedir, branches: &[&Branch<'_>], approve: Approve<'_>, outcome: &mut Outcome) {
    let names = match basedir.environments() {
        Ok(names) => names,
        Err(error) => return outcome.failures.push(error),
    };
    for name in names {
        if branches.iter().any(|branch| branch.environment == name) {
            continue;
        }
        let live = basedir.folder.join(&name);
        let proposal = Proposal {
            environment: &name,
            live: Some(&live),
            next: None,
        };
        let removed = match approve(&proposal) {
            Ok(true) => basedir.remove(&name),
            Ok(false) => continue,
            Err(refusal) => Err(refusal),
        };
        match removed {
            Ok(()) => outcome.removed.push(name),
            Err(error) => {
                let error = error.context(format_args!("the environment {name} has no branch"));
                outcome.failures.push(error);
            }
        }
    }
}

fn lock_cache(cache: &Path) -> Result<FolderLock> {
    create_folders(cache, 0o777)?;
    FolderLock::take(cache)
}

/// In one order, so that two deploys never wait for each other.
fn lock_basedirs(sources: &[Source]) -> Result<BTreeMap<PathBuf, Basedir>> {
    let folders = BTreeSet::from_iter(sources.iter().map(|source| &source.basedir));
    folders
        .into_iter()
        .map(|folder| Ok((folder.clone(), Basedir::lock(folder)?)))
        .collect()
}

fn branches<'s>(
    sources: &'s [Source],
    mirrors: &Mirrors<'_>,
    fetches: bool,
    log: &dyn Log,
) -> Result<Vec<Branch<'s>>> {
    let lists = parallel::map(&Vec::from_iter(sources), |source| {
        let branches = source.branches(mirrors, fetches, log);
        branches.map_err(|error| error.context(format_args!("the source {}", source.name)))
    })?;
    let all = Vec::from_iter(lists.into_iter().flatten());
    let mut places = BTreeMap::new();
    for branch in &all {
        if let Some(other) = places.insert(branch.source.basedir.join(&branch.environment), branch)
        {
            let [one, two] =
                [other, branch].map(|each| format!("{} of {}", each.name, each.source.name));
            bail!(
                "the branches {one} and {two} would both be the environment {}",
                branch.environment
            );
        }
    }
    Ok(all)
}

impl Config {
    /// Without `fetches`, those that the last deploy saw.
    pub fn branches<'s>(
        &self,
        sources: &'s [Source],
        fetches: bool,
        log: &dyn Log,
    ) -> Result<Vec<Branch<'s>>> {
        let cache = self.cache_folder()?;
        let _lock = if fetches {
            Some(lock_cache(&cache)?)
        } else {
            None
        };
        let git_settings = |url: &str| self.git_settings(url);
        branches(sources, &Mirrors::new(&cache, &git_settings), fetches, log)
    }

    /// Returns an environment to the release before, and gives that one's record.
    pub fn roll_back(&self, environment: &str) -> Result<Record> {
        let basedirs = lock_basedirs(&self.sources()?)?;
        let holds = |basedir: &&Basedir| basedir.current(environment).is_some();
        let holders = Vec::from_iter(basedirs.values().filter(holds));
        let Some(first) = holders.first() else {
            bail!("no deploy has made an environment '{environment}'");
        };
        for basedir in &holders {
            basedir.roll_back(environment)?;
        }
        Ok(Record::read(&first.folder.join(environment)).unwrap_or_default())
    }
}
