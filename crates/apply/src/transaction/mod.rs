//! The one transaction: it checks a catalog, orders it, and brings each resource in line.

mod dot;
mod graph;
mod harness;
mod inspect;
mod load;
mod relations;
mod step;

use std::sync::atomic::Ordering;
use std::time::Instant;

use bunraku_base::{Diagnostic, Level, Result, bail};
use bunraku_catalog::report::{Event, EventStatus, ResourceStatus};
use bunraku_catalog::{Catalog, Report};

use self::graph::{Graph, Role};
use self::relations::Relations;
use crate::context::{Caches, KnownTypes};
use crate::state::{State, SystemValues};
use crate::{Context, Functions, Instance, Options, Resources, Services};

pub use inspect::inspect;

pub struct Transaction<'a> {
    shared: Shared<'a>,
    /// For each resource.
    entries: Vec<Entry>,
    /// Containers and what they hold.
    containment: Vec<(usize, usize)>,
    functions: &'a mut dyn Functions,
    state: State,
    system_values: Option<SystemValues>,
    graph: Graph,
    failed_to_generate: bool,
}

/// What every resource may read.
struct Shared<'a> {
    options: &'a Options,
    services: Services<'a>,
    resources: Resources,
    caches: Caches,
}

struct Entry {
    /// A container has none.
    instance: Option<Box<dyn Instance>>,
    /// Of the resources that are ready, the lowest goes first. What a resource generates extends its rank.
    rank: Vec<usize>,
}

impl Shared<'_> {
    fn context(&self, subject: impl Into<Option<usize>>) -> Context<'_> {
        let Self { options, services, resources, caches } = self;
        Context { options, services: *services, resources, caches, subject: subject.into(), property: None }
    }
}

impl<'a> Transaction<'a> {
    /// Checks every resource. Nothing on the machine changes.
    pub fn new(
        catalog: Catalog,
        options: &'a Options,
        services: Services<'a>,
        functions: &'a mut dyn Functions,
    ) -> Result<Self> {
        let mut transaction = Self {
            shared: Shared { options, services, resources: Resources::default(), caches: Caches::default() },
            entries: Vec::new(),
            containment: Vec::new(),
            functions,
            state: State::default(),
            system_values: None,
            graph: Graph::default(),
            failed_to_generate: false,
        };
        transaction.load(catalog)?;
        Ok(transaction)
    }

    /// A line for each declared resource that is no container, for `resources.txt`.
    pub fn resource_list(&self) -> String {
        let declared = self.shared.resources.all().iter().zip(&self.entries);
        let listed = declared.filter(|(_, entry)| entry.instance.is_some()).map(|(declaration, _)| declaration);
        let listed = listed.filter(|declaration| !load::is_provided(declaration));
        listed.map(|declaration| format!("{}[{}]\n", declaration.type_name, declaration.title())).collect()
    }

    /// A resource that fails is in the report. An error means that the run could not go on.
    pub fn run(mut self, report: &mut Report) -> Result<()> {
        let (start, log) = (Instant::now(), self.shared.services.log);
        self.state = State::load(self.shared.options.state_file.clone(), log);
        self.system_values = self.shared.options.transaction_store.clone().map(|path| SystemValues::load(path, log));
        let outcome = self.plan(report).and_then(|()| self.walk(report));
        self.finish_types();
        report.failed_to_generate = self.failed_to_generate;
        report.transaction_completed = outcome.is_ok();
        report.add_time("transaction_evaluation", start.elapsed().as_secs_f64());
        let saved =
            [self.state.save(self.shared.options.state_ttl), self.system_values.map_or(Ok(()), SystemValues::save)];
        for problem in saved.into_iter().filter_map(Result::err) {
            log.write(bunraku_base::Record::new(Level::Error, problem));
        }
        outcome
    }

    fn plan(&mut self, report: &mut Report) -> Result<()> {
        let mut relations = Relations::default();
        self.generate(&mut relations)?;
        self.relate(&mut relations)?;
        self.graph = Graph::new(&self.entries, &self.containment, &relations);
        let cycles = self.graph.cycles();
        if let Some(directory) = &self.shared.options.graph_directory {
            self.write_graphs(directory, &relations, &cycles)?;
        }
        if cycles.is_empty() { Ok(()) } else { Err(self.refuse(&cycles, report)) }
    }

    fn refuse(&self, cycles: &[Vec<usize>], report: &mut Report) -> Diagnostic {
        const MESSAGE: &str = "it is part of a dependency cycle";
        let declarations = self.shared.resources.all();
        let mut lines = Vec::new();
        for cycle in cycles {
            let mut members: Vec<usize> = cycle.iter().map(|vertex| self.graph.vertices[*vertex].resource).collect();
            members.dedup();
            for index in members.iter().filter(|index| self.entries[**index].instance.is_some()) {
                let events = vec![Event::new("resource_error", EventStatus::Failure, MESSAGE)];
                report.add_resource(Some(ResourceStatus { failed: true, events, ..self.status(*index) }));
            }
            let names = members.iter().chain(members.first()).map(|index| declarations[*index].reference.to_string());
            lines.push(names.collect::<Vec<_>>().join(" -> "));
        }
        let first =
            cycles.iter().flatten().find_map(|vertex| declarations[self.graph.vertices[*vertex].resource].location());
        Diagnostic::new(format!(
            "resources wait for each other in a dependency cycle, so nothing was applied:\n{}",
            lines.join("\n")
        ))
        .at(first)
        .hint("remove one of these relationships; --graph draws them in cycles.dot")
    }

    fn walk(&mut self, report: &mut Report) -> Result<()> {
        let (mut waiting, mut has_advanced) = (Vec::new(), false);
        let containers = self.entries.iter().filter(|entry| entry.instance.is_none()).count();
        let mut done = 0;
        self.graph.start();
        loop {
            while let Some(vertex) = self.graph.next_ready() {
                if self.shared.services.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
                    bail!("the run was stopped before its end");
                }
                let index = self.graph.vertices[vertex].resource;
                if self.graph.vertices[vertex].role != Role::Resource {
                    self.pass(vertex);
                } else if let Some(obstacle) = self.obstacle(index) {
                    waiting.push((vertex, obstacle));
                    continue;
                } else {
                    if let Some(progress) = self.shared.services.progress {
                        progress.advance(
                            done,
                            self.entries.len() - containers,
                            &self.shared.resources.all()[index].reference,
                        );
                    }
                    self.step(vertex, report)?;
                    done += 1;
                }
                has_advanced = true;
            }
            if waiting.is_empty() {
                break;
            }
            for (vertex, obstacle) in waiting.drain(..) {
                if has_advanced { self.graph.enqueue(vertex) } else { self.give_up(vertex, &obstacle, report) }
            }
            has_advanced = false;
        }
        match self.graph.cycles() {
            cycles if cycles.is_empty() => Ok(()),
            cycles => Err(self.refuse(&cycles, report)),
        }
    }

    fn obstacle(&mut self, index: usize) -> Option<String> {
        let instance = self.entries[index].instance.as_mut()?;
        instance.obstacle(&self.shared.context(index)).unwrap_or_else(|problem| Some(problem.to_string()))
    }

    fn finish_types(&self) {
        let cx = self.shared.context(None);
        let used: Vec<_> = cx.with_cache(|known: &mut KnownTypes| known.0.values().flatten().cloned().collect());
        for problem in used.iter().filter_map(|resource_type| resource_type.finish(&cx).err()) {
            cx.report(Level::Error, problem);
        }
    }

    /// The status of a resource to which nothing happened.
    fn status(&self, index: usize) -> ResourceStatus {
        let declaration = &self.shared.resources.all()[index];
        let location = declaration.location();
        ResourceStatus {
            reference: declaration.reference.clone(),
            file: location.as_ref().and_then(|location| location.file().cloned()),
            line: location.map(|location| location.line()),
            provider_used: self.entries[index]
                .instance
                .as_ref()
                .and_then(|instance| instance.provider())
                .map(Into::into),
            containment_path: self.shared.resources.containment_path(index),
            evaluation_time: None,
            tags: declaration.tags.clone(),
            time: jiff::Timestamp::now(),
            failed: false,
            failed_to_restart: false,
            restarted: false,
            skipped: false,
            events: Vec::new(),
        }
    }
}
