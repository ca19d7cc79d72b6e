//! Building the next release of one environment, beside the live one.

use std::path::{Component, Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Str, bail, error};
use bunraku_forge::{Circumstances, Declared, Puppetfile, Shelf, parallel};
use bunraku_system::create_link;
use walkdir::WalkDir;

use crate::basedir::{Basedir, Numbers, make_open_folders};
use crate::config::PurgeLevel;
use crate::leftovers::{self, Purging};
use crate::record::{self, Module, Own, Record};
use crate::sources::Branch;
use crate::{Deployment, Modules};

/// A release that is whole, and not live yet.
pub(crate) struct Candidate {
    pub number: u64,
    pub previous: Option<u64>,
    pub folder: PathBuf,
    pub commit: String,
}

pub(crate) struct Builder<'a> {
    pub deployment: &'a Deployment<'a>,
    pub mirrors: &'a bunraku_forge::Mirrors<'a>,
    pub basedir: &'a Basedir,
    pub shelf: &'a Shelf<'a>,
    pub branch: &'a Branch<'a>,
}

impl Builder<'_> {
    /// `None` if the live one is as it should be.
    pub fn build(&self) -> Result<Option<Candidate>> {
        let started_at = record::now();
        let environment = &self.branch.environment;
        let live = self.basedir.folder.join(environment);
        let old = Record::read(&live);
        let commit = match (&self.deployment.modules, &old) {
            (Modules::Only(_), Some(old)) => &old.signature,
            (Modules::Only(_), None) => return Ok(None),
            _ => self.branch.commit.as_str(),
        };
        let mut chosen = None;
        if let Some(old) = old
            .as_ref()
            .filter(|old| old.signature == commit && old.is_intact(&live))
        {
            let (modules, puppetfile) = self.modules(&live, Some(old), false)?;
            let purging = self.purging(&modules, puppetfile.as_ref());
            if modules == old.module_deploys && !purging.removes_any(&live, old)? {
                return Ok(None);
            }
            chosen = Some((modules, puppetfile));
        }

        let Numbers {
            new: number,
            previous,
        } = self.basedir.next_numbers(environment)?;
        let folder = self.basedir.release(environment, number);
        self.mirrors.check_out(
            &self.branch.source.remote,
            commit,
            &folder,
            self.deployment.log,
        )?;
        let files = files_in(&folder)?;
        let (modules, puppetfile) = match chosen {
            Some(chosen) => chosen,
            None => self.modules(&folder, old.as_ref(), !live.exists())?,
        };
        for module in &modules {
            link_module(module, &folder)?;
        }
        if live.exists() {
            let purging = self.purging(&modules, puppetfile.as_ref());
            leftovers::carry_over(&live, old.as_ref(), &folder, &purging)?;
        }
        self.describe_to_git(commit, &folder)?;
        let record = Record {
            name: self.branch.short_name.clone(),
            signature: commit.into(),
            started_at,
            finished_at: record::now(),
            deploy_success: true,
            bunraku: Some(Own {
                previous,
                files: files
                    .into_iter()
                    .filter(|file| !is_in_a_module(file, &modules))
                    .collect(),
            }),
            module_deploys: modules,
        };
        record.write(&folder)?;
        Ok(Some(Candidate {
            number,
            previous,
            folder,
            commit: record.signature,
        }))
    }

    fn purging<'p>(
        &'p self,
        modules: &'p [Module],
        puppetfile: Option<&'p Puppetfile>,
    ) -> Purging<'p> {
        Purging {
            deployment: self.deployment,
            puppetfile,
            modules,
        }
    }

    /// The modules of the next release, and the Puppetfile in `tree` if all of them follow it.
    fn modules(
        &self,
        tree: &Path,
        old: Option<&Record>,
        is_new: bool,
    ) -> Result<(Vec<Module>, Option<Puppetfile>)> {
        let deployment = self.deployment;
        let mut modules = old.map_or(&[][..], Record::shelved).to_vec();
        let only = match &deployment.modules {
            Modules::AsTheyAre if !is_new => return Ok((modules, None)),
            Modules::Only(names) if !names.is_empty() => Some(names),
            _ => None,
        };
        let path = tree.join(
            self.branch
                .source
                .puppetfile_name
                .as_deref()
                .unwrap_or("Puppetfile".as_ref()),
        );
        let mut puppetfile = Puppetfile::default();
        if path.exists() {
            puppetfile = Puppetfile::load(&path, None, deployment.ruby, deployment.log)?;
        }
        let is_chosen = |module: &&Declared| {
            only.is_none_or(|names| names.iter().any(|name| *name == module.name))
        };
        let chosen = Vec::from_iter(puppetfile.modules.iter().filter(is_chosen));
        let provided = parallel::map(&chosen, |module| self.provide(module, &puppetfile, old))?;
        if !matches!(deployment.modules, Modules::Only(_))
            && deployment.config.purges(PurgeLevel::Puppetfile)
        {
            return Ok((provided, Some(puppetfile)));
        }
        for new in provided {
            match modules.iter_mut().find(|module| module.path == new.path) {
                Some(module) => *module = new,
                None => modules.push(new),
            }
        }
        Ok((modules, None))
    }

    fn provide(
        &self,
        module: &Declared,
        puppetfile: &Puppetfile,
        old: Option<&Record>,
    ) -> Result<Module> {
        let path = module.path();
        if !path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            bail!(
                "the module {}: its moduledir must lie inside the environment",
                module.name
            );
        }
        let config = self.deployment.config;
        let mut present = old.into_iter().flat_map(|old| &old.module_deploys);
        let circumstances = Circumstances {
            forge: puppetfile
                .forge
                .as_deref()
                .filter(|_| config.forge.allow_puppetfile_override),
            control_branch: &self.branch.name,
            branch_override: self.deployment.branch_override.as_ref(),
            default_reference: config.git.default_ref.as_deref().map(Str::from),
            excludes_spec: config.deploy.exclude_spec,
            present: present
                .find(|one| one.name == module.name)
                .and_then(|one| one.version.as_deref()),
        };
        let shelved = self.shelf.provide(module, &circumstances)?;
        Ok(Module {
            name: module.name.to_string(),
            version: Some(shelved.version.into()),
            sha: shelved.revision.map(String::from),
            source: shelved.source,
            path,
            place: shelved.place,
        })
    }

    /// Scripts for `config_version` ask git for the commit, as r10k leaves a clone.
    fn describe_to_git(&self, commit: &str, folder: &Path) -> Result<()> {
        let git = folder.join(".git");
        make_open_folders(&git.join("objects/info"))?;
        make_open_folders(&git.join("refs"))?;
        let objects = self
            .mirrors
            .repository(&self.branch.source.remote)
            .join("objects");
        for (name, line) in [
            ("HEAD", commit.into()),
            ("objects/info/alternates", objects.display().to_string()),
        ] {
            let path = git.join(name);
            std::fs::write(&path, line + "\n")
                .map_err(|cause| Diagnostic::io("write", &path, &cause))?;
        }
        Ok(())
    }
}

fn is_in_a_module(file: &str, modules: &[Module]) -> bool {
    modules
        .iter()
        .any(|module| Path::new(file).starts_with(&module.path))
}

fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.map_err(|cause| error!("cannot list {}: {cause}", folder.display()))?;
        if let Ok(name) = entry.path().strip_prefix(folder)
            && !entry.file_type().is_dir()
        {
            files.push(name.to_string_lossy().into_owned());
        }
    }
    Ok(files)
}

fn link_module(module: &Module, release: &Path) -> Result<()> {
    if module
        .path
        .ancestors()
        .skip(1)
        .any(|above| release.join(above).is_symlink())
    {
        bail!(
            "the module {}: a link lies on the way to {}",
            module.name,
            module.path.display()
        );
    }
    let link = release.join(&module.path);
    make_open_folders(link.parent().unwrap_or(release))?;
    // As in r10k, the Puppetfile wins over the repository's own folder of that name.
    if link.symlink_metadata().is_ok() {
        std::fs::remove_dir_all(&link).map_err(|cause| Diagnostic::io("replace", &link, &cause))?;
    }
    create_link(&Basedir::way_to_shelf(&module.path, &module.place), &link)
        .map_err(|cause| Diagnostic::io("create", &link, &cause))
}
