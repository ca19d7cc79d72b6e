//! Finds what a name stands for, and reads its file at first need.
//!
//! The environment parses each file once, for all compiles. A compile notes in [`Loaded`] which
//! definitions it has met, because in Puppet a name that stands in another's file is known only
//! once that file has been read. Classes, defined types and nodes are here, and each other kind of
//! name has a module.

mod data_types;
mod functions;
mod resource_types;
mod type_sets;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use bunraku_base::{Location, Map, Result, Set, Str, error, names, str_format};
use bunraku_syntax::ast::{Definition, DefinitionKind, NodeName};
use bunraku_value::{Array, Type};

pub(crate) use resource_types::{Behaviour, ResourceType};

use crate::Compiler;
use crate::environment::{CodeFolder, Unit};
use crate::function::Function;
use crate::profile::Work;

/// No alias may have one of these names. It may hide any other resource type, such as `host`.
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
    /// The types of the parameters, then that of the result. Kept only if they use no variable or
    /// function.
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

/// What one compile has loaded.
#[derive(Default)]
pub(crate) struct Loaded {
    codes: Vec<Arc<Code>>,
    /// Classes and defined types.
    by_name: Map<Str, CodeId>,
    pub nodes: Vec<CodeId>,
    node_titles: Map<Str, Location>,
    /// Names whose files have been looked for.
    tried: Set<Str>,
    /// Those that stand in a manifest, and not in a file of their own.
    site_functions: Map<Str, Arc<Code>>,
    site_aliases: Map<Str, Arc<Code>>,
    /// As the environment has them, but without its lock.
    functions: Map<Str, Function>,
    types: Map<Str, Type>,
    /// Aliases of the group that is being resolved. Other compiles get them only when all are
    /// whole.
    new_aliases: Vec<(Str, Type)>,
    /// In an alias or a function's signature, an unknown name is a type without instances, and no
    /// error.
    pub allows_unknown_types: bool,
    resource_types: Map<Str, Arc<ResourceType>>,
    inline_erb: Map<Str, Arc<Result<bunraku_erb::Template, bunraku_erb::Doubt>>>,
    pub inline_templates: Map<Str, Arc<bunraku_syntax::ast::Template>>,
    /// By name. Each file is looked for once for a compile, and not at each use.
    pub template_paths: Map<Str, Arc<Path>>,
    /// By path, and checked as seldom.
    pub epp_files: Map<Str, Arc<bunraku_syntax::ast::Template>>,
    pub erb_files: Map<Str, Arc<crate::erb::ErbFile>>,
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

    pub fn inline_erb(
        &mut self,
        text: &str,
    ) -> Arc<Result<bunraku_erb::Template, bunraku_erb::Doubt>> {
        if let Some(known) = self.inline_erb.get(text) {
            return known.clone();
        }
        let template = Arc::new(bunraku_erb::Template::compile(text));
        self.inline_erb.insert(text.into(), template.clone());
        template
    }

    /// Makes the definitions of a file known.
    pub fn register(&mut self, unit: &Unit) -> Result<()> {
        for code in &unit.definitions {
            let definition = &code.definition;
            let Some(earlier) = self.add(code)? else {
                continue;
            };
            let earlier = &earlier.definition;
            let error = error!(
                "'{}' is already defined as a {}",
                definition.name,
                earlier.kind.noun()
            )
            .at(definition.location())
            .related(earlier.location(), "the first definition");
            return Err(error);
        }
        Ok(())
    }

    /// Gives the definition that had the name so far.
    fn add(&mut self, code: &Arc<Code>) -> Result<Option<Arc<Code>>> {
        let definition = &code.definition;
        let name = names::lowercase(&definition.name);
        let id = CodeId(self.codes.len() as u32);
        Ok(match &definition.kind {
            DefinitionKind::Function { .. } => self.site_functions.insert(name, code.clone()),
            DefinitionKind::TypeAlias { .. } => {
                if Type::builtin(&name).is_some() || CORE_RESOURCE_TYPES.contains(&name.as_str()) {
                    let error = error!("'{}' is a built-in type", definition.name);
                    return Err(error.at(definition.location()));
                }
                self.site_aliases.insert(name, code.clone())
            }
            DefinitionKind::Plan => None,
            DefinitionKind::Node { names } => {
                for name in names {
                    self.add_node_title(name, definition)?;
                }
                self.codes.push(code.clone());
                self.nodes.push(id);
                None
            }
            DefinitionKind::Class { .. } | DefinitionKind::DefinedType => {
                self.codes.push(code.clone());
                let earlier = self.by_name.insert(name, id);
                earlier.and_then(|id| self.code(id).cloned())
            }
        })
    }

    fn add_node_title(&mut self, name: &NodeName, definition: &Definition) -> Result<()> {
        let title = node_title(name);
        let taken =
            |noun| error!("'{title}' is already defined as a {noun}").at(definition.location());
        if let Some(class) = self.by_name.get(&title).and_then(|&id| self.code(id)) {
            return Err(taken("class").related(class.definition.location(), "the class"));
        }
        match self
            .node_titles
            .insert(title.clone(), definition.location())
        {
            Some(earlier) => Err(taken("node").related(earlier, "the first definition")),
            None => Ok(()),
        }
    }

    /// An exact name wins over any pattern, and an earlier pattern over a later one.
    pub fn matching_node(&self, wanted: &str) -> Result<Option<NodeMatch>> {
        let names = || {
            self.nodes.iter().flat_map(|&id| {
                let names = match self.code(id).map(|code| &code.definition.kind) {
                    Some(DefinitionKind::Node { names }) => names.as_slice(),
                    _ => &[],
                };
                names.iter().map(move |name| (id, name))
            })
        };
        let found = |code, name, captures| {
            Some(NodeMatch {
                code,
                title: node_title(name),
                captures,
            })
        };
        for (id, name) in names() {
            if matches!(name, NodeName::Exact(exact) if exact == wanted) {
                return Ok(found(id, name, None));
            }
        }
        for (id, name) in names() {
            if let NodeName::Pattern(pattern) = name
                && let Some(captures) = pattern.captures(wanted)?
            {
                return Ok(found(id, name, Some(captures.groups(wanted).collect())));
            }
        }
        Ok(None)
    }
}

/// The node definition that a name has chosen.
pub(crate) struct NodeMatch {
    pub code: CodeId,
    pub title: Str,
    /// Those of its pattern, which its body sees as `$1` and so on.
    pub captures: Option<Array>,
}

/// The title of a node's resource. A pattern is made into something that can be a tag.
fn node_title(name: &NodeName) -> Str {
    let pattern = match name {
        NodeName::Exact(name) => return name.clone(),
        NodeName::Pattern(pattern) => pattern.source(),
    };
    let is_kept = |letter: &char| letter.is_ascii_alphanumeric() || "-_:.".contains(*letter);
    let kept: String = with_groups_spelt_out(&pattern.to_lowercase())
        .chars()
        .filter(is_kept)
        .collect();
    str_format!("__node_regexp__{}", kept.trim_start_matches('.'))
}

/// Writes the signs of each `(?…)` as letters, so that `db(?!-test)` and `db-test` have two titles.
fn with_groups_spelt_out(mut pattern: &str) -> String {
    let mut spelt = String::new();
    while let Some(start) = pattern.find("(?")
        && let Some(length) = pattern[start..].find(')')
    {
        spelt.push_str(&pattern[..start]);
        for letter in pattern[start..=start + length].chars() {
            match letter {
                '(' => spelt.push_str("LP"),
                '?' => spelt.push_str("QU"),
                '<' => spelt.push_str("LT"),
                '>' => spelt.push_str("GT"),
                '!' => spelt.push_str("EX"),
                '=' => spelt.push_str("EQ"),
                ')' => spelt.push_str("RP"),
                _ => spelt.push(letter),
            }
        }
        pattern = &pattern[start + length + 1..];
    }
    spelt + pattern
}

impl Compiler {
    /// The class or defined type of a canonical name. `a::b::c` may stand in the file of `a::b`, or
    /// of `a`.
    fn find_definition(&mut self, name: &str) -> Result<Option<CodeId>> {
        let mut namespace = name;
        while !self.loaded.by_name.contains_key(name) {
            if self.loaded.tried.insert(namespace.into())
                && let Some(unit) = self.module_unit(CodeFolder::Manifests, namespace)?
            {
                self.loaded.register(&unit)?;
            }
            let Some((outer, _)) = names::split_last(namespace) else {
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
        let error = error!("unknown class '{name}'").of_unknown_name(name);
        let error = error.phrased(format_args!(
            "Could not find class ::{name} for {}",
            self.node.name
        ));
        if self.loaded.by_name.contains_key(name) {
            let hint = format!("it is a defined type: declare it as {name} {{ 'title': }}");
            return Err(error.hint(hint));
        }
        let error = error.suggest(name, self.loaded.names());
        Err(self
            .environment
            .say_where_expected(error, CodeFolder::Manifests, name))
    }

    fn module_unit(&mut self, folder: CodeFolder, name: &str) -> Result<Option<Arc<Unit>>> {
        if let Some(known) = self.environment.known_unit(folder, name) {
            return known;
        }
        self.timed(Work::Loading, folder.name(), |this| {
            this.environment.unit(folder, name, &*this.messages.log)
        })
    }

    /// The function or alias that stands alone in its file under `folder`.
    fn lone_definition(&mut self, folder: CodeFolder, name: &str) -> Result<Option<Arc<Code>>> {
        let Some(unit) = self.module_unit(folder, name)? else {
            return Ok(None);
        };
        let noun = if folder == CodeFolder::Types {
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
