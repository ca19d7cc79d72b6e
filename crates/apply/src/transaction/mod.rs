//! The one transaction: it checks a catalog, orders it, and brings each resource in line.
//!
//! 1. `load` builds an instance of each resource, which checks its attributes.
//! 2. `generate` adds the resources that others make, `relations` finds the edges, and `graph`
//!    joins both. `cycles` refuses a graph that has no order.
//! 3. For each vertex that is ready, `step` decides whether it is skipped. If not, `turn` has
//!    `harness` make the changes, and refreshes the resource.
//!
//! `batch` lets several resources share one command, and `jobs` takes turns on several threads.
//! `subscribers` finds whom a change would refresh, so that no refresh is lost.

mod batch;
mod cycles;
mod dot;
mod generate;
mod graph;
mod harness;
mod inspect;
mod jobs;
mod load;
mod planned;
mod relations;
mod step;
mod subscribers;
mod turn;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use bunraku_base::{Level, Log, Map, Result, Str, bail};
use bunraku_catalog::report::ResourceStatus;
use bunraku_catalog::{Catalog, Report};

use self::graph::{Graph, Role};
use self::jobs::{Held, HeldLog};
pub(crate) use self::planned::PlannedGraph;
use self::relations::Relations;
use self::turn::Turn;
use crate::context::{Caches, KnownTypes};
use crate::state::{Memory, Promise};
use crate::{Context, Functions, Generating, Instance, Options, Plugins, Resources, Services};

pub use inspect::inspect;

/// One application of a catalog. [`Self::new`] checks it, and [`Self::run`] applies it.
pub struct Transaction<'a> {
    shared: Shared<'a>,
    /// One for each resource, at the same index.
    entries: Vec<Entry>,
    /// Pairs of a container and a resource that it holds.
    containment: Vec<(usize, usize)>,
    functions: &'a mut dyn Functions,
    graph: Graph,
    failed_to_generate: bool,
    /// With several jobs: what each vertex has logged and reported, until its time to be told.
    held: Map<usize, Held<'a>>,
    /// The members of a batch that have not had their turn yet, by vertex, with their names.
    in_batch: Map<usize, Str>,
    /// The refreshes that were noted for those members before the batch ran.
    batch_promises: Map<usize, Promise>,
    /// By vertex, the names of the resources that a refresh sent there would reach.
    receivers: Map<usize, Arc<[Str]>>,
}

/// What every resource may read.
#[derive(Clone)]
struct Shared<'a> {
    options: &'a Options,
    services: Services<'a>,
    resources: Arc<Resources>,
    caches: Arc<Caches>,
    memory: Arc<Memory>,
    /// With several jobs, takes the place of the services' log.
    held_log: Option<Arc<HeldLog<'a>>>,
}

/// How far the run has come.
#[derive(Default)]
struct Walk {
    /// Vertices whose providers are not suitable yet, and why.
    waiting: Vec<(usize, String)>,
    /// Whether anything was done since those were last tried, so that another try may succeed.
    has_advanced: bool,
    /// These two count for the progress bar.
    containers: usize,
    begun: usize,
}

struct Entry {
    /// A container has none, nor has a resource during its turn.
    instance: Option<Box<dyn Instance>>,
    /// Of the resources that are ready, the lowest goes first. What a resource generates extends
    /// its rank.
    rank: Vec<usize>,
}

impl Entry {
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        self.instance.as_mut()?.generating()
    }
}

impl<'a> Shared<'a> {
    fn new(options: &'a Options, services: Services<'a>) -> Self {
        Self {
            options,
            services,
            resources: Arc::default(),
            caches: Arc::default(),
            memory: Arc::default(),
            held_log: None,
        }
    }

    fn context(&self, subject: impl Into<Option<usize>>) -> Context<'_> {
        let log: &dyn Log = match self.held_log.as_deref() {
            Some(held) => held,
            None => self.services.log,
        };
        let services = Services {
            log,
            ..self.services
        };
        Context {
            options: self.options,
            services,
            resources: &self.resources,
            caches: &self.caches,
            subject: subject.into(),
            property: None,
        }
    }

    /// Copies the resources first if a job is under way, so that it keeps them as they were.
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
        let mut transaction = Self {
            shared: Shared::new(options, services),
            entries: Vec::new(),
            containment: Vec::new(),
            functions,
            graph: Graph::default(),
            failed_to_generate: false,
            held: Map::default(),
            in_batch: Map::default(),
            batch_promises: Map::default(),
            receivers: Map::default(),
        };
        transaction.load(catalog)?;
        Ok(transaction)
    }

    /// A line for each declared resource that is no container, for `resources.txt`.
    pub fn resource_list(&self) -> String {
        let mut list = String::new();
        for (declaration, entry) in self.shared.resources.all().iter().zip(&self.entries) {
            if entry.instance.is_some() && !load::is_provided(declaration) {
                list += &format!("{}[{}]\n", declaration.type_name, declaration.title());
            }
        }
        list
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

    /// Builds the graph.
    fn plan(&mut self, report: &mut Report) -> Result<()> {
        let mut relations = Relations::default();
        self.generate(&mut relations);
        self.relate(&mut relations)?;
        self.graph = Graph::new(&self.entries, &self.containment, &relations);
        let cycles = self.graph.cycles();
        if let Some(directory) = &self.shared.options.graph_directory {
            self.write_graphs(directory, &relations, &cycles)?;
        }
        if !cycles.is_empty() {
            return Err(self.refuse_cycles(&cycles, report));
        }
        self.share_graph();
        self.hand_down_pending_refreshes();
        Ok(())
    }

    /// Only a run with Ruby in it pays for the copy.
    fn share_graph(&self) {
        let cx = self.shared.context(None);
        if cx.services.plugins.is_some_and(Plugins::is_running) {
            cx.with_cache(|planned: &mut PlannedGraph| *planned = PlannedGraph::of(&self.graph));
        }
    }

    /// Applies every resource. Those with an unsuitable provider are tried again whenever nothing
    /// else is ready, and fail once a round has done nothing.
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
                self.advance_side_by_side(&mut walk, report)?;
            } else {
                self.advance(&mut walk, report)?;
            }
            if walk.waiting.is_empty() {
                break;
            }
            for (vertex, reason) in walk.waiting.drain(..) {
                if walk.has_advanced {
                    self.graph.enqueue(vertex);
                } else {
                    self.holding(vertex, report, |this, report| {
                        this.give_up(vertex, &reason, report)
                    });
                }
            }
            walk.has_advanced = false;
        }
        // `eval_generate` may have added a cycle, whose members never became ready.
        let cycles = self.graph.cycles();
        if !cycles.is_empty() {
            return Err(self.refuse_cycles(&cycles, report));
        }
        Ok(())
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

    /// Deals with a vertex that is ready. Returns a turn if there is a resource to apply.
    fn visit(
        &mut self,
        vertex: usize,
        walk: &mut Walk,
        report: &mut Report,
    ) -> Result<Option<Turn<'a>>> {
        let is_stopped = self
            .shared
            .services
            .stop
            .is_some_and(|stop| stop.load(Ordering::Relaxed));
        // A change that a batch has made must get its event, or its refreshes would be lost.
        if is_stopped && self.in_batch.is_empty() {
            bail!("the run was stopped before its end");
        }
        let index = self.graph.vertices[vertex].resource;
        if self.graph.vertices[vertex].role != Role::Resource {
            self.pass(vertex);
            walk.has_advanced = true;
            return Ok(None);
        }
        self.in_batch.remove(&vertex);
        if let Some(reason) = self.why_unsuitable(index) {
            self.graph.vertices[vertex].is_postponed = true;
            walk.waiting.push((vertex, reason));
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

    fn why_unsuitable(&mut self, index: usize) -> Option<String> {
        let instance = self.entries[index].instance.as_mut()?;
        instance
            .why_unsuitable(&self.shared.context(index))
            .unwrap_or_else(|problem| Some(problem.to_string()))
    }

    /// Lets each type that the run used do its last work.
    fn finish_types(&self) {
        let cx = self.shared.context(None);
        let used: Vec<_> =
            cx.with_cache(|known: &mut KnownTypes| known.0.values().flatten().cloned().collect());
        for resource_type in used {
            if let Err(problem) = resource_type.finish(&cx) {
                cx.report(Level::Error, problem);
            }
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
