//! All the code that one environment or module can see, parsed and indexed.
//!
//! `layout` finds the [`Root`] that a path belongs to, and `survey` lists that root's files and
//! what it lacks. Each [`File`] is parsed once, and its `mentions` are what it says that bears on
//! other files. `target` and `types` resolve the names of resource types and data types.

mod file;
pub(crate) mod layout;
mod mentions;
mod plugins;
mod puppetfile;
mod survey;
mod target;
mod types;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Map, Result, Set, Span, Str, names};
use bunraku_compiler::function::{Builtin, Library, Signature};
use bunraku_compiler::{Environment, EnvironmentOptions};
use bunraku_syntax::ast::{Call, Definition, DefinitionKind, Parameter};
use bunraku_system::normalized;
use bunraku_value::Type;
use parking_lot::RwLock;
use rayon::prelude::*;

pub(crate) use file::{Content, File, Place, Role};
pub(crate) use layout::Root;
pub(crate) use mentions::Syntax;
pub(crate) use puppetfile::installed_modules;
pub(crate) use survey::environment;
pub(crate) use target::{Target, is_class};
pub(crate) use types::alternatives;

use crate::expressions::{assignments, has_splat};
use crate::ruby::PluginType;
use mentions::Mentions;
use plugins::Plugins;
use survey::Survey;

/// What the program's settings say of any code that is read.
#[derive(Clone)]
pub struct Setup {
    /// The options for an environment. Each project replaces their folder, and what follows from
    /// it.
    pub environment: EnvironmentOptions,
    /// The functions and data types that plans have.
    pub plan_library: Library,
    pub core_facts: Vec<&'static str>,
}

/// The kinds of name. A class, a function and an alias may all have the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// Classes and defined types.
    Resource,
    Function,
    Alias,
}

impl Space {
    fn of(definition: &Definition) -> Option<Self> {
        match definition.kind {
            DefinitionKind::Class { .. } | DefinitionKind::DefinedType => Some(Self::Resource),
            DefinitionKind::Function { .. } => Some(Self::Function),
            DefinitionKind::TypeAlias { .. } => Some(Self::Alias),
            DefinitionKind::Node { .. } | DefinitionKind::Plan => None,
        }
    }
}

/// A class and those that it inherits from.
pub(crate) struct Lineage<'p> {
    /// From the class itself upward.
    pub classes: Vec<&'p Definition>,
    /// False if a parent is unknown, or the line runs in a circle.
    pub is_whole: bool,
}

/// A built-in function's name, and whether it is called in a plan.
type CalledBuiltin = (&'static str, bool);

pub(crate) struct Project {
    pub environment: Arc<Environment>,
    pub setup: Setup,
    pub survey: Arc<Survey>,
    pub files: Map<PathBuf, Arc<File>>,
    /// Those of all files together.
    pub mentions: Mentions,
    /// The variables of the main manifest and its nodes.
    pub top_variables: Map<Str, (Arc<File>, Span)>,
    /// The names whose files do not parse. The empty name stands for the main manifest.
    pub unreadable: Set<Str>,
    pub has_unreadable_data: bool,
    pub builtins: Map<&'static str, &'static Builtin>,
    /// By [`Space`], and then by name in lower case.
    definitions: [Map<Str, Arc<Definition>>; 3],
    pub plugins: Arc<Plugins>,
    /// The Ruby types that have been read so far.
    plugin_types: RwLock<Map<Str, Arc<PluginType>>>,
    /// Those of the built-in functions that have been called so far, in plans or elsewhere.
    signatures: RwLock<Map<CalledBuiltin, Arc<[Signature]>>>,
    /// The aliases that have been resolved so far. `None` for one that cannot be.
    aliases: RwLock<Map<Str, Option<Type>>>,
}

impl Project {
    /// `extra` are files to read even if nothing would load them.
    pub fn load(root: &Root, setup: &Setup, extra: &[&Path]) -> Result<Self> {
        let environment = environment(root, setup)?;
        let survey = Arc::new(Survey::of(root, &environment));
        let strict = environment.options.strict;
        let read = || {
            survey
                .places
                .par_iter()
                .map(|place| Arc::new(File::read(place.clone(), None, strict)))
                .collect()
        };
        let (files, plugins): (Vec<_>, _) = rayon::join(read, || Plugins::read(&environment));
        let files = files
            .into_iter()
            .map(|file| (file.place.path.clone(), file))
            .collect();
        let project = Self::index(environment, setup.clone(), survey, files, Arc::new(plugins));
        let unseen: Vec<_> = extra
            .iter()
            .filter(|path| project.file(path).is_none())
            .map(|&path| (path, None))
            .collect();
        Ok(if unseen.is_empty() {
            project
        } else {
            project.with_files(&unseen)
        })
    }

    /// The same project with these files read anew, each from an editor's text or from disk.
    pub fn with_files(&self, changed: &[(&Path, Option<&str>)]) -> Self {
        let mut files = self.files.clone();
        for &(path, text) in changed {
            let known = self.file(path).map(|file| file.place.clone());
            if let Some(place) = known.or_else(|| self.new_place(path)) {
                let file = File::read(place, text, self.environment.options.strict);
                files.insert(path.to_owned(), Arc::new(file));
            }
        }
        Self::index(
            self.environment.clone(),
            self.setup.clone(),
            self.survey.clone(),
            files,
            self.plugins.clone(),
        )
    }

    /// The place of a file that the survey did not list.
    fn new_place(&self, path: &Path) -> Option<Place> {
        let mut modules = self.environment.modules().iter();
        let module = modules
            .find(|(_, root)| path.starts_with(normalized(root)))
            .map(|(name, _)| name.clone());
        let role = match Role::by_extension(path)? {
            Role::Script if path.iter().any(|part| part == "plans") => Role::Plan(Str::new()),
            role => role,
        };
        Some(Place {
            path: path.to_owned(),
            role,
            module,
        })
    }

    fn index(
        environment: Arc<Environment>,
        setup: Setup,
        survey: Arc<Survey>,
        files: Map<PathBuf, Arc<File>>,
        plugins: Arc<Plugins>,
    ) -> Self {
        let builtins = (environment.options.library.builtins)()
            .map(|builtin| (builtin.name, builtin))
            .collect();
        let mut mentions = Mentions::default();
        let mut top_variables = Map::default();
        let mut unreadable = Set::default();
        let mut definitions: [Map<_, _>; 3] = Default::default();
        let mut ordered: Vec<_> = files.values().collect();
        // Of two definitions, the one that is indexed last counts. In a compile the main manifest
        // wins, since it is loaded before any module.
        let rank = |role: &Role| match role {
            Role::Main => 2,
            Role::Named(_) => 1,
            _ => 0,
        };
        ordered.sort_by_key(|file| (rank(&file.place.role), file.place.path.as_os_str()));
        for file in ordered {
            mentions.absorb(&file.mentions);
            let is_unreadable = matches!(file.content, Content::Text);
            match &file.place.role {
                Role::Named(name) if is_unreadable => {
                    unreadable.insert(name.clone());
                }
                Role::Main if is_unreadable => {
                    unreadable.insert(Str::new());
                }
                Role::Main => {
                    let nodes = file
                        .definitions()
                        .iter()
                        .filter(|each| matches!(each.kind, DefinitionKind::Node { .. }));
                    let variables = nodes
                        .map(|node| &node.body[..])
                        .chain([file.body()])
                        .flat_map(assignments);
                    top_variables
                        .extend(variables.map(|(name, span)| (name.clone(), (file.clone(), span))));
                }
                _ => {}
            }
            for definition in file.definitions() {
                if let Some(space) = Space::of(definition) {
                    definitions[space as usize]
                        .insert(names::lowercase(&definition.name), definition.clone());
                }
            }
        }
        let has_unreadable_data = files.values().any(|file| {
            matches!(file.place.role, Role::Data | Role::Hierarchy) && file.fault.is_some()
        });
        Self {
            environment,
            setup,
            survey,
            files,
            mentions,
            top_variables,
            unreadable,
            has_unreadable_data,
            builtins,
            definitions,
            plugins,
            plugin_types: RwLock::default(),
            signatures: RwLock::default(),
            aliases: RwLock::default(),
        }
    }

    pub fn file(&self, path: &Path) -> Option<&File> {
        self.files.get(path).map(|file| &**file)
    }

    pub fn has_module(&self, name: &str) -> bool {
        self.environment.modules().root(name).is_some()
            && !self.survey.absent_modules.contains(name)
    }

    /// Whether Hiera may read this file.
    pub fn is_data(&self, path: &Path) -> bool {
        self.survey
            .places
            .iter()
            .any(|place| place.role == Role::Data && place.path == path)
    }

    /// `name` is in lower case, without a leading `::`.
    pub fn definition(&self, space: Space, name: &str) -> Option<&Definition> {
        self.definitions[space as usize]
            .get(name)
            .map(|definition| &**definition)
    }

    pub fn definitions(&self, space: Space) -> impl Iterator<Item = &Definition> {
        self.definitions[space as usize]
            .values()
            .map(|definition| &**definition)
    }

    pub fn classes(&self) -> impl Iterator<Item = &Definition> {
        self.definitions(Space::Resource)
            .filter(|each| is_class(each))
    }

    /// The function in the language that a call runs, unless `*` hides how many arguments it gets.
    pub fn language_function(&self, call: &Call) -> Option<&Definition> {
        let function = self.definition(Space::Function, &call.name)?;
        // A Ruby function of the same name would win.
        if has_splat(call) || self.plugins.functions.contains(&call.name) {
            return None;
        }
        Some(function)
    }

    /// `None` if there is no such built-in function.
    pub fn builtin_signatures(&self, name: &str, is_in_plan: bool) -> Option<Arc<[Signature]>> {
        let mut builtin = *self.builtins.get(name)?;
        let key = (builtin.name, is_in_plan);
        if let Some(known) = self.signatures.read().get(&key) {
            return Some(known.clone());
        }
        if is_in_plan {
            builtin = (self.setup.plan_library.builtins)()
                .find(|own| own.name == name)
                .unwrap_or(builtin);
        }
        let type_of = |parameter: &Parameter| self.data_type(parameter.data_type.as_ref()?);
        let parse = |text: &&str| {
            Signature::parse(text, |_, parameters| {
                Ok(parameters.iter().map(type_of).collect())
            })
        };
        let signatures: Arc<[_]> = builtin
            .signatures
            .iter()
            .map(parse)
            .collect::<Result<_>>()
            .ok()?;
        self.signatures.write().insert(key, signatures.clone());
        Some(signatures)
    }

    /// The parameter that Hiera fills from the key `class::name`.
    pub fn parameter_of_key(&self, key: &str) -> Option<&Parameter> {
        let (class, name) = key.rsplit_once("::")?;
        self.class(class)
            .filter(|found| found.name == class)?
            .parameters
            .iter()
            .find(|parameter| parameter.name == name)
    }

    /// Where `module/path` would be under that module's `folder`. `None` if there is no such
    /// module.
    pub fn module_file(&self, folder: &str, name: &str) -> Option<PathBuf> {
        self.environment
            .modules()
            .file(folder, name)
            .ok()?
            .map(|path| normalized(&path))
    }

    pub fn lineage<'p>(&'p self, class: &'p Definition) -> Lineage<'p> {
        let mut classes = vec![class];
        let mut last = class;
        while let DefinitionKind::Class {
            parent: Some(parent),
        } = &last.kind
        {
            match self.class(parent) {
                Some(parent) if !classes.iter().any(|known| std::ptr::eq(*known, parent)) => {
                    last = parent
                }
                _ => {
                    return Lineage {
                        classes,
                        is_whole: false,
                    };
                }
            }
            classes.push(last);
        }
        Lineage {
            classes,
            is_whole: true,
        }
    }
}

/// The parameters of a definition and what its body assigns.
pub(crate) fn variables_of(definition: &Definition) -> impl Iterator<Item = (&Str, Span)> {
    definition
        .parameters
        .iter()
        .map(|parameter| (&parameter.name, parameter.span))
        .chain(assignments(&definition.body))
}
