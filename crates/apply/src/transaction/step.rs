//! Before and after a vertex's turn: whether it is skipped, what it generates, and what it passes on.

use std::path::Path;
use std::time::Instant;

use bunraku_base::{Diagnostic, Level, Map, Result, Str, error, str_format};
use bunraku_catalog::Report;
use bunraku_catalog::report::{EventStatus, ResourceStatus};

use super::Transaction;
use super::graph::{Role, Signals};
use super::harness::Outcome;
use super::turn::{Taken, Turn};
use crate::Refreshes;
use crate::types::schedule::Schedule;

impl<'a> Transaction<'a> {
    fn is_scheduled(&mut self, index: usize, key: &Str) -> Result<bool> {
        let resources = &self.shared.resources;
        let options = self.shared.options;
        let schedule = resources.all()[index]
            .text("schedule")?
            .and_then(|name| resources.get("Schedule", &name));
        let Some(schedule) = schedule.filter(|_| !options.ignore_schedules) else {
            return Ok(true);
        };
        let checked = self.shared.memory.state().checked(key);
        Ok(Schedule::new(schedule)?.allows(checked, &jiff::ZonedDateTime::now()))
    }

    /// If the resource is skipped, what that makes of it.
    fn skipping(&mut self, vertex: usize, key: &Str) -> Result<Option<Outcome>> {
        let index = self.graph.vertices[vertex].resource;
        let mut outcome = Outcome::default();
        let is_left_out =
            self.shared.is_excluded_by_tags(index) || !self.is_scheduled(index, key)?;
        let cx = self.shared.context(index);
        if is_left_out {
            cx.say(
                Level::Debug,
                format_args!("skipped, because of its tags or its schedule"),
            );
        } else if let Some(failure) = self.entries[index]
            .instance
            .as_ref()
            .and_then(|one| one.prefetch_failure())
        {
            outcome.fail("resource_error", Diagnostic::new(failure), &cx);
        } else if let Some(failed) = self.graph.vertices[vertex].failed_dependency {
            cx.say(
                Level::Warning,
                format_args!(
                    "skipped, because {} failed",
                    cx.resources.all()[failed].reference
                ),
            );
        } else {
            return Ok(None);
        }
        Ok(Some(outcome))
    }

    /// The signals for a vertex, with one that an earlier run could not act on.
    fn signals(&mut self, vertex: usize, key: &Str, attribute: &'static str) -> Signals {
        let mut signals = self.graph.vertices[vertex].signals;
        if self.shared.options.keep_pending_refresh
            && self.shared.memory.state().recall(key, attribute).is_some()
        {
            signals.real += 1;
        }
        signals
    }

    fn keep_refresh(&mut self, key: &Str, attribute: &'static str, is_due: bool) {
        if self.shared.options.keep_pending_refresh && !self.shared.options.noop {
            self.shared
                .memory
                .state()
                .record(key, attribute.into(), is_due.then_some(true).into());
        }
    }

    /// Warns that a refresh is lost, of the resource at `vertex` or of those that a container passes it to.
    fn warn_of_lost_refresh(&self, vertex: usize) {
        if self.shared.options.keep_pending_refresh || self.shared.options.noop {
            return;
        }
        let is_refreshed = |index: &usize| {
            let instance = self.entries[*index].instance.as_ref();
            instance.is_some_and(|one| one.refreshes() != Refreshes::Never)
                && !self.shared.context(*index).is_noop()
        };
        for index in self
            .graph
            .subscribers(vertex)
            .into_iter()
            .filter(is_refreshed)
        {
            let warning = error!(
                "a refresh was due and is lost; keep_pending_refresh would keep it for the next run"
            );
            self.shared.context(index).report(Level::Warning, warning);
        }
    }

    /// The start or end of a container passes changes and failures on.
    pub(super) fn pass(&mut self, vertex: usize) {
        let index = self.graph.vertices[vertex].resource;
        let failure = self.graph.vertices[vertex].failed_dependency;
        let is_skipped = failure.is_some() || self.shared.is_excluded_by_tags(index);
        let mut signals = self.graph.vertices[vertex].signals;
        if self.shared.options.keep_pending_refresh {
            let key = str_format!("{}", self.shared.resources.all()[index].reference);
            let attribute = if self.graph.vertices[vertex].role == Role::Start {
                "pending_refresh"
            } else {
                "pending_notify"
            };
            signals = self.signals(vertex, &key, attribute);
            self.keep_refresh(&key, attribute, is_skipped && signals.real > 0);
        }
        if is_skipped && signals.real > 0 {
            self.warn_of_lost_refresh(vertex);
        }
        let passed = match signals {
            _ if is_skipped => Signals::default(),
            Signals { real: 0, noop: 0 } => signals,
            Signals { real: 1.., .. } if !self.shared.options.noop => Signals { real: 1, noop: 0 },
            _ => Signals { real: 0, noop: 1 },
        };
        self.graph.finish(vertex, passed, failure);
    }

    /// `None` if the resource is skipped.
    pub(super) fn begin(&mut self, vertex: usize, report: &mut Report) -> Result<Option<Turn<'a>>> {
        let index = self.graph.vertices[vertex].resource;
        let start = Instant::now();
        let key = str_format!("{}", self.shared.resources.all()[index].reference);
        let skipping = self.skipping(vertex, &key)?;
        if skipping.is_none() {
            self.complete(index)?;
        }
        self.expand(vertex);
        let received = self.signals(vertex, &key, "pending_refresh");
        if let Some(Outcome { events, failed, .. }) = skipping {
            self.keep_refresh(&key, "pending_refresh", received.real > 0);
            if received.real > 0 {
                self.warn_of_lost_refresh(vertex);
            }
            self.shared
                .memory
                .system_values()
                .into_iter()
                .for_each(|mut values| values.keep(&key));
            report.add_resource(Some(ResourceStatus {
                skipped: true,
                failed,
                events,
                ..self.status(index)
            }));
            let failure = self.graph.vertices[vertex]
                .failed_dependency
                .or(failed.then_some(index));
            self.graph.finish(vertex, Signals::default(), failure);
            return Ok(None);
        }
        let batch = self.batch(vertex);
        let shared = self.shared.clone();
        let instance = self.entries[index].instance.take();
        Ok(instance.map(|instance| Turn {
            shared,
            vertex,
            index,
            key,
            instance,
            received,
            batch,
            start,
        }))
    }

    pub(super) fn end(&mut self, taken: Taken, may_amend: bool, report: &mut Report) {
        let Taken {
            vertex,
            key,
            instance,
            mut outcome,
            sent,
            batched,
            seconds,
        } = taken;
        if let Some(begun) = batched {
            self.in_batch.retain(|_, name| begun.contains(name));
        }
        let index = self.graph.vertices[vertex].resource;
        self.entries[index].instance = Some(instance);
        self.keep_refresh(&key, "pending_refresh", outcome.failed_to_restart);
        if outcome.failed_to_restart {
            self.warn_of_lost_refresh(vertex);
        }
        if may_amend && let Err(problem) = self.apply_amendments() {
            self.shared.context(index).report(Level::Error, problem);
            outcome.failed = true;
        }
        self.graph
            .finish(vertex, sent, outcome.failed.then_some(index));
        self.account_for(index, outcome, seconds, report);
    }

    /// Makes the deferred calls of a resource, and of those that it reads.
    fn complete(&mut self, index: usize) -> Result<()> {
        let read = self.entries[index]
            .instance
            .as_ref()
            .map(|instance| instance.reads(&self.shared.context(index)));
        for index in read.into_iter().flatten().chain([index]) {
            if self.resolve(index)? {
                self.instantiate(index)?;
            }
        }
        Ok(())
    }

    fn account_for(&self, index: usize, outcome: Outcome, seconds: f64, report: &mut Report) {
        let Outcome {
            events,
            failed,
            restarted,
            failed_to_restart,
            ..
        } = outcome;
        if self.shared.options.trace_evaluation {
            self.shared.context(index).say(
                Level::Info,
                format_args!("evaluated in {seconds:.3} seconds"),
            );
        }
        report.add_time(&self.shared.resources.all()[index].type_name, seconds);
        let is_news = failed
            || events
                .iter()
                .any(|event| event.status != EventStatus::Audit);
        if !is_news && self.shared.options.exclude_unchanged_resources {
            report.counts.audits += events.len();
            return report.add_resource(None);
        }
        let evaluation_time = Some(seconds);
        report.add_resource(Some(ResourceStatus {
            events,
            failed,
            restarted,
            failed_to_restart,
            evaluation_time,
            ..self.status(index)
        }));
    }

    fn expand(&mut self, vertex: usize) {
        let made = self.offspring(self.graph.vertices[vertex].resource, true);
        if made.is_empty() {
            return;
        }
        // A file comes after the nearest folder above it that was made with it.
        let path = |index: usize| {
            let is_file = self.shared.resources.all()[index].type_name == "file";
            self.entries[index]
                .instance
                .as_ref()
                .filter(|_| is_file)?
                .name()
        };
        let files: Map<Str, usize> = made
            .iter()
            .filter_map(|(child, _)| Some((path(*child)?, *child)))
            .collect();
        let folder = |child: usize| {
            Path::new(path(child)?.as_str())
                .ancestors()
                .skip(1)
                .find_map(|above| files.get(above.to_str()?).copied())
        };
        let children: Vec<_> = made
            .iter()
            .map(|(child, _)| (*child, folder(*child)))
            .collect();
        self.graph.expand(vertex, &children, &self.entries);
    }

    /// Fails a resource whose provider never became able to work.
    pub(super) fn give_up(&mut self, vertex: usize, obstacle: &str, report: &mut Report) {
        let index = self.graph.vertices[vertex].resource;
        let failure = self.graph.vertices[vertex].failed_dependency;
        let skipped = self.shared.is_excluded_by_tags(index);
        if !skipped {
            self.shared.context(index).say(
                Level::Error,
                format_args!("no provider can do its work: {obstacle}"),
            );
        }
        if self.graph.vertices[vertex].signals.real > 0 {
            self.keep_refresh(
                &str_format!("{}", self.shared.resources.all()[index].reference),
                "pending_refresh",
                true,
            );
            self.warn_of_lost_refresh(vertex);
        }
        report.add_resource(Some(ResourceStatus {
            failed: !skipped,
            skipped,
            ..self.status(index)
        }));
        self.graph.finish(
            vertex,
            Signals::default(),
            if skipped { failure } else { Some(index) },
        );
    }
}
