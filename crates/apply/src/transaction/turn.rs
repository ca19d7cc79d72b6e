//! The part of a resource's turn that works on the machine. It needs nothing of the graph, so any
//! thread can do it.

use std::time::Instant;

use bunraku_base::{Level, Str};
use bunraku_catalog::report::{Event, EventStatus};

use super::Shared;
use super::graph::RefreshEvents;
use super::harness::{Harness, Outcome};
use crate::context::ChangeCount;
use crate::known_ids::KnownIds;
use crate::state::{Memory, Promise};
use crate::{Claim, Context, Instance, Refreshes};

pub(super) struct Turn<'a> {
    pub shared: Shared<'a>,
    pub vertex: usize,
    pub index: usize,
    /// The resource's name in the state.
    pub key: Str,
    pub instance: Box<dyn Instance>,
    pub received: RefreshEvents,
    /// The refreshes that its changes would make due.
    pub promise: Promise,
    /// The names of the batch that it leads, its own first. Empty if it is alone.
    pub batch: Vec<Str>,
    pub start: Instant,
}

/// A turn that is over, on its way back to the graph.
pub(super) struct Taken {
    pub vertex: usize,
    pub instance: Box<dyn Instance>,
    pub outcome: Outcome,
    /// For its subscribers.
    pub sent: RefreshEvents,
    /// If it led a batch, the names of those whose changes were begun.
    pub batched: Option<Vec<Str>>,
    pub seconds: f64,
}

impl Turn<'_> {
    pub fn claim(&self) -> Claim {
        self.instance.claim()
    }

    /// Makes the resource's changes, and refreshes it if that is due.
    pub fn take(self) -> Taken {
        let Self {
            shared,
            vertex,
            index,
            key,
            mut instance,
            mut received,
            mut promise,
            batch,
            start,
        } = self;
        let cx = shared.context(index);
        let memory = &*shared.memory;
        let keeps_refresh =
            cx.options.keep_pending_refresh && instance.refreshes() != Refreshes::Never;
        // Under `--noop`, a resource with `noop => false` does only what this run asks of it.
        let is_exception = cx.options.noop && !cx.is_noop();
        if keeps_refresh && !is_exception && received.real == 0 && memory.is_refresh_due(&key) {
            cx.say(Level::Notice, format_args!("a refresh is still due"));
            received.real = 1;
        }
        let mut batched = None;
        if !batch.is_empty()
            && let Some(batching) = instance.batching()
        {
            promise.make(memory, &cx);
            batched = Some(batching.change_together(&batch, &cx));
        }
        let harness = Harness {
            instance: &mut *instance,
            cx,
            key: &key,
            memory,
            promise: &mut promise,
        };
        let mut outcome = harness.evaluate();
        let before_refresh = || promise.make(memory, &cx);
        let sent = refresh(&mut *instance, received, &mut outcome, before_refresh, &cx);
        conclude(promise, &outcome, memory, &cx);
        let had_its_chance = if is_exception {
            outcome.restarted
        } else {
            !outcome.failed_to_restart && !cx.is_noop()
        };
        if keeps_refresh && had_its_chance {
            memory.settle_refresh(&key, &cx);
        }
        if !outcome.events.is_empty() {
            // The change may have made or removed an account.
            cx.with_cache(|known: &mut KnownIds| *known = KnownIds::default());
        }
        let is_real = |event: &Event| event.status != EventStatus::Noop;
        let has_refreshed = outcome.restarted || outcome.failed_to_restart;
        if outcome.events.iter().any(is_real) || has_refreshed || batched.is_some() {
            cx.with_cache(|count: &mut ChangeCount| count.0 += 1);
        }
        Taken {
            vertex,
            instance,
            outcome,
            sent,
            batched,
            seconds: start.elapsed().as_secs_f64(),
        }
    }
}

/// The subscribers' refreshes stay due if anything has changed, even in a resource that failed.
fn conclude(mut promise: Promise, outcome: &Outcome, memory: &Memory, cx: &Context) {
    let is_change =
        |event: &Event| matches!(event.status, EventStatus::Success | EventStatus::Audit);
    if outcome.events.iter().any(is_change) {
        promise.make(memory, cx);
    } else {
        promise.withdraw(memory, cx);
    }
}

/// Refreshes a resource if `received`, or its own changes, call for it. Returns the events for its
/// subscribers.
fn refresh(
    instance: &mut dyn Instance,
    mut received: RefreshEvents,
    outcome: &mut Outcome,
    before_refresh: impl FnOnce(),
    cx: &Context,
) -> RefreshEvents {
    let noop = outcome
        .events
        .iter()
        .filter(|event| event.status == EventStatus::Noop)
        .count();
    let mut sent = if outcome.failed {
        RefreshEvents::default()
    } else {
        RefreshEvents {
            real: outcome.events.len() - noop,
            noop,
        }
    };
    match instance.refreshes() {
        Refreshes::Never => return sent,
        _ if outcome.cancels_refresh && !outcome.failed => return sent,
        Refreshes::AlsoItself if !outcome.is_removal => {
            received = RefreshEvents {
                real: received.real + sent.real,
                noop: received.noop + sent.noop,
            };
        }
        _ => {}
    }
    let count = received.real + received.noop;
    if count == 0 {
        return sent;
    }
    let cause = if count == 1 {
        "1 change".into()
    } else {
        format!("{count} changes")
    };
    if received.real == 0 || cx.is_noop() {
        cx.say(
            Level::Notice,
            format_args!("would be refreshed after {cause} (noop)"),
        );
        sent.noop += 1;
        return sent;
    }
    before_refresh();
    match instance.refresh(cx) {
        Ok(()) => {
            let message = format!("refreshed after {cause}");
            cx.say(Level::Notice, format_args!("{message}"));
            outcome
                .events
                .push(Event::new("refresh", EventStatus::Success, message));
            outcome.restarted = true;
            sent.real += 1;
        }
        Err(problem) => {
            outcome.fail("refresh", problem.context("the refresh failed"), cx);
            outcome.failed_to_restart = true;
        }
    }
    sent
}
