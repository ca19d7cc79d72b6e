//! The resources of a compile, from their declaration to the catalog.
//!
//! `declare` and `classes` put them into the `table`, and `instances` runs the bodies of those that
//! have one. What can't be done at once waits in [`Pending`]: `collectors` (with `candidates` and
//! `imports`), `overrides` and `relationships`. `finish` makes the catalog, of `plain` resources.

mod candidates;
mod classes;
mod collectors;
mod declare;
mod finish;
mod imports;
mod instances;
mod overrides;
mod parameters;
mod plain;
mod relationships;
mod table;

use std::sync::Arc;

use bunraku_base::{Location, Result, Str, bail, names};
use bunraku_catalog::{Kind, Reference};
use bunraku_value::{Hash, Type, TypeKind, Value};

pub use bunraku_syntax::ast::Form;

pub(crate) use collectors::{CollectorHandle, Query};
pub(crate) use finish::Afterwards;
pub(crate) use imports::Store;
pub use imports::{StoreReader, WHOLE_PARAMETERS};
pub(crate) use parameters::{Parameter, Parameters};
pub(crate) use table::{ResourceId, ResourceTable, parse_title};

use crate::load::{CodeId, ResourceType};
use crate::scope::ScopeId;

/// A resource while the compile may still change it. Classes and the node are resources too.
pub(crate) struct Resource {
    pub reference: Reference,
    /// A title that is no string, which only a function can give.
    pub odd_title: Option<Value>,
    pub resource_type: Arc<ResourceType>,
    pub kind: Kind,
    pub location: Option<Location>,
    pub parameters: Parameters,
    /// They are only ever added to.
    pub tags: Vec<Str>,
    /// How many of its container's tags it has been given.
    inherited_tag_count: usize,
    /// The scope that declared it.
    pub scope: ScopeId,
    /// The class, node or defined resource that this scope is the body of.
    pub container: ResourceId,
    /// The code that declared it. Only that and its subclasses may override it.
    pub declarer: CodeId,
    pub is_virtual: bool,
    pub exported: bool,
    /// Whether the body of its class or defined type has started.
    pub evaluated: bool,
    /// What it contains, if it is a stage or has a body.
    pub contents: Vec<ResourceId>,
}

/// Work that waits until the code that is running has ended.
#[derive(Default)]
pub(crate) struct Pending {
    /// Resources with a body that has not run.
    waiting: Vec<ResourceId>,
    overrides: Vec<overrides::Override>,
    collectors: Vec<collectors::Collector>,
    /// What `realize` asked for and was not declared yet.
    unrealized: Vec<(Reference, Option<Location>)>,
    relationships: Vec<relationships::Relationship>,
    /// Code whose collector has overridden something. In Puppet it may override anything from then
    /// on.
    privileged: Vec<CodeId>,
    /// The node that each collected resource came from.
    exporters: bunraku_base::Map<ResourceId, Str>,
}

impl Resource {
    /// An attribute that is set, and is not `undef`.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.parameters
            .get(name)
            .map(|parameter| &parameter.value)
            .filter(|value| !value.is_undef())
    }

    /// Those that are not `undef`.
    pub fn attributes(&self) -> Hash {
        let set = self.parameters.defined();
        set.map(|each| (&each.name, each.value.clone())).collect()
    }

    /// Setting `tag` adds those tags too.
    pub fn set(&mut self, parameter: Parameter) -> Result<()> {
        if parameter.name == "tag" {
            self.tag(&parameter.value)
                .map_err(|error| error.at(self.location.clone()))?;
        }
        self.parameters.set(parameter);
        Ok(())
    }

    pub fn tag(&mut self, tags: &Value) -> Result<()> {
        for tag in tags.flattened().into_iter().filter(|tag| !tag.is_undef()) {
            let tag = match tag {
                Value::Str(text) => text,
                other => other.to_string().into(),
            };
            if !names::is_valid_tag(&tag) {
                bail!(
                    "'{tag}' is not a valid tag: use letters, digits, '_', and after the first \
                     also ':', '.' and '-'"
                );
            }
            add_tags(&mut self.tags, tags_of(&tag));
        }
        Ok(())
    }

    pub fn is_class(&self) -> bool {
        self.reference.type_name == "Class"
    }

    /// Sets an attribute in the name of the code that declared it, without a place.
    fn set_own(&mut self, name: &Str, value: Value) -> Result<()> {
        self.set(Parameter::new(name.clone(), value, self.declarer))
    }
}

/// A name in lower case, then each of its segments.
pub(crate) fn tags_of(name: &str) -> impl Iterator<Item = Str> + use<> {
    let whole = names::lowercase(name);
    let segments: Vec<Str> = if names::split_last(&whole).is_some() {
        names::segments(whole.trim_end_matches("::"))
            .map(Str::from)
            .collect()
    } else {
        Vec::new()
    };
    std::iter::once(whole).chain(segments)
}

/// Adds a container's tags, among which none stands twice.
fn inherit(tags: &mut Vec<Str>, outer: &[Str]) {
    let own = tags.len();
    for (index, tag) in outer.iter().enumerate() {
        if !tags[..own].contains(tag) {
            tags.reserve_exact(outer.len() - index);
            tags.push(tag.clone());
        }
    }
}

pub(crate) fn add_tags(tags: &mut Vec<Str>, more: impl IntoIterator<Item = Str>) {
    for tag in more {
        if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
}

/// The resource or class that a value such as `File['/x']` refers to.
pub fn reference_in(value: &Value) -> Option<Reference> {
    match value.as_type()?.kind() {
        TypeKind::Resource {
            type_name: Some(type_name),
            title: Some(title),
        } if type_name != "Class" => Some(Reference {
            type_name: type_name.clone(),
            title: title.clone(),
        }),
        TypeKind::Resource {
            type_name: Some(_),
            title: Some(name),
        }
        | TypeKind::Class(Some(name)) => Some(Reference::of_class(name)),
        _ => None,
    }
}

/// The other way: a reference as a value.
pub(crate) fn value_of(reference: &Reference) -> Value {
    let Reference { type_name, title } = reference;
    Value::Type(Type::new(match type_name.as_str() {
        "Class" => TypeKind::Class(Some(names::lowercase(title))),
        _ => TypeKind::Resource {
            type_name: Some(type_name.clone()),
            title: Some(title.clone()),
        },
    }))
}
