//! Installing the modules of `bolt-project.yaml` with what they need. The project's Puppetfile locks their versions.

use std::io::Write;
use std::path::Path;

use bunraku_base::{Diagnostic, Result, Source, Str, bail, error};
use bunraku_value::{SemVer, Value, yaml};

use crate::api::Release;
use crate::installed::Installed;
use crate::metadata::{Metadata, Need, short_name, text};
use crate::resolve::{Problem, resolve};
use crate::staging::{Change, Staged};
use crate::sync::anchored;
use crate::{GitSource, Installer, Puppetfile, Wanted, parallel};

const FILE: &str = "bolt-project.yaml";
const FOLDER: &str = ".modules";
/// A Puppetfile is overwritten only if its first line has these words, as the one that Bolt writes has.
const LOCK_MARK: &str = "managed by Bolt";

fn resolves(entry: &Value) -> bool {
    entry.get("resolve").is_none_or(Value::is_truthy)
}

impl Installer<'_> {
    /// Whether `folder` holds a project that lists modules.
    pub fn has_project(folder: &Path) -> Result<bool> {
        Ok(folder.join(FILE).exists() && read(folder)?.get("modules").is_some())
    }

    pub fn install_project(&self, folder: &Path) -> Result<Vec<Change>> {
        let project = read(folder)?;
        let forge = project
            .get("module-install")
            .and_then(|settings| settings.get("forge"));
        let setting = |name| forge.and_then(|forge| text(forge, name));
        let other = self.for_forge(setting("baseurl"), setting("authorization_token"));
        let entries = project
            .get("modules")
            .filter(|all| !all.is_undef())
            .map_or(&[][..], Value::as_slice);
        other
            .as_ref()
            .unwrap_or(self)
            .install_entries(entries, folder)
    }

    fn install_entries(&self, entries: &[Value], folder: &Path) -> Result<Vec<Change>> {
        let modules = folder.join(FOLDER);
        let lock_path = folder.join("Puppetfile");
        let old_lock = lock_path
            .exists()
            .then(|| Source::read(&lock_path))
            .transpose()?;
        let mut problem = Problem::default();
        let locked = old_lock
            .as_deref()
            .filter(|_| !self.options.force)
            .map(Puppetfile::parse)
            .transpose()?;
        for module in locked.unwrap_or_default().modules {
            if let Wanted::Forge {
                versions: Some(version),
                ..
            } = module.wanted
            {
                problem.preferred.extend(
                    SemVer::parse(&version)
                        .ok()
                        .map(|version| (module.name, version)),
                );
            }
        }
        let (from_git, from_forge): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| entry.get("git").is_some());
        for entry in from_forge {
            let name = entry
                .as_str()
                .or(text(entry, "name"))
                .ok_or_else(|| error!("a module in {FILE} has neither a name nor a git address"))?;
            let versions = entry.get("version_requirement").map(Value::to_string);
            let need = Need::new(name, versions.as_deref()).map_err(|error| error.context(FILE))?;
            problem.without_dependencies.extend(
                (!resolves(entry) || self.options.ignore_dependencies)
                    .then(|| need.name.short.clone()),
            );
            problem.needs.push((need, FILE.into()));
        }
        let mut lock = format!(
            "# These versions are {LOCK_MARK} or Bunraku. Change {FILE} instead.\nmoduledir '{FOLDER}'\n"
        );
        let mut staged = Vec::new();
        for (entry, (one, metadata)) in from_git.iter().zip(parallel::map(&from_git, |entry| {
            self.stage_entry(entry, folder)
        })?) {
            if !problem.given.insert(one.name.clone()) {
                bail!("{FILE} has two modules called {}", one.name);
            }
            for module in metadata
                .iter()
                .filter(|_| resolves(entry) && !self.options.ignore_dependencies)
            {
                problem.needs.extend(
                    module
                        .needs
                        .iter()
                        .map(|need| (need.clone(), module.to_string())),
                );
            }
            let reference = entry
                .get("ref")
                .map_or_else(|| "HEAD".into(), Value::to_string);
            lock += &format!(
                "mod '{}', git: '{}', ref: '{reference}'\n",
                one.name,
                text(entry, "git").unwrap_or_default()
            );
            let revision = |module: Option<Installed>| module?.revision();
            staged.extend(
                (revision(self.keepable(&modules, &one.name))
                    != revision(Installed::at(one.root.clone())))
                .then_some(one),
            );
        }
        let mut releases = resolve(&problem, &self.forge)?;
        for Release {
            metadata: Metadata { name, version, .. },
            ..
        } in &releases
        {
            lock += &format!("mod '{}/{}', '{version}'\n", name.owner, name.short);
        }
        releases.retain(|Release { metadata, .. }| {
            let old = self
                .keepable(&modules, &metadata.name.short)
                .filter(|old| old.revision().is_none());
            old.and_then(|old| old.metadata)
                .is_none_or(|old| old.name != metadata.name || old.version != metadata.version)
        });
        staged.extend(parallel::map(&releases, |release| {
            self.stage_release(release, &modules)
        })?);
        let changes = self.commit(&staged)?;
        match old_lock {
            Some(old)
                if !old
                    .text()
                    .lines()
                    .next()
                    .is_some_and(|line| line.contains(LOCK_MARK)) =>
            {
                self.log.warn(error!(
                    "{} was written by hand, so it does not record these versions",
                    lock_path.display()
                ));
            }
            _ => write_lock(&lock_path, &lock)
                .map_err(|cause| Diagnostic::io("write", &lock_path, &cause))?,
        }
        Ok(changes)
    }

    fn stage_entry(&self, entry: &Value, folder: &Path) -> Result<(Staged, Option<Metadata>)> {
        let url =
            text(entry, "git").ok_or_else(|| error!("a git address in {FILE} is not a string"))?;
        let references = entry
            .get("ref")
            .map(|name| Str::from(name.to_string()))
            .into_iter()
            .collect();
        let source = GitSource {
            url: anchored(&url.into(), folder),
            references,
        };
        let staged = self.stage_git(&source, &folder.join(FOLDER))?;
        let (own_name, metadata) = if resolves(entry) {
            self.describe(&staged)?
        } else {
            (None, None)
        };
        let name = text(entry, "name").or(own_name.as_deref());
        Ok((
            staged.named(&short_name(name.unwrap_or(source.name()))?),
            metadata,
        ))
    }
}

fn read(folder: &Path) -> Result<Value> {
    let source = Source::read(&folder.join(FILE))?;
    yaml::parse(source.text(), source.name())
}

fn write_lock(path: &Path, text: &str) -> std::io::Result<()> {
    let readable = std::os::unix::fs::PermissionsExt::from_mode(0o644);
    let mut file = tempfile::Builder::new()
        .permissions(readable)
        .tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}
