//! Whatever takes arguments by name: a class, a resource type or a template.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Str, names};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_compiler::PluginKind;
use bunraku_syntax::ast::{Definition, DefinitionKind, Parameter};
use bunraku_types::Description;

use super::{Content, File, Project, Space};
use crate::ruby::PluginType;

#[derive(Clone)]
pub(crate) enum Target<'p> {
    /// A class or a defined type.
    Code(&'p Definition),
    /// A built-in resource type.
    Native(&'static Description),
    /// A module's Ruby type.
    Plugin {
        name: Str,
        file: PathBuf,
        declared: Arc<PluginType>,
    },
    /// An EPP template that has a parameter tag.
    Template(&'p File, &'p [Parameter]),
}

impl<'p> Target<'p> {
    pub fn parameters(&self) -> &'p [Parameter] {
        match self {
            Self::Code(definition) => &definition.parameters,
            Self::Template(_, parameters) => parameters,
            Self::Native(_) | Self::Plugin { .. } => &[],
        }
    }

    pub fn parameter(&self, name: &str) -> Option<&'p Parameter> {
        self.parameters()
            .iter()
            .find(|parameter| parameter.name == name)
    }

    /// Every name that it takes, its own first.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self
            .parameters()
            .iter()
            .map(|parameter| parameter.name.as_str())
            .collect();
        match self {
            Self::Template(..) => return names,
            Self::Code(_) => {}
            Self::Native(description) => names.extend(
                description
                    .attributes
                    .iter()
                    .map(|attribute| attribute.name),
            ),
            Self::Plugin { declared, .. } => {
                names.extend(declared.attributes.iter().map(|(name, _)| name.as_str()))
            }
        }
        let common: Vec<_> = ["name"]
            .into_iter()
            .chain(METAPARAMETERS)
            .filter(|name| !names.contains(name))
            .collect();
        [names, common].concat()
    }

    pub fn class(&self) -> Option<&'p Definition> {
        match self {
            Self::Code(definition) if is_class(definition) => Some(definition),
            _ => None,
        }
    }

    /// For messages, such as "the class 'ntp'".
    pub fn described(&self) -> String {
        match self {
            Self::Code(definition) => {
                format!("the {} '{}'", definition.kind.noun(), definition.name)
            }
            Self::Native(description) => format!("the resource type '{}'", description.name),
            Self::Plugin { name, .. } => format!("the resource type '{name}'"),
            Self::Template(file, _) => {
                format!(
                    "the template '{}'",
                    file.place.path.file_name().unwrap_or_default().display()
                )
            }
        }
    }
}

pub(crate) fn is_class(definition: &Definition) -> bool {
    matches!(definition.kind, DefinitionKind::Class { .. })
}

impl Project {
    pub fn class(&self, name: &str) -> Option<&Definition> {
        self.definition(Space::Resource, &names::canonical(name))
            .filter(|definition| is_class(definition))
    }

    pub fn resource_type(&self, name: &str) -> Option<Target<'_>> {
        let name = names::canonical(name);
        let defined = || {
            self.definition(Space::Resource, &name)
                .filter(|definition| !is_class(definition))
        };
        bunraku_types::describe(&name)
            .map(Target::Native)
            .or_else(|| self.plugin_type(&name))
            .or_else(|| defined().map(Target::Code))
    }

    fn plugin_type(&self, name: &Str) -> Option<Target<'_>> {
        if name.contains("::") {
            return None;
        }
        let (_, _, path) = self
            .environment
            .modules()
            .plugin(&[PluginKind::ResourceType], name)?;
        let known = self.plugin_types.read().get(name).cloned();
        let declared = known.unwrap_or_else(|| {
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            let read = Arc::new(PluginType::read(&text));
            self.plugin_types.write().insert(name.clone(), read.clone());
            read
        });
        Some(Target::Plugin {
            name: name.clone(),
            file: path,
            declared,
        })
    }

    /// That of a built-in resource type, or of the twin of a module's.
    pub fn description(&self, target: &Target<'_>) -> Option<&'static Description> {
        match target {
            Target::Native(description) => Some(description),
            Target::Plugin { name, .. } => self.environment.description(name),
            Target::Code(_) | Target::Template(..) => None,
        }
    }

    /// The template that `epp(name)` renders, if it declares its parameters.
    pub fn template(&self, name: &str) -> Option<Target<'_>> {
        let at = |name: &str| self.file(&self.module_file("templates", name)?);
        let file = at(name).or_else(|| at(&format!("{name}.epp")))?;
        let Content::Template(template) = &file.content else {
            return None;
        };
        Some(Target::Template(file, template.parameters.as_deref()?))
    }
}
