//! One vertex's turn: whether it is skipped, what it generates, and whether it is refreshed.

use std::path::Path;
use std::time::Instant;

use bunraku_base::{Diagnostic, Level, Map, Result, Str, str_format};
use bunraku_catalog::Report;
use bunraku_catalog::report::{Event, EventStatus, ResourceStatus};

use super::Transaction;
use super::graph::{Role, Signals};
use super::harness::{Harness, Outcome};
use crate::Refreshes;
use crate::system::accounts::KnownIds;
use crate::types::schedule::Schedule;

impl Transaction<'_> {
    fn is_excluded_by_tags(&self, index: usize) -> bool {
        let (options, tags) = (self.shared.options, &self.shared.resources.all()[index].tags);
        let has_any = |wanted: &[Str]| wanted.iter().any(|tag| tags.contains(tag));
        has_any(&options.skip_tags) || !options.tags.is_empty() && !has_any(&options.tags)
    }

    fn is_scheduled(&mut self, index: usize, key: &Str) -> Result<bool> {
        let (resources, options) = (&self.shared.resources, self.shared.options);
        let schedule = resources.all()[index].text("schedule")?.and_then(|name| resources.get("Schedule", &name));
        let Some(schedule) = schedule.filter(|_| !options.ignore_schedules) else { return Ok(true) };
        let checked = self.state.checked(key);
        Ok(Schedule::new(schedule)?.allows(checked, &jiff::ZonedDateTime::now()))
    }

    /// If the resource is skipped, what that makes of it.
    fn skipping(&mut self, vertex: usize, key: &Str) -> Result<Option<Outcome>> {
        let (index, mut outcome) = (self.graph.vertices[vertex].resource, Outcome::default());
        let is_left_out = self.is_excluded_by_tags(index) || !self.is_scheduled(index, key)?;
        let cx = self.shared.context(index);
        if is_left_out {
            cx.say(Level::Debug, format_args!("skipped, because of its tags or its schedule"));
        } else if let Some(failure) = self.entries[index].instance.as_ref().and_then(|one| one.prefetch_failure()) {
            outcome.fail("resource_error", Diagnostic::new(failure), &cx);
        } else if let Some(failed) = self.graph.vertices[vertex].failed_dependency {
            cx.say(Level::Warning, format_args!("skipped, because {} failed", cx.resources.all()[failed].reference));
        } else {
            return Ok(None);
        }
        Ok(Some(outcome))
    }

    /// The signals for a vertex, with one that an earlier run could not act on.
    fn signals(&mut self, vertex: usize, key: &Str, attribute: &'static str) -> Signals {
        let mut signals = self.graph.vertices[vertex].signals;
        if self.shared.options.keep_pending_refresh && self.state.recall(key, attribute).is_some() {
            signals.real += 1;
        }
        signals
    }

    fn keep_refresh(&mut self, key: &Str, attribute: &'static str, is_due: bool) {
        if self.shared.options.keep_pending_refresh && !self.shared.options.noop {
            self.state.record(key, attribute.into(), is_due.then_some(true).into());
        }
    }

    /// The start or end of a container passes changes and failures on.
    pub(super) fn pass(&mut self, vertex: usize) {
        let (index, failure) = (self.graph.vertices[vertex].resource, self.graph.vertices[vertex].failed_dependency);
        let is_skipped = failure.is_some() || self.is_excluded_by_tags(index);
        let mut signals = self.graph.vertices[vertex].signals;
        if self.shared.options.keep_pending_refresh {
            let key = str_format!("{}", self.shared.resources.all()[index].reference);
            let attribute =
                if self.graph.vertices[vertex].role == Role::Start { "pending_refresh" } else { "pending_notify" };
            signals = self.signals(vertex, &key, attribute);
            self.keep_refresh(&key, attribute, is_skipped && signals.real > 0);
        }
        let passed = match signals {
            _ if is_skipped => Signals::default(),
            Signals { real: 0, noop: 0 } => signals,
            Signals { real: 1.., .. } if !self.shared.options.noop => Signals { real: 1, noop: 0 },
            _ => Signals { real: 0, noop: 1 },
        };
        self.graph.finish(vertex, passed, failure);
    }

    pub(super) fn step(&mut self, vertex: usize, report: &mut Report) -> Result<()> {
        let (index, start) = (self.graph.vertices[vertex].resource, Instant::now());
        let key = str_format!("{}", self.shared.resources.all()[index].reference);
        let skipping = self.skipping(vertex, &key)?;
        if skipping.is_none() {
            self.complete(index)?;
        }
        self.expand(vertex);
        let received = self.signals(vertex, &key, "pending_refresh");
        if let Some(Outcome { events, failed, .. }) = skipping {
            self.keep_refresh(&key, "pending_refresh", received.real > 0);
            self.system_values.iter_mut().for_each(|values| values.keep(&key));
            report.add_resource(Some(ResourceStatus { skipped: true, failed, events, ..self.status(index) }));
            let failure = self.graph.vertices[vertex].failed_dependency.or(failed.then_some(index));
            self.graph.finish(vertex, Signals::default(), failure);
            return Ok(());
        }
        let cx = self.shared.context(index);
        let Some(instance) = self.entries[index].instance.as_deref_mut() else { return Ok(()) };
        let (state, system_values) = (&mut self.state, self.system_values.as_mut());
        let mut outcome = Harness { instance, cx, key: &key, state, system_values }.evaluate();
        let (sent, is_still_due) = self.refresh(index, received, &mut outcome);
        self.keep_refresh(&key, "pending_refresh", is_still_due);
        if !outcome.events.is_empty() {
            self.shared.context(None).with_cache(|known: &mut KnownIds| *known = KnownIds::default());
        }
        if let Err(problem) = self.apply_amendments() {
            self.shared.context(index).report(Level::Error, problem);
            outcome.failed = true;
        }
        self.graph.finish(vertex, sent, outcome.failed.then_some(index));
        self.account_for(index, outcome, start.elapsed().as_secs_f64(), report);
        Ok(())
    }

    /// Makes the deferred calls of a resource, and of those that it reads.
    fn complete(&mut self, index: usize) -> Result<()> {
        let read = self.entries[index].instance.as_ref().map(|instance| instance.reads(&self.shared.context(index)));
        for index in read.into_iter().flatten().chain([index]) {
            if self.resolve(index)? {
                self.instantiate(index)?;
            }
        }
        Ok(())
    }

    fn account_for(&self, index: usize, outcome: Outcome, seconds: f64, report: &mut Report) {
        let Outcome { events, failed, restarted, failed_to_restart, .. } = outcome;
        if self.shared.options.trace_evaluation {
            self.shared.context(index).say(Level::Info, format_args!("evaluated in {seconds:.3} seconds"));
        }
        report.add_time(&self.shared.resources.all()[index].type_name, seconds);
        let is_news = failed || events.iter().any(|event| event.status != EventStatus::Audit);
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

    /// Answers with the signals for its subscribers, and whether a refresh was due and did not happen.
    fn refresh(&mut self, index: usize, mut received: Signals, outcome: &mut Outcome) -> (Signals, bool) {
        let cx = self.shared.context(index);
        let noop = outcome.events.iter().filter(|event| event.status == EventStatus::Noop).count();
        let mut sent =
            if outcome.failed { Signals::default() } else { Signals { real: outcome.events.len() - noop, noop } };
        let Some(instance) = &mut self.entries[index].instance else { return (sent, false) };
        match instance.refreshes() {
            Refreshes::Never => return (sent, false),
            _ if outcome.cancels_refresh && !outcome.failed => return (sent, false),
            Refreshes::AlsoItself if !outcome.is_removal => {
                received = Signals { real: received.real + sent.real, noop: received.noop + sent.noop };
            }
            _ => {}
        }
        let count = received.real + received.noop;
        let cause = if count == 1 { "1 change".into() } else { format!("{count} changes") };
        if count == 0 {
            return (sent, false);
        } else if received.real == 0 || cx.is_noop() {
            cx.say(Level::Notice, format_args!("would be refreshed after {cause} (noop)"));
            sent.noop += 1;
            return (sent, false);
        }
        match instance.refresh(&cx) {
            Ok(()) => {
                cx.say(Level::Notice, format_args!("refreshed after {cause}"));
                outcome.events.push(Event::new("refresh", EventStatus::Success, format!("refreshed after {cause}")));
                outcome.restarted = true;
                sent.real += 1;
            }
            Err(problem) => {
                outcome.fail("refresh", problem.context("the refresh failed"), &cx);
                outcome.failed_to_restart = true;
            }
        }
        (sent, outcome.failed_to_restart)
    }

    fn expand(&mut self, vertex: usize) {
        let made = self.offspring(self.graph.vertices[vertex].resource, true);
        if made.is_empty() {
            return;
        }
        // A file comes after the nearest folder above it that was made with it.
        let path = |index: usize| {
            let is_file = self.shared.resources.all()[index].type_name == "file";
            self.entries[index].instance.as_ref().filter(|_| is_file)?.name()
        };
        let files: Map<Str, usize> = made.iter().filter_map(|(child, _)| Some((path(*child)?, *child))).collect();
        let folder = |child: usize| {
            Path::new(path(child)?.as_str()).ancestors().skip(1).find_map(|above| files.get(above.to_str()?).copied())
        };
        let children: Vec<_> = made.iter().map(|(child, _)| (*child, folder(*child))).collect();
        self.graph.expand(vertex, &children, &self.entries);
    }

    /// Fails a resource whose provider never became able to work.
    pub(super) fn give_up(&mut self, vertex: usize, obstacle: &str, report: &mut Report) {
        let (index, failure) = (self.graph.vertices[vertex].resource, self.graph.vertices[vertex].failed_dependency);
        let skipped = self.is_excluded_by_tags(index);
        if !skipped {
            self.shared.context(index).say(Level::Error, format_args!("no provider can do its work: {obstacle}"));
        }
        report.add_resource(Some(ResourceStatus { failed: !skipped, skipped, ..self.status(index) }));
        self.graph.finish(vertex, Signals::default(), if skipped { failure } else { Some(index) });
    }
}
