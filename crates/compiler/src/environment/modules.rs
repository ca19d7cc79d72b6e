//! The modules on a modulepath, and the files in them.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bunraku_base::names::is_module_name;
use bunraku_base::{Map, OrderedMap, Result, Str, bail};
use bunraku_system::Watch;

const MANY_MODULES: usize = 20;

pub struct Modules {
    files: Arc<Watch>,
    /// In the order of the modulepath. The first module of a name hides the rest.
    roots: OrderedMap<Str, PathBuf>,
    /// For each [`PluginKind`], what [`Self::index`] gives.
    plugins: [OnceLock<Map<Str, usize>>; 4],
    /// For each module, the names in its `lib/puppet`. Most lack most kinds of plugin.
    plugin_folders: OnceLock<Vec<Vec<String>>>,
    /// The modules' folders of providers, by their type.
    provider_folders: OnceLock<Map<String, Vec<PathBuf>>>,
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

/// Sorted.
fn names_in(files: &Watch, folder: &Path) -> impl Iterator<Item = String> + use<> {
    let names = files.names_in(folder).into_iter();
    names.filter_map(|name| name.into_string().ok())
}

impl Modules {
    pub fn find<'p>(
        project: Option<(Str, PathBuf)>,
        modulepath: impl IntoIterator<Item = &'p PathBuf>,
        files: Arc<Watch>,
    ) -> Self {
        let mut roots = OrderedMap::from_iter(project);
        for folder in modulepath {
            for name in names_in(&files, folder).filter(|name| is_module_name(name)) {
                let root = folder.join(&name);
                if files.is_folder(&root) {
                    roots.entry(name.into()).or_insert(root);
                }
            }
        }
        Self {
            files,
            roots,
            plugins: Default::default(),
            plugin_folders: OnceLock::new(),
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

    fn plugin_folders(&self) -> &[Vec<String>] {
        let list = |root: &PathBuf| names_in(&self.files, &root.join("lib/puppet")).collect();
        self.plugin_folders
            .get_or_init(|| self.roots.values().map(list).collect())
    }

    /// Whether a module has data types in Ruby. Few do, and each name of a defined type might be one.
    fn has_data_types(&self, module: &str) -> bool {
        let place = self.roots.get_index_of(module);
        place.is_some_and(|place| self.plugin_folders()[place].contains(&"datatypes".into()))
    }

    /// Where modules may have `folder`, which starts with `puppet/`, each with its module's place.
    fn folders_named(&self, folder: &str) -> impl Iterator<Item = (usize, PathBuf)> {
        let first = folder.split('/').nth(1);
        let modules = self.roots.values().zip(self.plugin_folders()).enumerate();
        modules
            .filter(move |(_, (_, names))| names.iter().any(|name| Some(name.as_str()) == first))
            .map(move |(place, (root, _))| (place, root.join("lib").join(folder)))
    }

    /// The plugins that have no namespace, each with the place of its module on the modulepath.
    fn index(&self, kind: PluginKind) -> &Map<Str, usize> {
        self.plugins[kind as usize].get_or_init(|| {
            let mut index = Map::default();
            for (place, folder) in self.folders_named(kind.folder()) {
                for file in names_in(&self.files, &folder) {
                    if let Some(name) = file.strip_suffix(".rb") {
                        index.entry(name.into()).or_insert(place);
                    }
                }
            }
            index
        })
    }

    /// The modules' folders of providers for this type.
    pub(crate) fn provider_folders(&self, type_name: &str) -> &[PathBuf] {
        let by_type = self.provider_folders.get_or_init(|| {
            let mut by_type = Map::<_, Vec<_>>::default();
            for (_, folder) in self.folders_named("puppet/provider") {
                for name in names_in(&self.files, &folder) {
                    let own = folder.join(&name);
                    by_type.entry(name).or_default().push(own);
                }
            }
            by_type
        });
        by_type.get(type_name).map_or(&[], Vec::as_slice)
    }

    /// Whether listing the plugins is still to do, and takes longer than starting a thread.
    pub(super) fn has_much_to_list(&self) -> bool {
        self.roots.len() >= MANY_MODULES && self.plugin_folders.get().is_none()
    }

    /// Makes the lists that nearly every compile needs, in the order in which it needs them.
    pub(super) fn list_plugins(&self) {
        self.index(PluginKind::DataType);
        self.provider_folders("");
        self.index(PluginKind::ResourceType);
        self.index(PluginKind::Function);
        self.index(PluginKind::LegacyFunction);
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
                if kinds == [PluginKind::DataType] && !self.has_data_types(module) {
                    return None;
                }
                let root = self.root(module)?;
                let kind = kinds
                    .iter()
                    .find(|&&kind| self.files.is_file(&file(root, kind)))?;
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
