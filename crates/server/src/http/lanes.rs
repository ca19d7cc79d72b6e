//! Threads for each kind of work, so that no kind can hold up another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use bunraku_base::{Map, Result, error};
use bunraku_settings::{Settings, keys};
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use super::{Failure, Outcome};
use crate::Server;

/// Well within the time that an agent waits for an answer.
const WAIT_LIMIT: Duration = Duration::from_secs(60);
/// How much longer than `compile_timeout` an answer may take, if its work hangs in the kernel.
pub(crate) const OVERTIME: Duration = Duration::from_secs(5);
const STACK: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lane {
    Compile,
    Files,
    Records,
    /// Of dashboards. They are few, so that agents always find a connection to the store.
    Queries,
    Authority,
    /// Answers from memory, which a load balancer must get however busy the rest are.
    Status,
}

impl Lane {
    const ALL: [Self; 6] = [
        Self::Compile,
        Self::Files,
        Self::Records,
        Self::Queries,
        Self::Authority,
        Self::Status,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Compile => "compile",
            Self::Files => "files",
            Self::Records => "records",
            Self::Queries => "queries",
            Self::Authority => "authority",
            Self::Status => "status",
        }
    }

    pub fn thread_count(self, settings: &Settings) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        match self {
            Self::Compile => match settings.get(keys::MAX_COMPILES) {
                // More than there are cores, as compiles also wait for Ruby and for programs.
                0 => (2 * cores).max(4),
                count => count,
            },
            Self::Files => 4 + 2 * cores,
            Self::Records => 4 + cores,
            Self::Queries => 6,
            Self::Authority => 4,
            Self::Status => 1,
        }
    }
}

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Lanes {
    all: Vec<Threads>,
    queue_limit: usize,
    time_limit: Duration,
}

/// The way to each thread that has no job. The last one in takes the next job: its memory is warm,
/// and threads that are never needed take up none.
type Idle = Arc<Mutex<Vec<Sender<Job>>>>;

struct Threads {
    idle: Idle,
    free: Arc<Semaphore>,
    /// One client gets at most this many threads.
    share: usize,
    shares: Mutex<Map<String, Weak<Semaphore>>>,
    waiting: Gauge,
}

/// The right to one thread, which is idle again when this is dropped.
struct Turn {
    thread: Sender<Job>,
    idle: Idle,
    _permits: [OwnedSemaphorePermit; 2],
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.idle.lock().push(self.thread.clone());
    }
}

/// Counts in a gauge for as long as it lives.
pub(super) struct Counted(Gauge);

impl Counted {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }

    /// None if the gauge is at `limit`.
    pub fn below(limit: usize, gauge: &Gauge) -> Option<Self> {
        let before = gauge.inc();
        let counted = Self(gauge.clone());
        // If it is refused, dropping it takes the count back.
        (before < limit as i64).then_some(counted)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

fn work(jobs: Receiver<Job>) {
    for job in jobs {
        // Its request fails when the job drops its end of the channel.
        let _ = catch_unwind(AssertUnwindSafe(job));
    }
}

impl Lanes {
    pub fn start(server: &Server) -> Result<Self> {
        let lanes = Lane::ALL
            .into_iter()
            .map(|lane| Threads::start(lane, server));
        Ok(Self {
            all: lanes.collect::<Result<_>>()?,
            queue_limit: server.settings.get(keys::MAX_QUEUED_REQUESTS).max(1),
            time_limit: server
                .settings
                .limit(keys::COMPILE_TIMEOUT)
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
        let turn = timeout(WAIT_LIMIT, threads.reserve(client, self.queue_limit)).await;
        let turn = turn
            .map_err(|_| Failure::busy("time in the queue"))?
            .ok_or_else(|| Failure::busy("requests in the queue"))?;
        let (answer, answered) = oneshot::channel();
        let thread = turn.thread.clone();
        let job = move || {
            let outcome = route();
            // The thread stays taken until the work ends, even if its client has left.
            drop(turn);
            let _ = answer.send(outcome);
        };
        let _ = thread.send(Box::new(job));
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
    fn start(lane: Lane, server: &Server) -> Result<Self> {
        let count = lane.thread_count(&server.settings);
        let mut idle = Vec::new();
        for _ in 0..count {
            let (thread, jobs) = mpsc::channel();
            std::thread::Builder::new()
                .name(lane.name().into())
                .stack_size(STACK)
                .spawn(move || work(jobs))
                .map_err(|cause| error!("cannot start a thread: {cause}"))?;
            idle.push(thread);
        }
        Ok(Self {
            idle: Arc::new(idle.into()),
            free: Arc::new(Semaphore::new(count)),
            share: count.div_ceil(2),
            shares: Mutex::default(),
            waiting: server.metrics.waiting_in(lane.name()),
        })
    }

    /// Waits for a thread within the client's share. `None` if too many wait already, in all or
    /// from this client.
    async fn reserve(&self, client: &str, queue_limit: usize) -> Option<Turn> {
        let _counted = Counted::below(queue_limit, &self.waiting)?;
        let share = self.share_of(client);
        if Arc::strong_count(&share) > self.share + queue_limit.div_ceil(2) {
            return None;
        }
        let permits = [
            share.acquire_owned().await.ok()?,
            self.free.clone().acquire_owned().await.ok()?,
        ];
        Some(Turn {
            thread: self.idle.lock().pop()?,
            idle: self.idle.clone(),
            _permits: permits,
        })
    }

    fn share_of(&self, client: &str) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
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
