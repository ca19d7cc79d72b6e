//! Resources side by side. One thread keeps the graph and hands out turns; what each turn logs and reports is held back
//! until a run of one job would have come to it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use bunraku_base::{CollectedLog, Level, Log, Record, Result, bail};
use bunraku_catalog::Report;
use bunraku_catalog::report::ResourceStatus;

use super::graph::Role;
use super::turn::Turn;
use super::{Transaction, Walk};
use crate::Claim;

/// How many resources that wait for a claim are passed over in search of one that can start.
const LOOKAHEAD: usize = 200;

pub(super) struct HeldLog<'a> {
    records: CollectedLog,
    destination: &'a dyn Log,
}

impl Log for HeldLog<'_> {
    fn write(&self, record: Record) {
        self.records.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        self.destination.enabled(level)
    }
}

/// What a vertex has to tell.
pub(super) struct Held<'a> {
    log: Arc<HeldLog<'a>>,
    statuses: Vec<ResourceStatus>,
}

/// Vertices, each with its claim.
type Claims = Vec<(usize, Claim)>;

impl<'a> Transaction<'a> {
    /// Does `work` in the name of `vertex`. With several jobs, what it logs and reports is held back.
    pub(super) fn holding<T>(
        &mut self,
        vertex: usize,
        report: &mut Report,
        work: impl FnOnce(&mut Self, &mut Report) -> T,
    ) -> T {
        if self.shared.options.jobs <= 1 {
            return work(self, report);
        }
        let mut held = self.held.remove(&vertex).unwrap_or_else(|| Held {
            log: Arc::new(HeldLog {
                records: CollectedLog::default(),
                destination: self.shared.services.log,
            }),
            statuses: Vec::new(),
        });
        let told = report.resource_statuses.len();
        self.shared.held_log = Some(held.log.clone());
        let result = work(self, report);
        self.shared.held_log = None;
        held.statuses.extend(report.resource_statuses.drain(told..));
        self.held.insert(vertex, held);
        result
    }

    fn release(&mut self, vertex: usize, report: &mut Report) {
        let Some(Held { log, statuses }) = self.held.remove(&vertex) else {
            return;
        };
        log.records
            .take()
            .into_iter()
            .for_each(|record| log.destination.write(record));
        report.resource_statuses.extend(statuses);
    }

    fn release_in_order(&mut self, report: &mut Report) {
        while let Some(vertex) = self.graph.next_to_tell() {
            self.release(vertex, report);
        }
    }

    /// After a run that ended early, some results lie beyond a gap in the order.
    pub(super) fn release_all(&mut self, report: &mut Report) {
        self.release_in_order(report);
        let mut rest: Vec<usize> = self.held.keys().copied().collect();
        rest.sort_unstable();
        rest.into_iter()
            .for_each(|vertex| self.release(vertex, report));
    }

    fn claim(&self, vertex: usize) -> Claim {
        let index = self.graph.vertices[vertex].resource;
        match &self.entries[index].instance {
            Some(_) if !self.shared.resources.all()[index].is_complete() => Claim::Everything,
            Some(instance) if self.graph.vertices[vertex].role == Role::Resource => {
                instance.claim()
            }
            _ => Claim::Nothing,
        }
    }

    /// The first resource that can start beside `running`. None overtakes an earlier one whose claim excludes its own.
    fn next_turn(
        &mut self,
        running: &Claims,
        walk: &mut Walk,
        report: &mut Report,
    ) -> Result<Option<Turn<'a>>> {
        let mut passed_over = Claims::new();
        let mut found = Ok(None);
        while passed_over.len() < LOOKAHEAD
            && matches!(found, Ok(None))
            && let Some(vertex) = self.graph.next_ready()
        {
            let is_resource = self.graph.vertices[vertex].role == Role::Resource;
            let claim = if is_resource {
                self.claim(vertex)
            } else {
                Claim::Nothing
            };
            if running
                .iter()
                .chain(&passed_over)
                .any(|(_, other)| other.excludes(&claim))
            {
                passed_over.push((vertex, claim));
            } else {
                found = self.holding(vertex, report, |this, report| {
                    this.visit(vertex, walk, report)
                });
            }
        }
        passed_over
            .into_iter()
            .for_each(|(vertex, _)| self.graph.enqueue(vertex));
        found
    }

    /// Applies all that is or becomes ready. After an error nothing more starts, and what runs is waited for.
    pub(super) fn advance_side_by_side(
        &mut self,
        walk: &mut Walk,
        report: &mut Report,
    ) -> Result<()> {
        let (offer, offered) = mpsc::channel::<Turn<'a>>();
        let (answer, answers) = mpsc::channel();
        let offered = Mutex::new(offered);
        let next_offer = || {
            offered
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .recv()
        };
        let work = || {
            while let Ok(turn) = next_offer() {
                let _ = answer.send(catch_unwind(AssertUnwindSafe(|| turn.take())));
            }
        };
        std::thread::scope(|scope| {
            // The workers end when this is dropped.
            let offer = offer;
            let mut running = Claims::new();
            let mut workers = 0;
            let mut outcome = Ok(());
            let mut jobs = self.shared.options.jobs;
            loop {
                while outcome.is_ok() && running.len() < jobs {
                    if workers == running.len() {
                        match std::thread::Builder::new()
                            .stack_size(8 << 20)
                            .spawn_scoped(scope, work)
                        {
                            Ok(_) => workers += 1,
                            Err(cause) if workers == 0 => bail!("cannot start a job: {cause}"),
                            Err(_) => jobs = workers,
                        }
                        continue;
                    }
                    match self.next_turn(&running, walk, report) {
                        Ok(Some(turn)) => {
                            running.push((turn.vertex, turn.claim()));
                            let _ = offer.send(turn);
                        }
                        Ok(None) => break,
                        Err(problem) => outcome = Err(problem),
                    }
                }
                self.release_in_order(report);
                let Some(answer) = running.first().and_then(|_| answers.recv().ok()) else {
                    return outcome;
                };
                let taken = answer.unwrap_or_else(|panic| resume_unwind(panic));
                running.retain(|(vertex, _)| *vertex != taken.vertex);
                // Amending a resource may call Ruby, which serves one caller at a time.
                let may_amend = running.iter().all(|(_, claim)| *claim != Claim::Everything);
                self.holding(taken.vertex, report, |this, report| {
                    this.end(taken, may_amend, report)
                });
            }
        })
    }
}
