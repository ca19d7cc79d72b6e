//! Turns the catalog's declarations into instances, and makes each known by all its names.

use bunraku_base::{Diagnostic, OrderedSet, Result, bail};
use bunraku_catalog::{Catalog, Kind};
use bunraku_types::builtin::schedule;

use super::{Entry, Transaction};
use crate::context::Amendment;
use crate::{Declaration, Instance};

/// The schedules and the filebucket that every run has, unless the catalog declares its own.
fn default_resources(has_schedules: bool) -> impl Iterator<Item = Declaration> {
    let schedules = schedule::PROVIDED.map(|name| {
        let schedule = Declaration::new("schedule", name);
        match name {
            "puppet" => schedule.with("period", "hourly").with("repeat", 2),
            _ => schedule.with("period", name),
        }
    });
    schedules
        .into_iter()
        .filter(move |_| has_schedules)
        .chain([Declaration::new("filebucket", "puppet")])
}

/// Whether it is one of the [`default_resources`].
pub(super) fn is_provided(declaration: &Declaration) -> bool {
    declaration.location().is_none()
        && matches!(declaration.type_name.as_str(), "schedule" | "filebucket")
}

impl Transaction<'_> {
    pub(super) fn load(&mut self, catalog: Catalog) -> Result<()> {
        let count = catalog.resources.len();
        self.shared.resources_mut().inlined = catalog.files;
        self.shared.resources_mut().environment = catalog.environment;
        let mut kinds = Vec::with_capacity(count);
        for resource in catalog.resources {
            kinds.push(resource.kind);
            self.declare(resource.into(), None, vec![self.entries.len()])?;
        }
        self.containment = catalog.edges;
        for &(container, content) in &self.containment {
            if container.max(content) >= count {
                bail!("the catalog has an edge to a resource that it lacks");
            }
            self.shared.resources_mut().containers[content].get_or_insert(container);
        }
        for provided in default_resources(self.shared.options.default_schedules) {
            if self.shared.resources.find(&provided.reference).is_none() {
                kinds.push(Kind::CompilableType);
                self.declare(provided, None, vec![self.entries.len()])?;
            }
        }
        let mut in_ruby = Vec::new();
        for (index, kind) in kinds.into_iter().enumerate() {
            if !self.is_container(index, kind)? {
                self.describe(index)?;
                if self.shared.options.preprocess_deferred {
                    self.resolve(index)?;
                }
                if self.shared.resources.all()[index].description.is_none() {
                    in_ruby.push(index);
                    continue;
                }
                self.instantiate(index)?;
            }
            self.name(index)?;
        }
        for &index in &in_ruby {
            let declaration = &self.shared.resources.all()[index];
            let found = self
                .shared
                .context(index)
                .resource_type(&declaration.type_name);
            found.map_err(|problem| blame(declaration, problem))?;
        }
        if let Some(plugins) = self.shared.services.plugins {
            plugins.build_ahead(&in_ruby, &self.shared.context(None))?;
        }
        for index in in_ruby {
            self.instantiate(index)?;
            self.name(index)?;
        }
        Ok(())
    }

    /// Which description holds, if any, is known only once the modules' files have been looked at.
    fn describe(&mut self, index: usize) -> Result<()> {
        let declaration = &self.shared.resources.all()[index];
        let found = self
            .shared
            .context(None)
            .description(&declaration.type_name);
        let description = found.map_err(|problem| blame(declaration, problem))?;
        self.shared.resources_mut().declarations[index].description = description;
        Ok(())
    }

    fn is_container(&self, index: usize, kind: Kind) -> Result<bool> {
        let type_name = &self.shared.resources.all()[index].type_name;
        if matches!(type_name.as_str(), "class" | "stage" | "node") {
            return Ok(true);
        }
        Ok(match kind {
            Kind::Class | Kind::DefinedType => true,
            Kind::CompilableType => false,
            // The catalog does not say, so whatever has no implementation here is a defined type.
            Kind::Unknown => {
                type_name.contains("::")
                    || self.shared.context(None).find_type(type_name)?.is_none()
            }
        })
    }

    pub(super) fn declare(
        &mut self,
        declaration: Declaration,
        container: Option<usize>,
        rank: Vec<usize>,
    ) -> Result<usize> {
        self.entries.push(Entry {
            instance: None,
            rank,
        });
        self.shared.resources_mut().add(declaration, container)
    }

    /// Checks the metaparameters, and has the type check the rest.
    pub(super) fn build(
        &self,
        declaration: &Declaration,
        index: Option<usize>,
    ) -> Result<Box<dyn Instance>> {
        let cx = self.shared.context(index);
        let build = || {
            bunraku_types::validate_metaparameters(declaration)?;
            if let Some(name) = declaration.text("schedule")?
                && cx.resources.get("Schedule", &name).is_none()
            {
                bail!("there is no Schedule[{name}]");
            }
            cx.resource_type(&declaration.type_name)?
                .build(declaration, &cx)
        };
        build().map_err(|problem| blame(declaration, problem))
    }

    pub(super) fn instantiate(&mut self, index: usize) -> Result<()> {
        self.entries[index].instance =
            Some(self.build(&self.shared.resources.all()[index], Some(index))?);
        Ok(())
    }

    /// Makes a resource known by its other names, and refuses a second resource for the same thing.
    pub(super) fn name(&mut self, index: usize) -> Result<()> {
        let resources = self.shared.resources_mut();
        let Some(instance) = &self.entries[index].instance else {
            let declaration = &resources.declarations[index];
            let aliases = declaration.texts("alias").unwrap_or_default();
            for alias in aliases {
                resources.alias(index, alias);
            }
            return Ok(());
        };
        for alias in resources.declarations[index].texts("alias")? {
            let owner = resources.alias(index, alias.clone());
            if owner != index {
                let problem = resources.duplicate(index, owner);
                return Err(problem.hint(format!("both are called '{alias}'")));
            }
        }
        // A namevar that is still deferred says nothing yet.
        let is_key_known = resources.declarations[index].is_complete() || instance.name().is_some();
        if is_key_known && let Some(key) = instance.key() {
            resources.add_key(index, key)?;
        }
        if let Some(title) = instance.title() {
            resources.declarations[index].reference.title = title;
        }
        for name in [instance.name(), instance.title()].into_iter().flatten() {
            resources.alias(index, name);
        }
        Ok(())
    }

    /// Calls a resource's deferred functions, and says whether it had any.
    pub(super) fn resolve(&mut self, index: usize) -> Result<bool> {
        if self.shared.resources.all()[index].is_complete() {
            return Ok(false);
        }
        let declaration = &mut self.shared.resources_mut().declarations[index];
        let deferred = std::mem::take(&mut declaration.deferred);
        for (name, value) in &deferred {
            let resolved = crate::deferred::resolve(value, self.functions);
            let resolved = resolved.map_err(|problem| {
                blame(
                    declaration,
                    problem.context(format_args!("the deferred {name}")),
                )
            })?;
            declaration.set(name, resolved);
        }
        Ok(true)
    }

    /// Sets the attributes that resources have set on others, and builds those others again.
    pub(super) fn apply_amendments(&mut self) -> Result<()> {
        let amendments: Vec<Amendment> = self.shared.context(None).with_cache(std::mem::take);
        let mut amended = OrderedSet::default();
        for Amendment {
            resource,
            name,
            value,
        } in amendments
        {
            let Some(declaration) = self.shared.resources_mut().declarations.get_mut(resource)
            else {
                bail!("no such resource");
            };
            declaration.set(&name, value);
            if self.entries[resource].instance.is_some() {
                amended.insert(resource);
            }
        }
        for index in amended {
            self.instantiate(index)?;
        }
        Ok(())
    }
}

/// `problem`, at the resource's place and with its name in front.
pub(super) fn blame(declaration: &Declaration, problem: Diagnostic) -> Diagnostic {
    declaration.locate(problem).context(&declaration.reference)
}
