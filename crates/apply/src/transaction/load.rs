//! From declarations to instances: those of the catalog, and those that resources generate.

use bunraku_base::{Diagnostic, Level, OrderedSet, Result, bail, error};
use bunraku_catalog::{Catalog, Kind};

use super::relations::Relations;
use super::{Entry, Transaction};
use crate::context::Amendments;
use crate::{Declaration, Instance, values};

const GENERATION_LIMIT: usize = 100;
const SCHEDULES: [&str; 6] = ["puppet", "hourly", "daily", "weekly", "monthly", "never"];

/// Whether every run has this resource, declared or not.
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
        let schedules = SCHEDULES.map(|name| match name {
            "puppet" => Declaration::new("schedule", name)
                .with("period", "hourly")
                .with("repeat", 2),
            _ => Declaration::new("schedule", name).with("period", name),
        });
        for provided in schedules
            .into_iter()
            .chain([Declaration::new("filebucket", "puppet")])
        {
            if self.shared.resources.find(&provided.reference).is_none() {
                kinds.push(Kind::CompilableType);
                self.declare(provided, None, vec![self.entries.len()])?;
            }
        }
        for (index, kind) in kinds.into_iter().enumerate() {
            let type_name = &self.shared.resources.all()[index].type_name;
            let is_applied = match kind {
                _ if matches!(type_name.as_str(), "class" | "stage" | "node") => false,
                Kind::Class | Kind::DefinedType => false,
                Kind::CompilableType => true,
                Kind::Unknown => {
                    !type_name.contains("::")
                        && self.shared.context(None).find_type(type_name)?.is_some()
                }
            };
            if is_applied && self.shared.options.preprocess_deferred {
                self.resolve(index)?;
            }
            if is_applied {
                self.instantiate(index)?;
            }
            self.name(index)?;
        }
        Ok(())
    }

    fn declare(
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

    fn build(&self, declaration: &Declaration, index: Option<usize>) -> Result<Box<dyn Instance>> {
        let cx = self.shared.context(index);
        let build = || {
            declaration.flag("noop")?;
            let level = declaration.text("loglevel")?;
            if level.is_some_and(|name| name != "verbose" && Level::from_name(&name).is_none()) {
                return Err(
                    declaration.invalid("loglevel", "a level such as info, notice, warning or err")
                );
            }
            if let Some(name) = declaration
                .text("schedule")?
                .filter(|name| cx.resources.get("Schedule", name).is_none())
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
    fn name(&mut self, index: usize) -> Result<()> {
        let resources = self.shared.resources_mut();
        let Some(instance) = &self.entries[index].instance else {
            let declaration = &resources.declarations[index];
            let aliases = declaration.texts("alias").unwrap_or_default();
            aliases
                .into_iter()
                .for_each(|alias| _ = resources.alias(index, alias));
            return Ok(());
        };
        for alias in resources.declarations[index].texts("alias")? {
            match resources.alias(index, alias.clone()) {
                owner if owner == index => {}
                owner => {
                    return Err(resources
                        .duplicate(index, owner)
                        .hint(format!("both are called '{alias}'")));
                }
            }
        }
        // A namevar that is still deferred says nothing yet.
        if let Some(key) = instance
            .key()
            .filter(|_| resources.declarations[index].is_complete() || instance.name().is_some())
        {
            resources.claim(index, key)?;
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
            let resolved = values::resolve(value, self.functions);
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

    /// Adds what `parent` generated. A resource that the run already has stands in for its double.
    fn adopt(
        &mut self,
        parent: usize,
        mut declaration: Declaration,
        rank: [usize; 2],
    ) -> Result<(usize, bool)> {
        if let Some(known) = self.shared.resources.find(&declaration.reference) {
            return Ok((known, false));
        }
        let instance = self.build(&declaration, None)?;
        let resources = &self.shared.resources;
        if let Some(known) = instance
            .key()
            .and_then(|key| resources.find_key(&declaration.reference.type_name, key))
        {
            return Ok((known, false));
        }
        let inherited = resources.all()[parent]
            .tags
            .iter()
            .cloned()
            .chain(declaration.texts("tag")?);
        for tag in inherited.collect::<Vec<_>>() {
            if !declaration.tags.contains(&tag) {
                declaration.tags.push(tag);
            }
        }
        let container = resources.containers[parent];
        let rank = [&self.entries[parent].rank[..], &rank].concat();
        if rank.len() > GENERATION_LIMIT * 2 {
            bail!("resources generate resources past the limit of {GENERATION_LIMIT} levels");
        }
        let index = self.declare(declaration, container, rank)?;
        self.entries[index].instance = Some(instance);
        self.name(index)?;
        Ok((index, true))
    }

    /// The resources that `parent` makes, before the run or late. A failure is logged, and the run goes on.
    pub(super) fn offspring(&mut self, parent: usize, is_late: bool) -> Vec<(usize, bool)> {
        let Some(instance) = &mut self.entries[parent].instance else {
            return Vec::new();
        };
        let cx = self.shared.context(parent);
        let made = if is_late {
            instance.expand(&cx)
        } else {
            instance.generate(&cx)
        };
        let mut adopted = Vec::new();
        let outcome = made.and_then(|made| {
            for (place, declaration) in made.into_iter().enumerate() {
                adopted.push(self.adopt(parent, declaration, [usize::from(!is_late), place])?);
            }
            if adopted.is_empty() && is_late {
                Ok(())
            } else {
                self.apply_amendments()
            }
        });
        if let Err(problem) = outcome {
            self.failed_to_generate = true;
            self.shared.context(parent).report(
                Level::Error,
                problem.context("cannot generate its further resources"),
            );
        }
        adopted
    }

    pub(super) fn apply_amendments(&mut self) -> Result<()> {
        let amendments = self
            .shared
            .context(None)
            .with_cache(|amendments: &mut Amendments| std::mem::take(&mut amendments.0));
        let mut amended = OrderedSet::default();
        for (index, name, value) in amendments {
            let declaration = self
                .shared
                .resources_mut()
                .declarations
                .get_mut(index)
                .ok_or_else(|| error!("no such resource"))?;
            declaration.set(&name, value);
            if self.entries[index].instance.is_some() {
                amended.insert(index);
            }
        }
        amended
            .into_iter()
            .try_for_each(|index| self.instantiate(index))
    }

    pub(super) fn generate(&mut self, relations: &mut Relations) -> Result<()> {
        let mut parent = 0;
        while parent < self.entries.len() {
            for (child, is_new) in self.offspring(parent, false) {
                let container = self.shared.resources.containers[child].filter(|_| is_new);
                self.containment
                    .extend(container.map(|container| (container, child)));
                let follows = self.entries[parent]
                    .instance
                    .as_ref()
                    .is_some_and(|instance| instance.follows_generated());
                relations
                    .implied
                    .extend((child != parent).then_some(if follows {
                        (child, parent)
                    } else {
                        (parent, child)
                    }));
            }
            parent += 1;
        }
        Ok(())
    }
}

pub(super) fn blame(declaration: &Declaration, problem: Diagnostic) -> Diagnostic {
    declaration.locate(problem).context(&declaration.reference)
}
