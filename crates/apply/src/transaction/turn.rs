//! The part of a resource's turn that works on the machine. It needs nothing of the graph, so any thread can do it.

use std::time::Instant;

use bunraku_base::{Level, Str};
use bunraku_catalog::report::{Event, EventStatus};

use super::Shared;
use super::graph::Signals;
use super::harness::{Harness, Outcome};
use crate::known_ids::KnownIds;
use crate::{Claim, Context, Instance, Refreshes};

pub(super) struct Turn<'a> {
    pub shared: Shared<'a>,
    pub vertex: usize,
    pub index: usize,
    /// The resource's name in the state.
    pub key: Str,
    pub instance: Box<dyn Instance>,
    pub received: Signals,
    /// The names of the resources whose changes it may make along with its own, which comes first.
    pub batch: Vec<Str>,
    pub start: Instant,
}

pub(super) struct Taken {
    pub vertex: usize,
    pub key: Str,
    pub instance: Box<dyn Instance>,
    pub outcome: Outcome,
    /// For its subscribers.
    pub sent: Signals,
    /// If it led a batch, the names of those whose changes were begun.
    pub batched: Option<Vec<Str>>,
    pub seconds: f64,
}

impl Turn<'_> {
    pub fn claim(&self) -> Claim {
        self.instance.claim()
    }

    pub fn take(self) -> Taken {
        let Self {
            shared,
            vertex,
            index,
            key,
            mut instance,
            received,
            batch,
            start,
        } = self;
        let cx = shared.context(index);
        let batched = (!batch.is_empty()).then(|| instance.change_together(&batch, &cx));
        let mut outcome = Harness {
            instance: &mut *instance,
            cx,
            key: &key,
            memory: &shared.memory,
        }
        .evaluate();
        let sent = refresh(&mut *instance, received, &mut outcome, &cx);
        if !outcome.events.is_empty() {
            cx.with_cache(|known: &mut KnownIds| *known = KnownIds::default());
        }
        Taken {
            vertex,
            key,
            instance,
            outcome,
            sent,
            batched,
            seconds: start.elapsed().as_secs_f64(),
        }
    }
}

/// Answers with the signals for its subscribers.
fn refresh(
    instance: &mut dyn Instance,
    mut received: Signals,
    outcome: &mut Outcome,
    cx: &Context,
) -> Signals {
    let noop = outcome
        .events
        .iter()
        .filter(|event| event.status == EventStatus::Noop)
        .count();
    let mut sent = if outcome.failed {
        Signals::default()
    } else {
        Signals {
            real: outcome.events.len() - noop,
            noop,
        }
    };
    match instance.refreshes() {
        Refreshes::Never => return sent,
        _ if outcome.cancels_refresh && !outcome.failed => return sent,
        Refreshes::AlsoItself if !outcome.is_removal => {
            received = Signals {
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
    match instance.refresh(cx) {
        Ok(()) => {
            cx.say(Level::Notice, format_args!("refreshed after {cause}"));
            outcome.events.push(Event::new(
                "refresh",
                EventStatus::Success,
                format!("refreshed after {cause}"),
            ));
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
