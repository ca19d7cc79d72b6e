//! All that one run leaves for the next, behind locks so that each of its jobs can reach it.

use bunraku_base::{Level, Log, Record};
use parking_lot::{Mutex, MutexGuard};

use super::journal::Journal;
use super::pending::Pending;
use super::{State, SystemValues};
use crate::Options;

#[derive(Default)]
pub(crate) struct Memory {
    state: Mutex<State>,
    /// Whoever needs both locks takes this one first.
    pub(super) pending: Mutex<Pending>,
    system_values: Option<Mutex<SystemValues>>,
}

impl Memory {
    pub fn load(options: &Options, log: &dyn Log) -> Self {
        let state = State::load(options.state_file.clone(), log);
        let store = options.transaction_store.clone();
        let journal = Journal::beside(options.state_file.as_deref());
        let left = journal.entries();
        let memory = Self {
            state: Mutex::new(state),
            pending: Mutex::new(Pending::new(journal)),
            system_values: store.map(|path| Mutex::new(SystemValues::load(path, log))),
        };
        for (key, is_due) in left {
            memory.set_refresh_due(&key, is_due);
        }
        memory
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Only the agent has them.
    pub fn system_values(&self) -> Option<MutexGuard<'_, SystemValues>> {
        self.system_values.as_ref().map(Mutex::lock)
    }

    /// A failure is only logged: the changes are made, and their report must still go out.
    pub fn save(&self, options: &Options, log: &dyn Log) {
        let saved = self.state().save(options.state_ttl);
        match saved {
            // If the journal stays, the next run reads the same from it.
            Ok(()) => drop(self.pending.lock().journal.clear()),
            Err(problem) => log.write(Record::new(Level::Error, problem)),
        }
        if let Some(mut values) = self.system_values()
            && let Err(problem) = values.save()
        {
            log.write(Record::new(Level::Error, problem));
        }
    }
}
