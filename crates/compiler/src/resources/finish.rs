//! The end of a compile: late checks, what containers pass inward, and the catalog as plain data.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Instant;

use bunraku_base::{Location, Map, Result};
use bunraku_catalog::Catalog;

use super::plain::{plain_resource, with_name_as_alias};
use super::relationships::Additions;
use super::{Parameters, Resource, ResourceId, ResourceTable, inherit};
use crate::{Compiled, Compiler, Outside};

/// What the compiler is to do once it has made the catalog.
#[derive(Clone, Copy)]
pub(crate) enum Afterwards {
    /// Deferred calls, lookups or a spec's calls, which may read resources.
    MoreCode,
    /// So resources give their attributes to the catalog, and keep no copy.
    Nothing,
}

/// The metaparameters that a container gives to what it holds.
const INHERITED_ATTRIBUTES: [&str; 7] = [
    "noop", "schedule", "audit", "loglevel", "alias", "tag", "stage",
];

impl Compiler {
    pub(crate) fn finish(&mut self, afterwards: Afterwards) -> Result<Compiled> {
        let additions = self.pending.evaluate_relationships(&mut self.resources)?;
        self.apply_waiting_overrides(&additions)?;
        self.finish_unevaluated()?;
        self.resources.pass_inward()?;
        self.pending.check_all_are_realized()?;
        let size = self.resources.iter().len();
        self.environment.last_size.store(size, Ordering::Relaxed);
        let mut compiled = self.resources.take_catalog(&additions, afterwards)?;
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
        // What each container had when its own container last gave it anything.
        let mut passed = Map::<ResourceId, Parameters>::default();
        let mut visited = vec![false; self.iter().len()];
        let mut queue = VecDeque::from([ResourceId::MAIN]);
        while let Some(container) = queue.pop_front() {
            if std::mem::replace(&mut visited[container.0 as usize], true) {
                continue;
            }
            let resource = &self[container];
            let inherited = passed
                .remove(&container)
                .unwrap_or_else(|| inheritance_of(resource));
            let tags = resource.tags.clone();
            for id in resource.contents.clone() {
                let inner = &mut self[id];
                for parameter in inherited.iter() {
                    if inner.value(&parameter.name).is_none() {
                        inner.set(parameter.clone())?;
                    }
                }
                let mut new_tags = &tags[..];
                if inner.container == container {
                    new_tags = tags.get(inner.inherited_tag_count..).unwrap_or_default();
                }
                inherit(&mut inner.tags, new_tags);
                if inner.contents.is_empty() {
                    continue;
                }
                if !inherited.is_empty() {
                    passed.insert(id, inheritance_of(inner));
                }
                queue.push_back(id);
            }
        }
        Ok(())
    }

    /// All of the catalog but its name, version and environment. Each resource is checked and
    /// converted at one visit, since a large catalog does not fit the processor's cache.
    fn take_catalog(&mut self, additions: &Additions, afterwards: Afterwards) -> Result<Compiled> {
        let mut resources = Vec::with_capacity(self.iter().len());
        let mut exported = Vec::new();
        // Each resource's place in the catalog. A virtual one has none.
        let mut places = Vec::with_capacity(resources.capacity());
        let mut containers = Vec::new();
        for id in self.ids() {
            if !self[id].is_virtual {
                self.check_relationships(&self[id])?;
            }
            let resource = &mut self[id];
            if resource.exported {
                let plain = plain_resource(resource, additions, Afterwards::MoreCode)?;
                exported.push(with_name_as_alias(plain, resource));
            }
            if resource.is_virtual {
                places.push(None);
                continue;
            }
            if !resource.contents.is_empty() {
                containers.push((id, resources.len()));
            }
            places.push(Some(resources.len()));
            resources.push(plain_resource(resource, additions, afterwards)?);
        }
        for root in [ResourceId::MAIN_STAGE, ResourceId::MAIN] {
            let parameters = &mut resources[root.0 as usize].parameters;
            parameters.insert("name".into(), "main".into());
        }
        let mut edges = Vec::with_capacity(resources.len());
        let mut export_edges = Vec::new();
        for (container, from) in containers {
            let container = &self[container];
            for &id in &container.contents {
                match places[id.0 as usize] {
                    Some(to) => edges.push((from, to)),
                    None if self[id].exported => {
                        export_edges.push((container.reference.clone(), self[id].reference.clone()))
                    }
                    None => {}
                }
            }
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
            export_edges,
        })
    }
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
