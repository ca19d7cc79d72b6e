//! A catalog that stays here, while Ruby asks for one resource at a time.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Map, Result, Str, error, names, with_stack};
use bunraku_catalog::schema::TypeSchema;
use bunraku_catalog::{Catalog, Reference, Resource};
use bunraku_compiler::{Compiled, Compiler, Directory, Environment, Node};
use bunraku_diff::{cycles, refusals};
use bunraku_value::{Hash, Value, hash};

use crate::failure;
use crate::relations::{Automatic, Relations};

pub(crate) struct KeptCatalog {
    pub environment: Arc<Environment>,
    pub node: Node,
    catalog: Catalog,
    names: Names,
    /// A relationship with a resource that stayed virtual, which only the compile knew of.
    unrealized: Option<refusals::Refusal>,
    /// Made at first need.
    relations: Option<Relations>,
}

struct Names {
    directory: Directory,
    indexes: Map<Reference, usize>,
}

impl Names {
    /// By its title, an alias or its namevar.
    fn find(&self, reference: &Reference) -> Option<usize> {
        let by_other_name = || self.indexes.get(self.directory.find(reference)?);
        self.indexes.get(reference).or_else(by_other_name).copied()
    }
}

/// A spec sees the results of deferred calls, as if the agent had made them before all else.
pub(crate) fn resolve_deferred(compiler: &mut Compiler, resources: &mut [Resource]) -> Result<()> {
    for resource in resources {
        for (name, value) in resource.parameters.iter_mut() {
            if !value.any_part(&|part| part.as_deferred().is_some()) {
                continue;
            }
            let result =
                resolved(compiler, value).map_err(|error| error.at(resource.location.clone()))?;
            if result.is_sensitive() && !resource.sensitive_parameters.contains(name) {
                resource.sensitive_parameters.push(name.clone());
            }
            *value = result.unwrapped().clone();
        }
    }
    Ok(())
}

fn resolved(compiler: &mut Compiler, value: &Value) -> Result<Value> {
    with_stack(|| {
        if let Some((name, arguments)) = value.as_deferred() {
            let arguments = arguments.iter().map(|each| resolved(compiler, each));
            let mut arguments = arguments.collect::<Result<Vec<_>>>()?;
            let Some(variable) = name.strip_prefix('$') else {
                return compiler.call(name, &arguments, None);
            };
            arguments.insert(0, compiler.call("getvar", &[variable.into()], None)?);
            return compiler.call("dig", &arguments, None);
        }
        match value {
            Value::Sensitive(hidden) => resolved(compiler, hidden).map(Value::sensitive),
            Value::Array(array) => array.iter().map(|each| resolved(compiler, each)).collect(),
            Value::Hash(hash) => {
                let entry =
                    |(key, value): (&Value, _)| Ok((key.clone(), resolved(compiler, value)?));
                hash.iter()
                    .map(entry)
                    .collect::<Result<Hash>>()
                    .map(Value::from)
            }
            other => Ok(other.clone()),
        }
    })
}

/// What a spec looks at: the node's own resources, or those that it exports.
pub(crate) fn chosen_part(compiled: Compiled, only_exported: bool) -> Catalog {
    if !only_exported {
        return compiled.catalog;
    }
    Catalog {
        resources: compiled.exported,
        edges: Vec::new(),
        ..compiled.catalog
    }
}

fn namevars(schema: &TypeSchema) -> impl Iterator<Item = &Str> {
    let attributes = schema.attributes.iter();
    attributes
        .filter(|each| each.is_namevar)
        .map(|each| &each.name)
}

impl KeptCatalog {
    pub fn new(catalog: Catalog, compiler: Compiler, node: Node) -> Self {
        let references = catalog.resources.iter().map(|each| each.reference.clone());
        Self {
            environment: compiler.environment().clone(),
            node,
            unrealized: refusals::unrealized(&compiler, &catalog).next(),
            names: Names {
                indexes: references.zip(0..).collect(),
                directory: compiler.into_directory(),
            },
            catalog,
            relations: None,
        }
    }

    /// The resources that are the work of `module`, or all.
    pub fn coverable<'a>(&'a self, module: Option<&'a str>) -> impl Iterator<Item = &'a Reference> {
        let root = module.and_then(|name| self.environment.modules().root(name));
        let manifests = root.map(|root| root.join("manifests"));
        let is_own = move |resource: &&Resource| {
            let Some(module) = module else { return true };
            let Reference { type_name, title } = &resource.reference;
            let owner = names::segments(title).next().unwrap_or_default();
            let file = resource.location.as_ref().and_then(|place| place.file());
            let is_inside = |file: &Str| {
                manifests
                    .as_ref()
                    .is_some_and(|own| Path::new(file.as_str()).starts_with(own))
            };
            (type_name != "Class" || owner.eq_ignore_ascii_case(module))
                && file.is_none_or(is_inside)
        };
        let own = self.catalog.resources.iter().filter(is_own);
        own.map(|resource| &resource.reference)
    }

    pub fn find(&self, reference: &Reference) -> Result<Value> {
        match self.names.find(reference) {
            Some(index) => self.resource(index),
            None => Ok(Value::Undef),
        }
    }

    /// The fields that `Bunraku::Spec::Resource` is made from.
    pub fn resource(&self, index: usize) -> Result<Value> {
        let resource = self.catalog.resources.get(index);
        let resource = resource.ok_or_else(|| error!("the catalog has no resource {index}"))?;
        let Reference { type_name, title } = &resource.reference;
        let schema = self.names.directory.schema(&resource.reference);
        let keys: Vec<&Str> = schema.into_iter().flat_map(namevars).collect();
        let namevar = match keys[..] {
            [only] => only.as_str(),
            _ => "name",
        };
        // A catalog leaves out the name that only repeats the title.
        let mut parameters = Hash::default();
        if keys.len() < 2 || keys.iter().any(|key| *key == namevar) {
            parameters.insert(Value::Symbol(namevar.into()), title);
        }
        for (name, value) in resource.parameters.iter() {
            parameters.insert(Value::Symbol(name.clone()), value.clone());
        }
        let location = resource.location.as_ref();
        Ok(Value::Hash(hash! {
            "index" => index,
            "type" => type_name,
            "title" => title,
            "parameters" => parameters,
            "sensitive" => Value::from_iter(&resource.sensitive_parameters),
            "tags" => resource.tags.iter().collect::<Value>(),
            "file" => location.and_then(|place| place.file()),
            "line" => location.map(|place| place.line()),
            "exported" => resource.exported,
            "builtin" => schema.is_some(),
            "namevar" => namevar,
        }))
    }

    pub fn references(&self) -> Value {
        let pair = |Resource { reference, .. }: &Resource| {
            Value::from_iter([&reference.type_name, &reference.title])
        };
        self.catalog.resources.iter().map(pair).collect()
    }

    pub fn outline(&self) -> Value {
        let catalog = &self.catalog;
        let edge = |&(outer, inner): &(usize, usize)| Value::from_iter([outer, inner]);
        Value::Hash(hash! {
            "classes" => catalog.classes.iter().collect::<Value>(),
            "tags" => catalog.tags.iter().collect::<Value>(),
            "edge_indexes" => catalog.edges.iter().map(edge).collect::<Value>(),
            "version" => catalog.version.clone(),
        })
    }

    /// An agent's first refusal, and the resources that only Ruby can judge.
    pub fn validate(&self, compiler: &mut Compiler) -> Result<Value> {
        // Puppet looks for a schedule only when it applies the resource.
        let (refused, left) = refusals::without_ruby(compiler, &self.node, &self.catalog, None);
        let in_ruby = left.iter().map(|declared| self.find(&declared.reference));
        let in_ruby: Value = in_ruby.collect::<Result<_>>()?;
        let first = refused.first().or(self.unrealized.as_ref());
        Ok(hash! { "failure" => first.map(failure::of_resource), "in_ruby" => in_ruby }.into())
    }

    pub fn relations(&mut self) -> &Relations {
        self.relate(&[])
    }

    pub fn relate(&mut self, automatic: &[Automatic]) -> &Relations {
        let find = |reference: &Reference| self.names.find(reference);
        let relations = self
            .relations
            .get_or_insert_with(|| Relations::of(&self.catalog, find));
        for one in automatic {
            relations.add(one, find);
        }
        relations
    }

    /// One way round each, as references.
    pub fn cycles(&self) -> Value {
        let automatic = self
            .relations
            .as_ref()
            .map_or(&[][..], |known| &known.automatic);
        let found = cycles::find(&self.catalog, automatic);
        let path =
            |cycle: &cycles::Cycle| cycle.path.iter().map(Reference::to_text).collect::<Value>();
        found.iter().map(path).collect()
    }
}
