//! Whether the server can do its work. The status route and the metrics read this from memory.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use bunraku_base::{Map, Result, bail};
use bunraku_settings::{Settings, keys};
use bunraku_store::Store;
use bunraku_system::{DiskSpace, accounts};
use parking_lot::Mutex;

use crate::http::{Lane, OVERTIME};

/// A store that leaves a check unanswered for so long counts as frozen.
const STORE_PATIENCE: Duration = Duration::from_secs(5);
/// A compile that runs for so long counts as stuck.
const COMPILE_PATIENCE: Duration = Duration::from_secs(60);
/// Less than the facts and the report of one run may take.
const LEAST_ROOM: u64 = 128 << 10;
/// How long a write that found no room counts, unless a later one succeeds.
const FULL_DISK_MEMORY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Store,
    Disk,
    Compiles,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Store, Self::Disk, Self::Compiles];

    pub fn name(self) -> &'static str {
        match self {
            Self::Store => "store",
            Self::Disk => "disk",
            Self::Compiles => "compiles",
        }
    }
}

pub(crate) struct Health {
    state: Mutex<State>,
    compile_threads: usize,
    compile_patience: Duration,
    /// The server is about to exit, so compiles must end now.
    is_leaving: AtomicBool,
}

#[derive(Default)]
struct State {
    store_fails: bool,
    /// Since when checks of the store have got no answer.
    store_is_silent: Option<Instant>,
    disk_is_full: bool,
    write_found_no_room: Option<Instant>,
    /// Since when each busy thread of the compile lane has had its request.
    compiles: Map<ThreadId, Instant>,
}

/// Counts this thread as busy for as long as it lives.
pub(crate) struct Busy<'h>(&'h Health);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        let thread = std::thread::current().id();
        self.0.state.lock().compiles.remove(&thread);
    }
}

impl Health {
    pub fn new(settings: &Settings) -> Self {
        let limit = settings.limit(keys::COMPILE_TIMEOUT);
        let overdue = limit.map_or(Duration::MAX, |limit| limit + OVERTIME);
        Self {
            state: Mutex::default(),
            compile_threads: Lane::Compile.thread_count(settings),
            compile_patience: overdue.min(COMPILE_PATIENCE),
            is_leaving: AtomicBool::new(false),
        }
    }

    /// What is wrong with a part, in words that anyone may read. The log has the details.
    pub fn fault(&self, part: Part) -> Option<&'static str> {
        let lacked_room = |state: &State| {
            state
                .write_found_no_room
                .is_some_and(|time| time.elapsed() < FULL_DISK_MEMORY)
        };
        match part {
            Part::Store if self.store_is_frozen() => Some("the store does not answer"),
            Part::Store => self
                .state
                .lock()
                .store_fails
                .then_some("the store takes no writes"),
            Part::Disk => {
                let state = self.state.lock();
                (state.disk_is_full || lacked_room(&state)).then_some("a disk is full")
            }
            Part::Compiles => {
                (self.stuck_compiles() >= self.compile_threads).then_some("every compile is stuck")
            }
        }
    }

    pub fn store_is_frozen(&self) -> bool {
        let since = self.state.lock().store_is_silent;
        since.is_some_and(|since| since.elapsed() > STORE_PATIENCE)
    }

    pub fn stuck_compiles(&self) -> usize {
        let is_stuck = |since: &&Instant| since.elapsed() > self.compile_patience;
        self.state.lock().compiles.values().filter(is_stuck).count()
    }

    pub fn has_compiles(&self) -> bool {
        !self.state.lock().compiles.is_empty()
    }

    pub fn begin_compile(&self) -> Busy<'_> {
        let thread = std::thread::current().id();
        self.state.lock().compiles.insert(thread, Instant::now());
        Busy(self)
    }

    pub fn leave(&self) {
        self.is_leaving.store(true, Ordering::Relaxed);
    }

    pub fn is_leaving(&self) -> bool {
        self.is_leaving.load(Ordering::Relaxed)
    }

    /// A quota, or the disk of a database elsewhere, shows only when a write fails.
    pub fn note_write(&self, found_room: bool) {
        self.state.lock().write_found_no_room = (!found_room).then(Instant::now);
    }

    pub fn check_store(&self, store: &dyn Store) -> Result<()> {
        let start = Instant::now();
        self.state.lock().store_is_silent.get_or_insert(start);
        let outcome = store.check();
        let mut state = self.state.lock();
        state.store_fails = outcome.is_err();
        if outcome.is_ok() || start.elapsed() < STORE_PATIENCE {
            state.store_is_silent = None;
        }
        outcome
    }

    pub fn check_disks(&self, settings: &Settings) -> Result<()> {
        let places = [
            keys::SERVER_DATADIR,
            keys::STORE_FILE,
            keys::CADIR,
            keys::REPORTDIR,
            keys::BUCKETDIR,
        ];
        let is_full = |space: DiskSpace| {
            let room = if accounts::is_root() {
                space.free
            } else {
                space.available
            };
            // Some file systems tell no size.
            space.size > 0 && room < LEAST_ROOM
        };
        let mut places = places.into_iter().map(|key| settings.get(key));
        let full = places.find(|place| DiskSpace::at(place).is_some_and(is_full));
        self.state.lock().disk_is_full = full.is_some();
        match full {
            Some(place) => bail!("the disk of {} is full", place.display()),
            None => Ok(()),
        }
    }
}
