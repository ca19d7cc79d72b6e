//! Resources side by side. One thread keeps the graph and hands out turns; what each turn logs and
//! reports is held back until a run of one job would have come to it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};

use bunraku_base::{CollectedLog, Level, Log, Record, Result, bail};
use bunraku_catalog::Report;
use bunraku_catalog::report::ResourceStatus;
use parking_lot::Mutex;

use super::graph::Role;
use super::turn::Turn;
use super::{Transaction, Walk};
use crate::Claim;

/// How many resources that wait for a claim are passed over in search of one that can start.
const LOOKAHEAD: usize = 200;

const STACK_SIZE: usize = 8 << 20;

/// Keeps records until it is their time to go to `destination`.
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

/// What a vertex has logged and reported, while that is held back.
pub(super) struct Held<'a> {
    log: Arc<HeldLog<'a>>,
    statuses: Vec<ResourceStatus>,
}

/// Vertices, each with its claim.
type Claims = Vec<(usize, Claim)>;

impl<'a> Transaction<'a> {
    /// Does `work` in the name of `vertex`. With several jobs, what it logs and reports is held
    /// back.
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
        for record in log.records.take() {
            log.destination.write(record);
        }
        report.resource_statuses.extend(statuses);
    }

    fn release_in_order(&mut self, report: &mut Report) {
        while let Some(vertex) = self.graph.next_to_tell() {
            self.release(vertex, report);
        }
    }

    /// Tells all that is still held. After a run that ended early, some of that comes after a
    /// vertex that never ran, so the order alone would not reach it.
    pub(super) fn release_all(&mut self, report: &mut Report) {
        self.release_in_order(report);
        let mut rest: Vec<usize> = self.held.keys().copied().collect();
        rest.sort_unstable();
        for vertex in rest {
            self.release(vertex, report);
        }
    }

    fn claim(&self, vertex: usize) -> Claim {
        let vertex = &self.graph.vertices[vertex];
        let (Role::Resource, Some(instance)) =
            (vertex.role, &self.entries[vertex.resource].instance)
        else {
            return Claim::Nothing;
        };
        if self.shared.resources.all()[vertex.resource].is_complete() {
            instance.claim()
        } else {
            // A deferred function may do anything, and may yield the path to claim.
            Claim::Everything
        }
    }

    /// The first resource that can start beside `running`. None overtakes an earlier one whose
    /// claim excludes its own.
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
            let claim = self.claim(vertex);
            let mut earlier = running.iter().chain(&passed_over);
            if earlier.any(|(_, other)| other.excludes(&claim)) {
                passed_over.push((vertex, claim));
            } else {
                found = self.holding(vertex, report, |this, report| {
                    this.visit(vertex, walk, report)
                });
            }
        }
        for (vertex, _) in passed_over {
            self.graph.enqueue(vertex);
        }
        found
    }

    /// Applies all that is or becomes ready. After an error nothing more starts, and what runs is
    /// waited for.
    pub(super) fn advance_side_by_side(
        &mut self,
        walk: &mut Walk,
        report: &mut Report,
    ) -> Result<()> {
        let (hand_out, turns) = mpsc::channel::<Turn<'a>>();
        let (answer, answers) = mpsc::channel();
        let turns = Mutex::new(turns);
        // A closure, so that the lock is released before the turn is taken.
        let next = || turns.lock().recv();
        let work = || {
            while let Ok(turn) = next() {
                let _ = answer.send(catch_unwind(AssertUnwindSafe(|| turn.take())));
            }
        };
        std::thread::scope(|scope| {
            // Moved in here because the workers end when it is dropped, and the scope waits for
            // them.
            let hand_out = hand_out;
            let mut running = Claims::new();
            let mut workers = 0;
            let mut outcome = Ok(());
            let mut jobs = self.shared.options.jobs;
            loop {
                while outcome.is_ok() && running.len() < jobs {
                    if workers == running.len() {
                        let worker = std::thread::Builder::new().stack_size(STACK_SIZE);
                        match worker.spawn_scoped(scope, work) {
                            Ok(_) => workers += 1,
                            Err(cause) if workers == 0 => bail!("cannot start a job: {cause}"),
                            // The system allows no more threads; go on with those there are.
                            Err(_) => jobs = workers,
                        }
                        continue;
                    }
                    match self.next_turn(&running, walk, report) {
                        Ok(Some(turn)) => {
                            running.push((turn.vertex, turn.claim()));
                            let _ = hand_out.send(turn);
                        }
                        Ok(None) => break,
                        Err(problem) => outcome = Err(problem),
                    }
                }
                self.release_in_order(report);
                if running.is_empty() {
                    return outcome;
                }
                let Ok(answer) = answers.recv() else {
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
