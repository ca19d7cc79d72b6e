//! Lists the files of a project, and what it is known to lack.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Map, Result, Set, Source, Str, str_format};
use bunraku_compiler::{Environment, Manifest};
use bunraku_system::normalized;
use bunraku_value::{Value, yaml};
use rayon::prelude::*;

use super::Setup;
use super::file::{Place, Role};
use super::layout::{
    MODULEPATH, Root, dependencies, entries_of, extension, files_under, is_hollow,
};
use super::puppetfile::named_modules;

/// An environment with the modulepath that code in `root` would most likely run with.
pub(crate) fn environment(root: &Root, setup: &Setup) -> Result<Arc<Environment>> {
    let mut options = setup.environment.clone();
    let folder = root.folder();
    options.folder = folder.to_owned();
    let code_folder = folder
        .parent()
        .filter(|parent| parent.ends_with("environments"))
        .and_then(Path::parent);
    if let Some(code_folder) = code_folder {
        options.basemodulepath.push(code_folder.join("modules"));
    }
    let others = options
        .modulepath
        .clone()
        .unwrap_or_else(|| options.basemodulepath.clone());
    let with_others = |own: Vec<_>| Some(own.into_iter().chain(others).collect());
    match root {
        Root::Environment(_) => {
            let environment = Environment::new(options.clone())?;
            if options.modulepath.is_some() || environment.own_setting("modulepath").is_some() {
                return Ok(environment);
            }
            options.modulepath = with_others(MODULEPATH.map(|name| folder.join(name)).into());
            // A Bolt project is a module too, unless its manifests are a main manifest.
            if let Some(project) = read_yaml(&folder.join("bolt-project.yaml"))
                && !folder.join("manifests/site.pp").exists()
            {
                let name = project.get("name").and_then(Value::as_str);
                options.project = name.map(|name| (name.into(), folder.to_owned()));
                options.manifest = Some(Manifest::None);
            }
            return Environment::new(options);
        }
        Root::Modules(_) => options.modulepath = with_others(vec![folder.to_owned()]),
        Root::Checkout(name, _) => {
            options.project = Some((name.clone(), folder.to_owned()));
            let own = [folder.join("spec/fixtures/modules")]
                .into_iter()
                .chain(folder.parent().map(Path::to_owned));
            options.modulepath = with_others(own.collect());
        }
        Root::Loose(_) => options.modulepath = with_others(vec![folder.join("modules")]),
    }
    options.manifest = Some(Manifest::None);
    Environment::new(options)
}

fn read_yaml(path: &Path) -> Option<Value> {
    yaml::parse(Source::read(path).ok()?.text(), "").ok()
}

#[derive(Default)]
pub(crate) struct Survey {
    pub places: Vec<Place>,
    /// Modules that a Puppetfile or a module's metadata asks for, and that are not here.
    pub absent_modules: Set<Str>,
    /// The dependencies of each module that has metadata.
    needs: Map<Str, Vec<Str>>,
    /// The Puppetfile's modules are not all installed, or the modulepath names a folder elsewhere
    /// that is not here.
    lacks_folders: bool,
    /// Some of the data is not here, or only a function can read it.
    pub lacks_data: bool,
    /// The same, for the data of these modules.
    pub modules_with_hidden_data: Set<Str>,
    /// The environment has a `hiera.yaml`.
    pub has_hierarchy: bool,
}

impl Survey {
    pub fn of(root: &Root, environment: &Environment) -> Self {
        let modules: Vec<_> = environment.modules().iter().collect();
        let mut parts: Vec<_> = modules
            .par_iter()
            .map(|(name, folder)| Self::of_module(name, &normalized(folder)))
            .collect();
        if let Root::Environment(folder) = root {
            parts.push(Self::of_environment(folder, environment));
        }
        let mut whole = Self::default();
        for part in parts {
            whole.places.extend(part.places);
            whole.absent_modules.extend(part.absent_modules);
            whole.needs.extend(part.needs);
            whole.lacks_folders |= part.lacks_folders;
            whole
                .modules_with_hidden_data
                .extend(part.modules_with_hidden_data);
            whole.lacks_data |= part.lacks_data;
            whole.has_hierarchy |= part.has_hierarchy;
        }
        let mut seen = Set::default();
        whole.places.retain(|place| seen.insert(place.path.clone()));
        whole
            .absent_modules
            .retain(|name| environment.modules().root(name).is_none());
        let hollow: Vec<_> = modules
            .iter()
            .filter(|(_, folder)| is_hollow(folder))
            .map(|(name, _)| (*name).clone())
            .collect();
        whole.lacks_folders |= !hollow.is_empty() && matches!(root, Root::Environment(_));
        whole.absent_modules.extend(hollow);
        whole
    }

    /// Whether code that is not here may give names to this module, or to the environment itself.
    pub fn is_partial_for(&self, module: Option<&Str>) -> bool {
        let is_absent = |name: &Str| self.absent_modules.contains(name);
        if self.lacks_folders {
            return true;
        }
        let Some(module) = module.filter(|module| self.needs.contains_key(*module)) else {
            return self.needs.values().flatten().any(is_absent);
        };
        // A module with metadata sees only what it depends on, directly or not.
        let mut seen = Set::default();
        let mut pending = vec![module];
        while let Some(name) = pending.pop() {
            for need in self.needs.get(name).into_iter().flatten() {
                if seen.insert(need) {
                    pending.push(need);
                }
            }
        }
        seen.into_iter().any(is_absent)
    }

    /// Lists each file at or below `folder` that `role` gives a role.
    fn add(&mut self, folder: &Path, module: Option<&Str>, role: impl Fn(&Path) -> Option<Role>) {
        let places = files_under(folder).filter_map(|path| {
            Some(Place {
                role: role(&path)?,
                path,
                module: module.cloned(),
            })
        });
        self.places.extend(places);
    }

    fn of_module(name: &Str, root: &Path) -> Self {
        let mut survey = Self::default();
        let module = Some(name);
        for kind in ["manifests", "functions", "types", "plans"] {
            let folder = root.join(kind);
            survey.add(&folder, module, |path| {
                let name = match (kind, name_by_path(&folder, path)?.as_str()) {
                    ("manifests" | "plans", "init") | ("types", "init_typeset") => name.clone(),
                    (_, inner) => str_format!("{name}::{inner}"),
                };
                Some(if kind == "plans" {
                    Role::Plan(name)
                } else {
                    Role::Named(name)
                })
            });
        }
        let is_template = |role: &Role| matches!(role, Role::Epp | Role::Erb);
        survey.add(&root.join("templates"), module, |path| {
            Role::by_extension(path).filter(is_template)
        });
        let tasks = root.join("tasks");
        survey.add(&tasks, module, |path| {
            (extension(path) == "json" && path.parent() == Some(&tasks)).then_some(Role::Metadata)
        });
        survey.add(&root.join("metadata.json"), module, |_| {
            Some(Role::Metadata)
        });
        survey.add_data(root, module);
        if std::mem::take(&mut survey.lacks_data) {
            survey.modules_with_hidden_data.insert(name.clone());
        }
        survey.add_dependencies(name, root);
        survey
    }

    /// Notes the modules that a module's metadata and its test fixtures ask for.
    fn add_dependencies(&mut self, name: &Str, root: &Path) {
        if let Some(wanted) = dependencies(root) {
            self.absent_modules.extend(wanted.iter().cloned());
            self.needs.insert(name.clone(), wanted);
        }
        if let Some(fixtures) = read_yaml(&root.join(".fixtures.yml")) {
            let kinds = fixtures
                .get("fixtures")
                .and_then(Value::as_hash)
                .into_iter()
                .flat_map(|kinds| kinds.values());
            let names = kinds
                .filter_map(Value::as_hash)
                .flat_map(|modules| modules.keys());
            self.absent_modules
                .extend(names.filter_map(Value::as_str).map(Str::from));
        }
    }

    fn of_environment(root: &Path, environment: &Environment) -> Self {
        let mut survey = Self {
            has_hierarchy: root.join("hiera.yaml").is_file(),
            ..Self::default()
        };
        if let Manifest::Path(main) = &environment.manifest {
            survey.add(&normalized(main), None, |path| {
                (extension(path) == "pp").then_some(Role::Main)
            });
        }
        for folder in ["functions", "types"].map(|kind| root.join(kind)) {
            survey.add(&folder, None, |path| {
                name_by_path(&folder, path).map(Role::Named)
            });
        }
        for path in entries_of(root).filter(|path| extension(path) == "pp") {
            survey.add(&path, None, Role::by_extension);
        }
        survey.add_data(root, None);
        survey.add(&root.join("hieradata"), None, data_role);
        if let Ok(puppetfile) = Source::read(&root.join("Puppetfile")) {
            survey
                .absent_modules
                .extend(named_modules(puppetfile.text()).map(|(name, _)| name));
        }
        let base = &environment.options.basemodulepath;
        let mut outside = environment
            .modulepath
            .iter()
            .filter(|path| !normalized(path).starts_with(root) && !base.contains(path));
        survey.lacks_folders = outside.any(|path| !path.exists());
        // Without a hierarchy of its own, the environment's data is found by the server's.
        survey.lacks_data |=
            survey.lacks_folders || (!survey.has_hierarchy && root.join("hieradata").exists());
        survey.lacks_folders |= survey
            .absent_modules
            .iter()
            .any(|name| environment.modules().root(name).is_none());
        survey
    }

    /// Lists the `hiera.yaml` in `root`, and the data that it may read.
    fn add_data(&mut self, root: &Path, module: Option<&Str>) {
        let config = root.join("hiera.yaml");
        self.add(&config, module, |_| Some(Role::Hierarchy));
        let levels =
            bunraku_hiera::data_folders(&config, module.map(Str::as_str)).unwrap_or_default();
        self.lacks_data |= levels
            .iter()
            .any(|level| !level.is_plain || !level.path.exists());
        let mut folders: Vec<_> = levels.iter().map(|level| normalized(&level.path)).collect();
        folders.push(root.join("data"));
        folders.sort();
        folders.dedup();
        // A `datadir` that holds the code too cannot be told from it.
        self.lacks_data |= folders.iter().any(|folder| root.starts_with(folder));
        if module.is_some() && !config.exists() {
            return;
        }
        for folder in folders.iter().filter(|folder| !root.starts_with(folder)) {
            self.add(folder, module, data_role);
        }
    }
}

fn data_role(path: &Path) -> Option<Role> {
    Role::by_extension(path).filter(|role| *role == Role::Data)
}

/// `folder/a/b.pp` is for `a::b`.
fn name_by_path(folder: &Path, path: &Path) -> Option<Str> {
    let inside = path.strip_prefix(folder).ok()?.to_str()?;
    let name = inside.strip_suffix(".pp")?.replace('/', "::");
    Some(name.to_lowercase().into())
}
