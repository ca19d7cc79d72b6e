//! Installing the modules of `bolt-project.yaml` with what they need. The project's Puppetfile
//! locks their versions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Log, Map, Result, Source, Str, bail, error};
use bunraku_system::{Access, edit_file};
use bunraku_value::{SemVer, Value, yaml};

use crate::api::Release;

use crate::installer::Description;
use crate::metadata::{Metadata, Need, short_name, text};
use crate::resolve::{Problem, resolve};
use crate::staging::{self, Change, Staged};
use crate::sync::{anchored, unlisted};
use crate::{GitSource, Installer, Puppetfile, Wanted, parallel};

const FILE: &str = "bolt-project.yaml";
const FOLDER: &str = ".modules";
/// A Puppetfile is overwritten only if its first line has these words, as the one that Bolt writes
/// has.
const LOCK_MARK: &str = "managed by Bolt";

fn resolves(entry: &Value) -> bool {
    entry.get("resolve").is_none_or(Value::is_truthy)
}

fn entries_of(project: &Value) -> &[Value] {
    let listed = project.get("modules").filter(|all| !all.is_undef());
    listed.map_or(&[], Value::as_slice)
}

/// The text of a project's file with one more entry under `key`. Its comments and line ends stay.
fn with_entry(text: &str, key: &str, name: &str) -> String {
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let heading = format!("{key}:");
    let Some(head) = lines.iter().position(|line| line.starts_with(&heading)) else {
        lines.extend([heading, format!("  - {name}")]);
        return lines.join(end) + end;
    };
    lines[head] = lines[head].replacen(" []", "", 1);
    if let Some((listed, rest)) = lines[head]
        .rsplit_once(']')
        .filter(|(listed, _)| !listed.contains('#'))
    {
        lines[head] = format!("{listed}, {name}]{rest}");
        return lines.join(end) + end;
    }
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let below = lines
        .iter()
        .enumerate()
        .skip(head + 1)
        .filter(|(_, line)| is_code(line));
    let list: Vec<_> = below
        .take_while(|(_, line)| line.starts_with([' ', '-']))
        .collect();
    let indentation = list
        .first()
        .and_then(|(_, line)| line.find('-'))
        .unwrap_or(2);
    let last = list.last().map_or(head, |(place, _)| *place);
    lines.insert(last + 1, format!("{:indentation$}- {name}", ""));
    lines.join(end) + end
}

fn parse(text: &str) -> Result<Value> {
    yaml::parse(text.trim_start_matches('\u{feff}'), FILE)
}

/// The text that the file of the project in `folder` has once its list `key` holds `name`.
pub fn project_with_entry(folder: &Path, key: &str, name: &str) -> Result<String> {
    let file = folder.join(FILE);
    let old =
        std::fs::read_to_string(&file).map_err(|cause| Diagnostic::io("read", &file, &cause))?;
    let mut expected = parse(&old)?.as_hash().cloned().unwrap_or_default();
    let listed = expected.get_str(key).filter(|all| !all.is_undef());
    let mut entries = listed.map_or(&[][..], Value::as_slice).to_vec();
    if entries.contains(&name.into()) {
        return Ok(old);
    }
    entries.push(name.into());
    expected.insert(key, entries);
    let text = with_entry(&old, key, name);
    if parse(&text).ok() != Some(expected.into()) {
        return Err(error!("cannot add to '{key}' as {FILE} writes them")
            .hint(format!("add {name} there, and run this again")));
    }
    Ok(text)
}

impl Installer<'_> {
    /// Whether `folder` holds a project that lists modules.
    pub fn has_project(folder: &Path) -> Result<bool> {
        Ok(folder.join(FILE).exists() && read(folder)?.get("modules").is_some())
    }

    pub fn install_project(&self, folder: &Path) -> Result<Vec<Change>> {
        self.install_listed(&read(folder)?, folder)
    }

    /// Installs into the project just what its Puppetfile declares.
    pub fn install_unresolved(
        &self,
        mut puppetfile: Puppetfile,
        folder: &Path,
    ) -> Result<Vec<Change>> {
        for module in &mut puppetfile.modules {
            module.folder = FOLDER.into();
        }
        let mut changes = self.install_puppetfile(&puppetfile, folder)?;
        changes.extend(self.purge_project(folder, &names_in(&puppetfile))?);
        Ok(changes)
    }

    /// Lists a module of the Forge in the project, once it is installed with what it needs.
    pub fn add_to_project(&self, folder: &Path, name: &str) -> Result<Vec<Change>> {
        let wanted = Need::new(name, None)?.name;
        let project = read(folder)?;
        let is_it = |entry: &Value| need_of(entry).is_ok_and(|need| need.name == wanted);
        if entries_of(&project).iter().any(is_it) {
            return self.install_listed(&project, folder);
        }
        let text = project_with_entry(folder, "modules", name)?;
        let changes = self.install_listed(&parse(&text)?, folder)?;
        edit_file(folder.join(FILE), text.as_bytes(), Access::mode(0o644))?;
        Ok(changes)
    }

    fn install_listed(&self, project: &Value, folder: &Path) -> Result<Vec<Change>> {
        let forge = project
            .get("module-install")
            .and_then(|settings| settings.get("forge"));
        let setting = |name| forge.and_then(|forge| text(forge, name));
        let other = self.for_forge(setting("baseurl"), setting("authorization_token"));
        other
            .as_ref()
            .unwrap_or(self)
            .install_entries(entries_of(project), folder)
    }

    fn install_entries(&self, entries: &[Value], folder: &Path) -> Result<Vec<Change>> {
        let modules = folder.join(FOLDER);
        let mut lock = Lock::read(folder)?;
        let mut problem = Problem::default();
        if !self.options.force {
            problem.preferred = lock.versions()?;
        }
        let (from_git, from_forge): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| entry.get("git").is_some());
        for entry in from_forge {
            let need = need_of(entry)?;
            if !self.follows_needs(entry) {
                problem.without_dependencies.insert(need.name.short.clone());
            }
            problem.needs.push((need, FILE.into()));
        }

        let mut staged = Vec::new();
        let fetched = parallel::map(&from_git, |entry| self.stage_entry(entry, folder))?;
        for (entry, (module, metadata)) in from_git.iter().zip(fetched) {
            if !problem.given.insert(module.name.clone()) {
                bail!("{FILE} has two modules called {}", module.name);
            }
            if self.follows_needs(entry)
                && let Some(metadata) = metadata
            {
                let needs = metadata.needs.iter();
                problem
                    .needs
                    .extend(needs.map(|need| (need.clone(), metadata.to_string())));
            }
            lock.add_git(&module.name, entry);
            let old = self
                .keepable(&modules, &module.name)
                .and_then(|old| old.revision());
            if old != module.revision() {
                staged.push(module);
            }
        }

        let mut releases = resolve(&problem, &self.forge)?;
        for release in &releases {
            lock.add_release(&release.metadata);
        }
        releases.retain(|release| !self.is_in_place(release, &modules));
        staged.extend(parallel::map(&releases, |release| {
            self.stage_release(release, &modules)
        })?);
        let mut changes = self.commit(&staged)?;
        lock.save(self.log)?;
        // Without the dependencies, nothing tells which modules are needed.
        if !self.options.ignore_dependencies {
            changes.extend(self.purge_project(folder, &lock.names())?);
        }
        Ok(changes)
    }

    /// Removes from the project's modules what Bunraku installed and is not among `names`. As in
    /// Bolt, a project without any keeps what it has.
    fn purge_project(&self, folder: &Path, names: &[Str]) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        if names.is_empty() {
            return Ok(changes);
        }
        let modules = folder.join(FOLDER);
        let listed = Vec::from_iter(names.iter().map(|name| modules.join(name.as_str())));
        for module in unlisted(&modules, &listed)? {
            if module.is_as_we_installed_it() {
                changes.push(staging::remove(&module)?);
            } else if module.root.is_dir() {
                let path = module.root.display();
                self.log.warn(
                    error!(
                        "{path} is not listed, but stays: Bunraku did not install it as it is now"
                    )
                    .hint("its tasks and plans can be run until you move it away"),
                );
            }
        }
        Ok(changes)
    }

    fn follows_needs(&self, entry: &Value) -> bool {
        resolves(entry) && !self.options.ignore_dependencies
    }

    /// Whether that very release is installed, from a Forge.
    fn is_in_place(&self, release: &Release, modules: &Path) -> bool {
        let wanted = &release.metadata;
        let Some(old) = self.keepable(modules, &wanted.name.short) else {
            return false;
        };
        let is_wanted = |old: &Metadata| old.name == wanted.name && old.version == wanted.version;
        old.revision().is_none() && old.metadata.as_ref().is_some_and(is_wanted)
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
        let own = if resolves(entry) {
            self.describe(&staged)?
        } else {
            Description::default()
        };
        let name = text(entry, "name").or(own.name.as_deref());
        let name = short_name(name.unwrap_or(source.name()))?;
        Ok((staged.named(&name), own.metadata))
    }
}

/// The project's Puppetfile: what it said, and what it is to say.
struct Lock {
    path: PathBuf,
    old: Option<Arc<Source>>,
    new: String,
    /// The modules in `new`.
    names: Vec<Str>,
}

impl Lock {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("Puppetfile");
        let old = if path.exists() {
            Some(Source::read(&path)?)
        } else {
            None
        };
        let mut new =
            format!("# These versions are {LOCK_MARK} or Bunraku. Change {FILE} instead.\n");
        new += &format!("moduledir '{FOLDER}'\n");
        Ok(Self {
            path,
            old,
            new,
            names: Vec::new(),
        })
    }

    /// The version that the last install chose for each module from a Forge.
    fn versions(&self) -> Result<Map<Str, SemVer>> {
        let mut versions = Map::default();
        let Some(old) = &self.old else {
            return Ok(versions);
        };
        for module in Puppetfile::parse(old)?.modules {
            if let Wanted::Forge {
                versions: Some(text),
                ..
            } = module.wanted
                && let Ok(version) = SemVer::parse(&text)
            {
                versions.insert(module.name, version);
            }
        }
        Ok(versions)
    }

    fn add_git(&mut self, name: &str, entry: &Value) {
        let url = text(entry, "git").unwrap_or_default();
        let reference = entry
            .get("ref")
            .map_or_else(|| "HEAD".into(), Value::to_string);
        let [url, reference] = [url, &reference].map(quoted);
        self.new += &format!("mod '{name}', git: {url}, ref: {reference}\n");
        self.names.push(name.into());
    }

    fn add_release(&mut self, metadata: &Metadata) {
        let Metadata { name, version, .. } = metadata;
        self.new += &format!("mod '{}/{}', '{version}'\n", name.owner, name.short);
        self.names.push(name.short.clone());
    }

    /// The old text, if neither Bolt nor Bunraku wrote it.
    fn by_hand(&self) -> Option<&Source> {
        let is_marked = |old: &Source| {
            old.text()
                .lines()
                .next()
                .is_some_and(|line| line.contains(LOCK_MARK))
        };
        self.old.as_deref().filter(|old| !is_marked(old))
    }

    /// The modules that the project needs, with those of a Puppetfile that was written by hand.
    /// None at all if that one can't be read.
    fn names(&self) -> Vec<Str> {
        let mut names = self.names.clone();
        match self.by_hand().map(Puppetfile::parse) {
            Some(Ok(own)) => names.extend(names_in(&own)),
            Some(Err(_)) => names.clear(),
            None => {}
        }
        names
    }

    fn save(&self, log: &dyn Log) -> Result<()> {
        if self.by_hand().is_some() {
            let path = self.path.display();
            log.warn(error!(
                "{path} was written by hand, so it does not record these versions"
            ));
            return Ok(());
        }
        edit_file(&self.path, self.new.as_bytes(), Access::mode(0o644))
    }
}

fn names_in(puppetfile: &Puppetfile) -> Vec<Str> {
    let name = |path: PathBuf| Some(path.file_name()?.to_str()?.into());
    puppetfile.listed().filter_map(name).collect()
}

/// As a string of Ruby's.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}

fn need_of(entry: &Value) -> Result<Need> {
    let name = entry
        .as_str()
        .or(text(entry, "name"))
        .ok_or_else(|| error!("a module in {FILE} has neither a name nor a git address"))?;
    let versions = entry.get("version_requirement").map(Value::to_string);
    Need::new(name, versions.as_deref()).map_err(|error| error.context(FILE))
}

fn read(folder: &Path) -> Result<Value> {
    let source = Source::read(&folder.join(FILE))?;
    yaml::parse(source.text(), source.name())
}

#[cfg(test)]
mod tests {
    use super::with_entry;

    #[test]
    fn a_module_is_added_as_the_file_lists_them() {
        for (old, new) in [
            ("name: a", "name: a\nmodules:\n  - x-y\n"),
            (
                "modules: [] # none\r\nname: a\r\n",
                "modules: # none\r\n  - x-y\r\nname: a\r\n",
            ),
            ("modules: [a-b]\n", "modules: [a-b, x-y]\n"),
            (
                "modules:\n# ours\n- git: g\n  ref: r\n\n# last\nname: a\n",
                "modules:\n# ours\n- git: g\n  ref: r\n- x-y\n\n# last\nname: a\n",
            ),
        ] {
            assert_eq!(with_entry(old, "modules", "x-y"), new);
        }
    }
}
