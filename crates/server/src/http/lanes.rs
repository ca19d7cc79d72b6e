//! Threads for each kind of work, so that no kind can hold up another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use bunraku_base::{Map, Result, error};
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use super::{Failure, Outcome};
use crate::Server;

/// Well within the time that an agent waits for an answer.
const WAIT_LIMIT: Duration = Duration::from_secs(60);
/// How much longer than `compile_timeout` an answer may take, if its work hangs in a program.
const OVERTIME: Duration = Duration::from_secs(5);
const STACK: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lane {
    Compile,
    Files,
    Records,
    Authority,
    /// Answers from memory, which a load balancer must get however busy the rest are.
    Status,
}

const NAMES: [&str; 5] = ["compile", "files", "records", "authority", "status"];

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Lanes {
    all: Vec<Threads>,
    queue_limit: usize,
    time_limit: Duration,
}

struct Threads {
    jobs: Sender<Job>,
    free: Arc<Semaphore>,
    /// One client gets at most this many.
    share: usize,
    shares: Mutex<Map<String, Weak<Semaphore>>>,
    waiting: Gauge,
}

/// Counts in a gauge for as long as it lives.
pub(super) struct Counted(Gauge);

impl Counted {
    /// None if the gauge is at `limit`.
    pub fn below(limit: usize, gauge: &Gauge) -> Option<Self> {
        let before = gauge.inc();
        let counted = Self(gauge.clone());
        (before < limit as i64).then_some(counted)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

fn work(jobs: &Mutex<Receiver<Job>>) {
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).recv();
    while let Ok(job) = next() {
        // Its request fails when the job drops its end of the channel.
        let _ = catch_unwind(AssertUnwindSafe(job));
    }
}

impl Lanes {
    pub fn start(server: &Server) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // More than there are cores, as compiles also wait for Ruby, classifiers and the store.
        let compiles = Some(server.number("max_compiles"))
            .filter(|count| *count > 0)
            .unwrap_or((2 * cores).max(4));
        let start = |(name, count): (&str, usize)| {
            let (jobs, waiting) = mpsc::channel();
            let waiting = Arc::new(Mutex::new(waiting));
            for waiting in std::iter::repeat_n(waiting, count) {
                let thread = std::thread::Builder::new()
                    .name(name.into())
                    .stack_size(STACK)
                    .spawn(move || work(&waiting));
                thread.map_err(|cause| error!("cannot start a thread: {cause}"))?;
            }
            let free = Arc::new(Semaphore::new(count));
            let waiting = server.metrics.waiting_in(name);
            Ok(Threads {
                jobs,
                free,
                share: count.div_ceil(2),
                shares: Mutex::default(),
                waiting,
            })
        };
        Ok(Self {
            all: NAMES
                .into_iter()
                .zip([compiles, 4 + 2 * cores, 4 + cores, 4, 1])
                .map(start)
                .collect::<Result<_>>()?,
            queue_limit: server.number("max_queued_requests").max(1),
            time_limit: server
                .settings()
                .limit("compile_timeout")
                .map_or(Duration::MAX, |limit| limit + OVERTIME),
        })
    }

    /// `client` is a certificate's name, or an address.
    pub async fn run(
        &self,
        lane: Lane,
        client: &str,
        route: impl FnOnce() -> Outcome + Send + 'static,
    ) -> Outcome {
        let threads = &self.all[lane as usize];
        let turn = timeout(WAIT_LIMIT, threads.turn(client, self.queue_limit)).await;
        let turn = turn
            .map_err(|_| Failure::busy("time in the queue"))?
            .ok_or_else(|| Failure::busy("requests in the queue"))?;
        let (answer, answered) = oneshot::channel();
        // The turn lasts until the work ends, even if its client has left.
        let _ = threads
            .jobs
            .send(Box::new(move || drop((answer.send(route()), turn))));
        match timeout(self.time_limit, answered).await {
            Ok(outcome) => outcome
                .map_err(|_| error!("the server failed at this request; its log says why"))?,
            Err(_) => Err(error!(
                "the request ran past the limit that the setting compile_timeout sets"
            )
            .into()),
        }
    }
}

impl Threads {
    /// None if too many wait already, in all or from this client.
    async fn turn(&self, client: &str, queue_limit: usize) -> Option<[OwnedSemaphorePermit; 2]> {
        let _counted = Counted::below(queue_limit, &self.waiting)?;
        let share = self.share_of(client);
        if Arc::strong_count(&share) > self.share + queue_limit.div_ceil(2) {
            return None;
        }
        Some([
            share.acquire_owned().await.ok()?,
            self.free.clone().acquire_owned().await.ok()?,
        ])
    }

    fn share_of(&self, client: &str) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        shares
            .get(client)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| {
                shares.retain(|_, share| share.strong_count() > 0);
                let share = Arc::new(Semaphore::new(self.share));
                shares.insert(client.into(), Arc::downgrade(&share));
                share
            })
    }
}
