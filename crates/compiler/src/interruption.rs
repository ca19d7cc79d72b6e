//! Ending a compile from another thread, with the programs that it waits for.

use std::sync::OnceLock;

use bunraku_base::Diagnostic;
use bunraku_ruby::Hangup;
use bunraku_system::signals::Signal;
use bunraku_system::{Command, ExecutionError, Isolation, Output};
use parking_lot::Mutex;

#[derive(Default)]
pub struct Interruption {
    reason: OnceLock<Diagnostic>,
    isolation: Isolation,
    /// That of the Ruby host which the compile holds.
    hangup: Mutex<Option<Hangup>>,
}

impl Interruption {
    pub(crate) fn new(isolation: Isolation) -> Self {
        Self {
            isolation,
            ..Self::default()
        }
    }

    pub fn interrupt(&self, reason: Diagnostic) {
        self.reason.get_or_init(|| reason);
        if let Some(hangup) = &*self.hangup.lock() {
            hangup.hang_up();
        }
    }

    #[inline]
    pub fn reason(&self) -> Option<&Diagnostic> {
        self.reason.get()
    }

    /// Runs a program for the compile. An interruption kills it, with its children.
    pub fn execute(&self, command: Command) -> Result<Output, ExecutionError> {
        let command = command.isolation(self.isolation).stop_signal(Signal::Kill);
        command.execute_until(&|| self.reason().is_some())
    }

    /// Says which Ruby host an interruption must end, if any.
    pub(crate) fn cover(&self, hangup: Option<Hangup>) {
        *self.hangup.lock() = hangup;
        if let Some(reason) = self.reason() {
            self.interrupt(reason.clone());
        }
    }
}
