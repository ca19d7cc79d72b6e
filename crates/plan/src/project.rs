//! A project: its folder, `bolt-project.yaml` and the defaults of the user and the machine.

use std::io::Write;
use std::path::{Path, PathBuf};

use bunraku_base::names::is_module_name;
use bunraku_base::{Diagnostic, Log, Result, Source, Str, bail, error};
use bunraku_system::create_folders;
use bunraku_value::{Hash, Value, yaml};

use crate::hashes::deep_merge;

pub(crate) const FILE: &str = "bolt-project.yaml";

const SAMPLE_INVENTORY: &str = "\
# groups:
#   - name: web
#     targets: [web1.example.com]
# config:
#   ssh: {user: root}
";
const IGNORED: &str = ".modules/\n.plugin_cache.json\n.rerun.json\n";

/// The settings that have an effect, or that we have no need of. Any other gets a warning.
const HONOURED: [&str; 31] = [
    "name",
    "modulepath",
    "modules",
    "module-install",
    "hiera-config",
    "inventoryfile",
    "inventory-config",
    "concurrency",
    "format",
    "color",
    "plans",
    "policies",
    "tasks",
    "apply-settings",
    "apply_settings",
    "analytics",
    "disable-warnings",
    "spinner",
    "puppetdb",
    "puppetdb-instances",
    "default-puppetdb",
    "plugins",
    "plugin-cache",
    "plugin-hooks",
    "rerunfile",
    "save-rerun",
    "stream",
    "log",
    "trusted-external-command",
    "compile-concurrency",
    "future",
];

pub struct Project {
    pub folder: PathBuf,
    /// The project's settings over those of `bolt-defaults.yaml`.
    pub settings: Hash,
}

/// The hash in a YAML file. A file that is missing or empty gives an empty one.
pub(crate) fn read_hash(path: &Path) -> Result<Hash> {
    if !path.exists() {
        return Ok(Hash::default());
    }
    let source = Source::read(path)?;
    match yaml::parse(source.text(), source.name())? {
        Value::Hash(hash) => Ok(hash),
        Value::Undef | Value::Bool(false) => Ok(Hash::default()),
        _ => bail!("{} must hold a hash", path.display()),
    }
}

/// Writes a new file, and makes its folders. It fails if there is one already.
pub(crate) fn create_file(path: &Path, text: &str) -> Result<()> {
    if let Some(folder) = path.parent() {
        create_folders(folder, 0o755)?;
    }
    write_new(path, text)
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    let failed = |cause| Diagnostic::io("create", path, &cause);
    let mut file = std::fs::File::create_new(path).map_err(failed)?;
    file.write_all(text.as_bytes()).map_err(failed)
}

pub(crate) fn in_home(path: &str) -> PathBuf {
    std::env::home_dir().unwrap_or_default().join(path)
}

/// Where Puppet's tools keep this user's own files.
pub(crate) fn own_path(path: &str) -> PathBuf {
    in_home(".puppetlabs").join(path)
}

/// A `Boltdir` inside a folder is the project in its place.
fn find_folder(given: Option<&Path>) -> Result<PathBuf> {
    let here = std::env::current_dir()
        .map_err(|cause| error!("cannot tell the current folder: {cause}"))?;
    let boltdir = |folder: &Path| Some(folder.join("Boltdir")).filter(|inner| inner.is_dir());
    if let Some(given) = given {
        let folder: PathBuf = here.join(given).components().collect();
        if !folder.is_dir() {
            bail!("the project {} is not a folder", folder.display());
        }
        return Ok(boltdir(&folder).unwrap_or(folder));
    }
    for folder in here.ancestors() {
        if let Some(inner) = boltdir(folder) {
            return Ok(inner);
        }
        if folder.join(FILE).is_file() {
            return Ok(folder.into());
        }
    }
    Ok(own_path("bolt"))
}

/// A value of another kind would be passed over in silence.
fn check_kinds(settings: &Hash) -> Result<()> {
    for (key, value) in settings.iter().filter(|(_, value)| !value.is_undef()) {
        let wanted = match key.as_str().unwrap_or_default() {
            "color" | "save-rerun" | "stream" if value.as_bool().is_none() => "true or false",
            "concurrency" if value.as_int().is_none_or(|count| count < 1) => "a number above 0",
            "policies" if value.as_array().is_none() => "a list",
            "inventory-config" | "apply-settings" | "log" | "plugins" | "plugin-cache"
            | "plugin-hooks" | "puppetdb" | "puppetdb-instances"
                if value.as_hash().is_none() =>
            {
                "a hash"
            }
            _ => continue,
        };
        bail!("'{key}' must be {wanted}, not {}", value.described());
    }
    Ok(())
}

impl Project {
    /// The project in `given`, or the nearest one above the current folder, or the user's own.
    pub fn find(given: Option<&Path>, log: &dyn Log) -> Result<Self> {
        let folder = find_folder(given)?;
        if given.is_none() && bunraku_system::is_world_writable(&folder) {
            let error = error!("every user may write to the project {}", folder.display());
            return Err(error.hint("name it with --project to use it all the same"));
        }
        let mut settings = Hash::default();
        for file in [
            "/etc/puppetlabs/bolt/bolt-defaults.yaml".into(),
            own_path("etc/bolt/bolt-defaults.yaml"),
            folder.join(FILE),
        ] {
            let layer = read_hash(&file)?;
            for key in layer
                .keys()
                .filter(|key| !HONOURED.contains(&key.as_str().unwrap_or_default()))
            {
                log.warn(
                    error!("'{key}' in {} has no effect", file.display())
                        .suggest(&key.to_string(), HONOURED),
                );
            }
            check_kinds(&layer).map_err(|error| error.context(file.display()))?;
            settings = deep_merge(&settings, &layer);
        }
        let project = Self { folder, settings };
        if let Some(name) = project.name().filter(|name| !is_module_name(name)) {
            bail!(
                "'{name}' is not a valid name for a project: start with a lower-case letter, and \
                 use letters, digits and '_'"
            );
        }
        Ok(project)
    }

    /// With a name, the project is a module too.
    pub fn name(&self) -> Option<Str> {
        self.settings
            .get_str("name")
            .map(|name| name.to_string().into())
    }

    /// A path from a file of settings. It starts at the project, or at the home folder after `~/`.
    pub fn locate(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/") {
            Some(inner) => in_home(inner),
            None => self.folder.join(path),
        }
    }

    pub fn path(&self, setting: &str, default: &str) -> PathBuf {
        let given = self.settings.get_str(setting);
        self.locate(&given.map_or_else(|| default.into(), Value::to_string))
    }

    /// Nothing if the setting is not there.
    pub fn switch(&self, setting: &str) -> Option<bool> {
        self.settings.get_str(setting)?.as_bool()
    }

    /// They may still hold references.
    pub(crate) fn plugin_settings(&self, plugin: &str) -> Value {
        let setting = |name| self.settings.get_str(name).cloned();
        if plugin == "puppetdb" {
            let names = ["puppetdb", "puppetdb-instances"];
            return Value::Hash(
                names
                    .into_iter()
                    .map(|name| (name, setting(name)))
                    .collect(),
            );
        }
        setting("plugins")
            .and_then(|all| all.get(plugin).cloned())
            .into()
    }

    /// `given` replaces the project's own folders. Installed modules always come last.
    pub fn modulepath(&self, given: Option<Vec<PathBuf>>) -> Vec<PathBuf> {
        let configured = self
            .settings
            .get_str("modulepath")
            .map_or_else(|| vec!["modules".into()], Value::flattened);
        let own = || {
            let mut folders = Vec::new();
            for entry in configured.iter().map(Value::to_string) {
                folders.extend(entry.split(':').map(|folder| self.locate(folder)));
            }
            folders
        };
        let mut folders = given.unwrap_or_else(own);
        folders.push(self.folder.join(".modules"));
        folders
    }

    /// Whether `plan show` or `task show` lists a name. `setting` is `plans` or `tasks`.
    pub fn lists(&self, setting: &str, name: &str) -> bool {
        let is_match = |pattern: &Value| {
            glob::Pattern::new(&pattern.to_string()).is_ok_and(|pattern| pattern.matches(name))
        };
        self.settings
            .get_str(setting)
            .is_none_or(|patterns| patterns.as_slice().iter().any(is_match))
    }

    /// Where the project's plan or policy of that name belongs, without the file's extension.
    pub(crate) fn stem_of(&self, kind: &str, folder: &str, name: &str) -> Result<PathBuf> {
        let Some(project) = self.name() else {
            return Err(error!("the project {} has no name", self.folder.display())
                .hint("set 'name' in its bolt-project.yaml"));
        };
        if !name.split("::").all(is_module_name) {
            return Err(error!("'{name}' is not a valid name for a {kind}")
                .hint("give words of lower-case letters, digits and '_', with '::' between"));
        }
        let (module, inner) = name.split_once("::").unwrap_or((name, "init"));
        if project != module {
            bail!("the name of a {kind} of this project starts with '{project}'");
        }
        Ok(self.folder.join(folder).join(inner.replace("::", "/")))
    }

    /// Makes a project of `folder`. Nothing that is there is replaced.
    pub fn create(folder: &Path, name: Option<&str>) -> Result<()> {
        let of_folder = folder.file_name().unwrap_or_default().to_string_lossy();
        let name = name.unwrap_or(&of_folder);
        if !is_module_name(name) {
            return Err(error!("'{name}' is not a valid name for a project")
                .hint("give one of lower-case letters, digits and '_'"));
        }

        let settings = format!("---\nname: {name}\nmodules: []\n");
        write_new(&folder.join(FILE), &settings)?;
        for (file, text) in [
            ("inventory.yaml", SAMPLE_INVENTORY),
            (".gitignore", IGNORED),
        ] {
            let path = folder.join(file);
            if !path.exists() {
                write_new(&path, text)?;
            }
        }
        Ok(())
    }
}
