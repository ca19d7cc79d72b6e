//! A program that is running.

use std::io;
use std::process::ExitStatus;

use rustix::process::{Pid, kill_process, kill_process_group};

use crate::signals::Signal;

/// Dropping it leaves the program running.
#[derive(Debug)]
pub struct Child {
    pub(super) process: std::process::Child,
    pub(super) leads_a_group: bool,
}

impl Child {
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// `None` while it runs.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.try_wait(), Ok(None))
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.wait()
    }

    /// Signals the program, and its children if it has a process group of its own. A kill then
    /// also reaches those that have left the group.
    pub fn signal(&mut self, signal: Signal) {
        let pid = Pid::from_child(&self.process);
        // Each call fails only if nothing is left to signal.
        if self.leads_a_group && matches!(signal, Signal::Kill) && self.is_running() {
            // Stopped, the group starts no more while it is listed.
            let _ = kill_process_group(pid, rustix::process::Signal::STOP);
            for descendant in crate::process::descendants_of_group(pid) {
                let _ = kill_process(descendant, signal.into());
            }
        }
        if self.leads_a_group {
            let _ = kill_process_group(pid, signal.into());
        } else if self.is_running() {
            let _ = kill_process(pid, signal.into());
        }
    }

    /// Signals it, and waits for its end.
    pub fn stop(&mut self, signal: Signal) {
        self.signal(signal);
        let _ = self.wait();
    }
}
