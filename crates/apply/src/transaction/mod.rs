//! The one transaction: it checks a catalog, orders it, and brings each resource in line.

mod batch;
mod dot;
mod graph;
mod harness;
mod inspect;
mod jobs;
mod load;
mod relations;
mod step;
mod turn;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use bunraku_base::{Diagnostic, Level, Log, Map, Result, Str, bail};
use bunraku_catalog::report::{Event, EventStatus, ResourceStatus};
use bunraku_catalog::{Catalog, Report};

use self::graph::{Graph, Role};
use self::jobs::{Held, HeldLog};
use self::relations::Relations;
use self::turn::Turn;
use crate::context::{Caches, KnownTypes};
use crate::state::Memory;
use crate::{Context, Functions, Instance, Options, Resources, Services};

pub use inspect::inspect;

pub struct Transaction<'a> {
    shared: Shared<'a>,
    /// For each resource.
    entries: Vec<Entry>,
    /// Containers and what they hold.
    containment: Vec<(usize, usize)>,
    functions: &'a mut dyn Functions,
    graph: Graph,
    failed_to_generate: bool,
    /// By vertex.
    held: Map<usize, Held<'a>>,
    /// The vertices whose changes a batch may have made, and that have not had their turn, with their names.
    in_batch: Map<usize, Str>,
}

/// What every resource may read.
#[derive(Clone)]
struct Shared<'a> {
    options: &'a Options,
    services: Services<'a>,
    resources: Arc<Resources>,
    caches: Arc<Caches>,
    memory: Arc<Memory>,
    /// Stands in for the log of the services.
    held_log: Option<Arc<HeldLog<'a>>>,
}

/// How far the run has come.
#[derive(Default)]
struct Walk {
    /// Vertices whose providers can't work yet, and why.
    waiting: Vec<(usize, String)>,
    has_advanced: bool,
    containers: usize,
    begun: usize,
}

struct Entry {
    /// A container has none, nor has a resource during its turn.
    instance: Option<Box<dyn Instance>>,
    /// Of the resources that are ready, the lowest goes first. What a resource generates extends its rank.
    rank: Vec<usize>,
}

impl Shared<'_> {
    fn context(&self, subject: impl Into<Option<usize>>) -> Context<'_> {
        let Self {
            options,
            resources,
            caches,
            ..
        } = self;
        let log = self
            .held_log
            .as_deref()
            .map_or(self.services.log, |held| held as &dyn Log);
        let services = Services {
            log,
            ..self.services
        };
        Context {
            options,
            services,
            resources,
            caches,
            subject: subject.into(),
            property: None,
        }
    }

    /// Jobs that are under way keep the resources as they were.
    fn resources_mut(&mut self) -> &mut Resources {
        Arc::make_mut(&mut self.resources)
    }

    fn is_excluded_by_tags(&self, index: usize) -> bool {
        let options = self.options;
        let tags = &self.resources.all()[index].tags;
        let has_any = |wanted: &[Str]| wanted.iter().any(|tag| tags.contains(tag));
        has_any(&options.skip_tags) || !options.tags.is_empty() && !has_any(&options.tags)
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
        let (resources, caches, memory) = Default::default();
        let mut transaction = Self {
            shared: Shared {
                options,
                services,
                resources,
                caches,
                memory,
                held_log: None,
            },
            entries: Vec::new(),
            containment: Vec::new(),
            functions,
            graph: Graph::default(),
            failed_to_generate: false,
            held: Map::default(),
            in_batch: Map::default(),
        };
        transaction.load(catalog)?;
        Ok(transaction)
    }

    /// A line for each declared resource that is no container, for `resources.txt`.
    pub fn resource_list(&self) -> String {
        let declared = self.shared.resources.all().iter().zip(&self.entries);
        let listed = declared
            .filter(|(_, entry)| entry.instance.is_some())
            .map(|(declaration, _)| declaration);
        let listed = listed.filter(|declaration| !load::is_provided(declaration));
        listed
            .map(|declaration| format!("{}[{}]\n", declaration.type_name, declaration.title()))
            .collect()
    }

    /// A resource that fails is in the report. An error means that the run could not go on.
    pub fn run(mut self, report: &mut Report) -> Result<()> {
        let start = Instant::now();
        let log = self.shared.services.log;
        self.shared.memory = Memory::load(self.shared.options, log).into();
        let outcome = self.plan(report).and_then(|()| self.walk(report));
        self.release_all(report);
        self.finish_types();
        report.failed_to_generate = self.failed_to_generate;
        report.transaction_completed = outcome.is_ok();
        report.add_time("transaction_evaluation", start.elapsed().as_secs_f64());
        self.shared.memory.save(self.shared.options, log);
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
        if cycles.is_empty() {
            Ok(())
        } else {
            Err(self.refuse(&cycles, report))
        }
    }

    fn refuse(&self, cycles: &[Vec<usize>], report: &mut Report) -> Diagnostic {
        const MESSAGE: &str = "it is part of a dependency cycle";
        let declarations = self.shared.resources.all();
        let mut lines = Vec::new();
        for cycle in cycles {
            let mut members: Vec<usize> = cycle
                .iter()
                .map(|vertex| self.graph.vertices[*vertex].resource)
                .collect();
            members.dedup();
            for index in members
                .iter()
                .filter(|index| self.entries[**index].instance.is_some())
            {
                let events = vec![Event::new("resource_error", EventStatus::Failure, MESSAGE)];
                report.add_resource(Some(ResourceStatus {
                    failed: true,
                    events,
                    ..self.status(*index)
                }));
            }
            let names = members
                .iter()
                .chain(members.first())
                .map(|index| declarations[*index].reference.to_string());
            lines.push(names.collect::<Vec<_>>().join(" -> "));
        }
        let first = cycles
            .iter()
            .flatten()
            .find_map(|vertex| declarations[self.graph.vertices[*vertex].resource].location());
        Diagnostic::new(format!(
            "resources wait for each other in a dependency cycle, so nothing was applied:\n{}",
            lines.join("\n")
        ))
        .at(first)
        .hint("remove one of these relationships; --graph draws them in cycles.dot")
    }

    fn walk(&mut self, report: &mut Report) -> Result<()> {
        let containers = self
            .entries
            .iter()
            .filter(|entry| entry.instance.is_none())
            .count();
        let mut walk = Walk {
            containers,
            ..Walk::default()
        };
        let is_side_by_side = self.shared.options.jobs > 1;
        self.graph.start(is_side_by_side);
        loop {
            if is_side_by_side {
                self.advance_side_by_side(&mut walk, report)
            } else {
                self.advance(&mut walk, report)
            }?;
            if walk.waiting.is_empty() {
                break;
            }
            for (vertex, obstacle) in walk.waiting.drain(..) {
                if walk.has_advanced {
                    self.graph.enqueue(vertex);
                } else {
                    self.holding(vertex, report, |this, report| {
                        this.give_up(vertex, &obstacle, report)
                    });
                }
            }
            walk.has_advanced = false;
        }
        match self.graph.cycles() {
            cycles if cycles.is_empty() => Ok(()),
            cycles => Err(self.refuse(&cycles, report)),
        }
    }

    /// Applies all that is or becomes ready, one resource at a time.
    fn advance(&mut self, walk: &mut Walk, report: &mut Report) -> Result<()> {
        while let Some(vertex) = self.graph.next_ready() {
            if let Some(turn) = self.visit(vertex, walk, report)? {
                self.end(turn.take(), true, report);
            }
        }
        Ok(())
    }

    /// Deals with a vertex that is ready. What is left is the turn of a resource, unless that waits or is skipped.
    fn visit(
        &mut self,
        vertex: usize,
        walk: &mut Walk,
        report: &mut Report,
    ) -> Result<Option<Turn<'a>>> {
        // A change that a batch has made must get its event, or its refreshes would be lost.
        if self.in_batch.is_empty()
            && self
                .shared
                .services
                .stop
                .is_some_and(|stop| stop.load(Ordering::Relaxed))
        {
            bail!("the run was stopped before its end");
        }
        let index = self.graph.vertices[vertex].resource;
        if self.graph.vertices[vertex].role != Role::Resource {
            self.pass(vertex);
            walk.has_advanced = true;
            return Ok(None);
        }
        self.in_batch.remove(&vertex);
        if let Some(obstacle) = self.obstacle(index) {
            self.graph.vertices[vertex].is_postponed = true;
            walk.waiting.push((vertex, obstacle));
            return Ok(None);
        }
        if let Some(progress) = self.shared.services.progress {
            let next = &self.shared.resources.all()[index].reference;
            progress.advance(walk.begun, self.entries.len() - walk.containers, next);
        }
        walk.begun += 1;
        walk.has_advanced = true;
        self.begin(vertex, report)
    }

    fn obstacle(&mut self, index: usize) -> Option<String> {
        let instance = self.entries[index].instance.as_mut()?;
        instance
            .obstacle(&self.shared.context(index))
            .unwrap_or_else(|problem| Some(problem.to_string()))
    }

    fn finish_types(&self) {
        let cx = self.shared.context(None);
        let used: Vec<_> =
            cx.with_cache(|known: &mut KnownTypes| known.0.values().flatten().cloned().collect());
        for problem in used
            .iter()
            .filter_map(|resource_type| resource_type.finish(&cx).err())
        {
            cx.report(Level::Error, problem);
        }
    }

    /// The status of a resource to which nothing happened.
    fn status(&self, index: usize) -> ResourceStatus {
        let declaration = &self.shared.resources.all()[index];
        let location = declaration.location();
        ResourceStatus {
            reference: declaration.reference.clone(),
            file: location
                .as_ref()
                .and_then(|location| location.file().cloned()),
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
