//! All that one run leaves for the next, behind locks so that each of its jobs can reach it.

use bunraku_base::{Level, Log, Record};
use parking_lot::{Mutex, MutexGuard};

use super::{State, SystemValues};
use crate::Options;

#[derive(Default)]
pub(crate) struct Memory {
    state: Mutex<State>,
    system_values: Option<Mutex<SystemValues>>,
}

impl Memory {
    pub fn load(options: &Options, log: &dyn Log) -> Self {
        let state = State::load(options.state_file.clone(), log);
        let store = options.transaction_store.clone();
        Self {
            state: Mutex::new(state),
            system_values: store.map(|path| Mutex::new(SystemValues::load(path, log))),
        }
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
        if let Err(problem) = self.state().save(options.state_ttl) {
            log.write(Record::new(Level::Error, problem));
        }
        if let Some(mut values) = self.system_values()
            && let Err(problem) = values.save()
        {
            log.write(Record::new(Level::Error, problem));
        }
    }
}
