//! What a run tells the person who started it, and asks of them.

use std::time::Duration;

use bunraku_base::Result;

use crate::{ContainerResult, Outcome, ResultSet, Stream, Target};

pub enum Event<'a> {
    PlanStarted(&'a str),
    PlanFinished(&'a str, Duration),
    /// One action on several targets, with its description.
    StepStarted(&'a str, &'a [std::sync::Arc<Target>]),
    StepFinished(&'a str, &'a ResultSet, Duration),
    TargetStarted(&'a Target),
    /// `done` counts the targets of the step that have finished, with this one.
    TargetFinished {
        outcome: &'a Outcome,
        done: usize,
        total: usize,
    },
    /// With its image.
    ContainerStarted(&'a str),
    ContainerFinished(&'a ContainerResult),
    /// A line that a program has printed, if the session streams.
    Output(&'a Target, Stream, &'a str),
    /// A line of the log of a catalog that is being applied.
    Change(&'a Target, &'a str),
    /// A step that does not run because of `noop`, with its targets.
    LeftOut(&'a str),
    /// From `out::message`.
    Message(&'a str),
    /// From `out::verbose`.
    VerboseMessage(&'a str),
}

/// The person who started the run. Any thread may speak to them.
pub trait Operator: Send + Sync {
    fn tell(&self, event: Event<'_>);

    /// A line that the person types. Nothing if nobody is there.
    fn ask(&self, prompt: &str, is_secret: bool) -> Result<Option<String>>;
}
