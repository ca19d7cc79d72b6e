//! The modules on a modulepath, and the files in them.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use bunraku_base::names::is_module_name;
use bunraku_base::{Map, OrderedMap, Result, Set, Str, bail};

pub struct Modules {
    /// In the order of the modulepath. The first module of a name hides the rest.
    roots: OrderedMap<Str, PathBuf>,
    /// For each [`PluginKind`], what [`Self::index`] gives.
    plugins: [OnceLock<Map<Str, usize>>; 4],
    /// The types that any module has providers for.
    provider_folders: OnceLock<Set<String>>,
}

/// A folder of Ruby plugins in a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PluginKind {
    Function,
    LegacyFunction,
    ResourceType,
    DataType,
}

impl PluginKind {
    /// Below a `lib` folder.
    fn folder(self) -> &'static str {
        match self {
            Self::Function => "puppet/functions",
            Self::LegacyFunction => "puppet/parser/functions",
            Self::ResourceType => "puppet/type",
            Self::DataType => "puppet/datatypes",
        }
    }

    pub fn file(self, library: &Path, name: &str) -> PathBuf {
        library
            .join(self.folder())
            .join(name.replace("::", "/") + ".rb")
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
}

impl Modules {
    pub fn find<'p>(
        project: Option<(Str, PathBuf)>,
        modulepath: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Self {
        let mut roots = OrderedMap::from_iter(project);
        for folder in modulepath {
            let mut names: Vec<_> = names_in(folder)
                .filter(|name| is_module_name(name))
                .collect();
            names.sort();
            for name in names {
                let root = folder.join(&name);
                if root.is_dir() {
                    roots.entry(name.into()).or_insert(root);
                }
            }
        }
        Self {
            roots,
            plugins: Default::default(),
            provider_folders: OnceLock::new(),
        }
    }

    pub fn root(&self, name: &str) -> Option<&Path> {
        self.roots.get(name).map(PathBuf::as_path)
    }

    /// Each module's name and folder.
    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Path)> {
        self.roots.iter().map(|(name, root)| (name, root.as_path()))
    }

    /// The plugins that have no namespace, each with the place of its module on the modulepath.
    fn index(&self, kind: PluginKind) -> &Map<Str, usize> {
        self.plugins[kind as usize].get_or_init(|| {
            let mut index = Map::default();
            for (place, root) in self.roots.values().enumerate() {
                for file in names_in(&root.join("lib").join(kind.folder())) {
                    if let Some(name) = file.strip_suffix(".rb") {
                        index.entry(name.into()).or_insert(place);
                    }
                }
            }
            index
        })
    }

    /// Whether any module has a folder of providers for this type.
    pub(crate) fn has_providers(&self, type_name: &str) -> bool {
        let list = || {
            self.roots
                .values()
                .flat_map(|root| names_in(&root.join("lib/puppet/provider")))
                .collect()
        };
        self.provider_folders.get_or_init(list).contains(type_name)
    }

    pub fn plugin_names(&self, kind: PluginKind) -> impl Iterator<Item = &str> {
        self.index(kind).keys().map(Str::as_str)
    }

    /// The first module that has a plugin of this name, of any of `kinds`; and the plugin's kind
    /// and file.
    pub fn plugin(&self, kinds: &[PluginKind], name: &str) -> Option<(PluginKind, &Path, PathBuf)> {
        let file = |root: &Path, kind: PluginKind| kind.file(&root.join("lib"), name);
        let (kind, root) = match name.split_once("::") {
            Some((module, _)) => {
                let root = self.root(module)?;
                let kind = kinds.iter().find(|&&kind| file(root, kind).is_file())?;
                (*kind, root)
            }
            None => {
                let places = kinds
                    .iter()
                    .filter_map(|&kind| Some((*self.index(kind).get(name)?, kind)));
                let (place, kind) = places.min_by_key(|&(place, _)| place)?;
                (kind, self.roots.get_index(place)?.1.as_path())
            }
        };
        Some((kind, root, file(root, kind)))
    }

    /// The file that `module/path` names under the module's `folder`, or an absolute path as it is.
    pub fn file(&self, folder: &str, name: &str) -> Result<Option<PathBuf>> {
        if Path::new(name).is_absolute() {
            return Ok(Some(name.into()));
        }
        let Some((module, inner)) = name.split_once('/') else {
            return Ok(None);
        };
        if module == ".."
            || Path::new(module)
                .components()
                .any(|part| part == Component::RootDir)
        {
            bail!("'{name}' does not start with the name of a module");
        }
        Ok(self
            .root(module)
            .map(|root| root.join(folder).join(inner.trim_start_matches('/'))))
    }
}
