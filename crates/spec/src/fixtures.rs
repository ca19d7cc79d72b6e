//! Fetches and links the modules of `.fixtures.yml` that are missing, or are not as it says.

use std::fs;
use std::path::{Path, PathBuf};

use bunraku_base::{
    Diagnostic, Level, Log, PUPPET_VERSION, Result, Set, Source, Str, bail, error, names,
};
use bunraku_forge::{Forge, GitSource, Installed, Installer, Options, Wanted, parallel};
use bunraku_http::{WebClient, without_login};
use bunraku_settings::{Settings, keys};
use bunraku_value::{Hash, SemVer, SemVerRange, Value, json, yaml};

const FILES: [&str; 2] = [".fixtures.yml", ".fixtures.yaml"];
const MODULES: &str = "spec/fixtures/modules";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Link,
    Repository,
    Release,
}

const SECTIONS: [(&str, Kind); 3] = [
    ("symlinks", Kind::Link),
    ("repositories", Kind::Repository),
    ("forge_modules", Kind::Release),
];

struct Fixture {
    kind: Kind,
    place: PathBuf,
    /// A path, an address, or a module's name on the Forge.
    source: Str,
    options: Hash,
}

/// For the module or control repository in `root`. A missing one that can't be fetched is only a
/// warning, since many are for acceptance tests alone, and a spec that needs it says so.
pub fn prepare(root: &Path, settings: &Settings, log: &dyn Log) -> Result<()> {
    let mut missing = listed(root)?;
    if let Some(own) = own_link(root)
        && missing.iter().all(|listed| listed.place != own.place)
    {
        missing.push(own);
    }
    // Of two for one place, the first counts.
    let mut places = Set::default();
    missing.retain(|fixture| places.insert(fixture.place.clone()));
    let outdated = Vec::from_iter(missing.iter().filter(|fixture| fixture.is_outdated()));
    parallel::map(&outdated, |fixture| {
        let name = fixture.name();
        fixture.update(settings, log).map_err(|error| {
            error.context(format_args!("the fixture {name} is not as it is listed"))
        })
    })?;
    missing.retain(|fixture| !fixture.place.exists() || fixture.leads_to_a_copy(root));
    let (links, remote): (Vec<_>, Vec<_>) = missing
        .into_iter()
        .partition(|each| each.kind == Kind::Link);
    parallel::map(&remote, |fixture| {
        match fixture.fetch(settings, log) {
            Ok(()) => log.say(
                Level::Notice,
                format_args!("Fetched the fixture {}", fixture.name()),
            ),
            Err(error) => log.warn(
                error
                    .context(format_args!("cannot fetch the fixture {}", fixture.name()))
                    .hint("specs that need it will fail; --no-fixtures leaves out this step"),
            ),
        }
        Ok(())
    })?;
    for fixture in &links {
        fixture.link()?;
    }
    Ok(())
}

/// None for a control repository.
fn own_link(root: &Path) -> Option<Fixture> {
    let metadata = Source::read_with(&root.join("metadata.json"), |text| json::parse(text, ""));
    let full_name = match metadata.as_ref().ok().and_then(|data| data.get("name")) {
        Some(name) => name.to_string(),
        None if root.join("manifests/init.pp").exists() => root.file_name()?.to_str()?.into(),
        None => return None,
    };
    let name = full_name
        .rsplit(['-', '/'])
        .next()
        .filter(|name| names::is_module_name(name))?;
    Some(Fixture {
        kind: Kind::Link,
        place: root.join(MODULES).join(name),
        source: root.to_str()?.into(),
        options: Hash::default(),
    })
}

fn listed(root: &Path) -> Result<Vec<Fixture>> {
    let usual = || {
        FILES
            .iter()
            .map(|name| root.join(name))
            .find(|file| file.exists())
    };
    let Some(file) = std::env::var_os("FIXTURES_YML")
        .map(PathBuf::from)
        .or_else(usual)
    else {
        return Ok(Vec::new());
    };
    let source = Source::read(&file)?;
    let document = yaml::parse(source.text(), source.name())?;
    if document.is_truthy() && document.get("fixtures").is_none() {
        bail!("{} has no key 'fixtures'", file.display());
    }
    let part = |top: &str, section: &str| {
        let found = document.get(top).and_then(|part| part.get(section));
        found.and_then(Value::as_hash).cloned().unwrap_or_default()
    };
    let mut fixtures = Vec::new();
    for (section, kind) in SECTIONS {
        for (name, entry) in part("fixtures", section).iter() {
            let mut options = part("defaults", section);
            match entry {
                Value::Hash(own) => options.make_mut().extend(own.clone().into_map()),
                Value::Str(_) => {
                    options.insert("repo", entry.clone());
                }
                _ => continue,
            }
            let fixture = Fixture::new(root, kind, &name.to_string(), options);
            let locate =
                |error: Diagnostic| error.context(format_args!("{name} in {}", file.display()));
            fixtures.extend(fixture.map_err(locate)?);
        }
    }
    Ok(fixtures)
}

impl Fixture {
    /// `None` if it is for another version of Puppet.
    fn new(root: &Path, kind: Kind, name: &str, options: Hash) -> Result<Option<Self>> {
        if let Some(range) = options.get_str("puppet_version")
            && !SemVerRange::parse(&range.to_string())?.includes(&SemVer::parse(PUPPET_VERSION)?)
        {
            return Ok(None);
        }
        let expanded = |key: &str| {
            let text = options.get_str(key)?.to_string();
            Some(text.replace("#{source_dir}", &root.to_string_lossy()))
        };
        let source = expanded("repo").ok_or_else(|| error!("it has no 'repo'"))?;
        let folder = expanded("target").unwrap_or_else(|| MODULES.into());
        Ok(Some(Self {
            kind,
            place: root.join(folder).join(name),
            source: source.into(),
            options,
        }))
    }

    fn name(&self) -> std::borrow::Cow<'_, str> {
        self.place.file_name().unwrap_or_default().to_string_lossy()
    }

    fn option(&self, key: &str) -> Option<Str> {
        let value = self.options.get_str(key).filter(|value| !value.is_undef());
        value.map(|value| value.to_string().into())
    }

    /// Gives the folder that it goes in.
    fn make_folder(&self) -> Result<&Path> {
        if self.source.contains("#{") {
            bail!(
                "'{}' holds Ruby code, and only #{{source_dir}} is understood",
                self.source
            );
        }
        let folder = self.place.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(|cause| Diagnostic::io("make", folder, &cause))?;
        Ok(folder)
    }

    /// Whether it is the module's own link, and leads elsewhere. That comes of copying the module,
    /// and the specs would then test the original.
    fn leads_to_a_copy(&self, root: &Path) -> bool {
        let is_root = |path: &Path| path.canonicalize().ok() == root.canonicalize().ok();
        self.kind == Kind::Link
            && self.place.is_symlink()
            && is_root(Path::new(self.source.as_str()))
            && !is_root(&self.place)
    }

    /// It replaces another link, but no file or folder.
    fn link(&self) -> Result<()> {
        self.make_folder()?;
        let make = || {
            if self.place.is_symlink() {
                fs::remove_file(&self.place)?;
            }
            std::os::unix::fs::symlink(self.source.as_str(), &self.place)
        };
        make().map_err(|cause| Diagnostic::io("link", &self.place, &cause))
    }

    fn wanted(&self) -> Result<Wanted> {
        let version = self.option("ref").or_else(|| self.option("tag"));
        if self.kind == Kind::Release {
            return Ok(Wanted::Forge {
                name: self.source.clone(),
                versions: version,
            });
        }
        if let Some(other) = self.option("scm").filter(|scm| scm != "git") {
            bail!("only git is supported, not {other}");
        }
        Ok(Wanted::Git(GitSource {
            url: self.source.clone(),
            references: version
                .or_else(|| self.option("branch"))
                .into_iter()
                .collect(),
        }))
    }

    /// All that says which code it is.
    fn declaration(&self) -> String {
        let mut words = vec![without_login(&self.source)];
        for key in ["ref", "tag", "branch", "subdir"] {
            words.extend(self.option(key).map(|value| format!("{key}={value}")));
        }
        words.join(" ")
    }

    /// Whether it is there, and specs would test other code than the file lists.
    fn is_outdated(&self) -> bool {
        let installed = Installed::at(self.place.clone());
        let Some(installed) = installed.filter(|_| self.kind != Kind::Link && self.place.exists())
        else {
            return false;
        };
        let pin = self.option("ref").or_else(|| self.option("tag"));
        if let Some(declaration) = installed.declaration() {
            // Of all references, only these move under `rake spec_prep`.
            let moves = pin.is_some_and(|pin| pin.starts_with("origin/"));
            return moves || declaration != self.declaration();
        }
        if self.kind == Kind::Release {
            let includes = |range: SemVerRange| {
                installed
                    .release()
                    .is_some_and(|found| range.includes(found))
            };
            return pin.is_some_and(|pin| !SemVerRange::parse(&pin).is_ok_and(includes));
        }
        if !self.place.join(".git").exists() {
            return pin.is_some();
        }
        let source = GitSource {
            url: self.source.clone(),
            references: Vec::from_iter(pin),
        };
        !source.is_checked_out_at(&self.place)
    }

    /// Fetches it again, unless that could lose someone's work.
    fn update(&self, settings: &Settings, log: &dyn Log) -> Result<()> {
        let installed = Installed::at(self.place.clone());
        if !installed.is_some_and(|old| old.is_as_we_installed_it()) {
            let place = self.place.display();
            return Err(
                error!("{place} has been edited, or something else has put it there").hint(
                    "move it away to have it fetched again, or test it as it is with --no-fixtures",
                ),
            );
        }
        self.fetch(settings, log)?;
        log.say(
            Level::Notice,
            format_args!("Updated the fixture {}", self.name()),
        );
        Ok(())
    }

    /// The Forge that its `flags` name, or else that of the settings.
    fn forge_address(&self, settings: &Settings) -> Option<Str> {
        let flags = self.option("flags")?;
        let mut words = flags.split([' ', '=']).filter(|word| !word.is_empty());
        words.find(|word| *word == "--module_repository")?;
        let own = words.next().map(Str::from);
        own.filter(|own| *own != settings.get(keys::MODULE_REPOSITORY))
    }

    /// It comes to its place whole, or not at all.
    fn fetch(&self, settings: &Settings, log: &dyn Log) -> Result<()> {
        let folder = self.make_folder()?;
        let scratch = tempfile::Builder::new()
            .prefix(".fetching-")
            .tempdir_in(folder);
        let scratch = scratch.map_err(|cause| Diagnostic::io("write to", folder, &cause))?;
        let web = WebClient::new(settings, log);
        // The key is for the usual Forge alone.
        let forge = match self.forge_address(settings) {
            Some(address) => Forge::new(&web, &address, None),
            None => {
                let key = std::env::var("FORGE_API_KEY")
                    .ok()
                    .map(|key| format!("Bearer {key}").into());
                let authorization: Option<Str> =
                    key.or_else(|| settings.get(keys::FORGE_AUTHORIZATION));
                Forge::new(
                    &web,
                    &settings.get(keys::MODULE_REPOSITORY),
                    authorization.as_deref(),
                )
            }
        };
        let options = Options {
            ignore_dependencies: true,
            ..Options::default()
        };
        let installer = Installer {
            forge,
            options,
            log,
        };
        let changes =
            installer.install(&self.wanted()?, Some("fixture"), &[scratch.path().into()])?;
        let Some(installed) = changes.first() else {
            bail!("nothing was installed");
        };
        let part = match self.option("subdir") {
            Some(inner) if inner.split('/').any(|step| step == "..") => {
                bail!("its subdir leads out of it")
            }
            Some(inner) => installed.path.join(inner.trim_start_matches('/')),
            None => installed.path.clone(),
        };
        if let Some(new) = Installed::at(part.clone()).filter(|_| !part.is_symlink()) {
            new.note_declaration(&self.declaration())?;
        }
        if self.place.exists() {
            fs::rename(&self.place, scratch.path().join("old"))
                .map_err(|cause| Diagnostic::io("replace", &self.place, &cause))?;
        }
        fs::rename(&part, &self.place).map_err(|cause| Diagnostic::io("move", &part, &cause))
    }
}
