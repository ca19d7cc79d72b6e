//! Installing, upgrading and uninstalling one module, with what it needs.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, OrderedMap, Result, Str, bail, error};
use bunraku_http::without_login;
use bunraku_value::SemVerRange;
use sha2::Digest;

use crate::api::{Forge, Release, verify};
use crate::archive::{Layout, Modes};
use crate::installed::{self, Installed};
use crate::metadata::{FullName, Metadata, Need, read_json, short_name, text};
use crate::resolve::{Problem, resolve};
use crate::staging::{self, Change, Staged};
use crate::{GitSource, parallel};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Replaces or removes whatever is there. For a single module, it also ignores dependencies.
    pub force: bool,
    pub ignore_dependencies: bool,
    pub ignore_changes: bool,
    /// The Forge was chosen by hand, so one that a project's file names does not count.
    pub keeps_forge: bool,
    /// Modules get the modes that r10k would give them, and those from git keep every link.
    pub unpacks_as_r10k: bool,
}

/// Where a module comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    Forge {
        name: Str,
        versions: Option<Str>,
    },
    /// A path or an address.
    Archive {
        location: Str,
        sha256: Option<Str>,
    },
    Git(GitSource),
}

pub struct Installer<'a> {
    pub forge: Forge<'a>,
    pub options: Options,
    pub log: &'a dyn Log,
}

/// What a module from an archive or git says of itself.
#[derive(Default)]
pub(crate) struct Description {
    pub name: Option<Str>,
    /// `None` if it lacks an owner or a version, as is common outside a Forge.
    pub metadata: Option<Metadata>,
}

/// The installed module that `name` means, with or without its owner.
fn named<'m>(installed: &'m OrderedMap<Str, Installed>, name: &str) -> Result<&'m Installed> {
    let full = FullName::parse(name).ok();
    let is_meant = |module: &&Installed| {
        full.is_none() || module.metadata.as_ref().map(|one| &one.name) == full.as_ref()
    };
    let names = installed
        .values()
        .filter_map(|module| Some(module.metadata.as_ref()?.name.to_string()));
    let found = installed.get(&short_name(name)?).filter(is_meant);
    found.ok_or_else(|| error!("the module {name} is not installed").suggest(name, names))
}

impl Installer<'_> {
    pub(crate) fn commit(&self, staged: &[Staged]) -> Result<Vec<Change>> {
        staging::commit(staged, self.options.force || self.options.ignore_changes)
    }

    fn modes(&self, of_r10k: Modes) -> Modes {
        if self.options.unpacks_as_r10k {
            of_r10k
        } else {
            Modes::Plain
        }
    }

    pub(crate) fn stage_release(&self, release: &Release, folder: &Path) -> Result<Staged> {
        let modes = self.modes(Modes::OfRelease);
        let stage = |content: Vec<u8>| {
            Staged::new(&content, Layout::Wrapped, modes, None, folder, self.log)
        };
        let staged = self
            .forge
            .download(release)
            .and_then(stage)
            .map_err(|error| error.context(&release.metadata))?;
        if let Some(warning) = self.forge.deprecation(&release.metadata.name) {
            self.log.warn(warning);
        }
        Ok(staged.named(&release.metadata.name.short))
    }

    pub(crate) fn stage_git(&self, source: &GitSource, folder: &Path) -> Result<Staged> {
        let layout = if self.options.unpacks_as_r10k {
            Layout::Checkout
        } else {
            Layout::Bare
        };
        let modes = self.modes(Modes::ByUmask);
        let stage = |(commit, content): (Str, Vec<u8>)| {
            Staged::new(&content, layout, modes, Some(&commit), folder, self.log)
        };
        source
            .fetch()
            .and_then(stage)
            .map_err(|error| error.context(without_login(&source.url)))
    }

    pub(crate) fn stage_archive(
        &self,
        location: &str,
        sha256: Option<&str>,
        folder: &Path,
    ) -> Result<Staged> {
        let stage = || {
            let content = if location.starts_with("http://") || location.starts_with("https://") {
                self.forge
                    .get(location)?
                    .ok_or_else(|| error!("there is nothing at this address"))?
            } else {
                std::fs::read(location.trim_start_matches("file://"))
                    .map_err(|cause| error!("{cause}"))?
            };
            if let Some(digest) = sha256 {
                verify(&content, digest)?;
            }
            Staged::new(
                &content,
                Layout::Wrapped,
                self.modes(Modes::OfTarball),
                Some(&hex::encode(sha2::Sha256::digest(&content))),
                folder,
                self.log,
            )
        };
        stage().map_err(|error| error.context(without_login(location)))
    }

    pub(crate) fn describe(&self, staged: &Staged) -> Result<Description> {
        let Some(data) = read_json(&staged.root.join("metadata.json"))? else {
            return Ok(Description::default());
        };
        let metadata = Metadata::from_value(&data);
        if let Err(error) = &metadata {
            self.log.warn(
                error
                    .clone()
                    .context("a module's dependencies are left out"),
            );
        }
        Ok(Description {
            name: text(&data, "name").map(Str::from),
            metadata: metadata.ok(),
        })
    }

    /// Fetches what `problem` needs, and puts it in place together with `staged`. What is upgraded
    /// stays where it is.
    fn complete(
        &self,
        problem: &Problem,
        mut staged: Vec<Staged>,
        folder: &Path,
    ) -> Result<Vec<Change>> {
        let place = |release: &Release| {
            problem
                .installed
                .get(&release.metadata.name.short)
                .and_then(|old| old.root.parent())
        };
        let releases = resolve(problem, &self.forge)?;
        staged.extend(parallel::map(&releases, |release| {
            self.stage_release(release, place(release).unwrap_or(folder))
        })?);
        self.commit(&staged)
    }

    /// For the module `name`, which is to be replaced if it is there.
    fn problem(
        &self,
        name: &Str,
        mut installed: OrderedMap<Str, Installed>,
        needs: Vec<(Need, String)>,
    ) -> Problem {
        installed.shift_remove(name);
        if self.options.force || self.options.ignore_dependencies {
            return Problem {
                needs,
                without_dependencies: [name.clone()].into_iter().collect(),
                ..Problem::default()
            };
        }
        Problem {
            needs,
            installed,
            ..Problem::default()
        }
    }

    /// Installs into the first folder of `modulepath`. `name` is for a module that does not come
    /// from a Forge.
    pub fn install(
        &self,
        wanted: &Wanted,
        name: Option<&str>,
        modulepath: &[PathBuf],
    ) -> Result<Vec<Change>> {
        let folder = modulepath.first().ok_or_else(|| {
            error!("the modulepath is empty").hint("name a folder with --target-dir")
        })?;
        let installed = installed::find_all(modulepath);
        let (staged, fallback) = match wanted {
            Wanted::Forge { name, versions } => {
                return self.install_release(
                    Need::new(name, versions.as_deref())?,
                    installed,
                    folder,
                );
            }
            Wanted::Archive { location, sha256 } => (
                self.stage_archive(location, sha256.as_deref(), folder)?,
                None,
            ),
            Wanted::Git(source) => (self.stage_git(source, folder)?, Some(source.name())),
        };
        let own = self.describe(&staged)?;
        let name = name.or(own.name.as_deref()).or(fallback);
        let name = short_name(name.ok_or_else(|| {
            error!("the archive has no metadata.json").hint("give the module a name with --as")
        })?)?;
        if !self.options.force
            && let Some(old) = installed.get(&name)
        {
            let is_same = staged.revision() == old.revision();
            return if is_same {
                Ok(Vec::new())
            } else {
                Err(already_there(old))
            };
        }
        let mut needs = Vec::new();
        if !self.options.force
            && !self.options.ignore_dependencies
            && let Some(module) = &own.metadata
        {
            needs.extend(
                module
                    .needs
                    .iter()
                    .map(|need| (need.clone(), module.to_string())),
            );
        }
        let mut problem = self.problem(&name, installed, needs);
        problem.given.insert(name.clone());
        self.complete(&problem, vec![staged.named(&name)], folder)
    }

    fn install_release(
        &self,
        need: Need,
        installed: OrderedMap<Str, Installed>,
        folder: &Path,
    ) -> Result<Vec<Change>> {
        let name = need.name.short.clone();
        if !self.options.force
            && let Some(old) = installed.get(&name)
        {
            let will_do =
                |old: &Metadata| old.name == need.name && need.versions.includes(&old.version);
            return if old.metadata.as_ref().is_some_and(will_do) {
                Ok(Vec::new())
            } else {
                Err(already_there(old))
            };
        }
        self.complete(
            &self.problem(&name, installed, vec![(need, "the command".into())]),
            Vec::new(),
            folder,
        )
    }

    /// To the newest release that the other modules allow. It goes to an older one only if
    /// `versions` asks for that.
    pub fn upgrade(
        &self,
        name: &str,
        versions: Option<&str>,
        modulepath: &[PathBuf],
    ) -> Result<Vec<Change>> {
        let installed = installed::find_all(modulepath);
        let module = named(&installed, name)?.clone();
        let Some((old, folder)) = module.metadata.as_ref().zip(module.root.parent()) else {
            bail!(
                "{} has no metadata.json that tells where it came from",
                module.root.display()
            );
        };
        let need = Need {
            name: old.name.clone(),
            versions: SemVerRange::parse(versions.unwrap_or(&format!(">= {}", old.version)))?,
        };
        let problem = self.problem(
            &old.name.short,
            installed,
            vec![(need, "the command".into())],
        );
        let is_current = |release: &Release| {
            release.metadata.name == old.name && release.metadata.version == old.version
        };
        if !self.options.force && resolve(&problem, &self.forge)?.iter().any(is_current) {
            return Ok(Vec::new());
        }
        self.complete(&problem, Vec::new(), folder)
    }

    pub fn uninstall(
        &self,
        name: &str,
        versions: Option<&str>,
        modulepath: &[PathBuf],
    ) -> Result<Vec<Change>> {
        let installed = installed::find_all(modulepath);
        let module = named(&installed, name)?;
        let short = short_name(name)?;
        if let Some(versions) = versions.map(SemVerRange::parse).transpose()?
            && !module
                .metadata
                .as_ref()
                .is_some_and(|metadata| versions.includes(&metadata.version))
        {
            bail!(
                "{name} is installed as {}, not {versions}",
                module.version()
            );
        }
        let others = installed
            .values()
            .filter_map(|other| other.metadata.as_ref());
        let users: Vec<_> = others
            .filter(|other| other.needs.iter().any(|need| need.name.short == short))
            .map(Metadata::to_string)
            .collect();
        if !users.is_empty() && !self.options.force {
            return Err(error!("{name} is needed by {}", users.join(", "))
                .hint("--force uninstalls it all the same"));
        } else if !self.options.force && !self.options.ignore_changes {
            staging::check_unchanged(module)?;
        }
        Ok(vec![staging::remove(module)?])
    }
}

fn already_there(old: &Installed) -> Diagnostic {
    let name = old
        .metadata
        .as_ref()
        .map_or_else(|| "another module".into(), Metadata::to_string);
    error!("{name} is already installed in {}", old.root.display())
        .hint("change it with 'module upgrade', or replace it with --force")
}
