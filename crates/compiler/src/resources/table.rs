//! Resources in the order of their declaration, and the names that they answer to.

use std::ops::{Index, IndexMut};

use bunraku_base::{DiagnosticKind, Map, Result, Str, bail, error};
use bunraku_catalog::Reference;
use bunraku_value::Value;

use super::{Parameters, Resource, inherit};

use crate::load::ResourceType;

const RESOURCE_LIMIT: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ResourceId(pub u32);

/// The three that every catalog starts with.
impl ResourceId {
    pub const MAIN_STAGE: Self = Self(0);
    pub const SETTINGS: Self = Self(1);
    pub const MAIN: Self = Self(2);
}

#[derive(Default)]
pub(crate) struct ResourceTable {
    all: Vec<Resource>,
    /// By title, by alias and by the value of a lone namevar.
    by_name: Map<Reference, ResourceId>,
    /// By the values of several namevars.
    by_key: Map<(Str, Vec<Value>), ResourceId>,
    by_type: Map<Str, Vec<ResourceId>>,
    /// The classes and the node that have been evaluated.
    pub classes: Vec<Str>,
    /// Of the catalog as a whole.
    pub tags: bunraku_base::OrderedSet<Str>,
}

impl ResourceTable {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            all: Vec::with_capacity(capacity),
            by_name: Map::with_capacity_and_hasher(capacity, Default::default()),
            ..Self::default()
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Resource> {
        self.all.iter()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.all
            .iter_mut()
            .flat_map(|resource| resource.parameters.values_mut())
    }

    pub fn ids(&self) -> impl Iterator<Item = ResourceId> + use<> {
        (0..self.all.len() as u32).map(ResourceId)
    }

    pub fn of_type(&self, type_name: &str) -> &[ResourceId] {
        self.by_type.get(type_name).map_or(&[], Vec::as_slice)
    }

    /// By its title, an alias or its name, exactly as written.
    pub fn named(&self, reference: &Reference) -> Option<ResourceId> {
        self.by_name.get(reference).copied()
    }

    /// As `named`, or else the one whose namevars are what this title would give, as `File['/a/']`
    /// finds `/a`.
    pub fn find(&self, reference: &Reference) -> Result<Option<ResourceId>> {
        if let Some(found) = self.named(reference) {
            return Ok(Some(found));
        }
        let Some(&sibling) = self.of_type(&reference.type_name).first() else {
            return Ok(None);
        };
        let resource_type = &self[sibling].resource_type;
        let key = namevar_values(resource_type, &reference.title, &Parameters::default())?;
        Ok(self.keyed(&reference.type_name, &key))
    }

    /// The resource, then what declared it, and so on outward.
    pub fn with_containers(&self, id: ResourceId) -> impl Iterator<Item = ResourceId> {
        let container = |&id: &ResourceId| Some(self[id].container).filter(|&outer| outer != id);
        std::iter::successors(Some(id), container)
    }

    /// Tags pass inward only at the end, so this asks the containers too.
    pub fn has_tag(&self, id: ResourceId, tag: &Str) -> bool {
        self.with_containers(id)
            .any(|id| self[id].tags.contains(tag))
    }

    /// Adds the tags that the declaring container has by now.
    pub fn inherit_tags(&mut self, id: ResourceId) {
        let container = self[id].container;
        if container != id {
            let mut tags = std::mem::take(&mut self[id].tags);
            inherit(&mut tags, &self[container].tags);
            self[id].tags = tags;
            self[id].inherited_tag_count = self[container].tags.len();
        }
    }

    fn keyed(&self, type_name: &Str, key: &[Value]) -> Option<ResourceId> {
        match key {
            [Value::Str(title)] => self.named(&Reference {
                type_name: type_name.clone(),
                title: title.clone(),
            }),
            _ => self.by_key.get(&(type_name.clone(), key.to_vec())).copied(),
        }
    }

    /// Fails if another resource of the type answers to any of its names.
    pub fn add(&mut self, resource: Resource) -> Result<ResourceId> {
        if self.all.len() >= RESOURCE_LIMIT {
            bail!("the catalog has more resources than the limit of {RESOURCE_LIMIT}");
        }
        let id = ResourceId(self.all.len() as u32);
        let type_name = resource.reference.type_name.clone();
        let other_keys = other_keys_of(&resource)?;
        if let Some(earlier) = self.named(&resource.reference) {
            let title = Value::from(&resource.reference.title);
            return Err(clash(&resource, &self[earlier], &[title]));
        }
        for key in &other_keys {
            if let Some(earlier) = self.keyed(&type_name, key) {
                return Err(clash(&resource, &self[earlier], key));
            }
        }
        self.by_name.insert(resource.reference.clone(), id);
        for key in other_keys {
            match key.as_slice() {
                [Value::Str(title)] => self.by_name.insert(
                    Reference {
                        type_name: type_name.clone(),
                        title: title.clone(),
                    },
                    id,
                ),
                _ => self.by_key.insert((type_name.clone(), key), id),
            };
        }
        self.by_type.entry(type_name).or_default().push(id);
        self.all.push(resource);
        Ok(id)
    }
}

/// What a resource answers to beside its title: its aliases, and the values of its namevars.
fn other_keys_of(resource: &Resource) -> Result<Vec<Vec<Value>>> {
    let title = &resource.reference.title;
    let mut keys = Vec::new();
    for alias in resource
        .value("alias")
        .map(Value::flattened)
        .unwrap_or_default()
    {
        if !alias.is_undef() {
            keys.push(vec![alias]);
        }
    }
    let resource_type = &resource.resource_type;
    if resource_type
        .schema()
        .is_none_or(|schema| schema.isomorphic)
        && !resource.is_class()
        && !is_named_by_its_title(resource)
    {
        let key = namevar_values(resource_type, title, &resource.parameters)?;
        if !matches!(key.as_slice(), [Value::Str(name)] if name == title) {
            keys.push(key);
        }
    }
    Ok(keys)
}

/// The usual case, which needs no look at the parts of the title.
pub(super) fn is_named_by_its_title(resource: &Resource) -> bool {
    let resource_type = &resource.resource_type;
    let namevar = resource_type.namevar();
    resource_type.namevars.len() <= 1
        && whole_title_attribute(resource_type, &resource.reference.title) == Some(namevar)
        && resource.value(namevar).is_none()
}

/// The one attribute that a title sets, if it plainly takes all of it.
fn whole_title_attribute<'t>(resource_type: &'t ResourceType, title: &str) -> Option<&'t str> {
    let schema = resource_type.schema();
    let Some(pattern) = schema.and_then(|schema| schema.title_patterns.first()) else {
        return Some(resource_type.namevar());
    };
    match &pattern.attributes[..] {
        [attribute] if pattern.takes_whole(title) => Some(attribute),
        _ => None,
    }
}

fn clash(new: &Resource, earlier: &Resource, key: &[Value]) -> bunraku_base::Diagnostic {
    let error = if new.reference != earlier.reference {
        let name: Vec<_> = key
            .iter()
            .filter(|part| !part.is_undef())
            .map(|part| part.code().to_string())
            .collect();
        error!(
            "{} and {} both stand for {}",
            new.reference,
            earlier.reference,
            name.join(", ")
        )
    } else if new.is_class() && earlier.location.is_none() {
        error!("{} is already included", new.reference)
            .hint("declare it with its parameters before any 'include', or set them in Hiera")
    } else {
        error!("{} is declared twice", new.reference)
    };
    error
        .of_kind(DiagnosticKind::DuplicateResource)
        .phrased(crate::phrases::of_clash(new, earlier, key))
        .at(new.location.clone())
        .related(earlier.location.clone(), "the first declaration")
}

/// The attributes that a title sets.
pub(crate) fn parse_title(resource_type: &ResourceType, title: &Str) -> Result<Vec<(Str, Value)>> {
    if let Some(attribute) = whole_title_attribute(resource_type, title) {
        return Ok(vec![(attribute.into(), title.into())]);
    }
    let schema = resource_type.schema().into_iter();
    for pattern in schema.flat_map(|schema| &schema.title_patterns) {
        if let Some(captures) = pattern.pattern.captures(title)? {
            let values = captures.groups(title).skip(1).map(Value::from);
            return Ok(pattern.attributes.iter().cloned().zip(values).collect());
        }
    }
    bail!(
        "'{title}' has none of the forms that the title of a {} may have",
        resource_type.name
    )
}

/// What makes a resource the same thing as another of its type.
fn namevar_values(
    resource_type: &ResourceType,
    title: &Str,
    parameters: &Parameters,
) -> Result<Vec<Value>> {
    let from_title = parse_title(resource_type, title)?;
    let value = |name: &str| {
        let given = parameters
            .get(name)
            .map(|parameter| &parameter.value)
            .filter(|value| !value.is_undef());
        given.or_else(|| {
            from_title
                .iter()
                .find(|(known, value)| known == name && !value.is_undef())
                .map(|(_, value)| value)
        })
    };
    let name = || {
        value(resource_type.namevar())
            .or(value("name"))
            .cloned()
            .unwrap_or_else(|| title.into())
    };
    if resource_type.namevars.len() <= 1 {
        return Ok(name().flattened());
    }
    let value_of = |namevar: &str| match namevar {
        "name" => name(),
        other => value(other).cloned().unwrap_or_default(),
    };
    Ok(resource_type
        .namevars
        .iter()
        .flat_map(|namevar| value_of(namevar).flattened())
        .collect())
}

impl Index<ResourceId> for ResourceTable {
    type Output = Resource;

    fn index(&self, id: ResourceId) -> &Resource {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<ResourceId> for ResourceTable {
    fn index_mut(&mut self, id: ResourceId) -> &mut Resource {
        &mut self.all[id.0 as usize]
    }
}
