//! Resource types: built in, from a plugin, or defined in the language.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Str, error, names};
use bunraku_catalog::schema::TypeSchema;

use bunraku_types::Description;

use super::CodeId;
use crate::environment::CodeFolder;
use crate::{Compiler, Environment, PluginKind};

/// What a declaration needs to know of its type.
pub(crate) struct ResourceType {
    /// With capitalized segments.
    pub name: Str,
    pub behaviour: Behaviour,
    /// What the type's name adds to each resource's tags.
    pub tags: Vec<Str>,
    /// Sorted.
    pub namevars: Vec<Str>,
}

/// What becomes of a resource of a type.
pub(crate) enum Behaviour {
    /// The transaction applies it.
    Primitive(Arc<TypeSchema>),
    Defined(CodeId),
    /// A class or a node.
    Container(CodeId),
}

impl ResourceType {
    pub fn new(name: &str, behaviour: Behaviour) -> Arc<Self> {
        let tags = crate::resources::tags_of(name).collect();
        let attributes = if let Behaviour::Primitive(schema) = &behaviour {
            &schema.attributes[..]
        } else {
            &[]
        };
        let namevars = attributes.iter().filter(|each| each.is_namevar);
        let mut namevars = Vec::from_iter(namevars.map(|each| each.name.clone()));
        namevars.sort_unstable();
        Arc::new(Self {
            name: names::capitalize_segments(name),
            behaviour,
            tags,
            namevars,
        })
    }

    pub fn schema(&self) -> Option<&TypeSchema> {
        if let Behaviour::Primitive(schema) = &self.behaviour {
            Some(schema)
        } else {
            None
        }
    }

    pub fn code(&self) -> Option<CodeId> {
        if let Behaviour::Defined(code) | Behaviour::Container(code) = self.behaviour {
            Some(code)
        } else {
            None
        }
    }

    /// The attribute that `name` stands for.
    pub fn namevar(&self) -> &str {
        match &self.namevars[..] {
            [only] => only,
            _ => "name",
        }
    }
}

impl Environment {
    /// That of a built-in type which no module replaces, or of the twin of a module's type.
    pub fn description(&self, name: &str) -> Option<&'static Description> {
        let read = |path: &str| {
            let (_, _, file) = self.modules().plugin(&[PluginKind::ResourceType], name)?;
            // The `lib` of `lib/puppet/type/name.rb`.
            self.files.read(&file.ancestors().nth(3)?.join(path)).ok()
        };
        self.descriptions
            .get_or(name, || match bunraku_types::describe(name) {
                Some(_) if bunraku_types::is_replaced(name, &read) => None,
                None if self.options.native => bunraku_types::twin(name, &read),
                built_in => built_in,
            })
    }
}

impl Compiler {
    pub(crate) fn find_resource_type(
        &mut self,
        written: &str,
    ) -> Result<Option<Arc<ResourceType>>> {
        if let Some(known) = self.loaded.resource_types.get(written) {
            return Ok(Some(known.clone()));
        }
        let name = names::canonical(written);
        let behaviour = match self.find_schema(&name)? {
            Some(schema) => Behaviour::Primitive(schema),
            None => match self.find_definition(&name)? {
                Some(id) if !self.loaded.is_class(id) => Behaviour::Defined(id),
                _ => return Ok(None),
            },
        };
        let found = ResourceType::new(&name, behaviour);
        self.loaded
            .resource_types
            .insert(written.into(), found.clone());
        Ok(Some(found))
    }

    pub(crate) fn resource_type(&mut self, name: &str) -> Result<Arc<ResourceType>> {
        self.find_resource_type(name)?.ok_or_else(|| {
            let error = error!("unknown resource type '{name}'")
                .of_unknown_name(name)
                .phrased(format_args!("Unknown resource type: '{name}'"));
            self.unknown_type(error, name)
        })
    }

    pub(super) fn unknown_type(&self, error: Diagnostic, written: &str) -> Diagnostic {
        let name = names::canonical(written);
        if self.loaded.by_name.contains_key(&name) {
            return error.hint(format!(
                "it is a class: write Class['{name}'], or include it"
            ));
        }
        let plugins = self
            .environment
            .modules()
            .plugin_names(PluginKind::ResourceType);
        let builtin = bunraku_types::builtin_names().map(|name| -> &str { name });
        let error = error.suggest(
            &name,
            builtin
                .chain(plugins)
                .chain(self.loaded.names().map(Str::as_str)),
        );
        if name.contains("::") {
            self.environment
                .say_where_expected(error, CodeFolder::Manifests, &name)
        } else {
            error
        }
    }

    /// The attributes of a type that the transaction applies.
    pub fn find_schema(&mut self, name: &str) -> Result<Option<Arc<TypeSchema>>> {
        if name.contains("::") {
            return Ok(None);
        }
        if let Some(known) = self.environment.schemas.get(name) {
            return Ok(known);
        }
        let schema = match bunraku_types::builtin_schema(name) {
            Some(builtin) if self.environment.description(name).is_some() => {
                Some(self.with_added_attributes(builtin)?)
            }
            _ => self.plugin_schema(name)?,
        };
        Ok(self.environment.schemas.keep(name.into(), schema))
    }

    fn plugin_schema(&mut self, name: &str) -> Result<Option<Arc<TypeSchema>>> {
        let Some((_, _, file)) = self
            .environment
            .modules()
            .plugin(&[PluginKind::ResourceType], name)
        else {
            return Ok(None);
        };
        if let Some(twin) = self.environment.description(name) {
            return twin.schema().map(|schema| Some(Arc::new(schema)));
        }
        Ok(Some(Arc::new(self.ruby_schema(name, &file)?)))
    }
}
