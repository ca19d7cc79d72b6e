//! One step on many targets at once, and the record of the steps that have finished.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

use crate::failure::INTERRUPTED;
use crate::{Event, Outcome, ResultSet, Session, Target};

impl Session {
    /// Each step so far, with the targets on which it came to its end.
    pub fn finished_steps(&self) -> Vec<String> {
        self.finished.lock().clone()
    }

    /// Runs `work` for many targets at once. The results are in the targets' order.
    pub(crate) fn on_each(
        &self,
        description: &str,
        targets: &[Arc<Target>],
        is_quiet: bool,
        work: &(dyn Fn(&Arc<Target>) -> Outcome + Sync),
    ) -> ResultSet {
        let start = Instant::now();
        let next = AtomicUsize::new(0);
        let done = Mutex::new(Vec::with_capacity(targets.len()));
        if !is_quiet {
            self.operator.tell(Event::StepStarted(description, targets));
        }
        let worker = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(target) = targets.get(index) else {
                    return;
                };
                self.operator.tell(Event::TargetStarted(target));
                let outcome = Arc::new(work(target));
                let mut done = done.lock();
                self.operator.tell(Event::TargetFinished {
                    outcome: &outcome,
                    done: done.len() + 1,
                    total: targets.len(),
                });
                done.push((index, outcome));
            }
        };
        std::thread::scope(|scope| {
            // A thread that cannot start leaves its share to the others.
            for _ in 1..targets.len().min(self.concurrency) {
                let _ = std::thread::Builder::new().spawn_scoped(scope, worker);
            }
            worker();
        });
        let mut done = done.into_inner();
        done.sort_by_key(|(index, _)| *index);
        let results = ResultSet(done.into_iter().map(|(_, outcome)| outcome).collect());
        self.note_finished(description, &results);
        if !is_quiet {
            self.operator
                .tell(Event::StepFinished(description, &results, start.elapsed()));
        }
        results
    }

    fn note_finished(&self, description: &str, results: &ResultSet) {
        let is_interrupted = |outcome: &Outcome| {
            outcome
                .failure()
                .is_some_and(|failure| failure.kind == INTERRUPTED)
        };
        let ended = results.0.iter().filter(|outcome| !is_interrupted(outcome));
        let names: Vec<_> = ended.map(|outcome| outcome.target.safe_name()).collect();
        if !names.is_empty() {
            let step = format!("{description} on {}", names.join(", "));
            self.finished.lock().push(step);
        }
    }
}
