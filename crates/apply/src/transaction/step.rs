//! Before and after a vertex's turn: whether it is skipped, what it passes on, and what the report
//! says of it.

use std::time::Instant;

use bunraku_base::{Diagnostic, Level, Result, Str, str_format};
use bunraku_catalog::Report;
use bunraku_catalog::report::{EventStatus, ResourceStatus};
use bunraku_types::builtin::schedule::Schedule;

use super::Transaction;
use super::graph::RefreshEvents;
use super::harness::Outcome;
use super::turn::{Taken, Turn};

impl<'a> Transaction<'a> {
    /// A resource's name in the state file.
    pub(super) fn key(&self, index: usize) -> Str {
        str_format!("{}", self.shared.resources.all()[index].reference)
    }

    fn is_scheduled(&mut self, index: usize, key: &Str) -> Result<bool> {
        let resources = &self.shared.resources;
        let schedule = resources.all()[index]
            .text("schedule")?
            .and_then(|name| resources.get("Schedule", &name));
        let Some(schedule) = schedule else {
            return Ok(true);
        };
        if self.shared.options.ignore_schedules {
            return Ok(true);
        }
        let checked = self.shared.memory.state().checked(key);
        Ok(Schedule::new(schedule)?.allows(checked, &jiff::ZonedDateTime::now()))
    }

    /// `None` if the resource is to be applied. Otherwise logs why not, and returns its outcome.
    fn skipping(&mut self, vertex: usize, key: &Str) -> Result<Option<Outcome>> {
        let index = self.graph.vertices[vertex].resource;
        let mut outcome = Outcome::default();
        let is_left_out =
            self.shared.is_excluded_by_tags(index) || !self.is_scheduled(index, key)?;
        let cx = self.shared.context(index);
        let instance = self.entries[index].instance.as_ref();
        if cx.is_run_stopped() {
            cx.say(
                Level::Debug,
                format_args!("skipped, because a provider stopped the run"),
            );
        } else if is_left_out {
            cx.say(
                Level::Debug,
                format_args!("skipped, because of its tags or its schedule"),
            );
        } else if let Some(failure) = instance.and_then(|one| one.prefetch_failure()) {
            outcome.fail("resource_error", Diagnostic::new(failure), &cx);
        } else if let Some(failed) = self.graph.vertices[vertex].failed_dependency {
            let failed = &cx.resources.all()[failed].reference;
            cx.say(
                Level::Warning,
                format_args!("skipped, because {failed} failed"),
            );
        } else {
            return Ok(None);
        }
        Ok(Some(outcome))
    }

    /// The start or end of a container passes changes and failures on.
    pub(super) fn pass(&mut self, vertex: usize) {
        let index = self.graph.vertices[vertex].resource;
        let failure = self.graph.vertices[vertex].failed_dependency;
        let is_skipped = failure.is_some() || self.shared.is_excluded_by_tags(index);
        let events = self.graph.vertices[vertex].events;
        if is_skipped && events.real > 0 {
            self.warn_of_lost_refresh(vertex);
        }
        // However many changes came in, a container passes on one.
        let passed = match events {
            _ if is_skipped => RefreshEvents::default(),
            RefreshEvents { real: 0, noop: 0 } => events,
            RefreshEvents { real: 1.., .. } if !self.shared.options.noop => {
                RefreshEvents { real: 1, noop: 0 }
            }
            _ => RefreshEvents { real: 0, noop: 1 },
        };
        self.graph.finish(vertex, passed, failure);
    }

    /// Prepares a resource's turn. `None` if the resource is skipped.
    pub(super) fn begin(&mut self, vertex: usize, report: &mut Report) -> Result<Option<Turn<'a>>> {
        let index = self.graph.vertices[vertex].resource;
        let start = Instant::now();
        let key = self.key(index);
        let skipping = self.skipping(vertex, &key)?;
        if skipping.is_none() {
            self.resolve_for_turn(index)?;
        }
        self.eval_generate(vertex);
        let received = self.graph.vertices[vertex].events;
        if let Some(Outcome { events, failed, .. }) = skipping {
            if received.real > 0 {
                self.warn_of_lost_refresh(vertex);
            }
            if let Some(mut values) = self.shared.memory.system_values() {
                values.keep(&key);
            }
            report.add_resource(Some(ResourceStatus {
                skipped: true,
                failed,
                events,
                ..self.status(index)
            }));
            let failure = self.graph.vertices[vertex]
                .failed_dependency
                .or(failed.then_some(index));
            self.graph.finish(vertex, RefreshEvents::default(), failure);
            return Ok(None);
        }
        let promise = self.promise(vertex);
        let batch = self.batch(vertex);
        if !batch.is_empty() {
            self.promise_for_batch();
        }
        let shared = self.shared.clone();
        let instance = self.entries[index].instance.take();
        Ok(instance.map(|instance| Turn {
            shared,
            vertex,
            index,
            key,
            instance,
            received,
            promise,
            batch,
            start,
        }))
    }

    /// Takes in what a turn has done. `may_amend` is off while another job may be calling Ruby.
    pub(super) fn end(&mut self, taken: Taken, may_amend: bool, report: &mut Report) {
        let Taken {
            vertex,
            instance,
            mut outcome,
            sent,
            batched,
            seconds,
        } = taken;
        if let Some(begun) = batched {
            self.in_batch.retain(|_, name| begun.contains(name));
            self.withdraw_for_batch();
        }
        let index = self.graph.vertices[vertex].resource;
        self.entries[index].instance = Some(instance);

        if outcome.failed_to_restart {
            self.warn_of_lost_refresh(vertex);
        }
        if may_amend && let Err(problem) = self.apply_amendments() {
            self.shared.context(index).report(Level::Error, problem);
            outcome.failed = true;
        }
        self.graph
            .finish(vertex, sent, outcome.failed.then_some(index));
        self.add_to_report(index, outcome, seconds, report);
    }

    /// Makes the deferred calls of a resource, and of those that it reads.
    fn resolve_for_turn(&mut self, index: usize) -> Result<()> {
        let read = self.entries[index]
            .generating()
            .map(|one| one.reads(&self.shared.context(index)));
        for index in read.into_iter().flatten().chain([index]) {
            if self.resolve(index)? {
                self.instantiate(index)?;
            }
        }
        Ok(())
    }

    fn add_to_report(&self, index: usize, outcome: Outcome, seconds: f64, report: &mut Report) {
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

    /// Fails a resource whose provider never became suitable.
    pub(super) fn give_up(&mut self, vertex: usize, reason: &str, report: &mut Report) {
        let index = self.graph.vertices[vertex].resource;
        let failure = self.graph.vertices[vertex].failed_dependency;
        let skipped = self.shared.is_excluded_by_tags(index);
        if !skipped {
            self.shared.context(index).say(
                Level::Error,
                format_args!("no provider can do its work: {reason}"),
            );
        }
        if self.graph.vertices[vertex].events.real > 0 {
            self.warn_of_lost_refresh(vertex);
        }
        report.add_resource(Some(ResourceStatus {
            failed: !skipped,
            skipped,
            ..self.status(index)
        }));
        let failure = if skipped { failure } else { Some(index) };
        self.graph.finish(vertex, RefreshEvents::default(), failure);
    }
}
