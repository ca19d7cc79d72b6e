//! What Rust describes to Ruby, in a request or in the answer to a question.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Location, Str};
use bunraku_catalog::Reference;
use bunraku_value::{Hash, Opaque, Value, hash};

use super::encode::{list, path_value};
use super::shape::FromRuby;

/// A function or data type, which Ruby loads at first need.
#[derive(Clone, Copy)]
pub struct PluginFile<'a> {
    pub name: &'a str,
    pub file: &'a Path,
}

impl From<PluginFile<'_>> for Value {
    fn from(plugin: PluginFile<'_>) -> Self {
        list([plugin.name.into(), path_value(plugin.file)])
    }
}

/// A value of Puppet code that Ruby may change in place, or give back. It crosses as the value and
/// a table of its arrays and hashes, by the numbers with which Ruby refers to them.
pub struct Loan(pub Value);

impl Opaque for Loan {
    fn class_name(&self) -> &str {
        "Loan"
    }
}

impl fmt::Display for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Loan> for Value {
    fn from(loan: Loan) -> Self {
        Self::Opaque(Arc::new(loan))
    }
}

/// A lambda of Puppet code, which a Ruby function gets as its block.
pub struct Lambda {
    pub id: usize,
    pub parameter_names: Vec<Str>,
    pub required_count: usize,
    pub takes_more: bool,
}

impl From<Lambda> for Value {
    fn from(lambda: Lambda) -> Self {
        // As `Proc#arity` has it.
        let required = lambda.required_count as i64;
        let arity = if lambda.takes_more {
            -required - 1
        } else {
            required
        };
        let names = Value::from_iter(lambda.parameter_names);
        list([lambda.id.into(), names, arity.into()])
    }
}

/// A block of Ruby, which a function of the compile gets as its lambda.
#[derive(Clone, Copy, PartialEq)]
pub struct BlockOffer {
    pub id: i64,
    pub parameter_count: usize,
}

impl FromRuby for BlockOffer {
    fn from_ruby(value: &Value) -> Option<Self> {
        let (id, parameter_count) = FromRuby::from_ruby(value)?;
        Some(Self {
            id,
            parameter_count,
        })
    }
}

/// One location of a level of Hiera.
pub struct BackendPlace {
    pub context_id: u64,
    pub dispatch: usize,
    /// What calls that ran without Ruby have put in the context's cache.
    pub cached: Hash,
    /// Only the first time: Ruby keeps it until the compile ends.
    pub context: Option<LookupContext>,
}

/// What Ruby makes a `Puppet::LookupContext` of.
pub struct LookupContext {
    /// The context as a value of the language.
    pub value: Value,
    pub options: Hash,
    pub module_name: Option<Str>,
}

impl From<BackendPlace> for Value {
    fn from(place: BackendPlace) -> Self {
        let id = Value::Int(place.context_id as i64);
        let mut fields = vec![id, place.dispatch.into(), place.cached.into()];
        if let Some(context) = place.context {
            fields.extend([
                context.value,
                context.options.into(),
                context.module_name.into(),
            ]);
        }
        fields.into()
    }
}

/// A resource of the compile. Ruby asks for all else by `id`, since later code may change it.
pub struct ResourceName<'a> {
    pub id: u32,
    pub reference: &'a Reference,
}

impl From<ResourceName<'_>> for Value {
    fn from(name: ResourceName<'_>) -> Self {
        let Reference { type_name, title } = name.reference;
        list([name.id.into(), type_name.into(), title.into()])
    }
}

/// A resource of the compile, as it is at this moment.
pub struct ResourceDetails<'a> {
    pub parameters: Hash,
    /// The attributes that its title sets.
    pub from_title: Hash,
    pub tags: &'a [Str],
    pub location: Option<&'a Location>,
    pub scope: u32,
    pub is_virtual: bool,
    pub exported: bool,
    pub evaluated: bool,
    /// It is neither a class nor of a defined type.
    pub is_builtin: bool,
}

impl From<ResourceDetails<'_>> for Value {
    fn from(details: ResourceDetails<'_>) -> Self {
        Self::Hash(hash! {
            "parameters" => details.parameters,
            "from_title" => details.from_title,
            "tags" => Value::from_iter(details.tags),
            "file" => details.location.and_then(Location::file),
            "line" => details.location.map(Location::line),
            "scope" => details.scope,
            "virtual" => details.is_virtual,
            "exported" => details.exported,
            "evaluated" => details.evaluated,
            "builtin" => details.is_builtin,
        })
    }
}

/// The code that a scope runs.
pub enum ScopeSource<'a> {
    Main,
    Definition {
        name: &'a Str,
        kind: SourceKind,
        module: &'a Str,
        location: Location,
        parameters: Vec<&'a Str>,
    },
}

#[derive(Clone, Copy)]
pub enum SourceKind {
    Class,
    DefinedType,
    Node,
}

impl From<ScopeSource<'_>> for Value {
    fn from(source: ScopeSource<'_>) -> Self {
        let ScopeSource::Definition {
            name,
            kind,
            module,
            location,
            parameters,
        } = source
        else {
            return Value::from_iter(["", "hostclass", ""]);
        };
        let kind = match kind {
            SourceKind::Class => "hostclass",
            SourceKind::DefinedType => "definition",
            SourceKind::Node => "node",
        };
        let parameters: Hash = parameters
            .into_iter()
            .map(|name| (name, Value::Undef))
            .collect();
        list([
            name.into(),
            kind.into(),
            module.into(),
            location.file().into(),
            location.line().into(),
            parameters.into(),
        ])
    }
}

/// Where the call that is running stands, if Puppet code made it.
pub struct CallPlace(pub Option<Location>);

impl From<CallPlace> for Value {
    fn from(place: CallPlace) -> Self {
        let Some(location) = place.0 else {
            return list([]);
        };
        let file = location.file().map_or("unknown".into(), Value::from);
        list([file, location.line().into()])
    }
}

/// The node that is being compiled.
pub struct NodeData {
    pub name: Str,
    pub facts: Hash,
    pub parameters: Hash,
    pub classes: Hash,
    pub trusted: Hash,
    pub server_facts: Hash,
}

impl From<NodeData> for Value {
    fn from(node: NodeData) -> Self {
        list([
            node.name.into(),
            node.facts.into(),
            node.parameters.into(),
            node.classes.into(),
            node.trusted.into(),
            node.server_facts.into(),
        ])
    }
}

/// A resource of the catalog that is being applied.
pub struct DeclaredResource {
    pub reference: Reference,
    pub parameters: Hash,
    pub sensitive_parameters: Vec<Str>,
    pub tags: Vec<Str>,
    pub location: Option<Location>,
    /// The attributes whose deferred values are still to come.
    pub deferred: Vec<Str>,
    /// The place of what contains it, among the resources of the run.
    pub container: Option<usize>,
    /// Ruby's own number for it, if a plugin made it.
    pub handle: Option<i64>,
    /// Its place among the resources of the run.
    pub index: Option<usize>,
}

impl From<DeclaredResource> for Value {
    fn from(resource: DeclaredResource) -> Self {
        let location = resource.location.as_ref();
        let parameters = with_symbols(&resource.parameters);
        Self::Hash(with_symbols(&hash! {
            "type" => resource.reference.type_name,
            "title" => resource.reference.title,
            "parameters" => parameters,
            "sensitive_parameters" => Value::from_iter(resource.sensitive_parameters),
            "tags" => Value::from_iter(resource.tags),
            "file" => location.and_then(Location::file),
            "line" => location.map(Location::line),
            "deferred" => Value::from_iter(resource.deferred),
            "container" => resource.container,
            "handle" => resource.handle,
            "index" => resource.index,
        }))
    }
}

/// Ruby reads a symbol as a key much faster than a string.
fn with_symbols(entries: &Hash) -> Hash {
    entries
        .iter()
        .map(|(key, value)| (Value::Symbol(key.to_string().into()), value.clone()))
        .collect()
}

/// What a `source` is, for `Puppet::FileServing::Metadata`.
pub struct SourceMetadata {
    /// `file`, `directory` or `link`.
    pub kind: &'static str,
    pub checksum: Str,
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
}

impl From<SourceMetadata> for Value {
    fn from(file: SourceMetadata) -> Self {
        list([
            file.kind.into(),
            file.checksum.into(),
            file.mode.into(),
            file.owner.into(),
            file.group.into(),
        ])
    }
}

/// The bytes of a `source`, for `Puppet::FileServing::Content`.
pub struct SourceContent(pub Vec<u8>);

impl From<SourceContent> for Value {
    fn from(content: SourceContent) -> Self {
        list([Value::from_bytes(content.0)])
    }
}
