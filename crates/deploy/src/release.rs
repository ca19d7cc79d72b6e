//! Building the next release of one environment, beside the live one.

use std::path::{Component, Path, PathBuf};

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_forge::{Circumstances, Declared, Puppetfile, Shelf, Wanted, parallel};
use bunraku_system::{create_folders, create_link};
use walkdir::WalkDir;

use crate::access;
use crate::basedir::{Basedir, Numbers};
use crate::config::PurgeLevel;
use crate::leftovers::{self, Succession};
use crate::purging::{Purging, Tracked};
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

/// The modules of the next release, and what decides about all other files.
struct Choice<'a> {
    modules: Vec<Module>,
    purging: Purging<'a>,
}

impl Builder<'_> {
    fn live(&self) -> PathBuf {
        self.basedir.folder.join(&self.branch.environment)
    }

    /// `None` if the live one is as it should be.
    pub fn build(&self) -> Result<Option<Candidate>> {
        let started_at = record::now();
        let environment = &self.branch.environment;
        let live = self.live();
        let old = Record::read(&live);
        let commit = match (&self.deployment.modules, &old) {
            (Modules::Only(_), Some(old)) => &old.signature,
            (Modules::Only(_), None) => return Ok(None),
            _ => self.branch.commit.as_str(),
        };
        let mut chosen = None;
        if let Some(old) = &old
            && let Some(own) = &old.bunraku
            && old.signature == commit
            && old.is_intact(&live)
        {
            let choice = self.choose(&live, &own.files, Some(old), false)?;
            let is_purged = |path: &PathBuf| choice.purging.removes(path);
            if choice.modules == old.module_deploys
                && !leftovers::find(&live, Some(old))?.iter().any(is_purged)
            {
                return Ok(None);
            }
            chosen = Some(choice);
        }

        let Numbers {
            new: number,
            previous,
        } = self.basedir.next_numbers(environment)?;
        let folder = self.basedir.release(environment, number);
        let unwritten = |cause| Diagnostic::io("write", &folder, &cause);
        let is_new = !live.exists();
        if !is_new {
            access::make_closed(&folder).map_err(unwritten)?;
        }
        self.mirrors.check_out(
            &self.branch.source.remote,
            commit,
            &folder,
            self.deployment.log,
        )?;
        let files = files_in(&folder)?;
        let Choice { modules, purging } = match chosen {
            Some(chosen) => chosen,
            None => self.choose(&folder, &files, old.as_ref(), is_new)?,
        };
        let mut staying = Vec::new();
        if !is_new {
            let succession = Succession {
                live: &live,
                old: old.as_ref(),
                modules: &modules,
                shelf: self.shelf,
                purging: &purging,
            };
            staying = succession.staying()?;
        }
        let copied = self.place_modules(&modules, &folder, &files, &staying)?;
        leftovers::carry_over(&staying, &live, &folder)?;
        self.describe_to_git(commit, &folder)?;
        if !is_new {
            access::inherit(&live, &folder).map_err(unwritten)?;
        }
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
                copied,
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

    /// `tree` holds the Puppetfile, and `files` are those of the commit.
    fn choose(
        &self,
        tree: &Path,
        files: &[String],
        old: Option<&Record>,
        is_new: bool,
    ) -> Result<Choice<'_>> {
        let deployment = self.deployment;
        let follows_puppetfile = is_new || deployment.modules != Modules::AsTheyAre;
        let name = self.branch.source.puppetfile_name.as_deref();
        let path = tree.join(name.unwrap_or("Puppetfile".as_ref()));
        let mut puppetfile = Puppetfile::default();
        if path.exists()
            && (follows_puppetfile || deployment.config.purges(PurgeLevel::Environment))
        {
            puppetfile = Puppetfile::load(&path, None, deployment.ruby, deployment.log)?;
        }
        let is_chosen = |module: &&Declared| match &deployment.modules {
            Modules::Only(names) if !names.is_empty() => {
                names.iter().any(|name| *name == module.name)
            }
            _ => follows_puppetfile,
        };
        let chosen = Vec::from_iter(puppetfile.modules.iter().filter(is_chosen));
        let mut modules = parallel::map(&chosen, |module| self.provide(module, &puppetfile, old))?;
        let purging = Purging {
            deployment,
            puppetfile,
            follows_puppetfile,
            tracked: Tracked::new(files),
        };

        // As under r10k, any other module stays until it is purged or something takes its place.
        let mut staying = old.map_or(&[][..], Record::shelved).to_vec();
        let keeps_commit = matches!(deployment.modules, Modules::Only(_));
        staying.retain(|Module { path, .. }| {
            let overlaps = |new: &Module| new.path.starts_with(path) || path.starts_with(&new.path);
            !modules.iter().any(overlaps)
                && !purging.removes(path)
                && (keeps_commit || !purging.tracked.occupies(path))
        });
        modules.extend(staying);
        let listed = Vec::from_iter(purging.puppetfile.module_folders());
        if !listed.is_empty() {
            let place = |module: &Module| listed.iter().position(|path| *path == module.path);
            modules.sort_by_cached_key(|module| place(module).unwrap_or(usize::MAX));
        }
        Ok(Choice { modules, purging })
    }

    /// Links each module to the shelf. One that would not be the same there is copied instead: it has
    /// files of someone's own, or a link leads out of it. Gives the files of those.
    fn place_modules(
        &self,
        modules: &[Module],
        release: &Path,
        files: &[String],
        staying: &[PathBuf],
    ) -> Result<Vec<String>> {
        let live = self.live();
        let links = files
            .iter()
            .map(|file| release.join(file))
            .chain(staying.iter().map(|path| live.join(path)));
        let mut targets = Vec::from_iter(links.filter_map(|link| link.read_link().ok()));
        for module in modules {
            targets.extend_from_slice(&self.shelf.survey(&module.place)?.outer_links);
        }
        // A link such as `modules/a/../b` may pass through any module.
        let copies_all = targets.iter().any(|target| turns_back(target));
        let mut copied = Vec::new();
        for module in modules {
            let survey = self.shelf.survey(&module.place)?;
            let root = make_room(module, release)?;
            let unwritten = |cause| Diagnostic::io("create", &root, &cause);
            let has_own_files = staying.iter().any(|path| path.starts_with(&module.path));
            if !copies_all && !has_own_files && survey.outer_links.is_empty() {
                create_link(&Basedir::way_to_shelf(&module.path, &module.place), &root)
                    .map_err(unwritten)?;
                continue;
            }
            let original = self.shelf.root(&module.place);
            for entry in WalkDir::new(&original).sort_by_file_name() {
                let entry = entry.map_err(|cause| unwritten(cause.into()))?;
                let name = entry.path().strip_prefix(&original).unwrap_or(entry.path());
                if survey.added.contains(name) {
                    continue;
                }
                access::copy_one(entry.path(), &root.join(name)).map_err(unwritten)?;
                if !entry.file_type().is_dir() {
                    copied.push(module.path.join(name).to_string_lossy().into_owned());
                }
            }
        }
        Ok(copied)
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
        let present = old.map_or(&[][..], |old| &old.module_deploys);
        let in_place = present.iter().find(|one| one.path == path);
        let present = in_place.or_else(|| present.iter().find(|one| one.name == module.name));
        let circumstances = Circumstances {
            forge: puppetfile
                .forge
                .as_deref()
                .filter(|_| config.forge.allow_puppetfile_override),
            control_branch: &self.branch.name,
            branch_override: self.deployment.branch_override.as_ref(),
            default_reference: config.git.default_ref.as_deref(),
            excludes_spec: config.deploy.exclude_spec,
            present: present.and_then(|one| one.version.as_deref()),
            present_place: in_place.map(|one| &*one.place),
            guard: access::guard(&self.live(), &path),
        };
        let shelved = self.shelf.provide(module, &circumstances)?;
        Ok(Module {
            name: module.name.to_string(),
            version: Some(shelved.version.into()),
            sha: shelved.revision.map(String::from),
            source: shelved.source,
            path,
            place: shelved.place,
            is_from_git: matches!(module.wanted, Wanted::Git(_)),
            excludes_spec: module.excludes_spec.unwrap_or(config.deploy.exclude_spec),
        })
    }

    /// Scripts for `config_version` ask git for the commit, as r10k leaves a clone.
    fn describe_to_git(&self, commit: &str, folder: &Path) -> Result<()> {
        let git = folder.join(".git");
        create_folders(&git.join("objects/info"), 0o777)?;
        create_folders(&git.join("refs"), 0o777)?;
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

/// Whether a link's target goes up again after it has gone down.
fn turns_back(target: &Path) -> bool {
    let parts = target.components();
    let mut below = parts.skip_while(|part| !matches!(part, Component::Normal(_)));
    below.any(|part| part == Component::ParentDir)
}

/// Frees the module's place in `release`, and gives it.
fn make_room(module: &Module, release: &Path) -> Result<PathBuf> {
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
    let root = release.join(&module.path);
    create_folders(root.parent().unwrap_or(release), 0o777)?;
    // As in r10k, the Puppetfile wins over the repository's own folder of that name.
    if root.symlink_metadata().is_ok() {
        std::fs::remove_dir_all(&root).map_err(|cause| Diagnostic::io("replace", &root, &cause))?;
    }
    Ok(root)
}
