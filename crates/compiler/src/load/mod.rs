//! Finds what a name stands for, and reads its file at first need.

mod data_types;
mod functions;
mod resource_types;
mod type_sets;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bunraku_base::{Map, Result, Set, Str, error, names};
use bunraku_syntax::ast::{Definition, DefinitionKind, NodeName};
use bunraku_value::Type;

pub(crate) use resource_types::{Behaviour, ResourceType};

use crate::Compiler;
use crate::environment::Unit;
use crate::function::Function;
use crate::profile::Work;

/// An alias may hide any other resource type, such as `host`.
const CORE_RESOURCE_TYPES: [&str; 12] = [
    "exec",
    "file",
    "filebucket",
    "group",
    "notify",
    "package",
    "resources",
    "schedule",
    "service",
    "stage",
    "tidy",
    "user",
];

/// A definition, as an environment keeps it.
pub(crate) struct Code {
    pub definition: Arc<Definition>,
    /// Empty in the main manifest.
    pub module: Str,
    /// The types of the parameters, then that of the result. Kept only if they use no variable or function.
    pub types: OnceLock<Arc<[Option<Type>]>>,
    places: OnceLock<Map<Str, usize>>,
}

impl Code {
    pub fn new(definition: Arc<Definition>, module: Str) -> Arc<Self> {
        Arc::new(Self {
            definition,
            module,
            types: OnceLock::new(),
            places: OnceLock::new(),
        })
    }

    /// Where a parameter stands in the list. Some have hundreds.
    pub fn place_of(&self, parameter: &Str) -> Option<usize> {
        let names = self
            .definition
            .parameters
            .iter()
            .map(|parameter| parameter.name.clone());
        self.places
            .get_or_init(|| names.zip(0..).collect())
            .get(parameter)
            .copied()
    }
}

/// A class, defined type or node that this compile knows, or the main manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CodeId(u32);

impl CodeId {
    pub const MAIN: Self = Self(u32::MAX);
}

/// What one compile has loaded. A file's other definitions are known only once that file is read.
#[derive(Default)]
pub(crate) struct Loaded {
    codes: Vec<Arc<Code>>,
    by_name: Map<Str, CodeId>,
    pub nodes: Vec<CodeId>,
    node_titles: Map<Str, bunraku_base::Location>,
    /// Names whose files have been looked for.
    tried: Set<Str>,
    site_functions: Map<Str, Arc<Code>>,
    site_aliases: Map<Str, Arc<Code>>,
    functions: Map<Str, Function>,
    types: Map<Str, Type>,
    /// Aliases of the group that is being resolved. Other compiles get them only when all are whole.
    new_aliases: Vec<(Str, Type)>,
    /// In an alias or a function's signature, an unknown name is a type without instances, and no error.
    pub allows_unknown_types: bool,
    resource_types: Map<Str, Arc<ResourceType>>,
    pub inline_erb: Map<Str, Arc<Result<bunraku_erb::Template, bunraku_erb::Doubt>>>,
    pub inline_templates: Map<Str, Arc<bunraku_syntax::ast::Template>>,
}

impl Loaded {
    pub fn code(&self, id: CodeId) -> Option<&Arc<Code>> {
        self.codes.get(id.0 as usize)
    }

    fn is_class(&self, id: CodeId) -> bool {
        self.code(id)
            .is_some_and(|code| matches!(code.definition.kind, DefinitionKind::Class { .. }))
    }

    /// The name of the class that `id` inherits from.
    pub fn parent_name(&self, id: CodeId) -> Option<Str> {
        match &self.code(id)?.definition.kind {
            DefinitionKind::Class { parent } => parent.as_deref().map(names::canonical),
            _ => None,
        }
    }

    pub fn inherits(&self, child: CodeId, ancestor: CodeId) -> bool {
        let parent = |id: &CodeId| self.by_name.get(&self.parent_name(*id)?).copied();
        std::iter::successors(parent(&child), parent)
            .take(self.codes.len())
            .any(|id| id == ancestor)
    }

    fn names(&self) -> impl Iterator<Item = &Str> {
        self.by_name.keys()
    }
}

impl Compiler {
    pub(crate) fn register(&mut self, unit: &Unit) -> Result<()> {
        for code in &unit.definitions {
            let definition = &code.definition;
            let loaded = &mut self.loaded;
            let name = names::lowercase(&definition.name);
            let id = CodeId(loaded.codes.len() as u32);
            let earlier = match &definition.kind {
                DefinitionKind::Function { .. } => loaded.site_functions.insert(name, code.clone()),
                DefinitionKind::TypeAlias { .. }
                    if Type::builtin(&name).is_some()
                        || CORE_RESOURCE_TYPES.contains(&name.as_str()) =>
                {
                    return Err(error!("'{}' is a built-in type", definition.name)
                        .at(definition.location()));
                }
                DefinitionKind::TypeAlias { .. } => loaded.site_aliases.insert(name, code.clone()),
                DefinitionKind::Plan => None,
                DefinitionKind::Node { names } => {
                    names
                        .iter()
                        .try_for_each(|name| self.check_node_is_new(name, definition))?;
                    self.loaded.codes.push(code.clone());
                    self.loaded.nodes.push(id);
                    None
                }
                DefinitionKind::Class { .. } | DefinitionKind::DefinedType => {
                    loaded.codes.push(code.clone());
                    loaded
                        .by_name
                        .insert(name, id)
                        .and_then(|id| loaded.code(id).cloned())
                }
            };
            if let Some(earlier) = earlier {
                let name = &definition.name;
                let noun = earlier.definition.kind.noun();
                let error =
                    error!("'{name}' is already defined as a {noun}").at(definition.location());
                let error = error.related(earlier.definition.location(), "the first definition");
                let are_classes = [definition, &earlier.definition]
                    .map(|each| matches!(each.kind, DefinitionKind::Class { .. }));
                if are_classes != [true, true] {
                    return Err(error);
                }
                self.doubt(error.clone())?;
                return Err(
                    error.hint("Bunraku does not merge two definitions of a class, as Puppet does when not strict")
                );
            }
        }
        Ok(())
    }

    fn check_node_is_new(&mut self, name: &NodeName, definition: &Definition) -> Result<()> {
        let title = crate::resources::node_title(name);
        let error =
            |noun| error!("'{title}' is already defined as a {noun}").at(definition.location());
        if let Some(class) = self
            .loaded
            .by_name
            .get(&title)
            .and_then(|&id| self.loaded.code(id))
        {
            return Err(error("class").related(class.definition.location(), "the class"));
        }
        match self
            .loaded
            .node_titles
            .insert(title.clone(), definition.location())
        {
            Some(earlier) => Err(error("node").related(earlier, "the first definition")),
            None => Ok(()),
        }
    }

    /// The class or defined type of a canonical name. `a::b::c` may stand in the file of `a::b`, or of `a`.
    fn find_definition(&mut self, name: &str) -> Result<Option<CodeId>> {
        let mut namespace = name;
        while !self.loaded.by_name.contains_key(name) {
            if self.loaded.tried.insert(namespace.into())
                && let Some(unit) = self.module_unit("manifests", namespace)?
            {
                self.register(&unit)?;
            }
            let Some((outer, _)) = namespace.rsplit_once("::") else {
                break;
            };
            namespace = outer;
        }
        Ok(self.loaded.by_name.get(name).copied())
    }

    pub(crate) fn find_class(&mut self, name: &str) -> Result<Option<CodeId>> {
        Ok(self
            .find_definition(name)?
            .filter(|&id| self.loaded.is_class(id)))
    }

    pub(crate) fn class(&mut self, name: &str) -> Result<CodeId> {
        if let Some(class) = self.find_class(name)? {
            return Ok(class);
        }
        let error = error!("unknown class '{name}'");
        Err(match self.loaded.by_name.contains_key(name) {
            true => error.hint(format!(
                "it is a defined type: declare it as {name} {{ 'title': }}"
            )),
            false => {
                self.say_where_expected(error.suggest(name, self.loaded.names()), "manifests", name)
            }
        })
    }

    fn say_where_expected(
        &self,
        error: bunraku_base::Diagnostic,
        folder: &str,
        name: &str,
    ) -> bunraku_base::Diagnostic {
        let module = name.split("::").next().unwrap_or(name);
        match self.module_path(folder, name) {
            Some(path) => error.hint(format!("it would be in {}", path.display())),
            None => {
                let folders: Vec<_> = self
                    .environment
                    .modulepath
                    .iter()
                    .map(|folder| folder.to_string_lossy())
                    .collect();
                error
                    .suggest(
                        module,
                        self.environment.modules().iter().map(|(name, _)| name),
                    )
                    .hint(format!(
                        "there is no module '{module}' in {}",
                        folders.join(":")
                    ))
            }
        }
    }

    /// Where a module keeps `name`. The environment itself has the namespace `environment`, but no classes.
    fn module_path(&self, folder: &str, name: &str) -> Option<PathBuf> {
        if !name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b':')
        {
            return None;
        }
        let (module, rest) = name.split_once("::").unwrap_or((name, "init"));
        let (root, rest) = match folder {
            "manifests" => (self.environment.modules().root(module)?, rest),
            "types"
                if module == name
                    && let Some(root) = self.environment.modules().root(module) =>
            {
                (root, "init_typeset")
            }
            _ if module == "environment" || module == name => {
                (self.environment.options.folder.as_path(), name)
            }
            _ => (self.environment.modules().root(module)?, rest),
        };
        (name == module || rest != "init" || folder != "manifests")
            .then(|| root.join(folder).join(rest.replace("::", "/") + ".pp"))
    }

    fn module_unit(&mut self, folder: &str, name: &str) -> Result<Option<Arc<Unit>>> {
        let Some(path) = self.module_path(folder, name) else {
            return Ok(None);
        };
        self.timed(Work::Loading, folder, |this| {
            this.environment.unit(&path, name, &*this.log)
        })
    }

    /// The function or alias that stands alone in its file under `folder`.
    fn lone_definition(&mut self, folder: &str, name: &str) -> Result<Option<Arc<Code>>> {
        let Some(unit) = self.module_unit(folder, name)? else {
            return Ok(None);
        };
        let noun = if folder == "types" {
            "type alias"
        } else {
            "function"
        };
        match unit.definitions.as_slice() {
            [code]
                if code.definition.kind.noun() == noun
                    && code.definition.name.eq_ignore_ascii_case(name) =>
            {
                Ok(Some(code.clone()))
            }
            _ => Err(error!(
                "{} must define the {noun} '{name}', and nothing else",
                unit.source.name()
            )),
        }
    }
}
