//! All that one run leaves for the next, where each of its jobs can reach it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bunraku_base::{Level, Log, Record, Result};

use super::{State, SystemValues};
use crate::Options;

#[derive(Default)]
pub(crate) struct Memory {
    state: Mutex<State>,
    system_values: Option<Mutex<SystemValues>>,
}

impl Memory {
    pub fn load(options: &Options, log: &dyn Log) -> Self {
        Self {
            state: State::load(options.state_file.clone(), log).into(),
            system_values: options
                .transaction_store
                .clone()
                .map(|path| SystemValues::load(path, log).into()),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Only the agent has them.
    pub fn system_values(&self) -> Option<MutexGuard<'_, SystemValues>> {
        Some(
            self.system_values
                .as_ref()?
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// A failure is only logged.
    pub fn save(&self, options: &Options, log: &dyn Log) {
        let saved = [
            self.state().save(options.state_ttl),
            self.system_values().map_or(Ok(()), |mut all| all.save()),
        ];
        saved
            .into_iter()
            .filter_map(Result::err)
            .for_each(|problem| log.write(Record::new(Level::Error, problem)));
    }
}
