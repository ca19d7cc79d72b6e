//! Works out which environment or module a path belongs to.

use std::path::{Path, PathBuf};

use bunraku_base::{Source, Str};
use bunraku_value::{Value, json};

/// A folder with one of these is a module.
const MODULE_FOLDERS: [&str; 7] = [
    "manifests",
    "functions",
    "types",
    "plans",
    "templates",
    "lib/puppet",
    "lib/facter",
];
/// What lies in one of these belongs to the module around it.
const MODULE_PARTS: [&str; 11] = [
    "manifests",
    "functions",
    "types",
    "plans",
    "templates",
    "lib",
    "data",
    "examples",
    "files",
    "tasks",
    "hiera.yaml",
];
/// Where environments and Bolt's projects keep modules, unless they say otherwise.
pub(super) const MODULEPATH: [&str; 4] = ["site-modules", "site", "modules", ".modules"];
/// How deep a folder is searched for modules and environments.
const DEPTH_LIMIT: usize = 12;

/// Code that is read together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    Environment(PathBuf),
    /// A folder whose modules see each other.
    Modules(PathBuf),
    /// A module whose folder has another name, or which brings its own dependencies.
    Checkout(Str, PathBuf),
    /// A folder with files that belong to nothing.
    Loose(PathBuf),
}

impl Root {
    pub fn folder(&self) -> &Path {
        let (Self::Environment(folder)
        | Self::Modules(folder)
        | Self::Checkout(_, folder)
        | Self::Loose(folder)) = self;
        folder
    }

    /// The root of a file, or of a folder that is or lies in a module or an environment.
    pub fn of(path: &Path) -> Option<Self> {
        let holds = |folder: &Path| {
            let first = path
                .strip_prefix(folder)
                .ok()
                .and_then(|inside| inside.iter().next());
            first.is_none_or(|first| MODULE_PARTS.iter().any(|part| first == *part))
        };
        let module = path
            .ancestors()
            .find(|folder| holds(folder) && is_module(folder) && !is_environment(folder));
        let environment = path
            .ancestors()
            .find(|folder| is_environment(folder) && encloses(folder, module, path));
        match (environment, module) {
            (Some(folder), _) => Some(Self::Environment(folder.to_owned())),
            (None, Some(folder)) => {
                let name = module_name(folder);
                Some(match folder.parent() {
                    Some(parent)
                        if folder.ends_with(name.as_str())
                            && !folder.join("spec/fixtures/modules").exists() =>
                    {
                        Self::Modules(parent.to_owned())
                    }
                    _ => Self::Checkout(name, folder.to_owned()),
                })
            }
            (None, None) if path.is_dir() => None,
            (None, None) => Some(Self::Loose(path.parent()?.to_owned())),
        }
    }

    /// The roots in and around `path`, each with the part of `path` that it covers.
    pub fn all(path: &Path) -> Vec<(Self, PathBuf)> {
        let mut found = Vec::new();
        let mut entries = walkdir::WalkDir::new(path)
            .max_depth(DEPTH_LIMIT)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            let is_code =
                entry.path().is_dir() || matches!(extension(entry.path()), "pp" | "epp" | "erb");
            let is_hidden = is_hidden(&entry);
            let may_be_root = entry.depth() == 0 || (is_code && !is_hidden);
            let root = if may_be_root {
                Self::of(entry.path())
            } else {
                None
            };
            if entry.depth() == 0
                && let Some(root) = root
            {
                // A code folder has modules of its own, and environments.
                let has_code = |folder: &PathBuf| {
                    MODULEPATH
                        .iter()
                        .chain(&["manifests"])
                        .any(|part| folder.join(part).is_dir())
                };
                let inner = entries_of(&path.join("environments"))
                    .filter(has_code)
                    .map(|folder| (Self::Environment(folder.clone()), folder));
                return inner.chain([(root, path.to_owned())]).collect();
            }
            if entry.file_type().is_dir() && (is_hidden || root.is_some()) {
                entries.skip_current_dir();
            }
            if let Some(root) = root {
                found.push((root, entry.into_path()));
            }
        }
        found
    }
}

/// Whether an entry below the start of a walk has a name that starts with a dot.
fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn is_module(folder: &Path) -> bool {
    folder.join("metadata.json").is_file()
        || MODULE_FOLDERS
            .iter()
            .any(|inner| folder.join(inner).is_dir())
}

pub(crate) fn is_environment(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    if has("environment.conf") || has("bolt-project.yaml") {
        return true;
    }
    if has("hiera.yaml") && !is_module(folder) {
        return true;
    }
    if has("metadata.json") || has("manifests/init.pp") {
        return false;
    }
    let holds_modules =
        |name: &&str| entries_of(&folder.join(name)).any(|module| is_module(&module));
    has("Puppetfile") || has("manifests/site.pp") || MODULEPATH.iter().any(holds_modules)
}

/// Whether the environment in `folder` would load `path`, which may lie in `module`.
fn encloses(folder: &Path, module: Option<&Path>, path: &Path) -> bool {
    let conf = || std::fs::read_to_string(folder.join("environment.conf")).unwrap_or_default();
    // Whether the first folder of a path is a usual one, or one that `environment.conf` names.
    let is_named = |inside: &Path, usual: &[&str]| {
        let first = inside.iter().next().map(|first| first.to_string_lossy());
        first.is_none_or(|first| usual.contains(&&*first) || conf().contains(&*first))
    };
    match module.and_then(|module| module.parent()?.strip_prefix(folder).ok()) {
        Some(inside) if inside.as_os_str().is_empty() => conf().contains("modulepath"),
        Some(inside) => is_named(inside, &MODULEPATH),
        None if module.is_some() => false,
        None => path.strip_prefix(folder).is_ok_and(|inside| {
            let usual = [&MODULEPATH[..], &MODULE_PARTS, &["hieradata"]].concat();
            is_named(inside, &usual) || (folder.join("hiera.yaml").exists() && !path.is_dir())
        }),
    }
}

pub(super) fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// Whether this is an empty folder. Git makes one only for a submodule that is not checked out.
pub(crate) fn is_hollow(folder: &Path) -> bool {
    folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_none())
}

/// `puppetlabs-stdlib` and `puppetlabs/stdlib` become `stdlib`.
pub(super) fn short_name(full: &str) -> Str {
    full.rsplit(['-', '/']).next().unwrap_or(full).into()
}

/// The names of the modules that a module's metadata asks for. `None` if it has no metadata.
pub(super) fn dependencies(module: &Path) -> Option<Vec<Str>> {
    let metadata = metadata(module)?;
    let wanted = metadata
        .get("dependencies")
        .map_or(&[][..], Value::as_slice);
    let names = wanted
        .iter()
        .filter_map(|each| each.get("name")?.as_str().map(short_name));
    Some(names.collect())
}

fn metadata(module: &Path) -> Option<Value> {
    json::parse(Source::read(&module.join("metadata.json")).ok()?.text(), "").ok()
}

/// The name of the module in a folder that may have another, such as `puppetlabs-stdlib`.
pub(crate) fn module_name(folder: &Path) -> Str {
    let own = short_name(&folder.file_name().unwrap_or_default().to_string_lossy());
    let manifest = std::fs::read_to_string(folder.join("manifests/init.pp")).unwrap_or_default();
    let defined = manifest
        .lines()
        .find_map(|line| line.strip_prefix("class ").or(line.strip_prefix("define ")));
    let defined = defined.and_then(|rest| rest.split([' ', '(', '{', ':']).next());
    match metadata(folder).and_then(|metadata| metadata.get("name")?.as_str().map(short_name)) {
        _ if defined == Some(&own) => own,
        Some(published) => published,
        None => defined.map_or(own, Str::from),
    }
}

/// The visible files below `folder`, in order.
pub(crate) fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    entries
        .filter_entry(|entry| !is_hidden(entry))
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
}

pub(crate) fn extension(path: &Path) -> &str {
    path.extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or_default()
}
