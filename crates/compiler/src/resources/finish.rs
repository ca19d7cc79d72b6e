//! The end of a compile: late checks, what containers pass inward, and the catalog as plain data.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Instant;

use bunraku_base::{Location, OrderedMap, Result, Str, with_stack};
use bunraku_catalog::{self as catalog, Catalog};
use bunraku_value::{Hash, Value};

use super::parameters::is_reference;
use super::relationships::{Additions, RELATIONSHIP_ATTRIBUTES};
use super::table::{is_named_by_its_title, parse_title};
use super::{Parameter, Parameters, Resource, ResourceId, ResourceTable, inherit};
use crate::{Compiled, Compiler, Outside};

/// The metaparameters that a container gives to what it holds.
const INHERITED_ATTRIBUTES: [&str; 7] = [
    "noop", "schedule", "audit", "loglevel", "alias", "tag", "stage",
];

impl Compiler {
    pub(crate) fn finish(&mut self) -> Result<Compiled> {
        let additions = self.pending.evaluate_relationships(&mut self.resources)?;
        self.apply_waiting_overrides()?;
        self.finish_unevaluated()?;
        self.resources.pass_inward()?;
        self.pending.check_all_are_realized()?;
        for resource in self
            .resources
            .iter()
            .filter(|resource| !resource.is_virtual)
        {
            self.resources.check_relationships(resource)?;
        }
        let size = self.resources.iter().len();
        self.environment.last_size.store(size, Ordering::Relaxed);
        let mut compiled = self.resources.take_catalog(&additions)?;
        compiled.catalog.name = self.node.name.clone();
        let start = Instant::now();
        compiled.catalog.version = self.environment.catalog_version(&self.guard.interruption)?;
        if self.environment.config_version.is_some() {
            self.costs
                .add(Outside::Program, "config_version".into(), start.elapsed());
        }
        compiled.catalog.environment = self.environment.name().clone();
        let options = &self.environment.options;
        if let Some(link) = &options.reported_folder {
            for resource in compiled
                .catalog
                .resources
                .iter_mut()
                .chain(&mut compiled.exported)
            {
                report_through(link, &options.folder, &mut resource.location);
            }
        }
        Ok(compiled)
    }

    /// A resource with a body got its tags and its check when that started. The rest get them here.
    fn finish_unevaluated(&mut self) -> Result<()> {
        for id in self.resources.ids() {
            if self.resources[id].evaluated {
                continue;
            }
            self.resources.inherit_tags(id);
            let resource = &self.resources[id];
            for parameter in resource.parameters.iter() {
                self.loaded
                    .check_attribute_name(resource, &parameter.name)
                    .map_err(|error| {
                        error
                            .at(resource.location.clone())
                            .related(parameter.location.clone(), "it is set here")
                    })?;
            }
        }
        Ok(())
    }
}

/// The metaparameters that a resource has for its contents.
fn inheritance_of(resource: &Resource) -> Parameters {
    INHERITED_ATTRIBUTES
        .iter()
        .filter_map(|name| resource.parameters.get(name))
        .filter(|parameter| !parameter.value.is_undef())
        .cloned()
        .collect()
}

impl ResourceTable {
    /// Gives tags and metaparameters to the contents of the main class, breadth first.
    fn pass_inward(&mut self) -> Result<()> {
        let count = self.iter().len();
        // What each resource had when a container last gave it anything.
        let mut passed = vec![Parameters::default(); count];
        let mut visited = vec![false; count];
        let mut queue = VecDeque::from([ResourceId::MAIN]);
        while let Some(container) = queue.pop_front() {
            let place = container.0 as usize;
            let resource = &self[container];
            if resource.contents.is_empty() || visited[place] {
                continue;
            }
            visited[place] = true;
            let mut inherited = std::mem::take(&mut passed[place]);
            if inherited.is_empty() {
                inherited = inheritance_of(resource);
            }
            let tags = resource.tags.clone();
            let contents = resource.contents.clone();
            for &id in &contents {
                let inner = &mut self[id];
                for parameter in inherited.iter() {
                    if inner.value(&parameter.name).is_none() {
                        inner.set(parameter.clone())?;
                    }
                }
                if !inherited.is_empty() {
                    passed[id.0 as usize] = inheritance_of(inner);
                }
                inherit(&mut inner.tags, &tags);
            }
            queue.extend(contents);
        }
        Ok(())
    }

    /// All of the catalog but its name, version and environment.
    fn take_catalog(&mut self, additions: &Additions) -> Result<Compiled> {
        let mut resources = Vec::with_capacity(self.iter().len());
        let mut exported = Vec::new();
        // Each resource's place in the catalog. A virtual one has none.
        let mut places = Vec::with_capacity(resources.capacity());
        for resource in self.iter_mut() {
            let convert = || {
                plain_resource(resource, additions)
                    .map_err(|error| error.at(resource.location.clone()))
            };
            if resource.exported {
                exported.push(with_name_as_alias(convert()?, resource));
            }
            if resource.is_virtual {
                places.push(None);
                continue;
            }
            let plain = convert()?;
            // A deferred call may still ask for the tags of a container.
            let tags = if resource.evaluated {
                resource.tags.clone()
            } else {
                std::mem::take(&mut resource.tags)
            };
            places.push(Some(resources.len()));
            resources.push(catalog::Resource { tags, ..plain });
        }
        for root in [ResourceId::MAIN_STAGE, ResourceId::MAIN] {
            let parameters = &mut resources[root.0 as usize].parameters;
            parameters.insert("name".into(), "main".into());
        }
        let mut edges = Vec::with_capacity(resources.len());
        for (container, place) in self.iter().zip(&places) {
            let Some(from) = *place else { continue };
            let contents = container
                .contents
                .iter()
                .filter_map(|id| places[id.0 as usize]);
            edges.extend(contents.map(|to| (from, to)));
        }
        let catalog = Catalog {
            tags: self.tags.iter().cloned().collect(),
            classes: self.classes.clone(),
            edges,
            resources,
            ..Catalog::default()
        };
        Ok(Compiled {
            catalog,
            exported,
            export_edges: self.export_edges(),
        })
    }

    fn export_edges(&self) -> Vec<(catalog::Reference, catalog::Reference)> {
        let mut edges = Vec::new();
        for container in self.iter().filter(|container| !container.is_virtual) {
            for &id in &container.contents {
                let inner = &self[id];
                if inner.exported && inner.is_virtual {
                    edges.push((container.reference.clone(), inner.reference.clone()));
                }
            }
        }
        edges
    }
}

/// Without its tags, unless it is exported.
fn plain_resource(resource: &Resource, additions: &Additions) -> Result<catalog::Resource> {
    let resource_type = &resource.resource_type;
    let title = &resource.reference.title;
    let namevar = resource_type.namevar();
    let has_only_a_title = is_named_by_its_title(resource)
        && resource.odd_title.is_none()
        && resource.value("name").is_none();
    let mut parameters: OrderedMap<Str, Value> = OrderedMap::with_capacity_and_hasher(
        resource.parameters.defined().count() + usize::from(!has_only_a_title),
        Default::default(),
    );
    if !has_only_a_title {
        let from_title = parse_title(resource_type, title)?.into_iter();
        parameters.extend(from_title.filter(|(_, value)| !value.is_undef()));
    }
    let mut sensitive_parameters = Vec::new();
    for Parameter { name, value, .. } in resource.parameters.defined() {
        let name = if name == "name" {
            namevar.into()
        } else {
            name.clone()
        };
        if value.is_sensitive() {
            sensitive_parameters.push(name.clone());
        }
        let value = plain_attribute(&name, value.unwrapped(), additions);
        parameters.insert(name, value);
    }
    // A name that only repeats the title is left out.
    let given_title = resource.odd_title.clone().unwrap_or_else(|| title.into());
    parameters
        .retain(|name, value| !value.is_undef() && (name != namevar || *value != given_title));
    Ok(catalog::Resource {
        reference: resource.reference.clone(),
        kind: resource.kind,
        exported: resource.exported,
        location: resource.location.clone(),
        tags: if resource.exported {
            resource.tags.clone()
        } else {
            Vec::new()
        },
        parameters,
        sensitive_parameters,
    })
}

/// Names a place below `folder` by the link that leads there, which stays when a release goes.
fn report_through(link: &Path, folder: &Path, location: &mut Option<Location>) {
    if let Some(place) = location
        && let Some(file) = place.file()
        && let Ok(inner) = Path::new(file.as_str()).strip_prefix(folder)
    {
        *place = Location::Line {
            file: link.join(inner).to_string_lossy().as_ref().into(),
            line: place.line(),
        };
    }
}

/// An array that holds references is flattened, and one of a relationship gets what arrows add.
fn plain_attribute(name: &str, value: &Value, additions: &Additions) -> Value {
    match value {
        Value::Array(array) if RELATIONSHIP_ATTRIBUTES.contains(&name) => {
            let added = additions.to(array);
            let mut targets = value.flattened();
            targets.retain(|target| !target.is_undef());
            targets.reserve_exact(added.len());
            for target in &mut targets {
                *target = plain_value(target);
            }
            targets.extend_from_slice(added);
            targets.into()
        }
        Value::Array(_) if holds_reference(value) => {
            value.flattened().iter().map(plain_value).collect()
        }
        other => plain_value(other),
    }
}

/// PuppetDB lists a name that is not the title among the aliases, and that shows in the catalogs
/// that collect it.
fn with_name_as_alias(mut plain: catalog::Resource, resource: &Resource) -> catalog::Resource {
    let schema = resource.resource_type.schema();
    if resource.resource_type.namevars.len() > 1 {
        return plain;
    }
    let mut aliases = plain
        .parameters
        .get("alias")
        .map(Value::flattened)
        .unwrap_or_default();
    if let Some(name) = plain.parameters.get(resource.resource_type.namevar())
        && schema.is_none_or(|schema| schema.isomorphic)
        && !aliases.contains(name)
    {
        aliases.push(name.clone());
    }
    if !aliases.is_empty() {
        plain.parameters.insert("alias".into(), aliases.into());
    }
    plain
}

/// Whether there is a reference among the elements of nested arrays.
fn holds_reference(value: &Value) -> bool {
    match value {
        Value::Array(array) => with_stack(|| array.iter().any(holds_reference)),
        other => is_reference(other),
    }
}

/// With each reference as text.
fn plain_value(value: &Value) -> Value {
    match value {
        Value::Type(reference) if is_reference(value) => {
            Value::from(reference.as_attribute()).to_string().into()
        }
        Value::Array(_) | Value::Hash(_) if !value.any_part(&is_reference) => value.clone(),
        Value::Array(array) => with_stack(|| array.iter().map(plain_value).collect()),
        Value::Hash(hash) => with_stack(|| {
            hash.iter()
                .map(|(key, value)| (plain_value(key), plain_value(value)))
                .collect::<Hash>()
        })
        .into(),
        other => other.clone(),
    }
}
